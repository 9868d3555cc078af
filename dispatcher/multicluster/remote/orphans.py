"""Collects remote objects that no Workload on the manager accounts for.

A running job is stopped only if its Workload is known to have been deleted, or the job has been
placed again. A manager that was restored from a backup has never heard of the newer jobs, and must
let them finish. If it still has the job, the result stays on the worker until it has been taken.
"""

from dataclasses import replace

from dispatcher.api.actions import RequeueAfter
from dispatcher.api.arrays.chunks import array_uid_of
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Key, controller_of, is_deleting
from dispatcher.api.types import Job, Workload
from dispatcher.api.workloads import is_placed
from dispatcher.jobframework.workload.ownership import prebuilt_name
from dispatcher.multicluster.core.chunks import (
    RECORD_RECHECK,
    array_of,
    is_recorded,
    open_chunks,
    why_halted,
)
from dispatcher.multicluster.core.remote_objects import (
    PROPAGATED_KINDS,
    Remote,
    manager_job_of,
    manager_key_of,
    run_labels,
)
from dispatcher.multicluster.core.steps import ConfirmGone, SetAttemptState, Step, confirm_current
from dispatcher.multicluster.core.view import DispatchView, RunId, WorkerState
from dispatcher.multicluster.recovery.pending_cleanup import is_known_deleted
from dispatcher.multicluster.recovery.restore_guards import was_brought_back
from dispatcher.multicluster.remote.withdraw import remove


def collect_orphan(
    view: DispatchView,
    worker: WorkerState,
    key: Key,
    run: RunId,
    remote: Remote,
    same_name: Workload | None,
    now: float,
) -> list[Step]:
    """Removes an attempt whose Workload is gone, unless its job must be left to run.

    `same_name` is the Workload, with another UID, that the manager now has under this name.
    """
    has_result_to_take = _has_result_to_take(view, remote)
    chunk = remote.job if remote.job and array_uid_of(remote.job) else None
    if (remote.may_be_running or has_result_to_take) and not (
        is_known_deleted(view, key, run[0])
        or (_is_unwanted_chunk(view, chunk) if chunk else _runs_again(same_name))
        or was_brought_back(view, worker, remote.job or {})
    ):
        state, limit = worker.attempt_state(key, run), view.settings.stop_unknown_jobs_after
        if state.unknown_since is None:
            confirm = confirm_current(WORKLOAD, key, same_name)
            return [
                confirm,
                SetAttemptState(worker.name, key, run, replace(state, unknown_since=now)),
            ]
        if limit is None or has_result_to_take:
            return []
        if (remaining := state.unknown_since + limit - now) > 0:
            return [RequeueAfter(remaining)]
    steps = remove(worker, key, run, remote)
    if not steps:
        return []
    is_listed = chunk and any(listed.run == run for listed in open_chunks(view.manager, key))
    if chunk and is_listed and not is_recorded(array_of(view.manager, chunk), chunk):
        return [RequeueAfter(RECORD_RECHECK)]
    return [
        confirm_current(WORKLOAD, key, same_name),
        *confirm_no_job(view, key, run, remote),
        *steps,
    ]


def _has_result_to_take(view: DispatchView, remote: Remote) -> bool:
    if remote.job is None or remote.job_kind is None or not remote.has_result:
        return False
    job = manager_job_of(view.manager, remote.job_kind, remote.job)
    return job is not None and not (
        is_deleting(job) or prebuilt_name(job) or remote.job_kind.outcome(job)
    )


def _is_unwanted_chunk(view: DispatchView, remote_job: Job) -> bool:
    """Whether the chunk's array has been deleted, has ended or is held."""
    array = array_of(view.manager, remote_job)
    if array is None:
        return array_uid_of(remote_job) in view.seen_deleted
    return is_deleting(array) or bool(why_halted(array))


def _runs_again(same_name: Workload | None) -> bool:
    """Whether the job is placed again. A Workload's name comes from its job's UID."""
    return same_name is not None and is_placed(same_name)


def confirm_no_job(view: DispatchView, key: Key, run: RunId, remote: Remote) -> list[Step]:
    """Guards against a stale cache: a claimed remote Workload has a job, seen or not."""
    owner = controller_of(remote.workload) if remote.workload and remote.job is None else None
    job_kind = view.settings.job_kind_of(owner)
    if owner is None or job_kind is None:
        return []
    return [ConfirmGone(job_kind.kind, (key[0], owner["name"]), run_labels(run))]


def keys_on(view: DispatchView, worker: WorkerState) -> set[Key]:
    """Returns the keys of the manager's Workloads that have objects or state on this worker."""
    found = set(worker.attempts)
    for kind in (
        WORKLOAD,
        *PROPAGATED_KINDS,
        *(job_kind.kind for job_kind in view.settings.job_kinds),
    ):
        found.update(
            key for obj in worker.cluster.store(kind) if (key := manager_key_of(obj.load()))
        )
    return found


def count_unknown_jobs(worker: WorkerState) -> int:
    return sum(
        state.unknown_since is not None
        for attempts in worker.attempts.values()
        for state in attempts.values()
    )
