"""Makes one worker agree with the placement of one Workload. All writes go to that worker.

The caches may be behind. So a job is removed only after a live read, or for a reason that stays
true once it is true: its attempt was abandoned, or its result is recorded.
"""

from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.actions import RequeueAfter, delete, update
from dispatcher.api.arrays.chunks import array_uid_of, remote_job_name
from dispatcher.api.arrays.ledger import Chunk
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import (
    Key,
    annotations_of,
    controller_of,
    editable_part,
    is_deleting,
    key_of,
    labels_of,
    uid_of,
)
from dispatcher.api.placement import UnreadablePlacementError, Winner
from dispatcher.api.types import AnyJob, Workload
from dispatcher.api.workloads import EVICTED, has_quota, is_active, is_finished
from dispatcher.jobframework.edits import set_annotation
from dispatcher.jobframework.job.limits import ask_for_limits
from dispatcher.jobframework.workload.evictions import DEACTIVATION_TARGET
from dispatcher.multicluster.core.chunks import (
    BATCH_JOB,
    RECORD_RECHECK,
    array_of,
    is_recorded,
    open_chunks,
)
from dispatcher.multicluster.core.dispatch import Dispatch, load_dispatch
from dispatcher.multicluster.core.refusals import back_off
from dispatcher.multicluster.core.remote_objects import (
    Remote,
    is_altered,
    is_ours,
    manager_key_of,
    remote_workload_name,
    remotes_on,
    run_labels,
    run_of,
)
from dispatcher.multicluster.core.steps import (
    ClearAttemptStates,
    ConfirmGone,
    ConfirmNoPods,
    SetAttemptState,
    Step,
    confirm_current,
)
from dispatcher.multicluster.core.view import DispatchView, Fault, RunId, WorkerState
from dispatcher.multicluster.files.outputs import watch_outputs
from dispatcher.multicluster.nomination.admission_rules import (
    open_gate_if_chosen,
    why_wrong_flavor,
)
from dispatcher.multicluster.placement.answers import ALTERED, cannot_win, wanted_epoch
from dispatcher.multicluster.placement.head_start import wait_for_head_start
from dispatcher.multicluster.propagation import apply
from dispatcher.multicluster.propagation.resources import is_outdated
from dispatcher.multicluster.recovery.lost_worker import is_reserved_for_another
from dispatcher.multicluster.recovery.pending_cleanup import pending_cleanups_of
from dispatcher.multicluster.recovery.restore_guards import may_send_job
from dispatcher.multicluster.rejection.startup import watch_start
from dispatcher.multicluster.remote.create import create_job, create_workload
from dispatcher.multicluster.remote.namespace_access import restore_access
from dispatcher.multicluster.remote.orphans import collect_orphan, confirm_no_job
from dispatcher.multicluster.remote.retention import retain
from dispatcher.multicluster.remote.withdraw import (
    confirm_stop,
    finish_deletion,
    remove,
    stop_winner,
)
from dispatcher.multicluster.storage.job_claims import sparing_claims

_RECHECK_SECONDS = 1.0
_HOLD_RECHECK_SECONDS = 5.0


def decide_remote(view: DispatchView, worker_name: str, key: Key, now: float) -> list[Step]:
    """Reconciles one Workload's objects on one worker, and returns the steps for that worker."""
    worker = view.worker(worker_name)
    if not worker.healthy:
        return []
    workload = view.manager.get(WORKLOAD, *key)
    try:
        dispatch = load_dispatch(view, workload) if workload else None
    except UnreadablePlacementError:
        return []
    winner = dispatch.placement.winner if dispatch else None
    remotes = remotes_on(
        view.settings,
        worker,
        key,
        dispatch.uid if dispatch else "",
        lambda name: name not in view.workers and not (winner and winner.worker == name),
    )
    if any(_awaits_its_array(view, remote) for remote in remotes.values()):
        return [RequeueAfter(RECORD_RECHECK)]
    wanted, wanted_steps = _wanted(view, dispatch, worker, remotes, now) if dispatch else (None, [])
    steps: list[Step] = []
    for run, remote in remotes.items():
        if dispatch is None or run[0] != dispatch.uid:
            retention = retain(view, worker, key, run, remote, now)
            steps += retention or collect_orphan(view, worker, key, run, remote, workload, now)
        elif run != wanted:
            steps += _remove_unwanted(view, dispatch, worker, run, remote)
    if key in worker.attempts and not (
        remotes
        or _has_finalizer(dispatch)
        or _has_pending_cleanup(view, worker, key)
        or _unattended_chunks(view, dispatch, worker, key)
    ):
        return [ClearAttemptStates(worker_name, key)]
    steps += [*wanted_steps, *_confirm_cleanup(view, dispatch, worker, key, remotes)]
    steps = [sparing_claims(view, worker, step) for step in steps]
    if all(isinstance(step, RequeueAfter) for step in steps):
        for run, remote in remotes.items():
            steps += finish_deletion(view, worker, key, run, remote, now)
    if remotes or any(isinstance(step, ConfirmNoPods) for step in steps):
        return [*restore_access(view, worker, key[0]), *steps]
    return steps


