"""Keeps one connection to each MultiKueueCluster, on the leader and on standbys alike."""

import asyncio
import time
from collections.abc import Callable, Iterator
from functools import partial

import structlog

from dispatcher.api import keys
from dispatcher.api.kinds import LEASE, MULTIKUEUE_CLUSTER
from dispatcher.api.objects import Json, annotations_of
from dispatcher.api.store import Stored
from dispatcher.controller.work_queue import WorkQueue
from dispatcher.multicluster.clusters import health
from dispatcher.multicluster.clusters.health import Health
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from dispatcher.server.process import Process
from dispatcher.tasks import Tasks, forever, notify
from manager.clusters import status
from manager.clusters.connector import Connector, Route, Unusable
from manager.clusters.worker import Worker

__all__ = ["Worker", "Workers"]

_log = structlog.get_logger()
_CONCURRENCY = 4
_UNKNOWN = Unusable("NotFound", "no MultiKueueCluster has this name")


class Workers:
    """The registry of workers: each one's connection, if it has one, and its health."""

    def __init__(self, process: Process, connector: Connector) -> None:
        self._process = process
        self._connector = connector
        self._attachments: list[Callable[[Worker], None]] = []
        self._settings = process.configuration.kfleet.workers
        self._started = time.time()
        self._workers: dict[str, Worker] = {}
        self._unconnected: dict[str, Health] = {}
        self._fingerprints: dict[str, bytes] = {}
        """For each worker, the route that was tried last, whether or not it could be used."""
        self._handlers: list[Callable[[str], None]] = []
        self._queue: WorkQueue[str] = WorkQueue()
        process.cluster.watch(MULTIKUEUE_CLUSTER).on_change(self._cluster_changed)
        connector.on_change(self._queue.add)
        process.always("worker connections", self._run)

    def get(self, name: str) -> Worker | None:
        """Returns None if there is no such cluster, or no usable route to it."""
        return self._workers.get(name)

    def __iter__(self) -> Iterator[Worker]:
        return iter(list(self._workers.values()))

    def names(self) -> list[str]:
        """The names of all MultiKueueClusters, whether or not they have a connection."""
        return [stored.key[1] for stored in self._process.cluster.view.store(MULTIKUEUE_CLUSTER)]

    def health(self, name: str) -> Health:
        if worker := self._workers.get(name):
            return worker.health
        return self._unconnected.get(name) or health.lost(
            None, _UNKNOWN.reason, _UNKNOWN.message, self._started
        )

    def on_attach(self, attach: Callable[[Worker], None]) -> None:
        """Calls `attach` with each new connection before its caches start, in the order added."""
        self._attachments.append(attach)

    def on_change(self, handler: Callable[[str], None]) -> None:
        """Calls `handler` with a worker's name when it appears, goes, or its health changes."""
        self._handlers.append(handler)

    def reconnect(self, name: str) -> None:
        """Replaces the worker's connection and its caches with new ones."""
        self._fingerprints.pop(name, None)
        self._queue.add(name)
        self._workers[name].health = health.connecting(time.time())
        self._announce(name)

    def _cluster_changed(self, old: Stored | None, new: Stored | None) -> None:
        cluster = new or old
        assert cluster is not None
        name = cluster.key[1]
        if old is None and name not in self._workers:
            self._unconnected[name] = health.connecting(time.time())
            self._fingerprints.pop(name, None)
        self._queue.add(name)

    async def _run(self) -> None:
        try:
            async with Tasks() as tasks:
                for number in range(_CONCURRENCY):
                    tasks.spawn(f"worker connections {number}", self._work)
                await forever()
        finally:
            self._queue.flush_timers()
            await asyncio.gather(*(worker.close() for worker in self))

    async def _work(self) -> None:
        while True:
            name = await self._queue.get()
            try:
                await self._reconcile(name)
                self._queue.forget(name)
            except Exception as error:
                _log.exception("cannot set up a worker's connection", cluster=name)
                self._fingerprints.pop(name, None)
                cause = Unusable("InternalError", f"{type(error).__name__}; see the log")
                await self._mark_unusable(name, cause)
                self._queue.retry(name)
            finally:
                self._queue.done(name)

    async def _reconcile(self, name: str) -> None:
        cluster = self._process.cluster.view.get(MULTIKUEUE_CLUSTER, "", name)
        if cluster is None:
            self._fingerprints.pop(name, None)
            await self._mark_unusable(name, _UNKNOWN)
            self._connector.forget(name)
            status.forget(name)
            return
        if self._connector.needs_polling(cluster):
            self._queue.add(name, self._settings.probe_interval)
        route = await self._connector.resolve(cluster)
        if isinstance(route, Unusable):
            self._fingerprints.pop(name, None)
            await self._mark_unusable(name, route)
        elif route.fingerprint != self._fingerprints.get(name):
            self._fingerprints[name] = route.fingerprint
            await self._connect(name, route)

    async def _connect(self, name: str, route: Route) -> None:
        await self._disconnect(name, health.connecting(time.time()))
        client = await route.connect()
        if isinstance(client, Unusable):
            await self._mark_unusable(name, client)
            return
        worker = self._workers[name] = Worker(
            client,
            self._settings.probe_interval,
            self._settings.probe_timeout,
            partial(self._announce, name),
        )
        del self._unconnected[name]
        for attach in self._attachments:
            attach(worker)
        worker.start()
        self._announce(name)

    async def _mark_unusable(self, name: str, cause: Unusable) -> None:
        previous = self.health(name)
        verdict = health.lost(previous, cause.reason, cause.message, time.time())
        if verdict != previous or name in self._workers:
            await self._disconnect(name, verdict)
            self._announce(name)

    async def _disconnect(self, name: str, verdict: Health) -> None:
        self._unconnected[name] = verdict
        if worker := self._workers.pop(name, None):
            await worker.close()

    def _announce(self, name: str) -> None:
        now = self.health(name)
        write = _log.warning if now.state == "lost" else _log.info
        write(f"worker {now.state}", cluster=name, reason=now.reason, cause=now.message)
        status.observe(name, now)
        notify(self._handlers, name)


_MAX_VERSION_LENGTH = 64


def worker_versions(process: Process, workers: Workers) -> Json:
    """Each worker's state, and the versions of its Kubernetes and its agent as last seen."""
    versions: Json = {name: {"state": workers.health(name).state} for name in workers.names()}
    for worker in workers:
        seen = versions.get(worker.name, {})
        if worker.version:
            seen["kubernetes"] = "{}.{}".format(*worker.version)
        if heartbeat := worker.cluster.view.get(LEASE, process.namespace, AGENT_LEASE):
            seen["version"] = annotations_of(heartbeat).get(keys.VERSION, "")[:_MAX_VERSION_LENGTH]
    return versions
