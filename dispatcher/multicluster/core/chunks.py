"""Lets a chunk of a spread array go through dispatch as if it were a job of its own.

On the manager a chunk has only a Workload and an entry in its array's ledger. `chunk_job` stands in
for the job that it lacks. What its remote Job reports is merged into the array's Job by
`dispatcher.multicluster.arrays`, and `is_recorded` tells the other reconcilers when that is done.
"""

from dataclasses import dataclass
from functools import lru_cache

from dispatcher.api import keys
from dispatcher.api.arrays.chunks import (
    Assignment,
    array_uid_of,
    encode_assignment,
    parse_workload_name,
    read_assignment,
)
from dispatcher.api.arrays.index_sets import NO_INDEXES, IndexSet
from dispatcher.api.arrays.ledger import (
    Chunk,
    UnreadableLedgerError,
    completed_of,
    failed_of,
    read_ledger,
)
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.indexes import parse_indexes
from dispatcher.api.kinds import JOB
from dispatcher.api.metadata.progress import add_progress
from dispatcher.api.objects import Key, annotations_of, is_deleting, labels_of, status_of, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Job, JobSpec, MutableJob
from dispatcher.integrations.batch_job import BatchJob, pod_count
from dispatcher.integrations.batch_job_status import count
from dispatcher.jobframework.job.holds import why_held
from dispatcher.jobframework.workload.ownership import queue_name

BATCH_JOB = BatchJob()
FAILED_INDEXES = "FailedIndexes"
"""The reason of a Job that has run all of its indexes, some of which failed."""
RECORD_RECHECK = 1.0


@dataclass(frozen=True, slots=True)
class Report:
    """What a chunk's remote Job says of the chunk's own tasks."""

    workload: str
    run: tuple[str, int]
    indexes: IndexSet
    end: int
    """The Job's `completions`. It runs no index from here on, which matters once it is closed."""
    width: int
    completed: IndexSet
    failed: IndexSet
    failures: int
    """Its failed pods."""
    pods: tuple[int, int, int]
    """How many are active, ready and terminating."""
    is_ending: bool
    has_result: bool
    verdict: tuple[str, str] | None
    """The reason and message with which it fails the whole array, if it does."""


def read_report(remote_job: Job) -> Report | None:
    """Returns None for a Job that is not a chunk's."""
    assignment, labels = read_assignment(remote_job), labels_of(remote_job)
    attempt = labels.get(keys.ATTEMPT, "")
    if assignment is None or not (attempt.isascii() and attempt.isdigit()):
        return None
    own, spec, status = assignment.indexes, remote_job["spec"], status_of(remote_job)
    # Deleting a Job kills its pods, and how they then end is no failure of their tasks.
    is_intact = not is_deleting(remote_job)
    failure = find_condition(remote_job, "FailureTarget") or {}
    fails = (
        is_intact and failure.get("status") == "True" and failure.get("reason") != FAILED_INDEXES
    )
    active = status.get("active", 0)
    return Report(
        workload=annotations_of(remote_job).get(keys.WORKLOAD_NAME, ""),
        run=(labels.get(keys.WORKLOAD_UID, ""), int(attempt)),
        indexes=own,
        end=spec.get("completions", 0),
        width=min(pod_count(spec), len(own)),
        completed=completed_of(remote_job) & own,
        failed=failed_of(remote_job) & own if is_intact else NO_INDEXES,
        failures=count(remote_job, "failed") if is_intact else 0,
        pods=(active, min(active, status.get("ready", 0)), status.get("terminating", 0)),
        is_ending=is_intact and BATCH_JOB.is_ending(remote_job),
        has_result=is_intact and BATCH_JOB.outcome(remote_job) is not None,
        verdict=(failure.get("reason", ""), failure.get("message", "")) if fails else None,
    )


def is_recorded(array: Job | None, remote_job: Job) -> bool:
    """Whether the array's Job has all that this remote Job reports, or has no more use for it."""
    report = read_report(remote_job)
    if report is None or array is None or is_deleting(array) or BATCH_JOB.outcome(array):
        return True
    try:
        chunk = read_ledger(array).chunk_of(report.run)
    except UnreadableLedgerError:
        return False
    finished = (report.completed | report.failed) & all_indexes(array)
    return (
        finished <= completed_of(array) | failed_of(array)
        and (chunk is None or chunk.failed >= report.failures)
        and (report.verdict is None or chunk is None or BATCH_JOB.is_ending(array))
    )


def array_named_by(manager: ClusterView, key: Key) -> Job | None:
    """Returns the Job that a chunk's Workload is named after. That Workload need not exist."""
    named = parse_workload_name(key[1])
    return manager.get(JOB, key[0], named[0]) if named else None


