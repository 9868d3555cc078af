"""Builds the status writes for delayed topology assignments and for node failures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dispatcher.api import types
from dispatcher.api.actions import Action, event, update_status
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import editable
from dispatcher.api.workloads import ADMITTED, admit_if_ready, checks_of, evict
from dispatcher.scheduler import model
from dispatcher.scheduler.topology.repair import LostSlots

NODE_FAILURES = "NodeFailures"
_DOMAINS_NAMED = 5


@dataclass(frozen=True, slots=True)
class Amendment:
    """A write to a Workload's admission. It is assumed while the view shows `version`."""

    version: str
    actions: list[Action]


def with_check_updates(holder: model.Workload, workload: types.Workload) -> model.Workload:
    """Adds the node selectors and tolerations that admission checks will give to the pods."""
    pod_sets = {pod_set.name: pod_set for pod_set in holder.pod_sets}
    for check in checks_of(workload):
        for update in check.get("podSetUpdates") or ():
            if known := pod_sets.get(update["name"]):
                pod_sets[known.name] = replace(
                    known,
                    node_selector={**(update.get("nodeSelector") or {}), **known.node_selector},
                    tolerations=(*known.tolerations, *(update.get("tolerations") or ())),
                )
    return replace(holder, pod_sets=tuple(pod_sets.values()))


def assign_delayed(
    workload: types.Workload, pod_sets: Sequence[model.PodSetAssignment], now: float
) -> list[Action]:
    """Stores a delayed topology assignment, and admits the Workload if its checks have passed."""
    new = _with_topologies(workload, pod_sets)
    admit_if_ready(new, now)
    return update_status(WORKLOAD, workload, new)


def explain_delayed(workload: types.Workload, why: str, now: float) -> list[Action]:
    """Reports in the Admitted condition why a delayed topology assignment cannot be made."""
    new = editable(workload)
    message = f"Its admission checks have passed, but {why}"
    set_condition(new, Condition(ADMITTED, False, model.WaitReason.TOPOLOGY.value, message), now)
    return update_status(WORKLOAD, workload, new)


def move(
    workload: types.Workload, pod_sets: Sequence[model.PodSetAssignment], lost: LostSlots
) -> list[Action]:
    """Stores a topology assignment in which the lost slots are replaced."""
    told = event(WORKLOAD, workload, "NodeReplaced", f"Replaced the places on {_named(lost)}")
    return [*update_status(WORKLOAD, workload, _with_topologies(workload, pod_sets)), told]


def requeue(workload: types.Workload, lost: LostSlots, now: float) -> list[Action]:
    """Evicts a Workload whose lost slots cannot be replaced."""
    new = editable(workload)
    message = f"Lost its places on {_named(lost)}, and no node close enough has room"
    evict(new, NODE_FAILURES, message, now)
    told = event(WORKLOAD, workload, f"EvictedDueTo{NODE_FAILURES}", message, warning=True)
    return [*update_status(WORKLOAD, workload, new), told]


def _with_topologies(
    workload: types.Workload, pod_sets: Sequence[model.PodSetAssignment]
) -> types.MutableWorkload:
    new = editable(workload)
    topologies = {
        pod_set.name: pod_set.topology for pod_set in pod_sets if pod_set.topology is not None
    }
    for assignment in new["status"]["admission"]["podSetAssignments"]:
        if topology := topologies.get(assignment.get("name", "main")):
            assignment["topologyAssignment"] = editable(topology)
        if "delayedTopologyRequest" in assignment:
            assignment["delayedTopologyRequest"] = "Ready"
    return new


def _named(lost: LostSlots) -> str:
    names = sorted({"/".join(values) for slots in lost.values() for values in slots})
    more = f" and {len(names) - _DOMAINS_NAMED} more" if len(names) > _DOMAINS_NAMED else ""
    return ", ".join(names[:_DOMAINS_NAMED]) + more
