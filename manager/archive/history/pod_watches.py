"""Keeps a watch of pods on each worker, and on the manager's cluster once a job has run there."""

import asyncio
from functools import partial

from dispatcher.api.kinds import MULTIKUEUE_CLUSTER
from dispatcher.kube.client import Client
from dispatcher.server.process import Process
from dispatcher.tasks import Tasks
from manager.archive.history.database import pod_ledger
from manager.archive.history.database.pod_ledger import Cursor
from manager.archive.history.making.jobs import Observation
from manager.archive.history.pod_watch import PodWatch
from manager.archive.history.reader import Reader
from manager.archive.history.writer import Writer
from manager.clusters.registry import Workers

_MANAGER = ""


class PodWatches:
    def __init__(self, process: Process, workers: Workers, reader: Reader, writer: Writer) -> None:
        self._process = process
        self._workers = workers
        self._reader = reader
        self._writer = writer
        self._has_local_jobs = False
        self._has_changes = asyncio.Event()
        process.cluster.watch(MULTIKUEUE_CLUSTER).on_change(lambda *_: self._has_changes.set())

    def on_recorded(self, seen: Observation) -> None:
        if not self._has_local_jobs and any(one.worker == _MANAGER for one in seen.attempts):
            self._has_local_jobs = True
            self._has_changes.set()

    async def run(self, jobs_are_recorded: asyncio.Event) -> None:
        await jobs_are_recorded.wait()
        cursors = await self._stored_cursors()
        self._has_local_jobs |= _MANAGER in cursors
        running: dict[str, Tasks] = {}
        try:
            while True:
                self._has_changes.clear()
                registered = self._process.cluster.view.store(MULTIKUEUE_CLUSTER)
                wanted = {stored.key[1] for stored in registered}
                wanted |= {_MANAGER} if self._has_local_jobs else set()
                for worker in wanted - running.keys():
                    running[worker] = self._start(worker, cursors.get(worker))
                for worker in running.keys() - wanted:
                    await running.pop(worker).stop()
                    cursors = await self._stored_cursors()
                await self._has_changes.wait()
        finally:
            while running:
                await running.popitem()[1].stop()

    def _start(self, worker: str, cursor: Cursor | None) -> Tasks:
        client = partial(self._client_of, worker)
        watch = PodWatch(worker, cursor, client, self._writer, self._process.job_kinds)
        interval = self._process.configuration.kfleet.history.sample_interval
        tasks = Tasks()
        tasks.spawn(f"{worker}: follow pods", watch.follow)
        tasks.spawn(f"{worker}: record pods", watch.write)
        tasks.spawn(f"{worker}: sample pods", partial(watch.sample, interval))
        return tasks

    def _client_of(self, worker: str) -> Client | None:
        if worker == _MANAGER:
            return self._process.cluster.client
        connection = self._workers.get(worker)
        return connection.cluster.client if connection else None

    async def _stored_cursors(self) -> dict[str, Cursor]:
        cursors = await self._reader.read_patiently(pod_ledger.read_cursors)
        return {cursor.worker: cursor for cursor in cursors}
