"""Creates the remote Workload on a nominated worker, and the job on the winner.

Each create has an ordered list of optional stages; `core.creation` says what a stage may do. A
feature that must act before a create, or change what is created, adds an entry to one of the lists.
"""

from dispatcher.api.actions import Create
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.types import MutableAnyJob, MutableWorkload, Workload
from dispatcher.integrations.kind import JobKind
from dispatcher.multicluster.core.creation import Creation, CreationStage, run_stages
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.remote_objects import Remote, build_job, build_remote_workload
from dispatcher.multicluster.core.steps import RemoteCreate, SendJob, Step
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.files import access
from dispatcher.multicluster.mirrors import marking
from dispatcher.multicluster.nomination.admission_rules import add_rules
from dispatcher.multicluster.placement.answers import wanted_epoch
from dispatcher.multicluster.placement.status_sync import confirm_progress
from dispatcher.multicluster.propagation import apply, devices, runtimes
from dispatcher.multicluster.recovery.restore_guards import mark_job
from dispatcher.multicluster.rejection import preview
from dispatcher.multicluster.remote import chunks, namespace_access, set_up
from dispatcher.multicluster.storage import job_claims

WORKLOAD_STAGES: tuple[CreationStage[MutableWorkload], ...] = (
    apply.wait_for_snapshots,
    namespace_access.ensure_access,
    preview.preview_before_racing,
    access.check_rights,
    set_up.set_up_on_demand,
    apply.check_resources,
    devices.state_devices,
)
JOB_STAGES: tuple[CreationStage[MutableAnyJob], ...] = (
    marking.mark_pods,
    chunks.require_agent,
    preview.preview_before_creating,
    job_claims.reuse_claims,
    apply.send_resources,
    runtimes.send_runtime,
)


def create_workload(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, now: float
) -> list[Step]:
    """Enters a nominated worker in the race, by creating the remote Workload there."""
    body = build_remote_workload(view.settings, dispatch, wanted_epoch(view, dispatch, worker))
    if view.is_arriving(dispatch.key) and view.booked_worker(dispatch.key) == worker.name:
        # Room was cleared here for all of its pods, but the worker may see that a moment late.
        for pod_set in body["spec"]["podSets"]:
            pod_set.pop("minCount", None)
    add_rules(view, dispatch, body)
    request = RemoteCreate(Create(WORKLOAD, body), dispatch.key, dispatch.racing_run)
    creation = Creation(view, dispatch, worker, Remote(), request, body, now)
    return run_stages(WORKLOAD_STAGES, creation)


def create_job(
    view: DispatchView,
    dispatch: Dispatch,
    job_kind: JobKind,
    worker: WorkerState,
    remote: Remote,
    remote_workload: Workload,
    now: float,
) -> list[Step]:
    """Sends the job to the recorded winner, bound to the remote Workload that won."""
    job = build_job(view.settings, dispatch, job_kind, worker.name, remote_workload)
    mark_job(view, worker, job)
    request = SendJob(Create(job_kind.kind, job), dispatch.key, dispatch.run)
    creation = Creation(view, dispatch, worker, remote, request, job, now)
    # The winner's offsets come from a live read of the job, so they tell whether it has run.
    winner = dispatch.placement.winner
    has_run = dispatch.placement.attempt > 1 or (winner and winner.offsets)
    return [*(confirm_progress(dispatch) if has_run else ()), *run_stages(JOB_STAGES, creation)]
