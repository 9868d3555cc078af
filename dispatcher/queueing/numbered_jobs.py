"""The controller for Jobs with a Slurm job number: their dependencies, and `scancel` requests."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, POD, WORKLOAD
from dispatcher.api.objects import Key, controller_of, key_of, uid_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import Job, Pod
from dispatcher.controller.declaration import Controller, Watch
from dispatcher.controller.executor import ListObjects, Operation, Pause
from dispatcher.jobframework.job import cancellation, dependencies
from dispatcher.jobframework.workload.ownership import is_remote

# Most jobs have none of these, and are passed over without being parsed.
_MARKS = tuple(key.encode() for key in (keys.JOB_NUMBER, keys.DEPENDENCY, keys.AWAITED_FINALIZER))
_CANCELLED_INDEXES = keys.CANCELLED_INDEXES.encode()
_CACHE_LAG = 1.0


def numbered_jobs_controller(view: ClusterView, *, admits: bool) -> Controller[Key]:
    """`admits` is false when a stock Kueue admits this cluster's jobs."""
    return Controller(
        "numbered-jobs",
        partial(_decide, view, admits),
        [Watch(JOB, partial(_job_changed, view)), Watch(WORKLOAD, _workload_changed)],
    )


def _decide(view: ClusterView, admits: bool, key: Key, now: float) -> Sequence[Operation]:
    job = view.get(JOB, *key)
    if job is None:
        return []
    actions = [] if is_remote(job) else dependencies.decide(view, job)
    if not actions and (indexes := cancellation.indexes_to_cancel(view, job)):
        return [_with_pods(job, partial(_cancel_tasks, job, indexes))]
    if actions or is_remote(job):
        return actions
    requested = cancellation.follow_requests(job, now)
    return requested or cancellation.expire(job, now, holds_work=admits)


def _cancel_tasks(job: Job, indexes: set[int], pods: list[Pod]) -> list[Operation]:
    # Waiting tasks are skipped first, or they would take the places of those that are stopped.
    skipping = cancellation.skip_indexes(job, pods, indexes)
    actions: list[Operation] = [*skipping, *cancellation.stop_pods(pods, indexes)]
    if skipping:
        # The Job controller may have started one of them from its cache meanwhile.
        stop_again = _with_pods(job, lambda later: cancellation.stop_pods(later, indexes))
        actions += [Pause(_CACHE_LAG), stop_again]
    return actions


def _with_pods(job: Job, then: Callable[[list[Pod]], Sequence[Operation]]) -> ListObjects:
    selector = f"batch.kubernetes.io/controller-uid={uid_of(job)}"
    return ListObjects(POD, key_of(job)[0], selector, then)


def _job_changed(view: ClusterView, old: Stored | None, new: Stored | None) -> Iterator[Key]:
    """Yields the job, the jobs that depend on it, and the jobs that it depends on."""
    jobs = view.store(JOB)
    for stored in (old, new):
        if stored and any(mark in stored.raw for mark in _MARKS):
            yield stored.key
            if not is_remote(job := stored.load()):
                for number in dependencies.by_number(job):
                    yield from jobs.keys_in(dependencies.by_awaited, number)
                for number in dependencies.by_awaited(job):
                    yield from jobs.keys_in(dependencies.by_number, number)


def _workload_changed(_: Stored | None, new: Stored | None) -> Iterator[Key]:
    if new and _CANCELLED_INDEXES in new.raw and (owner := controller_of(new.load())):
        yield new.key[0], owner["name"]
