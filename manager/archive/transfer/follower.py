"""Watches the pods that have files, on the workers that run any, and starts a task for each."""

import asyncio
from contextlib import suppress
from functools import partial

from dispatcher.api import keys
from dispatcher.api.kinds import POD, WORKLOAD
from dispatcher.api.metadata.files import IN_CONTAINER, OUT_CONTAINER
from dispatcher.api.objects import is_deleting
from dispatcher.api.store import Stored
from dispatcher.api.types import Pod, Workload
from dispatcher.jobframework.files.pods import awaits_files, can_be_read
from dispatcher.kube.errors import ApiError
from dispatcher.sidecar.remote import Sidecar
from dispatcher.tasks import Tasks, backoff, forever
from manager.archive.context import Archive
from manager.archive.transfer.assignment import find_assignment, is_unwanted, placed_run
from manager.archive.transfer.collection import Collection
from manager.archive.transfer.delivery import Delivery
from manager.archive.transfer.link import Link, Waiter

_HAS_FILES = f'"{keys.FILES}"'.encode()
_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"


class Follower:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._wanted: set[str] = set()
        """The workers on which a job with files has been placed. No other is watched."""
        self._links: dict[str, Link] = {}
        self._running: dict[Waiter, asyncio.Task[None]] = {}
        self._tasks = Tasks()

    async def run(self) -> None:
        async with self._tasks:
            self._archive.workers.on_change(self._follow)
            self._archive.process.cluster.watch(WORKLOAD).on_change(self._workload_changed)
            await forever()

    def _workload_changed(
        self, _old: Stored[Workload] | None, new: Stored[Workload] | None
    ) -> None:
        if new and _HAS_FILES in new.raw and (placed := placed_run(new.load())):
            self._wanted.add(placed[0])
            self._follow(placed[0])

    def _follow(self, name: str) -> None:
        """Health is ignored, as a transfer that fills a slow link can make its probes fail."""
        worker = self._archive.workers.get(name) if name in self._wanted else None
        link = self._links.get(name)
        if link and (worker is None or worker.cluster.client is not link.client):
            for uid in list(self._links.pop(name).waiters):
                self._end(link, uid)
        if worker and name not in self._links:
            link = self._links[name] = Link(self._archive, name, worker.cluster.client)
            pods = worker.cluster.watch_separately(POD, keys.FILES, _UNFINISHED)
            pods.on_change(partial(self._pod_changed, link))

    def _pod_changed(self, link: Link, old: Stored[Pod] | None, new: Stored[Pod] | None) -> None:
        if self._links.get(link.worker) is not link:
            return
        if old and (new is None or new.uid != old.uid):
            self._end(link, old.uid)
        if new is None:
            return
        pod = new.load()
        container = IN_CONTAINER if awaits_files(pod) else OUT_CONTAINER if can_be_read(pod) else ""
        waiter = link.waiters.get(new.uid)
        if waiter and waiter.container == container:
            waiter.update(pod)
            return
        self._end(link, new.uid)
        if container:
            waiter = link.waiters[new.uid] = Waiter(pod, container)
            serve = partial(self._serve, link, waiter)
            self._running[waiter] = self._tasks.spawn(f"{link.worker}: transfer", serve)

    def _end(self, link: Link, uid: str) -> None:
        if waiter := link.waiters.pop(uid, None):
            waiter.ended.set()
            self._running.pop(waiter).cancel()

    async def _serve(self, link: Link, waiter: Waiter) -> None:
        """Runs until the container has ended. One that was restarted unseen is served again."""
        view, job_kinds = self._archive.process.cluster.view, self._archive.process.job_kinds
        rounds = 0
        while True:
            assignment = waiter.assignment = find_assignment(
                view, job_kinds, link.worker, waiter.pod
            )
            if assignment and waiter.container == IN_CONTAINER:
                await Delivery(link, waiter, assignment).run()
            elif assignment:
                await Collection(link, waiter, assignment).run()
            elif is_deleting(waiter.pod) and is_unwanted(view, job_kinds, waiter.pod):
                with suppress(ApiError):
                    await Sidecar(link.client, waiter.pod, waiter.container).call(
                        "release", "out", "143"
                    )
            rounds += 1
            await asyncio.sleep(30.0 if assignment else backoff(rounds, 0.05, 2.0))
