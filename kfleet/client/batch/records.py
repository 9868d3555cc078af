"""Describes jobs and their tasks in Slurm's states, from the objects on the manager."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from dispatcher.api import keys
from dispatcher.api.conditions import conditions_of, find_condition
from dispatcher.api.formats.indexes import format_indexes
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Json, annotations_of, is_deleting, status_of
from dispatcher.api.reasons import Code, find_cause
from dispatcher.api.reports.records import FAILED, JobRecord, PodRecord
from dispatcher.api.reports.runs import container_of
from dispatcher.api.types import Job
from dispatcher.api.workloads import EVICTED
from dispatcher.integrations import tasks
from dispatcher.jobframework.job import holds
from dispatcher.jobframework.job.cancellation import cancelled_at
from dispatcher.jobframework.workload.matching import max_execution_seconds
from kfleet.client.batch.values import ENDED
from kfleet.client.jobs.progress import TaskState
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
    worker: str = ""
    remote_job: str = ""
    """For a task of a spread array, the name of its Job on the worker."""
    span: tuple[float, float | None] | None = None
    """If set, the start and the end to show."""
    recorded: JobRecord | None = None
    pod: PodRecord | None = None
    """For a task, its latest pod in the history."""

    @property
    def use(self) -> JobRecord | PodRecord | None:
        """What holds the peak memory and CPU time of this job or task."""
        return self.pod if self.tasks else self.recorded

    @property
    def job(self) -> Job:
        return self.summary.job

    @property
    def number(self) -> int:
        return tasks.number_of(self.job) or 0

    @property
    def task_text(self) -> str:
        """The tasks as Slurm lists them: with a step only if many have it, and with `%`."""
        ids = self.tasks
        if len(ids) < 2:
            return format_indexes(ids)
        is_regular = len({second - first for first, second in pairwise(ids)}) == 1
        listed = format_indexes(ids, steps=is_regular and len(ids) > 5 and ids[-1] - ids[0] > 10)
        return f"{listed}%{self.throttle}" if self.throttle else listed

    @property
    def throttle(self) -> int:
        """How many of the array's tasks may run at a time, or 0 if all may."""
        throttle = self.summary.throttle
        return throttle if throttle < self.job["spec"].get("completions", 1) else 0

    @property
    def raw_id(self) -> int:
        """The job's number or, for one task, the number that it has as SLURM_JOB_ID. 0 if none."""
        return self.number + (self.indexes[0] if len(self.indexes) == 1 else 0)

    @property
    def base_state(self) -> str:
        """The state as accounting has it, where a job that starts or stops is RUNNING."""
        return "RUNNING" if self.state in ("CONFIGURING", "COMPLETING") else self.state

    @property
    def account(self) -> str:
        return self.info.account or self.summary.namespace

    @property
    def qos(self) -> str:
        return self.info.qos or "normal"

    @property
    def hosts(self) -> list[str]:
        """The host names of its pods, once it has started."""
        numbers = self.indexes[:1] or range(self.nodes)
        name = self.remote_job or self.summary.name
        return [f"{name}-{number}" for number in numbers] if self.start else []

    @property
    def id(self) -> str:
        """Only sbatch, srun and sweeps give numbers. Any other job has its name as its id."""
        if not self.number:
            return self.summary.name
        if len(self.tasks) > 1:
            return f"{self.number}_[{self.task_text}]"
        return f"{self.number}_{self.tasks[0]}" if self.tasks else str(self.number)

    @property
    def nodes(self) -> int:
        if not self.number:
            return self.summary.width
        return 1 if self.tasks else self.job["spec"].get("completions", 1)

    def within(self, since: float, until: float) -> "Record":
        """Returns the record with its start and end moved into this period, for `sacct -T`."""
        if self.start is None:
            return self
        end = min(self.end or math.inf, until)
        return replace(self, span=(max(self.start, since), end if end <= self.now else None))

    @property
    def start(self) -> float | None:
        """When it started. A task that the history knows nothing of has the time of its job."""
        if self.span:
            return self.span[0]
        if self.state == "PENDING" or (self.tasks and self.recorded and self._never_ran):
            return None
        if self.pod:
            return self.pod.started
        if started := status_of(self.job).get("startTime"):
            return parse_time(started)
        winner, recorded = self.summary.placement.winner, self.recorded or self.summary.record
        return winner.since if winner else recorded.started if recorded else None

    @property
    def _never_ran(self) -> bool:
        return self.pod is None and self.state == "CANCELLED"

    @property
    def end(self) -> float | None:
        if self.span:
            return self.span[1]
        if self.pod and self.pod.ended and self.state in ENDED:
            return self.pod.ended
        if self.summary.job_kind.outcome(self.job):
            changes = (entry.get("lastTransitionTime") for entry in conditions_of(self.job))
            return max(map(parse_time, filter(None, changes)), default=self.summary.created)
        recorded = self.recorded or self.summary.record
        if recorded and self.summary.state.has_ended and recorded.ended:
            return recorded.ended
        return cancelled_at(self.job) if holds.is_cancelled(self.job) else None

    @property
    def elapsed(self) -> float:
        return max(0, (self.end or self.now) - self.start) if self.start else 0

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
        if keys.BEGIN in annotations_of(job):
            return "BeginTime"
        if status_of(job).get("active", 0) >= summary.throttle:
            return "JobArrayTaskLimit"
        obstacle = summary.waits_for.obstacle if summary.waits_for else None
        if summary.state is State.PARKED and obstacle is not Obstacle.LARGER_QUOTA:
            # No amount of waiting for other jobs would help.
            return "JobHeldAdmin" if summary.placement.is_held_after_restore else "BadConstraints"
        return _REASONS.get(obstacle, "Resources") if obstacle else "Resources"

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
    info = read_submission_info(job)
    info = replace(info, seconds=info.seconds or max_execution_seconds(job) or 0)
    whole = Record(summary, info, state, now, worker=summary.worker)
    failed = {pod["index"]: pod for pod in pods or () if pod["phase"] == "Failed"}
    ids = tasks.task_ids(job)
    if not ids:
        return [_with_failure(whole, failed.get(0)) if state == "FAILED" else whole]
    records, waiting, cancelled = [], [], tasks.cancelled_indexes(job)
    runs = summary.spread.runs if summary.spread else ()
    remote_jobs = {index: name for run in runs for name in [run.job_name] for index in run.indexes}
    for index, task_state, worker in summary.read_progress().each():
        if index >= len(ids):
            break
        shown = "CANCELLED" if index in cancelled else _task_state(task_state, state, job)
        shown = "COMPLETED" if task_state is TaskState.SUCCEEDED else shown
        if shown == "PENDING":
            waiting.append(index)
            continue
        record = replace(
            whole,
            state=shown,
            indexes=(index,),
            tasks=(ids[index],),
            worker=worker,
            remote_job=remote_jobs.get(index, ""),
        )
        records.append(_with_failure(record, failed.get(index)) if shown == "FAILED" else record)
    if waiting:
        records.append(
            replace(
                whole,
                state="PENDING",
                indexes=tuple(waiting),
                tasks=tuple(ids[index] for index in waiting),
                worker="" if summary.spread else summary.worker,
            )
        )
    return sorted(records, key=lambda record: record.indexes[0])


