"""The inputs of the admission engine, and its decisions.

Amounts are integers: thousandths of a CPU, and whole units of everything else. Times are epoch
seconds. Inputs compare by value, so reporting the same object twice costs little.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from dispatcher.api import types
from dispatcher.api.objects import ReadOnlyJson

PODS = "pods"


class Key(NamedTuple):
    """An object's namespace and name. A cluster-scoped object has an empty namespace."""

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
    """The settings of admission fair sharing, which orders LocalQueues by their recent usage."""

    half_life: float
    sampling_interval: float
    resource_weights: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Settings:
    fair_strategies: tuple[FairStrategy, ...] = ()
    """Fair sharing by preemption is on when there is a strategy."""
    usage: UsageSettings | None = None
    settle_time: float = 1.0
    """How many seconds other Workloads wait for a preemption to complete before they compete."""


@dataclass(frozen=True, slots=True)
class Flavor:
    name: str
    node_labels: Mapping[str, str] = field(default_factory=dict)
    node_taints: tuple[types.Taint, ...] = ()
    tolerations: tuple[types.Toleration, ...] = ()
    topology: str = ""
    levels: tuple[str, ...] = ()
    """The node labels of its Topology's levels. Empty if that Topology does not exist."""


@dataclass(frozen=True, slots=True)
class Quota:
    nominal: int
    borrowing_limit: int | None = None
    lending_limit: int | None = None


@dataclass(frozen=True, slots=True)
class ResourceGroup:
    resources: tuple[str, ...]
    flavors: Mapping[str, Mapping[str, Quota]]
    """The quotas by flavor and then by resource. Flavors are tried in this order."""
    order: tuple[str, ...] = field(init=False, repr=False)
    """The flavors' names, so that groups that differ only in their order compare unequal."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "order", tuple(self.flavors))


def quotas_of(groups: Iterable[ResourceGroup]) -> Iterator[tuple[FlavorResource, Quota]]:
    """Yields each flavor resource of the groups with its quota, in the order of the spec."""
    for group in groups:
        for flavor, quotas in group.flavors.items():
            for resource, quota in quotas.items():
                yield FlavorResource(flavor, resource), quota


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
    namespace_selector: types.LabelSelector | None = None
    """As in the API: None selects no namespace, and an empty selector all of them."""
    preemption: Preemption = Preemption()
    fungibility: Fungibility = Fungibility()
    weight: float = 1.0
    usage_based: bool = False
    """Whether `admissionScope` asks for fair sharing at admission."""
    inactive: Inactive | None = None
    """Set if the queue is inactive for a cause that the engine cannot see, such as a stop policy.

    The engine itself detects missing flavors and cycles of cohorts.
    """
    dispatches: bool = False
    """Whether the queue's jobs run on workers, which make their own topology assignments."""
    provisioned_flavors: frozenset[str] = frozenset()
    """The flavors whose nodes are provisioned after quota is reserved, which delays topology."""
    min_run_time: float = 0.0
    """For how many seconds after its start a Workload of this queue is not preempted."""


@dataclass(frozen=True, slots=True)
class Cohort:
    """A Cohort. One that is referenced but has no object also exists, with no quota of its own."""

    name: str
    parent: str = ""
    groups: tuple[ResourceGroup, ...] = ()
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class UsageHistory:
    """A LocalQueue's `status.fairSharing.admissionFairSharingStatus`."""

    consumed: Mapping[str, float]
    """The recent usage by resource, in the same units as amounts."""
    updated: float


@dataclass(frozen=True, slots=True)
class LocalQueue:
    key: Key
    cluster_queue: str
    stopped: bool = False
    weight: float = 1.0
    history: UsageHistory | None = None
    """The stored history. It is used only if the engine has none of its own for this queue."""


@dataclass(frozen=True, slots=True)
class PodSet:
    name: str
    count: int
    requests: Mapping[str, int]
    """The requests of one pod. The engine adds `pods` if the ClusterQueue covers that resource."""
    min_count: int | None = None
    reclaimable: int = 0
    node_selector: Mapping[str, str] = field(default_factory=dict)
    node_affinity: tuple[ReadOnlyJson, ...] = ()
    """The `nodeSelectorTerms` that are required during scheduling."""
    tolerations: tuple[types.Toleration, ...] = ()
    topology_request: types.TopologyRequest | None = None
    node_requests: Mapping[str, int] | None = None
    """One pod's requests on a node, if they differ from what its quota is charged."""
    devices: Mapping[str, int] | None = None
    """The part of both that is claimed through DRA, and so is not among a Node's resources."""

    @property
    def allocatable_requests(self) -> Mapping[str, int]:
        """What one pod takes from a Node's `status.allocatable`."""
        requests = self.requests if self.node_requests is None else self.node_requests
        if not (devices := self.devices):
            return requests
        return {
            name: n - devices.get(name, 0) for name, n in requests.items() if n != devices.get(name)
        }


