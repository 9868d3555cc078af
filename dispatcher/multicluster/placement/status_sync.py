"""Shows on the manager's job what its worker does."""

from dispatcher.api import keys
from dispatcher.api.actions import Action, RequeueAfter, update, update_status
from dispatcher.api.objects import Json, annotations_of, clone, is_deleting, key_of
from dispatcher.api.placement import Winner
from dispatcher.integrations.started import record_start
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.remote_objects import Remote
from dispatcher.multicluster.core.steps import Step, confirm_current

_START_TIMEOUT = 2.0


def mirrored(dispatch: Dispatch, winner: Winner, remote: Remote, now: float) -> Json | None:
    """The manager's job as it should be, or None if the remote job has nothing to tell it."""
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None or dispatch.has_result or is_deleting(job):
        return None
    # Deleting a job kills its pods, and how they then end is no result of the job's.
    if remote.job is None or is_deleting(remote.job):
        return None
    edited = clone(job)
    job_kind.mirror_status(edited, remote.job, winner.offsets, now)
    record_start(job_kind, job, edited, dispatch.placement.attempt, now)
    return edited


def sync_status(dispatch: Dispatch, winner: Winner, remote: Remote, now: float) -> list[Action]:
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None or dispatch.has_result or is_deleting(job):
        return []
    if winner.stopping_since is None and job_kind.is_suspended(job):
        # The job's start is on its way, names the worker too, and would conflict with our write.
        remaining = winner.since + _START_TIMEOUT - now
        if remaining > 0:
            return [RequeueAfter(remaining)]
    needs_name = winner.stopping_since is None or remote.has_result
    if needs_name and annotations_of(job).get(keys.CLUSTER) != winner.worker:
        named = clone(job)
        named["metadata"].setdefault("annotations", {})[keys.CLUSTER] = winner.worker
        return update(job_kind.kind, job, named)
    edited = mirrored(dispatch, winner, remote, now)
    return update_status(job_kind.kind, job, edited) if edited else []


def show_no_pods(dispatch: Dispatch, now: float) -> list[Action]:
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None or dispatch.has_result:
        return []
    if job_kind.managed_by(job) != keys.DISPATCH_CONTROLLER:
        return []
    edited = clone(job)
    job_kind.mirror_no_pods(edited, now)
    return update_status(job_kind.kind, job, edited)


def confirm_progress(dispatch: Dispatch) -> list[Step]:
    """A later attempt starts from the counts on the manager's job, so our copy must be current."""
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None or dispatch.placement.attempt <= 1:
        return []
    return [confirm_current(job_kind.kind, key_of(job), job)]
