"""Copies the status of the remote job to the user's job on the manager.

A chunk's status is merged into its array's Job by `arrays`, so for a chunk this only waits.
"""

from dispatcher.api import keys
from dispatcher.api.actions import Action, RequeueAfter, update, update_status
from dispatcher.api.objects import annotations_of, editable, editable_part, is_deleting, key_of
from dispatcher.api.placement import Winner
from dispatcher.api.types import AnyJob
from dispatcher.integrations.started import record_start
from dispatcher.jobframework.edits import set_annotation
from dispatcher.multicluster.core.chunks import RECORD_RECHECK, is_recorded
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.remote_objects import Remote
from dispatcher.multicluster.core.steps import Step, confirm_current
from dispatcher.multicluster.core.view import DispatchView


def mirrored(dispatch: Dispatch, winner: Winner, remote: Remote, now: float) -> AnyJob | None:
    """Returns the manager's job with the remote job's status, or None if there is none to take."""
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None or dispatch.has_result or is_deleting(job):
        return None
    # Deleting a job kills its pods, and how they then end is no result of the job's.
    if remote.job is None or is_deleting(remote.job):
        return None
    if dispatch.is_chunk:
        return None if dispatch.is_over and remote.has_result else job
    edited = editable_part(job, "status")
    job_kind.mirror_status(edited, remote.job, winner.offsets, now)
    record_start(job_kind, job, edited, dispatch.placement.attempt, now)
    return edited


def needs_result(dispatch: Dispatch, remote: Remote) -> bool:
    """Whether the manager's job has yet to get the result of a Workload that is over."""
    if dispatch.is_chunk:
        return remote.job is not None and not is_recorded(dispatch.array, remote.job)
    return not (dispatch.has_result or dispatch.job is None or is_deleting(dispatch.job))


def awaits_cluster_annotation(dispatch: Dispatch, winner: Winner, remote: Remote) -> bool:
    """Whether the job's `kfleet.io/cluster` must name the winner before its status is synced.

    That annotation is how a result is later known to have come from this winner.
    """
    job = dispatch.job
    if job is None or dispatch.is_chunk or dispatch.has_result or is_deleting(job):
        return False
    needs_name = winner.stopping_since is None or remote.has_result
    return needs_name and annotations_of(job).get(keys.CLUSTER) != winner.worker


def sync_status(
    view: DispatchView, dispatch: Dispatch, winner: Winner, remote: Remote, now: float
) -> list[Action]:
    """Returns the write that gives the manager's job the status of the remote job.

    The job controller owns `kfleet.io/cluster`. It does not run beside a stock Kueue, and only
    then is the annotation written here.
    """
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None or dispatch.has_result or is_deleting(job):
        return []
    if dispatch.is_chunk:
        awaits_record = remote.job and remote.has_result and not is_deleting(remote.job)
        return [RequeueAfter(RECORD_RECHECK)] if awaits_record else []
    if not view.settings.admits:
        # Kueue has yet to start the job, and cannot edit its template once the status shows pods.
        if winner.stopping_since is None and job_kind.is_suspended(job) and not remote.has_result:
            return []
        if awaits_cluster_annotation(dispatch, winner, remote):
            named = editable(job)
            set_annotation(named, keys.CLUSTER, winner.worker)
            return update(job_kind.kind, job, named)
    elif awaits_cluster_annotation(dispatch, winner, remote):
        return []
    edited = mirrored(dispatch, winner, remote, now)
    return update_status(job_kind.kind, job, edited) if edited else []


def show_no_pods(dispatch: Dispatch, now: float) -> list[Action]:
    """Returns the write that makes the manager's job show that none of its pods is running."""
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None or dispatch.is_chunk or dispatch.has_result:
        return []
    if job_kind.managed_by(job) != keys.DISPATCH_CONTROLLER:
        return []
    edited = editable_part(job, "status")
    job_kind.mirror_no_pods(edited, now)
    return update_status(job_kind.kind, job, edited)


def confirm_progress(dispatch: Dispatch) -> list[Step]:
    """Guards against a stale cache of the manager's job, whose counts the next attempt needs.

    A first attempt needs them too, as the job may have run under a Workload that was deleted.
    """
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None or dispatch.is_chunk:
        return []
    return [confirm_current(job_kind.kind, key_of(job), job)]
