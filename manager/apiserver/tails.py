"""Saves the end of an attempt's logs, and how its pods ended, while they are being stopped.

No eviction waits for this. It begins at the first sign of one and follows the logs to their end,
so that it gets what a job says as it stops; a pod that is gone by then leaves nothing.
"""

import asyncio
import time
from contextlib import suppress
from functools import partial

import structlog

from dispatcher.api.actions import Create, delete
from dispatcher.api.kinds import POD, SECRET, WORKLOAD
from dispatcher.api.objects import Json, Key, controller_of, is_deleting, key_of, uid_of
from dispatcher.api.placement import UnreadablePlacementError, read_placement
from dispatcher.api.reports.runs import most_telling, summarize_pod
from dispatcher.api.store import Store, Stored
from dispatcher.api.types import AnyJob
from dispatcher.api.workloads import is_active, is_evicted, is_finished
from dispatcher.controller.informer import Informer
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.pods import index_label, selector_text
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.kube.client import ApiError, Client, path_of
from dispatcher.multicluster.core.remote_objects import manager_key_of, run_labels, run_of
from dispatcher.multicluster.core.settings import RetentionSettings
from dispatcher.multicluster.core.view import RunId
from dispatcher.server.process import Process, Run
from dispatcher.tasks import Tasks
from manager.apiserver import tail_store
from manager.apiserver.tail_store import MAX_BYTES, MAX_LINES, MAX_PODS, MAX_STREAMS, Tail
from manager.clusters.registry import Worker, Workers

MAX_AT_ONCE = 32
"""The most attempts whose logs are saved at once. Others wait, and may find their pods gone."""

_LONGEST_STOP = 300.0
_FIRST_LIST_SECONDS = 20.0
_LAST_OUTPUT_SECONDS = 2.0
_CLEANUP_SECONDS = 60.0
_log = structlog.get_logger()


class Tails:
    """The leader's task that saves log tails, and deletes those that have expired."""

    def __init__(self, process: Process, workers: Workers, settings: RetentionSettings) -> None:
        self._process = process
        self._view = process.cluster.view
        self._workers = workers
        self._settings = settings
        self._leading = False
        self._wanted: list[tuple[Worker, Key, RunId]] = []
        self._saving: set[RunId] = set()
        self._cleanup_due = 0.0
        self._has_work = asyncio.Event()
        self._slots = asyncio.Semaphore(MAX_AT_ONCE)
        if settings.retains_any:
            process.cluster.watch(WORKLOAD).on_change(self._workload_changed)
            workers.on_attach(self._attach)

    def job_changed(self, old: Stored | None, new: Stored | None) -> None:
        if self._leading and old and not new and tail_store.has_tails(self._view, old.uid):
            self._cleanup_due = 0.0
            self._has_work.set()

    async def run(self) -> None:
        self._leading = True
        try:
            async with Tasks() as tasks:
                while True:
                    self._has_work.clear()
                    while self._wanted:
                        tasks.spawn("log tail", partial(self._save, *self._wanted.pop()))
                    if time.monotonic() >= self._cleanup_due:
                        self._cleanup_due = time.monotonic() + _CLEANUP_SECONDS
                        tasks.spawn("expired log tails", self._delete_expired)
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._has_work.wait(), _CLEANUP_SECONDS)
        finally:
            self._leading = False

    def _attach(self, worker: Worker) -> None:
        worker.cluster.informers[WORKLOAD].on_change(partial(self._remote_workload_changed, worker))

    def _remote_workload_changed(
        self, worker: Worker, _: Stored | None, new: Stored | None
    ) -> None:
        if self._leading and new and _may_be_stopping(new):
            remote = new.load()
            key, run = manager_key_of(remote), run_of(remote)
            if (
                key
                and run
                and controller_of(remote)
                and (is_evicted(remote) or not is_active(remote))
            ):
                self._want(worker, key, run)

    def _workload_changed(self, _: Stored | None, new: Stored | None) -> None:
        if not (self._leading and new and _may_be_stopping(new)):
            return
        workload = new.load()
        with suppress(UnreadablePlacementError):
            placement = read_placement(workload)
            winner = placement.winner
            stops = winner and (winner.stopping_since or is_evicted(workload))
            if winner and stops and (worker := self._workers.get(winner.worker)):
                self._want(worker, new.key, (new.uid, placement.attempt))

    def _want(self, worker: Worker, key: Key, run: RunId) -> None:
        saved = self._view.store(SECRET).get((self._process.namespace, tail_store.secret_name(run)))
        if run not in self._saving and saved is None and worker.health.state == "healthy":
            self._saving.add(run)
            self._wanted.append((worker, key, run))
            self._has_work.set()

    async def _save(self, worker: Worker, key: Key, run: RunId) -> None:
        try:
            async with self._slots:
                if (found := self._job_of(key, run)) is None:
                    return
                job_kind, job = found
                capture = _Capture(worker.cluster.client, key[0], run, index_label(job_kind, job))
                tail = await capture.run()
            if tail.pods:
                secret = tail_store.build_secret(self._process.namespace, job_kind, job, run, tail)
                await self._process.cluster.execute(Create(SECRET, secret))
        except ApiError as error:
            if error.reason != "AlreadyExists":
                _log.warning("a log's tail was not kept", cluster=worker.name, cause=error.message)
        finally:
            self._saving.discard(run)

    def _job_of(self, key: Key, run: RunId) -> tuple[JobKind, AnyJob] | None:
        """The job of this attempt, or None if it is finished or deleted and needs no tail."""
        workload = self._view.get(WORKLOAD, *key)
        if not workload or uid_of(workload) != run[0]:
            return None
        owner = controller_of(workload)
        job_kind = kind_of_owner(owner)
        if owner is None or job_kind is None or is_deleting(workload) or is_finished(workload):
            return None
        job = self._view.get(job_kind.kind, key[0], owner["name"])
        return (job_kind, job) if job and uid_of(job) == owner["uid"] else None

    async def _delete_expired(self) -> None:
        for tail in tail_store.expired_tails(self._view, self._settings, time.time()):
            try:
                await self._process.cluster.execute(delete(SECRET, tail))
            except ApiError as error:
                _log.warning("a kept tail was not deleted", name=key_of(tail)[1], cause=str(error))
                return