@dataclass(frozen=True, slots=True)
class PodSetAssignment:
    name: str
    count: int
    flavors: Mapping[str, str]
    """The assigned flavor of each resource."""
    usage: Mapping[str, int]
    """The usage of all `count` pods. The engine subtracts pods that have become reclaimable."""
    topology: types.TopologyAssignment | None = None
    delayed: bool = False
    """Whether the topology assignment is left to a worker, or waits for provisioned nodes."""


@dataclass(frozen=True, slots=True)
class Admission:
    cluster_queue: str
    pod_sets: tuple[PodSetAssignment, ...]
    reserved_at: float


@dataclass(frozen=True, slots=True)
class FleetJob:
    """What the forecast of the workers' room needs to know of a dispatched Workload."""

    constraints: Hashable = None
    """Equal for jobs that the same workers would admit, given the same queue and requests."""
    time_limit: float = math.inf
    """The most seconds for which one more run can occupy a worker, with its grace period."""
    worker: str = ""
    """Its winner or, while it races, the worker that has the head start."""
    started_at: float | None = None
    """When its winner was recorded."""
    stalled: bool = False
    """Whether it has quota, and every worker in its race has declined it for a while."""
    charge_raised: bool = False
    """Whether a worker has admitted larger pods than its quota was reserved for."""
    size_in_doubt: bool = False
    """Whether its requests include what one worker added to them, which others may not add."""


@dataclass(frozen=True, slots=True)
class Workload:
    """A Workload that is pending or holds quota. Any other is removed from the engine."""

    key: Key
    uid: str
    local_queue: str
    pod_sets: tuple[PodSet, ...]
    priority: int = 0
    queued_at: float = 0.0
    """Orders it in its queue: the time of its creation, or of an eviction that sent it back."""
    sequence: int = 0
    """Orders Workloads that were queued within the same second. Lower is earlier."""
    admission: Admission | None = None
    evicted: bool = False
    """Whether it holds quota that it is about to release."""
    may_preempt: bool = True
    """False while a preemption gate is closed."""
    required_flavors: tuple[str, ...] = ()
    """The flavors that the job requires. A resource group that lists any of them tries no other."""
    runs_elsewhere: bool = False
    """Whether it is dispatched. Its required flavors then need to exist only on a worker."""
    fleet_job: FleetJob | None = None
    """Set if it is dispatched by a manager that forecasts its workers' room."""
    gated: Hashable = None
    """Set if the engine's `Gate` must be asked. Equal for jobs that it treats alike."""
    array_uid: str = ""
    array_since: float | None = None
    """If it is a chunk of a spread array: the UID of that Job, and when it was submitted."""


@dataclass(frozen=True, slots=True)
class Admit:
    """The decision to reserve quota for a Workload."""

    key: Key
    admission: Admission


class PreemptionReason(StrEnum):
    IN_QUEUE = "InClusterQueue"
    RECLAMATION = "InCohortReclamation"
    FAIR_SHARING = "InCohortFairSharing"
    WHILE_BORROWING = "InCohortReclaimWhileBorrowing"
    NO_ROOM = "NoRoomOnWorkers"
    """Takes back the quota of a dispatched job that has not started. No work is lost."""


@dataclass(frozen=True, slots=True)
class Preempt:
    """The decision to evict a Workload, so that another can have its quota or nodes."""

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
    TOPOLOGY = "NoPlacement"
    ROOM = "WaitingForRoom"
    BEHIND_HEAD = "BehindHeadOfQueue"
    PREEMPTING = "WaitingForPreemptedWorkloads"
    PREEMPTION_GATED = "PreemptionGated"
    BUDGET = "WaitingForBudget"
    USER_LIMIT = "WaitingForUserLimit"


GATE_REASONS = (WaitReason.BUDGET, WaitReason.USER_LIMIT)


@dataclass(frozen=True, slots=True)
class PreemptionCost:
    """What a Workload would evict if its preemption gate were open."""

    victims: int
    pods: int
    highest_priority: int
    usage: Amounts


@dataclass(frozen=True, slots=True)
class Wait:
    """The reason why a Workload stays pending."""

    key: Key
    reason: WaitReason
    message: str
    cost: PreemptionCost | None = None
    """Set only if the reason is `PREEMPTION_GATED`."""
    worker: str = ""
    """The worker on which room is being cleared or collected for it."""


Decision = Admit | Preempt | Wait


@dataclass(frozen=True, slots=True)
class Cycle:
    """The result of one scheduling cycle."""

    decisions: list[Decision]
    more: bool
    """Whether another cycle has work to do even if nothing changes."""
    wake_at: float | None = None
    """When to run a cycle at the latest."""


@dataclass(frozen=True, slots=True)
class QueueStatus:
    """The counts and usage of a ClusterQueue, a LocalQueue or a Cohort.

    A LocalQueue has no borrowing or share, and a Cohort has no counts of Workloads.
    """

    inactive: Inactive | None = None
    pending_active: int = 0
    pending_inadmissible: int = 0
    reserving: int = 0
    usage: Amounts = field(default_factory=dict)
    borrowed: Amounts = field(default_factory=dict)
    weighted_share: int = 0
