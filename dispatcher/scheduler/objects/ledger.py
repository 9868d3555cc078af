"""What is known of each Workload that waits or holds quota, with running totals per queue."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    CLUSTER_QUEUE,
    LOCAL_QUEUE,
    RESOURCE_FLAVOR,
    Kind,
)
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.writes import Explanation
from dispatcher.scheduler.usage import usage_of

_Counted = TypeVar("_Counted")

Subject = tuple[Kind, model.Key]
"""A queue, cohort, flavor or admission check."""


def named(kind: Kind, name: str) -> Subject:
    return kind, model.Key("", name)


@dataclass(frozen=True, slots=True)
class Entry:
    workload: model.Workload
    held: Explanation | None = None
    """Why it is kept from the engine, though it has no quota and wants some."""
    admitted: bool = False
    starting: bool = False
    """It has quota for pods on this cluster, and they are not ready yet."""
    checks: tuple[str, ...] = ()

    @property
    def local_queue(self) -> model.Key:
        return model.Key(self.workload.key.namespace, self.workload.local_queue)


@dataclass(slots=True)
class Tally:
    """The figures of a queue that the engine cannot know."""

    admitted: int = 0
    usage: Counter[model.FlavorResource] = field(default_factory=Counter)
    """Of the admitted Workloads."""


class Ledger:
    def __init__(self) -> None:
        self.entries: dict[model.Key, Entry] = {}
        self.starting = 0
        self.holders: Counter[Subject] = Counter()
        """How many Workloads with quota rest on each ClusterQueue, flavor and check."""
        self.held: Counter[model.Key] = Counter()
        """By LocalQueue: Workloads that wait but are kept from the engine, such as parked ones."""
        self._backing_off: dict[model.Key, model.Key] = {}
        self._tallies: dict[Subject, Tally] = {}
        self._members: dict[model.Key, set[model.Key]] = {}

    def tally(self, subject: Subject) -> Tally:
        return self._tallies.get(subject) or Tally()

    def members(self, local_queue: model.Key) -> set[model.Key]:
        return self._members.get(local_queue, set())

    def in_namespace(self, namespace: str) -> Iterator[set[model.Key]]:
        return (keys for queue, keys in self._members.items() if queue.namespace == namespace)

    def put(self, key: model.Key, entry: Entry | None) -> set[Subject]:
        """Returns the objects whose figures may have moved."""
        old = self.entries.pop(key, None)
        touched: set[Subject] = set()
        if old is not None:
            touched.update(self._count(old, -1))
            members = self._members[old.local_queue]
            members.remove(key)
            if not members:
                del self._members[old.local_queue]
        if entry is not None:
            self.entries[key] = entry
            touched.update(self._count(entry, 1))
            self._members.setdefault(entry.local_queue, set()).add(key)
        return touched

    def set_backing_off(self, key: model.Key, local_queue: model.Key | None) -> set[Subject]:
        """A Workload that backs off has no entry, but still counts as pending in its queue."""
        before = self._backing_off.pop(key, None)
        if before:
            _adjust(self.held, before, -1)
        if local_queue:
            self._backing_off[key] = local_queue
            _adjust(self.held, local_queue, 1)
        return {(LOCAL_QUEUE, queue) for queue in (before, local_queue) if queue}

    def _count(self, entry: Entry, sign: int) -> Iterator[Subject]:
        local_queue = (LOCAL_QUEUE, entry.local_queue)
        yield local_queue
        self.starting += sign * entry.starting
        if entry.held:
            _adjust(self.held, entry.local_queue, sign)
        admission = entry.workload.admission
        if admission is None:
            return
        cluster_queue = named(CLUSTER_QUEUE, admission.cluster_queue)
        flavors = {flavor for each in admission.pod_sets for flavor in each.flavors.values()}
        for subject in (
            cluster_queue,
            *(named(RESOURCE_FLAVOR, flavor) for flavor in flavors),
            *(named(ADMISSION_CHECK, check) for check in entry.checks),
        ):
            _adjust(self.holders, subject, sign)
            if subject == cluster_queue or subject not in self.holders:
                yield subject
        if entry.admitted:
            usage = usage_of(entry.workload)
            for subject in (cluster_queue, local_queue):
                tally = self._tallies.setdefault(subject, Tally())
                tally.admitted += sign
                (tally.usage.update if sign > 0 else tally.usage.subtract)(usage)
                if not tally.admitted:
                    del self._tallies[subject]


def _adjust(counts: Counter[_Counted], key: _Counted, change: int) -> None:
    counts[key] += change
    if not counts[key]:
        del counts[key]
