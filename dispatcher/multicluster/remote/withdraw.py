"""Takes an attempt off a worker, and confirms that none of its pods is left."""

from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.actions import RequeueAfter, delete, update, update_finalizer
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import (
    MAX_STORED_BYTES,
    Key,
    controller_of,
    editable,
    finalizers_of,
    is_deleting,
    stored_size,
    uid_of,
)
from dispatcher.api.placement import Winner
from dispatcher.api.types import Workload
from dispatcher.api.workloads import has_quota, is_active, is_finished
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.workload.ownership import is_controlled_by
from dispatcher.multicluster.core.chunks import RECORD_RECHECK, is_recorded
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.remote_objects import (
    INHERITED,
    Remote,
    is_claimed,
    remote_workload_name,
    run_labels,
)
from dispatcher.multicluster.core.steps import ConfirmGone, ConfirmNoPods, SetAttemptState, Step
from dispatcher.multicluster.core.view import DispatchView, RunId, WorkerState
from dispatcher.multicluster.placement.status_sync import mirrored

_FOREGROUND = "foregroundDeletion"


def stop_winner(
    view: DispatchView,
    dispatch: Dispatch,
    winner: Winner,
    worker: WorkerState,
    remote: Remote,
    now: float,
) -> list[Step]:
    """Returns the next steps in stopping the winner's job.

    The job is suspended before it is deleted, so its last counts are true and no pod counts as
    failed.
    """
    since = winner.stopping_since or now
    job, job_kind, remote_workload = remote.job, remote.job_kind, remote.workload
    if job is None or job_kind is None:
        if remote_workload is not None or dispatch.job_kind is None:
            unused = (
                _deactivate_if_unused(dispatch, winner, worker, remote_workload)
                if remote_workload
                else []
            )
            no_job = _confirm_claimant_gone(dispatch, remote_workload)
            return [*no_job, *unused, *remove(worker, dispatch.key, dispatch.run, remote)]
        waited_out = now > since + dispatch.grace + view.settings.stop_timeout
        target = (dispatch.job_kind, dispatch.job_name)
        confirm = confirm_stop(worker, dispatch.key, dispatch.run, target, waited_out)
        return [*confirm, *remove(worker, dispatch.key, dispatch.run, remote)]

    latest = mirrored(dispatch, winner, remote, now)
    if latest is None or dispatch.job is None:
        return remove(worker, dispatch.key, dispatch.run, remote)
    if remote.has_result:
        return []  # It ended before it could be stopped, and the manager takes the result.
    may_start = (
        remote_workload
        and is_active(remote_workload)
        and not is_finished(remote_workload)
        and not is_deleting(remote_workload)
    )
    if (
        remote_workload
        and may_start
        and (_is_small_enough(remote_workload) or now < since + view.settings.stop_timeout)
    ):
        return _deactivate(remote_workload)
    suspended, ending = job_kind.is_suspended(job), job_kind.is_ending(job)
    if (suspended or ending) and job_kind.has_pods(job):
        return []
    # Where the status leaves out terminating pods, deleting the job would free their quota early.
    may_terminate = (
        suspended and job_kind.pod_labels(job) and remote_workload and has_quota(remote_workload)
    )
    if may_terminate and (grace := since + dispatch.grace - now) > 0:
        return [RequeueAfter(grace)]
    # Under stock Kueue, a job whose outcome was decided while it was suspended may never end.
    if (ending or not suspended) and (time_left := since + view.settings.stop_timeout - now) > 0:
        return [RequeueAfter(time_left)]
    if dispatch.is_chunk and not is_recorded(dispatch.array, job):
        return [RequeueAfter(RECORD_RECHECK)]
    if job_kind.progress(latest) != job_kind.progress(dispatch.job):
        return []  # The manager has yet to record what was done.
    return remove(worker, dispatch.key, dispatch.run, remote, if_unchanged=True)


def _confirm_claimant_gone(dispatch: Dispatch, remote_workload: Workload | None) -> list[Step]:
    """A job that has claimed the Workload may have pods, although our cache has yet to show it."""
    if remote_workload is None or dispatch.job_kind is None:
        return []
    if not is_claimed(remote_workload):
        return []
    job = (dispatch.key[0], dispatch.job_name)
    return [ConfirmGone(dispatch.job_kind.kind, job, run_labels(dispatch.run))]


def _is_small_enough(remote_workload: Workload) -> bool:
    """Whether the Workload is small enough to update. A stop must not wait on a refused write."""
    return stored_size(remote_workload) <= MAX_STORED_BYTES


def _deactivate(remote_workload: Workload) -> list[Step]:
    deactivated = editable(remote_workload)
    deactivated["spec"]["active"] = False
    return [*update(WORKLOAD, remote_workload, deactivated)]


def _deactivate_if_unused(
    dispatch: Dispatch, winner: Winner, worker: WorkerState, remote_workload: Workload
) -> list[Step]:
    """Deactivates a remote Workload that no job has claimed, which proves that it had no pods."""
    if uid_of(remote_workload) != winner.remote_uid or is_claimed(remote_workload):
        return []
    state = replace(worker.attempt_state(dispatch.key, dispatch.run), deleted_with_pods=True)
    return [
        *_deactivate(remote_workload),
        SetAttemptState(worker.name, dispatch.key, dispatch.run, state),
    ]


