"""Closes a chunk of a spread array on its worker: its running tasks finish, and no more start.

The Job controller starts the lowest indexes first, so lowering `completions` to just above the
highest that has started takes away only tasks that have not. Kubernetes allows that edit only if
`parallelism` gets the same value, so the Job's true width moves to an annotation.
"""

from collections.abc import Sequence

from dispatcher.api import keys
from dispatcher.api.actions import Action, RequeueAfter, update
from dispatcher.api.arrays.chunks import read_assignment
from dispatcher.api.arrays.index_sets import IndexSet
from dispatcher.api.arrays.ledger import completed_of, failed_of
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import annotations_of, editable, is_deleting
from dispatcher.api.types import Job, Pod, Workload
from dispatcher.integrations.batch_job import POD_SET, BatchJob, pod_count
from dispatcher.integrations.pods import is_live
from dispatcher.integrations.tasks import cancelled_indexes
from dispatcher.jobframework.workload.ownership import is_controlled_by, runs_once

RECHECK_SECONDS = 1.0

_BATCH_JOB = BatchJob()


def must_close(job: Job, workload: Workload) -> bool:
    """Whether the manager has asked for it, and the Job still has tasks that wait for a pod."""
    if keys.CHUNK_CLOSING not in annotations_of(workload) or not runs_once(workload):
        return False
    if not is_controlled_by(workload, job) or keys.CHUNK_WIDTH in annotations_of(job):
        return False
    is_over = is_deleting(job) or _BATCH_JOB.is_ending(job)
    return not is_over and len(_unfinished(job)) > pod_count(job["spec"])


def close(job: Job, workload: Workload, pods: Sequence[Pod]) -> list[Action]:
    """`pods` must have been listed after `job` was read."""
    assignment, width = read_assignment(job), pod_count(job["spec"])
    if assignment is None:
        return []
    # With a pod missing, the Job controller may be creating the next one at this moment.
    if sum(is_live(pod) and not is_deleting(pod) for pod in pods) != width:
        return [RequeueAfter(RECHECK_SECONDS)]
    indexes = (annotations_of(pod).get(keys.COMPLETION_INDEX, "") for pod in pods)
    highest = max((int(index) for index in indexes if index.isdecimal()), default=0)
    cancelled = cancelled_indexes(job) | cancelled_indexes(workload)
    failed = failed_of(job) - IndexSet.of(cancelled & set(assignment.indexes))
    finished = (completed_of(job) | failed) & assignment.indexes
    fewest = next(
        (
            pods.get("minCount", 1)
            for pods in workload["spec"]["podSets"]
            if pods["name"] == POD_SET
        ),
        1,
    )
    end = max(highest + 1, finished.end, fewest)
    # A task that waits to be tried again would start beside the others, in quota that it lacks.
    if len(_unfinished(job) & IndexSet.below(end)) > width:
        return [RequeueAfter(RECHECK_SECONDS)]
    edited = editable(job)
    spec = edited["spec"]
    spec["completions"] = spec["parallelism"] = end
    if "maxFailedIndexes" in spec:
        spec["maxFailedIndexes"] = min(spec["maxFailedIndexes"], end)
    edited["metadata"]["annotations"][keys.CHUNK_WIDTH] = str(width)
    return update(JOB, job, edited)


def _unfinished(job: Job) -> IndexSet:
    return IndexSet.below(job["spec"].get("completions", 0)) - completed_of(job) - failed_of(job)
