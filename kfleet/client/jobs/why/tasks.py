"""The sentences of `kfleet why` about the tasks of an array or a sweep."""

from collections.abc import Iterator

from dispatcher.api.arrays.ledger import why_not_spread
from kfleet.client.hints import hint
from kfleet.client.jobs.summary import Summary


def describe_tasks(job: Summary) -> Iterator[str]:
    """Says how far the tasks have got, where they are, and why the job is not spread."""
    progress = job.progress
    if progress is None:
        return
    yield f"Tasks: {progress.describe()}."
    for worker in progress.workers if job.spread else ():
        counts = (f"{count} {name}" for name, count in progress.counts(worker).items() if count)
        yield f"On worker {worker}: {', '.join(counts)}."
    if cause := why_not_spread(job.job):
        yield f"It is not spread over several workers. {cause[0].upper()}{cause[1:].rstrip('.')}."
    for worker, count in _held_by_lost_workers(job).items():
        yield f"Worker {worker} cannot be reached. It holds {count} unfinished, and may run them."


def advise_on_tasks(job: Summary) -> Iterator[str]:
    for worker in _held_by_lost_workers(job):
        yield (
            f"Wait for worker {worker} to return. If it is gone for good, ask an administrator to "
            f"release its jobs: {hint('cluster', 'lost', worker)}"
        )
    if job.progress and job.progress.counts()["failed"]:
        yield f"List the tasks that failed: {job.hint('tasks', '--failed')}"
        yield f"Run them again: {job.hint('resubmit')}"


def is_throttled(job: Summary) -> bool:
    """Whether as many tasks run as the job's own parallelism allows."""
    return job.progress is not None and job.progress.counts()["running"] >= job.throttle


def _held_by_lost_workers(job: Summary) -> dict[str, int]:
    held: dict[str, int] = {}
    for chunk in job.spread.lost if job.spread else ():
        held[chunk.worker] = held.get(chunk.worker, 0) + chunk.left
    return held
