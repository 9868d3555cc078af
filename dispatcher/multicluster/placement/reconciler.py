"""Every transition of a placement. All writes decided here go to the manager's cluster.

    Waiting --nominate--> Racing --choose--> Placed --result--> (finalizer removed)
       ^                                     |   ^
       |                             any loss|   |worker returns, or a new winner
       |                                     v   v
       +-------stop confirmed---------- Stopping, WorkerLost
       +-------or the loss policy abandons the attempt

The record on the Workload is the only authority, and changes only by compare-and-swap. The remote
reconciler makes each worker agree with the record, and never runs ahead of it. So a job is
created only after its winner is durable, and the next attempt opens only after the last has ended.
"""

from dispatcher.api import keys
from dispatcher.api.actions import event, update, update_finalizer, update_status
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import CLUSTER_QUEUE, WORKLOAD
from dispatcher.api.objects import (
    Key,
    annotations_of,
    editable,
    editable_part,
    finalizers_of,
    is_deleting,
    status_of,
)
from dispatcher.api.placement import AFTER_RESTORE, UnreadablePlacementError, Winner
from dispatcher.api.queues import check_rules
from dispatcher.api.reasons import Code, join_reasons
from dispatcher.api.types import AdmissionCheckState, AnyJob, MutableWorkload, Workload
from dispatcher.api.workloads import PLACEMENT, checks_of, is_finished, set_check
from dispatcher.integrations.kind import RESUMED
from dispatcher.jobframework.job.limits import changed_limits, limits_of
from dispatcher.jobframework.workload.matching import mismatch
from dispatcher.jobframework.workload.ownership import belongs_to
from dispatcher.multicluster.core.chunks import open_chunks
from dispatcher.multicluster.core.dispatch import (
    Dispatch,
    editable_check,
    find_dispatch_check,
    load_dispatch,
    loss_policy,
)
from dispatcher.multicluster.core.remote_objects import Remote, remotes_on
from dispatcher.multicluster.core.steps import Step
from dispatcher.multicluster.core.view import DispatchView, Fault, WorkerState
from dispatcher.multicluster.files import outputs
from dispatcher.multicluster.placement.adoption import (
    Unrecorded,
    adopt,
    find_unrecorded,
    take_result,
)
from dispatcher.multicluster.placement.parking import park_if_no_worker_fits
from dispatcher.multicluster.placement.racing import describe_placement, race
from dispatcher.multicluster.placement.status_sync import (
    awaits_cluster_annotation,
    needs_result,
    show_no_pods,
    sync_status,
)
from dispatcher.multicluster.placement.unknown_fate import check_winner, hold_if_fate_unknown
from dispatcher.multicluster.placement.winners_charge import reclaimable_of
from dispatcher.multicluster.placement_update import PlacementUpdate
from dispatcher.multicluster.propagation.resources import NO_SECRET_ACCESS, UNREAD
from dispatcher.multicluster.recovery import pending_cleanup
from dispatcher.multicluster.recovery.lost_worker import (
    effective_policy,
    handle_lost_worker,
    is_reserved_for_another,
    move_unsent,
    seconds_until_abandoned,
    was_never_sent,
)
from dispatcher.multicluster.recovery.restore_guards import awaits_workers, may_be_restored
from dispatcher.multicluster.recovery.retry import (
    Loss,
    abandon_attempt,
    begin_stop,
    find_loss,
    move_if_drained,
)
from dispatcher.multicluster.rejection.backoff import end_rejections_if_due
from dispatcher.multicluster.storage import homes, ties

_QUIET_WAIT = 2.0
_SLOW_START = 10.0
_RESTORE_CHECK = 1.0
_NO_CONTROLLER = "is its kfleet agent or Kueue running?"


def decide_placement(view: DispatchView, key: Key, now: float) -> list[Step]:
    """Reconciles one Workload's placement, and returns the steps for the manager's cluster."""
    workload = view.manager.get(WORKLOAD, *key)
    return [
        *pending_cleanup.delete_confirmed(view, key),
        *(decide_for(view, workload, editable_part(workload, "status"), now) if workload else ()),
    ]


