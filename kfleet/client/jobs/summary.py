"""Derives the state that users see from the status of a job and of its Workload."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeGuard

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import is_spread
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import (
    Json,
    Key,
    annotations_of,
    controller_of,
    is_deleting,
    key_of,
    labels_of,
    status_of,
    uid_of,
)
from dispatcher.api.placement import Placement, UnreadablePlacementError, read_placement
from dispatcher.api.reasons import pending_reason
from dispatcher.api.reports.estimates import StartEstimate
from dispatcher.api.reports.history import History, read_history
from dispatcher.api.reports.records import JobRecord
from dispatcher.api.types import AnyJob, Object, Workload
from dispatcher.api.workloads import (
    ADMITTED,
    EVICTED,
    is_active,
    is_admitted,
    is_evicted,
    is_finished,
    is_released,
)
from dispatcher.integrations.batch_job_status import count
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.integrations.started import has_started
from dispatcher.jobframework.job.holds import is_cancelled
from dispatcher.jobframework.workload.evictions import DEACTIVATION_TARGET
from dispatcher.jobframework.workload.pods_ready import PODS_READY
from dispatcher.jobframework.workload.templates import as_submitted
from kfleet.client.formatting import natural
from kfleet.client.hints import hint
from kfleet.client.jobs.progress import Progress, has_tasks, read_progress
from kfleet.client.jobs.spread import Spread, read_spread
from kfleet.client.jobs.waits import WaitsFor, find_obstacle


class State(StrEnum):
    """The state of a job, as `kfleet list` shows it. Scripts rely on these values."""

    QUEUED = "Queued"
    PARKED = "Parked"
    """No worker could run it, even if it were empty; or it is held after a restore."""
    RACING = "Racing"
    STARTING = "Starting"
    RUNNING = "Running"
    STOPPING = "Stopping"
    WORKER_LOST = "WorkerLost"
    PAUSED = "Paused"
    DEACTIVATED = "Deactivated"
    """kfleet took it out of its queue, for example at its time limit, until someone resumes it."""
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"
    """scancel has cancelled it and kept the Job, or it is being deleted and has no pods left."""

    @property
    def waits(self) -> bool:
        """Whether the job is on its way to a start, and so may have an estimate."""
        return self in (State.QUEUED, State.RACING)

    @property
    def has_ended(self) -> bool:
        return self in (State.SUCCEEDED, State.FAILED, State.DEACTIVATED, State.CANCELLED)


@dataclass(frozen=True, slots=True)
class Position:
    """A pending Workload's position in its ClusterQueue."""

    cluster_queue: str
    place: int
    """1 is the next to be tried."""
    total: int


