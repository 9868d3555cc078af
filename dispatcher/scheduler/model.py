"""What the admission engine is told, and what it decides.

Amounts are integers: thousandths of a CPU, and whole units of everything else. Times are epoch
seconds. Inputs compare by value, so telling the engine the same thing twice costs little.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from dispatcher.api.objects import Json

PODS = "pods"


class Key(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class FlavorResource(NamedTuple):
    flavor: str
    resource: str


Amounts = Mapping[FlavorResource, int]
FairStrategy = Literal["LessThanOrEqualToFinalShare", "LessThanInitialShare"]


@dataclass(frozen=True, slots=True)
class UsageSettings:
    """Fair sharing at admission."""

    half_life: float
    sampling_interval: float
    resource_weights: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Settings:
    fair_strategies: tuple[FairStrategy, ...] = ()
    """Fair sharing by preemption is on when there is a strategy."""
    usage: UsageSettings | None = None
    settle_time: float = 1.0
    """For how long work that competes for a victim's quota waits for a preemption to complete."""


@dataclass(frozen=True, slots=True)
class Flavor:
    name: str
    node_labels: Mapping[str, str] = field(default_factory=dict)
    node_taints: tuple[Json, ...] = ()
    tolerations: tuple[Json, ...] = ()
    topology: str = ""
    levels: tuple[str, ...] = ()
    """Those of its Topology; none if that does not exist."""


@dataclass(frozen=True, slots=True)
class Quota:
    nominal: int
    borrowing_limit: int | None = None
    lending_limit: int | None = None


@dataclass(frozen=True, slots=True)
class ResourceGroup:
    resources: tuple[str, ...]
    flavors: Mapping[str, Mapping[str, Quota]]
    """By flavor, in the order in which they are tried, and then by resource."""
    order: tuple[str, ...] = field(init=False, repr=False)
    """Mappings are equal in any order; groups are not."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "order", tuple(self.flavors))


@dataclass(frozen=True, slots=True)
class Preemption:
    within_queue: Literal["Never", "LowerPriority", "LowerOrNewerEqualPriority"] = "Never"
    reclaim: Literal["Never", "LowerPriority", "Any"] = "Never"
    while_borrowing: Literal["Never", "LowerPriority"] = "Never"
    max_priority_threshold: int | None = None


@dataclass(frozen=True, slots=True)
class Fungibility:
    when_can_borrow: Literal["MayStopSearch", "TryNextFlavor"] = "MayStopSearch"
    when_can_preempt: Literal["MayStopSearch", "TryNextFlavor"] = "TryNextFlavor"
    preference: Literal["BorrowingOverPreemption", "PreemptionOverBorrowing"] | None = None


@dataclass(frozen=True, slots=True)
class Inactive:
    """Why a queue admits nothing: the reason and message of its `Active` condition."""

    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class ClusterQueue:
    name: str
    groups: tuple[ResourceGroup, ...] = ()
    cohort: str = ""
    strict_fifo: bool = False
    namespace_selector: Json | None = None
    """As in the API: None selects no namespace, and an empty selector all of them."""
    preemption: Preemption = Preemption()
    fungibility: Fungibility = Fungibility()
    weight: float = 1.0
    usage_based: bool = False
    """Whether `admissionScope` asks for fair sharing at admission."""
    inactive: Inactive | None = None
    """Causes outside the engine, such as a stop policy or an admission check that is missing.
    The engine itself finds missing flavors and cycles of cohorts."""
    dispatches: bool = False
    """Its jobs run on workers, which place the pods."""
    provisioned_flavors: frozenset[str] = frozenset()
    """Their nodes are made once quota is reserved, so pods are placed on them only later."""


@dataclass(frozen=True, slots=True)
class Cohort:
    """A cohort that is named but has no object exists all the same, with no quota of its own."""

    name: str
    parent: str = ""
    groups: tuple[ResourceGroup, ...] = ()
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class UsageHistory:
    """A LocalQueue's `status.fairSharing.admissionFairSharingStatus`."""

    consumed: Mapping[str, float]
    """By resource, in the same units as amounts."""
    updated: float


@dataclass(frozen=True, slots=True)
class LocalQueue:
    key: Key
    cluster_queue: str
    stopped: bool = False
    weight: float = 1.0
    history: UsageHistory | None = None
    """Read only when the engine has no history of its own for this queue."""


