"""Runs one controller on one cluster: takes a key, decides, and performs the actions in order.

A failed write is never sent again as it was. The key is decided anew, after a back-off or as soon
as an event handler enqueues it. Everything runs on the event loop, so a decision sees caches that
do not change under it.
"""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Generic

import structlog
from prometheus_client import Counter

from dispatcher.api.store import Stored
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.concurrency import ConcurrencyLimit
from dispatcher.controller.declaration import Channel, Controller, Watch, WorkerHealth
from dispatcher.controller.executor import STALE_CACHE, Clock, Context
from dispatcher.controller.informer import Informer
from dispatcher.controller.work_queue import K, WorkQueue
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import Tasks, forever, notify

_REPLAYED_AT_ONCE = 500
_RECONCILES = Counter(
    "kfleet_reconciles",
    "Decisions made, by how they ended: ok, stale (the cache was behind), failed or crashed.",
    ["controller", "result"],
)
_reconciles = cache(_RECONCILES.labels)
_log = structlog.get_logger()


class Runner(Generic[K]):
    """Creating one sets up the controller's informers, so that a standby's caches are warm.

    Event handlers are not called until it first starts, and then they get every cached object. They
    stay on while it is stopped, so that a leader that only pauses misses no deletion.
    """

    def __init__(
        self,
        controller: Controller[K],
        cluster: Cluster,
        clock: Clock | None = None,
        queue: WorkQueue[K] | None = None,
    ) -> None:
        self.controller = controller
        self.cluster = cluster
        self.queue: WorkQueue[K] = WorkQueue() if queue is None else queue
        self._has_started = self._is_running = False
        self._clock = clock or Clock()
        self._executor = controller.executor(
            Context(controller.name, cluster, self.queue, self._clock)
        )
        self._watches = [watch for watch in controller.watches if isinstance(watch, Watch)]
        self._informers: dict[int, Informer] = {}
        """By position in `_watches`, for the watches on its own cluster that have begun."""
        for source in controller.watches:
            if isinstance(source, Channel):
                source.subscribe(self.queue.add)
        for number, watch in enumerate(self._watches):
            if watch.enabled_by:
                watch.enabled_by.subscribe(partial(self._enable, number))
            elif not (watch.on_workers or watch.separate):
                self._informers[number] = self._subscribe(watch, cluster)

    def enqueue(self, key: K, after: float = 0.0) -> None:
        self.queue.add(key, after)

    def watch_worker(self, worker: Cluster) -> None:
        """Adds a new connection to the watches that cover every worker."""
        for watch in self._watches:
            if watch.on_workers:
                self._subscribe(watch, worker)

    def worker_changed(self, name: str) -> None:
        for source in self.controller.watches:
            if self._has_started and isinstance(source, WorkerHealth):
                self._enqueue_all(source.handler(name), source.delay)

    def start(self) -> Iterator[Callable[[], None]]:
        """Yields one call for each cached object. Make them all before the first `reconcile`."""
        self._has_started = self._is_running = True
        self._enqueue_all(self.controller.on_start(), 0.0)
        for number, watch in enumerate(self._watches):
            if watch.separate and number not in self._informers:
                self._informers[number] = self._subscribe(watch, self.cluster)
        for number, informer in list(self._informers.items()):
            watch = self._watches[number]
            if watch.on_state:
                yield partial(self._state_changed, watch, informer)
            if watch.handler and watch.replay and not watch.on_standby:
                for stored in list(informer.store):
                    # If it has changed since the copy was made, the handler has been told already.
                    if informer.store.get(stored.key) is stored:
                        yield partial(self._object_changed, watch, None, stored)

    def stop(self) -> None:
        if self._is_running:
            self._is_running = False
            self.controller.on_stop()

    async def reconcile(self, key: K) -> str:
        """Decides once, and performs the actions. Returns "ok", "stale" or "failed"."""
        try:
            for action in self.controller.decide(key, self._clock.time()):
                await self._executor.perform(key, action)
        except ApiError as error:
            self._executor.on_failure(key, error)
            return "stale" if error.status in STALE_CACHE else "failed"
        self.queue.forget(key)
        return "ok"

    async def run(self) -> None:
        """Runs until it is cancelled. A later run takes up the keys that were in progress."""
        controller = self.controller
        limit = ConcurrencyLimit(controller.round_trip) if controller.round_trip else None
        try:
            for number, replay in enumerate(self.start(), 1):
                notify([replay])
                if not number % _REPLAYED_AT_ONCE:
                    await asyncio.sleep(0)
            with controller.metrics():
                async with Tasks() as tasks:
                    for number in range(controller.concurrency):
                        tasks.spawn(f"{controller.name} {number}", partial(self._work, limit))
                    await forever()
        finally:
            self.stop()
            self.queue.flush_timers()

    async def _work(self, limit: ConcurrencyLimit | None) -> None:
        name = self.controller.name
        while True:
            key, slot = await self.queue.get(), None
            try:
                slot = limit and await limit.acquire()
                result = await self.reconcile(key)
            except asyncio.CancelledError:
                self.queue.add(key)
                raise
            except Exception:
                cluster = self.cluster.client.name
                _log.exception("a decision crashed", controller=name, cluster=cluster, key=key)
                self.queue.retry(key)
                result = "crashed"
            finally:
                if limit and slot:
                    limit.release(slot)
                self.queue.done(key)
            _reconciles(name, result).inc()
            # Neither a full queue nor a decision without writes would let other tasks run.
            if self.queue:
                await asyncio.sleep(0)

    def _enable(self, number: int, _: None) -> None:
        if number not in self._informers:
            self._informers[number] = self._subscribe(self._watches[number], self.cluster)

    def _subscribe(self, watch: Watch[K], cluster: Cluster) -> Informer:
        if watch.separate:
            informer = cluster.watch_separately(watch.kind, watch.labels, watch.fields)
        else:
            informer = cluster.watch(
                watch.kind,
                labels=watch.labels,
                fields=watch.fields,
                namespace=watch.namespace,
                optional=watch.optional,
                polling=watch.polling,
            )
        if watch.handler:
            informer.on_change(partial(self._object_changed, watch))
        if watch.on_state:
            informer.on_state(partial(self._state_changed, watch, informer))
        return informer

    def _object_changed(self, watch: Watch[K], old: Stored | None, new: Stored | None) -> None:
        if watch.handler and (self._has_started or watch.on_standby):
            self._enqueue_all(watch.handler(old, new), watch.delay)

    def _state_changed(self, watch: Watch[K], informer: Informer) -> None:
        if watch.on_state and (self._has_started or watch.on_standby):
            self._enqueue_all(watch.on_state(informer), watch.delay)

    def _enqueue_all(self, keys: Iterable[K], delay: float) -> None:
        for key in keys:
            self.queue.add(key, delay)
