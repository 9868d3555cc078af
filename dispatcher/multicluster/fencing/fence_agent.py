"""The agent's half of fencing: when a manager's Lease lapses, close its epoch and stop its jobs.

Leases are timed on this process's monotonic clock. The agent's heartbeat saves each deadline by the
wall clock too, so that a restarted agent carries on from there and does not get a fresh duration.
"""

from dataclasses import dataclass, field
from typing import Any

import orjson

from dispatcher import __version__
from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, Patch, RequeueAfter, event, update
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.formats.times import format_micro_time, parse_time
from dispatcher.api.kinds import LEASE, WORKLOAD, Kind
from dispatcher.api.objects import (
    annotations_of,
    controller_of,
    editable,
    is_deleting,
    labels_of,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Lease, Object, Pod
from dispatcher.api.workloads import is_active, is_finished
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.pods import is_live
from dispatcher.jobframework.edits import set_annotation
from dispatcher.multicluster.clusters.agent_report import AgentReport, encode_report
from dispatcher.multicluster.core.remote_objects import delete_orphan_pods, run_of
from dispatcher.multicluster.fencing.fence import AGENT_LEASE, CLOSED, lease_name, open_epoch

FENCED = "kfleet.io/fenced"
_DEADLINES = "kfleet.io/fence-deadlines"
_MISSED_HEARTBEATS = 5
_LONGEST_PROBATION = 10.0
_RECHECK_SECONDS = 1.0


@dataclass(slots=True)
class FenceView:
    """What the agent's fencing decisions read: its cluster's caches, and each Lease's deadline."""

    cluster: ClusterView
    job_kinds: tuple[JobKind, ...]
    namespace: str = keys.SYSTEM_NAMESPACE
    heartbeat_interval: float = 2.0
    report: AgentReport | None = None
    uptime: float = 0.0
    """Seconds since the process began, on a monotonic clock."""
    deadlines: dict[str, float] = field(default_factory=dict)
    """By manager: the uptime at which its Lease lapses."""
    first_seen: dict[str, float] = field(default_factory=dict)
    """By manager: when we found a Lease that we have not yet seen renewed."""
    disabled_job_kinds: tuple[JobKind, ...] = ()
    """The kinds that the agent does not watch. Their pods are fenced all the same."""


def by_fencing_manager(obj: Object) -> tuple[str, ...]:
    """Indexes Leases, Workloads, jobs and pods by the manager whose Lease fences them."""
    labels = labels_of(obj)
    fenced = keys.FENCE_EPOCH in labels and keys.MANAGER_ID in labels
    return (labels[keys.MANAGER_ID],) if fenced else ()


def observe_lease(view: FenceView, old: Lease | None, new: Lease) -> None:
    for manager in by_fencing_manager(new):
        if old is None:
            view.deadlines.pop(manager, None)
            view.first_seen[manager] = view.uptime
        elif _renewal(old) != _renewal(new):
            view.deadlines[manager] = view.uptime + _duration(new)


def decide_fence(view: FenceView, manager: str, now: float) -> list[Action]:
    """Closes a manager's epoch if its Lease has lapsed, and stops the jobs of closed epochs."""
    lease = view.cluster.get(LEASE, view.namespace, lease_name(manager))
    epoch = open_epoch(lease)
    actions: list[Action] = []
    if lease is not None and epoch is not None:
        remaining = _deadline(view, manager, lease, now) - view.uptime
        if remaining <= 0:
            # Closing comes first: a renewal that is still on its way then fails.
            closed = editable(lease)
            set_annotation(closed, CLOSED, format_micro_time(now))
            return update(LEASE, lease, closed)
        actions.append(RequeueAfter(remaining))
    return [*actions, *_stop_all_but(view, manager, epoch)]


def may_leave_orphan_pods(view: FenceView, kind: Kind, old: Any, new: Any) -> bool:
    """Whether this change calls for listing pods: an epoch has closed, or a fenced job is over.

    `old` and `new` are objects of that kind, or None before a creation and after a deletion.
    """
    if kind is LEASE:
        return _has_epoch_ended(old, new)
    return _is_fenced_job_over(view, kind, old, new)


def _has_epoch_ended(old: Lease | None, new: Lease | None) -> bool:
    return open_epoch(new) is None or open_epoch(old) not in (None, open_epoch(new))


def _is_fenced_job_over(
    view: FenceView, kind: Kind, old: AnyJob | None, new: AnyJob | None
) -> bool:
    job_kind = next((job_kind for job_kind in view.job_kinds if job_kind.kind is kind), None)
    if job_kind is None or (new is not None and _can_be_suspended(job_kind, new)):
        return False
    job = new or old or {}
    return any(
        _is_fenced(job, view.cluster.peek(LEASE, view.namespace, lease_name(manager)))
        for manager in by_fencing_manager(job)
    )


def decide_orphan_pods(
    view: FenceView, manager: str, lease: Lease | None, pods: list[Pod]
) -> list[Action]:
    """Deletes the fenced pods that suspending their job will not stop.

    The Lease must be read after the pods, or a pod of a newer epoch would look fenced.
    """
    suspendable = {
        run_of(job): _can_be_suspended(job_kind, job)
        for job_kind in view.job_kinds
        for job in view.cluster.find(job_kind.kind, by_fencing_manager, manager)
    }

    def is_orphan(pod: Pod) -> bool:
        if run_of(pod) not in suspendable:
            return True
        # A pod that is stopped by suspending its job does not count as failed, so that is
        # preferred. A pod that has ended is kept for its log.
        return is_live(pod) and not (suspendable[run_of(pod)] and controller_of(pod))

    orphans = (
        pod
        for pod in pods
        if manager in by_fencing_manager(pod) and _is_fenced(pod, lease) and is_orphan(pod)
    )
    stops = delete_orphan_pods(orphans, view.job_kinds + view.disabled_job_kinds)
    # A controller that has yet to see its job go may still create a pod.
    return [*stops, RequeueAfter(_RECHECK_SECONDS)] if stops else []


def decide_heartbeat(view: FenceView, now: float) -> list[Action]:
    """Renews the agent's own Lease, which carries its report and the fencing deadlines."""
    saved = {
        manager: [_renewal(lease), now + _deadline(view, manager, lease, now) - view.uptime]
        for lease in view.cluster.all(LEASE)
        for manager in by_fencing_manager(lease)
        if open_epoch(lease)
    }
    metadata = {
        "annotations": {
            _DEADLINES: orjson.dumps(saved).decode(),
            keys.ADMITS: encode_report(view.report),
            keys.VERSION: __version__,
        }
    }
    spec = {
        "leaseDurationSeconds": max(1, round(view.heartbeat_interval * _MISSED_HEARTBEATS)),
        "renewTime": format_micro_time(now),
    }
    write: Action = Patch(LEASE, view.namespace, AGENT_LEASE, {"metadata": metadata, "spec": spec})
    if view.cluster.get(LEASE, view.namespace, AGENT_LEASE) is None:
        names = {"name": AGENT_LEASE, "namespace": view.namespace}
        body = {"apiVersion": LEASE.api_version, "kind": LEASE.name, "spec": spec}
        write = Create(LEASE, {**body, "metadata": metadata | names})
    return [write, RequeueAfter(view.heartbeat_interval)]


def _is_fenced(obj: Object, lease: Lease | None) -> bool:
    return labels_of(obj)[keys.FENCE_EPOCH] != open_epoch(lease)


def _can_be_suspended(job_kind: JobKind, job: AnyJob) -> bool:
    return not (job_kind.outcome(job) or is_deleting(job))


def _stop_all_but(view: FenceView, manager: str, epoch: str | None) -> list[Action]:
    """Deactivates the Workloads and suspends the jobs of every epoch but this one.

    A Workload's patch has only a UID precondition, so that no busy object holds up the others.
    """
    message = "Fenced: the manager's Lease on this worker lapsed"
    actions: list[Action] = []
    for remote_workload in view.cluster.find(WORKLOAD, by_fencing_manager, manager):
        if (
            labels_of(remote_workload)[keys.FENCE_EPOCH] != epoch
            and is_active(remote_workload)
            and not is_finished(remote_workload)
        ):
            metadata = {"uid": remote_workload["metadata"]["uid"], "annotations": {FENCED: "true"}}
            patch = {"metadata": metadata, "spec": {"active": False}}
            actions.append(
                Patch(
                    WORKLOAD,
                    remote_workload["metadata"]["namespace"],
                    remote_workload["metadata"]["name"],
                    patch,
                )
            )
            actions.append(event(WORKLOAD, remote_workload, "Fenced", message, warning=True))
    # The jobs are suspended here too, as the Kueue that would do it may not be running.
    for job_kind in view.job_kinds:
        for job in view.cluster.find(job_kind.kind, by_fencing_manager, manager):
            if labels_of(job)[keys.FENCE_EPOCH] != epoch and not job_kind.outcome(job):
                suspended = editable(job)
                job_kind.set_suspended(suspended, True)
                actions += update(job_kind.kind, job, suspended)
    return actions


def _deadline(view: FenceView, manager: str, lease: Lease, now: float) -> float:
    """Returns when the Lease lapses. One of unknown age gets just long enough for a renewal."""
    if manager in view.deadlines:
        return view.deadlines[manager]
    first_seen = view.first_seen.get(manager, 0.0)
    probation = first_seen + min(_duration(lease) / 2, _LONGEST_PROBATION)
    heartbeat = view.cluster.get(LEASE, view.namespace, AGENT_LEASE)
    found = _saved_deadline(heartbeat, manager, now) if heartbeat else None
    if found is None:
        return probation
    renewal, wall_deadline = found
    saved = min(view.uptime + wall_deadline - now, first_seen + _duration(lease))
    return saved if renewal == _renewal(lease) else max(saved, probation)


def _saved_deadline(heartbeat: Lease, manager: str, now: float) -> tuple[str, float] | None:
    """Returns the manager's last renewal that the heartbeat saved, and its wall-clock deadline.

    Returns None if that is absent or malformed, or if the clock has gone back since it was saved.
    """
    saved_at = heartbeat.get("spec", {}).get("renewTime")
    if not saved_at or parse_time(saved_at) > now + 1:
        return None
    deadlines = parse_json(annotations_of(heartbeat).get(_DEADLINES, ""), dict) or {}
    match deadlines.get(manager):
        case [str(renewal), int() | float() as deadline]:
            return renewal, float(deadline)
    return None


def _renewal(lease: Lease) -> str:
    return str(lease["spec"].get("renewTime", ""))


def _duration(lease: Lease) -> float:
    return float(lease["spec"].get("leaseDurationSeconds", 0))