def _awaits_its_array(view: DispatchView, remote: Remote) -> bool:
    """Whether this is a chunk's Job that has ended, with a result that is not yet recorded."""
    job = remote.job
    if job is None or not array_uid_of(job) or not remote.has_result:
        return False
    return not is_recorded(array_of(view.manager, job), job)


def _unattended_chunks(
    view: DispatchView, dispatch: Dispatch | None, worker: WorkerState, key: Key
) -> list[Chunk]:
    """Returns the open chunks on this worker whose stop no placement will confirm."""
    if dispatch and not dispatch.is_chunk:
        return []
    attended = dispatch.uid if dispatch and _has_finalizer(dispatch) else ""
    chunks = open_chunks(view.manager, key)
    return [chunk for chunk in chunks if chunk.worker == worker.name and chunk.uid != attended]


def _has_finalizer(dispatch: Dispatch | None) -> bool:
    """Whether the Workload still has the placement finalizer."""
    finalizers = dispatch.workload["metadata"].get("finalizers", ()) if dispatch else ()
    return keys.PLACEMENT_FINALIZER in finalizers


def _has_pending_cleanup(view: DispatchView, worker: WorkerState, key: Key) -> bool:
    return any(
        name == worker.name
        for _, cleanup in pending_cleanups_of(view, key)
        for name, _ in cleanup.unconfirmed
    )


def _wanted(
    view: DispatchView,
    dispatch: Dispatch,
    worker: WorkerState,
    remotes: dict[RunId, Remote],
    now: float,
) -> tuple[RunId | None, list[Step]]:
    """Returns the attempt that the placement wants on this worker, if any, and the steps for it."""
    placement, winner = dispatch.placement, dispatch.placement.winner
    if winner and winner.worker == worker.name:
        run = dispatch.run
        remote = remotes.get(run) or Remote()
        if retention := retain(view, worker, dispatch.key, run, remote, now):
            return run, retention
        if winner.stopping_since is not None:
            return run, stop_winner(view, dispatch, winner, worker, remote, now)
        if dispatch.has_result or (dispatch.is_over and not _has_finalizer(dispatch)):
            return run, remove(worker, dispatch.key, run, remote)
        if dispatch.why_withdrawn():
            return run, []
        return run, _reconcile_winner(view, dispatch, winner, worker, remote, now)
    if worker.name in placement.nominated and not dispatch.why_withdrawn():
        run = dispatch.racing_run
        remote = remotes.get(run) or Remote()
        if remote.job is None:
            return run, _reconcile_nominated(view, dispatch, worker, remote.workload, remotes, now)
    return None, []


