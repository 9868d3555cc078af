"""What a copy asks of its worker's admission: a flavor, and not to preempt until it is told to."""

from dispatcher.api import keys
from dispatcher.api.actions import Action, update_status
from dispatcher.api.gates import is_blocked_by, open_gate
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Json, annotations_of, clone
from dispatcher.api.workloads import has_quota
from dispatcher.multicluster.clusters.demand import read_demand
from dispatcher.multicluster.clusters.fit import ran_in_other_flavor
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.nomination.constraints import assigned_flavors, required_flavors


def add_rules(view: DispatchView, dispatch: Dispatch, copy: Json) -> Json:
    if view.settings.placing.preemption_gate:
        copy["spec"]["preemptionGates"] = [{"name": keys.DISPATCH_CONTROLLER}]
    annotations = copy["metadata"]["annotations"]
    annotations.pop(keys.FLAVOR, None)
    if flavors := required_flavors(view.manager, dispatch):
        annotations[keys.FLAVOR] = ",".join(flavors)
    return copy


def why_wrong_flavor(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, copy: Json
) -> str:
    """The manager checks for itself, as a stock Kueue takes no notice of the annotation."""
    flavors = required_flavors(view.manager, dispatch)
    if annotations_of(copy).get(keys.FLAVOR, "") != ",".join(flavors):
        return "its copy of the Workload asks for another flavor than the job does"
    if not (flavors and has_quota(copy)):
        return ""
    assigned = assigned_flavors(copy)
    if ran_in_other_flavor(worker.cluster, read_demand(copy, flavors), assigned):
        return f"gave the job flavor {', '.join(sorted(assigned))}, not {', '.join(flavors)}"
    return ""


def open_gate_if_chosen(
    dispatch: Dispatch, worker: WorkerState, copy: Json, now: float
) -> list[Action]:
    chosen = dispatch.placement.preempting == worker.name
    if not (chosen and is_blocked_by(copy, keys.DISPATCH_CONTROLLER)):
        return []
    opened = clone(copy)
    open_gate(opened, keys.DISPATCH_CONTROLLER, now)
    return update_status(WORKLOAD, copy, opened)
