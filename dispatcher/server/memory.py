"""Gives freed memory back to the system, which glibc does by itself only at the heap's end.

Each TLS connection has buffers of a quarter of a MiB, so a spell of reconnecting leaves holes.
"""

import asyncio
import ctypes
import gc
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import structlog

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_free_memory() -> None:
    if _trim is not None:
        _trim(ctypes.c_size_t(0))


log = structlog.get_logger()

MOST_UNFROZEN = 30_000
"""Objects. Walking them takes about 10 ms."""
BLOCKS_PER_CACHED_OBJECT = 100
"""Several times what a waiting Workload takes."""

_BUSY_TICK = 0.05
_IDLE_TICK = 0.2
_IDLE_CPU = 0.01
_CPU_BETWEEN_COLLECTIONS = 5.0
_SECONDS_BETWEEN_RELEASES = 10.0


class Collector:
    def __init__(self, cached_objects: Callable[[], int]) -> None:
        self._cached_objects = cached_objects
        self._looked_at = self._collected_at = time.process_time()
        self._released_at = time.monotonic()
        self._spare_blocks = 0

    def collect_all(self) -> int:
        """Returns how many objects were garbage."""
        gc.unfreeze()
        found = gc.collect()
        gc.freeze()
        # Doubling keeps full collections rare when it is not garbage that fills the heap.
        self._spare_blocks = 2 * sys.getallocatedblocks()
        return found

    def tick(self) -> float:
        """Returns the seconds until the next."""
        # The interpreter's own count is of allocations less frees, and stays level while a whole
        # backlog is replaced by objects that it has never walked.
        now = time.process_time()
        if now - self._looked_at < _IDLE_CPU:
            return _IDLE_TICK
        self._looked_at = now
        # A few small cycles can hold large buffers.
        overdue = now - self._collected_at > _CPU_BETWEEN_COLLECTIONS
        if overdue or len(gc.get_objects()) > MOST_UNFROZEN:
            self._collected_at = now
            self.collect()
        elif time.monotonic() - self._released_at > _SECONDS_BETWEEN_RELEASES:
            self._released_at = time.monotonic()
            release_free_memory()
        return _BUSY_TICK

    def collect(self) -> None:
        gc.collect()
        if len(gc.get_objects()) <= MOST_UNFROZEN // 2:
            return
        gc.freeze()
        explained = self._spare_blocks + BLOCKS_PER_CACHED_OBJECT * self._cached_objects()
        if sys.getallocatedblocks() > explained:
            started = time.monotonic()
            found = self.collect_all()
            seconds = round(time.monotonic() - started, 3)
            log.info("collected the whole heap", garbage=found, seconds=seconds)


@contextmanager
def short_pauses(cached_objects: Callable[[], int]) -> Iterator[Collector]:
    """Takes over from the interpreter's own schedule. Needs a running event loop."""
    loop, collector = asyncio.get_running_loop(), Collector(cached_objects)
    timer: asyncio.TimerHandle

    def tick() -> None:
        nonlocal timer
        timer = loop.call_later(collector.tick(), tick)

    thresholds = gc.get_threshold()
    collector.collect_all()
    gc.set_threshold(0)
    timer = loop.call_later(_BUSY_TICK, tick)
    try:
        yield collector
    finally:
        timer.cancel()
        gc.set_threshold(*thresholds)
        gc.unfreeze()