@dataclass(frozen=True, slots=True)
class Summary:
    """A job and its Workload at one moment, with the state that follows from them."""

    job_kind: JobKind
    job: AnyJob
    workload: Workload | None
    """None if the Workload does not exist yet, has been deleted, or the user may not read it."""
    placement: Placement
    state: State
    position: Position | None = None
    estimate: StartEstimate | None = None
    """Set only if it was asked for."""
    spread: Spread | None = None
    """Set for an array that is spread over workers. `workload` is then its leading Workload."""
    record: JobRecord | None = None
    """Set if the job has been deleted. `job` is then its manifest, from the history."""

    @property
    def is_gone(self) -> bool:
        return self.record is not None

    @property
    def namespace(self) -> str:
        return key_of(self.job)[0]

    @property
    def name(self) -> str:
        return key_of(self.job)[1]

    @property
    def queue(self) -> str:
        of_workload = self.workload["spec"].get("queueName", "") if self.workload else ""
        return labels_of(self.job).get(keys.QUEUE_NAME) or of_workload

    @property
    def is_dispatched(self) -> bool:
        """Whether the job runs on a worker cluster, and not on this one."""
        return self.job_kind.managed_by(self.job) == keys.DISPATCH_CONTROLLER

    @property
    def worker(self) -> str:
        """The job's worker. Those of a spread array are separated by commas."""
        if self.record:
            return self.record.worker
        if self.spread:
            runs = self.spread.runs if self.state.has_ended else self.spread.chunks
            return ",".join(sorted({run.worker for run in runs}))
        winner = self.placement.winner
        return winner.worker if winner else annotations_of(self.job).get(keys.CLUSTER, "")

    @property
    def attempt(self) -> int | None:
        """The number of the current or next attempt, or of the last if the job has left its queue.

        It is None for a job that runs on this cluster, is spread, or has not raced yet.
        """
        if self.spread:
            return None
        placement = self.placement
        if placement.winner:
            return placement.attempt
        if placement.nominated or placement.attempt > 1:
            number, is_upcoming = placement.attempt, True
        else:
            noted = annotations_of(self.job).get(keys.ATTEMPT, "1" if self.worker else "")
            number = int(noted) if noted.isascii() and noted.isdigit() and len(noted) < 10 else 0
            is_upcoming = not self.worker
        if is_upcoming and (self.state.has_ended or self.state in (State.PAUSED, State.STOPPING)):
            number -= 1
        return number if number > 0 else None

    @property
    def all_pods_run(self) -> bool:
        """Whether every pod is ready. A job is also Running while a failed pod is replaced."""
        if self.spread:
            chunks = self.spread.chunks
            return self.state is State.RUNNING and all(c.ready >= c.slots for c in chunks)
        return self.state is State.RUNNING and self.job_kind.pods_ready(self.job)

    @property
    def progress(self) -> Progress | None:
        """The job's tasks by state and worker, or None if its pods are not independent tasks."""
        return self.read_progress() if has_tasks(self.job) else None

    def read_progress(self) -> Progress:
        """Works for any Indexed Job."""
        earlier = {entry.get("worker") for entry in self.history.attempts}
        worker = self.worker or (str(*earlier) if len(earlier) == 1 else "")
        return read_progress(
            self.job,
            self.spread,
            worker=worker,
            has_moved=bool(earlier - {worker}),
            has_ended=self.state.has_ended
            and (self.is_gone or self.state is not State.DEACTIVATED),
            is_lost=self.state is State.WORKER_LOST,
        )

    @property
    def throttle(self) -> int:
        """The most tasks that the user allows a batch Job to run at once."""
        is_narrowed = keys.ADDED_AT_START in annotations_of(self.job)
        job = as_submitted(self.job_kind, self.job) if is_narrowed else self.job
        return int(job["spec"].get("parallelism", 1))

    @property
    def priority(self) -> int | None:
        return self.workload["spec"].get("priority", 0) if self.workload else None

    @property
    def created(self) -> float:
        return parse_time(self.job["metadata"]["creationTimestamp"])

    @property
    def history(self) -> History:
        history = read_history(self.workload) if self.workload else History()
        return replace(history, attempts=[]) if self.spread else history

    @property
    def pod_count(self) -> int:
        return sum(pod_set["count"] for pod_set in self.job_kind.pod_sets(self.job))

    @property
    def width(self) -> int:
        """How many pods run at once: as many as were admitted, or else as the job asks for."""
        if self.spread and self.spread.chunks:
            return sum(chunk.slots for chunk in self.spread.chunks)
        if self.spread:
            return self.pod_count
        counts = {pod_set["name"]: pod_set["count"] for pod_set in self.job_kind.pod_sets(self.job)}
        admission = status_of(self.workload or {}).get("admission") or {}
        for assigned in admission.get("podSetAssignments") or ():
            if (name := assigned.get("name", "main")) in counts:
                counts[name] = assigned.get("count", counts[name])
        admitted = self.placement.winner.counts if self.placement.winner else {}
        return sum(admitted.get(name, count) for name, count in counts.items())

    @property
    def reason(self) -> str:
        """Why the job has no quota. The stored reason may lag, so that of an estimate is better."""
        live = self.estimate.reason if self.estimate else ""
        return live or (pending_reason(self.workload) if self.workload else "")

    @property
    def waits_for(self) -> WaitsFor | None:
        if self.state in (State.RACING, State.PARKED):
            return find_obstacle(self.history.reasons.values(), from_workers=True)
        return find_obstacle([self.reason]) if self.state is State.QUEUED else None

    @property
    def estimated_start(self) -> float | None:
        return self.estimate.start if self.estimate else None

    @property
    def has_several_pods(self) -> bool:
        """Whether the job runs more than one pod, at once or one after another."""
        return self.pod_count > 1 or self.job["spec"].get("completions", 1) > 1

    def hint(self, verb: str, *words: str) -> str:
        """Returns the kfleet command line that applies `verb` to this job."""
        kind = self.job_kind.kind
        reference = self.name if kind is JOB else f"{kind.name.lower()}/{self.name}"
        reference = self.record.reference if self.record else reference
        return hint(verb, reference, *words, namespace=self.namespace)

    def after(self, earlier: "Summary | None") -> "Summary":
        """Returns this summary, but still Running if `earlier` showed the same run as Running."""
        if earlier is None or (earlier.state, self.state) != (State.RUNNING, State.STARTING):
            return self
        return replace(self, state=State.RUNNING) if self.run_id == earlier.run_id else self

    @property
    def run_id(self) -> tuple[str, int | None, str]:
        """A value that changes whenever the job is started again, on any cluster."""
        admitted = {} if self.spread else find_condition(self.workload or {}, ADMITTED) or {}
        return uid_of(self.job), self.attempt, admitted.get("lastTransitionTime", "")

    def to_json(self) -> Json:
        """Returns the object that `-o json` prints. Scripts rely on its fields."""
        start, waits_for, progress = self.estimated_start, self.waits_for, self.progress
        return {
            "namespace": self.namespace,
            "name": self.name,
            "kind": self.job_kind.kind.name,
            "state": self.state.value,
            "queue": self.queue,
            "position": self.position.place if self.position else None,
            "waitsFor": str(waits_for) if waits_for else None,
            "estimatedStart": None if start is None else format_time(start),
            "priority": self.priority,
            "worker": self.worker or None,
            "attempt": self.attempt,
            "created": format_time(self.created),
            "workload": key_of(self.workload)[1] if self.workload else None,
            "tasks": progress and progress.to_json(),
        }


