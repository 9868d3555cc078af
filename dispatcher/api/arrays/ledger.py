"""The `kfleet.io/Spread` condition of a Job that has asked to be spread over workers.

The manager adds it before the Job gets any Workload. If it is False, the Job runs whole on one
worker, and the message says why. If it is True, the message is the ledger: versioned JSON that
lists the open chunks. The ledger is in the Job's status, so one compare-and-swap changes it
together with `completedIndexes` and `failedIndexes`.

This is a stored format. Add fields with defaults.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import orjson

from dispatcher.api import keys
from dispatcher.api.arrays.index_sets import IndexSet
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.objects import Json, annotations_of, status_of
from dispatcher.api.types import AnyJob, Job

SPREAD = "kfleet.io/Spread"
VERSION = 1
MAX_TASKS = 20_000

_COUNTS = ("left", "failed", "active", "ready", "terminating")
_CHUNK_SHAPE = {
    **dict.fromkeys(("workload", "uid", "worker", "indexes"), str),
    **dict.fromkeys(("attempt", "width", *_COUNTS), int),
    **dict.fromkeys(("since", "seconds"), float),
    "spent": (int, int, int),
    "closing": bool,
}
_REQUIRED = {"workload", "uid", "attempt", "worker", "indexes", "width", "since"}
_SHAPE = {
    "chunks": [_CHUNK_SHAPE],
    "last": int,
    "peak": int,
    "pace": {str: (float, float)},
    "interrupted": [str],
    **dict.fromkeys(("at", "idleSince", "ran", "restoreSeen"), float),
}


class UnreadableLedgerError(ValueError):
    """The condition was written by a newer kfleet, or not by kfleet at all."""


class Spent(NamedTuple):
    """How much of its limits the array had used when a chunk began. The chunk gets the rest."""

    failures: int = 0
    failed_indexes: int = 0
    seconds: int = 0


class Pace(NamedTuple):
    """What one worker has lately done for the array."""

    task_seconds: float = 0.0
    """For how long tasks have run there, summed over the tasks, finished or not."""
    finished: float = 0.0


@dataclass(frozen=True, slots=True)
class Chunk:
    """Indexes that one attempt of one Workload may run. No other gets them while it is listed."""

    workload: str
    """The name of its Workload on the manager."""
    uid: str
    attempt: int
    worker: str
    indexes: IndexSet
    width: int
    """The most tasks that it runs at once."""
    since: float
    seconds: float = 0.0
    """For how long it was expected to run. 0 if that was not known."""
    spent: Spent = field(default_factory=Spent)
    closing: bool = False
    """Its worker has been asked to start no more of its tasks."""
    left: int = 0
    """How many of its tasks are unfinished."""
    failed: int = 0
    """Its failed pods, all of which the Job's `failed` includes."""
    active: int = 0
    ready: int = 0
    terminating: int = 0

    @property
    def run(self) -> tuple[str, int]:
        return self.uid, self.attempt

    @property
    def slots(self) -> int:
        """The most tasks that it can still run at once."""
        return min(self.width, self.left)


@dataclass(frozen=True, slots=True)
class Ledger:
    chunks: tuple[Chunk, ...] = ()
    """The open chunks: those whose pods may exist."""
    last: int = 0
    """The highest number that a chunk has had."""
    at: float = 0.0
    """When this was written."""
    pace: Mapping[str, Pace] = field(default_factory=dict)
    peak: int = 0
    """The most tasks that the array could run at once since it last started."""
    idle_since: float = 0.0
    """When the last open chunk ended. 0 while one is open."""
    ran: float = 0.0
    """For how many seconds the array had run before its last suspension."""
    restore_seen: float = 0.0
    """The manager's latest restore after which an administrator let the array go on."""
    interrupted: tuple[IndexSet, ...] = ()
    """The unfinished indexes that were stopped at least once, at least twice, and so on."""

    def chunk_of(self, run: tuple[str, int]) -> Chunk | None:
        """Returns the open chunk of this Workload UID and attempt."""
        return next((chunk for chunk in self.chunks if chunk.run == run), None)


def asks_to_spread(job: AnyJob) -> bool:
    return annotations_of(job).get(keys.SPREAD) == "true"


