"""Reconciles one spread array: its Job first, and then its Workloads.

A write to a Workload may rest on what the Job has recorded. So it follows the Job's own write, or
else a live read which shows that the cached Job is current.
"""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import Patch, RequeueAfter, event
from dispatcher.api.arrays.ledger import (
    SPREAD,
    UnreadableLedgerError,
    asks_to_spread,
    is_spread,
    read_ledger,
)
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import Key, is_deleting
from dispatcher.jobframework.settings import Settings
from dispatcher.multicluster.arrays import (
    assignment,
    eligibility,
    endings,
    progress,
    status,
    workloads,
)
from dispatcher.multicluster.arrays.array import Array
from dispatcher.multicluster.core.chunks import BATCH_JOB
from dispatcher.multicluster.core.steps import Step, confirm_current
from dispatcher.multicluster.core.view import DispatchView

_RECHECK_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class ReconcileOnWorker:
    """Has the remote reconciler look at a chunk that no Workload leads it to."""

    worker: str
    key: Key


def decide_array(
    view: DispatchView, settings: Settings, key: Key, now: float
) -> list[Step | ReconcileOnWorker]:
    job = view.manager.get(JOB, *key)
    if job is None or is_deleting(job) or BATCH_JOB.managed_by(job) != keys.DISPATCH_CONTROLLER:
        return []
    if not is_spread(job):
        is_undecided = asks_to_spread(job) and find_condition(job, SPREAD) is None
        return [*eligibility.choose(view, job, now)] if is_undecided else []
    try:
        array = Array(view, job, read_ledger(job), now)
    except UnreadableLedgerError as error:
        message = f"The {SPREAD} condition cannot be read ({error}), so no task is started"
        return [event(JOB, job, "UnreadableLedger", message, warning=True)]
    if BATCH_JOB.outcome(job):
        retiring = [step for member in array.members for step in workloads.retire(array, member)]
        return [confirm_current(JOB, key, job), *retiring] if retiring else []
    if keeping_whole := eligibility.keep_whole_if_queued(view, job, now):
        return [*keeping_whole]
    suspension = status.follow_suspension(array)
    if any(isinstance(action, Patch) for action in suspension):
        return [*suspension]
    if keeping_whole := eligibility.keep_whole_without_agents(array):
        return [*keeping_whole]
    steps = _advance(array, settings, key)
    return [*suspension, *_later_checks(array), *steps]


def _advance(array: Array, settings: Settings, key: Key) -> list[Step]:
    job_hash = array.view.manager.read(JOB, *key, workloads.hash_for_chunks) or ""
    progress.merge_reports(array)
    if not BATCH_JOB.is_ending(array.job):
        array.ending = endings.find_ending(array)
    progress.remove_ended(array)
    if not (BATCH_JOB.is_ending(array.job) or array.ending):
        progress.skip_cancelled(array)
    is_out_of_time = array.time_left is not None and array.time_left <= 0
    if not (array.why_stopped or is_out_of_time):
        assignment.assign(array, job_hash)
        assignment.close_chunks(array)

    retiring, asking = workloads.ask_for_room(array, settings, job_hash)
    ending = workloads.keep_paused(array, settings, job_hash)
    ending += [*workloads.finish_recorded(array), *workloads.stop_chunks(array), *retiring]
    if is_out_of_time and not (ending or array.why_stopped):
        ending = workloads.limit_execution(array)
    array.is_urgent |= bool(ending)
    writing = status.write_status(array)
    if any(isinstance(action, Patch) for action in writing):
        return [*array.before, *writing, *ending, *asking]
    guard = [confirm_current(JOB, key, array.job)] if ending else []
    return [*writing, *guard, *ending, *asking]


def _later_checks(array: Array) -> list[Step | ReconcileOnWorker]:
    """Returns what brings the next decision about, where no change to an object would."""
    steps: list[Step | ReconcileOnWorker] = []
    unattended = progress.unattended(array)
    for chunk in unattended:
        steps.append(ReconcileOnWorker(chunk.worker, (array.namespace, chunk.workload)))
        if array.view.worker(chunk.worker).health.state == "lost":
            message = (
                f"Worker {chunk.worker} is lost, and holds tasks whose Workload is gone. If its "
                f"pods are known to be gone, annotate the job with {keys.RELEASE}={chunk.worker}"
            )
            steps.append(event(JOB, array.job, "WorkerLost", message, warning=True))
    has_winner = any(map(assignment.has_won, array.idle_members()))
    if unattended or has_winner or assignment.closable_chunks(array):
        steps.append(RequeueAfter(_RECHECK_SECONDS))
    deadline = array.job["spec"].get("activeDeadlineSeconds")
    limits = (None if deadline is None else deadline - array.elapsed, array.time_left)
    if array.elapsed:
        steps += [RequeueAfter(left) for left in limits if left is not None and left > 0]
    return steps