def decide_for(
    view: DispatchView, stored: Workload, workload: MutableWorkload, now: float
) -> list[Step]:
    """Returns the steps for `stored`. Its copy `workload` gets the status that they write."""
    try:
        dispatch = load_dispatch(view, workload)
    except UnreadablePlacementError as error:
        return _report_unreadable(view, workload, error, now)
    if dispatch is None:
        return []
    if dispatch.is_over and keys.PLACEMENT_FINALIZER not in finalizers_of(workload):
        return []
    if _is_release_obsolete(dispatch):
        edited = editable(workload)
        del edited["metadata"]["annotations"][keys.RELEASE]
        return [*update(WORKLOAD, workload, edited)]
    may_run = not dispatch.is_over and (dispatch.placement.winner or not dispatch.why_withdrawn())
    if may_run and (adding := update_finalizer(WORKLOAD, workload, keys.PLACEMENT_FINALIZER, True)):
        return [*adding]

    record = PlacementUpdate(view, dispatch, stored, now)
    placement = dispatch.placement
    placement.unconfirmed = [
        (worker, attempt)
        for worker, attempt in placement.unconfirmed
        if not view.worker(worker).attempt_state(dispatch.key, (dispatch.uid, attempt)).stopped
    ]
    if not (dispatch.is_over or placement.phase in ("Placed", "Stopping")):
        end_rejections_if_due(record)
    if releasing := homes.release_unused(view, dispatch):
        return releasing
    if placement.winner:
        return _while_placed(record, placement.winner)
    if dispatch.is_over:
        return _finalize(record)
    _while_unplaced(record)
    return record.steps()


def _while_placed(record: PlacementUpdate, winner: Winner) -> list[Step]:
    """Follows the winner: syncs the job's status, and reacts to its end, an eviction or a loss."""
    view, dispatch, now = record.view, record.dispatch, record.now
    worker = view.worker(winner.worker)
    remote = (
        remotes_on(view.settings, worker, dispatch.key, dispatch.uid).get(dispatch.run) or Remote()
    )
    if dispatch.is_over and _ended_by_itself(dispatch, winner, worker, remote):
        if needs_result(dispatch, remote):
            return [*sync_status(view, dispatch, winner, remote, now)]
        return _finalize(record)

    if _correct_record(record, winner, worker, remote):
        return record.steps()
    restore_loss = check_winner(record, winner, worker, remote)

    winner.loss_policy = loss_policy(view, dispatch)
    if winner.stopping_since is None:
        # A JobSet that an earlier release placed is not yet tied to its claims.
        ties.tie_to_winner(dispatch, winner.worker)
    is_lost = worker.health.state == "lost"
    # A return may have been too brief to be recorded, and the next loss is still a new one.
    has_returned = round(worker.healthy_until, 3) > (winner.lost_at or now)
    stopped = worker.attempt_state(dispatch.key, dispatch.run).stopped
    if stopped or (is_lost and _is_fenced(record, winner, worker)):
        sync = show_no_pods(dispatch, now)
    else:
        sync = sync_status(view, dispatch, winner, remote, now) if worker.healthy else []
    if (
        worker.healthy
        and remote.has_result
        and (sync or awaits_cluster_annotation(dispatch, winner, remote))
    ):
        return [*sync]  # A result is committed before anything else is considered.

    if winner.lost_at is not None and (worker.healthy or has_returned):
        winner.lost_at = None
        record.withdraw_race()
    if winner.stopping_since is None and (
        loss := restore_loss or find_loss(view, dispatch, winner, worker, remote)
    ):
        begin_stop(record, winner, loss)
    elif stopped:
        if sync:
            return [*sync]
        abandon_attempt(record, stop_confirmed=True)
    elif is_lost:
        if preamble := handle_lost_worker(record, winner, worker):
            race(record, preamble)
    elif worker.healthy and winner.stopping_since is None:
        sync = outputs.fail_if_overdue(record, worker) or sync
        _follow(record, winner, remote)
    # One write to the job at a time: `abandon_attempt` may have put its own first.
    return [*record.steps(), *(sync if dispatch.placement.winner is winner else ())]


