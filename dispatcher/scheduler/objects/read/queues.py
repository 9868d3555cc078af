"""Converts ResourceFlavors, Cohorts, ClusterQueues and LocalQueues to the engine's inputs."""

from typing import Literal

from dispatcher.api import keys, types
from dispatcher.api.formats.quantity import MAX_AMOUNT, QuantityError, parse_amount, parse_quantity
from dispatcher.api.formats.times import parse_duration, parse_time
from dispatcher.api.kinds import TOPOLOGY
from dispatcher.api.metadata.time_limits import read_time_limits
from dispatcher.api.objects import (
    ReadOnlyJson,
    annotations_of,
    is_deleting,
    key_of,
    name_of,
    status_of,
)
from dispatcher.api.store import ClusterView
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.read.checks import QueueChecks

STOPPED = "Stopped"
TERMINATING = "Terminating"


def read_flavor(view: ClusterView, flavor: types.ResourceFlavor) -> model.Flavor:
    spec = flavor.get("spec") or {}
    topology = view.get(TOPOLOGY, "", spec.get("topologyName") or "")
    return model.Flavor(
        name_of(flavor),
        node_labels=spec.get("nodeLabels") or {},
        node_taints=tuple(spec.get("nodeTaints") or ()),
        tolerations=tuple(spec.get("tolerations") or ()),
        topology=spec.get("topologyName") or "",
        levels=tuple(level["nodeLabel"] for level in topology["spec"]["levels"])
        if topology
        else (),
    )


def read_cohort(cohort: types.Cohort) -> model.Cohort:
    spec = cohort.get("spec") or {}
    return model.Cohort(
        name_of(cohort), spec.get("parentName") or "", read_groups(spec, []), _weight(spec)
    )


def read_cluster_queue(queue: types.ClusterQueue, checks: QueueChecks) -> model.ClusterQueue:
    spec = queue.get("spec") or {}
    # The CRD's enums limit these policies to the values that the engine knows.
    fungibility: ReadOnlyJson = spec.get("flavorFungibility") or {}
    mode = (spec.get("admissionScope") or {}).get("admissionMode")
    faults: list[str] = []
    groups, min_run_time = read_groups(spec, faults), _min_run_time(queue, faults)
    try:
        read_time_limits(queue)
    except ValueError as error:
        faults.append(str(error))
    return model.ClusterQueue(
        name_of(queue),
        groups=groups,
        cohort=spec.get("cohortName") or "",
        strict_fifo=spec.get("queueingStrategy") == "StrictFIFO",
        namespace_selector=spec.get("namespaceSelector"),
        preemption=read_preemption(spec),
        fungibility=model.Fungibility(
            fungibility.get("whenCanBorrow") or "MayStopSearch",
            fungibility.get("whenCanPreempt") or "TryNextFlavor",
            fungibility.get("preference"),
        ),
        weight=_weight(spec),
        usage_based=mode == "UsageBasedAdmissionFairSharing",
        inactive=_inactive(queue, faults, checks),
        dispatches=bool(checks.dispatch),
        provisioned_flavors=checks.provisioned_flavors,
        min_run_time=min_run_time,
    )


def read_preemption(spec: ReadOnlyJson) -> model.Preemption:
    preemption = spec.get("preemption") or {}
    borrowing = preemption.get("borrowWithinCohort") or {}
    return model.Preemption(
        preemption.get("withinClusterQueue") or "Never",
        preemption.get("reclaimWithinCohort") or "Never",
        borrowing.get("policy") or "Never",
        borrowing.get("maxPriorityThreshold"),
    )


def _min_run_time(queue: types.ClusterQueue, faults: list[str]) -> float:
    try:
        return parse_duration(annotations_of(queue).get(keys.MIN_RUN_TIME, "0"))
    except ValueError as error:
        faults.append(f"{keys.MIN_RUN_TIME} {error}")
        return 0.0


def read_local_queue(queue: types.LocalQueue) -> model.LocalQueue:
    spec = queue.get("spec") or {}
    return model.LocalQueue(
        model.Key(*key_of(queue)),
        spec.get("clusterQueue") or "",
        stopped=is_stopped(spec),
        weight=_weight(spec),
        history=_history(queue),
    )


def is_stopped(spec: types.ClusterQueueSpec | types.LocalQueueSpec | types.CohortSpec) -> bool:
    return spec.get("stopPolicy") in ("Hold", "HoldAndDrain")


def _inactive(
    queue: types.ClusterQueue, faults: list[str], checks: QueueChecks
) -> model.Inactive | None:
    spec = queue.get("spec") or {}
    if is_deleting(queue):
        reason, cause = TERMINATING, "it is being deleted"
    elif is_stopped(spec):
        reason, cause = STOPPED, f"it is stopped (stopPolicy: {spec['stopPolicy']})"
    elif faults:
        reason, cause = "InvalidQuota", faults[0]
    elif checks.fault:
        reason, cause = checks.fault.reason, checks.fault.message
    else:
        return None
    return model.Inactive(reason, f"Can't admit new workloads: {cause}")


def read_groups(
    spec: types.ClusterQueueSpec | types.CohortSpec, faults: list[str]
) -> tuple[model.ResourceGroup, ...]:
    """Reads `resourceGroups`. An invalid quota counts as zero, and is described in `faults`."""
    groups = []
    for group in spec.get("resourceGroups") or ():
        covered = tuple(group.get("coveredResources") or ())
        flavors = {}
        for flavor in group.get("flavors") or ():
            given = {entry.get("name"): entry for entry in flavor.get("resources") or ()}
            flavors[flavor["name"]] = {
                name: _quota(name, given.get(name, {}), faults) for name in covered
            }
        groups.append(model.ResourceGroup(covered, flavors))
    return tuple(groups)


def _quota(resource: str, entry: types.ResourceQuota, faults: list[str]) -> model.Quota:
    def amount(field: Literal["nominalQuota", "borrowingLimit", "lendingLimit"]) -> int | None:
        if entry.get(field) is None:
            return None
        try:
            if (value := parse_amount(resource, entry[field])) >= 0:
                return value
            faults.append(f"the {field} of {resource} is negative")
        except QuantityError as error:
            faults.append(f"the {field} of {resource}: {error}")
        return 0

    return model.Quota(
        amount("nominalQuota") or 0, amount("borrowingLimit"), amount("lendingLimit")
    )


def _weight(spec: types.ClusterQueueSpec | types.LocalQueueSpec | types.CohortSpec) -> float:
    return _number((spec.get("fairSharing") or {}).get("weight"), 1.0)


def _number(quantity: str | int | None, default: float) -> float:
    try:
        value = default if quantity is None else parse_quantity(quantity)
    except QuantityError:
        return default
    return float(min(max(value, 0), MAX_AMOUNT))


def _history(queue: types.LocalQueue) -> model.UsageHistory | None:
    stored = (status_of(queue).get("fairSharing") or {}).get("admissionFairSharingStatus") or {}
    if not stored.get("lastUpdate"):
        return None
    consumed = {
        name: _number(quantity, 0.0) * (1000 if name == "cpu" else 1)
        for name, quantity in (stored.get("consumedResources") or {}).items()
    }
    return model.UsageHistory(consumed, parse_time(stored["lastUpdate"]))
