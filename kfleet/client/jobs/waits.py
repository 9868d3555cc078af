"""Says in one word what a waiting job waits for, for tables."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from dispatcher.api.reasons import Code, causes_of


class Obstacle(StrEnum):
    """The values of `waitsFor`, which scripts rely on."""

    EVICTIONS = "Evictions"
    ROOM = "Room"
    JOB_AHEAD = "JobAhead"
    QUOTA = "Quota"
    LARGER_QUOTA = "LargerQuota"


class WaitsFor(NamedTuple):
    obstacle: Obstacle
    worker: str = ""
    """The worker on which room is being cleared or collected for the job."""

    def __str__(self) -> str:
        return f"{self.obstacle}({self.worker})" if self.worker else self.obstacle.value


# Of several causes, the first in this table counts.
_OBSTACLES = {
    Code.CLEARING: Obstacle.EVICTIONS,
    Code.PREEMPTING: Obstacle.EVICTIONS,
    Code.COLLECTING: Obstacle.ROOM,
    Code.ROOM_HELD: Obstacle.JOB_AHEAD,
    Code.QUOTA_DUE: Obstacle.JOB_AHEAD,
    Code.HELD_FOR_ANOTHER: Obstacle.JOB_AHEAD,
    Code.BEHIND_HEAD: Obstacle.JOB_AHEAD,
    Code.NO_ROOM: Obstacle.ROOM,
    Code.QUOTA_IN_USE: Obstacle.QUOTA,
    Code.EXCEEDS_QUOTA: Obstacle.LARGER_QUOTA,
    Code.CHARGE_EXCEEDS_QUOTA: Obstacle.LARGER_QUOTA,
}


def find_obstacle(messages: Iterable[str], *, from_workers: bool = False) -> WaitsFor | None:
    """Quota that is in use on a worker is room, so say if the messages are the workers'."""
    causes = {code: values for message in messages for code, values in causes_of(message)}
    code = next((code for code in _OBSTACLES if code in causes), None)
    if code is None:
        return None
    if from_workers and code is Code.QUOTA_IN_USE:
        return WaitsFor(Obstacle.ROOM)
    is_for_it = code in (Code.CLEARING, Code.COLLECTING)
    return WaitsFor(_OBSTACLES[code], causes[code][0] if is_for_it else "")