def with_pods(
    records: list[Record], pods: Mapping[int, PodRecord], recorded: JobRecord | None = None
) -> list[Record]:
    """Adds what the history knows. `pods` has each task's latest pod, by its index."""

    def completed(record: Record) -> Record:
        record = replace(record, recorded=recorded)
        failed = [pod for pod in pods.values() if pod.state == FAILED] if not record.tasks else []
        pod = pods.get(record.indexes[0]) if record.tasks else next(iter(failed), None)
        if pod is None or record.state == "PENDING":
            return record
        if record.state == "FAILED" and record.exit_code <= 1 and pod.state == FAILED:
            record = _failed_with(record, pod.exit_code, pod.reason, pod.reason)
        is_current = record.state in ENDED or pod.ended is None
        return (
            replace(record, pod=pod, worker=pod.worker) if record.tasks and is_current else record
        )

    return list(map(completed, records))


def _task_state(task: TaskState, of_job: str, job: Job) -> str:
    if task is TaskState.FAILED:
        return "FAILED"
    if of_job in ENDED or of_job == "PENDING":
        return of_job
    if task is TaskState.WAITING:
        return "CANCELLED" if holds.is_cancelled(job) else "PENDING"
    if of_job == "COMPLETING":
        return of_job
    return "CONFIGURING" if task is TaskState.STARTING else "RUNNING"


def _with_failure(record: Record, pod: Json | None) -> Record:
    """Adds the exit code, and tells a timeout or a lack of memory from other failures."""
    container = (container_of(pod) if pod else None) or {}
    reasons = container.get("reason"), (pod or {}).get("reason")
    return _failed_with(record, container.get("exitCode"), *reasons)


def _failed_with(
    record: Record, exit_code: int | None, of_container: str | None, of_pod: str | None
) -> Record:
    ending = find_condition(record.job, "Failed") or {}
    message = ending.get("message", "")
    # Kubernetes' Job controller writes this message when a podFailurePolicy fails the Job.
    stated = re.search("with exit code ([0-9]+)", message)
    code = int(stated[1]) if stated else exit_code or 1
    state = "FAILED"
    if of_container == "OOMKilled":
        state = "OUT_OF_MEMORY"
    elif record.info.seconds and (
        code == TIME_LIMIT_CODE
        or (record.summary.state is State.DEACTIVATED and _is_out_of_time(record.summary))
        or "DeadlineExceeded" in (of_pod, ending.get("reason"))
    ):
        state = "TIMEOUT"
    return replace(record, state=state, exit_code=code)


def _is_out_of_time(summary: Summary) -> bool:
    evicted = find_condition(summary.workload or {}, EVICTED) or {}
    cause = summary.record.cause if summary.record else evicted.get("message", "")
    return find_cause(cause, Code.EXECUTION_TIME) is not None


async def pods_that_failed(session: Session, summary: Summary) -> list[Json]:
    """Reads the job's pods if any has failed. Returns none if they cannot be read."""
    if not status_of(summary.job).get("failed"):
        return []
    try:
        return (await Runs(session.client).failed_pods(summary)).pods
    except RunError:
        return []


async def wait_for_exit_code(session: Session, summary: Summary) -> int:
    """Waits for the job to end, and returns the highest exit code of its tasks, as Slurm does."""
    summary = await JobPoller(session, summary, announce=False).until(lambda state: state.has_ended)
    if summary.state is State.SUCCEEDED:
        return 0
    records = records_of(summary, 0.0, await pods_that_failed(session, summary))
    return min(max(record.exit_code for record in records), 255) or 1