def is_spread(job: AnyJob) -> bool:
    return is_true(job, SPREAD)


def why_not_spread(job: AnyJob) -> str:
    """Returns a sentence if the job asked to be spread and runs whole, or else an empty string."""
    condition = find_condition(job, SPREAD)
    return condition.get("message", "") if condition and condition["status"] == "False" else ""


def read_ledger(job: AnyJob) -> Ledger:
    """Returns an empty ledger for a job that is not spread. Raises `UnreadableLedgerError`."""
    condition = find_condition(job, SPREAD)
    if condition is None or condition["status"] != "True":
        return Ledger()
    return _decode(condition.get("message", ""))


def completed_of(job: Job) -> IndexSet:
    return IndexSet.parse(status_of(job).get("completedIndexes", ""))


def failed_of(job: Job) -> IndexSet:
    return IndexSet.parse(status_of(job).get("failedIndexes", ""))


def running_indexes(job: Job) -> dict[int, Chunk]:
    """Returns the indexes that have an active pod, each with its chunk.

    The Job controller starts the lowest indexes first, so this is exact unless an index waits to be
    tried again. Raises `UnreadableLedgerError`.
    """
    done = completed_of(job) | failed_of(job)
    return {
        index: chunk
        for chunk in read_ledger(job).chunks
        for index in (chunk.indexes - done).first(chunk.active)
    }


def encode(ledger: Ledger) -> str:
    optional = {
        "chunks": [_encode_chunk(chunk) for chunk in ledger.chunks],
        "last": ledger.last,
        "at": float(ledger.at),
        "pace": {worker: [float(n) for n in pace] for worker, pace in ledger.pace.items()},
        "peak": ledger.peak,
        "idleSince": float(ledger.idle_since),
        "ran": float(ledger.ran),
        "restoreSeen": float(ledger.restore_seen),
        "interrupted": [str(indexes) for indexes in ledger.interrupted],
    }
    return orjson.dumps({"v": VERSION} | _without_empty(optional)).decode()


def _encode_chunk(chunk: Chunk) -> Json:
    optional = {
        "seconds": float(chunk.seconds),
        "spent": any(chunk.spent) and list(chunk.spent),
        "closing": chunk.closing,
        **{name: getattr(chunk, name) for name in _COUNTS},
    }
    return {
        "workload": chunk.workload,
        "uid": chunk.uid,
        "attempt": chunk.attempt,
        "worker": chunk.worker,
        "indexes": str(chunk.indexes),
        "width": chunk.width,
        "since": float(chunk.since),
    } | _without_empty(optional)


def _without_empty(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


@lru_cache(maxsize=32)
def _decode(text: str) -> Ledger:
    """Cached, because each chunk's reconciles read the ledger."""
    record = parse_json(text, _SHAPE)
    if record is None or "v" not in record:
        raise UnreadableLedgerError("it is not a ledger that kfleet wrote")
    if record["v"] != VERSION:
        raise UnreadableLedgerError(
            f"it has version {record['v']!r}, and this kfleet reads version {VERSION}"
        )
    return Ledger(
        tuple(map(_decode_chunk, record.get("chunks", ()))),
        record.get("last", 0),
        record.get("at", 0.0),
        {worker: Pace(*pace) for worker, pace in record.get("pace", {}).items()},
        record.get("peak", 0),
        record.get("idleSince", 0.0),
        record.get("ran", 0.0),
        record.get("restoreSeen", 0.0),
        tuple(map(_decode_indexes, record.get("interrupted", ()))),
    )


def _decode_chunk(record: Json) -> Chunk:
    if not record.keys() >= _REQUIRED:
        raise UnreadableLedgerError("one of its chunks is incomplete")
    fields: Json = {name: record[name] for name in _CHUNK_SHAPE if name in record}
    fields.update(indexes=_decode_indexes(record["indexes"]), spent=Spent(*record.get("spent", ())))
    return Chunk(**fields)


def _decode_indexes(text: str) -> IndexSet:
    try:
        return IndexSet.parse(text)
    except ValueError as error:
        raise UnreadableLedgerError(str(error)) from error
