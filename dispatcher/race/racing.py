"""From nominations to a winner. A race may also run beside a winner whose worker is lost."""

from itertools import islice

from dispatcher.api import keys
from dispatcher.api.objects import Json, annotations_of, is_deleting, labels_of, uid_of
from dispatcher.api.placement import Winner
from dispatcher.api.times import parse_time
from dispatcher.race.choose import NO_ANSWER, choose, read_answers
from dispatcher.race.dispatch import loss_policy
from dispatcher.race.head_start import likeliest
from dispatcher.race.nominate import Nomination, nominate
from dispatcher.race.one_victim import let_one_preempt
from dispatcher.race.record import Record, list_reasons
from dispatcher.race.remote import remotes_on
from dispatcher.race.retry import give_up
from dispatcher.race.status_sync import confirm_progress
from dispatcher.race.travel import storage
from dispatcher.race.travel.packing import pack
from dispatcher.race.view import Fault

_REASONS_KEPT = 10
"""Once a job is placed. Those of a large fleet would weigh on each later write to its Workload."""


def race(record: Record, preamble: str = "") -> None:
    view, dispatch, now = record.view, record.dispatch, record.now
    placement = dispatch.placement
    if placement.winner is None and adopt_unrecorded_run(record):
        return
    if pack(record):
        return
    nomination = nominate(view, dispatch, record.candidates, now)
    if nomination.changes_in is not None:
        record.wake(nomination.changes_in)
    answers = read_answers(view, dispatch, nomination.workers)
    reasons = answers.reasons | nomination.left_out
    # Only a worker that is already on record may win.
    answers.admitted = [each for each in answers.admitted if each[0] in placement.nominated]

    patience = (placement.racing_since or now) + view.settings.answer_patience - now
    chosen = choose(dispatch, answers, out_of_patience=patience <= 0)
    if chosen and not _may_run_unseen(record, reasons):
        if chosen[0] == placement.head_start:
            unasked = (name for name, reason in reasons.items() if reason == NO_ANSWER)
            reasons |= dict.fromkeys(unasked, f"was not needed, as {chosen[0]} had room")
        record.history.reasons = dict(islice(reasons.items(), _REASONS_KEPT))
        _crown(record, *chosen)
        return

    changed = nomination.workers != placement.nominated
    if nomination.workers or nomination.awaits_more:
        placement.racing_since = placement.racing_since or round(now, 3)
        if changed:
            if placement.racing_since == round(now, 3):
                placement.head_start = likeliest(record, nomination)
            placement.nominated, placement.nominated_at = nomination.workers, round(now, 3)
            placement.turn = nomination.turn
    else:
        record.withdraw_race()
    if nomination.may_preempt:
        let_one_preempt(record, answers)
    if not (changed or answers.complete or patience <= 0):
        # Most races end within moments, and need no write for each answer on the way.
        record.wake(patience)
        return
    tie = record.candidates.tie
    record.say(preamble + _explain(nomination, reasons) + (f". {tie.message}" if tie else ""))
    if any(reason != NO_ANSWER for reason in reasons.values()):
        record.history.reasons = reasons


def _explain(nomination: Nomination, reasons: dict[str, str]) -> str:
    if nomination.problem:
        return nomination.problem
    return f"Waiting for {nomination.awaited}. {list_reasons(reasons)}".rstrip()


def _crown(record: Record, worker: str, copy: Json) -> None:
    dispatch, now = record.dispatch, record.now
    placement = dispatch.placement
    if lost := placement.winner:
        fault = Fault("WorkerLost", f"worker {lost.worker} is lost, and {worker} has room")
        record.history.end(placement.attempt, fault.reason, fault.message, now)
        give_up(record, stop_confirmed=False)
    else:
        record.before += confirm_progress(dispatch)
    fenced = keys.FENCE_EPOCH in labels_of(copy)
    job, job_kind = dispatch.job, dispatch.job_kind
    placement.winner = Winner(
        worker=worker,
        copy_uid=uid_of(copy),
        since=round(now, 3),
        offsets=job_kind.counter_offsets(job) if job and job_kind else {},
        fence_seconds=record.view.settings.fence_seconds if fenced else 0,
        loss_policy=loss_policy(record.view, dispatch),
    )
    placement.framework, placement.job = job_kind.framework if job_kind else "", dispatch.job_name
    storage.settle(dispatch, worker)
    record.withdraw_race()
    record.history.begin(placement.attempt, worker, now)
    message = describe_placement(worker, placement.attempt)
    record.say(message, "Ready")
    record.tell_user("Dispatched", message)


def describe_placement(worker: str, attempt: int) -> str:
    return f"Placed on worker {worker}" + (f" (attempt {attempt})" if attempt > 1 else "")


def adopt_unrecorded_run(record: Record) -> bool:
    """A run that Kueue began, or a later attempt than a manager restored from a backup remembers.

    If it is only our cache that is behind, the compare-and-swap fails and nothing happens.
    """
    view, dispatch = record.view, record.dispatch
    if dispatch.job_kind is None:
        return False
    job_key = (dispatch.key[0], dispatch.job_name)
    for worker in view.workers.values():
        if not worker.healthy or worker.cluster.store(dispatch.job_kind.kind).get(job_key) is None:
            continue
        remotes = remotes_on(view.settings, worker, dispatch.key, dispatch.uid)
        for (uid, attempt), remote in remotes.items():
            job, copy = remote.job, remote.copy
            if uid != dispatch.uid or job is None or copy is None or is_deleting(job):
                continue
            bound = annotations_of(job).get(keys.COPY_UID, uid_of(copy)) == uid_of(copy)
            if bound and not dispatch.placement.is_past(attempt):
                dispatch.placement.attempt = attempt
                _crown(record, worker.name, copy)
                return True
    return False


def _may_run_unseen(record: Record, reasons: dict[str, str]) -> bool:
    """An older Workload's forgotten run could be on a worker that we have yet to hear from."""
    view = record.view
    created = parse_time(record.dispatch.workload["metadata"]["creationTimestamp"])
    return created + 1 < view.leading_since and any(
        view.worker(name).health.state == "connecting" for name in reasons
    )
