"""Writes an array's state to its Job, in a form that the API server's validation accepts.

As on one cluster, the Job is suspended while it waits in its queue with nothing running, and its
deadline starts again when it is resumed.
"""

from dataclasses import replace

from dispatcher.api.actions import Action, RequeueAfter, update, update_status
from dispatcher.api.arrays.ledger import SPREAD, Ledger, encode
from dispatcher.api.conditions import Condition, find_condition, is_true, set_condition
from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import editable, editable_part, status_of
from dispatcher.api.types import Job, MutableJob
from dispatcher.multicluster.arrays.array import Array
from dispatcher.multicluster.core.chunks import BATCH_JOB

_PROGRESS_INTERVAL = 1.0
_IDLE_BEFORE_SUSPENDING = 5.0
_FINAL = {"SuccessCriteriaMet": "Complete", "FailureTarget": "Failed"}


def begin_spreading(job: Job, now: float) -> list[Action]:
    edited = editable_part(job, "status")
    _set(edited, Condition("Suspended", True, "JobSuspended", "Job suspended"), now)
    _set_ledger(edited, Ledger(), now)
    return update_status(JOB, job, edited)


def keep_whole(job: Job, why: str, now: float) -> list[Action]:
    edited = editable_part(job, "status")
    _set(edited, Condition(SPREAD, False, "RunsWhole", why), now)
    return update_status(JOB, job, edited)


def follow_suspension(array: Array) -> list[Action]:
    """Returns the write that makes `spec.suspend` agree with the stored ledger, if it is due."""
    job, ledger = array.job, array.stored
    if BATCH_JOB.is_suspended(job):
        return _set_suspended(job, False) if ledger.chunks else []
    if ledger.chunks or BATCH_JOB.is_ending(job):
        return []
    if not array.why_stopped:
        if any(member.has_quota and member.placement.winner for member in array.members):
            return []
        if (wait := ledger.idle_since + _IDLE_BEFORE_SUSPENDING - array.now) > 0:
            return [RequeueAfter(min(wait, _IDLE_BEFORE_SUSPENDING))]
    return _set_suspended(job, True)


def write_status(array: Array) -> list[Action]:
    """Returns the write, or a `RequeueAfter` if it may wait, or nothing if nothing has changed."""
    job, now = array.job, array.now
    edited = editable_part(job, "status")
    _count(array, edited)
    ledger = _start_or_suspend(array, edited)
    _end(array, edited)
    ledger = replace(
        ledger,
        chunks=tuple(array.chunks.values()),
        last=array.last,
        restore_seen=array.restore_seen,
        interrupted=tuple(left for level in array.interrupted if (left := level - array.done)),
    )
    status = status_of(job)
    if ledger == array.stored and edited["status"] == status:
        return []
    is_progress = ledger.restore_seen == array.stored.restore_seen and all(
        edited["status"].get(name) == status.get(name) for name in ("conditions", "startTime")
    )
    if is_progress and not array.is_urgent and 0 <= now - ledger.at < _PROGRESS_INTERVAL:
        return [RequeueAfter(ledger.at + _PROGRESS_INTERVAL - now)]
    peak = max(ledger.peak, array.slots)
    _set_ledger(edited, replace(ledger, at=round(now, 3), pace=array.pace, peak=peak), now)
    return update_status(JOB, job, edited)


def _count(array: Array, job: MutableJob) -> None:
    status, chunks = job["status"], array.chunks.values()
    if succeeded := max(status.get("succeeded", 0), len(array.completed)):
        status["succeeded"] = succeeded
    if array.failures:
        status["failed"] = array.failures
    if array.completed:
        status["completedIndexes"] = str(array.completed)
    if array.failed:
        status["failedIndexes"] = str(array.failed)
    # The API server stores no zero `active`, but keeps a zero of the other two.
    status.pop("active", None)
    if active := sum(chunk.active for chunk in chunks):
        status["active"] = active
    if chunks or "ready" in status:
        status["ready"] = sum(chunk.ready for chunk in chunks)
        status["terminating"] = sum(chunk.terminating for chunk in chunks)


def _start_or_suspend(array: Array, job: MutableJob) -> Ledger:
    """Sets the start time and the `Suspended` condition. Returns the ledger with its clocks."""
    status, ledger, now = job["status"], array.stored, array.now
    is_ending = array.ending is not None or BATCH_JOB.is_ending(job)
    if array.chunks or is_ending:
        status.setdefault("startTime", format_time(now))
        if is_true(job, "Suspended"):
            _set(job, Condition("Suspended", False, "JobResumed", "Job resumed"), now)
        return replace(ledger, idle_since=0.0)
    if "startTime" not in status:
        return ledger
    idle_since = ledger.idle_since or round(now, 3)
    if not BATCH_JOB.is_suspended(job):
        return replace(ledger, idle_since=idle_since)
    ran = ledger.ran + max(0.0, idle_since - parse_time(status.pop("startTime")))
    _set(job, Condition("Suspended", True, "JobSuspended", "Job suspended"), now)
    # An array that is reactivated after its time ran out is given the whole time again.
    ran_out = array.is_paused and array.time_left is not None and array.time_left <= 0
    return replace(ledger, idle_since=0.0, ran=0.0 if ran_out else round(ran, 3), peak=0)


def _end(array: Array, job: MutableJob) -> None:
    """Adds the interim condition at once, and the final one when no chunk is left."""
    if ending := array.ending:
        interim = "SuccessCriteriaMet" if ending.succeeded else "FailureTarget"
        _set(job, Condition(interim, True, ending.reason, ending.message), array.now)
    for interim, final in _FINAL.items() if not array.chunks else ():
        if (found := find_condition(job, interim)) and found["status"] == "True":
            why = found.get("reason", ""), found.get("message", "")
            _set(job, Condition(final, True, *why), array.now)
            if final == "Complete":
                # The clocks of two replicas need not agree.
                started = job["status"]["startTime"]
                job["status"]["completionTime"] = max(format_time(array.now), started)


def _set(job: MutableJob, condition: Condition, now: float) -> None:
    """A Job's conditions have a probe time and no generation."""
    set_condition(job, condition, now, observed=False)["lastProbeTime"] = format_time(now)


def _set_ledger(job: MutableJob, ledger: Ledger, now: float) -> None:
    # Unlike a custom resource's, a Job's messages have no limit of their own.
    stored = set_condition(job, Condition(SPREAD, True, "Spread", ""), now, observed=False)
    stored["message"] = encode(ledger)


def _set_suspended(job: Job, suspended: bool) -> list[Action]:
    edited = editable(job)
    BATCH_JOB.set_suspended(edited, suspended)
    return update(JOB, job, edited)
