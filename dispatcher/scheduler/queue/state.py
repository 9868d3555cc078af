"""A ClusterQueue as the engine keeps it, and the tree of cohorts that it belongs to."""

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
from dispatcher.scheduler.quota.tree import QuotaCounter, QuotaNode, Usage, plan


@dataclass(slots=True, eq=False)
class LocalQueueState:
    """A LocalQueue that exists, or that some Workload names."""

    key: Key
    spec: LocalQueue | None = None
    entries: dict[Key, "WorkloadInfo"] = field(default_factory=dict)
    usage: dict[FlavorResource, int] = field(default_factory=dict)
    reserving: int = 0
    history: History | None = None
    emptying: bool = False
    """Whether its Workloads are being taken out of line, to be routed afresh."""

    def score(self) -> float:
        return self.history.score(self.spec.weight if self.spec else 1.0) if self.history else 0.0


@dataclass(slots=True, eq=False)
class WorkloadInfo:
    """A Workload. It waits in a `shape`, has a `grant`, or for the moment is in no queue."""

    workload: Workload
    local: LocalQueueState
    queue: "ClusterQueueState | None" = None
    eq_class: "EquivalenceClass[WorkloadInfo] | None" = None
    reservation: "Reservation | None" = None
    reported: tuple[WaitReason, str] | None = None
    evictions: "Counter[tuple[int, str]] | None" = None
    """How often it has preempted whom, by the tree's epoch and the victim's UID."""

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
    evicted: bool = False
    preempted: bool = False
    """Whether the eviction is this engine's own decision."""

    def rank(self) -> "VictimRank":
        """Promises go first, as breaking one stops no pod; then low priority, then the newest."""
        reserved_second = int(self.admission.reserved_at)
        return (not self.promised, self.priority, -reserved_second, -self.serial, self)


VictimRank = tuple[bool, int, int, int, Reservation]


def by_resource(usage: dict[FlavorResource, int]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for key, amount in usage.items():
        totals[key.resource] += amount
    return totals


class ClusterQueueState(QuotaNode):
    """It outlives its spec for as long as a LocalQueue or an admission names it."""

    TIE = 1

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.spec = ClusterQueue(name)
        self.exists = False
        self.inactive: Inactive | None = None
        self.tree: CohortTree | None = None  # None while it admits nothing and lends nothing
        self.pending_queue: PendingQueue[WorkloadInfo] = PendingQueue()
        self.reserving = 0
        self.reservations: list[VictimRank] = []  # those in the plan, best victim first
        self.planned_by_priority: dict[QuotaCounter, dict[int, int]] = {}
        self.promises: dict[Reservation, None] = {}
        self.blocked_on: WorkloadInfo | None = (
            None  # the StrictFIFO head that could not be admitted
        )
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
        """For when it is gone. They point back at it, and the collector may never see that."""
        self.counters.clear()
        self.planned_by_priority.clear()

    def add_to_plan(self, reservation: Reservation) -> None:
        insort(self.reservations, reservation.rank())
        self._count(reservation, 1)

    def remove_from_plan(self, reservation: Reservation) -> None:
        discard(self.reservations, reservation.rank())
        self._count(reservation, -1)

    def _count(self, reservation: Reservation, sign: int) -> None:
        plan(reservation.usage, sign)
        for node in self.path():
            node.cached_least = node.cached_final_share = None
        for counter, amount in reservation.usage.items():
            totals = self.planned_by_priority.setdefault(counter, {})
            if total := totals.get(reservation.priority, 0) + sign * amount:
                totals[reservation.priority] = total
            else:
                del totals[reservation.priority]


@dataclass(slots=True, eq=False)
class CohortTree:
    """The queues that share quota, and the work that is due among them."""

    root: QuotaNode
    queues: list[ClusterQueueState]
    specs: object
    """All that it was built from. A change to any of it makes a new tree."""
    epoch: int
    """Changes whenever quota is freed by anything but preemption."""
    reclaims: bool = False
    """Whether any of its queues preempts in others."""
    many_inadmissible: bool = False
    """Whether too many shapes are parked to try them all."""
    ready: dict[ClusterQueueState, None] = field(default_factory=dict)
    blocking_queues: dict[ClusterQueueState, None] = field(default_factory=dict)
    """StrictFIFO queues whose stalled head keeps others from taking the quota that it waits for."""
    promises: dict[Reservation, None] = field(default_factory=dict)
    review_due: bool = False
    requeue_due: bool = False
    settle_by: float | None = None
    """Set while a preemption is fresh; until then its victims and its queue stand back."""
    returning: dict[Key, WorkloadInfo] = field(default_factory=dict)
    requeue_by: float | None = None
    requeue_deferred: bool = False
    work: Generator[None, None, None] | None = None