def _reconcile_nominated(
    view: DispatchView,
    dispatch: Dispatch,
    worker: WorkerState,
    remote_workload: Workload | None,
    remotes: dict[RunId, Remote],
    now: float,
) -> list[Step]:
    """Creates a nominated worker's remote Workload, and replaces one that can no longer win."""
    key, run = dispatch.key, dispatch.racing_run
    epoch = wanted_epoch(view, dispatch, worker)
    if dispatch.placement.preempting != worker.name and view.is_held_against(key, worker.name):
        if remote_workload is None:
            return [RequeueAfter(_HOLD_RECHECK_SECONDS)]
        if not (has_quota(remote_workload) or controller_of(remote_workload)):
            return [delete(WORKLOAD, remote_workload, if_unchanged=True)]
    if remote_workload is None:
        if (backoff := worker.attempt_state(key, run).retry_at - now) > 0:
            return [RequeueAfter(backoff)]
        if waiting := wait_for_head_start(view, dispatch, worker):
            return waiting
        name = remote_workload_name(key[1], run[1])
        if any(
            remote.workload and remote.workload["metadata"]["name"] == name
            for remote in remotes.values()
        ):
            return []  # An earlier Workload of this name still has a remote Workload here.
        return create_workload(view, dispatch, worker, now)
    if is_deleting(remote_workload):
        return []
    if controller_of(remote_workload):
        return _remove_unwanted(view, dispatch, worker, run, Remote(remote_workload))
    wrong = why_wrong_flavor(view, dispatch, worker, remote_workload)
    if wrong or is_altered(dispatch, remote_workload):
        refused = back_off(view, worker, key, run, wrong or ALTERED, now)
        return [delete(WORKLOAD, remote_workload, if_unchanged=True), refused]
    if is_outdated(view, dispatch, worker.name, run, remote_workload):
        refused = back_off(
            view, worker, key, run, "the resources to propagate to it have changed", now
        )
        return [delete(WORKLOAD, remote_workload, if_unchanged=True), refused]
    if cannot_win(remote_workload, epoch):
        steps: list[Step] = [delete(WORKLOAD, remote_workload, if_unchanged=True)]
        if labels_of(remote_workload).get(keys.FENCE_EPOCH) == epoch:
            steps.append(back_off(view, worker, key, run, _why_cannot_win(remote_workload), now))
        return steps
    return _follow_edits(dispatch, remote_workload) or open_gate_if_chosen(
        dispatch, worker, remote_workload, now
    )


def _why_cannot_win(remote_workload: Workload) -> str:
    """Keeps the cause, such as an admission check's verdict, before the Workload is deleted."""
    causes = (name for name in (DEACTIVATION_TARGET, EVICTED) if is_true(remote_workload, name))
    cause = (find_condition(remote_workload, next(causes, "")) or {}).get("message")
    message = "its remote Workload was deactivated or finished on the worker"
    return f"{message}: {cause}" if cause else message


def _reconcile_winner(
    view: DispatchView,
    dispatch: Dispatch,
    winner: Winner,
    worker: WorkerState,
    remote: Remote,
    now: float,
) -> list[Step]:
    """Creates the job on the winner, and then watches for its deletion or its failure to start."""
    key, run, job_kind = dispatch.key, dispatch.run, dispatch.job_kind
    state = worker.attempt_state(key, run)
    if state.fault or remote.has_result or job_kind is None:
        return []
    remote_workload = remote.workload
    if remote_workload is None or uid_of(remote_workload) != winner.remote_uid:
        remote_key = (key[0], remote_workload_name(key[1], run[1]))
        gone = ConfirmGone(WORKLOAD, remote_key, view.settings.ownership_labels, winner.remote_uid)
        fault = Fault("RemoteDeleted", "the Workload was deleted on the worker")
        return [gone, SetAttemptState(worker.name, key, run, replace(state, fault=fault))]
    owner = controller_of(remote_workload)
    # An orphaning delete of the job removes the owner reference, but not the label.
    claimed_by = owner["uid"] if owner else labels_of(remote_workload).get(keys.JOB_UID)
    if claimed_by and (remote.job is None or uid_of(remote.job) != claimed_by):
        # A job that has been here is never made again: its pods may not have stopped yet.
        labels = view.settings.ownership_labels | run_labels(run)
        name = owner["name"] if owner else dispatch.job_name
        gone = ConfirmGone(job_kind.kind, (key[0], name), labels, claimed_by)
        fault = Fault("RemoteDeleted", "the job was deleted on the worker")
        return [gone, SetAttemptState(worker.name, key, run, replace(state, fault=fault))]
    if (
        not is_active(remote_workload)
        or is_finished(remote_workload)
        or is_deleting(remote_workload)
    ):
        return []
    if remote.job is not None or dispatch.job is None:
        return [
            *watch_start(view, dispatch, winner, worker, remote, now),
            *_follow_edits(dispatch, remote_workload, remote.job),
            *apply.resync(view, dispatch, worker, remote),
            *watch_outputs(view, dispatch, worker, remote, now),
        ]

    if dispatch.is_chunk and not (dispatch.chunk and dispatch.chunk.worker == worker.name):
        return []  # Its array has yet to give it tasks.
    if is_reserved_for_another(view, winner) or not may_send_job(view, worker, winner):
        return [RequeueAfter(_RECHECK_SECONDS)]
    earlier = worker.cluster.get(job_kind.kind, key[0], dispatch.job_name)
    if earlier is None or not is_ours(view.settings, earlier):
        return create_job(view, dispatch, job_kind, worker, remote, remote_workload, now)
    if is_deleting(earlier):
        return []
    if not job_kind.outcome(earlier) and _is_about_to_be_stopped(view, earlier):
        return [RequeueAfter(_RECHECK_SECONDS)]
    # It is from an earlier attempt or submission, provided that what we know is current.
    return [
        confirm_current(WORKLOAD, key, dispatch.workload),
        confirm_current(job_kind.kind, key_of(dispatch.job), dispatch.job),
        delete(job_kind.kind, earlier, propagation="Foreground"),
    ]