def summarize(
    job: AnyJob,
    workload: Workload | None,
    position: Position | None = None,
    spread: Spread | None = None,
) -> Summary:
    """Builds the summary of one job. The position is kept only while the job is Queued."""
    if workload and is_released(workload):
        workload = None
    if spread is None and is_spread(job):
        spread = read_spread(job, [workload] if workload else [])
    job_kind = kind_of_owner(job)
    if job_kind is None:
        raise ValueError(f"{job['kind']} is not a kind of job")
    try:
        placement = read_placement(workload) if workload else Placement()
    except UnreadablePlacementError:
        placement = Placement()
    if spread:
        state = _spread_state(job_kind, job, spread, placement)
    else:
        state = _state(job_kind, job, workload, placement)
    waiting = position if state is State.QUEUED else None
    return Summary(job_kind, job, workload, placement, state, waiting, spread=spread)


def summarize_owner(
    job: AnyJob, owned: Sequence[Workload], positions: Mapping[Key, Position]
) -> Summary:
    """Builds the summary of a job from all the Workloads that it owns."""
    spread = read_spread(job, owned) if is_spread(job) else None
    workload = spread.leading if spread else next(reversed(owned), None)
    return summarize(job, workload, positions.get(key_of(workload)) if workload else None, spread)


def summarize_all(
    jobs: Iterable[AnyJob], workloads: Iterable[Workload], positions: dict[Key, Position]
) -> list[Summary]:
    """Summarizes the jobs that are in a queue, oldest first. `positions` is keyed by Workload."""
    by_owner: dict[str, list[Workload]] = defaultdict(list)
    for workload in workloads:
        if owner := controller_of(workload):
            by_owner[owner["uid"]].append(workload)
    summaries = [
        summarize_owner(job, by_owner[uid_of(job)], positions)
        for job in jobs
        if uid_of(job) in by_owner or is_queued(job)
    ]
    return sorted(summaries, key=lambda job: (job.namespace, job.created, natural(job.name)))


def summarize_created(objects: Iterable[Object]) -> list[Summary]:
    """Summarizes the jobs among objects that were just created, and so have no Workload yet."""
    return [summarize(obj, None) for obj in objects if _is_job(obj)]


