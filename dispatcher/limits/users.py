"""Counts what each user of a team runs, and says how many more pods of a job fit the limit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.metadata.user_limits import parse_max_running
from dispatcher.api.objects import Key, annotations_of
from dispatcher.api.reasons import Code
from dispatcher.api.types import Namespace
from dispatcher.scheduler.model import PODS, PodSet

_User = tuple[str, str]
"""A namespace, and the name of a submitter."""


@dataclass(frozen=True, slots=True)
class RunningLimit:
    amounts: Mapping[str, int]
    problem: str = ""
    """Why the annotation cannot be read. No job is admitted then."""


def read_running_limit(namespace: Namespace) -> RunningLimit | None:
    text = annotations_of(namespace).get(keys.USER_MAX_RUNNING)
    try:
        return None if text is None else RunningLimit(parse_max_running(text))
    except ValueError as error:
        return RunningLimit({}, f"{keys.USER_MAX_RUNNING} of the job's namespace {error}")


class UserUsage:
    """The quota that each user's Workloads hold, or have been promised."""

    def __init__(self) -> None:
        self._held: dict[Key, tuple[_User, Counter[str]]] = {}
        self._totals: dict[_User, Counter[str]] = {}
        self._waiting: set[_User] = set()

    def hold(self, key: Key, user: str | None, usage: Counter[str]) -> bool:
        """Replaces a Workload's usage. Returns whether a job that was refused may fit now."""
        old = self._held.pop(key, None)
        if old:
            self._totals[old[0]] -= old[1]
            if not self._totals[old[0]]:
                del self._totals[old[0]]
        if user is not None and usage:
            self._held[key] = (key[0], user), usage
            self._totals.setdefault((key[0], user), Counter()).update(usage)
        if old and old[0] in self._waiting and old[1] - usage:
            self._waiting.remove(old[0])
            return True
        return False

    def fit(
        self,
        key: Key,
        user: str,
        limit: RunningLimit,
        pod_sets: Sequence[PodSet],
        counts: tuple[int, ...],
        least: tuple[int, ...],
    ) -> tuple[int, ...] | str:
        """Returns the most pods between `least` and `counts` that fit, or why none do."""
        if limit.problem:
            return limit.problem
        used = self._totals.get((key[0], user), Counter())
        if own := self._held.get(key):
            used = used - own[1]
        fitting = list(least)
        left = {}
        for name, most in limit.amounts.items():
            needed = sum(_per_pod(each, name) * n for each, n in zip(pod_sets, least, strict=True))
            left[name] = most - used[name] - needed
            if needed and left[name] < 0:
                self._waiting.add((key[0], user))
                code = Code.EXCEEDS_USER_LIMIT if needed > most else Code.USER_LIMIT
                allowed, asked = (format_amount(name, amount) for amount in (most, needed))
                return code(resource=name, limit=allowed, needed=asked, team=key[0])
        for position, pod_set in enumerate(pod_sets):
            rooms = (left[name] // size for name in left if (size := _per_pod(pod_set, name)))
            more = max(0, min([counts[position] - least[position], *rooms]))
            fitting[position] += more
            left = {name: room - more * _per_pod(pod_set, name) for name, room in left.items()}
        return tuple(fitting)


def _per_pod(pod_set: PodSet, resource: str) -> int:
    return 1 if resource == PODS else max(0, pod_set.requests.get(resource, 0))
