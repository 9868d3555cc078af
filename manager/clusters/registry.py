"""Keeps one connection to each MultiKueueCluster, on the leader and on standbys alike."""

import asyncio
import hashlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import orjson
import structlog

from dispatcher.api import keys
from dispatcher.api.kinds import LEASE, MULTIKUEUE_CLUSTER, SECRET
from dispatcher.api.objects import Json, annotations_of
from dispatcher.api.store import Stored
from dispatcher.controller.work_queue import WorkQueue
from dispatcher.kube.connect import connect_document
from dispatcher.multicluster.clusters import health
from dispatcher.multicluster.clusters.credentials.contexts import KubeconfigError
from dispatcher.multicluster.clusters.credentials.exec_rules import ExecRule, parse_exec_rule
from dispatcher.multicluster.clusters.credentials.kubeconfig import (
    KubeconfigPolicy,
    check_kubeconfig,
)
from dispatcher.multicluster.clusters.health import Health
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from dispatcher.server.process import Process
from dispatcher.tasks import Tasks, forever, notify
from manager.clusters import kubeconfig, status
from manager.clusters.renewal import Renewals
from manager.clusters.status import report_status
from manager.clusters.worker import Worker

__all__ = ["Worker", "Workers"]

_log = structlog.get_logger()
_CONCURRENCY = 4
_UNKNOWN = ("NotFound", "no MultiKueueCluster has this name")


class Workers:
    def __init__(self, process: Process, attach: Callable[[Worker], None]) -> None:
        """`attach` is called for each new connection, before its caches start."""
        self._process = process
        self._attachments = [attach]
        self._settings = process.configuration.kfleet.workers
        self._policy = KubeconfigPolicy(
            [_exec_rule(line) for line in self._settings.allowed_exec_commands],
            self._settings.allowed_proxies,
        )
        self._started = time.time()
        self._workers: dict[str, Worker] = {}
        self._unconnected: dict[str, Health] = {}
        self._read_digests: dict[str, bytes] = {}
        self._used_digests: dict[str, bytes] = {}
        self._handlers: list[Callable[[str], None]] = []
        self._queue: WorkQueue[str] = WorkQueue()
        process.cluster.watch(MULTIKUEUE_CLUSTER).on_change(self._cluster_changed)
        process.cluster.watch(SECRET, namespace=process.namespace).on_change(self._secret_changed)
        process.always("worker connections", self._run)
        Renewals(process, self._policy)
        self.on_change(report_status(process, self.health))

    def get(self, name: str) -> Worker | None:
        """None if there is no such cluster, or its kubeconfig cannot be used."""
        return self._workers.get(name)

    def __iter__(self) -> Iterator[Worker]:
        return iter(list(self._workers.values()))

    def names(self) -> list[str]:
        """Every MultiKueueCluster, whether or not it has a connection."""
        return [stored.key[1] for stored in self._process.cluster.view.store(MULTIKUEUE_CLUSTER)]

    def health(self, name: str) -> Health:
        if worker := self._workers.get(name):
            return worker.health
        return self._unconnected.get(name) or health.lost(None, *_UNKNOWN, self._started)

    def on_attach(self, attach: Callable[[Worker], None]) -> None:
        """One more for each new connection, called after those before it."""
        self._attachments.append(attach)

    def on_change(self, handler: Callable[[str], None]) -> None:
        """Calls `handler` with a worker's name when it appears, goes, or its health changes."""
        self._handlers.append(handler)

    def reconnect(self, name: str) -> None:
        """Replaces the worker's connection and its caches with new ones."""
        self._read_digests.pop(name, None)
        self._used_digests.pop(name, None)
        self._queue.add(name)
        self._workers[name].health = health.connecting(time.time())
        self._announce(name)

    def _cluster_changed(self, old: Stored | None, new: Stored | None) -> None:
        cluster = new or old
        assert cluster is not None
        name = cluster.key[1]
        if old is None and name not in self._workers:
            self._unconnected[name] = health.connecting(time.time())
            self._read_digests.pop(name, None)
        self._queue.add(name)

    def _secret_changed(self, old: Stored | None, new: Stored | None) -> None:
        clusters = self._process.cluster.view.store(MULTIKUEUE_CLUSTER)
        for secret in filter(None, (old, new)):
            for _, name in clusters.keys_in(kubeconfig.by_secret, secret.key[1]):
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
                self._read_digests.pop(name, None)
                await self._give_up(name, "InternalError", f"{type(error).__name__}; see the log")
                self._queue.retry(name)
            finally:
                self._queue.done(name)

    async def _reconcile(self, name: str) -> None:
        view, folder = self._process.cluster.view, Path(self._settings.kubeconfig_folder)
        cluster = view.get(MULTIKUEUE_CLUSTER, "", name)
        # Put back once this content has been dealt with, well or badly.
        previous = self._read_digests.pop(name, None)
        if cluster is None:
            await self._give_up(name, *_UNKNOWN)
            status.forget(name)
            return
        if kubeconfig.is_in_file(cluster):
            self._queue.add(name, self._settings.probe_interval)
        try:
            data = await kubeconfig.read_kubeconfig(cluster, view, self._process.namespace, folder)
            digest = self._read_digests[name] = hashlib.sha256(data).digest()
            if digest != previous:
                await self._connect(name, check_kubeconfig(data, self._policy))
        except KubeconfigError as error:
            await self._give_up(name, error.reason, str(error))

    async def _connect(self, name: str, config: Json) -> None:
        digest = hashlib.sha256(orjson.dumps(config, option=orjson.OPT_SORT_KEYS)).digest()
        if self._used_digests.get(name) == digest:
            return
        await self._disconnect(name, health.connecting(time.time()))
        worker = self._workers[name] = Worker(
            await connect_document(config, name=name),
            self._settings.probe_interval,
            self._settings.probe_timeout,
            partial(self._announce, name),
        )
        self._used_digests[name] = digest
        del self._unconnected[name]
        for attach in self._attachments:
            attach(worker)
        worker.start()
        self._announce(name)

    async def _give_up(self, name: str, reason: str, message: str) -> None:
        previous = self.health(name)
        verdict = health.lost(previous, reason, message, time.time())
        if verdict != previous or name in self._workers:
            await self._disconnect(name, verdict)
            self._announce(name)

    async def _disconnect(self, name: str, verdict: Health) -> None:
        self._unconnected[name] = verdict
        self._used_digests.pop(name, None)
        if worker := self._workers.pop(name, None):
            await worker.close()

    def _announce(self, name: str) -> None:
        now = self.health(name)
        write = _log.warning if now.state == "lost" else _log.info
        write(f"worker {now.state}", cluster=name, reason=now.reason, cause=now.message)
        status.observe(name, now)
        notify(self._handlers, name)


def _exec_rule(line: str) -> ExecRule:
    try:
        return parse_exec_rule(line)
    except ValueError as error:
        raise ValueError(f"kfleet.workers.allowedExecCommands has a bad line: {error}") from None


_LONGEST = 64


def worker_versions(process: Process, workers: Workers) -> Json:
    versions: Json = {name: {"state": workers.health(name).state} for name in workers.names()}
    for worker in workers:
        seen = versions.get(worker.name, {})
        if worker.version:
            seen["kubernetes"] = "{}.{}".format(*worker.version)
        if heartbeat := worker.cluster.view.get(LEASE, process.namespace, AGENT_LEASE):
            seen["version"] = annotations_of(heartbeat).get(keys.VERSION, "")[:_LONGEST]
    return versions
