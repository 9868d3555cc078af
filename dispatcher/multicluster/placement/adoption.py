"""Adopts runs that are on a worker although the manager's record does not have them.

A manager that was restored has forgotten the attempts that began after its snapshot, and perhaps
the Workload itself. A run that Kueue's MultiKueue began is not on record either. Such a run is
adopted with its result, whether or not a restore was detected. If it is only our cache that is
behind, the compare-and-swap fails and nothing happens.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dispatcher.api import keys
from dispatcher.api.actions import Patch, update_status
from dispatcher.api.metadata.progress import decode_progress
from dispatcher.api.objects import annotations_of, is_deleting, key_of, uid_of
from dispatcher.api.placement import Winner
from dispatcher.api.types import AnyJob
from dispatcher.jobframework.workload.ownership import prebuilt_name
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.remote_objects import INHERITED, Remote, remotes_on
from dispatcher.multicluster.placement.racing import record_winner
from dispatcher.multicluster.placement.status_sync import mirrored
from dispatcher.multicluster.placement_update import PlacementUpdate
from dispatcher.multicluster.recovery.pending_cleanup import is_known_deleted

RESTORED = "Restored"


class Unrecorded(NamedTuple):
    """A job on a worker that the Workload's placement does not account for."""

    worker: str
    attempt: int
    job: AnyJob
    remote: Remote
    is_own: bool
    """False if it belongs to an earlier Workload of the same job, and so cannot be recorded."""

    @property
    def has_result(self) -> bool:
        return self.remote.has_result and not is_deleting(self.job)

    @property
    def remote_uid(self) -> str:
        return annotations_of(self.job).get(keys.COPY_UID) or uid_of(
            self.remote.workload or self.job
        )


def find_unrecorded(record: PlacementUpdate, recorded: Remote | None = None) -> Unrecorded | None:
    """Returns the unrecorded run that has a result, or else the latest one.

    `recorded` holds the winner's objects, if there is a winner.
    """
    found = _all_unrecorded(record, recorded)
    return max(found, key=lambda run: (run.has_result, run.is_own, run.attempt), default=None)


def _all_unrecorded(record: PlacementUpdate, recorded: Remote | None) -> Iterator[Unrecorded]:
    view, dispatch = record.view, record.dispatch
    winner = dispatch.placement.winner
    if dispatch.job_kind is None or dispatch.job is None or dispatch.is_over:
        return
    job_key = (dispatch.key[0], dispatch.job_name)
    accounted_for = winner.worker if winner and recorded and recorded.job else None
    for worker in view.workers.values():
        has_job_of_that_name = worker.cluster.store(dispatch.job_kind.kind).get(job_key) is not None
        if not (has_job_of_that_name and worker.healthy) or worker.name == accounted_for:
            continue
        remotes = remotes_on(view.settings, worker, dispatch.key, dispatch.uid)
        for (uid, attempt), remote in remotes.items():
            if remote.job is None:
                continue
            if uid != dispatch.uid and dispatch.is_chunk:
                counts = False
            elif uid != dispatch.uid:
                # Only a Workload that is named after its job's UID shows that it is the same job.
                counts = not (
                    winner
                    or prebuilt_name(dispatch.job)
                    or is_known_deleted(view, dispatch.key, uid)
                )
            elif attempt == INHERITED and (remote.workload is None or is_deleting(remote.job)):
                counts = False
            else:
                counts = not dispatch.placement.is_past(attempt)
            if counts:
                yield Unrecorded(worker.name, attempt, remote.job, remote, uid == dispatch.uid)


def take_result(record: PlacementUpdate, run: Unrecorded | None) -> bool:
    """Records the run's result, if it has one. A job with no quota gets it too."""
    if run is None or not run.has_result or run.attempt == INHERITED:
        return False
    dispatch, now = record.dispatch, record.now
    assert dispatch.job is not None and dispatch.job_kind is not None
    winner = Winner(run.worker, run.remote_uid, round(now, 3), stopping_since=round(now, 3))
    if run.is_own:
        _skip_to(record, run)
        dispatch.placement.winner = winner
        dispatch.placement.framework = dispatch.job_kind.framework
        dispatch.placement.job = dispatch.job_name
        record.history.begin(run.attempt, run.worker, now)
    elif ended := mirrored(dispatch, winner, run.remote, now):
        kind = dispatch.job_kind.kind
        named = {"uid": uid_of(ended), "annotations": {keys.CLUSTER: run.worker}}
        record.before += update_status(kind, dispatch.job, ended)
        record.before.append(Patch(kind, *key_of(ended), {"metadata": named}))
    dispatch.placement.unknown_fate = ""
    record.withdraw_race()
    return True


def adopt(record: PlacementUpdate, run: Unrecorded | None) -> bool:
    """Makes the run the Workload's current attempt. Returns whether there is such a run."""
    if run is None:
        return False
    if run.is_own:
        _skip_to(record, run)
        record_winner(
            record, run.worker, run.remote.workload or run.job, adopted_uid=run.remote_uid
        )
        assert record.dispatch.placement.winner is not None
        record.dispatch.placement.winner.offsets = _offsets_of(record.dispatch, run)
    else:
        record.withdraw_race()
        record.set_message(
            f"The job is already on worker {run.worker}, under an earlier Workload that the "
            "manager no longer has. Its result will be taken when it ends"
        )
    return True


def _offsets_of(dispatch: Dispatch, run: Unrecorded) -> dict[str, int]:
    """The counts from before the run. The manager's job may include some of the run's own."""
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None:
        return {}
    progress = decode_progress(annotations_of(run.job).get(keys.PROGRESS, "")) or {}
    carried = Counter({name: value for name, value in progress.items() if type(value) is int})
    others = Counter(job_kind.counter_offsets(job)) - Counter(job_kind.counter_offsets(run.job))
    return dict(carried | others)


def _skip_to(record: PlacementUpdate, run: Unrecorded) -> None:
    placement = record.dispatch.placement
    if placement.winner:
        message = f"attempt {run.attempt} was found on worker {run.worker}"
        record.history.end(placement.attempt, RESTORED, message, record.now)
        placement.unconfirmed.append((placement.winner.worker, placement.attempt))
    placement.winner, placement.attempt = None, run.attempt
