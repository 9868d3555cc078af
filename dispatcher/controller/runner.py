"""Joins a pure decision to a cluster: take a key, decide, perform the actions in order.

Several keys are in progress at once, but each key only once. A failed write is never replayed: the
key is decided again, after a back-off or as soon as an informer's handler enqueues it.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache
from typing import Any, Generic

import structlog
from prometheus_client import Counter

from dispatcher.api.actions import Action, RecordEvent, RequeueAfter, Write
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.concurrency import ConcurrencyLimit
from dispatcher.controller.work_queue import K, WorkQueue
from dispatcher.jobframework.workload.oversized import make_room
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import Tasks, forever

_STALE_CACHE = (404, 409)
_SUSPICIOUS_FAILURES = 8
_LONGEST_RETRY_AFTER = 60.0
_RECONCILES = Counter(
    "kfleet_reconciles",
    "Decisions made, by how they ended: ok, stale (the cache was behind), failed or crashed.",
    ["controller", "result"],
)
_reconciles = cache(_RECONCILES.labels)


class Controller(Generic[K]):
    def __init__(
        self,
        name: str,
        cluster: Cluster,
        decide: Callable[[K, float], Sequence[Any]],
        *,
        concurrency: int = 8,
    ) -> None:
        """`decide` returns Actions, or whatever a subclass's `perform` takes."""
        self.name = name
        self.cluster = cluster
        self.queue: WorkQueue[K] = WorkQueue()
        self.lanes: ConcurrencyLimit | None = None
        """Narrows `concurrency` to what the cluster can use."""
        self._decide = decide
        self._concurrency = concurrency
        self._log = structlog.get_logger(controller=name, cluster=cluster.client.name)

    def enqueue(self, key: K, after: float = 0.0) -> None:
        self.queue.add(key, after)

    async def run(self) -> None:
        """Runs until it is cancelled. A later run takes up the keys that were cut short."""
        try:
            async with Tasks() as tasks:
                for number in range(self._concurrency):
                    tasks.spawn(f"{self.name} {number}", self._work)
                await forever()
        finally:
            self.queue.flush_timers()

    async def perform(self, key: K, action: Action) -> None:
        """Performs one action. An ApiError ends the key's actions, and goes to `write_failed`."""
        if isinstance(action, RequeueAfter):
            self.enqueue(key, action.after)
        elif isinstance(action, RecordEvent):
            self.cluster.record(action)
        else:
            await self._write(action)

    def write_failed(self, key: K, action: Action, error: ApiError) -> None:
        """Logs the failure and backs the key off. A stale cache is routine, unless it persists."""
        self.queue.retry(key, min(error.retry_after, _LONGEST_RETRY_AFTER))
        if error.status not in _STALE_CACHE or self.queue.failures(key) == _SUSPICIOUS_FAILURES:
            self._log.warning("a write failed", key=key, status=error.status, cause=error.message)

    async def _write(self, write: Write) -> None:
        try:
            await self.cluster.execute(write)
        except ApiError as error:
            for action in make_room(self.cluster.view, write) if error.is_too_large else ():
                if isinstance(action, RecordEvent):
                    self.cluster.record(action)
                elif not isinstance(action, RequeueAfter):
                    await self.cluster.execute(action)
            raise

    async def _work(self) -> None:
        while True:
            key = await self.queue.get()
            try:
                async with self.lanes.taken() if self.lanes else nullcontext():
                    result = await self._reconcile(key)
            except asyncio.CancelledError:
                self.queue.add(key)
                raise
            except Exception:
                self._log.exception("a decision crashed", key=key)
                self.queue.retry(key)
                result = "crashed"
            finally:
                self.queue.done(key)
            _reconciles(self.name, result).inc()
            # Neither a full queue nor a decision without writes would let other tasks run.
            await asyncio.sleep(0)

    async def _reconcile(self, key: K) -> str:
        for action in self._decide(key, time.time()):
            try:
                await self.perform(key, action)
            except ApiError as error:
                self.write_failed(key, action, error)
                return "stale" if error.status in _STALE_CACHE else "failed"
        self.queue.forget(key)
        return "ok"
