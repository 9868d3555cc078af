"""The Lease by which users can tell that a manager is keeping their jobs' states up to date.

The leader renews it for as long as its controllers run. The election's Lease would not do: its name
and timers are settings, and it does not exist when the election is off.
"""

from dataclasses import dataclass

HEARTBEAT_LEASE = "kfleet-manager-heartbeat"
HEARTBEAT_INTERVAL = 2.0

_LONGEST_SILENCE = 5.5
_SHORTEST_WATCH = HEARTBEAT_INTERVAL + 1.5


@dataclass(frozen=True, slots=True)
class Beat:
    """One renewal, as a reader saw it. The reader's clock may be wrong by any amount."""

    renewed_at: float
    """By the manager's clock."""
    overdue_at: float
    """By the reader's monotonic clock: when the manager counts as stopped, if no other follows."""
    is_recent: bool
    """False while it is unknown whether it is old, or the two clocks disagree."""


def observe(last: Beat | None, renewed_at: float, wall_time: float, now: float) -> Beat:
    """The clocks are compared only to spare a reader the wait for a second renewal."""
    if last is not None:
        is_new = renewed_at != last.renewed_at
        return Beat(renewed_at, now + _LONGEST_SILENCE, True) if is_new else last
    age = wall_time - renewed_at
    if -1 < age < _SHORTEST_WATCH:
        return Beat(renewed_at, now + _LONGEST_SILENCE, True)
    return Beat(renewed_at, now + _SHORTEST_WATCH, False)
