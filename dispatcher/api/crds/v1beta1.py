"""The fields that v1beta1 spells its own way. `conversion.differences` says where each belongs."""

from typing import Annotated, Literal

from dispatcher.api.crds.base import ATOMIC, ATOMIC_MAP, BY_NAME, SET, Model, rule, size
from dispatcher.api.crds.cluster_queue import AdmissionCheckRule
from dispatcher.api.crds.common import CheckName, Int32, Int64, ObjectName, Positive, Taints, Time
from dispatcher.api.crds.local_queue import LocalFlavorUsage, UsageHistory
from dispatcher.api.crds.multikueue import ClusterProfileReference

DEFAULT_RETRY_DELAY_MINUTES = 15


class Nothing(Model):
    """Stands for a field that only v1beta2 has."""


class RetryDelay(Model):
    retry_delay_minutes: Int64 = DEFAULT_RETRY_DELAY_MINUTES
    """Accepted for compatibility with Kueue. kfleet does not act on it."""


class CohortName(Model):
    cohort: ObjectName | None = None
    """Queues of one cohort lend each other idle quota. The Cohort object need not exist."""


class ChecksStrategy(Model):
    admission_checks: Annotated[list[AdmissionCheckRule] | None, BY_NAME, size(0, 64)] = None


class Checks(Model):
    admission_checks: Annotated[list[CheckName] | None, size(0, 64)] = None
    """AdmissionChecks that every Workload must pass."""
    admission_checks_strategy: ChecksStrategy | None = None
    """AdmissionChecks that may be limited to some flavors."""


class WhenCanBorrow(Model):
    when_can_borrow: Literal["MayStopSearch", "TryNextFlavor", "Borrow"] = "MayStopSearch"
    """Whether to take a flavor that fits only by borrowing. Borrow means MayStopSearch."""


class WhenCanPreempt(Model):
    when_can_preempt: Literal["MayStopSearch", "TryNextFlavor", "Preempt"] = "TryNextFlavor"
    """Whether to take a flavor that fits only by preempting. Preempt means MayStopSearch."""


class History(Model):
    admission_fair_sharing_status: UsageHistory | None = None
    """kfleet does not write this."""


class PendingWorkload(Model):
    name: str
    namespace: str


class PendingWorkloadsStatus(Model):
    cluster_queue_pending_workload: Annotated[list[PendingWorkload] | None, ATOMIC] = None
    last_change_time: Time


class PendingWorkloads(Model):
    pending_workloads_status: PendingWorkloadsStatus | None = None
    """kfleet does not write this."""


class Usage(Model):
    flavor_usage: Annotated[list[LocalFlavorUsage] | None, BY_NAME, size(0, 64)] = None
    """Quota held by admitted Workloads."""


class FlavorTopology(Model):
    name: ObjectName
    levels: Annotated[list[str], ATOMIC, size(1, 16)]


class OfferedFlavor(Model):
    name: ObjectName
    resources: Annotated[list[str] | None, SET, size(0, 64)] = None
    node_labels: Annotated[dict[str, str] | None, ATOMIC_MAP, size(0, 8)] = None
    node_taints: Taints = None
    topology: FlavorTopology | None = None


class OfferedFlavors(Model):
    flavors: Annotated[list[OfferedFlavor] | None, BY_NAME, size(0, 64)] = None
    """kfleet does not write this."""


class KubeConfig(Model):
    location_type: Literal["Secret", "Path"] = "Secret"
    location: Annotated[str, size(0, 256)]
    """A Secret in the manager's namespace with the key `kubeconfig`, or a file's path."""


class Source(Model):
    kube_config: KubeConfig | None = None
    """Where the worker's address and credentials are kept."""
    cluster_profile_ref: ClusterProfileReference | None = None
    """Accepted for compatibility with Kueue. kfleet does not act on it."""

    rules = (
        rule(
            "(has(self.kubeConfig) && self.kubeConfig.location != '') "
            "!= has(self.clusterProfileRef)",
            "needs exactly one of kubeConfig.location and clusterProfileRef",
        ),
    )


class PriorityClass(Model):
    priority_class_name: ObjectName | None = None
    """The class that the priority came from."""
    priority_class_source: Literal[
        "kueue.x-k8s.io/workloadpriorityclass", "scheduling.k8s.io/priorityclass", ""
    ] = ""
    """The kind of that class."""


class ExecutionTime(Model):
    accumulated_past_exexcution_time_seconds: Int32 | None = None
    """Time spent admitted before the present admission. The misspelling is part of the API."""


class Domain(Model):
    values: Annotated[list[str], ATOMIC, size(1, 16)]
    """The label value at each level."""
    count: Positive


class Domains(Model):
    domains: list[Domain]
    """The domains in the order of the pods' ranks."""
