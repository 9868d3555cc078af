"""Releases a job when those that it waits for have ended.

What is learnt of an earlier job is written on the job that waits. Until then a finalizer keeps
the earlier one, so its result is known even if it is deleted while no controller is watching.
"""

from contextlib import suppress

from dispatcher.api import keys
from dispatcher.api.actions import Action, event, update, update_finalizer
from dispatcher.api.formats.dependency import Awaited, Dependency, parse_dependency
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.metadata.claims import covers, unshared
from dispatcher.api.objects import (
    annotations_of,
    editable,
    is_deleting,
    key_of,
)
from dispatcher.api.reports.history import read_history
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Job, MutableJob
from dispatcher.integrations import tasks
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.integrations.references import mounted_storage, written_storage
from dispatcher.jobframework.edits import set_annotation
from dispatcher.jobframework.job.holds import DependencyState, is_cancelled, read_dependency_state
from dispatcher.jobframework.workload.ownership import queue_name, workload_name

_BATCH_JOB = BatchJob()
_UNKNOWN = "was deleted before its result was known"
_SATISFIED_BY = {
    "afterok": ("succeeded",),
    "afternotok": ("failed", "was cancelled"),
    "afterany": ("succeeded", "failed", "was cancelled", _UNKNOWN),
}
_MAX_SHOWN = 5


def by_number(job: Job) -> tuple[str, ...]:
    number = tasks.number_of(job)
    return () if number is None else (f"{key_of(job)[0]}/{number}",)


def by_awaited(job: Job) -> set[str]:
    """Indexes a job under each one of which it has yet to hear, in the form of `by_number`."""
    if not _is_undecided(job):
        return set()
    ended = read_dependency_state(job).ended
    with suppress(ValueError):
        conditions = parse_dependency(annotations_of(job)[keys.DEPENDENCY]).conditions
        return {
            f"{key_of(job)[0]}/{condition.job}"
            for condition in conditions
            if condition.target not in ended
        }
    return set()


def decide(view: ClusterView, job: Job) -> list[Action]:
    return _keep_while_awaited(view, job) or _follow_dependency(view, job)


def _keep_while_awaited(view: ClusterView, job: Job) -> list[Action]:
    awaited = any(view.store(JOB).keys_in(by_awaited, value) for value in by_number(job))
    if awaited and is_deleting(job):
        return []  # The API server accepts no new finalizer on an object that is being deleted.
    return update_finalizer(JOB, job, keys.AWAITED_FINALIZER, awaited)


def _follow_dependency(view: ClusterView, job: Job) -> list[Action]:
    if not _is_undecided(job):
        return []
    state, edited = read_dependency_state(job), editable(job)
    try:
        dependency = parse_dependency(annotations_of(job)[keys.DEPENDENCY])
    except ValueError as error:
        state.verdict, state.message = "never", f"The job's dependency cannot be read: {error}"
    else:
        for awaited in dependency.conditions:
            if awaited.target not in state.ended:
                _observe(view, job, awaited, state)
        _judge(dependency, state)
    if state.verdict == "met":
        _send_to_storage(edited, state)
    set_annotation(edited, keys.DEPENDENCY_STATE, state.encode())
    actions = update(JOB, job, edited)
    if state.verdict == "never":
        actions.append(event(JOB, job, "DependencyNeverSatisfied", state.message, warning=True))
    return actions


def _is_undecided(job: Job) -> bool:
    if keys.DEPENDENCY not in annotations_of(job) or is_cancelled(job) or is_deleting(job):
        return False
    return read_dependency_state(job).verdict == "waiting"


def _observe(view: ClusterView, job: Job, awaited: Awaited, state: DependencyState) -> None:
    # It was made before this job, and both come through one watch: if it is absent, it is gone.
    found = view.find(JOB, by_number, f"{key_of(job)[0]}/{awaited.job}")
    if not found:
        state.ended[awaited.target] = _UNKNOWN
        return
    earlier = min(found, key=lambda candidate: candidate["metadata"]["creationTimestamp"])
    if _shares_storage(view, earlier, job) and (worker := _worker_of(view, earlier)):
        state.holders[str(awaited.job)] = worker
    if result := _result(earlier, awaited.task):
        state.ended[awaited.target] = result


def _result(job: Job, task: int | None) -> str:
    if task is not None and task in (ids := tasks.task_ids(job)):
        if ids.index(task) in tasks.completed_indexes(job):
            return "succeeded"
        if ids.index(task) in tasks.failed_indexes(job):
            return "failed"
    if outcome := _BATCH_JOB.outcome(job):
        return "succeeded" if outcome.succeeded else "failed"
    stopped = _BATCH_JOB.is_suspended(job) and not _BATCH_JOB.has_pods(job)
    return "was cancelled" if is_deleting(job) or (is_cancelled(job) and stopped) else ""


def _judge(dependency: Dependency, state: DependencyState) -> None:
    open_ = [
        condition for condition in dependency.conditions if condition.target not in state.ended
    ]
    ended = [condition for condition in dependency.conditions if condition.target in state.ended]
    broken = [
        condition
        for condition in ended
        if state.ended[condition.target] not in _SATISFIED_BY[condition.type]
    ]
    if dependency.any_suffices:
        met, hopeless = len(broken) < len(ended), not open_
    else:
        met, hopeless = not (open_ or broken), bool(broken)
    if met:
        state.verdict, state.message = "met", ""
    elif hopeless:
        first = broken[0]
        state.verdict = "never"
        state.message = (
            f"The job's dependency {first} can never be met: job {first.target} "
            f"{state.ended[first.target]}. Cancel the job"
        )
    else:
        more = f" and {len(open_) - _MAX_SHOWN} more" if len(open_) > _MAX_SHOWN else ""
        state.message = f"The job waits for {', '.join(map(str, open_[:_MAX_SHOWN]))}{more}"


def _shares_storage(view: ClusterView, earlier: Job, later: Job) -> bool:
    mounted = mounted_storage([later["spec"]["template"]])
    common = [
        written
        for written in written_storage([earlier["spec"]["template"]])
        if any(covers(written, other) or covers(other, written) for other in mounted)
    ]
    for job in (earlier, later):
        common = unshared(view, job, queue_name(job), common)
    return bool(common)


def _worker_of(view: ClusterView, job: Job) -> str:
    """A short job can end before its own annotation names its worker."""
    if worker := annotations_of(job).get(keys.CLUSTER):
        return worker
    workload = view.get(WORKLOAD, key_of(job)[0], workload_name(_BATCH_JOB, job))
    attempts = read_history(workload).attempts if workload else []
    return str(attempts[-1].get("worker", "")) if attempts else ""


def _send_to_storage(job: MutableJob, state: DependencyState) -> None:
    holders = {worker: number for number, worker in state.holders.items()}
    if len(holders) > 1:
        places = " and ".join(f"job {number} on {worker}" for worker, number in holders.items())
        state.verdict = "never"
        state.message = (
            f"The job mounts storage that was written by {places}, and cannot run in two places. "
            f"Cancel it, and mark the storage with {keys.SHARED_STORAGE} if it is one and the same"
        )
    elif holders:
        wanted = (annotations_of(job).get(keys.REQUIRED_WORKERS), f"{keys.CLUSTER}={min(holders)}")
        set_annotation(job, keys.REQUIRED_WORKERS, ", ".join(filter(None, wanted)))
