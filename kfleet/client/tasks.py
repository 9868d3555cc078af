"""Lists the tasks of an array, a sweep or any Indexed Job, with their values and their results."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import CONFIG_MAP
from dispatcher.api.objects import Json, status_of
from dispatcher.api.reports.records import FAILED, PodRecord
from dispatcher.api.reports.runs import container_of, failure_of
from dispatcher.integrations.tasks import task_ids
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import KfleetError
from kfleet.client.history.records import read_files, task_times
from kfleet.client.jobs.progress import TaskState, is_indexed
from kfleet.client.jobs.runs import RunError, Runs
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session
from kfleet.client.submit import drafts, sweep


@dataclass(frozen=True, slots=True)
class Task:
    id: int
    """The id that `--array` or a sweep gave it, or else its index."""
    index: int
    """Its completion index, which differs from its id in `--array=1-9` and in a resubmission."""
    state: TaskState
    worker: str
    values: dict[str, str]
    exit_code: int | None = None
    """None until it has ended, and if its pod is gone."""
    reason: str = ""
    """Why it failed, in Kubernetes' word, such as OOMKilled or DeadlineExceeded."""
    started: float | None = None
    ended: float | None = None
    """The times of its latest pod. They come from the history, so a fleet with none lacks them."""

    def to_json(self) -> Json:
        """Returns the object that `-o json` prints. Scripts rely on its fields."""
        return {
            "task": self.id,
            "index": self.index,
            "state": self.state.value,
            "worker": self.worker or None,
            "exitCode": self.exit_code,
            "reason": self.reason or None,
            "started": self.started and format_time(self.started),
            "ended": self.ended and format_time(self.ended),
            "values": self.values,
        }


async def list_tasks(
    session: Session, job: Summary, indexes: Collection[int] | None = None
) -> list[Task]:
    """Lists all tasks in order, or those with these completion indexes."""
    if not is_indexed(job.job):
        raise KfleetError(
            f"job {job.name} has no tasks, as it is not an Indexed Job", f"See {job.hint('why')}"
        )
    ids, axes = task_ids(job.job), await _read_axes(session, job)
    failures, recorded = await _read_failures(session, job), await task_times(session, job)
    wanted, tasks = None if indexes is None else set(indexes), []
    for index, state, worker in job.read_progress().each():
        if wanted is not None and index not in wanted:
            continue
        task_id = ids[index] if index < len(ids) else index
        code, reason = (0, "") if state is TaskState.SUCCEEDED else (None, "")
        if (pod := failures.get(index)) and state is not TaskState.SUCCEEDED:
            # Without a limit for each index, Kubernetes does not list the indexes that failed.
            if job.state.has_ended and "backoffLimitPerIndex" not in job.job["spec"]:
                state = TaskState.FAILED
            if state is TaskState.FAILED:
                code, reason = _ending_of(pod)
                worker = worker or pod.get("worker", job.worker)
        values = sweep.values_of_task(axes, task_id)
        task = Task(task_id, index, state, worker, values, code, reason)
        tasks.append(_with_record(task, recorded[index], job) if index in recorded else task)
    return tasks


def _with_record(task: Task, pod: PodRecord, job: Summary) -> Task:
    has_ended = task.state in (TaskState.SUCCEEDED, TaskState.FAILED, TaskState.CANCELLED)
    if not has_ended and (pod.ended is not None or task.state is TaskState.WAITING):
        return task  # That pod was of an earlier try.
    task = replace(task, started=pod.started, ended=pod.ended, worker=pod.worker)
    is_unlisted = job.state.has_ended and "backoffLimitPerIndex" not in job.job["spec"]
    has_failed = task.state is TaskState.FAILED or (
        is_unlisted and task.state is TaskState.CANCELLED
    )
    if has_failed and pod.state == FAILED and task.exit_code is None:
        reason = "" if pod.reason == "Error" else pod.reason
        return replace(task, state=TaskState.FAILED, exit_code=pod.exit_code, reason=reason)
    return task


def _ending_of(pod: Json) -> tuple[int | None, str]:
    failures = map(failure_of, [container_of(pod) or {}, *pod["containers"]])
    failure = next(filter(None, failures), {})
    reason = pod.get("reason") or failure.get("reason", "")
    return failure.get("exitCode"), "" if reason == "Error" else reason


async def _read_axes(session: Session, job: Summary) -> list[sweep.Axis]:
    if not drafts.is_sweep(job.job):
        return []
    name = drafts.files_name(job.job)
    try:
        if job.is_gone:
            files = await read_files(session, job)
        else:
            files = await session.client.get(CONFIG_MAP, job.namespace, name)
    except ApiError as error:
        if error.status != 403:
            raise
        files = None
    if files is None:
        session.notify(f"The values are left out, as the ConfigMap {name} cannot be read.")
        return []
    return sweep.read_axes(drafts.files_of(files).get(sweep.FILE, b"").decode(errors="replace"))


async def _read_failures(session: Session, job: Summary) -> dict[int, Json]:
    if job.is_gone or not status_of(job.job).get("failed"):
        return {}
    try:
        run = await Runs(session.client).failed_pods(job)
    except RunError as error:
        session.notify(f"The exit codes are left out: {error}")
        return {}
    for cause in run.unreachable:
        session.notify(f"Some exit codes are left out: {cause}")
    return {pod["index"]: pod for pod in run.pods}