def _correct_record(
    record: PlacementUpdate, winner: Winner, worker: WorkerState, remote: Remote
) -> bool:
    """Deals with a job that is not where the record says. Returns whether the reconcile is done."""
    view, dispatch = record.view, record.dispatch
    later_run = find_unrecorded(record, remote)
    is_ready = dispatch.check is not None and dispatch.check["state"] == "Ready"
    may_run = is_ready and winner.stopping_since is None and not dispatch.why_withdrawn()
    if take_result(record, later_run) or (may_run and adopt(record, later_run)):
        return True
    if was_never_sent(view, dispatch, winner, worker):
        move_unsent(record, winner)
        return True
    if worker.healthy and remote.job is None:
        if awaits_workers(view, dispatch):
            return True
        if may_be_restored(view, worker):
            record.requeue_after(_RESTORE_CHECK)
            record.set_message(f"Checking whether worker {worker.name} was restored from a backup")
            return True
        if is_reserved_for_another(view, winner):
            winner.sender = 0.0
    return False


def _ended_by_itself(
    dispatch: Dispatch, winner: Winner, worker: WorkerState, remote: Remote
) -> bool:
    """Whether the winner has no pods left, so that there is nothing to stop."""
    if remote.has_result and remote.job and not is_deleting(remote.job):
        return True
    if dispatch.is_chunk:
        return dispatch.has_result
    if remote.job is not None or not dispatch.has_result or dispatch.job is None:
        return False
    # The result came from this winner, whose job has since been cleaned up or is out of reach.
    return annotations_of(dispatch.job).get(keys.CLUSTER) == worker.name


def _is_fenced(record: PlacementUpdate, winner: Winner, worker: WorkerState) -> bool:
    return effective_policy(record, winner) == "fence" and (
        seconds_until_abandoned(record, winner, worker) <= 0
    )


def _follow(record: PlacementUpdate, winner: Winner, remote: Remote) -> None:
    """Keeps the check's message current for a healthy winner, and leaves one that never starts."""
    if move_if_drained(record, winner, remote):
        return
    dispatch = record.dispatch
    message = describe_placement(winner.worker, dispatch.placement.attempt)
    message += ties.describe_homes(record.view, dispatch, winner.worker)
    settings, waited = record.view.settings, record.now - winner.since
    if remote.job and remote.may_be_running:
        if keys.PROGRESS in annotations_of(remote.job) and not is_true(remote.job, RESUMED):
            message += ". It starts over, as only a kfleet agent can resume a job"
        message += _describe_unapplied_edits(dispatch, remote.job)
    elif remote.is_unstarted:
        if waited >= settings.worker_lost_timeout:
            fault = Fault("NotStarted", Code.NOT_STARTED_IN_TIME())
            begin_stop(record, winner, Loss(fault, workers_failure=True))
            return
        if waited >= _SLOW_START:
            message += f". It has not started there yet: {_why_unstarted(record, winner, remote)}"
        record.requeue_after(_SLOW_START)
    state = record.view.worker(winner.worker).attempt_state(dispatch.key, dispatch.run)
    if state.start and state.start.trouble and state.start.stays:
        message += f". No pod has started there, as {state.start.trouble.rstrip('.')}"
        message += f". The job stays, as {state.start.stays}"
    if unchecked := state.unchecked:
        message += f". Its pods may lack something that they refer to, as {unchecked}"
    if UNREAD in dispatch.placement.propagated.values():
        message += f". It has only that worker's own Secrets, as {NO_SECRET_ACCESS}"
    if waiting := outputs.describe_outputs(record, record.view.worker(winner.worker)):
        message = join_reasons([message, waiting])
        record.history.summarize(message)
    record.set_message(message)
    # The worker knows which of this attempt's pods are done; our counters span attempts.
    reclaimable = status_of(remote.workload or {}).get("reclaimablePods")
    if settings.admits and reclaimable:
        dispatch.workload["status"]["reclaimablePods"] = reclaimable_of(
            dispatch.workload, reclaimable
        )


