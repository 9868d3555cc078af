"""Workload. Its rules also run on every status write, so they are few."""

from typing import Annotated, Literal

from pydantic import WithJsonSchema

from dispatcher.api.crds.base import (
    AGE,
    ATOMIC,
    BY_NAME,
    Column,
    Model,
    Resource,
    condition_column,
    rule,
    size,
    unchanged,
)
from dispatcher.api.crds.common import Count, Int32, ObjectName, Positive, ShortName
from dispatcher.api.crds.workload_status import GateName, WorkloadStatus
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Json
from dispatcher.api.workloads import MAX_POD_SETS

# Atomic, or the API server would track the owner of each of its fields on every status write.
_SCHEMALESS = WithJsonSchema(
    {
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": True,
        "x-kubernetes-map-type": "atomic",
    }
)
# A Workload that is too large to be evicted is deactivated and cut down in one write.
_IS_TRIMMED = "has(self.spec.active) && !self.spec.active"
_NO_QUOTA = "!has(oldSelf.status) || !has(oldSelf.status.admission)"


class SliceConstraint(Model):
    topology: str
    size: Positive


class TopologyRequest(Model):
    required: str | None = None
    """The level in one domain of which all the pods must run."""
    preferred: str | None = None
    """The level to try first, before wider ones."""
    unconstrained: bool | None = None
    """The pods may run on any nodes with room."""
    pod_index_label: str | None = None
    """The pod label that gives a pod's rank."""
    sub_group_index_label: str | None = None
    """The pod label that tells the replicas of a replicated job apart."""
    sub_group_count: Int32 | None = None
    pod_set_group_name: str | None = None
    pod_set_slice_required_topology: str | None = None
    pod_set_slice_size: Int32 | None = None
    podset_slice_required_topology_constraints: Annotated[
        list[SliceConstraint] | None, ATOMIC, size(0, 3)
    ] = None


class PodSet(Model):
    name: ShortName = "main"
    count: Count = 1
    min_count: Count | None = None
    """The fewest pods with which the job may start. One pod set at most may have it."""
    template: Annotated[Json, _SCHEMALESS]
    """A pod template, as in a Job."""
    topology_request: TopologyRequest | None = None
    """How close together the pods must run."""


class PriorityClassReference(Model):
    group: Literal["kueue.x-k8s.io", "scheduling.k8s.io"]
    kind: Literal["WorkloadPriorityClass", "PriorityClass"]
    name: ObjectName


class PreemptionGate(Model):
    name: GateName


class WorkloadSpec(Model):
    pod_sets: Annotated[list[PodSet], BY_NAME, size(1, MAX_POD_SETS)]
    """Groups of like pods. All are admitted together."""
    queue_name: ObjectName | None = None
    """A LocalQueue in the Workload's namespace."""
    priority: Int32 | None = None
    """Higher goes first. It may change at any time."""
    priority_class_ref: PriorityClassReference | None = None
    """Where the priority came from."""
    active: bool = True
    """Set to false to stop the job and keep it out of the queue."""
    maximum_execution_time_seconds: Positive | None = None
    """The Workload is deactivated once it has been admitted for this long in all."""
    preemption_gates: Annotated[list[PreemptionGate] | None, BY_NAME, size(0, 8)] = None
    """The Workload preempts nobody until all of these are open."""


class Workload(Resource):
    """A job's claim on quota, and the record of its admission."""

    spec: WorkloadSpec
    status: WorkloadStatus | None = None

    api_kind = WORKLOAD
    short_names = ("kwl", "kueueworkload", "kueueworkloads")
    selectable_fields = (".status.admission.clusterQueue",)
    columns = (
        Column("Queue", ".spec.queueName"),
        Column("Reserved in", ".status.admission.clusterQueue"),
        condition_column("Admitted", "Admitted"),
        condition_column("Finished", "Finished"),
        Column("Cluster", ".status.clusterName"),
        AGE,
    )
    rules = (
        rule(
            f"{_NO_QUOTA} || ({_IS_TRIMMED} || self.spec.podSets == oldSelf.spec.podSets) "
            f"&& {unchanged('spec.queueName')}",
            "podSets and queueName are immutable while quota is reserved",
            "spec",
        ),
    )
