"""What a restore, or the suspicion of one, means for a single job."""

from collections.abc import Iterable

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import read_ledger
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import LEASE
from dispatcher.api.objects import annotations_of
from dispatcher.api.placement import Winner
from dispatcher.api.types import AnyJob, MutableAnyJob, Object
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.recovery.restore_detection import (
    CLOCK_MARGIN,
    forgotten_stamps,
    is_behind,
    manager_restore,
    manager_stamps,
    worker_restore,
)


def is_in_doubt(view: DispatchView, dispatch: Dispatch) -> bool:
    """Whether the job came from the manager's snapshot, and has not been accounted for since."""
    restore, seen = manager_restore(view), dispatch.placement.restore_seen
    if dispatch.array and restore > seen:
        return is_array_in_doubt(view, dispatch.array, read_ledger(dispatch.array).restore_seen)
    return restore > seen and _created(dispatch.job or dispatch.workload) <= restore


def is_array_in_doubt(view: DispatchView, array: AnyJob, restore_seen: float) -> bool:
    """Whether a spread array came from the snapshot, so that any of its tasks may have run."""
    restore = manager_restore(view)
    return restore > restore_seen and _created(array) <= restore


def awaits_workers(view: DispatchView, dispatch: Dispatch) -> bool:
    """Whether a job that is in doubt may yet be found on a worker that is still connecting."""
    connecting = (worker.health.state == "connecting" for worker in view.workers.values())
    return is_in_doubt(view, dispatch) and any(connecting)


def may_have_run_unseen(view: DispatchView, dispatch: Dispatch, candidates: Iterable[str]) -> bool:
    """Whether a job older than this leader must wait until its workers' Leases have been read."""
    return may_be_unheard_of(view, dispatch.job or dispatch.workload, candidates)


def may_be_unheard_of(view: DispatchView, job: Object, candidates: Iterable[str]) -> bool:
    """As `may_have_run_unseen`, for a job that has no one Workload."""
    if _created(job) > view.leading_since + CLOCK_MARGIN:
        return False
    workers = map(view.worker, candidates)
    unheard = any(
        worker.health.state == "connecting" or _leases_not_synced(worker) for worker in workers
    )
    return unheard or bool(forgotten_stamps(view))


def may_be_restored(view: DispatchView, worker: WorkerState) -> bool:
    """Whether it is too early to tell why this worker lacks something."""
    has_stamps = worker.name in manager_stamps(view).workers
    return has_stamps and (_leases_not_synced(worker) or is_behind(view, worker))


def may_send_job(view: DispatchView, worker: WorkerState, winner: Winner) -> bool:
    """Whether no restore of the worker can have erased an earlier run of this attempt."""
    return worker_restore(view, worker) <= winner.restore_seen and not may_be_restored(view, worker)


def mark_job(view: DispatchView, worker: WorkerState, remote_job: MutableAnyJob) -> None:
    """Annotates a job that is about to be sent with the latest restore of each cluster."""
    restores = manager_restore(view), worker_restore(view, worker)
    annotations = remote_job["metadata"]["annotations"]
    annotations.pop(keys.RESTORES, None)
    if any(restores):
        annotations[keys.RESTORES] = "{},{}".format(*restores)


def was_brought_back(view: DispatchView, worker: WorkerState, remote_job: AnyJob) -> bool:
    """Whether a job with no Workload was deleted, and came back with its worker's backup.

    That is so if the worker has been restored since the job was sent, and the manager has not.
    """
    try:
        on_manager, on_worker = annotations_of(remote_job).get(keys.RESTORES, "0,0").split(",")
        sent_after = float(on_manager), float(on_worker)
    except ValueError:
        return False
    is_manager_intact = sent_after[0] == manager_restore(view) and not forgotten_stamps(view)
    return is_manager_intact and sent_after[1] < worker_restore(view, worker)


def _leases_not_synced(worker: WorkerState) -> bool:
    return worker.healthy and worker.catching_up and not worker.cluster.synced(LEASE)


def _created(obj: Object) -> float:
    return parse_time(obj["metadata"]["creationTimestamp"])
