"""Holds a job for an administrator when a restore has left it unknown whether the job has run.

For the manager and for the winner, the record names the latest restore after which the job was
accounted for: it was seen on a worker, placed again, or released. After a later restore, a job that
no worker has may have run already.
"""

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import read_ledger
from dispatcher.api.objects import annotations_of, is_deleting
from dispatcher.api.placement import AFTER_RESTORE, Winner
from dispatcher.api.workloads import is_active
from dispatcher.multicluster.core.remote_objects import Remote
from dispatcher.multicluster.core.view import Fault, WorkerState
from dispatcher.multicluster.placement.adoption import RESTORED, Unrecorded
from dispatcher.multicluster.placement.parking import park
from dispatcher.multicluster.placement_update import PlacementUpdate
from dispatcher.multicluster.recovery.restore_detection import manager_restore, worker_restore
from dispatcher.multicluster.recovery.restore_guards import (
    awaits_workers,
    is_array_in_doubt,
    is_in_doubt,
)
from dispatcher.multicluster.recovery.retry import Loss

UNKNOWN_FATE = "UnknownFate"
MANAGER = "the manager's cluster"


def check_winner(
    record: PlacementUpdate, winner: Winner, worker: WorkerState, remote: Remote
) -> Loss | None:
    """Returns the loss of this placement, if a restore has left its worker without the job."""
    view, placement = record.view, record.dispatch.placement
    if not worker.healthy or record.dispatch.is_over:
        return None
    restore, in_doubt = worker_restore(view, worker), is_in_doubt(view, record.dispatch)
    if remote.job is not None and not is_deleting(remote.job):
        if record.dispatch.is_chunk and restore > winner.restore_seen and not remote.has_result:
            # Its Job has forgotten the tasks that finished after the snapshot.
            placement.unknown_fate = f"worker {worker.name}"
            return Loss(Fault(RESTORED, f"worker {worker.name} was restored from a backup"))
        winner.restore_seen = max(winner.restore_seen, restore)
        if in_doubt:
            placement.restore_seen = manager_restore(view)
        return None
    if restore > winner.restore_seen:
        placement.unknown_fate = f"worker {worker.name}"
    elif in_doubt:
        placement.unknown_fate = MANAGER
    else:
        return None
    message = f"{placement.unknown_fate} was restored from a backup, and the job is not there"
    return Loss(Fault(RESTORED, message))


def hold_if_fate_unknown(record: PlacementUpdate, run: Unrecorded | None) -> bool:
    """Holds or releases a Workload that has no winner, and returns whether it is held."""
    view, dispatch = record.view, record.dispatch
    placement = dispatch.placement
    released = annotations_of(dispatch.workload).get(keys.RELEASE) == AFTER_RESTORE
    if dispatch.array and placement.unknown_fate in ("", MANAGER):
        # Any of the array's tasks may have run, so the release is recorded in its ledger.
        seen = read_ledger(dispatch.array).restore_seen
        in_doubt = is_array_in_doubt(view, dispatch.array, seen) and not (run and run.is_own)
        if in_doubt and awaits_workers(view, dispatch) and not placement.unknown_fate:
            return True
        placement.unknown_fate = MANAGER if in_doubt else ""
    elif placement.unknown_fate and released:
        placement.unknown_fate, placement.restore_seen = "", manager_restore(view)
    elif run and not is_deleting(run.job):
        placement.unknown_fate = ""
    elif awaits_workers(view, dispatch) and not placement.unknown_fate:
        return True
    elif is_in_doubt(view, dispatch):
        placement.unknown_fate = MANAGER
    if not placement.unknown_fate:
        return False
    message = (
        f"The job is held, because {placement.unknown_fate} was restored from a backup and no "
        "worker in reach has the job. It may have run already. If it has, delete it. "
        "If not, an administrator can release it: kfleet cluster restored"
    )
    if dispatch.is_chunk:
        message = (
            f"Tasks are held, because {placement.unknown_fate} was restored from a backup and some "
            "may have finished unseen. If they have, cancel them. An administrator can release the "
            "rest: kfleet cluster restored"
        )
    if is_active(dispatch.workload):
        dispatch.workload.setdefault("status", {})  # Admission may not have seen it yet.
        park(record, UNKNOWN_FATE, message, {})
    return True