def finish_deletion(
    view: DispatchView, worker: WorkerState, key: Key, run: RunId, remote: Remote, now: float
) -> list[Step]:
    """Completes a foreground deletion, in case the garbage collector is stuck or absent."""
    job, job_kind = remote.job, remote.job_kind
    if job is None or job_kind is None or run[1] == INHERITED:
        return []
    # An API server that dies while it deletes can leave the job behind with no finalizer.
    held_by_another = finalizers_of(job) and _FOREGROUND not in finalizers_of(job)
    if not is_deleting(job) or held_by_another or job_kind.has_pods(job):
        return []
    state = worker.attempt_state(key, run)
    if state.deleting_since is None:
        return [SetAttemptState(worker.name, key, run, replace(state, deleting_since=now))]
    if (time_left := state.deleting_since + view.settings.stop_timeout - now) > 0:
        return [RequeueAfter(time_left)]
    status_tells = job_kind.is_suspended(job) and not job_kind.pod_labels(job)
    no_pods = ConfirmNoPods(key[0], run_labels(run), holds_if_forbidden=status_tells)
    # The API server fails any version precondition on a delete that removes the last finalizer.
    return [no_pods, delete(job_kind.kind, job)]


def remove(
    worker: WorkerState, key: Key, run: RunId, remote: Remote, *, if_unchanged: bool = False
) -> list[Step]:
    """Deletes an attempt's objects. The Workload goes last, as it holds the pods' quota."""
    steps: list[Step] = []
    job, job_kind, remote_workload = remote.job, remote.job_kind, remote.workload
    holds_quota = job is not None and not remote.has_result
    if (
        remote_workload
        and not is_deleting(remote_workload)
        and not (holds_quota and controller_of(remote_workload))
    ):
        # The job may have claimed it since our cache saw it.
        steps.append(delete(WORKLOAD, remote_workload, if_unchanged=holds_quota))
    resources: list[Step] = (
        [] if holds_quota else [delete(kind, obj) for kind, obj in remote.propagated]
    )
    if job and job_kind and not is_deleting(job):
        if remote.has_result:
            return [*steps, delete(job_kind.kind, job), *resources]
        steps += _hold_quota(remote_workload) if remote_workload else []
        deletion = delete(job_kind.kind, job, if_unchanged=if_unchanged, propagation="Foreground")
        steps.append(replace(deletion, must_exist=True))
        # Anyone can cut a foreground deletion short. So the pods are known to be gone only if the
        # job was suspended with none, and is the job that claimed this attempt's Workload.
        at_rest = if_unchanged and job_kind.is_suspended(job) and not job_kind.has_pods(job)
        if at_rest and remote_workload and is_controlled_by(remote_workload, job):
            state = replace(worker.attempt_state(key, run), deleted_with_pods=True)
            steps.append(SetAttemptState(worker.name, key, run, state))
    if remote_workload and is_deleting(remote_workload) and not holds_quota:
        resources += _release_quota(key, run, remote_workload)
    return [*steps, *resources]


def _hold_quota(remote_workload: Workload) -> list[Step]:
    """Adds a finalizer, or the garbage collector would delete the Workload with its job."""
    owner = controller_of(remote_workload)
    # Stock Kueue's claim blocks the job's deletion, which a finalizer would then prolong.
    if owner is None or owner.get("blockOwnerDeletion") or not has_quota(remote_workload):
        return []
    # A finished Workload holds no quota, and the agent would remove the finalizer again.
    if is_finished(remote_workload):
        return []
    if is_deleting(remote_workload) or not _is_small_enough(remote_workload):
        return []
    return [*update_finalizer(WORKLOAD, remote_workload, keys.IN_USE_FINALIZER, True)]


def _release_quota(key: Key, run: RunId, remote_workload: Workload) -> list[Step]:
    """Removes the in-use finalizer. The agent does too, but a deletion must end without it."""
    release = update_finalizer(WORKLOAD, remote_workload, keys.IN_USE_FINALIZER, False)
    no_pods = ConfirmNoPods(key[0], run_labels(run), holds_if_forbidden=True)
    return [no_pods, *release] if release else []


def confirm_stop(
    worker: WorkerState, key: Key, run: RunId, job: tuple[JobKind, str], waited_out: bool
) -> list[Step]:
    """Confirms by live reads that the attempt's Workload, job and pods are gone.

    The order matters: once the Workload is gone, a job that arrives late can start no pod.
    """
    state = worker.attempt_state(key, run)
    if state.stopped:
        return []
    namespace, labels = key[0], run_labels(run)
    job_kind, job_name = job
    return [
        ConfirmGone(WORKLOAD, (namespace, remote_workload_name(key[1], run[1])), labels),
        ConfirmGone(job_kind.kind, (namespace, job_name), labels),
        ConfirmNoPods(namespace, labels, holds_if_forbidden=waited_out or state.deleted_with_pods),
        SetAttemptState(worker.name, key, run, replace(state, stopped=True)),
    ]
