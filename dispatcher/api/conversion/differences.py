"""Every difference between v1beta1 and v1beta2. Both the schemas and the conversion follow it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from pydantic.alias_generators import to_camel

from dispatcher.api import kinds
from dispatcher.api.crds import v1beta1
from dispatcher.api.crds.admission_check import AdmissionCheckSpec
from dispatcher.api.crds.base import Model
from dispatcher.api.crds.cluster_queue import (
    ClusterQueueSpec,
    ClusterQueueStatus,
    FlavorFungibility,
)
from dispatcher.api.crds.local_queue import LocalQueueStatus
from dispatcher.api.crds.multikueue import MultiKueueClusterSpec, MultiKueueConfigSpec
from dispatcher.api.crds.quotas import FairSharingStatus
from dispatcher.api.crds.workload import TopologyRequest, WorkloadSpec
from dispatcher.api.crds.workload_status import TopologyAssignment, WorkloadStatus
from dispatcher.api.formats.topology import decode_slices, encode_slices
from dispatcher.api.objects import Json

Translate: TypeAlias = Callable[[Json], Json]


def _nothing(fields: Json) -> Json:
    return {}


@dataclass(frozen=True)
class Difference:
    """Sibling fields that stand for each other. Either translation may lose something."""

    parent: str
    """A dotted path. `[]` steps into a list whose entries have a name."""
    old: type[Model]
    """Holds just the v1beta1 fields."""
    new: type[Model]
    """The whole parent, in v1beta2."""
    new_field: str = ""
    upgrade: Translate = _nothing
    downgrade: Translate = _nothing

    @cached_property
    def old_fields(self) -> tuple[str, ...]:
        return tuple(map(to_camel, self.old.model_fields))

    @property
    def new_fields(self) -> tuple[str, ...]:
        return (self.new_field,) if self.new_field else ()


def _renamed(parent: str, old: type[Model], new: type[Model], new_field: str) -> Difference:
    (old_field,) = map(to_camel, old.model_fields)
    return Difference(
        parent,
        old,
        new,
        new_field,
        lambda fields: {new_field: fields[old_field]} if fields else {},
        lambda fields: {old_field: fields[new_field]} if fields else {},
    )


def _upgrade_fungibility(fields: Json) -> Json:
    return {
        name: "MayStopSearch" if value in ("Borrow", "Preempt") else value
        for name, value in fields.items()
    }


def _upgrade_checks(fields: Json) -> Json:
    """Where both forms are given, every check of either applies."""
    strategy = fields.get("admissionChecksStrategy") or {}
    rules = {rule["name"]: rule for rule in strategy.get("admissionChecks") or ()}
    rules.update({name: {"name": name} for name in fields.get("admissionChecks") or ()})
    return {"admissionChecksStrategy": {"admissionChecks": list(rules.values())}} if rules else {}


def _upgrade_source(fields: Json) -> Json:
    if "clusterProfileRef" in fields:
        return {"clusterSource": {"clusterProfileRef": fields["clusterProfileRef"]}}
    return {"clusterSource": dict(fields)}


_CLASS_KINDS = {
    f"{kind.group}/{kind.name.lower()}": kind
    for kind in (kinds.WORKLOAD_PRIORITY_CLASS, kinds.PRIORITY_CLASS)
}


def _upgrade_priority_class(fields: Json) -> Json:
    kind = _CLASS_KINDS.get(fields.get("priorityClassSource", ""))
    name = fields.get("priorityClassName")
    if kind is None or not name:
        return {}
    return {"priorityClassRef": {"group": kind.group, "kind": kind.name, "name": name}}


def _downgrade_priority_class(fields: Json) -> Json:
    reference = fields.get("priorityClassRef") or {}
    for source, kind in _CLASS_KINDS.items():
        if kind.name == reference.get("kind"):
            return {"priorityClassName": reference["name"], "priorityClassSource": source}
    return {"priorityClassSource": ""}


_HISTORY = Difference("status.fairSharing", v1beta1.History, FairSharingStatus)

DIFFERENCES: dict[str, tuple[Difference, ...]] = {
    kinds.ADMISSION_CHECK.name: (
        Difference(
            "spec",
            v1beta1.RetryDelay,
            AdmissionCheckSpec,
            downgrade=lambda _: {"retryDelayMinutes": v1beta1.DEFAULT_RETRY_DELAY_MINUTES},
        ),
    ),
    kinds.CLUSTER_QUEUE.name: (
        _renamed("spec", v1beta1.CohortName, ClusterQueueSpec, "cohortName"),
        Difference(
            "spec",
            v1beta1.Checks,
            ClusterQueueSpec,
            "admissionChecksStrategy",
            _upgrade_checks,
            dict,
        ),
        Difference("spec", v1beta1.Nothing, ClusterQueueSpec, "concurrentAdmissionPolicy"),
        *(
            Difference(
                "spec.flavorFungibility", old, FlavorFungibility, field, _upgrade_fungibility, dict
            )
            for old, field in (
                (v1beta1.WhenCanBorrow, "whenCanBorrow"),
                (v1beta1.WhenCanPreempt, "whenCanPreempt"),
            )
        ),
        Difference("status", v1beta1.PendingWorkloads, ClusterQueueStatus),
        _HISTORY,
    ),
    kinds.COHORT.name: (_HISTORY,),
    kinds.LOCAL_QUEUE.name: (
        _renamed("status", v1beta1.Usage, LocalQueueStatus, "flavorsUsage"),
        Difference("status", v1beta1.OfferedFlavors, LocalQueueStatus),
    ),
    kinds.MULTIKUEUE_CLUSTER.name: (
        Difference(
            "spec",
            v1beta1.Source,
            MultiKueueClusterSpec,
            "clusterSource",
            _upgrade_source,
            lambda fields: dict(fields.get("clusterSource") or {}),
        ),
    ),
    kinds.MULTIKUEUE_CONFIG.name: (
        Difference("spec", v1beta1.Nothing, MultiKueueConfigSpec, "quotaManagement"),
    ),
    kinds.WORKLOAD.name: (
        Difference(
            "spec",
            v1beta1.PriorityClass,
            WorkloadSpec,
            "priorityClassRef",
            _upgrade_priority_class,
            _downgrade_priority_class,
        ),
        Difference("spec", v1beta1.Nothing, WorkloadSpec, "preemptionGates"),
        Difference(
            "spec.podSets[].topologyRequest",
            v1beta1.Nothing,
            TopologyRequest,
            "podsetSliceRequiredTopologyConstraints",
        ),
        _renamed(
            "status", v1beta1.ExecutionTime, WorkloadStatus, "accumulatedPastExecutionTimeSeconds"
        ),
        Difference("status", v1beta1.Nothing, WorkloadStatus, "preemptionGates"),
        Difference(
            "status.admission.podSetAssignments[].topologyAssignment",
            v1beta1.Domains,
            TopologyAssignment,
            "slices",
            lambda fields: {"slices": encode_slices(fields.get("domains") or ())},
            lambda fields: {"domains": decode_slices(fields.get("slices") or ())},
        ),
    ),
}
