"""Carries a Job's status between clusters.

The API server refuses a whole status write that lowers a counter, moves `startTime`, or ends a Job
without the interim condition. Everything here keeps to those rules whatever the worker reports.
"""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from dispatcher.api.conditions import Condition, find_condition, is_true, set_condition
from dispatcher.api.formats.indexes import format_indexes
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json, ReadOnlyJson, editable, status_of
from dispatcher.api.types import Job, JobStatus, MutableJob, StatusCondition
from dispatcher.integrations.kind import RESUMED, Outcome
from dispatcher.integrations.tasks import cancelled_indexes, failed_indexes, still_to_cancel

Counter: TypeAlias = Literal["succeeded", "failed"]
COUNTERS: tuple[Counter, ...] = ("succeeded", "failed")

_POD_COUNTS: tuple[Literal["active", "ready", "terminating"], ...] = (
    "active",
    "ready",
    "terminating",
)
_INDEX_LISTS: tuple[Literal["completedIndexes", "failedIndexes"], ...] = (
    "completedIndexes",
    "failedIndexes",
)


def count(job: Job, counter: Counter) -> int:
    """`succeeded` or `failed`, with the pods that the Job controller is about to add to it."""
    status = status_of(job)
    counted: int = status.get(counter, 0)
    return counted + len((status.get("uncountedTerminatedPods") or {}).get(counter) or ())


def count_indexes(indexes: str) -> int:
    """How many indexes a list such as `1,3-5` holds."""
    return sum(last - first + 1 for first, last in _intervals(indexes))


def _intervals(indexes: str) -> Iterator[tuple[int, int]]:
    for interval in filter(None, indexes.split(",")):
        first, _, last = interval.partition("-")
        yield int(first), int(last or first)


def _in_range(job: Job, indexes: str) -> str:
    """An Indexed Job may be scaled down, and an index past its new end is then refused."""
    end = job["spec"].get("completions")
    if not indexes or end is None or int(indexes.replace("-", ",").rpartition(",")[2]) < end:
        return indexes
    kept = ((first, min(last, end - 1)) for first, last in _intervals(indexes) if first < end)
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in kept)


def progress(job: Job) -> Json:
    status = status_of(job)
    done: Json = {name: status.get(name) for name in COUNTERS}
    done |= {name: _in_range(job, status.get(name, "")) for name in _INDEX_LISTS}
    if job["spec"].get("completionMode") == "Indexed":
        # After a restart `succeeded` is the highest reached, which the indexes may not bear out.
        done["succeeded"] = count_indexes(_in_range(job, status.get("completedIndexes", "")))
    if cancelled := still_to_cancel(job, cancelled_indexes(job)):
        done["failedIndexes"] = format_indexes(failed_indexes(job) | cancelled)
    return {name: value for name, value in done.items() if value}


def resume(job: MutableJob, done: ReadOnlyJson, now: float) -> None:
    if is_true(job, RESUMED):
        return
    status = job.setdefault("status", {})
    for name in (*COUNTERS, *_INDEX_LISTS):
        if name in done:
            status[name] = done[name]
    _set_condition(
        job, Condition(RESUMED, True, "Moved", "Carries on from an earlier attempt"), now
    )


def mirror(
    job: MutableJob, remote: Job, offsets: dict[str, int], outcome: Outcome | None, now: float
) -> None:
    theirs = status_of(remote)
    if outcome is None and not any(
        theirs.get(name) for name in ("startTime", "active", "terminating", "succeeded", "failed")
    ):
        # Not started, so its empty index lists say nothing about the work that is done.
        _mirror_pod_counts(job, {})
        return
    status = job.setdefault("status", {})
    _mirror_pod_counts(job, {} if outcome else theirs)
    earlier_failures = 0 if is_true(remote, RESUMED) else offsets.get("failed", 0)
    for counter, offset in zip(COUNTERS, (0, earlier_failures), strict=True):
        if highest := max(status.get(counter, 0), offset + count(remote, counter)):
            status[counter] = highest
    # Unless this attempt started over, its lists only grow, and shorter ones are a stale cache's.
    continues = outcome is None and (is_true(remote, RESUMED) or not any(offsets.values()))
    is_stale = continues and _indexes_done(job, theirs) < _indexes_done(job, status)
    for name in _INDEX_LISTS:
        if indexes := _in_range(job, (status if is_stale else theirs).get(name, "")):
            status[name] = indexes
        else:
            status.pop(name, None)
    # A start time on a suspended Job would freeze its template, and so block its start.
    if outcome or not job["spec"].get("suspend"):
        status.setdefault("startTime", theirs.get("startTime") or format_time(now))
        if is_true(job, "Suspended"):
            _set_condition(job, Condition("Suspended", False, "JobResumed", "Job resumed"), now)
    if outcome:
        _mirror_ending(job, remote, outcome, now)


def _indexes_done(job: Job, status: JobStatus) -> int:
    return sum(count_indexes(_in_range(job, status.get(name, ""))) for name in _INDEX_LISTS)


def mirror_no_pods(job: MutableJob, now: float) -> None:
    _mirror_pod_counts(job, {})
    if job["spec"].get("suspend"):
        _set_condition(job, Condition("Suspended", True, "JobSuspended", "Job suspended"), now)


def mark_failed(job: MutableJob, reason: str, message: str, now: float) -> None:
    _mirror_pod_counts(job, {})
    job["status"].setdefault("startTime", format_time(now))
    for condition in ("FailureTarget", "Failed"):
        _set_condition(job, Condition(condition, True, reason, message), now)


def _mirror_pod_counts(job: MutableJob, theirs: JobStatus) -> None:
    status = job.setdefault("status", {})
    for name in _POD_COUNTS:
        pods = theirs.get(name, 0)
        if name == "ready":
            pods = min(pods, theirs.get("active", 0))
        # The API server stores no zero `active`, but keeps a zero of the other two.
        if pods or (name != "active" and (name in status or name in theirs)):
            status[name] = pods
        else:
            status.pop(name, None)


def _mirror_ending(job: MutableJob, remote: Job, outcome: Outcome, now: float) -> None:
    interim, final = (
        ("SuccessCriteriaMet", "Complete") if outcome.succeeded else ("FailureTarget", "Failed")
    )
    ending = editable(find_condition(remote, final) or StatusCondition())
    status = job["status"]
    kept = [
        condition
        for condition in status.get("conditions") or ()
        if condition["type"] not in (interim, final)
    ]
    # Older workers end a Job without the interim condition.
    first = find_condition(remote, interim) if is_true(remote, interim) else None
    status["conditions"] = [
        *kept,
        editable(first) if first else {**ending, "type": interim},
        ending,
    ]
    if outcome.succeeded:
        completed = status_of(remote).get("completionTime") or format_time(now)
        # The clocks of two workers need not agree.
        status["completionTime"] = max(completed, status["startTime"])


def _set_condition(job: MutableJob, condition: Condition, now: float) -> None:
    """Writes only a change of status. A Job's conditions have a probe time and no generation."""
    if (find_condition(job, condition.type) or {}).get("status") != str(condition.status):
        set_condition(job, condition, now, observed=False)["lastProbeTime"] = format_time(now)
