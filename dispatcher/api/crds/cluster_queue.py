"""ClusterQueue."""

from typing import Annotated, Literal

from dispatcher.api.crds.base import (
    ATOMIC_MAP,
    BY_NAME,
    EMPTY_BY_DEFAULT,
    SET,
    Column,
    Model,
    Resource,
    rule,
    size,
)
from dispatcher.api.crds.common import (
    CheckName,
    Int32,
    LabelSelector,
    ObjectName,
    Quantity,
    StopPolicy,
)
from dispatcher.api.crds.quotas import FairSharing, FairSharingStatus, QueueStatus, ResourceGroups
from dispatcher.api.kinds import CLUSTER_QUEUE


class FlavorFungibility(Model):
    when_can_borrow: Literal["MayStopSearch", "TryNextFlavor"] = "MayStopSearch"
    """Whether to take a flavor that fits only by borrowing, or to look further."""
    when_can_preempt: Literal["MayStopSearch", "TryNextFlavor"] = "TryNextFlavor"
    """Whether to take a flavor that fits only by preempting, or to look further."""
    preference: Literal["BorrowingOverPreemption", "PreemptionOverBorrowing"] | None = None
    """Which is the lesser evil once every flavor has been tried."""

    rules = (
        rule(
            "!has(self.preference) || "
            "self.whenCanBorrow == 'TryNextFlavor' && self.whenCanPreempt == 'TryNextFlavor'",
            "needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor",
            "preference",
        ),
    )


class BorrowWithinCohort(Model):
    policy: Literal["Never", "LowerPriority"] = "Never"
    max_priority_threshold: Int32 | None = None
    """Workloads of a higher priority than this are spared."""


class Preemption(Model):
    within_cluster_queue: Literal["Never", "LowerPriority", "LowerOrNewerEqualPriority"] = "Never"
    """Which of this queue's own Workloads a waiting one may preempt."""
    reclaim_within_cohort: Literal["Never", "LowerPriority", "Any"] = "Never"
    """Which borrowers may be preempted to get this queue's nominal quota back."""
    borrow_within_cohort: Annotated[BorrowWithinCohort | None, EMPTY_BY_DEFAULT] = None
    """Which borrowers may be preempted by a Workload that has to borrow too."""

    rules = (
        rule(
            "self.?reclaimWithinCohort.orValue('Never') != 'Never' "
            "|| self.?borrowWithinCohort.?policy.orValue('Never') == 'Never'",
            "needs reclaimWithinCohort to be LowerPriority or Any: "
            "a queue that preempts to borrow must also preempt to reclaim",
            "borrowWithinCohort",
        ),
    )


class AdmissionCheckRule(Model):
    name: CheckName
    """An AdmissionCheck."""
    on_flavors: Annotated[list[ObjectName] | None, SET, size(0, 64)] = None
    """Run the check only for Workloads given one of these flavors. Empty means all."""


class AdmissionChecksStrategy(Model):
    admission_checks: Annotated[list[AdmissionCheckRule], BY_NAME, size(1, 64)]


class AdmissionScope(Model):
    admission_mode: Literal["UsageBasedAdmissionFairSharing", "NoAdmissionFairSharing"]
    """Whether LocalQueues that have used less lately go first."""


class MigrationConstraints(Model):
    last_acceptable_flavor_name: ObjectName | None = None


class Migration(Model):
    mode: Literal["TryPreferredFlavors", "RetainFirstAdmission"]
    constraints: MigrationConstraints | None = None


class ConcurrentAdmissionPolicy(Model):
    migration: Migration


class ClusterQueueSpec(Model):
    resource_groups: ResourceGroups = None
    """The quota. A resource or a flavor may be in one group only."""
    cohort_name: ObjectName | None = None
    """Queues of one cohort lend each other idle quota. The Cohort object need not exist."""
    queueing_strategy: Literal["StrictFIFO", "BestEffortFIFO"] = "BestEffortFIFO"
    """Under StrictFIFO a Workload that does not fit holds up those behind it."""
    namespace_selector: Annotated[LabelSelector | None, ATOMIC_MAP] = None
    """The namespaces that may use this queue: none if unset, all if {}."""
    flavor_fungibility: Annotated[FlavorFungibility | None, EMPTY_BY_DEFAULT] = None
    """When the search through the flavors stops."""
    preemption: Annotated[Preemption | None, EMPTY_BY_DEFAULT] = None
    """Who may be evicted to make room."""
    admission_checks_strategy: AdmissionChecksStrategy | None = None
    """Checks that a Workload must pass after its quota is reserved."""
    stop_policy: StopPolicy = "None"
    """Hold admits nothing more. HoldAndDrain also evicts what runs."""
    fair_sharing: FairSharing | None = None
    """This queue's claim on the cohort's idle quota."""
    admission_scope: AdmissionScope | None = None
    """How this queue's LocalQueues take turns."""
    concurrent_admission_policy: ConcurrentAdmissionPolicy | None = None
    """Accepted for compatibility with Kueue. kfleet does not act on it."""


class ResourceUsage(Model):
    name: str
    total: Quantity | None = None
    borrowed: Quantity | None = None
    """The part of the total that is above the nominal quota."""


class FlavorUsage(Model):
    name: ObjectName
    resources: Annotated[list[ResourceUsage], BY_NAME, size(0, 64)]


class ClusterQueueStatus(QueueStatus):
    flavors_reservation: Annotated[list[FlavorUsage] | None, BY_NAME, size(0, 64)] = None
    """Quota held by Workloads, admitted or not."""
    flavors_usage: Annotated[list[FlavorUsage] | None, BY_NAME, size(0, 64)] = None
    """Quota held by admitted Workloads."""
    fair_sharing: FairSharingStatus | None = None


class ClusterQueue(Resource):
    """A pool of quota, and the rules by which Workloads get it."""

    spec: ClusterQueueSpec | None = None
    status: ClusterQueueStatus | None = None

    api_kind = CLUSTER_QUEUE
    short_names = ("cq",)
    columns = (
        Column("Cohort", ".spec.cohortName"),
        Column("Strategy", ".spec.queueingStrategy", wide=True),
        Column("Pending Workloads", ".status.pendingWorkloads", "integer"),
        Column("Admitted Workloads", ".status.admittedWorkloads", "integer", wide=True),
    )
