"""Decides from the manager's own objects whether a worker's pod is owed files, and which.

A worker can make a pod with any labels. It gains nothing by that: it reaches only the files of a
job whose present attempt the manager has placed on that worker, in that namespace.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from dispatcher.api.actions import event
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import EVENT, WORKLOAD
from dispatcher.api.metadata.files import OUTPUTS_NOT_STORED
from dispatcher.api.objects import Key, controller_of, key_of, uid_of
from dispatcher.api.placement import UnreadablePlacementError, peek_placement
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Pod, Workload
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.files.plan import Plan, plans_of, read_plan
from dispatcher.jobframework.files.tasks import task_of
from dispatcher.multicluster.core.remote_objects import run_of
from dispatcher.multicluster.core.view import RunId
from dispatcher.multicluster.files.outputs import report_name

_LONGEST_MESSAGE = 600


@dataclass(frozen=True, slots=True)
class Assignment:
    """One task of one attempt of a job, on one worker."""

    worker: str
    workload: Key
    run: RunId
    job_kind: JobKind
    job: AnyJob
    plan: Plan
    task: str

    def is_current(self, view: ClusterView) -> bool:
        """An attempt that was abandoned must not replace what its successor has stored."""
        workload = view.get(WORKLOAD, *self.workload)
        return workload is not None and placed_run(workload) == (self.worker, self.run)

    def warn(self, manager: Cluster, reason: str, message: str) -> None:
        shown = message[:_LONGEST_MESSAGE]
        manager.record(event(self.job_kind.kind, self.job, reason, shown, warning=True))

    async def report_outputs(self, manager: Cluster, message: str) -> None:
        """Writes the Event from which the manager learns why the job's outputs are not stored."""
        (namespace, name), kind = key_of(self.job), self.job_kind.kind
        about = {"apiVersion": kind.api_version, "kind": kind.name, "uid": uid_of(self.job)}
        report = {
            "metadata": {"namespace": namespace, "name": report_name(self.run[0])},
            "involvedObject": about | {"namespace": namespace, "name": name},
            "type": "Warning",
            "reason": OUTPUTS_NOT_STORED,
            "message": message[:_LONGEST_MESSAGE].encode(errors="replace").decode(),
            "lastTimestamp": format_time(time.time()),
            "source": {"component": "kfleet-archive"},
        }
        await manager.client.apply(EVENT, report)


def placed_run(workload: Workload) -> tuple[str, RunId] | None:
    """The worker that runs the Workload now, and that attempt."""
    try:
        placement = peek_placement(workload)
    except UnreadablePlacementError:
        return None
    winner = placement.winner
    return (winner.worker, (uid_of(workload), placement.attempt)) if winner else None


def find_assignment(
    view: ClusterView, job_kinds: Sequence[JobKind], worker: str, pod: Pod
) -> Assignment | None:
    workload, run, claimed = _workload_of(view, pod), run_of(pod), read_plan(pod)
    if not (workload and run and claimed) or placed_run(workload) != (worker, run):
        return None
    plan = next((plan for plan in plans_of(workload) if plan.pod_set == claimed.pod_set), None)
    found = _job_of(view, job_kinds, workload)
    if plan is None or found is None:
        return None
    task = task_of(*found, plan.pod_set, pod)
    if task is None:
        return None
    return Assignment(worker, key_of(workload), run, *found, plan, task)


def is_unwanted(view: ClusterView, job_kinds: Sequence[JobKind], pod: Pod) -> bool:
    """Whether the pod is this manager's, and its attempt was abandoned or its job deleted."""
    workload, run = _workload_of(view, pod), run_of(pod)
    if workload is None or run is None:
        return False
    placed = placed_run(workload)
    return placed is None or placed[1][1] > run[1] or _job_of(view, job_kinds, workload) is None


def _workload_of(view: ClusterView, pod: Pod) -> Workload | None:
    run = run_of(pod)
    found = view.find(WORKLOAD, _by_uid, f"{key_of(pod)[0]}/{run[0]}") if run else []
    return found[0] if found else None


def _by_uid(workload: Workload) -> tuple[str, ...]:
    return (f"{key_of(workload)[0]}/{uid_of(workload)}",) if any(plans_of(workload)) else ()


def _job_of(
    view: ClusterView, job_kinds: Sequence[JobKind], workload: Workload
) -> tuple[JobKind, AnyJob] | None:
    owner = controller_of(workload) or {}
    for job_kind in job_kinds:
        job = view.get(job_kind.kind, key_of(workload)[0], owner.get("name", ""))
        if job and uid_of(job) == owner.get("uid"):
            return job_kind, job
    return None
