"""The engine's records of one Workload and of one LocalQueue."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dispatcher.scheduler.history import History
from dispatcher.scheduler.model import (
    Admission,
    FlavorResource,
    Key,
    LocalQueue,
    WaitReason,
    Workload,
)
from dispatcher.scheduler.quota import Usage

if TYPE_CHECKING:
    from dispatcher.scheduler.line import Shape
    from dispatcher.scheduler.queue import Queue


@dataclass(slots=True, eq=False)
class Local:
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
class Entry:
    """A Workload. It waits in a `shape`, has a `grant`, or for the moment is in no queue."""

    workload: Workload
    local: Local
    queue: "Queue | None" = None
    shape: "Shape | None" = None
    grant: "Grant | None" = None
    told: tuple[WaitReason, str] | None = None
    evictions: "Counter[tuple[int, str]] | None" = None
    """How often it has preempted whom, by the tree's epoch and the victim's UID."""

    def rank(self) -> "Rank":
        workload = self.workload
        return (-workload.priority, workload.queued_at, workload.sequence, workload.key, self)


# The key is unique, so entries themselves are never compared.
Rank = tuple[int, float, int, Key, Entry]


@dataclass(slots=True, eq=False)
class Grant:
    """Quota that a Workload holds, or has been promised once its victims are gone."""

    entry: Entry
    queue: "Queue"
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


VictimRank = tuple[bool, int, int, int, Grant]


def by_resource(usage: dict[FlavorResource, int]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for key, amount in usage.items():
        totals[key.resource] += amount
    return totals
