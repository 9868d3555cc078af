"""Limits how many keys a controller works on at once against a distant API server.

A server that is sent more requests than it can handle only answers later. A key that waits on our
side instead is decided when its turn comes, and by then some of its writes are no longer needed.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

MAX_CONCURRENCY = 32
_MIN_CONCURRENCY = 4
_REQUEST_SECONDS = 0.0125
"""About what a server spends on a write. Each such span of the round trip adds one slot."""


class ConcurrencyLimit:
    """A semaphore whose number of slots grows with the round-trip time to the server."""

    slot_timeout = 1.0
    """Work that takes longer frees its slot, so that a few slow objects hold up no others."""
    longest_wait = 0.5
    """After this, work proceeds without a slot: a server may be slow without being busy."""

    def __init__(self, round_trip: Callable[[], float]) -> None:
        self._round_trip = round_trip
        self._taken: set[object] = set()
        self._waiters = asyncio.Lock()
        self._freed = asyncio.Event()

    @property
    def count(self) -> int:
        return min(_MIN_CONCURRENCY + int(self._round_trip() / _REQUEST_SECONDS), MAX_CONCURRENCY)

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        """Holds a slot for the duration of the block."""
        if self._waiters.locked() or len(self._taken) >= self.count:
            with suppress(TimeoutError):
                await self._wait_for_slot()
        self._taken.add(slot := object())
        timer = asyncio.get_running_loop().call_later(self.slot_timeout, self._free, slot)
        try:
            yield
        finally:
            timer.cancel()
            self._free(slot)

    async def _wait_for_slot(self) -> None:
        async with asyncio.timeout(self.longest_wait), self._waiters:
            while len(self._taken) >= self.count:
                self._freed.clear()
                await self._freed.wait()

    def _free(self, slot: object) -> None:
        self._taken.discard(slot)
        self._freed.set()
