"""Bounds the log streams to one cluster, and gives the lasting ones to the logs that need them.

A log that is followed loses nothing to a rotation. One that is only polled loses what was written
between the last poll and the rotation. So when there are too few streams for all, they go to the
logs that grow fastest, to those that a user reads, and to pods that are being deleted.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from prometheus_client import Gauge

_POLLS_SHARE = 4
_WORTH_A_SWAP = 2.0
_QUIET = 16 << 10
_OPEN = Gauge("kfleet_archive_log_streams", "The archive's open log streams.", ["cluster"])


class Follower(Protocol):
    def urgency(self) -> float:
        """About how many bytes the log has gained in the last minute, or infinite."""


class Streams:
    def __init__(self, cluster: str, limit: int) -> None:
        polls = max(1, limit // _POLLS_SHARE)
        self._most_followers = limit - polls
        self._polls = asyncio.Semaphore(polls)
        self._lasting = asyncio.Semaphore(self._most_followers)
        self._followers: dict[Follower, None] = {}
        self._open = _OPEN.labels(cluster)

    def may_follow(self, follower: Follower) -> bool:
        """Whether it still has its place. If not, it must close its stream."""
        return follower in self._followers

    @asynccontextmanager
    async def turn(self, follower: Follower | None = None) -> AsyncIterator[bool]:
        """Waits for a stream. Yields whether it may stay open, which only a `follower` may ask."""
        follows = follower is not None and self._give_place(follower)
        try:
            async with self._lasting if follows else self._polls:
                with self._open.track_inprogress():
                    yield follows
        finally:
            if follower:
                self._followers.pop(follower, None)

    def _give_place(self, follower: Follower) -> bool:
        if len(self._followers) >= self._most_followers:
            urgency = follower.urgency()
            if urgency <= _QUIET:
                return False
            quietest = min(self._followers, key=lambda other: other.urgency())
            if urgency <= _WORTH_A_SWAP * quietest.urgency():
                return False
            del self._followers[quietest]
        self._followers[follower] = None
        return True
