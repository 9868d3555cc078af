"""The engine's mutable state of Workloads, reservations, queues and cohort trees."""

from bisect import insort
from collections import Counter
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field

from dispatcher.scheduler.model import (
    Admission,
    ClusterQueue,
    FlavorResource,
    Inactive,
    Key,
    LocalQueue,
    WaitReason,
    Workload,
)
from dispatcher.scheduler.queue.pending import EquivalenceClass, PendingQueue, Rank, discard
from dispatcher.scheduler.queue.usage_history import History
from dispatcher.scheduler.quota.tree import QuotaCounter, QuotaNode, Usage


@dataclass(slots=True, eq=False)
class LocalQueueState:
    """The state of a LocalQueue that exists, or that some Workload refers to."""

    key: Key
    spec: LocalQueue | None = None
    entries: dict[Key, "WorkloadInfo"] = field(default_factory=dict)
    usage: dict[FlavorResource, int] = field(default_factory=dict)
    reserving: int = 0
    history: History | None = None
    emptying: bool = False
    """Whether its Workloads are being removed from their pending queue, to be queued again."""

    def score(self) -> float:
        return self.history.score(self.spec.weight if self.spec else 1.0) if self.history else 0.0


@dataclass(slots=True, eq=False)
class WorkloadInfo:
    """The state of one Workload: pending in `eq_class`, with a `reservation`, or in no queue."""

    workload: Workload
    local: LocalQueueState
    queue: "ClusterQueueState | None" = None
    eq_class: "EquivalenceClass[WorkloadInfo] | None" = None
    reservation: "Reservation | None" = None
    reported: tuple[WaitReason, str] | None = None
    """The kind of reason for waiting that was last reported for it."""
    evictions: "Counter[tuple[int, str]] | None" = None
    """How often it has preempted each victim, keyed by the tree's epoch and the victim's UID."""
    gave_way_at: float | None = None
    """When it last lost its quota because no worker admitted it."""
    has_stalled: bool = False
    """Whether it was stalled when it last lost its quota."""
    collects_on: str = ""
    """The worker whose room is held for it, once that hold has kept another job waiting."""

    def rank(self) -> "Rank[WorkloadInfo]":
        workload = self.workload
        return (-workload.priority, workload.queued_at, workload.sequence, workload.key, self)


WorkloadClass = EquivalenceClass[WorkloadInfo]


@dataclass(slots=True, eq=False)
class Reservation:
    """Quota that a Workload holds, or has been promised once its victims are gone."""

    entry: WorkloadInfo
    queue: "ClusterQueueState"
    admission: Admission
    usage: Usage
    priority: int
    serial: int
    promised: bool = False
    confirmed: bool = False
    """Whether the API server's version of the Workload shows this admission."""
    evicted: bool = False
    preempted: bool = False
    """Whether the eviction is this engine's own decision."""
    worker: str = ""
    """The worker on which a dispatched job is booked."""
    room_cleared: bool = False
    """Whether that worker's room was preempted or collected for it."""
    raise_checked: bool = False
    """Whether its raised charge was found to fit its queue's quota."""
    room_since: dict[str, float] | None = None
    """Once it has stalled: since when each worker that is still trusted has shown room for it."""

    chunk_order: tuple[int, int] | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        if (since := self.entry.workload.array_since) is not None:
            pods = sum(pod_set.count for pod_set in self.admission.pod_sets)
            self.chunk_order = -int(since), (pods << 48) - self.serial

    def rank(self) -> "VictimRank":
        """Orders victims: promises first, as they have no pods, then low priority, then newest.

        An array's chunks are as old as the array, and the narrowest is first. So a preemptor takes
        no more of the array than it needs.
        """
        if self.chunk_order:
            return (not self.promised, self.priority, *self.chunk_order, self)
        reserved_second = int(self.admission.reserved_at)
        return (not self.promised, self.priority, -reserved_second, -self.serial, self)


VictimRank = tuple[int, int, int, int, Reservation]