def _why_unstarted(record: PlacementUpdate, winner: Winner, remote: Remote) -> str:
    dispatch, worker = record.dispatch, record.view.worker(winner.worker)
    if refusal := worker.attempt_state(dispatch.key, dispatch.run).refusal:
        return refusal
    if remote.job is None and dispatch.job_kind:
        earlier = worker.cluster.peek(dispatch.job_kind.kind, dispatch.key[0], dispatch.job_name)
        if earlier and is_deleting(earlier):
            return "an earlier job of that name is still stopping"
    return _NO_CONTROLLER


def _describe_unapplied_edits(dispatch: Dispatch, remote_job: AnyJob) -> str:
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None:
        return ""
    names = ", ".join(changed_limits(job_kind, remote_job, limits_of(job_kind, job)))
    return names and f". The edit of {names} has not reached this run; that takes a kfleet agent"


def _while_unplaced(record: PlacementUpdate) -> None:
    """Adopts a run that already exists, or parks the job, or races it."""
    dispatch = record.dispatch
    job, job_kind, check = dispatch.job, dispatch.job_kind, dispatch.check
    run = find_unrecorded(record)
    if take_result(record, run):
        return
    is_new = find_condition(dispatch.workload, PLACEMENT) is None
    if check and is_new and _take_over(record, check, run):
        return
    parked = hold_if_fate_unknown(record, run) or park_if_no_worker_fits(record)
    if parked or not check or dispatch.why_withdrawn() or check["state"] in ("Retry", "Rejected"):
        record.withdraw_race()
    elif check["state"] == "Ready":
        # Someone else set it to Ready. Nothing runs, so the Workload must not look admitted.
        record.set_message("The check was Ready, but no worker is on record", "Retry")
    elif _has_left_queue(record.view, dispatch.workload, check):
        # Queued again, it gets the queue's new dispatch check, or is told that there is none.
        record.withdraw_race()
        record.set_message("The ClusterQueue no longer has this check", "Retry")
    elif job and job_kind and job_kind.managed_by(job) != keys.DISPATCH_CONTROLLER:
        record.set_message(
            f"The job's managedBy is not {keys.DISPATCH_CONTROLLER}, and cannot be changed: its "
            "queue did not dispatch when it was submitted. Delete the job and submit it again",
            "Rejected",
        )
    elif obstacle := _obstacle(dispatch):
        record.withdraw_race()
        record.set_message(obstacle)
    elif job is not None:
        dispatch.placement.check = check["name"]
        if not adopt(record, run):
            race(record)
    if dispatch.placement.winner is None:
        _show_waiting(record)


def _take_over(record: PlacementUpdate, check: AdmissionCheckState, run: Unrecorded | None) -> bool:
    """Takes over a Workload that Kueue's MultiKueue placed. Returns whether that is the case."""
    dispatch = record.dispatch
    dispatch.placement.check = check["name"]
    if run and run.is_own and not is_deleting(run.job) and adopt(record, run):
        return True
    worker = status_of(dispatch.workload).get("clusterName")
    if worker and not record.view.worker(worker).healthy:
        record.set_message(
            f"Kueue placed it on worker {worker}, which must answer before it is taken over"
        )
        return True
    return False


def _has_left_queue(view: DispatchView, workload: Workload, check: AdmissionCheckState) -> bool:
    name = (status_of(workload).get("admission") or {}).get("clusterQueue", "")
    queue = view.manager.peek(CLUSTER_QUEUE, "", name)
    return queue is not None and all(rule["name"] != check["name"] for rule in check_rules(queue))


