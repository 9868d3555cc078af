"""Runs a race, from nominations to a winner. One may also run beside a winner that is lost."""

from itertools import islice

from dispatcher.api import keys
from dispatcher.api.objects import labels_of, uid_of
from dispatcher.api.placement import Winner
from dispatcher.api.reasons import (
    Cause,
    Code,
    Reason,
    join_reasons,
)
from dispatcher.api.types import Workload
from dispatcher.multicluster.core.dispatch import loss_policy
from dispatcher.multicluster.core.steps import ChargeBudgets, MarkUnsent
from dispatcher.multicluster.core.view import Fault
from dispatcher.multicluster.nomination.nominate import Nomination, nominate
from dispatcher.multicluster.placement.answers import NO_ANSWER, Answers, choose, read_answers
from dispatcher.multicluster.placement.head_start import choose_head_start
from dispatcher.multicluster.placement.preemption_gate import let_one_preempt
from dispatcher.multicluster.placement.status_sync import confirm_progress
from dispatcher.multicluster.placement.winners_charge import awaits_charge, follow_admission
from dispatcher.multicluster.placement_update import PlacementUpdate, list_reasons
from dispatcher.multicluster.propagation.snapshot import ensure_snapshots
from dispatcher.multicluster.recovery.restore_detection import manager_restore, worker_restore
from dispatcher.multicluster.recovery.restore_guards import may_have_run_unseen
from dispatcher.multicluster.recovery.retry import abandon_attempt
from dispatcher.multicluster.rejection.backoff import reject_unwilling_workers
from dispatcher.multicluster.storage import ties

_REASONS_KEPT = 10
"""How many workers' reasons a placed job keeps. More would make every later write larger."""
_SILENCE_IS_REFUSAL = 30.0
"""After so many seconds, a worker that has not answered counts as having declined."""


def race(record: PlacementUpdate, preamble: str = "") -> None:
    """Records the winner if a worker has admitted the job, or else updates the nominations."""
    view, dispatch, now = record.view, record.dispatch, record.now
    placement = dispatch.placement
    if ensure_snapshots(record):
        return
    reject_unwilling_workers(record)
    nomination = nominate(view, dispatch, record.candidates, now)
    if nomination.changes_in is not None:
        record.requeue_after(nomination.changes_in)
    answers = read_answers(view, dispatch, nomination.workers)
    reasons = answers.reasons | nomination.left_out
    # Only a worker that is already on record may win.
    answers.admitted = [answer for answer in answers.admitted if answer[0] in placement.nominated]

    time_left = (placement.racing_since or now) + view.settings.answer_timeout - now
    chosen = choose(dispatch, answers, timed_out=time_left <= 0)
    if chosen and not may_have_run_unseen(view, dispatch, reasons):
        if awaits_charge(record, *chosen):
            placement.declined_since = None
            return
        if chosen[0] == placement.head_start:
            unasked = (name for name, reason in reasons.items() if reason == NO_ANSWER)
            reasons |= dict.fromkeys(unasked, f"was not needed, as {chosen[0]} had room")
        record.history.reasons = dict(islice(reasons.items(), _REASONS_KEPT))
        record_winner(record, *chosen)
        return

    changed, declined_since = nomination.workers != placement.nominated, placement.declined_since
    if nomination.workers or nomination.awaits_more:
        placement.racing_since = placement.racing_since or round(now, 3)
        if changed:
            if placement.racing_since == round(now, 3):
                placement.head_start = choose_head_start(record, nomination)
            placement.nominated, placement.nominated_at = nomination.workers, round(now, 3)
            placement.turn = nomination.turn
    else:
        record.withdraw_race()
    if nomination.may_preempt:
        let_one_preempt(record, answers)
    placement.declined_since = _declined_since(record, answers, declined_since)
    if not (changed or answers.complete or time_left <= 0):
        # Most races end within moments, and need no write for each answer on the way.
        record.requeue_after(time_left)
        return
    tie = record.candidates.tie
    message = join_reasons([Reason(preamble), _explain(nomination, reasons)])
    if tie:
        message = join_reasons([message, Code.STORAGE_TIE(explanation=tie.message)], ". ")
    record.set_message(message)
    if any(reason != NO_ANSWER for reason in reasons.values()):
        record.history.reasons = reasons
    if message.causes:
        record.history.summarize(message)


