"""Decides whether a Job that asks to be spread is spread, or runs whole on one worker.

The Job gets no Workload until its `kfleet.io/Spread` condition says which. The condition can turn
from True to False before the first chunk, or after a rollback of the manager, and never back.
"""

from dispatcher.api import keys
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.metadata.claims import declaration, declaring_objects
from dispatcher.api.objects import annotations_of, key_of
from dispatcher.api.placement import UnreadablePlacementError
from dispatcher.api.reasons import Code, find_cause
from dispatcher.api.types import Job
from dispatcher.integrations.references import mounted_storage
from dispatcher.jobframework.job.holds import why_held
from dispatcher.jobframework.policy.spreading import spread_problems
from dispatcher.jobframework.workload.ownership import is_controlled_by, queue_name, workload_name
from dispatcher.multicluster.arrays import status
from dispatcher.multicluster.arrays.array import Array
from dispatcher.multicluster.arrays.assignment import awaits_workers
from dispatcher.multicluster.core.chunks import BATCH_JOB
from dispatcher.multicluster.core.dispatch import load_dispatch
from dispatcher.multicluster.core.steps import Step, confirm_current
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.nomination.candidates import find_candidates
from dispatcher.multicluster.recovery.restore_guards import is_array_in_doubt

_WHOLE = "The array is not spread, and runs on one worker, because"


def choose(view: DispatchView, job: Job, now: float) -> list[Step]:
    """Returns the write that adds the condition, once the Job is ready to be queued."""
    whole = key_of(job)[0], workload_name(BATCH_JOB, job)
    if BATCH_JOB.outcome(job):
        return []
    if not view.settings.admits:
        return [*status.keep_whole(job, f"{_WHOLE} a stock Kueue admits the manager's jobs", now)]
    if keeping := keep_whole_if_queued(view, job, now):
        return keeping
    has_run = keys.ADDED_AT_START in annotations_of(job) or BATCH_JOB.has_pods(job)
    if why_held(job) or has_run or not BATCH_JOB.is_suspended(job):
        return []
    if why := _obstacle(view, job):
        return [*status.keep_whole(job, f"{_WHOLE} {why}", now)]
    return [confirm_current(WORKLOAD, whole, None), *status.begin_spreading(job, now)]


def keep_whole_if_queued(view: DispatchView, job: Job, now: float) -> list[Step]:
    """Leaves the Job to its one Workload, if a manager that knew no better has given it one."""
    whole = view.manager.get(WORKLOAD, key_of(job)[0], workload_name(BATCH_JOB, job))
    if whole is None or not is_controlled_by(whole, job):
        return []
    why = f"{_WHOLE} it was queued by a manager that could not spread it"
    return [*status.keep_whole(job, why, now)]


def _obstacle(view: DispatchView, job: Job) -> str:
    if problems := spread_problems(job):
        return f"of {problems[0]}"
    sources = declaring_objects(view.manager, key_of(job)[0], job, queue_name(job))
    for storage in mounted_storage([job["spec"]["template"]]):
        if not declaration(storage, sources):
            return (
                f"it mounts {storage}, which is declared neither shared ({keys.SHARED_STORAGE}) "
                f"nor scratch ({keys.SCRATCH_STORAGE})"
            )
    return ""


def keep_whole_without_agents(array: Array) -> list[Step]:
    """Gives up spreading if only workers without an agent could run the array's first chunk."""
    view = array.view
    if array.stored.last or array.chunks or array.remotes or not array.members:
        return []
    # After a restore, it may have chunks that the ledger has forgotten.
    if awaits_workers(array) or is_array_in_doubt(view, array.job, array.restore_seen):
        return []
    try:
        dispatch = load_dispatch(view, array.workload(array.members[0].name))
    except UnreadablePlacementError:
        return []
    if dispatch is None:
        return []
    candidates = find_candidates(view, dispatch)
    if any(view.worker(name).health.state != "lost" for name in candidates.possible):
        return []
    if not any(find_cause(why, Code.NO_AGENT_FOR_CHUNKS) for why in candidates.ruled_out.values()):
        return []
    why = f"{_WHOLE} no kfleet agent admits jobs on the workers that could run it"
    return [*status.keep_whole(array.job, why, array.now)]
