"""Gives a job its ClusterQueue's default time limit, and holds it to the maximum.

A job's limit is the shortest of those that something enforces: Kueue's label, the job's own
`activeDeadlineSeconds`, and the deadline of its pods if sbatch or a sweep made it. That last limit
is for each task, as in Slurm.
"""

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.kinds import JOB
from dispatcher.api.metadata.time_limits import LONGEST_LIMIT, describe_seconds, read_time_limits
from dispatcher.api.objects import Json, annotations_of, labels_of, name_of
from dispatcher.api.types import AnyJob, ClusterQueue, MutableAnyJob
from dispatcher.integrations import deadlines
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.workload.matching import max_execution_seconds
from dispatcher.jobframework.workload.ownership import is_remote, prebuilt_name, queue_name

_HOW = f"with --time, the label {keys.MAX_EXECUTION_SECONDS} or activeDeadlineSeconds"


def stated_limit(job_kind: JobKind, job: AnyJob) -> int | None:
    """Returns the job's time limit in seconds, or None if it has none."""
    limits = (
        max_execution_seconds(job),
        deadlines.run_deadline(job_kind, job),
        task_limit(job_kind, job),
    )
    return min((limit for limit in limits if limit is not None), default=None)


def apply_time_limits(
    queue: ClusterQueue,
    job_kind: JobKind,
    job: MutableAnyJob,
    old: AnyJob | None,
    fallback: int | None = None,
) -> str:
    """Edits the job. Returns why it must be refused, or an empty string.

    An edit answers only for a limit that it raises or removes, or takes to another queue.
    `fallback` is the default limit if the queue has none.
    """
    if is_remote(job) or (old and job_kind.outcome(old)):
        return ""
    if old and queue_name(old) == queue_name(job):
        before, after = stated_limit(job_kind, old), stated_limit(job_kind, job)
        if before is None or (after is not None and after <= before):
            return ""
    name = name_of(queue)
    try:
        limits = read_time_limits(queue)
    except ValueError as error:
        return f"ClusterQueue {name} takes no jobs until an administrator corrects it: {error}"
    if (default := limits.default or fallback) and stated_limit(job_kind, job) is None:
        _set_limit(job_kind, job, old, default)
    limit = stated_limit(job_kind, job)
    if limits.maximum is None or (limit is not None and limit <= limits.maximum):
        return ""
    allowed = f"ClusterQueue {name} allows at most {describe_seconds(limits.maximum)}"
    if limit is None:
        return f"the job must have a time limit, as {allowed}. Set one {_HOW}"
    return f"the job's time limit is {describe_seconds(limit)}, but {allowed}. Ask for less {_HOW}"


def task_limit(job_kind: JobKind, job: AnyJob) -> int | None:
    """The `--time` in the annotation counts only if the pods' deadline backs it."""
    deadline, submission = deadlines.task_deadline(job_kind, job), _submission(job_kind, job)
    if deadline is None or submission is None:
        return None
    seconds: int = submission.get("seconds", 0)
    return (
        seconds
        if seconds > 0 and 0 <= deadline - seconds <= deadlines.SCRIPT_ALLOWANCE
        else deadline
    )


def _submission(job_kind: JobKind, job: AnyJob) -> Json | None:
    """Returns what sbatch or a sweep has recorded on the Job, or None for any other job."""
    if job_kind.kind is not JOB or deadlines.retries_failed_pods(job):
        return None
    record: Json | None = parse_json(annotations_of(job).get(keys.SUBMISSION, ""), {"seconds": int})
    return record


def _set_limit(job_kind: JobKind, job: MutableAnyJob, old: AnyJob | None, seconds: int) -> None:
    """Does nothing where the limit could no longer take effect."""
    submission = _submission(job_kind, job)
    if submission is None:
        # The label must agree with a Workload that is prebuilt or admitted.
        is_free = old is None or job_kind.is_suspended(old) or max_execution_seconds(old) == seconds
        if is_free and not prebuilt_name(job):
            job["metadata"]["labels"] = {**labels_of(job), keys.MAX_EXECUTION_SECONDS: str(seconds)}
    elif old is None:
        # An older sbatch states its --time, and leaves it to the launcher alone.
        if (stated := submission.get("seconds", 0)) > 0:
            seconds = min(stated + deadlines.SCRIPT_ALLOWANCE, LONGEST_LIMIT)
        else:
            record = orjson.dumps(submission | {"seconds": seconds}).decode()
            job["metadata"]["annotations"][keys.SUBMISSION] = record
        job["spec"]["template"]["spec"]["activeDeadlineSeconds"] = seconds
