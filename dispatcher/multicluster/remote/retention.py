"""A finished job stays on its worker for a while, so that its pods' logs can still be read.

Only a job whose result the manager has recorded is kept or dropped here, and it holds no quota.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from dispatcher.api import keys
from dispatcher.api.actions import RequeueAfter, delete
from dispatcher.api.arrays.chunks import array_uid_of, read_record
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Key, annotations_of, is_deleting, key_of, status_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import AnyJob
from dispatcher.api.workloads import FINISHED
from dispatcher.integrations.kind import JobKind
from dispatcher.multicluster.core.chunks import array_of
from dispatcher.multicluster.core.remote_objects import (
    Remote,
    is_ours,
    manager_job_of,
    manager_key_of,
    run_of,
    workload_key,
)
from dispatcher.multicluster.core.settings import RetentionSettings
from dispatcher.multicluster.core.steps import SetAttemptState, Step
from dispatcher.multicluster.core.view import DispatchView, RunId, WorkerState
from dispatcher.multicluster.remote.withdraw import remove

_DELETIONS_AT_ONCE = 4


def retain(
    view: DispatchView, worker: WorkerState, key: Key, run: RunId, remote: Remote, now: float
) -> list[Step]:
    """Keeps a finished job and removes the rest of its attempt. Returns no steps for other jobs."""
    job, job_kind = remote.job, remote.job_kind
    if not view.settings.keep.retains_any or job is None or job_kind is None:
        return []
    until = _deadline(view, worker, job_kind, job, now)
    if until is None:
        return []
    state, outcome = worker.attempt_state(key, run), job_kind.outcome(job)
    latest = state.keep_until or now + _retention_seconds(
        view.settings.keep, bool(outcome and outcome.succeeded)
    )
    if until > latest and state.keep_until is None:
        # Its end lies in the future, by a worker's clock that runs ahead of ours.
        return [SetAttemptState(worker.name, key, run, replace(state, keep_until=latest))]
    until = min(until, latest)
    if until <= now:
        return []
    surplus = _surplus(view, worker)
    if any(stored.key == key_of(job) and kind is job_kind for kind, stored in surplus):
        return []
    # Each job that ends deletes the oldest ones, so that the limit holds between resyncs.
    oldest = ((kind, stored.load()) for kind, stored in surplus[:_DELETIONS_AT_ONCE])
    deletions = [
        delete(kind.kind, old) for kind, old in oldest if _deadline(view, worker, kind, old, now)
    ]
    return [
        RequeueAfter(until - now),
        *remove(worker, key, run, replace(remote, job=None)),
        *deletions,
    ]


def retained_until(
    manager: ClusterView, settings: RetentionSettings, job_kind: JobKind, job: AnyJob, now: float
) -> float | None:
    """Returns when the retention of the manager's job ends, or None if the job has not ended."""
    outcome = job_kind.outcome(job)
    if outcome is None:
        return None
    # The job's times are from its worker's clock, so they count only once its Workload is gone.
    if workload := manager.get(WORKLOAD, *workload_key(job_kind, job)):
        finished = find_condition(workload, FINISHED)
        ended = parse_time(finished["lastTransitionTime"]) if finished else now
    else:
        times = (
            condition.get("lastTransitionTime")
            for condition in status_of(job).get("conditions") or ()
        )
        ended = max(map(parse_time, filter(None, (job["metadata"]["creationTimestamp"], *times))))
    return ended + _retention_seconds(settings, outcome.succeeded)


def _retention_seconds(settings: RetentionSettings, succeeded: bool) -> float:
    return settings.succeeded_for if succeeded else settings.failed_for


def retaining_workers(view: DispatchView, deleted_job: AnyJob) -> list[tuple[str, Key]]:
    """Returns the worker that may still retain a deleted job, with the job's Workload key."""
    worker, job_kind = (
        annotations_of(deleted_job).get(keys.CLUSTER),
        view.settings.job_kind_of(deleted_job),
    )
    if view.settings.keep.retains_any and worker and job_kind:
        return [(worker, workload_key(job_kind, deleted_job))]
    return []


def _deadline(
    view: DispatchView, worker: WorkerState, job_kind: JobKind, remote: AnyJob, now: float
) -> float | None:
    """Returns when the remote job's retention ends. None unless its result is the recorded one."""
    if is_deleting(remote) or not job_kind.outcome(remote) or not is_ours(view.settings, remote):
        return None
    if array_uid_of(remote):
        return _deadline_of_chunk(view, job_kind, remote, now)
    job = manager_job_of(view.manager, job_kind, remote)
    if job is None or is_deleting(job) or annotations_of(job).get(keys.CLUSTER) != worker.name:
        return None
    return retained_until(view.manager, view.settings.keep, job_kind, job, now)


def _deadline_of_chunk(
    view: DispatchView, job_kind: JobKind, remote: AnyJob, now: float
) -> float | None:
    """A chunk's retention begins when its whole array ends."""
    array, key = array_of(view.manager, remote), manager_key_of(remote)
    record = view.manager.read(WORKLOAD, *key, read_record) if key else None
    if array is None or is_deleting(array) or record is None or not record.ran_to_its_end:
        return None
    if (record.uid, record.attempt) != run_of(remote):
        return None
    keep, outcome = view.settings.keep, job_kind.outcome(remote)
    until = retained_until(view.manager, keep, job_kind, array, now)
    return until or now + _retention_seconds(keep, bool(outcome and outcome.succeeded))


def _surplus(view: DispatchView, worker: WorkerState) -> list[tuple[JobKind, Stored]]:
    """Returns the finished jobs beyond the worker's limit, the earliest to end first."""
    stores = [(kind, worker.cluster.store(kind.kind)) for kind in view.settings.job_kinds]
    found = [(kind, store, store.keys_in(_by_ending(kind), "ended")) for kind, store in stores]
    excess = sum(len(ended) for *_, ended in found) - view.settings.keep.per_worker
    if excess <= 0:
        return []
    jobs = [(kind, job) for kind, store, ended in found for key in ended if (job := store.get(key))]
    return sorted(jobs, key=lambda job: int(job[1].resource_version))[:excess]


@cache
def _by_ending(job_kind: JobKind) -> Callable[[AnyJob], tuple[str, ...]]:
    """Returns the indexer of a kind's finished jobs. A store knows an index by its function."""
    return lambda job: ("ended",) if job_kind.outcome(job) and not is_deleting(job) else ()