def array_of(manager: ClusterView, remote_job: Job) -> Job | None:
    """Returns the manager's Job of which a remote Job is a chunk."""
    key = (
        remote_job["metadata"]["namespace"],
        annotations_of(remote_job).get(keys.WORKLOAD_NAME, ""),
    )
    array = array_named_by(manager, key)
    return array if array and uid_of(array) == array_uid_of(remote_job) else None


def open_chunks(manager: ClusterView, key: Key) -> list[Chunk]:
    """Returns the open chunks of any Workload that has had this key."""
    array = array_named_by(manager, key)
    try:
        chunks = read_ledger(array).chunks if array else ()
    except UnreadableLedgerError:
        return []
    return [chunk for chunk in chunks if chunk.workload == key[1]]


def why_halted(array: Job) -> str:
    """Returns why the Job itself lets no task run now, or an empty string."""
    if is_true(array, "FailureTarget"):
        return "The job has failed"
    if is_true(array, "SuccessCriteriaMet"):
        return "The job has succeeded"
    return why_held(array) or ("" if queue_name(array) else "The job has no queue")


def all_indexes(array: Job) -> IndexSet:
    return IndexSet.below(array["spec"].get("completions", 0))


def cancelled_of(array: Job) -> IndexSet:
    """Only a Job with `backoffLimitPerIndex` can show a task as cancelled, by failing it."""
    text = annotations_of(array).get(keys.CANCELLED_INDEXES)
    if not text or "backoffLimitPerIndex" not in array["spec"]:
        return NO_INDEXES
    return _parse_cancelled(text, array["spec"].get("completions", 0))


@lru_cache(maxsize=16)
def _parse_cancelled(text: str, end: int) -> IndexSet:
    try:
        return IndexSet.of(index for index in parse_indexes(text) if index < end)
    except ValueError:
        return NO_INDEXES


def chunk_job(array: Job, width: int, least: int, chunk: Chunk | None = None) -> Job:
    """Returns the Job that runs from `least` to `width` of the array's tasks at once.

    It has the array's metadata, so it must never be written. `chunk` is None until the ledger has
    given it tasks.
    """
    spec: JobSpec = {**array["spec"], "suspend": True, "parallelism": width}
    annotations = {**annotations_of(array), keys.MIN_PARALLELISM: str(least)}
    for name in (keys.SPREAD, keys.CANCELLED_INDEXES):
        annotations.pop(name, None)
    if chunk:
        spec = _within_limits({**spec, "completions": max(width, chunk.indexes.end)}, chunk)
        if cancelled := cancelled_of(array) & chunk.indexes:
            annotations[keys.CANCELLED_INDEXES] = str(cancelled)
    metadata = array["metadata"]
    return {
        **array,
        "metadata": {**metadata, "annotations": annotations},
        "spec": spec,
        "status": {},
    }


def _within_limits(spec: JobSpec, chunk: Chunk) -> JobSpec:
    """Leaves the chunk what remains of each limit, so that its worker enforces them too."""
    if (failures := spec.get("backoffLimit")) is not None:
        spec = {**spec, "backoffLimit": max(0, failures - chunk.spent.failures)}
    if (indexes := spec.get("maxFailedIndexes")) is not None:
        remaining = max(0, indexes - chunk.spent.failed_indexes)
        spec = {**spec, "maxFailedIndexes": min(remaining, len(chunk.indexes))}
    if (seconds := spec.get("activeDeadlineSeconds")) is not None:
        spec = {**spec, "activeDeadlineSeconds": max(1, seconds - chunk.spent.seconds)}
    return spec


def restrict_to_chunk(remote_job: MutableJob, array: Job, chunk: Chunk) -> None:
    """Has the worker's agent mark every other index as done, before it starts the Job."""
    completed, failed = completed_of(array), failed_of(array)
    given_up = (failed | cancelled_of(array)) & chunk.indexes - completed
    skipped = IndexSet.below(remote_job["spec"]["completions"]) - (chunk.indexes - completed)
    progress = {
        "succeeded": len(skipped),
        "completedIndexes": str(skipped),
        "failedIndexes": str(given_up),
    }
    annotations = remote_job["metadata"]["annotations"]
    annotations[keys.CHUNK] = encode_assignment(Assignment(chunk.indexes, completed, failed))
    annotations.pop(keys.PROGRESS, None)
    if skipped or given_up:
        add_progress(annotations, {name: value for name, value in progress.items() if value})
    # The skipped indexes would satisfy it. The manager applies it to the whole array.
    remote_job["spec"].pop("successPolicy", None)
    for metadata in (remote_job["metadata"], remote_job["spec"]["template"]["metadata"]):
        metadata["labels"][keys.ARRAY_UID] = uid_of(array)
    # A new chunk is a first attempt, even if its tasks have been started before.
    levels = [own for level in read_ledger(array).interrupted if (own := level & chunk.indexes)]
    if levels:
        pod = remote_job["spec"]["template"]["metadata"]
        pod["annotations"][keys.INTERRUPTED] = ";".join(map(str, levels))
