"""Limits how many keys a controller works on at once against a distant API server.

A server that is sent more requests than it can handle only answers later. A key that waits on our
side instead is decided when its turn comes, and by then some of its writes are no longer needed.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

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
        self._expires_at: dict[object, float] = {}
        """By slot in use."""
        self._waiters = asyncio.Lock()
        self._freed = asyncio.Event()

    @property
    def count(self) -> int:
        return min(_MIN_CONCURRENCY + int(self._round_trip() / _REQUEST_SECONDS), MAX_CONCURRENCY)

    async def acquire(self) -> object:
        """Waits for a slot, and returns it. The caller must pass it to `release`."""
        if self._waiters.locked() or self._is_full():
            with suppress(TimeoutError):
                async with asyncio.timeout(self.longest_wait), self._waiters:
                    await self._wait_for_slot()
        self._expires_at[slot := object()] = monotonic() + self.slot_timeout
        return slot

    def release(self, slot: object) -> None:
        self._expires_at.pop(slot, None)
        self._freed.set()

    def _is_full(self) -> bool:
        if len(self._expires_at) < self.count:
            return False
        now = monotonic()
        self._expires_at = {slot: at for slot, at in self._expires_at.items() if at > now}
        return len(self._expires_at) >= self.count

    async def _wait_for_slot(self) -> None:
        loop = asyncio.get_running_loop()
        while self._is_full():
            self._freed.clear()
            expiry = loop.call_later(min(self._expires_at.values()) - monotonic(), self._freed.set)
            try:
                await self._freed.wait()
            finally:
                expiry.cancel()
