"""Connects the race's decisions to the manager's cluster and to each worker.

Every replica keeps its caches warm; only the leader decides. The manager's cluster has one work
queue, and each worker has its own with its own tasks, so a worker that hangs holds up only itself.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TypeVar

from dispatcher.api import keys
from dispatcher.api.kinds import LEASE, NAMESPACE, WORKLOAD, Kind
from dispatcher.api.objects import Json, Key
from dispatcher.api.store import ClusterView, Stored
from dispatcher.kube.cluster import Cluster
from dispatcher.kube.controller import Controller
from dispatcher.kube.tasks import Tasks, forever
from dispatcher.queueing.job_controller import enabled_job_kinds
from dispatcher.race import debts, wakes
from dispatcher.race.fence import decide_renewal
from dispatcher.race.on_manager import decide_placement
from dispatcher.race.on_worker import decide_worker
from dispatcher.race.remote import CARGO_KINDS
from dispatcher.race.settings import RaceSettings
from dispatcher.race.steps import Remember, Step
from dispatcher.race.view import RaceView, WorkerState
from dispatcher.runtime.process import Process
from manager.mirror import metrics
from manager.mirror.executor import RaceController
from manager.stated_quota import StatedQuota
from manager.workers.registry import Worker, Workers

_K = TypeVar("_K")
_S = TypeVar("_S")
_MANAGER_CONCURRENCY = 16
_WORKER_CONCURRENCY = 16


def setup(process: Process) -> None:
    Mirror(process)


class Mirror:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._job_kinds = tuple(enabled_job_kinds(process))
        self._leading_from: float | None = None
        self._placements: RaceController | None = None
        self._on_workers: dict[str, tuple[Worker, RaceController]] = {}
        self._worker_tasks: dict[str, list[asyncio.Task[None]]] = {}
        self._connections_changed = asyncio.Event()

        cluster = process.cluster
        cluster.watch(NAMESPACE)
        cluster.watch(debts.DEBT, labels=debts.LABEL, namespace=process.namespace)
        job_kinds = [
            cluster.watch(each.kind, optional=each.has_crd).kind for each in self._job_kinds
        ]
        for kind in (WORKLOAD, debts.DEBT, *job_kinds, *wakes.SET_UP_KINDS):
            informer = cluster.informers.get(kind) or cluster.watch(kind)
            informer.on_change(partial(self._manager_changed, kind))
        self._workers = Workers(process, self._attach)
        self._workers.on_change(self._health_changed)
        self._stated_quota = StatedQuota(process, self._workers)
        process.when_leading("race", self._lead)

    @cached_property
    def view(self) -> RaceView:
        """First used once the caches are synced, as the manager's identity comes from them."""
        process = self._process
        configuration, own = process.configuration, process.configuration.kfleet
        system = process.cluster.view.store(NAMESPACE).get(("", "kube-system"))
        if system is None:
            raise RuntimeError("the manager's cluster has no kube-system namespace")
        settings = RaceSettings(
            job_kinds=self._job_kinds,
            manager_id=system.uid,
            origin=configuration.multi_kueue.origin,
            namespace=process.namespace,
            admits=process.admission,
            on_worker_loss=own.on_worker_loss,
            worker_lost_timeout=configuration.multi_kueue.worker_lost_timeout,
            backoff_base=own.retry.backoff_base,
            backoff_max=own.retry.backoff_max,
            stop_patience=own.stop_patience,
            fence_margin=own.fence_margin,
            mass_loss_fraction=own.mass_loss.fraction,
            moves_per_minute=own.mass_loss.moves_per_minute,
            stop_unknown_jobs_after=own.stop_unknown_jobs_after,
        )
        return RaceView(process.cluster.view, settings)

    async def _lead(self) -> None:
        view = self.view
        self._leading_from, view.leading_since = time.monotonic(), time.time()
        for name in self._workers.names():
            self._follow_health(name)
        for state in view.workers.values():
            state.fence_renewed = 0.0
        placements = self._placements = self._controller(
            "placements",
            self._process.cluster,
            partial(decide_placement, view),
            _MANAGER_CONCURRENCY,
        )
        try:
            async with Tasks() as tasks:
                tasks.spawn("placements", placements.run)
                tasks.spawn("sweep", self._sweep)
                self._wake(wakes.on_leading(view))
                while True:
                    self._connections_changed.clear()
                    self._run_worker_controllers(tasks)
                    await self._connections_changed.wait()
        finally:
            self._placements = None
            self._on_workers.clear()
            self._worker_tasks.clear()

    def _run_worker_controllers(self, tasks: Tasks) -> None:
        """Done by the leading task, so that these writers share its guard against late writes."""
        for name, (worker, _) in list(self._on_workers.items()):
            if self._workers.get(name) is not worker:
                del self._on_workers[name]
                for task in self._worker_tasks.pop(name):
                    task.cancel()
        for worker in self._workers:
            name = worker.name
            if name in self._on_workers:
                continue
            decide = partial(decide_worker, self.view, name)
            controller = self._controller("mirror", worker.cluster, decide, _WORKER_CONCURRENCY)
            renew = self._timed(partial(decide_renewal, self.view))
            fence = Controller("fence", worker.cluster, renew, concurrency=1)
            fence.enqueue(name)
            self._on_workers[name] = worker, controller
            self._worker_tasks[name] = [
                tasks.spawn(f"{name}: {each.name}", each.run) for each in (controller, fence)
            ]
            self._wake(wakes.on_sweep(self.view, name))

    def _controller(
        self,
        name: str,
        cluster: Cluster,
        decide: Callable[[Key, float], Sequence[Step]],
        concurrency: int,
    ) -> RaceController:
        return RaceController(
            name,
            cluster,
            self._timed(decide),
            manager=self._process.cluster,
            view=self.view,
            on_note=self._noted,
            concurrency=concurrency,
        )

    def _timed(self, decide: Callable[[_K, float], _S]) -> Callable[[_K, float], _S]:
        def timed(key: _K, now: float) -> _S:
            self._tick()
            return decide(key, now)

        return timed

    def _tick(self) -> None:
        if self._leading_from is not None:
            self.view.uptime = time.monotonic() - self._leading_from

    async def _sweep(self) -> None:
        interval = self._process.configuration.multi_kueue.gc_interval
        if not interval:
            await forever()
        while True:
            await asyncio.sleep(interval)
            for name in list(self._on_workers):
                self._wake(wakes.on_sweep(self.view, name))
                await asyncio.sleep(0)
            metrics.observe_fleet(self.view)

    def _attach(self, worker: Worker) -> None:
        self._follow_health(worker.name)
        self._stated_quota.attach(worker)
        cluster, settings = worker.cluster, self.view.settings
        ours = f"{keys.ORIGIN}={settings.origin}"
        informers = [
            cluster.watch(WORKLOAD, labels=ours),
            cluster.watch(LEASE, namespace=settings.namespace, optional=True),
            *(
                cluster.watch(kind, labels=ours, optional=True, metadata_only=True)
                for kind in CARGO_KINDS
            ),
            *(
                cluster.watch(each.kind, labels=ours, optional=each.has_crd)
                for each in self._job_kinds
            ),
        ]
        served: set[Kind] = set()
        for informer in informers:
            informer.on_change(partial(self._worker_changed, worker.name, informer.kind))
            if informer.optional:
                informer.on_state(partial(self._follow_kind, worker, informer.kind, served))

    def _follow_kind(self, worker: Worker, kind: Kind, served: set[Kind]) -> None:
        """A worker joins or leaves the races for a kind as its CRD comes and goes."""
        if worker.cluster.view.synced(kind) != (kind in served):
            served.symmetric_difference_update({kind})
            self._health_changed(worker.name)

    def _follow_health(self, name: str) -> None:
        if name not in self._workers.names():
            self.view.workers.pop(name, None)
            return
        health, worker = self._workers.health(name), self._workers.get(name)
        self._tick()
        # We cannot know when a worker that is new to us last had its Lease renewed.
        fresh = WorkerState(name, health, fence_renewed=self.view.uptime)
        state = self.view.workers.setdefault(name, fresh)
        state.health = health
        state.cluster = worker.cluster.view if worker else ClusterView()

    def _health_changed(self, name: str) -> None:
        self._follow_health(name)
        self._connections_changed.set()
        if self._placements is not None:
            self._wake(wakes.on_health_change(self.view, name))

    def _manager_changed(self, kind: Kind, old: Stored | None, new: Stored | None) -> None:
        if self._placements is not None:
            before, after = _load(old), _load(new)
            self._wake(wakes.on_manager_change(self.view, kind, before, after))
            if kind is WORKLOAD and before and after:
                metrics.observe_workload(before, after)

    def _worker_changed(
        self, name: str, kind: Kind, old: Stored | None, new: Stored | None
    ) -> None:
        if self._placements is not None:
            self._tick()
            self._wake(wakes.on_worker_change(self.view, name, kind, _load(old), _load(new)))

    def _noted(self, note: Remember) -> None:
        self._wake(wakes.Wakes([note.key], [(note.worker, note.key)]))

    def _wake(self, woken: wakes.Wakes) -> None:
        if self._placements is None:
            return
        for key in woken.placements:
            self._placements.enqueue(key)
        for name, key in woken.workers:
            if connected := self._on_workers.get(name):
                connected[1].enqueue(key)


def _load(stored: Stored | None) -> Json | None:
    return None if stored is None else stored.load()
