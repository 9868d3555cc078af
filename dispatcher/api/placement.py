"""The record of where a Workload runs, kept as JSON in its `kfleet.io/Placement` condition.

This is a stored format. Add fields with defaults; raise `VERSION` only for a change that an older
manager would misread, as it then leaves the Workload alone.
"""

from dataclasses import dataclass, field
from functools import lru_cache

import orjson

from dispatcher.api.conditions import Condition, find_condition, set_condition
from dispatcher.api.objects import Json
from dispatcher.api.workloads import PLACEMENT

VERSION = 1
MAX_NOMINATED = 20
MAX_REMEMBERED = 20
"""Bounds the failures and the clean-up owed, so that the record always fits in a condition."""
AFTER_RESTORE = "restore"
"""The value of `kfleet.io/release` that frees a job of unknown fate. Any other names a worker."""


class UnreadablePlacementError(ValueError):
    pass


@dataclass(slots=True)
class Winner:
    worker: str
    remote_uid: str
    since: float
    offsets: dict[str, int] = field(default_factory=dict)
    fence_seconds: int = 0
    """The duration of the Lease that fences this run; 0 if none does."""
    lost_at: float | None = None
    stopping_since: float | None = None
    loss_policy: str = ""
    """As last seen, for when the job or the queue that chose it has been deleted."""
    sender: float = 0.0
    """The only leader that may send the job, by the time it began to lead; 0 if any may."""
    restore_seen: float = 0.0
    """The worker's last restore after which it was known to have the job, or was chosen."""


@dataclass(slots=True)
class Placement:
    attempt: int = 1
    """The winner's attempt, or else the one that has no winner yet."""
    check: str = ""
    framework: str = ""
    job: str = ""
    """With `framework`, names the job to stop once an orphaning delete has removed the owner."""
    nominated: list[str] = field(default_factory=list)
    racing_since: float | None = None
    winner: Winner | None = None
    failures: dict[str, tuple[int, float]] = field(default_factory=dict)
    """By worker: how often it has failed this job, and until when it is left out."""
    unconfirmed: list[tuple[str, int]] = field(default_factory=list)
    """Workers and attempts that were given up with no word that their pods had stopped."""
    propagated: dict[str, str] = field(default_factory=dict)
    """What became of each object that might travel with the job, by its kind and name."""
    home: tuple[str, int] | None = None
    """The worker that holds the job's storage, and the attempt that first ran there."""
    nominated_at: float | None = None
    """When the nominations last changed."""
    turn: int = 0
    """How far the nominations have gone round a list of more than 20 workers."""
    preempting: str = ""
    """The worker that was last allowed to preempt in this race."""
    preempting_since: float | None = None
    parked: bool = False
    parked_flavors: list[str] = field(default_factory=list)
    """The flavors that the manager had charged, if a worker must have the same."""
    head_start: str = ""
    """The nominated worker that gets its copy first."""
    rejections: dict[str, str] = field(default_factory=dict)
    """By worker: why it cannot run this job. These workers are left out until the next round."""
    rejected_at: float | None = None
    """When the latest of them was added."""
    rejected_generation: int = 0
    """The Workload's generation at that time. An edit begins the next round at once."""
    retry_round: int = 0
    """How many times the rejections have been cleared, to try those workers again."""
    restore_seen: float = 0.0
    """The manager's last restore after which the job's fate was known."""
    unknown_fate: str = ""
    """The cluster whose restore has left it unknown whether the job has run."""
    rejected_since: float | None = None
    """When the first rejection came, of those that have kept the job from running since."""

    @property
    def is_held_after_restore(self) -> bool:
        return bool(self.unknown_fate) and self.winner is None

    @property
    def racing_attempt(self) -> int:
        """A race beside a lost winner is already the next attempt."""
        return self.attempt + 1 if self.winner else self.attempt

    def is_past(self, attempt: int) -> bool:
        """Whether that attempt's winner is settled. Attempt 0 is open for as long as 1 is."""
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


def read_placement(workload: Json) -> Placement:
    condition = find_condition(workload, PLACEMENT)
    return Placement() if condition is None else decode(condition["message"])


def write_placement(workload: Json, placement: Placement, now: float) -> None:
    condition = Condition(
        PLACEMENT, placement.winner is not None, placement.phase, encode(placement)
    )
    set_condition(workload, condition, now)


