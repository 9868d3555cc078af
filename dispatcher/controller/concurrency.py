"""How many keys a controller works on at once against a distant API server.

A server that is sent more than it can do only answers later. Work that waits on our side instead
is decided when its turn comes, and by then some of it is no longer needed.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

MAX_CONCURRENCY = 32
_FEWEST = 4
_REQUEST_SECONDS = 0.0125
"""About what a server spends on a write: each such span of the round trip is worth one lane."""


class ConcurrencyLimit:
    patience = 1.0
    """Work that takes longer leaves its lane, so that a few slow objects hold up no others."""
    longest_wait = 0.5
    """Then work goes on without a lane: a server may be slow, as with a webhook, yet not busy."""

    def __init__(self, round_trip: Callable[[], float]) -> None:
        self._round_trip = round_trip
        self._taken: set[object] = set()
        self._line = asyncio.Lock()
        self._freed = asyncio.Event()

    @property
    def count(self) -> int:
        return min(_FEWEST + int(self._round_trip() / _REQUEST_SECONDS), MAX_CONCURRENCY)

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        if self._line.locked() or len(self._taken) >= self.count:
            with suppress(TimeoutError):
                await self._wait_in_line()
        self._taken.add(ticket := object())
        timer = asyncio.get_running_loop().call_later(self.patience, self._leave, ticket)
        try:
            yield
        finally:
            timer.cancel()
            self._leave(ticket)

    async def _wait_in_line(self) -> None:
        async with asyncio.timeout(self.longest_wait), self._line:
            while len(self._taken) >= self.count:
                self._freed.clear()
                await self._freed.wait()

    def _leave(self, ticket: object) -> None:
        self._taken.discard(ticket)
        self._freed.set()
