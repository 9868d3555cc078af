"""The status that the manager publishes about one worker on its MultiKueueCluster."""

from dataclasses import replace

from dispatcher.api.actions import Action, update_status
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import (
    CLUSTER_QUEUE,
    COHORT,
    LEASE,
    LOCAL_QUEUE,
    MULTIKUEUE_CLUSTER,
    WORKLOAD,
    Kind,
)
from dispatcher.api.objects import editable, name_of
from dispatcher.api.placement import UnreadablePlacementError, peek_placement
from dispatcher.api.reports.fleet_view import WorkerView, read_view, write_view
from dispatcher.api.types import MultiKueueCluster, Workload
from dispatcher.api.workloads import BLOCKED_ON_GATES, is_finished, is_placed, is_released
from dispatcher.multicluster.clusters.members import read_maintenance
from dispatcher.multicluster.clusters.quotas import shares_of
from dispatcher.multicluster.core.view import BINDING_KINDS, DispatchView, WorkerState
from dispatcher.multicluster.fencing import fence
from dispatcher.multicluster.nomination.candidates import agent_report, why_not_served

_HEARTBEAT_TIMEOUT = 15.0
_NEEDED_FOR = {
    CLUSTER_QUEUE: "to show quota, and to leave the worker out of races that it cannot win",
    LOCAL_QUEUE: "to leave the worker out of races that it cannot win",
    COHORT: "to count what a queue may borrow",
    LEASE: "to recognise a kfleet agent, and to fence",
}


def cluster_status(
    view: DispatchView, cluster: MultiKueueCluster, version: str, now: float
) -> WorkerView:
    """Computes a worker's status. While its caches are not synced, its last figures stay."""
    worker = view.worker(name_of(cluster))
    found = read_view(cluster) or WorkerView()
    if worker.is_synced:
        runs = _admission_software(view, worker, now)
        forbidden = [kind for kind in worker.forbidden if kind not in BINDING_KINDS]
        found = WorkerView(
            kubernetes=version or found.kubernetes,
            runs=runs,
            job_kinds=[
                job_kind.framework
                for job_kind in view.settings.job_kinds
                if not why_not_served(view, worker, job_kind)
            ],
            flavors=shares_of(worker.cluster),
            honours_gates=runs == "Agent"
            or (found.honours_gates and found.runs == runs)
            or bool(worker.cluster.store(WORKLOAD).keys_in(_by_blocked_on_gates, "blocked")),
            missing_permissions=[*map(_describe, forbidden), *sorted(worker.denied)],
        )
    jobs = len(view.manager.store(WORKLOAD).keys_in(_by_winner, worker.name))
    maintenance = read_maintenance(cluster)
    if maintenance is None:
        return replace(found, jobs=jobs, state="Open", state_message="")
    state = "Cordoned" if maintenance.drain_at is None else "Draining" if jobs else "Drained"
    return replace(found, jobs=jobs, state=state, state_message=str(maintenance))


def publish(cluster: MultiKueueCluster, found: WorkerView, now: float) -> list[Action]:
    edited = editable(cluster)
    write_view(edited, found, now)
    return update_status(MULTIKUEUE_CLUSTER, cluster, edited)


def _admission_software(view: DispatchView, worker: WorkerState, now: float) -> str:
    """Tells whether a kfleet agent, a stock Kueue or both run on the worker."""
    if not worker.cluster.synced(LEASE):
        return "Unknown"
    if worker.cluster.store(LEASE).get((view.settings.namespace, fence.AGENT_LEASE)) is None:
        return "Kueue"
    watched_for = now - max(worker.health.since, view.leading_since)
    if watched_for > _HEARTBEAT_TIMEOUT and not fence.has_live_agent(view, worker):
        return "Unknown"
    return "Agent" if agent_report(view, worker) else "AgentAndKueue"


def _describe(kind: Kind) -> str:
    resource = f"{kind.plural}.{kind.group}".rstrip(".")
    purpose = f" ({_NEEDED_FOR[kind]})" if kind in _NEEDED_FOR else ""
    return f"list and watch {resource}{purpose}"


def _by_blocked_on_gates(remote_workload: Workload) -> tuple[str, ...]:
    return ("blocked",) if find_condition(remote_workload, BLOCKED_ON_GATES) else ()


def _by_winner(workload: Workload) -> tuple[str, ...]:
    if not is_placed(workload) or is_finished(workload) or is_released(workload):
        return ()
    try:
        winner = peek_placement(workload).winner
    except UnreadablePlacementError:
        return ()
    return (winner.worker,) if winner else ()
