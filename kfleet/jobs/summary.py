"""A job's state, from its own status and its Workload's."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.history import History, read_history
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
from dispatcher.api.times import format_time, parse_time
from dispatcher.api.workloads import EVICTED, has_quota, is_active, is_admitted, is_evicted
from dispatcher.jobs.kind import JobKind
from dispatcher.jobs.registry import kind_of_owner
from dispatcher.lifecycle.holds import is_cancelled


class State(StrEnum):
    QUEUED = "Queued"
    PARKED = "Parked"
    """No worker could run it, even if it were empty."""
    RACING = "Racing"
    STARTING = "Starting"
    RUNNING = "Running"
    STOPPING = "Stopping"
    WORKER_LOST = "WorkerLost"
    PAUSED = "Paused"
    DEACTIVATED = "Deactivated"
    """By kfleet, as for running out of time. It stays so until someone steps in."""
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"
    """By scancel, which keeps the Job."""

    @property
    def has_ended(self) -> bool:
        return self in (State.SUCCEEDED, State.FAILED, State.DEACTIVATED, State.CANCELLED)


@dataclass(frozen=True, slots=True)
class Position:
    cluster_queue: str
    place: int
    """1 is the next to be tried."""
    total: int


@dataclass(frozen=True, slots=True)
class Summary:
    job_kind: JobKind
    job: Json
    workload: Json | None
    """None if it is not made yet, was cleaned up, or may not be read."""
    placement: Placement
    state: State
    position: Position | None = None

    @property
    def namespace(self) -> str:
        return key_of(self.job)[0]

    @property
    def name(self) -> str:
        return key_of(self.job)[1]

    @property
    def queue(self) -> str:
        spec = self.workload["spec"] if self.workload else {}
        return labels_of(self.job).get(keys.QUEUE_NAME) or str(spec.get("queueName", ""))

    @property
    def is_dispatched(self) -> bool:
        return self.job_kind.managed_by(self.job) == keys.DISPATCH_CONTROLLER

    @property
    def worker(self) -> str:
        winner = self.placement.winner
        return winner.worker if winner else annotations_of(self.job).get(keys.CLUSTER, "")

    @property
    def attempt(self) -> int | None:
        """None for a job that runs on this cluster, or has yet to race."""
        placement = self.placement
        if placement.winner or placement.nominated or placement.attempt > 1:
            return placement.attempt
        noted = annotations_of(self.job).get(keys.ATTEMPT, "1" if self.worker else "")
        return int(noted) if noted.isascii() and noted.isdigit() and len(noted) < 10 else None

    @property
    def priority(self) -> int | None:
        return self.workload["spec"].get("priority", 0) if self.workload else None

    @property
    def created(self) -> float:
        return parse_time(self.job["metadata"]["creationTimestamp"])

    @property
    def history(self) -> History:
        return read_history(self.workload) if self.workload else History()

    @property
    def pod_count(self) -> int:
        return sum(pod_set["count"] for pod_set in self.job_kind.pod_sets(self.job))

    def to_json(self) -> Json:
        """What `-o json` prints, which scripts rely on."""
        return {
            "namespace": self.namespace,
            "name": self.name,
            "kind": self.job_kind.kind.name,
            "state": self.state.value,
            "queue": self.queue,
            "position": self.position.place if self.position else None,
            "priority": self.priority,
            "worker": self.worker or None,
            "attempt": self.attempt,
            "created": format_time(self.created),
            "workload": key_of(self.workload)[1] if self.workload else None,
        }


def summarize(job: Json, workload: Json | None, position: Position | None = None) -> Summary:
    job_kind = kind_of_owner(job)
    if job_kind is None:
        raise ValueError(f"{job['kind']} is not a kind of job")
    try:
        placement = read_placement(workload) if workload else Placement()
    except UnreadablePlacementError:
        placement = Placement()
    state = _state(job_kind, job, workload, placement)
    waiting = position if state is State.QUEUED else None
    return Summary(job_kind, job, workload, placement, state, waiting)


def summarize_all(
    jobs: Iterable[Json], workloads: Iterable[Json], positions: dict[Key, Position]
) -> list[Summary]:
    """The queued ones among `jobs`, oldest first. `positions` is by Workload."""
    by_owner = {owner["uid"]: each for each in workloads if (owner := controller_of(each))}
    summaries = []
    for job in jobs:
        workload = by_owner.get(uid_of(job))
        if workload or is_queued(job):
            position = positions.get(key_of(workload)) if workload else None
            summaries.append(summarize(job, workload, position))
    return sorted(summaries, key=lambda each: (each.namespace, each.created, each.name))


def is_queued(job: Json) -> bool:
    """A Job that is part of a JobSet is queued as that JobSet."""
    return keys.QUEUE_NAME in labels_of(job) and kind_of_owner(controller_of(job)) is None


def _state(job_kind: JobKind, job: Json, workload: Json | None, placement: Placement) -> State:
    if outcome := job_kind.outcome(job):
        return State.SUCCEEDED if outcome.succeeded else State.FAILED
    if placement.phase == "WorkerLost":
        return State.WORKER_LOST
    if is_deleting(job) or placement.phase == "Stopping":
        return State.STOPPING
    if is_cancelled(job):
        stopped = workload is None and job_kind.is_suspended(job) and not job_kind.has_pods(job)
        return State.CANCELLED if stopped else State.STOPPING
    if workload is None:
        return State.QUEUED if job_kind.is_suspended(job) else _started(job_kind, job, {})
    if is_evicted(workload) or not is_active(workload):
        if has_quota(workload) or placement.winner:
            return State.STOPPING
        if not is_active(workload):
            reason = (find_condition(workload, EVICTED) or {}).get("reason", "")
            return State.DEACTIVATED if reason.startswith("DeactivatedDueTo") else State.PAUSED
    if placement.winner or is_admitted(workload):
        return _started(job_kind, job, workload)
    if placement.parked:
        return State.PARKED
    return State.RACING if placement.nominated else State.QUEUED


def _started(job_kind: JobKind, job: Json, workload: Json) -> State:
    """An array that works through its indexes is seldom all ready at once, and still runs."""
    status = status_of(job)
    turning_over = status.get("succeeded") and status.get("ready")
    up = job_kind.pods_ready(job) or turning_over or is_true(workload, "PodsReady")
    return State.RUNNING if up and not job_kind.is_suspended(job) else State.STARTING
