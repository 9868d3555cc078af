"""Describes jobs and their tasks in Slurm's states, from the objects on the manager."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.indexes import format_indexes
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Json, annotations_of, is_deleting, status_of
from dispatcher.api.reports.runs import container_of
from dispatcher.api.types import Job
from dispatcher.integrations import tasks
from dispatcher.jobframework.job import holds
from dispatcher.jobframework.job.cancellation import cancelled_at
from dispatcher.jobframework.workload.templates import as_submitted
from kfleet.client.batch.values import ENDED
from kfleet.client.jobs.runs import RunError, Runs
from kfleet.client.jobs.summary import State, Summary
from kfleet.client.jobs.waiting import JobPoller
from kfleet.client.jobs.waits import Obstacle
from kfleet.client.session import Session
from kfleet.client.submit.drafts import SubmissionInfo, read_submission_info

TIME_LIMIT_CODE = 124

_REASONS = {Obstacle.JOB_AHEAD: "Priority", Obstacle.LARGER_QUOTA: "PartitionConfig"}
_STATES = {
    State.STARTING: "CONFIGURING",
    State.RUNNING: "RUNNING",
    State.WORKER_LOST: "RUNNING",
    State.STOPPING: "COMPLETING",
    State.SUCCEEDED: "COMPLETED",
    State.FAILED: "FAILED",
    State.DEACTIVATED: "FAILED",
    State.CANCELLED: "CANCELLED",
}


@dataclass(frozen=True, slots=True)
class Record:
    """One line of squeue or sacct: a job, one task of an array, or an array's waiting tasks."""

    summary: Summary
    info: SubmissionInfo
    state: str
    now: float
    indexes: tuple[int, ...] = ()
    """The completion indexes of the tasks. It is empty for a job that is not an array."""
    tasks: tuple[int, ...] = ()
    """The same tasks, by the ids that --array gave them."""
    exit_code: int = 0

    @property
    def job(self) -> Job:
        return self.summary.job

    @property
    def number(self) -> int:
        return tasks.number_of(self.job) or 0

    @property
    def task_text(self) -> str:
        return format_indexes(self.tasks, steps=True)

    @property
    def id(self) -> str:
        if len(self.tasks) > 1:
            return f"{self.number}_[{self.task_text}]"
        return f"{self.number}_{self.tasks[0]}" if self.tasks else str(self.number)

    @property
    def nodes(self) -> int:
        return 1 if self.tasks else self.job["spec"].get("completions", 1)

    @property
    def start(self) -> float | None:
        """When the job started. Kubernetes keeps no such time for each task."""
        started = status_of(self.job).get("startTime")
        return parse_time(started) if started and self.state != "PENDING" else None

    @property
    def end(self) -> float | None:
        for name in ("Complete", "Failed"):
            if condition := find_condition(self.job, name):
                return parse_time(condition["lastTransitionTime"])
        return cancelled_at(self.job) if holds.is_cancelled(self.job) else None

    @property
    def elapsed(self) -> float:
        return (self.end or self.now) - self.start if self.start else 0

    @property
    def reason(self) -> str:
        """Slurm's word for why the job waits or has failed, such as Resources."""
        summary, job = self.summary, self.job
        if self.state != "PENDING":
            reasons = {"FAILED": "NonZeroExitCode", "TIMEOUT": "TimeLimit"}
            return (
                "NodeDown"
                if summary.state is State.WORKER_LOST
                else reasons.get(self.state, "None")
            )
        if hold := annotations_of(job).get(keys.HOLD):
            return "None" if hold == holds.SUBMITTING else "JobHeldUser"
        if summary.state is State.PAUSED:
            return "JobHeldAdmin"
        if holds.awaits_others(job):
            never = holds.read_dependency_state(job).verdict == "never"
            return "DependencyNeverSatisfied" if never else "Dependency"
        throttle = as_submitted(summary.job_kind, job)["spec"].get("parallelism", 1)
        at_its_limit = status_of(job).get("active", 0) >= throttle
        if at_its_limit:
            return "JobArrayTaskLimit"
        waits_for = summary.waits_for
        return _REASONS.get(waits_for.obstacle, "Resources") if waits_for else "Resources"

    def each_task(self) -> Iterator["Record"]:
        """Splits a record of several waiting tasks into one record for each."""
        if len(self.tasks) < 2:
            yield self
            return
        for index, task in zip(self.indexes, self.tasks, strict=True):
            yield replace(self, indexes=(index,), tasks=(task,))


