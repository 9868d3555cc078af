"""Connects the race's decisions to the manager's cluster and to each worker.

Every replica keeps its caches warm; only the leader decides. The manager's cluster has one work
queue, and each worker has its own with its own tasks, so a worker that hangs holds up only itself.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TypeVar

import structlog
from prometheus_client import REGISTRY

from dispatcher.api.actions import Action
from dispatcher.api.kinds import LEASE, NAMESPACE, WORKLOAD, Kind
from dispatcher.api.metadata.claims import CLAIM_HOME, HOME_LABEL
from dispatcher.api.objects import Json, Key
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller import concurrency as lanes
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.runner import Controller
from dispatcher.multicluster import handlers
from dispatcher.multicluster.core.steps import SetAttemptState, Step
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.fencing.fence import decide_renewal
from dispatcher.multicluster.placement.first_write import join_nominations
from dispatcher.multicluster.placement.reconciler import decide_placement
from dispatcher.multicluster.recovery import pending_cleanup
from dispatcher.multicluster.remote.reconciler import decide_remote
from dispatcher.queueing.job_controller import enabled_job_kinds
from dispatcher.server.process import Process
from dispatcher.server.versions import publish_versions
from dispatcher.tasks import Tasks, forever
from manager.clusters.kubeconfig import KubeconfigConnector
from manager.clusters.registry import Worker, Workers, worker_versions
from manager.dispatch import metrics, restores
from manager.dispatch.executor import RaceController
from manager.dispatch.gauges import PlacementGauges
from manager.dispatch.settings import race_settings
from manager.dispatch.watches import WatchStatus, watch_status, watch_worker
from manager.fleet.fleet_view import FleetView
from manager.fleet.stated_quota import StatedQuota

_K = TypeVar("_K")
_S = TypeVar("_S")
_MANAGER_CONCURRENCY = 16
_log = structlog.get_logger()


def setup(process: Process) -> Workers:
    return Dispatcher(process).workers


class Dispatcher:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._leading_from: float | None = None
        self._placements: RaceController | None = None
        self._on_workers: dict[str, tuple[Worker, RaceController]] = {}
        self._worker_tasks: dict[str, list[asyncio.Task[None]]] = {}
        self._connections_changed = asyncio.Event()
        self._sights: dict[str, WatchStatus] = {}

        cluster = process.cluster
        cluster.watch(
            pending_cleanup.PENDING_CLEANUP,
            labels=pending_cleanup.LABEL,
            namespace=process.namespace,
        )
        cluster.watch(CLAIM_HOME, labels=HOME_LABEL, namespace=process.namespace)
        job_kinds = [
            cluster.watch(each.kind, optional=each.has_crd).kind
            for each in enabled_job_kinds(process)
        ]
        for kind in (
            WORKLOAD,
            NAMESPACE,
            pending_cleanup.PENDING_CLEANUP,
            CLAIM_HOME,
            *job_kinds,
            *handlers.SET_UP_KINDS,
        ):
            informer = cluster.informers.get(kind) or cluster.watch(kind)
            informer.on_change(partial(self._manager_changed, kind))
        leases = cluster.watch(LEASE, namespace=process.namespace)
        leases.on_change(partial(self._manager_changed, LEASE))
        process.record_restore = lambda: restores.record_restore(cluster, self.view)
        self._workers = Workers(process, KubeconfigConnector(process))
        self._workers.on_attach(self._attach)
        self._workers.on_change(self._health_changed)
        publish_versions(process, partial(worker_versions, process, self._workers))
        self._stated_quota = StatedQuota(process, self._workers)
        self._fleet_view = FleetView(process, self._workers, self._current_view)
        process.along_with_admission = self._join_nominations
        process.when_leading("race", self._lead)

    @property
    def workers(self) -> Workers:
        return self._workers

    @cached_property
    def view(self) -> DispatchView:
        """First used once the caches are synced, as the manager's identity comes from them."""
        return DispatchView(self._process.cluster.view, race_settings(self._process))

    async def _lead(self) -> None:
        view = self.view
        self._leading_from, view.leading_since = time.monotonic(), time.time()
        for name in self._workers.names():
            self._follow_health(name)
        view.head_start_waits.clear()
        view.unsent.clear()
        for state in view.workers.values():
            state.fence_renewed = 0.0
        placements = self._placements = self._controller(
            "placements",
            self._process.cluster,
            partial(decide_placement, view),
            _MANAGER_CONCURRENCY,
        )
        gauges = PlacementGauges(view)
        REGISTRY.register(gauges)
        try:
            async with Tasks() as tasks:
                tasks.spawn("placements", placements.run)
                tasks.spawn("sweep", self._sweep)
                tasks.spawn("history", restores.manager_stamper(self._process.cluster, view).run)
                tasks.spawn("fleet view", self._fleet_view.run)
                self._wake(handlers.on_leading(view))
                while True:
                    self._connections_changed.clear()
                    self._run_worker_controllers(tasks)
                    await self._connections_changed.wait()
        finally:
            REGISTRY.unregister(gauges)
            self._placements = None
            self._on_workers.clear()
            self._worker_tasks.clear()

    def _join_nominations(self, actions: list[Action], now: float) -> list[Action]:
        if self._placements is None:
            return actions
        return join_nominations(self._current_view(), actions, now)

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
            decide = partial(decide_remote, self.view, name)
            controller = self._controller("mirror", worker.cluster, decide, lanes.MAX_CONCURRENCY)
            controller.lanes = lanes.ConcurrencyLimit(worker.round_trip)
            renew = self._timed(partial(decide_renewal, self.view))
            fence = Controller("fence", worker.cluster, renew, concurrency=1)
            fence.enqueue(name)
            stamper = restores.worker_stamper(worker.cluster, self.view, name)
            self._on_workers[name] = worker, controller
            self._worker_tasks[name] = [
                tasks.spawn(f"{name}: {each.name}", each.run)
                for each in (controller, fence, stamper)
            ]
            self._wake(handlers.on_resync(self.view, name))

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

    def _current_view(self) -> DispatchView:
        self._tick()
        return self.view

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
                self._wake(handlers.on_resync(self.view, name))
                await asyncio.sleep(0)

    def _attach(self, worker: Worker) -> None:
        self._stated_quota.attach(worker)
        sweep_interval = self._process.configuration.multi_kueue.gc_interval
        for informer in watch_worker(worker.cluster, self.view.settings, sweep_interval):
            informer.on_change(partial(self._worker_changed, worker.name, informer.kind))
        worker.cluster.on_state(partial(self._follow_sight, worker))
        worker.cluster.on_restore(partial(self._worker_restored, worker))
        self._follow_health(worker.name)

    def _worker_restored(self, worker: Worker) -> None:
        state = self.view.workers.get(worker.name)
        if state is None or self._workers.get(worker.name) is not worker:
            return
        _log.warning("worker was restored from a backup", cluster=worker.name)
        if self._placements is not None:  # A standby's finding would be stale when it leads.
            state.record_restore(time.time())
        self._workers.reconnect(worker.name)

    def _follow_sight(self, worker: Worker) -> None:
        is_current = self._workers.get(worker.name) is worker
        if is_current and watch_status(worker.cluster) != self._sights.get(worker.name):
            self._health_changed(worker.name)

    def _follow_health(self, name: str) -> None:
        if name not in self._workers.names():
            self.view.workers.pop(name, None)
            self._sights.pop(name, None)
            return
        health, worker = self._workers.health(name), self._workers.get(name)
        self._tick()
        # We cannot know when a worker that is new to us last had its Lease renewed.
        fresh = WorkerState(name, health, fence_renewed=self.view.uptime)
        state = self.view.workers.setdefault(name, fresh)
        state.set_health(health)
        state.cluster = worker.cluster.view if worker else ClusterView()
        sight = self._sights[name] = watch_status(worker.cluster) if worker else WatchStatus()
        state.catching_up, state.forbidden = sight.catching_up, sight.forbidden

    def _health_changed(self, name: str) -> None:
        self._follow_health(name)
        self._connections_changed.set()
        self._fleet_view.refresh(name)
        if self._placements is not None:
            self._wake(handlers.on_health_change(self.view, name))

    def _manager_changed(self, kind: Kind, old: Stored | None, new: Stored | None) -> None:
        if self._placements is not None:
            before, after = _load(old), _load(new)
            self._wake(handlers.on_manager_change(self.view, kind, before, after))
            if kind is WORKLOAD and before and after:
                metrics.observe_workload(before, after)

    def _worker_changed(
        self, name: str, kind: Kind, old: Stored | None, new: Stored | None
    ) -> None:
        if self._placements is not None:
            self._tick()
            self._wake(handlers.on_worker_change(self.view, name, kind, _load(old), _load(new)))

    def _noted(self, note: SetAttemptState) -> None:
        self._wake(handlers.Requests([note.key], [(note.worker, note.key)]))

    def _wake(self, woken: handlers.Requests) -> None:
        if self._placements is None:
            return
        for key in woken.placements:
            self._placements.enqueue(key)
        for name, key in woken.workers:
            if connected := self._on_workers.get(name):
                connected[1].enqueue(key)


def _load(stored: Stored | None) -> Json | None:
    return None if stored is None else stored.load()