def _obstacle(dispatch: Dispatch) -> str:
    """Returns why the Workload may not race yet, or an empty string if it may."""
    if dispatch.job_kind is None:
        return "Only the Workload of a job can be dispatched, and no job of a known kind owns this"
    if dispatch.job and dispatch.is_chunk:
        if difference := mismatch(dispatch.job_kind, dispatch.job, dispatch.workload):
            return f"It differs from its Job in {difference}, so it is not dispatched"
    elif dispatch.job and not belongs_to(dispatch.job_kind, dispatch.job, dispatch.workload):
        return (
            f"This is not the Workload that {dispatch.job_name} asks for, so it is not dispatched"
        )
    pending = [
        check["name"]
        for check in checks_of(dispatch.workload)
        if check is not dispatch.check and check["state"] != "Ready"
    ]
    return f"Waiting for admission check {', '.join(pending)}" if pending else ""


def _show_waiting(record: PlacementUpdate) -> None:
    """Gives a waiting job a status. Nothing else does, and kubectl would show it as Running."""
    dispatch = record.dispatch
    if dispatch.job is None or dispatch.job_kind is None or dispatch.is_chunk:
        return
    if not dispatch.job_kind.has_pods(dispatch.job):
        created = parse_time(dispatch.workload["metadata"]["creationTimestamp"])
        remaining = created + 1 + _QUIET_WAIT - record.now
        if remaining > 0:
            record.requeue_after(remaining)
            return
    record.after += show_no_pods(dispatch, record.now)


def _finalize(record: PlacementUpdate) -> list[Step]:
    """Removes the finalizer, once any pending cleanup is stored in a ConfigMap of its own."""
    dispatch = record.dispatch
    if not (is_deleting(dispatch.workload) or is_finished(dispatch.workload)):
        return []
    if dispatch.placement.winner is None and (pods_shown := _clear_pods(record)):
        return pods_shown
    if dispatch.array and not is_deleting(dispatch.array):
        # Only this record tells the array that an earlier attempt has ended.
        chunks = open_chunks(record.view.manager, dispatch.key)
        if any(chunk.uid == dispatch.uid and chunk.run < dispatch.run for chunk in chunks):
            return []
    removal = update_finalizer(WORKLOAD, record.stored, keys.PLACEMENT_FINALIZER, False)
    return [*pending_cleanup.store(record.view, dispatch), *removal]


def _clear_pods(record: PlacementUpdate) -> list[Step]:
    dispatch = record.dispatch
    if dispatch.job and dispatch.job_kind and dispatch.job_kind.has_pods(dispatch.job):
        return [*show_no_pods(dispatch, record.now)]
    return []


def _is_release_obsolete(dispatch: Dispatch) -> bool:
    """Whether `kfleet.io/release` has served its purpose, and must be removed.

    Left in place, it would abandon a later attempt at that worker's first short outage.
    """
    released = annotations_of(dispatch.workload).get(keys.RELEASE)
    winner = dispatch.placement.winner
    if released == AFTER_RESTORE and dispatch.placement.is_held_after_restore:
        return False
    return released is not None and not (winner and winner.worker == released and winner.lost_at)


def _report_unreadable(
    view: DispatchView, workload: Workload, error: UnreadablePlacementError, now: float
) -> list[Step]:
    message = (
        f"The {PLACEMENT} condition cannot be read ({error}), so nothing is started or stopped. "
        "Run the kfleet that wrote it, or remove that condition: a running job is then adopted"
    )
    edited = editable(workload)
    if check := editable_check(edited, find_dispatch_check(view, edited)):
        set_check(check, check["state"], message, now)
    write = update_status(WORKLOAD, workload, edited)
    warning = event(WORKLOAD, workload, "UnreadablePlacement", message, warning=True)
    return [*write, warning] if write or check is None else []