def _is_job(obj: Object) -> TypeGuard[AnyJob]:
    return kind_of_owner(obj) is not None


def is_queued(job: AnyJob) -> bool:
    """Whether the job names a queue itself. The Jobs of a JobSet are queued as that JobSet."""
    return keys.QUEUE_NAME in labels_of(job) and kind_of_owner(controller_of(job)) is None


def _state(
    job_kind: JobKind, job: AnyJob, workload: Workload | None, placement: Placement
) -> State:
    if outcome := job_kind.outcome(job):
        return State.SUCCEEDED if outcome.succeeded else State.FAILED
    if placement.phase == "WorkerLost":
        return State.WORKER_LOST
    if workload is None:
        was_started = not job_kind.is_suspended(job)
    else:
        was_started = placement.winner is not None or is_admitted(workload)
    # Only a job that may have pods has anything to stop. Holding quota is not enough.
    may_have_pods = was_started or job_kind.has_pods(job)
    if is_deleting(job) or is_cancelled(job):
        return State.STOPPING if may_have_pods else State.CANCELLED
    if workload and (
        is_evicted(workload) or not is_active(workload) or placement.phase == "Stopping"
    ):
        if may_have_pods:
            return State.STOPPING
        if not is_active(workload):
            return State.DEACTIVATED if _was_deactivated(workload) else State.PAUSED
    if was_started:
        runs = not job_kind.is_suspended(job) and _has_run(job_kind, job, workload or {}, placement)
        return State.RUNNING if runs else State.STARTING
    if placement.parked:
        return State.PARKED
    return State.RACING if placement.nominated else State.QUEUED


def _spread_state(job_kind: JobKind, job: AnyJob, spread: Spread, placement: Placement) -> State:
    """`placement` is that of the array's leading Workload."""
    if outcome := job_kind.outcome(job):
        return State.SUCCEEDED if outcome.succeeded else State.FAILED
    leading, lost = spread.leading, spread.lost
    in_reach = [chunk for chunk in spread.chunks if chunk not in lost]
    if lost and not in_reach:
        return State.WORKER_LOST
    if is_deleting(job) or is_cancelled(job):
        return State.STOPPING if in_reach else State.CANCELLED
    if leading and not is_active(leading) and not is_finished(leading):
        if in_reach:
            return State.STOPPING
        return State.DEACTIVATED if _was_deactivated(leading) else State.PAUSED
    has_finished_some = count(job, "succeeded") or count(job, "failed")
    if in_reach:
        has_run = has_finished_some or any(chunk.ready for chunk in in_reach)
        return State.RUNNING if has_run else State.STARTING
    # The Job is suspended only once it has had no chunk for some seconds.
    if not job_kind.is_suspended(job) and has_finished_some:
        return State.RUNNING
    if spread.waiting and placement.winner:
        return State.STARTING
    if placement.parked:
        return State.PARKED
    return State.RACING if placement.nominated else State.QUEUED


def _was_deactivated(workload: Workload) -> bool:
    """Whether kfleet, rather than a person, has made the Workload inactive."""
    reason: str = (find_condition(workload, EVICTED) or {}).get("reason", "")
    return reason.startswith("DeactivatedDueTo") or is_true(workload, DEACTIVATION_TARGET)


def _has_run(job_kind: JobKind, job: AnyJob, workload: Workload, placement: Placement) -> bool:
    """Whether this attempt's pods have been ready at some time, even if they have finished."""
    if job_kind.pods_ready(job) or job_kind.is_ending(job) or is_true(workload, PODS_READY):
        return True
    if has_tasks(job) and status_of(job).get("ready"):
        return True
    if placement.winner and has_started(job, placement.attempt):
        return True
    # The counters include earlier attempts. Only a dispatched job records where they stood before.
    finished = count(job, "succeeded") + count(job, "failed")
    if placement.winner:
        return finished > sum(placement.winner.offsets.values())
    return finished > 0 and bool(
        status_of(job).get("ready") or not find_condition(workload, EVICTED)
    )
