"""A Workload's status.

Writing it is the hot path of the whole system, and the API server runs every rule and pattern on
every write. Only controllers write it, so it is checked no further than safety needs.
"""

from typing import Annotated, Literal, TypeAlias

from dispatcher.api.crds.base import ATOMIC, BY_NAME, Model, keyed_by, rule, size
from dispatcher.api.crds.common import (
    CheckName,
    ClusterName,
    Conditions,
    Count,
    Int32,
    Message,
    Positive,
    Quantity,
    Time,
    Tolerations,
)
from dispatcher.api.workloads import MAX_POD_SETS

GateName: TypeAlias = Annotated[str, size(1, 63)]


class DomainNames(Model):
    prefix: str | None = None
    roots: Annotated[list[str], ATOMIC, size(1, 100_000)]
    """One for each domain. Its label value is the prefix, the root and the suffix."""
    suffix: str | None = None


class LevelValues(Model):
    universal: str | None = None
    """The label value that all domains of the slice share."""
    individual: DomainNames | None = None


class PodCounts(Model):
    universal: Positive | None = None
    """The count that all domains of the slice share."""
    individual: Annotated[list[Positive] | None, ATOMIC, size(1, 100_000)] = None


class TopologySlice(Model):
    domain_count: Positive
    values_per_level: Annotated[list[LevelValues], ATOMIC, size(1, 16)]
    pod_counts: PodCounts


class TopologyAssignment(Model):
    levels: Annotated[list[str], ATOMIC, size(1, 16)]
    """The node labels that identify a domain."""
    slices: Annotated[list[TopologySlice], ATOMIC, size(0, 1000)]
    """The domains in the order of the pods' ranks, with what they share written once."""


class PodSetAssignment(Model):
    name: str = "main"
    count: Count | None = None
    """The pods admitted: fewer than asked for after a partial admission."""
    flavors: dict[str, str] | None = None
    """The flavor of each resource."""
    resource_usage: dict[str, Quantity] | None = None
    """The quota charged for all of these pods."""
    topology_assignment: TopologyAssignment | None = None
    delayed_topology_request: Literal["Pending", "Ready"] | None = None
    """Pending while placing the pods waits for new nodes or for a worker."""


class Admission(Model):
    cluster_queue: str | None = None
    pod_set_assignments: Annotated[
        list[PodSetAssignment] | None, BY_NAME, size(0, MAX_POD_SETS)
    ] = None


class PodSetUpdate(Model):
    name: str
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None
    node_selector: dict[str, str] | None = None
    tolerations: Tolerations = None


class AdmissionCheckState(Model):
    name: CheckName
    state: Literal["Pending", "Ready", "Retry", "Rejected"]
    """Retry evicts and requeues the Workload. Rejected deactivates it."""
    message: Message
    last_transition_time: Time
    requeue_after_seconds: Count | None = None
    """With Retry, how long the Workload stays out of the queue."""
    retry_count: Count | None = None
    pod_set_updates: Annotated[list[PodSetUpdate] | None, ATOMIC, size(0, MAX_POD_SETS)] = None
    """What the check wants added to the pods when they start."""


class RequeueState(Model):
    count: Count | None = None
    requeue_at: Time | None = None


class ReclaimablePods(Model):
    name: str
    count: Count


class PodSetRequest(Model):
    name: str
    resources: dict[str, Quantity] | None = None


class EvictionCount(Model):
    reason: Annotated[str, size(0, 316)]
    underlying_cause: Annotated[str, size(0, 316)]
    count: Count


class SchedulingStats(Model):
    evictions: Annotated[
        list[EvictionCount] | None, keyed_by("reason", "underlyingCause"), size(0, 256)
    ] = None


class UnhealthyNode(Model):
    name: str


class PreemptionGateState(Model):
    name: GateName
    position: Literal["Closed", "Open"]
    last_transition_time: Time


class WorkloadStatus(Model):
    conditions: Conditions = None
    """QuotaReserved, Admitted, PodsReady, Evicted and Finished, among others."""
    admission: Admission | None = None
    """The quota that the Workload holds."""
    admission_checks: Annotated[list[AdmissionCheckState] | None, BY_NAME, size(0, 8)] = None
    """All must be Ready before the job starts."""
    requeue_state: RequeueState | None = None
    """The back-off after an eviction."""
    reclaimable_pods: Annotated[list[ReclaimablePods] | None, BY_NAME, size(0, MAX_POD_SETS)] = None
    """Pods of each set that are done for good, and so no longer charged."""
    resource_requests: Annotated[list[PodSetRequest] | None, BY_NAME, size(0, MAX_POD_SETS)] = None
    """What a waiting Workload would be charged."""
    accumulated_past_execution_time_seconds: Int32 | None = None
    """Time spent admitted before the present admission."""
    scheduling_stats: SchedulingStats | None = None
    nominated_cluster_names: Annotated[list[ClusterName] | None, ATOMIC, size(0, 20)] = None
    """The workers that are racing for the Workload."""
    cluster_name: ClusterName | None = None
    """The worker that won the race."""
    unhealthy_nodes: Annotated[list[UnhealthyNode] | None, BY_NAME, size(0, 8)] = None
    """Assigned nodes that have failed and await a replacement."""
    preemption_gates: Annotated[list[PreemptionGateState] | None, BY_NAME, size(0, 8)] = None
    """A gate of the spec that has no entry here is closed."""

    rules = (
        rule(
            "!has(self.clusterName) || !has(self.nominatedClusterNames) "
            "|| size(self.nominatedClusterNames) == 0",
            "must be empty while clusterName is set",
            "nominatedClusterNames",
        ),
        rule(
            "!has(self.clusterName) || !has(oldSelf.clusterName) "
            "|| self.clusterName == oldSelf.clusterName",
            "can be cleared but not changed",
            "clusterName",
        ),
    )
