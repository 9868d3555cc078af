"""The one path by which a job leaves its worker, whatever the cause.

`begin_stop` records that the winner must stop. The remote reconciler (`remote.withdraw`) stops it
and confirms that no pod is left. `abandon_attempt` then opens the next attempt, which lets the
quota be released.
"""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import update
from dispatcher.api.conditions import find_condition
from dispatcher.api.objects import annotations_of, editable, is_deleting, key_of, uid_of
from dispatcher.api.placement import Winner
from dispatcher.api.types import Workload
from dispatcher.api.workloads import EVICTED, FINISHED, is_active, is_evicted, is_finished
from dispatcher.jobframework.job.sync import OUT_OF_SYNC
from dispatcher.jobframework.workload.requeue import refund_execution_time
from dispatcher.multicluster.clusters.members import member
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.remote_objects import INHERITED, Remote, is_altered
from dispatcher.multicluster.core.steps import DelayNextMove, RecordRewrite, confirm_current
from dispatcher.multicluster.core.view import DispatchView, Fault, WorkerState
from dispatcher.multicluster.fencing.fence_agent import FENCED
from dispatcher.multicluster.placement_update import PlacementUpdate
from dispatcher.multicluster.propagation.resources import SNAPSHOT_LOST
from dispatcher.multicluster.rejection.backoff import reject
from dispatcher.multicluster.rejection.preview import REWRITTEN, describe_rewrite, judge_rewrite
from dispatcher.multicluster.rejection.verdicts import read_rejection
from dispatcher.multicluster.storage.ties import untie_if_unused

_FAILURES_UNTIL_REJECTED = 7
"""A worker that fails a job this often rejects it. By default that takes about half a minute."""


@dataclass(frozen=True, slots=True)
class Loss:
    """Why a job must leave its worker, and what that means for the worker's later chances."""

    fault: Fault
    workers_failure: bool = False
    """Whether it counts towards backing off the worker. An eviction does not."""
    rejects: bool = False
    """The worker cannot run this job, so it is left out of the next races."""
    never_started: bool = False


def find_loss(
    view: DispatchView, dispatch: Dispatch, winner: Winner, worker: WorkerState, remote: Remote
) -> Loss | None:
    """Returns why the job must leave its winner, or None if it may stay."""
    if fault := dispatch.why_withdrawn():
        return Loss(fault)
    if dispatch.check and dispatch.check["state"] != "Ready":
        # A stock Kueue can evict and reserve again before we look.
        return Loss(Fault("Evicted", "evicted on the manager"))
    if not worker.healthy:
        return None
    if remote.job and is_deleting(remote.job):
        return Loss(Fault("RemoteDeleted", "the job was deleted on the worker"), True)
    if remote.has_result:
        return None
    if fault := worker.attempt_state(dispatch.key, dispatch.run).fault:
        return Loss(fault, True)
    if remote.workload and uid_of(remote.workload) == winner.remote_uid:
        rejection = _rejection(view, dispatch, worker, remote, remote.workload)
        return rejection or _loss_of_remote_workload(dispatch, remote.workload)
    # That the cache lacks something proves nothing; the remote reconciler checks by a live read.
    return None


def _rejection(
    view: DispatchView,
    dispatch: Dispatch,
    worker: WorkerState,
    remote: Remote,
    remote_workload: Workload,
) -> Loss | None:
    if not is_finished(remote_workload):
        found = read_rejection(
            remote_workload, worker.attempt_state(dispatch.key, dispatch.run).start
        )
        if found is None:
            return None
        return Loss(found.fault, True, rejects=True, never_started=found.never_started)
    if (find_condition(remote_workload, FINISHED) or {})["reason"] != OUT_OF_SYNC:
        return None
    if (
        remote.job
        and remote.job_kind
        and (changes := describe_rewrite(remote.job_kind, remote.job, remote_workload))
    ):
        fault, is_final = judge_rewrite(view, worker, remote_workload, changes)
        return Loss(fault, True, rejects=is_final, never_started=remote.is_unstarted)
    return None


