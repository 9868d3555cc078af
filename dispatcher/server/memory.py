"""Keeps the pauses of Python's cycle collector short, and returns freed memory to the system.

By default the collector walks the whole heap now and then, which takes over 200 ms with 50,000
Workloads. Here it runs from a timer and walks only the objects that are not frozen. Once many
objects have survived it, they are frozen too.

A frozen object is still freed with its last reference, but never as part of a cycle. So whatever
lives long must break its cycles when it is dropped. Any that remain, such as a library's connection
that was open at a freeze, are found by a full collection once the heap is far larger than the
caches explain.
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
    """Has glibc return the holes in its heap, such as those left by closed TLS connections."""
    if _trim is not None:
        _trim(ctypes.c_size_t(0))


log = structlog.get_logger()

MOST_UNFROZEN = 30_000
"""The number of unfrozen objects that starts a collection. Walking them takes about 10 ms."""
BLOCKS_PER_CACHED_OBJECT = 100
"""The memory blocks allowed for each cached object: several times what a Workload takes."""

_BUSY_TICK = 0.05
_IDLE_TICK = 0.2
_IDLE_CPU = 0.01
_CPU_BETWEEN_COLLECTIONS = 5.0
_SECONDS_BETWEEN_RELEASES = 10.0


class Collector:
    """Decides when to collect garbage, in place of the interpreter."""

    def __init__(self, cached_objects: Callable[[], int]) -> None:
        self._cached_objects = cached_objects
        self._looked_at = self._collected_at = time.process_time()
        self._released_at = time.monotonic()
        self._spare_blocks = 0

    def collect_all(self) -> int:
        """Collects the whole heap, frozen objects too. Returns how many objects were garbage."""
        gc.unfreeze()
        found = gc.collect()
        gc.freeze()
        # Doubling keeps full collections rare when it is not garbage that fills the heap.
        self._spare_blocks = 2 * sys.getallocatedblocks()
        return found

    def tick(self) -> float:
        """Collects if that is due. Returns the seconds until the next tick."""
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
    """Replaces the interpreter's collection schedule during the block. Needs a running loop."""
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
