"""A chunk's Workload and remote Job: their names, and what is stored on them.

Both have the label `kfleet.io/array-uid`, as do the chunk's pods. Its value is the UID of the Job
on the manager. A chunk's Workload stays until that Job is deleted, and keeps a record of the tasks
that it finished. The records are stored formats.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

import orjson

from dispatcher.api import keys
from dispatcher.api.arrays.index_sets import NO_INDEXES, IndexSet
from dispatcher.api.arrays.ledger import read_ledger
from dispatcher.api.conditions import Condition, find_condition
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.objects import annotations_of, labels_of, name_of, uid_of
from dispatcher.api.types import HasMetadata, Job, Workload

CHUNK = "kfleet.io/Chunk"
"""The condition that holds the record. It is True if the remote Job ran to its end."""
VERSION = 1

_WORKLOAD_NAME = re.compile("job-(.+)-[0-9a-f]{5}-([0-9]{1,9})")
# A pod's host name is its Job's name and its index, and may have 63 characters.
_MAX_STEM = 48


@dataclass(frozen=True, slots=True)
class ChunkRun:
    """One chunk's stay on a worker."""

    workload: str
    uid: str
    """The UID of its Workload. With `attempt`, it is in the labels of its objects on the worker."""
    attempt: int
    worker: str
    indexes: IndexSet
    """The tasks that it was given or, once it is no longer open, those that it finished."""
    is_open: bool = False
    ran_to_its_end: bool = False
    """Whether its remote Job ended by itself. Otherwise that Job is deleted with its pods."""

    @property
    def job_name(self) -> str:
        """The name of its Job on the worker."""
        return remote_job_name(self.workload, self.uid)


@dataclass(frozen=True, slots=True)
class Assignment:
    """The annotation `kfleet.io/chunk` of a remote Job."""

    indexes: IndexSet
    completed: IndexSet = NO_INDEXES
    failed: IndexSet = NO_INDEXES
    """With `completed`: the array's finished indexes when the Job was sent. A manager that was
    restored from a backup learns of them here."""


def array_uid_of(obj: HasMetadata) -> str:
    """Returns the UID of the array that a Workload, remote Job or pod is part of, or else ""."""
    return labels_of(obj).get(keys.ARRAY_UID, "")


def chunk_workload_name(whole_name: str, number: int) -> str:
    """`whole_name` is the name that the Job's Workload would have if it were not spread."""
    return f"{whole_name}-{number}"


def parse_workload_name(name: str) -> tuple[str, int] | None:
    """Returns the name of the array's Job and the chunk's number, if the name has that form."""
    found = _WORKLOAD_NAME.fullmatch(name)
    return (found[1], int(found[2])) if found else None


def remote_job_name(workload: str, uid: str) -> str:
    """Names a chunk's remote Job, after the array and the UID of the chunk's Workload."""
    array, _ = parse_workload_name(workload) or ("chunk", 0)
    return f"{array[:_MAX_STEM].rstrip('.')}-{hashlib.sha256(uid.encode()).hexdigest()[:8]}"


def chunk_runs(job: Job, workloads: Iterable[Workload]) -> list[ChunkRun]:
    """Returns the chunks that have finished a task, and then the open ones, each oldest first.

    `workloads` may include other jobs' Workloads. Raises `UnreadableLedgerError`.
    """
    records = (read_record(own) for own in workloads if array_uid_of(own) == uid_of(job))
    ended = sorted(filter(None, records), key=lambda run: parse_workload_name(run.workload) or ())
    recorded = {(run.uid, run.attempt) for run in ended}
    return ended + [
        ChunkRun(chunk.workload, chunk.uid, chunk.attempt, chunk.worker, chunk.indexes, True)
        for chunk in read_ledger(job).chunks
        if chunk.run not in recorded
    ]


def read_record(workload: Workload) -> ChunkRun | None:
    """Returns None unless this is a chunk that has ended, with a record that can be read."""
    condition = find_condition(workload, CHUNK)
    if condition is None:
        return None
    match parse_json(condition.get("message", ""), dict):
        case {"v": 1, "attempt": int(attempt), "worker": str(worker), "finished": str(packed)}:
            try:
                indexes = IndexSet.unpack(packed)
            except ValueError:
                return None
            run = name_of(workload), uid_of(workload), attempt, worker, indexes
            return ChunkRun(*run, ran_to_its_end=condition["status"] == "True")
    return None


def record_condition(run: ChunkRun) -> Condition:
    record = {"v": VERSION, "attempt": run.attempt, "worker": run.worker}
    message = orjson.dumps(record | {"finished": run.indexes.pack()}).decode()
    return Condition(
        CHUNK, run.ran_to_its_end, "Ended" if run.ran_to_its_end else "Stopped", message
    )


def encode_assignment(assignment: Assignment) -> str:
    record = {
        "v": VERSION,
        "indexes": str(assignment.indexes),
        "completed": assignment.completed.pack(),
        "failed": assignment.failed.pack(),
    }
    return orjson.dumps(record).decode()


def read_assignment(remote_job: Job) -> Assignment | None:
    """Returns None unless the Job is a chunk's, with an annotation that can be read."""
    match parse_json(annotations_of(remote_job).get(keys.CHUNK, ""), dict):
        case {"v": 1, "indexes": str(indexes), "completed": str(completed), "failed": str(failed)}:
            try:
                return Assignment(
                    IndexSet.parse(indexes), *map(IndexSet.unpack, (completed, failed))
                )
            except ValueError:
                return None
    return None
