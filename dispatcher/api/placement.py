"""The record of where a Workload runs, kept as JSON in its `kfleet.io/Placement` condition.

This is a stored format. Each field of `Placement` and `Winner` is stored under its name in camel
case, unless `_STORED_NAMES` gives another, and is left out when it is empty. Add fields with
defaults. Raise `VERSION` only for a change that an older manager would misread, because that
manager then leaves the Workload alone.
"""

import re
from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from functools import lru_cache
from operator import attrgetter
from types import UnionType
from typing import Any, Generic, TypeVar, get_args, get_origin

import orjson

from dispatcher.api.conditions import Condition, find_condition, set_condition
from dispatcher.api.objects import Json
from dispatcher.api.reasons.storage import decode_codes, encode_codes
from dispatcher.api.types import MutableWorkload, Workload
from dispatcher.api.workloads import PLACEMENT

VERSION = 1
CHUNK_VERSION = 2
"""The version of a chunk's record. An older manager would take its status for the whole Job's."""
MAX_NOMINATED = 20
MAX_REMEMBERED = 20
"""The most failures and unconfirmed attempts kept, so that the record fits in a condition."""
AFTER_RESTORE = "restore"
"""The value of `kfleet.io/release` that frees a job held after a restore. Others name a worker."""


_STORED_NAMES = {
    "Placement.unconfirmed": "owed",
    "Placement.propagated": "cargo",
    "Winner.worker": "winner",
    "Winner.remote_uid": "copyUID",
    "Winner.restore_seen": "workerRestoreSeen",
}
_NOT_OURS = "it is not a record that kfleet wrote"
_T = TypeVar("_T")


class UnreadablePlacementError(ValueError):
    """The condition was written by a newer kfleet, or not by kfleet at all."""


@dataclass(slots=True)
class Winner:
    """The worker that was selected to run the current attempt."""

    worker: str
    remote_uid: str
    """The UID of the remote Workload that won."""
    since: float
    offsets: dict[str, int] = field(default_factory=dict)
    """The job's pod counts from earlier attempts, which are added to this attempt's."""
    fence_seconds: int = 0
    """The duration of the Lease that fences this run; 0 if none does."""
    loss_policy: str = ""
    """The loss policy as last seen, in case the job or the queue that chose it is deleted."""
    lost_at: float | None = None
    stopping_since: float | None = None
    sender: float = 0.0
    """The only leader that may send the job, by the time it began to lead; 0 if any may."""
    restore_seen: float = 0.0
    """The worker's latest restore at the time it was selected, or was last seen with the job."""
    counts: dict[str, int] = field(default_factory=dict)
    """By pod set: the pods that the worker admitted, where that is fewer than were reserved."""


@dataclass(slots=True)
class Placement:
    """Where a Workload runs or may run, and what must be kept from its earlier attempts."""

    attempt: int = 1
    """The number of the winner's attempt or, if there is no winner, of the next one."""
    check: str = ""
    """The name of the AdmissionCheck that dispatches the Workload."""
    framework: str = ""
    job: str = ""
    """With `framework`, names the job to stop once an orphaning delete has removed the owner."""
    nominated: list[str] = field(default_factory=list)
    """The workers that are in the race, each of which gets a remote Workload."""
    racing_since: float | None = None
    winner: Winner | None = None
    failures: dict[str, tuple[int, float]] = field(default_factory=dict)
    """By worker: how often it has failed this job, and until when it is left out."""
    unconfirmed: list[tuple[str, int]] = field(default_factory=list)
    """Abandoned attempts whose worker has yet to confirm that their pods have stopped."""
    propagated: dict[str, str] = field(default_factory=dict)
    """By kind and name: whether each object that the pods refer to has a snapshot, or why not."""
    home: tuple[str, int] | None = None
    """The worker that holds the job's storage, and the attempt that first ran there."""
    nominated_at: float | None = None
    """When the nominations last changed."""
    turn: int = 0
    """With more than 20 workers, the position in their list at which rotation continues."""
    preempting: str = ""
    """The worker that was last allowed to preempt in this race."""
    preempting_since: float | None = None
    parked: bool = False
    parked_flavors: list[str] = field(default_factory=list)
    """The flavors that the manager had charged, if workers must give the job the same ones."""
    head_start: str = ""
    """The nominated worker that gets its remote Workload a moment before the others."""
    rejections: dict[str, str] = field(default_factory=dict)
    """By worker: why it cannot run this job. These workers are left out until the next round."""
    rejected_at: float | None = None
    """When the latest rejection was added."""
    rejected_generation: int = 0
    """The Workload's generation at that time. An edit begins the next round at once."""
    retry_round: int = 0
    """How many times the rejections have been cleared, to try those workers again."""
    restore_seen: float = 0.0
    """The manager's latest restore after which it was known whether the job had run."""
    unknown_fate: str = ""
    """The cluster whose restore has left it unknown whether the job has run."""
    rejected_since: float | None = None
    """When the first of the consecutive rejections happened that keep the job from running."""
    declined_since: float | None = None
    """Since when every worker in the race has declined the job."""
    requests: dict[str, dict[str, int]] = field(default_factory=dict)
    """By pod set and resource: one pod's request as a worker admitted it, where that has differed
    from what the manager reserved. CPU is in thousandths."""
    chunk: bool = False
    """Whether it has been placed as a chunk of a spread array."""

    @property
    def is_held_after_restore(self) -> bool:
        return bool(self.unknown_fate) and self.winner is None

    @property
    def racing_attempt(self) -> int:
        """The attempt that a race is for. A race that runs beside a lost winner is the next one."""
        return self.attempt + 1 if self.winner else self.attempt

    def is_past(self, attempt: int) -> bool:
        """Whether that attempt can no longer get a winner. Attempt 0 is open as long as 1 is."""
        return max(attempt, 1) < self.attempt or (
            attempt <= self.attempt and self.winner is not None
        )

    @property
    def phase(self) -> str:
        if self.winner is None:
            return "Racing" if self.nominated else "Parked" if self.parked else "Waiting"
        if self.winner.lost_at is not None:
            return "WorkerLost"
        return "Placed" if self.winner.stopping_since is None else "Stopping"


