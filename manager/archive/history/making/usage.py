"""What attempts and pods add to the sums of usage, which are kept by day in UTC."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from dispatcher.api.reports.records import PREEMPTED, STOPPED, Amounts, AttemptRecord, PodRecord

DAY = 86_400
JOBS = ""
"""In place of a resource: the sums that count jobs and their waits."""


class UsageKey(NamedTuple):
    day: int
    """Days since 1970."""
    namespace: str
    user: str
    queue: str
    worker: str
    flavor: str
    resource: str


@dataclass(slots=True)
class Sums:
    hours: float = 0.0
    lost_hours: float = 0.0
    cost: float = 0.0
    jobs: int = 0
    waited: float = 0.0

    @property
    def is_zero(self) -> bool:
        values = (self.hours, self.lost_hours, self.cost, self.jobs, self.waited)
        return all(abs(value) < 1e-12 for value in values)


class Tally:
    """Sums of usage. A `sign` of -1 takes back what the same record added before."""

    def __init__(self) -> None:
        self.sums: defaultdict[UsageKey, Sums] = defaultdict(Sums)
        self.cost = 0.0

    def add_attempt(self, namespace: str, attempt: AttemptRecord, sign: int = 1) -> None:
        if attempt.waited is not None:
            sums = self.sums[_key(int(attempt.started // DAY), namespace, attempt, JOBS)]
            sums.jobs += sign
            sums.waited += sign * attempt.waited
        if not attempt.measured and attempt.ended is not None:
            period = attempt.started, attempt.ended
            self.add_run(namespace, attempt, attempt.requests, period, attempt.was_preempted, sign)

    def add_pod(
        self, namespace: str, attempt: AttemptRecord, pod: PodRecord, sign: int = 1
    ) -> None:
        if pod.ended is not None:
            lost = pod.state == PREEMPTED or (pod.state == STOPPED and attempt.was_preempted)
            self.add_run(namespace, attempt, pod.requests, (pod.started, pod.ended), lost, sign)

    def add_run(
        self,
        namespace: str,
        attempt: AttemptRecord,
        requests: Amounts,
        period: tuple[float, float],
        lost: bool = False,
        sign: int = 1,
    ) -> None:
        for day, seconds in _by_day(*period):
            for resource, amount in requests.items():
                hours = sign * amount * seconds / 3600
                cost = hours * attempt.prices.get(resource, 0.0)
                sums = self.sums[_key(day, namespace, attempt, resource)]
                sums.hours += hours
                sums.lost_hours += hours if lost else 0.0
                sums.cost += cost
                self.cost += cost


def counts_pods_alike(first: AttemptRecord, second: AttemptRecord) -> bool:
    """Whether a pod adds the same under both versions of its attempt."""
    same_key = _key(0, "", first, "") == _key(0, "", second, "")
    return same_key and (first.prices, first.was_preempted) == (second.prices, second.was_preempted)


def _key(day: int, namespace: str, attempt: AttemptRecord, resource: str) -> UsageKey:
    return UsageKey(
        day, namespace, attempt.user, attempt.queue, attempt.worker, attempt.flavor, resource
    )


def _by_day(start: float, end: float) -> Iterator[tuple[int, float]]:
    while start < end:
        day = int(start // DAY)
        until = min(end, (day + 1) * DAY)
        yield day, until - start
        start = until
