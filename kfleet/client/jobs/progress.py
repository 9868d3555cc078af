"""Works out the state and the worker of each task of an Indexed Job, from the manager's objects."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from dispatcher.api import keys
from dispatcher.api.arrays.index_sets import NO_INDEXES, IndexSet
from dispatcher.api.arrays.ledger import asks_to_spread, completed_of, failed_of
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import Json, annotations_of, status_of
from dispatcher.api.types import AnyJob, Job
from dispatcher.integrations.tasks import cancelled_indexes
from kfleet.client.jobs.spread import Spread


class TaskState(StrEnum):
    """The state of a task, as `kfleet tasks` shows it. Scripts rely on these values."""

    WAITING = "Waiting"
    STARTING = "Starting"
    RUNNING = "Running"
    WORKER_LOST = "WorkerLost"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"
    """It was cancelled, or its job ended before it did."""


_COUNTED_AS = {
    "done": (TaskState.SUCCEEDED,),
    "running": (TaskState.STARTING, TaskState.RUNNING, TaskState.WORKER_LOST),
    "failed": (TaskState.FAILED,),
    "cancelled": (TaskState.CANCELLED,),
    "waiting": (TaskState.WAITING,),
}
_ON_A_WORKER = ("done", "running", "failed")


@dataclass(frozen=True, slots=True)
class Progress:
    """A job's completion indexes by state, and by the worker that runs them or finished them."""

    total: int
    states: Mapping[TaskState, IndexSet]
    workers: Mapping[str, IndexSet]

    def counts(self, worker: str = "") -> dict[str, int]:
        """Counts the tasks that are done, running, failed, cancelled and waiting."""
        among = self.workers[worker] if worker else IndexSet.below(self.total)
        return {
            name: sum(len(self.states[state] & among) for state in states)
            for name, states in _COUNTED_AS.items()
            if not worker or name in _ON_A_WORKER
        }

    @property
    def running_on(self) -> dict[str, int]:
        """How many tasks run on each worker that has any."""
        return {name: count for name in self.workers if (count := self.counts(name)["running"])}

    def each(self) -> Iterator[tuple[int, TaskState, str]]:
        """Yields each index with its state and its worker, which is empty if it is not known."""
        states = {index: state for state, indexes in self.states.items() for index in indexes}
        workers = {index: worker for worker, indexes in self.workers.items() for index in indexes}
        return ((index, states[index], workers.get(index, "")) for index in range(self.total))

    def describe(self) -> str:
        """Returns a phrase such as `12/20 done, 6 running, 2 waiting`."""
        counts = self.counts()
        done = f"{counts.pop('done')}/{self.total} done"
        return ", ".join([done, *(f"{count} {name}" for name, count in counts.items() if count)])

    def to_json(self) -> Json:
        workers = {worker: self.counts(worker) for worker in self.workers}
        return {"total": self.total, **self.counts(), "workers": workers}


def is_indexed(job: AnyJob) -> bool:
    return job["kind"] == JOB.name and job["spec"].get("completionMode") == "Indexed"


def has_tasks(job: AnyJob) -> bool:
    """Whether the job's pods start independently. The pods of a gang are not counted as tasks."""
    return is_indexed(job) and (
        keys.TASK_IDS in annotations_of(job)
        or asks_to_spread(job)
        or job["spec"].get("completions", 1) > job["spec"].get("parallelism", 1)
    )


def read_progress(
    job: Job, spread: Spread | None, *, worker: str, has_moved: bool, has_ended: bool, is_lost: bool
) -> Progress:
    """The keywords describe a job that runs whole. Its earlier workers are not on record."""
    total, status = job["spec"].get("completions", 1), status_of(job)
    everything, completed = IndexSet.below(total), completed_of(job)
    cancelled = IndexSet.of(cancelled_indexes(job)) - completed
    failed = failed_of(job) - cancelled
    left = everything - completed - failed - cancelled
    states = dict.fromkeys(TaskState, NO_INDEXES)
    workers: dict[str, IndexSet] = defaultdict(IndexSet)
    if spread:
        lost = spread.lost
        parts = [
            (chunk.worker, chunk.indexes, chunk.active, chunk.ready, chunk in lost)
            for chunk in spread.chunks
        ]
        for run in spread.runs:
            workers[run.worker] |= run.indexes & (completed | failed)
    else:
        parts = [(worker, left, status.get("active", 0), status.get("ready", 0), is_lost)]
        workers[worker] = NO_INDEXES if has_moved else completed | failed
    for name, indexes, active, ready, is_out_of_reach in () if has_ended else parts:
        # The Job controller always starts the lowest indexes that are left.
        started = (indexes & left).first(active)
        state = TaskState.RUNNING if ready else TaskState.STARTING
        states[TaskState.WORKER_LOST if is_out_of_reach else state] |= started
        workers[name] |= started
        left -= started
    states[TaskState.SUCCEEDED], states[TaskState.FAILED] = completed, failed
    states[TaskState.CANCELLED] = cancelled | (left if has_ended else NO_INDEXES)
    states[TaskState.WAITING] = NO_INDEXES if has_ended else left
    named = {name: workers[name] for name in sorted(workers) if name and workers[name]}
    return Progress(total, states, named)