def read_placement(workload: Workload) -> Placement:
    """Returns a record that the caller may edit. Raises `UnreadablePlacementError`."""
    return copy_placement(peek_placement(workload))


def peek_placement(workload: Workload) -> Placement:
    """As `read_placement`, but faster. Other readers share the result, so it must not be edited."""
    condition = find_condition(workload, PLACEMENT)
    return _NO_RECORD if condition is None else _decode(condition["message"])


def copy_placement(placement: Placement) -> Placement:
    copied = _PLACEMENT.copy(placement)
    copied.winner = placement.winner and _WINNER.copy(placement.winner)
    return copied


def write_placement(workload: MutableWorkload, placement: Placement, now: float) -> None:
    condition = Condition(
        PLACEMENT, placement.winner is not None, placement.phase, encode(placement)
    )
    set_condition(workload, condition, now)


def encode(placement: Placement) -> str:
    version = CHUNK_VERSION if placement.chunk else VERSION
    record = {"v": version, "attempt": placement.attempt} | _PLACEMENT.encode(placement)
    if len(placement.failures) > MAX_REMEMBERED:
        record["failures"] = dict(list(placement.failures.items())[-MAX_REMEMBERED:])
    if placement.unconfirmed:
        record["owed"] = placement.unconfirmed[-MAX_REMEMBERED:]
    rejections = placement.rejections.items()
    if by_worker := {name: codes for name, why in rejections if (codes := encode_codes(why))}:
        record["rejectionCodes"] = by_worker
    # The winner's fields come last, and are not nested.
    if record.pop("winner", None) and placement.winner:
        record |= _WINNER.encode(placement.winner)
    return orjson.dumps(record).decode()


def decode(text: str) -> Placement:
    """Returns a record that the caller may edit. Raises `UnreadablePlacementError`."""
    return copy_placement(_decode(text))


@lru_cache(maxsize=256)
def _decode(text: str) -> Placement:
    """Cached, because several decisions in a row read each version of a record."""
    try:
        record = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise UnreadablePlacementError(_NOT_OURS) from error
    version = CHUNK_VERSION if isinstance(record, dict) and record.get("chunk") else VERSION
    if isinstance(record, dict) and record.get("v", version) != version:
        raise UnreadablePlacementError(
            f"it has version {record['v']!r}, and this kfleet reads version {version}"
        )
    if not (isinstance(record, dict) and "v" in record and "attempt" in record):
        raise UnreadablePlacementError(_NOT_OURS)
    if "winner" in record:
        record["winner"] = _WINNER.decode(record)
    placement = _PLACEMENT.decode(record)
    if isinstance(codes := record.get("rejectionCodes"), dict):
        for name, why in placement.rejections.items():
            placement.rejections[name] = decode_codes(why, codes.get(name))
    return placement


class _Codec(Generic[_T]):
    """Stores, reads and copies a dataclass by its declared fields.

    pydantic is not used, because every `kfleet` command reads records and must start quickly.
    """

    def __init__(self, cls: Any) -> None:
        self._build: Callable[..., _T] = cls
        self._fields = {
            _STORED_NAMES.get(f"{cls.__name__}.{item.name}") or _camel_case(item.name): item
            for item in fields(cls)
        }
        self._values = attrgetter(*(item.name for item in fields(cls)))
        self._containers = [
            position
            for position, item in enumerate(fields(cls))
            if get_origin(item.type) in (list, dict)
        ]
        self._required = {
            name
            for name, item in self._fields.items()
            if item.default is MISSING and item.default_factory is MISSING
        }

    def encode(self, obj: _T) -> Json:
        stored = zip(self._fields, self._values(obj), strict=True)
        return {name: value for name, value in stored if value}

    def decode(self, record: Json) -> _T:
        if not record.keys() >= self._required:
            raise UnreadablePlacementError(_NOT_OURS)
        known = ((self._fields.get(name), value) for name, value in record.items())
        return self._build(**{item.name: _read(item.type, value) for item, value in known if item})

    def copy(self, obj: _T) -> _T:
        values = list(self._values(obj))
        for position in self._containers:
            values[position] = values[position].copy()
        return self._build(*values)


def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def _read(declared: Any, value: object) -> object:
    """Checks a JSON value against a field's declared type, and converts it to that type."""
    if type(value) is declared:
        return value
    if declared is float and type(value) is int:
        return float(value)
    origin, args = get_origin(declared), get_args(declared)
    if origin is UnionType:
        return _read(args[0], value)  # None is stored by leaving the field out.
    if origin is dict and isinstance(value, dict):
        return {name: _read(args[1], item) for name, item in value.items()}
    if origin is list and isinstance(value, list):
        return [_read(args[0], item) for item in value]
    if origin is tuple and isinstance(value, list) and len(value) == len(args):
        return tuple(map(_read, args, value))
    raise UnreadablePlacementError(_NOT_OURS)


_PLACEMENT = _Codec[Placement](Placement)
_WINNER = _Codec[Winner](Winner)
_NO_RECORD = Placement()
