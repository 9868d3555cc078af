"""A queue of keys. A key waits in it at most once, and only one task handles it at a time."""

import asyncio
from collections.abc import Hashable
from typing import Generic, TypeVar

from dispatcher.tasks import backoff

K = TypeVar("K", bound=Hashable)


class WorkQueue(Generic[K]):
    def __init__(self, *, first_delay: float = 0.05, longest_delay: float = 15.0) -> None:
        self._delays = (first_delay, longest_delay)
        self._ready: asyncio.Queue[K] = asyncio.Queue()
        self._wanted: set[K] = set()
        self._taken: set[K] = set()
        self._timers: dict[K, tuple[float, asyncio.TimerHandle]] = {}
        self._failures: dict[K, int] = {}

    def __len__(self) -> int:
        return len(self._wanted)

    def add(self, key: K, after: float = 0.0) -> None:
        """Queues the key after a delay. Of several delays, only the first to end is kept."""
        if after > 0:
            self._add_later(key, after)
        elif key not in self._wanted:
            self._wanted.add(key)
            if key not in self._taken:
                self._ready.put_nowait(key)

    async def get(self) -> K:
        """Waits for the next key. The caller must call `done` when it has handled it."""
        key = await self._ready.get()
        self._wanted.remove(key)
        self._taken.add(key)
        return key

    def done(self, key: K) -> None:
        self._taken.remove(key)
        if key in self._wanted:
            self._ready.put_nowait(key)

    def retry(self, key: K, at_least: float = 0.0) -> None:
        """Adds the key after a delay that doubles until `forget`. `add` does not wait for it."""
        failures = self._failures[key] = self._failures.get(key, 0) + 1
        self.add(key, max(backoff(failures, *self._delays), at_least))

    def forget(self, key: K) -> None:
        self._failures.pop(key, None)

    def failures(self, key: K) -> int:
        return self._failures.get(key, 0)

    def flush_timers(self) -> None:
        """Makes every delayed key ready now, so that no timer keeps a stopped queue alive."""
        for key in list(self._timers):
            self._fire(key)

    def _add_later(self, key: K, after: float) -> None:
        loop = asyncio.get_running_loop()
        due = loop.time() + after
        if key in self._timers:
            earlier, timer = self._timers[key]
            if earlier <= due:
                return
            timer.cancel()
        self._timers[key] = (due, loop.call_later(after, self._fire, key))

    def _fire(self, key: K) -> None:
        self._timers.pop(key)[1].cancel()
        self.add(key)
