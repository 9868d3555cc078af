"""Finds the pods of an array that is spread over workers, wherever its chunks ran."""

from collections.abc import Sequence
from contextlib import suppress

from dispatcher.api.arrays.chunks import chunk_runs, remote_job_name
from dispatcher.api.arrays.ledger import UnreadableLedgerError, read_ledger
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import key_of, name_of, uid_of
from dispatcher.api.reports.history import read_history
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Job, Workload
from dispatcher.api.workloads import by_owner, owner_value
from dispatcher.jobframework.workload.ownership import is_controlled_by
from manager.apiserver.attempts import Attempt
from manager.apiserver.requests import bad_request


def chunk_attempts(view: ClusterView, job: Job, index: int | None = None) -> list[Attempt]:
    """Returns the attempts of the array's chunks, newest first, or those that ran one task.

    For a task that is neither finished nor handed out, any of them may have had a try at it.
    """
    owned = _workloads_of(view, job)
    try:
        runs = chunk_runs(job, owned)[::-1]
    except UnreadableLedgerError as error:
        raise bad_request(f"the array's chunks cannot be read: {error}") from None
    holding = [run for run in runs if index is not None and index in run.indexes]
    attempts = {
        (run.uid, run.attempt): Attempt(
            run.worker, (run.uid, run.attempt), run.is_open or run.ran_to_its_end
        )
        for run in holding or runs
    }
    for workload in () if holding else owned:
        for attempt in _earlier_attempts(workload):
            attempts.setdefault(attempt.run, attempt)
    return list(attempts.values())


def attempts_of_pod(view: ClusterView, job: Job, pod: str) -> list[Attempt]:
    """Returns the attempts of the chunk whose remote Job's name begins the pod's."""
    uids = {
        uid_of(workload)
        for workload in _workloads_of(view, job)
        if pod.startswith(remote_job_name(name_of(workload), uid_of(workload)))
    }
    return [attempt for attempt in chunk_attempts(view, job) if attempt.run[0] in uids]


def least_ready_chunk(job: Job) -> Attempt | None:
    """Returns the open chunk with the most pods that are not ready, whose Events tell the most."""
    with suppress(UnreadableLedgerError):
        for chunk in sorted(read_ledger(job).chunks, key=lambda chunk: chunk.ready - chunk.slots):
            return Attempt(chunk.worker, chunk.run, True)
    return None


def _workloads_of(view: ClusterView, job: Job) -> Sequence[Workload]:
    owned = view.find(WORKLOAD, by_owner, owner_value(JOB.name, *key_of(job)))
    return [workload for workload in owned if is_controlled_by(workload, job)]


def _earlier_attempts(workload: Workload) -> list[Attempt]:
    return [
        Attempt(str(entry.get("worker")), (uid_of(workload), entry["attempt"]), False)
        for entry in reversed(read_history(workload).attempts)
        if type(entry.get("attempt")) is int and "ended" in entry
    ]