def records_of(summary: Summary, now: float, pods: list[Json] | None = None) -> list[Record]:
    """Returns a job's records. Its `pods`, if they are given, tell how each task failed."""
    job, state = summary.job, _STATES.get(summary.state, "PENDING")
    if state == "COMPLETING" and not (is_deleting(job) or summary.job_kind.has_pods(job)):
        state = "COMPLETING" if holds.is_cancelled(job) else "PENDING"
    whole = Record(summary, read_submission_info(job), state, now)
    failed = {pod["index"]: pod for pod in pods or () if pod["phase"] == "Failed"}
    ids = tasks.task_ids(job)
    if not ids:
        return [_with_failure(whole, failed.get(0)) if state == "FAILED" else whole]
    records = []
    for task_state, indexes in _indexes_by_state(job, len(ids), state).items():
        group = replace(
            whole, state=task_state, indexes=tuple(indexes), tasks=tuple(ids[i] for i in indexes)
        )
        for record in [group] if task_state == "PENDING" else group.each_task():
            pod = failed.get(record.indexes[0])
            records.append(_with_failure(record, pod) if task_state == "FAILED" else record)
    return sorted(records, key=lambda record: record.indexes[0])


def _indexes_by_state(job: Job, count: int, state: str) -> dict[str, list[int]]:
    completed, failed = tasks.completed_indexes(job), tasks.failed_indexes(job)
    cancelled, active = tasks.cancelled_indexes(job), status_of(job).get("active", 0)
    by_state: dict[str, list[int]] = defaultdict(list)
    for index in range(count):
        if index in completed:
            by_state["COMPLETED"].append(index)
        elif index in cancelled:
            by_state["CANCELLED"].append(index)
        elif index in failed:
            by_state["FAILED"].append(index)
        elif state in ENDED:
            by_state[state].append(index)
        elif active and state != "PENDING":
            # The Job controller always starts the lowest indexes that are left.
            active -= 1
            by_state["RUNNING" if status_of(job).get("ready") else state].append(index)
        else:
            by_state["PENDING"].append(index)
    return by_state


def _with_failure(record: Record, pod: Json | None) -> Record:
    """Adds the exit code, and tells a timeout or a lack of memory from other failures."""
    container = (container_of(pod) if pod else None) or {}
    message = (find_condition(record.job, "Failed") or {}).get("message", "")
    # Kubernetes' Job controller writes this message when a podFailurePolicy fails the Job.
    stated = re.search("with exit code ([0-9]+)", message)
    code = int(stated[1]) if stated else container.get("exitCode") or 1
    state = "FAILED"
    if container.get("reason") == "OOMKilled":
        state = "OUT_OF_MEMORY"
    elif record.info.seconds and (
        code == TIME_LIMIT_CODE or (pod or {}).get("reason") == "DeadlineExceeded"
    ):
        state = "TIMEOUT"
    return replace(record, state=state, exit_code=code)


async def pods_that_failed(session: Session, summary: Summary) -> list[Json]:
    """Reads the job's pods if any has failed. Returns none if they cannot be read."""
    if not status_of(summary.job).get("failed"):
        return []
    try:
        return (await Runs(session.client).get(summary)).pods
    except RunError:
        return []


async def wait_for_exit_code(session: Session, summary: Summary) -> int:
    """Waits for the job to end, and returns the highest exit code of its tasks, as Slurm does."""
    summary = await JobPoller(session, summary, announce=False).until(lambda state: state.has_ended)
    if summary.state is State.SUCCEEDED:
        return 0
    records = records_of(summary, 0.0, await pods_that_failed(session, summary))
    return min(max(record.exit_code for record in records), 255) or 1