def _is_about_to_be_stopped(view: DispatchView, earlier: AnyJob) -> bool:
    """Whether an earlier job's own Workload is withdrawn, so that its own reconcile stops it.

    That waits for the job's pods before it deletes anything, so they keep their quota.
    """
    key = manager_key_of(earlier)
    workload = view.manager.get(WORKLOAD, *key) if key else None
    try:
        theirs = load_dispatch(view, workload) if workload else None
    except UnreadablePlacementError:
        return False
    if theirs is None or theirs.run != run_of(earlier):
        return False
    phase = theirs.placement.phase
    return phase == "Stopping" or (phase == "Placed" and theirs.why_withdrawn() is not None)


def _follow_edits(
    dispatch: Dispatch, remote_workload: Workload, remote_job: AnyJob | None = None
) -> list[Step]:
    """Passes a changed priority, cancelled indexes or new limits on to the remote Workload."""
    edited = editable_part(remote_workload, "metadata")
    if (priority := dispatch.workload["spec"].get("priority")) is not None:
        edited["spec"] = {**edited["spec"], "priority": priority}
    # A remote Workload that races beside a lost chunk is not for that chunk's indexes.
    is_for_this_job = not dispatch.is_chunk or remote_job is not None
    cancelled = annotations_of(dispatch.job or {}).get(keys.CANCELLED_INDEXES)
    if cancelled and is_for_this_job:
        set_annotation(edited, keys.CANCELLED_INDEXES, cancelled)
    if remote_job and dispatch.chunk and dispatch.chunk.closing:
        set_annotation(edited, keys.CHUNK_CLOSING, "true")
    if remote_job and dispatch.job and dispatch.job_kind:
        ask_for_limits(dispatch.job_kind, dispatch.job, remote_job, edited)
    return [*update(WORKLOAD, remote_workload, edited)]


def _remove_unwanted(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, run: RunId, remote: Remote
) -> list[Step]:
    """Removes the objects of an attempt that the placement does not have on this worker."""
    placement = dispatch.placement
    steps = remove(worker, dispatch.key, run, remote)
    if placement.is_past(run[1]) or dispatch.has_result or not steps:
        return steps
    if remote.job is not None and not dispatch.is_over:
        return []  # A run that the record has forgotten, or not yet seen; the race adopts it.
    return [
        confirm_current(WORKLOAD, dispatch.key, dispatch.workload),
        *confirm_no_job(view, dispatch.key, run, remote),
        *steps,
    ]


def _confirm_cleanup(
    view: DispatchView,
    dispatch: Dispatch | None,
    worker: WorkerState,
    key: Key,
    remotes: dict[RunId, Remote],
) -> list[Step]:
    """Confirms by live reads that the attempts abandoned on this worker have left nothing."""
    unconfirmed = [
        ((cleanup.uid, attempt), (job_kind, cleanup.job_name))
        for _, cleanup in pending_cleanups_of(view, key)
        for name, attempt in cleanup.unconfirmed
        if name == worker.name and (job_kind := view.settings.job_kind_named(cleanup.framework))
    ]
    unconfirmed += [
        (chunk.run, (BATCH_JOB, remote_job_name(chunk.workload, chunk.uid)))
        for chunk in _unattended_chunks(view, dispatch, worker, key)
    ]
    if dispatch and dispatch.job_kind and _has_finalizer(dispatch):
        unconfirmed += [
            ((dispatch.uid, attempt), (dispatch.job_kind, dispatch.job_name))
            for name, attempt in dispatch.placement.unconfirmed
            if name == worker.name
        ]
    return [
        step
        for run, job in unconfirmed
        if run not in remotes
        for step in confirm_stop(worker, key, run, job, waited_out=True)
    ]