def by_resource(usage: dict[FlavorResource, int]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for key, amount in usage.items():
        totals[key.resource] += amount
    return totals


class ClusterQueueState(QuotaNode):
    """The state of a ClusterQueue. It is kept after deletion while a Workload refers to it."""

    TIE = 1

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.spec = ClusterQueue(name)
        self.exists = False
        self.inactive: Inactive | None = None
        self.tree: CohortTree | None = None  # None while it admits nothing and lends nothing
        self.pending_queue: PendingQueue[WorkloadInfo] = PendingQueue()
        self.reserving = 0
        self.reservations: list[VictimRank] = []  # not evicted; best victim first
        self.planned_by_priority: dict[QuotaCounter, dict[int, int]] = {}
        self.promises: dict[Reservation, None] = {}
        self.blocked_on: WorkloadInfo | None = None
        """The head of a StrictFIFO queue, if it could not be admitted."""
        self.unreported: dict[Key, WorkloadInfo] = {}

    def admits(self) -> bool:
        return self.tree is not None and self.inactive is None

    def can_preempt(self) -> bool:
        policy = self.spec.preemption
        return policy.within_queue != "Never" or (
            policy.reclaim != "Never" and self.parent is not None
        )

    def has_reservations(self) -> bool:
        return bool(self.reservations)

    def _least_amounts(self) -> list[Mapping[FlavorResource, int]]:
        usages = [rank[-1].usage for rank in self.reservations]
        return [
            {
                key: min([usage.get(counter, 0) for usage in usages], default=0)
                for key, counter in self.counters.items()
            }
        ]

    def _unlink_counters(self) -> None:
        for counter in self.counters.values():
            counter.parent = None

    def drop_counters(self) -> None:
        """Breaks a deleted queue's reference cycles, as the collector may never visit them."""
        self.counters.clear()
        self.planned_by_priority.clear()

    def add_to_plan(self, reservation: Reservation) -> None:
        insort(self.reservations, reservation.rank())
        self._count(reservation, 1)

    def remove_from_plan(self, reservation: Reservation) -> None:
        discard(self.reservations, reservation.rank())
        self._count(reservation, -1)

    def _count(self, reservation: Reservation, sign: int) -> None:
        node: QuotaNode | None = self
        while node is not None:
            node.cached_least = node.cached_final_share = None
            node = node.parent
        for counter, amount in reservation.usage.items():
            counter.plan(sign * amount)
            totals = self.planned_by_priority.setdefault(counter, {})
            if total := totals.get(reservation.priority, 0) + sign * amount:
                totals[reservation.priority] = total
            else:
                del totals[reservation.priority]


@dataclass(slots=True, eq=False)
class CohortTree:
    """The ClusterQueues under one root cohort, and the scheduling work that is due among them."""

    root: QuotaNode
    queues: list[ClusterQueueState]
    specs: object
    """The `TreeSpec` that it was built from. Any change to that makes a new tree."""
    epoch: int
    """Changes whenever quota is freed by anything but preemption."""
    reclaims: bool = False
    """Whether any of its ClusterQueues may preempt Workloads of another."""
    many_inadmissible: bool = False
    """Whether there are too many inadmissible equivalence classes to retry them all."""
    ready: dict[ClusterQueueState, None] = field(default_factory=dict)
    blocking_queues: dict[ClusterQueueState, None] = field(default_factory=dict)
    """The StrictFIFO queues whose blocked head keeps others from borrowing the quota it needs."""
    promises: dict[Reservation, None] = field(default_factory=dict)
    review_due: bool = False
    requeue_due: bool = False
    settle_by: float | None = None
    """Set after a preemption.

    Until this time, its victims and the preemptor's queue are not scheduled.
    """
    returning: dict[Key, WorkloadInfo] = field(default_factory=dict)
    """The victims that have released their quota, and are requeued at `settle_by`."""
    requeue_by: float | None = None
    requeue_deferred: bool = False
    retry_at: float | None = None
    """When time alone may let a Workload be admitted, as at the end of a minimum run time."""
    dispatches: bool = False
    """Whether any of its ClusterQueues dispatches to workers."""
    holds_stale: bool = False
    """Whether it must be decided anew for which jobs room is held."""
    claimants: set[WorkloadInfo] = field(default_factory=set)
    """The Workloads that were first in line and already refused when that was last decided."""
    stalled_usage: Mapping[FlavorResource, int] = field(default_factory=dict)
    """The quota that stalled jobs hold, and would give to a job that can use it."""
    work: Generator[None, None, None] | None = None
