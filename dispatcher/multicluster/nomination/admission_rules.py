"""What a remote Workload asks of its worker's admission: a flavor, and a preemption gate."""

from dispatcher.api import keys
from dispatcher.api.actions import update_status
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import annotations_of, editable
from dispatcher.api.types import MutableWorkload, Workload
from dispatcher.api.workloads import has_quota, is_blocked_by, open_gate
from dispatcher.multicluster.clusters.demand import read_demand
from dispatcher.multicluster.clusters.fit import ran_in_other_flavor
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.steps import OpenPreemptionGate, Step
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.nomination.constraints import assigned_flavors, required_flavors


def add_rules(view: DispatchView, dispatch: Dispatch, remote_workload: MutableWorkload) -> None:
    """Adds the closed preemption gate and the required flavors to a new remote Workload."""
    if view.settings.placing.preemption_gate:
        remote_workload["spec"]["preemptionGates"] = [{"name": keys.DISPATCH_CONTROLLER}]
    annotations = remote_workload["metadata"]["annotations"]
    annotations.pop(keys.FLAVOR, None)
    if flavors := required_flavors(view.manager, dispatch):
        annotations[keys.FLAVOR] = ",".join(flavors)


def why_wrong_flavor(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, remote_workload: Workload
) -> str:
    """Checks the flavor that the worker assigned, because a stock Kueue ignores the annotation."""
    flavors = required_flavors(view.manager, dispatch)
    if annotations_of(remote_workload).get(keys.FLAVOR, "") != ",".join(flavors):
        return "its remote Workload asks for another flavor than the job does"
    if not (flavors and has_quota(remote_workload)):
        return ""
    assigned = assigned_flavors(remote_workload)
    if ran_in_other_flavor(worker.cluster, read_demand(remote_workload, flavors), assigned):
        return f"gave the job flavor {', '.join(sorted(assigned))}, not {', '.join(flavors)}"
    return ""


def open_gate_if_chosen(
    dispatch: Dispatch, worker: WorkerState, remote_workload: Workload, now: float
) -> list[Step]:
    """Opens the preemption gate, if the placement names this worker as the one that may preempt."""
    chosen = dispatch.placement.preempting == worker.name
    if not (chosen and is_blocked_by(remote_workload, keys.DISPATCH_CONTROLLER)):
        return []
    opened = editable(remote_workload)
    open_gate(opened, keys.DISPATCH_CONTROLLER, now)
    return [OpenPreemptionGate(patch) for patch in update_status(WORKLOAD, remote_workload, opened)]