def encode(placement: Placement) -> str:
    record: Json = {
        "check": placement.check,
        "framework": placement.framework,
        "job": placement.job,
        "nominated": placement.nominated,
        "racingSince": placement.racing_since,
        "failures": dict(list(placement.failures.items())[-MAX_REMEMBERED:]),
        "owed": placement.unconfirmed[-MAX_REMEMBERED:],
        "cargo": placement.propagated,
        "home": placement.home,
        "nominatedAt": placement.nominated_at,
        "turn": placement.turn,
        "preempting": placement.preempting,
        "preemptingSince": placement.preempting_since,
        "parked": placement.parked,
        "parkedFlavors": placement.parked_flavors,
        "headStart": placement.head_start,
        "rejections": placement.rejections,
        "rejectedAt": placement.rejected_at,
        "rejectedGeneration": placement.rejected_generation,
        "retryRound": placement.retry_round,
        "restoreSeen": placement.restore_seen,
        "unknownFate": placement.unknown_fate,
        "rejectedSince": placement.rejected_since,
    }
    if winner := placement.winner:
        record |= {
            "winner": winner.worker,
            "copyUID": winner.remote_uid,
            "since": winner.since,
            "offsets": winner.offsets,
            "fenceSeconds": winner.fence_seconds,
            "lossPolicy": winner.loss_policy,
            "lostAt": winner.lost_at,
            "stoppingSince": winner.stopping_since,
            "sender": winner.sender,
            "workerRestoreSeen": winner.restore_seen,
        }
    filled = {name: value for name, value in record.items() if value}
    return orjson.dumps({"v": VERSION, "attempt": placement.attempt, **filled}).decode()


def decode(text: str) -> Placement:
    return _copy(_decode(text))


def _copy(source: Placement) -> Placement:
    """Every field in order, as that is several times quicker than `copy` or `replace`."""
    winner = source.winner
    return Placement(
        source.attempt,
        source.check,
        source.framework,
        source.job,
        source.nominated.copy(),
        source.racing_since,
        winner and _copy_winner(winner),
        source.failures.copy(),
        source.unconfirmed.copy(),
        source.propagated.copy(),
        source.home,
        source.nominated_at,
        source.turn,
        source.preempting,
        source.preempting_since,
        source.parked,
        source.parked_flavors.copy(),
        source.head_start,
        source.rejections.copy(),
        source.rejected_at,
        source.rejected_generation,
        source.retry_round,
        source.restore_seen,
        source.unknown_fate,
        source.rejected_since,
    )


def _copy_winner(source: Winner) -> Winner:
    return Winner(
        source.worker,
        source.remote_uid,
        source.since,
        source.offsets.copy(),
        source.fence_seconds,
        source.lost_at,
        source.stopping_since,
        source.loss_policy,
        source.sender,
        source.restore_seen,
    )


@lru_cache(maxsize=256)
def _decode(text: str) -> Placement:
    """Each version of a record is read by several decisions in a row."""
    try:
        record = orjson.loads(text)
        if record["v"] != VERSION:
            raise UnreadablePlacementError(
                f"it has version {record['v']!r}, and this kfleet reads version {VERSION}"
            )
        return Placement(
            attempt=int(record["attempt"]),
            check=str(record.get("check", "")),
            framework=str(record.get("framework", "")),
            job=str(record.get("job", "")),
            nominated=[str(name) for name in record.get("nominated", ())],
            racing_since=_moment(record, "racingSince"),
            winner=_decode_winner(record) if "winner" in record else None,
            failures={
                name: (int(count), float(until))
                for name, (count, until) in record.get("failures", {}).items()
            },
            unconfirmed=[(str(name), int(attempt)) for name, attempt in record.get("owed", ())],
            propagated={name: str(fate) for name, fate in record.get("cargo", {}).items()},
            home=_decode_home(*record["home"]) if "home" in record else None,
            nominated_at=_moment(record, "nominatedAt"),
            turn=int(record.get("turn", 0)),
            preempting=str(record.get("preempting", "")),
            preempting_since=_moment(record, "preemptingSince"),
            parked=bool(record.get("parked")),
            parked_flavors=[str(name) for name in record.get("parkedFlavors", ())],
            head_start=str(record.get("headStart", "")),
            rejections={name: str(cause) for name, cause in record.get("rejections", {}).items()},
            rejected_at=_moment(record, "rejectedAt"),
            rejected_generation=int(record.get("rejectedGeneration", 0)),
            retry_round=int(record.get("retryRound", 0)),
            restore_seen=float(record.get("restoreSeen", 0)),
            unknown_fate=str(record.get("unknownFate", "")),
            rejected_since=_moment(record, "rejectedSince"),
        )
    except UnreadablePlacementError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UnreadablePlacementError("it is not a record that kfleet wrote") from error


def _decode_winner(record: Json) -> Winner:
    return Winner(
        worker=str(record["winner"]),
        remote_uid=str(record["copyUID"]),
        since=float(record["since"]),
        offsets={name: int(offset) for name, offset in record.get("offsets", {}).items()},
        fence_seconds=int(record.get("fenceSeconds", 0)),
        loss_policy=str(record.get("lossPolicy", "")),
        lost_at=_moment(record, "lostAt"),
        stopping_since=_moment(record, "stoppingSince"),
        sender=float(record.get("sender", 0)),
        restore_seen=float(record.get("workerRestoreSeen", 0)),
    )


def _decode_home(worker: object, attempt: int) -> tuple[str, int]:
    return str(worker), int(attempt)


def _moment(record: Json, name: str) -> float | None:
    return float(record[name]) if name in record else None