def _declined_since(
    record: PlacementUpdate, answers: Answers, before: float | None
) -> float | None:
    """Returns since when all workers have declined the job, or None if one may still admit it.

    A few seconds after that time, admission counts the job as stalled and may reuse its quota.
    """
    placement, now = record.dispatch.placement, record.now
    if record.view.forecast is None:
        return before
    timeout = record.view.settings.placing.preemption_timeout
    preempts_for = (placement.preempting_since or -timeout) + timeout - now
    silent_for = now - (placement.nominated_at or now)
    if placement.winner or answers.admitted or answers.has_quota:
        return None
    if preempts_for > 0:
        record.requeue_after(preempts_for)
        return None
    if before or answers.complete or silent_for >= _SILENCE_IS_REFUSAL:
        return before or round(now, 3)
    record.requeue_after(_SILENCE_IS_REFUSAL - silent_for)
    return None


def _explain(nomination: Nomination, reasons: dict[str, str]) -> Reason:
    if nomination.problem:
        return Reason(nomination.problem)
    text = f"Waiting for {nomination.awaited}. {list_reasons(reasons)}".rstrip()
    # Nominations show that a job races. Without any, only this code tells `kfleet why` so.
    return Reason(text, (Cause(Code.AWAITS_WORKER),) if reasons and not nomination.workers else ())


def record_winner(
    record: PlacementUpdate, worker: str, remote_workload: Workload, *, adopted_uid: str = ""
) -> None:
    """Makes this worker the winner of the next attempt, and sets the dispatch check to Ready.

    When a job that is already on the worker is adopted, `adopted_uid` is the UID of its Workload.
    """
    dispatch, now = record.dispatch, record.now
    placement = dispatch.placement
    if lost := placement.winner:
        fault = Fault("WorkerLost", f"worker {lost.worker} is lost, and {worker} has room")
        record.history.end(placement.attempt, fault.reason, fault.message, now)
        abandon_attempt(record, stop_confirmed=False)
    else:
        record.before += confirm_progress(dispatch)
    record.before += ties.before_placing(record.view, dispatch, worker)
    fenced = keys.FENCE_EPOCH in labels_of(remote_workload)
    job, job_kind = dispatch.job, dispatch.job_kind
    placement.winner = Winner(
        worker=worker,
        remote_uid=adopted_uid or uid_of(remote_workload),
        since=round(now, 3),
        offsets=job_kind.counter_offsets(job) if job and job_kind else {},
        fence_seconds=record.view.settings.fence_seconds if fenced else 0,
        loss_policy=loss_policy(record.view, dispatch),
        restore_seen=worker_restore(record.view, record.view.worker(worker)),
    )
    placement.restore_seen, placement.chunk = manager_restore(record.view), dispatch.is_chunk
    if not adopted_uid:
        placement.winner.sender = record.view.leading_since
        record.before.insert(0, MarkUnsent(dispatch.key, dispatch.run))
    if record.view.budgets and record.view.budgets.is_in_use:
        record.before.insert(0, ChargeBudgets(dispatch.workload, worker, now))
    placement.framework, placement.job = job_kind.framework if job_kind else "", dispatch.job_name
    ties.tie_to_winner(dispatch, worker)
    follow_admission(record, placement.winner, remote_workload)
    record.withdraw_race()
    record.history.summary = None
    record.history.begin(placement.attempt, worker, now)
    message = describe_placement(worker, placement.attempt)
    message += ties.describe_homes(record.view, dispatch, worker, placing=True)
    record.set_message(message, "Ready")
    record.emit_event("Dispatched", message)


def describe_placement(worker: str, attempt: int) -> str:
    return f"Placed on worker {worker}" + (f" (attempt {attempt})" if attempt > 1 else "")
