"""Cancelled tasks, and the end of jobs that were cancelled or never fully submitted."""

from collections.abc import Sequence

from dispatcher.api import keys
from dispatcher.api.actions import Action, RequeueAfter, delete, event, update, update_status
from dispatcher.api.formats.indexes import format_indexes
from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.kinds import JOB, POD, WORKLOAD
from dispatcher.api.objects import annotations_of, editable, is_deleting, key_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Job, Pod
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.integrations.pods import is_live
from dispatcher.integrations.tasks import cancelled_indexes, failed_indexes, still_to_cancel
from dispatcher.jobframework.edits import set_annotation
from dispatcher.jobframework.job import holds
from dispatcher.jobframework.workload.ownership import is_remote, prebuilt_name

ABANDONED_AFTER = 600.0

_BATCH_JOB = BatchJob()


def indexes_to_cancel(view: ClusterView, job: Job) -> set[int]:
    """Only where the pods run. A manager passes them on through the remote Workload."""
    if _BATCH_JOB.managed_by(job) or _BATCH_JOB.outcome(job) or _BATCH_JOB.is_ending(job):
        return set()
    remote = view.get(WORKLOAD, key_of(job)[0], prebuilt_name(job)) if is_remote(job) else None
    return still_to_cancel(job, cancelled_indexes(job) | cancelled_indexes(remote or {}))


def stop_pods(pods: Sequence[Pod], indexes: set[int]) -> list[Action]:
    """The Job controller counts a deleted pod as its index's one failure."""
    return [
        delete(POD, pod)
        for pod in pods
        if _index_of(pod) in indexes and is_live(pod) and not is_deleting(pod)
    ]


def skip_indexes(job: Job, pods: Sequence[Pod], indexes: set[int]) -> list[Action]:
    """Never one that has a pod: were it to succeed, no status of the Job would be valid again."""
    unstarted = indexes - set(map(_index_of, pods))
    if not unstarted:
        return []
    edited = editable(job)
    failed = format_indexes(failed_indexes(job) | unstarted)
    edited.setdefault("status", {})["failedIndexes"] = failed
    return update_status(JOB, job, edited)


def follow_requests(job: Job, now: float) -> list[Action]:
    """Cancels a job on an event that it has named, and releases one whose `--begin` has come."""
    annotations = annotations_of(job)
    if holds.is_cancelled(job) or is_deleting(job) or _BATCH_JOB.outcome(job):
        return []
    if cause := holds.why_to_cancel(job):
        edited = editable(job)
        set_annotation(edited, keys.CANCELLED, format_time(now))
        return [*update(JOB, job, edited), event(JOB, job, "Cancelled", cause, warning=True)]
    if keys.BEGIN not in annotations or annotations.get(keys.HOLD) == holds.SUBMITTING:
        return []
    try:
        due = parse_time(annotations[keys.BEGIN])
    except ValueError:
        return []  # The job stays held, and `kfleet why` shows the text.
    if now < due:
        return [RequeueAfter(due - now)]
    edited = editable(job)
    set_annotation(edited, keys.BEGIN, None)
    return update(JOB, job, edited)


def expire(job: Job, now: float, *, holds_work: bool) -> list[Action]:
    """Without `holds_work`, as beside a stock Kueue, only deleting a cancelled job stops it."""
    annotations, ttl = annotations_of(job), job["spec"].get("ttlSecondsAfterFinished")
    if is_deleting(job) or _BATCH_JOB.outcome(job):
        return []
    if holds.is_cancelled(job) and not holds_work:
        due = now
    elif holds.is_cancelled(job) and ttl is not None:
        due = cancelled_at(job) + ttl
    elif annotations.get(keys.HOLD) == holds.SUBMITTING:
        due = parse_time(job["metadata"]["creationTimestamp"]) + ABANDONED_AFTER
    else:
        return []
    return [RequeueAfter(due - now)] if now < due else [delete(JOB, job, if_unchanged=True)]


def cancelled_at(job: Job) -> float:
    try:
        return parse_time(annotations_of(job)[keys.CANCELLED])
    except ValueError:
        return parse_time(job["metadata"]["creationTimestamp"])


def _index_of(pod: Pod) -> int | None:
    index = annotations_of(pod).get(keys.COMPLETION_INDEX, "")
    return int(index) if index.isdecimal() else None