def _loss_of_remote_workload(dispatch: Dispatch, remote_workload: Workload) -> Loss | None:
    if is_finished(remote_workload):
        finished = find_condition(remote_workload, FINISHED) or {}
        if finished["reason"] in ("Succeeded", "Failed"):
            return None  # The job's own ending is on its way.
        message = f"the worker would not run the job ({finished['reason']}): {finished['message']}"
        return Loss(Fault("RemoteRefused", message), True)
    if FENCED in annotations_of(remote_workload):
        return Loss(Fault("Fenced", "the worker stopped the job when the manager's Lease lapsed"))
    if is_evicted(remote_workload):
        evicted = find_condition(remote_workload, EVICTED) or {}
        message = f"evicted on the worker ({evicted['reason']}): {evicted['message']}"
        return Loss(Fault("EvictedOnWorker", message))
    if not is_active(remote_workload):
        return Loss(Fault("EvictedOnWorker", "the Workload was deactivated on the worker"))
    if is_deleting(remote_workload):
        return Loss(Fault("RemoteDeleted", "the Workload was deleted on the worker"), True)
    if dispatch.placement.attempt != INHERITED and is_altered(dispatch, remote_workload):
        return Loss(Fault("RemoteAltered", "the Workload was changed on the worker"), True)
    return None


def begin_stop(record: PlacementUpdate, winner: Winner, loss: Loss) -> None:
    """Records that the winner must stop, and has the Workload evicted and queued again."""
    dispatch, now = record.dispatch, record.now
    placement = dispatch.placement
    winner.stopping_since = round(now, 3)
    record.before[:0] = untie_if_unused(
        record.view, dispatch, winner, never_started=loss.never_started
    )
    if loss.never_started and record.view.settings.admits:
        refund_execution_time(dispatch.workload, now)
    if not loss.workers_failure:
        placement.rejected_since = None
    if loss.fault.reason == REWRITTEN:
        record.before.append(RecordRewrite(winner.worker, dispatch.key[0], now))
    if loss.fault.reason == SNAPSHOT_LOST:
        placement.propagated = {}
    record.withdraw_race()
    record.history.end(placement.attempt, loss.fault.reason, loss.fault.message, now)
    message = f"Leaving worker {winner.worker}: {loss.fault.message}"
    if loss.workers_failure:
        failures = placement.failures.pop(winner.worker, (0, 0.0))[0] + 1
        backoff = record.view.settings.backoff(failures)
        if loss.rejects or failures >= _FAILURES_UNTIL_REJECTED:
            reject(record, winner.worker, loss.fault.message)
            backoff = 0.0
        placement.failures[winner.worker] = (failures, round(now + backoff, 3) if backoff else 0.0)
    # `Retry` has the Workload evicted and queued again, by us or by a stock Kueue.
    still_admitted = dispatch.check and dispatch.check["state"] == "Ready"
    record.set_message(
        message, "Retry" if still_admitted and not dispatch.why_withdrawn() else None
    )
    if not dispatch.is_over:
        record.emit_event(loss.fault.reason, message, warning=loss.workers_failure)


def abandon_attempt(record: PlacementUpdate, *, stop_confirmed: bool) -> None:
    """Clears the winner and opens the next attempt. An unconfirmed stop is left to clean up."""
    dispatch = record.dispatch
    placement = dispatch.placement
    if placement.winner and not stop_confirmed:
        placement.unconfirmed.append((placement.winner.worker, placement.attempt))
    placement.winner = None
    placement.attempt += 1
    if record.view.settings.admits:
        dispatch.workload["status"].pop("reclaimablePods", None)
    if dispatch.job and dispatch.job_kind and not (dispatch.is_over or dispatch.is_chunk):
        # This compare-and-swap proves that the job has no result, and fails one still on its way.
        job = editable(dispatch.job)
        annotations = job["metadata"].setdefault("annotations", {})
        if not record.view.settings.admits:  # Otherwise the job controller removes it.
            annotations.pop(keys.CLUSTER, None)
        annotations[keys.ATTEMPT] = str(placement.attempt)
        record.before += update(dispatch.job_kind.kind, dispatch.job, job) or [
            confirm_current(dispatch.job_kind.kind, key_of(job), job)
        ]


def move_if_drained(record: PlacementUpdate, winner: Winner, remote: Remote) -> bool:
    """Stops a job after its worker's drain deadline, a few a minute. Returns whether it did."""
    view, now = record.view, record.now
    maintenance = member(view.manager, winner.worker).maintenance
    if maintenance is None or maintenance.drain_at is None or remote.has_result:
        return False
    if (due := max(maintenance.drain_at, view.next_move_at)) > now:
        record.requeue_after(due - now)
        return False
    record.before.append(DelayNextMove(now + 60 / view.settings.placing.drain_moves_per_minute))
    begin_stop(record, winner, Loss(Fault("Drained", f"it is {maintenance}")))
    return True
