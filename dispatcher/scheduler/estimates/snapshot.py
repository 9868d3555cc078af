"""Takes the state that an estimate starts from. The engine may go on while the estimate runs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from heapq import merge
from itertools import islice
from typing import Any, NamedTuple

from dispatcher.scheduler.cycle.context import Context
from dispatcher.scheduler.cycle.reasons import current_wait
from dispatcher.scheduler.fleet.model import Option, Worker
from dispatcher.scheduler.fleet.request import Request
from dispatcher.scheduler.fleet.worker import Booking
from dispatcher.scheduler.model import (
    GATE_REASONS,
    Admission,
    ClusterQueue,
    Cohort,
    Flavor,
    FlavorResource,
    Key,
    LocalQueue,
    Wait,
    WaitReason,
    Workload,
)
from dispatcher.scheduler.queue.pending import Rank
from dispatcher.scheduler.queue.state import ClusterQueueState, LocalQueueState, WorkloadInfo

MAX_WAITING = 1000
"""How many waiting jobs are estimated. The ClusterQueues share this number equally."""


class Holder(NamedTuple):
    """A Workload that holds quota, or has been promised some."""

    serial: int
    workload: Workload
    admission: Admission
    booking: Booking | None
    worker: str
    is_leaving: bool
    is_victim: bool
    """Whether it will be queued again once it has left."""


class HeldRoom(NamedTuple):
    key: Key
    borrows: bool
    request: Request
    option: Option
    quota_due: Mapping[FlavorResource, int]


@dataclass(slots=True)
class Snapshot:
    """The engine's state at one moment. It refers to nothing that the engine will edit."""

    now: float
    flavors: list[Flavor]
    cohorts: list[Cohort]
    cluster_queues: list[ClusterQueue]
    local_queues: list[LocalQueue]
    namespaces: dict[str, dict[str, str]]
    holders: list[Holder] = field(default_factory=list)
    waiting: list[Workload] = field(default_factory=list)
    waits: dict[Key, Wait] = field(default_factory=dict)
    """The reasons that the copy cannot find: promises, limits, and a lack of nodes."""
    last_included: dict[str, tuple[int, float]] = field(default_factory=dict)
    """For each ClusterQueue whose line was cut short: the rank of its last job in `waiting`."""
    workers: list[Worker] = field(default_factory=list)
    """Each queue's `reserved` is the usage of the worker's tenants alone."""
    refused: dict[str, set[object]] = field(default_factory=dict)
    holds: list[HeldRoom] = field(default_factory=list)

    def is_beyond_reach(self, workload: Workload) -> bool:
        """Whether a new Workload would join its line behind jobs that were left out."""
        local = Key(workload.key.namespace, workload.local_queue)
        name = next((q.cluster_queue for q in self.local_queues if q.key == local), "")
        last = self.last_included.get(name)
        return last is not None and last <= (-workload.priority, workload.queued_at)

    def add_workloads(
        self, entries: Iterable[WorkloadInfo], queues: Iterable[ClusterQueueState]
    ) -> None:
        for queue, count in _shares(queues):
            line = list(islice(_line_of(queue, count), count))
            for entry in line:
                refusal = entry.eq_class and entry.eq_class.refusal
                if refusal and refusal.reason in (WaitReason.TOPOLOGY, *GATE_REASONS):
                    self.waits[entry.workload.key] = refusal.to_wait(entry.workload.key)
                else:
                    self.waiting.append(entry.workload)
            if count < queue.pending_queue.size:
                self.last_included[queue.name] = line[-1].rank()[:2]
        for entry in entries:
            if entry.reservation is None and entry.eq_class is None and entry.queue is not None:
                # A victim between its eviction and its return to the line.
                self.waiting.append(entry.workload)

    def add_reservations(self, context: Context, entries: Iterable[WorkloadInfo]) -> None:
        forecast = context.forecast
        for entry in entries:
            if (held := entry.reservation) is None:
                continue
            workload = entry.workload
            booking = forecast.booking_of(workload.key) if forecast else None
            fate = held.worker, held.evicted, held.preempted
            self.holders.append(Holder(held.serial, workload, held.admission, booking, *fate))
            if held.promised and (wait := current_wait(entry)):
                self.waits[workload.key] = wait


def take_snapshot(
    context: Context,
    specs: tuple[Mapping[str, Cohort], Mapping[str, ClusterQueue]],
    queues: Mapping[str, ClusterQueueState],
    local_queues: Iterable[LocalQueueState],
    entries: Mapping[Key, WorkloadInfo],
    now: float,
) -> Snapshot:
    cohorts, cluster_queues = specs
    snapshot = Snapshot(
        now,
        list(context.flavors.values()),
        list(cohorts.values()),
        list(cluster_queues.values()),
        [
            replace(local.spec, history=local.history.saved()) if local.history else local.spec
            for local in local_queues
            if local.spec is not None
        ],
        dict(context.namespaces),
    )
    snapshot.add_workloads(entries.values(), queues.values())
    snapshot.add_reservations(context, entries.values())
    if forecast := context.forecast:
        for name, worker in forecast.workers.items():
            snapshot.workers.append(worker.spec_with_tenants())
            snapshot.refused[name] = set(worker.refused)
        for hold in forecast.holds.values():
            key, request = hold.place.entry.workload.key, hold.request
            fresh = Request(request.size, request.totals, request.options)
            held = HeldRoom(key, hold.place.borrows, fresh, hold.prospect.option, hold.quota_due)
            snapshot.holds.append(held)
    return snapshot


def _shares(queues: Iterable[ClusterQueueState]) -> Iterator[tuple[ClusterQueueState, int]]:
    """Divides `MAX_WAITING`. A short line leaves its rest to others, and each gets at least one."""
    lines = [queue for queue in queues if queue.pending_queue.size]
    lines.sort(key=lambda queue: queue.pending_queue.size)
    left = MAX_WAITING
    for index, queue in enumerate(lines):
        count = min(queue.pending_queue.size, max(1, left // (len(lines) - index)))
        left -= count
        yield queue, count


def _line_of(queue: ClusterQueueState, count: int) -> Iterator[WorkloadInfo]:
    """Yields at least the first `count` jobs in order, without sorting the whole line."""
    firsts = queue.pending_queue.first(count)
    classes = [entry.eq_class.members for entry in firsts if entry.eq_class]

    def by_usage(rank: Rank[WorkloadInfo]) -> tuple[Any, ...]:
        return rank[-1].local.score(), rank

    return (rank[-1] for rank in merge(*classes, key=by_usage if queue.spec.usage_based else None))