def _may_be_stopping(workload: Stored) -> bool:
    """A cheap test on the raw bytes, which saves parsing nearly every change."""
    return any(sign in workload.raw for sign in (b'"Evicted"', b'"Stopping"', b'"active":false'))


class _Capture:
    """Watches one attempt's pods until a few of them, whose logs it follows, have ended."""

    def __init__(self, client: Client, namespace: str, run: RunId, index_label: str) -> None:
        self._client = client
        self._namespace = namespace
        self._index_label = index_label
        self._informer = Informer(
            client, POD, Store(), labels=selector_text(run_labels(run)), namespace=namespace
        )
        self._informer.optional = True
        self._pods: dict[str, Json] = {}
        self._ended: set[str] = set()
        self._logs: dict[str, bytes] = {}
        self._changed = asyncio.Event()
        self._informer.on_change(self._pod_changed)
        self._informer.on_state(self._changed.set)

    async def run(self) -> Tail:
        informer, names = self._informer, list[str]()
        async with Tasks() as tasks:
            tasks.spawn("pods", informer.run)
            with suppress(TimeoutError):
                async with asyncio.timeout(_FIRST_LIST_SECONDS) as deadline:
                    while not (informer.store.synced or informer.problem):
                        await self._next_change()
                    pods = most_telling(list(self._pods.values()), MAX_PODS)
                    names = [pod["name"] for pod in pods]
                    readers = [tasks.spawn("log", read) for read in self._readers(pods)]
                    deadline.reschedule(asyncio.get_running_loop().time() + _LONGEST_STOP)
                    while not (self._ended.issuperset(names) or self._is_refused):
                        await self._next_change()
                    if readers:
                        timeout = None if self._is_refused else _LAST_OUTPUT_SECONDS
                        await asyncio.wait(readers, timeout=timeout)
        logs = {name: log.decode(errors="replace") for name, log in self._logs.items()}
        return Tail([self._pods[name] for name in names], logs)

    @property
    def _is_refused(self) -> bool:
        return self._informer.problem is not None and self._informer.problem.status == 403

    def _readers(self, pods: list[Json]) -> list[Run]:
        """One log reader for each started container, default containers first."""
        started = sorted(
            (container["name"] != pod["defaultContainer"], pod["name"], container["name"])
            for pod in pods
            for container in pod["containers"]
            if container["state"] != "waiting" or "last" in container
        )[:MAX_STREAMS]
        return [
            partial(self._read, pod, name, MAX_BYTES // len(started)) for _, pod, name in started
        ]

    async def _read(self, pod: str, container: str, limit: int) -> None:
        options = {"container": container, "tailLines": str(MAX_LINES)}
        options |= {"follow": "true", "timestamps": "true"}
        path, name = path_of(POD, self._namespace, pod, "log"), f"{pod}/{container}"
        with suppress(ApiError):
            async with self._client.stream(path, params=options, resource="pods/log") as chunks:
                async for chunk in chunks:
                    log = self._logs.get(name, b"") + chunk
                    self._logs[name] = tail_store.last_bytes(log, limit)

    def _pod_changed(self, old: Stored | None, new: Stored | None) -> None:
        if stored := new or old:
            pod = self._pods[stored.key[1]] = summarize_pod(stored.load(), self._index_label)
            if new is None or pod["phase"] in ("Succeeded", "Failed"):
                self._ended.add(pod["name"])
            self._changed.set()

    async def _next_change(self) -> None:
        await self._changed.wait()
        self._changed.clear()
