"""Whether an administrator has cordoned a worker, or is draining it."""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.key_values import MAX_REASON, parse_deadline
from dispatcher.api.objects import Json, annotations_of
from dispatcher.api.times import format_time


@dataclass(frozen=True, slots=True)
class Upkeep:
    reason: str
    drain_at: float | None = None
    """When its jobs are moved; None if they may stay."""

    def __str__(self) -> str:
        state = "cordoned" if self.drain_at is None else "draining"
        deadline = f" (deadline {format_time(self.drain_at)})" if self.drain_at else ""
        return f"{state}{deadline}: {self.reason}" if self.reason else f"{state}{deadline}"


def read_upkeep(cluster: Json) -> Upkeep | None:
    """None for a worker that takes new jobs."""
    annotations = annotations_of(cluster)
    if keys.CORDON not in annotations and keys.DRAIN not in annotations:
        return None
    reason = annotations.get(keys.CORDON, "")[:MAX_REASON]
    if keys.DRAIN not in annotations:
        return Upkeep(reason)
    try:
        return Upkeep(reason, parse_deadline(annotations[keys.DRAIN]))
    except ValueError as error:
        return Upkeep(f"{reason} (no job is moved, as {keys.DRAIN} {error})".lstrip())
