"""Remembers on the manager's job that the pods of its present attempt have all been ready.

A pod stops being ready a moment before it is counted as finished. By its counts alone, a job that
is about to succeed therefore looks like one that is still starting. The condition that tells them
apart only joins a status write that is made anyway, and is removed with the job's last write.
"""

from dispatcher.api.conditions import conditions_of, find_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import editable, status_of
from dispatcher.api.types import AnyJob, MutableAnyJob, StatusCondition
from dispatcher.integrations.kind import JobKind

STARTED = "kfleet.io/Started"


def has_started(job: AnyJob, attempt: int) -> bool:
    return (find_condition(job, STARTED) or {}).get("reason") == f"Attempt{attempt}"


def record_start(
    job_kind: JobKind, stored: AnyJob, edited: MutableAnyJob, attempt: int, now: float
) -> None:
    """Adds the condition to `edited`, which is `stored` with the worker's latest status."""
    if not job_kind.takes_conditions:
        return
    conditions = _other_conditions(edited)
    if job_kind.outcome(edited) is None:
        # It goes first, as kubectl shows the last condition as the state of some kinds.
        if has_started(stored, attempt):
            conditions.insert(0, editable(find_condition(stored, STARTED) or StatusCondition()))
        elif job_kind.pods_ready(edited) and status_of(edited) != status_of(stored):
            conditions.insert(0, _condition(attempt, now))
    if conditions:
        edited["status"]["conditions"] = conditions
    else:
        status_of(edited).pop("conditions", None)


def _other_conditions(job: AnyJob) -> list[StatusCondition]:
    return [condition for condition in conditions_of(job) if condition["type"] != STARTED]


def _condition(attempt: int, now: float) -> StatusCondition:
    return {
        "type": STARTED,
        "status": "True",
        "reason": f"Attempt{attempt}",
        "message": f"All pods of attempt {attempt} have been ready",
        "lastTransitionTime": format_time(now),
    }