@dataclass(frozen=True, slots=True)
class PodSet:
    name: str
    count: int
    requests: Mapping[str, int]
    """Of one pod. The engine adds `pods` where the ClusterQueue covers it."""
    min_count: int | None = None
    reclaimable: int = 0
    node_selector: Mapping[str, str] = field(default_factory=dict)
    node_affinity: tuple[Json, ...] = ()
    """The `nodeSelectorTerms` that are required during scheduling."""
    tolerations: tuple[Json, ...] = ()
    topology_request: Json | None = None
    node_requests: Mapping[str, int] | None = None
    """What one pod takes of a node, if that is not what its quota is charged."""


@dataclass(frozen=True, slots=True)
class PodSetAssignment:
    name: str
    count: int
    flavors: Mapping[str, str]
    """By resource."""
    usage: Mapping[str, int]
    """Of all `count` pods. The engine takes off what has become reclaimable since."""
    topology: Json | None = None
    delayed: bool = False
    """Its pods are yet to be placed: by a worker, or once its nodes have been made."""


@dataclass(frozen=True, slots=True)
class Admission:
    cluster_queue: str
    pod_sets: tuple[PodSetAssignment, ...]
    reserved_at: float


@dataclass(frozen=True, slots=True)
class Workload:
    """A Workload that waits or holds quota. Any other is removed from the engine."""

    key: Key
    uid: str
    local_queue: str
    pod_sets: tuple[PodSet, ...]
    priority: int = 0
    queued_at: float = 0.0
    """Its place in line: when it was created, or last evicted for pods that were not ready."""
    sequence: int = 0
    """Orders those queued within the same second; lower is earlier."""
    admission: Admission | None = None
    evicted: bool = False
    """It holds quota that it is about to release."""
    may_preempt: bool = True
    """False while a preemption gate is closed."""
    required_flavors: tuple[str, ...] = ()
    """In a resource group that lists any of these, no other is tried."""
    runs_elsewhere: bool = False
    """Its required flavors are then a worker's to offer, and this queue need not have them."""


@dataclass(frozen=True, slots=True)
class Admit:
    key: Key
    admission: Admission


class PreemptionReason(StrEnum):
    IN_QUEUE = "InClusterQueue"
    RECLAMATION = "InCohortReclamation"
    FAIR_SHARING = "InCohortFairSharing"
    WHILE_BORROWING = "InCohortReclaimWhileBorrowing"


@dataclass(frozen=True, slots=True)
class Preempt:
    key: Key
    """The victim."""
    cluster_queue: str
    preemptor: Key
    preemptor_queue: str
    reason: PreemptionReason
    message: str


class WaitReason(StrEnum):
    NO_QUEUE = "NoQueue"
    QUEUE_INACTIVE = "QueueInactive"
    NAMESPACE = "NamespaceNotSelected"
    NO_FLAVOR = "NoMatchingFlavor"
    TOO_LARGE = "ExceedsMaxQuota"
    QUOTA = "WaitingForQuota"
    PLACEMENT = "NoPlacement"
    BEHIND_HEAD = "BehindHeadOfQueue"
    PREEMPTING = "WaitingForPreemptedWorkloads"
    PREEMPTION_GATED = "PreemptionGated"


@dataclass(frozen=True, slots=True)
class PreemptionCost:
    victims: int
    pods: int
    highest_priority: int
    usage: Amounts


@dataclass(frozen=True, slots=True)
class Wait:
    key: Key
    reason: WaitReason
    message: str
    cost: PreemptionCost | None = None
    """With PREEMPTION_GATED: what opening the gate would evict."""


Decision = Admit | Preempt | Wait


@dataclass(frozen=True, slots=True)
class Cycle:
    decisions: list[Decision]
    more: bool
    """Whether another cycle has work to do even if nothing changes."""
    wake_at: float | None = None
    """When to run a cycle at the latest."""


@dataclass(frozen=True, slots=True)
class QueueStatus:
    """Of a ClusterQueue, a LocalQueue (no borrowing or share) or a Cohort (no counts)."""

    inactive: Inactive | None = None
    pending_active: int = 0
    pending_inadmissible: int = 0
    reserving: int = 0
    usage: Amounts = field(default_factory=dict)
    borrowed: Amounts = field(default_factory=dict)
    weighted_share: int = 0
