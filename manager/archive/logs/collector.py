"""Watches the pods of every worker and of the manager's own cluster, and keeps those of jobs."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from dispatcher.api import keys
from dispatcher.api.arrays.chunks import array_uid_of
from dispatcher.api.kinds import POD, WORKLOAD
from dispatcher.api.objects import controller_of, key_of, uid_of
from dispatcher.api.reports.history import read_history
from dispatcher.api.reports.runs import WORKER_UNAVAILABLE
from dispatcher.api.store import Stored
from dispatcher.api.types import Pod, Workload
from dispatcher.api.workloads import is_dispatched
from dispatcher.controller.informer import Informer
from dispatcher.integrations.pods import index_label
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.core.remote_objects import run_of
from dispatcher.scheduler.objects.read.placements import placement_of
from dispatcher.tasks import Tasks, backoff, forever
from manager.archive.context import Archive
from manager.archive.logs.catalog import Catalog
from manager.archive.logs.pod_recorder import PodRecorder
from manager.archive.logs.pod_state import Owner, PodState, Source
from manager.archive.logs.storage import PodKey
from manager.archive.logs.streams import Streams
from manager.archive.store import JobRef
from manager.clusters.registry import Worker

_LOOKS_FOR_OWNER = 10
"""A pod's Workload may reach the cache after the pod. One that never does is another manager's."""


class _Seen:
    """A pod that its cluster has now."""

    def __init__(self, stored: Stored[Pod]) -> None:
        self.stored = stored
        self.state: PodState | None = None
        self.is_gone = False
        self.is_taken = False
        """Whether a task records it, has done so, or is looking for its job."""


class Collector:
    def __init__(self, archive: Archive, catalog: Catalog) -> None:
        self._archive = archive
        self._catalog = catalog
        self._view = archive.process.cluster.view
        self._settings = archive.store.settings
        self._tasks: Tasks | None = None
        self._informers: dict[str, Informer[Pod]] = {}
        self._sources: dict[str, Source] = {}
        self._pods: dict[str, dict[str, _Seen]] = {}
        """By cluster and UID."""
        self._recorders: dict[tuple[str, str], dict[PodKey, PodRecorder]] = {}
        self._watch("", archive.process.cluster.watch(POD, labels=f"!{keys.MIRROR}", optional=True))
        archive.workers.on_attach(self._attach)
        archive.workers.on_change(self._worker_changed)

    def recorders_of(self, job: JobRef) -> dict[PodKey, PodRecorder]:
        return self._recorders.get((job.namespace, job.uid), {})

    def may_be_unrecorded(self, worker: str, uid: str) -> bool:
        """Whether a pod may still exist, although no recorder has it."""
        informer = self._informers.get(worker)
        if informer is None:
            return worker in self._archive.workers.names()
        return not informer.store.synced or uid in self._pods.get(worker, ())

    async def run(self) -> None:
        try:
            async with Tasks() as self._tasks:
                for name, informer in list(self._informers.items()):
                    for stored in list(informer.store):
                        self._pod_changed(name, None, stored)
                await forever()
        finally:
            self._tasks = None
            self._pods.clear()

    def _attach(self, worker: Worker) -> None:
        self._watch(worker.name, worker.cluster.watch(POD, labels=keys.WORKLOAD_UID, optional=True))

    def _watch(self, name: str, informer: Informer[Pod]) -> None:
        self._informers[name] = informer
        if name not in self._sources:
            streams = Streams(name or "manager", self._settings.log_streams)
            self._sources[name] = Source(name, partial(self._client_of, name), streams)
        informer.on_change(partial(self._pod_changed, name))
        is_compared = False

        def compare_once() -> None:
            """A new connection's cache does not report the pods that went before it."""
            nonlocal is_compared
            if informer.store.synced and not is_compared:
                is_compared = True
                self._keep_only(name, {stored.uid for stored in informer.store})

        informer.on_state(compare_once)

    def _worker_changed(self, name: str) -> None:
        if name not in self._archive.workers.names():
            self._keep_only(name, set())
            self._informers.pop(name, None)

    def _keep_only(self, name: str, present: set[str]) -> None:
        for uid in self._pods.get(name, {}).keys() - present:
            self._remove(name, uid)

    def _remove(self, name: str, uid: str) -> None:
        if seen := self._pods.get(name, {}).pop(uid, None):
            seen.is_gone = True
            if seen.state:
                seen.state.set_gone()

    def _pod_changed(self, name: str, old: Stored[Pod] | None, new: Stored[Pod] | None) -> None:
        if self._tasks is None:
            return
        if old and (new is None or new.uid != old.uid):
            self._remove(name, old.uid)
        if new is None or not (name or self._job_uids(new.load())):
            return
        seen = self._pods.setdefault(name, {}).setdefault(new.uid, _Seen(new))
        seen.stored = new
        if seen.state:
            seen.state.update(new.load())
        elif not seen.is_taken:
            seen.is_taken = True
            self._tasks.spawn("pod's logs", partial(self._record, self._sources[name], seen))

    async def _record(self, source: Source, seen: _Seen) -> None:
        for looks in range(1, _LOOKS_FOR_OWNER + 1):
            if owner := await self._find_owner(source.name, seen.stored.load()):
                break
            await asyncio.sleep(backoff(looks, 0.02, 10.0))
        else:
            seen.is_taken = False
            return
        state = PodState(source, self._catalog, owner, seen.stored.load())
        state.is_gone = seen.is_gone
        recorder = PodRecorder(state, self._settings.log_interval)
        which = owner.job.namespace, owner.job.uid
        seen.state, self._recorders.setdefault(which, {})[state.key] = state, recorder
        try:
            await recorder.run()
        finally:
            seen.state = None
            if self._recorders[which].pop(state.key, None) and not self._recorders[which]:
                del self._recorders[which]

    async def _find_owner(self, worker: str, pod: Pod) -> Owner | None:
        """A worker's word counts only for an attempt that the manager gave to that worker."""
        namespace, run = key_of(pod)[0], run_of(pod) if worker else None
        uids = ([run[0]] if run else []) if worker else self._job_uids(pod)
        for workload in (w for uid in uids for w in self._view.find(WORKLOAD, _by_uids, uid)):
            owner = controller_of(workload)
            job_kind = kind_of_owner(owner)
            is_ours = _ran_on(workload, run[1], worker) if run else not is_dispatched(workload)
            if not (owner and job_kind and is_ours and key_of(workload)[0] == namespace):
                continue
            attempt = run[1] if run and not array_uid_of(workload) else 0
            job = self._view.get(job_kind.kind, namespace, owner["name"])
            if job and uid_of(job) == owner["uid"]:
                return Owner(JobRef.of(job), attempt, index_label(job_kind, job))
            known = []
            with suppress(ApiError):
                known = await self._catalog.store.find_jobs(namespace, owner["uid"])
            created = workload["metadata"]["creationTimestamp"]
            deleted = JobRef(namespace, owner["name"], owner["uid"], owner["kind"], created)
            return Owner(known[0] if known else deleted, attempt, keys.COMPLETION_INDEX)
        return None

    def _job_uids(self, pod: Pod) -> list[str]:
        """The jobs that a pod on the manager's own cluster may belong to, if they are queued."""
        named = {job_kind.job_uid_of(pod) for job_kind in self._archive.process.job_kinds}
        workloads = self._view.store(WORKLOAD)
        return [uid for uid in named if uid and workloads.keys_in(_by_uids, uid)]

    def _client_of(self, name: str) -> Client:
        if not name:
            return self._archive.process.cluster.client
        worker, health = self._archive.workers.get(name), self._archive.workers.health(name)
        if worker is None or health.state == "lost":
            cause = f"worker {name} cannot be asked: it is inactive ({health.reason})"
            raise ApiError(503, WORKER_UNAVAILABLE, cause)
        return worker.cluster.client


def _by_uids(workload: Workload) -> Iterable[str]:
    """Indexes a Workload by its own UID, and by that of its job."""
    owner = controller_of(workload)
    return (uid_of(workload), owner["uid"]) if owner else ()


def _ran_on(workload: Workload, attempt: int, worker: str) -> bool:
    placement = placement_of(workload)
    if placement.winner and placement.attempt == attempt:
        return placement.winner.worker == worker
    attempts = read_history(workload).attempts
    return any((past.get("attempt"), past.get("worker")) == (attempt, worker) for past in attempts)
