"""The controllers that place jobs on workers, and the view that they share.

The placement controller writes to the manager's cluster. Each worker has a remote controller with
its own work queue, so a worker that hangs holds up only itself. Every replica follows the workers'
health, but only the leader decides.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, Protocol

import structlog
from prometheus_client import REGISTRY

from dispatcher.api.actions import Action, RequeueAfter
from dispatcher.api.kinds import CLUSTER_QUEUE, LEASE, WORKLOAD, Kind
from dispatcher.api.objects import Key, name_of
from dispatcher.api.store import ClusterView
from dispatcher.controller.concurrency import MAX_CONCURRENCY
from dispatcher.controller.declaration import Channel, Controller, WorkerConnection
from dispatcher.controller.executor import Context
from dispatcher.multicluster import handlers
from dispatcher.multicluster.core.settings import DispatchSettings
from dispatcher.multicluster.core.steps import SetAttemptState
from dispatcher.multicluster.core.view import Budgets, DispatchView, WorkerState
from dispatcher.multicluster.fencing.fence import decide_renewal
from dispatcher.multicluster.forecast.source import ForecastSource
from dispatcher.multicluster.placement.first_write import join_nominations
from dispatcher.multicluster.placement.reconciler import decide_placement
from dispatcher.multicluster.recovery import restore_detection
from dispatcher.multicluster.remote.reconciler import decide_remote
from dispatcher.queueing.admission.cycle import DispatchHook
from dispatcher.scheduler.cycle.gate import Gate
from dispatcher.server.process import Process
from manager.clusters.registry import Worker, Workers
from manager.dispatch import metrics
from manager.dispatch.executor import DispatchExecutor
from manager.dispatch.gauges import PlacementGauges
from manager.dispatch.node_questions import NodeQuestionControllers
from manager.dispatch.watches import WatchStatus, manager_watches, watch_status, worker_watches

_MANAGER_CONCURRENCY = 16
_log = structlog.get_logger()


class ArchiveHealth(Protocol):
    problem: str
    """Why the archive cannot be used. Empty while it answers."""

    @property
    def installed(self) -> bool: ...

    def on_change(self, handler: Callable[[], None]) -> None: ...


class Dispatcher:
    def __init__(
        self, process: Process, workers: Workers, settings: Callable[[], DispatchSettings]
    ) -> None:
        """`settings` is called once the caches are synced, as the manager's ID comes from them."""
        self.worker_changes: Channel[str] = Channel()
        """Gets a worker's name when its health, or what the manager may watch there, changes."""
        self.budgets: Budgets | None = None
        """Must be set before the view is first used."""
        self._retries: Channel[None] = Channel()
        self._process = process
        self._workers = workers
        self._settings = settings
        self._clock = process.clock
        self._leading_from: float | None = None
        self._archive_problem: Callable[[], str] = str
        self._placement_keys: Channel[Key] = Channel()
        self._remote_keys: dict[str, Channel[Key]] = {}
        self._watch_statuses: dict[str, WatchStatus] = {}
        self._source = ForecastSource(self.current_view) if process.admission else None
        self._forecast_changes: Channel[Sequence[Key]] = Channel()
        self.node_questions: NodeQuestionControllers | None = None
        """Asks agents about nodes before a preemption. None if a stock Kueue admits."""
        if self._source:
            self.node_questions = NodeQuestionControllers(
                self._source.nodes, process.namespace, partial(self._tell_admission, ())
            )
        workers.on_attach(self._attach)
        workers.on_change(self._worker_changed)

    def placement_controller(self) -> Controller[Key]:
        """Nominates workers for each Workload, records the winner and syncs its status."""
        return Controller(
            "placements",
            lambda key, now: decide_placement(self.current_view(), key, now),
            [*manager_watches(self._process, self._manager_object_changed), self._placement_keys],
            executor=self._executor,
            on_start=self._start_leading,
            on_stop=self._stop_leading,
            metrics=self._gauges,
            concurrency=_MANAGER_CONCURRENCY,
        )

    def remote_controller(self, worker: WorkerConnection) -> Controller[Key]:
        """Creates and deletes one worker's remote Workloads and jobs, as the placements say."""
        name = worker.name
        requests = self._remote_keys[name] = Channel[Key]()
        changed = partial(self._worker_object_changed, name)
        return Controller(
            "mirror",
            lambda key, now: decide_remote(self.current_view(), name, key, now),
            [*worker_watches(self._process, worker.cluster, changed), requests],
            executor=self._executor,
            on_start=lambda: [key for _, key in handlers.on_resync(self._view, name).workers],
            concurrency=MAX_CONCURRENCY,
            round_trip=worker.round_trip,
        )

    def resync_controller(self, worker: WorkerConnection) -> Controller[str]:
        """Has all of a worker's objects reconciled at intervals, which collects orphans."""
        interval = self._process.configuration.multi_kueue.gc_interval

        def decide(name: str, _now: float) -> list[Action]:
            self._enqueue(handlers.on_resync(self._view, name))
            return [RequeueAfter(interval)]

        first = [worker.name] if interval else []
        return Controller("resync", decide, on_start=lambda: first, concurrency=1)

    def fence_controller(self, worker: WorkerConnection) -> Controller[str]:
        """Renews the Lease on a worker without which its agent stops the fenced jobs."""
        return Controller(
            "fence",
            lambda name, now: decide_renewal(self.current_view(), name, now),
            on_start=lambda: [worker.name],
            concurrency=1,
        )

    def manager_stamp_controller(self) -> Controller[str]:
        """Writes the stamp by which a restore of the manager's cluster is detected."""
        return Controller(
            "history",
            lambda name, now: restore_detection.decide_manager_stamp(self._view, name, now),
            on_start=lambda: [restore_detection.MANAGER_LEASE],
            concurrency=1,
        )

    def worker_stamp_controller(self, worker: WorkerConnection) -> Controller[str]:
        """Writes the stamp on a worker by which a restore of either cluster is detected."""
        return Controller(
            "history",
            lambda name, now: restore_detection.decide_worker_stamp(self._view, name, now),
            on_start=lambda: [worker.name],
            concurrency=1,
        )

    def admission_hook(self, gate: Callable[[], Gate | None]) -> DispatchHook | None:
        """Lets admission see the workers' room. None if a stock Kueue admits."""
        if self._source is None:
            return None
        return DispatchHook(
            self._source,
            self._forecast_changes,
            self._follow_forecast,
            self._join_nominations,
            gate,
            self._retries,
        )

    def limits_changed(self, races: Sequence[Key]) -> None:
        """Has admission, and these races, ask budgets and other limits again."""
        if self._source:
            self._source.forecast.options_changed()
        self._retries.send(None)
        self._tell_admission(())
        for key in races:
            self._placement_keys.send(key)

    def read_again(self, workloads: Sequence[Key]) -> None:
        """Has admission read these Workloads again, as the limits that cover them have changed."""
        self._tell_admission(workloads)

    def _follow_forecast(self) -> None:
        if self._source and (changed := self._source.forecast.take_notices()):
            self._enqueue(handlers.on_forecast_change(self._view, changed))

    def _tell_admission(self, workloads: Sequence[Key] | None) -> None:
        if workloads is not None:
            self._forecast_changes.send(workloads)

    def _join_nominations(self, actions: list[Action], now: float) -> list[Action]:
        """Adds the nomination of workers to admission's write, which saves a second one."""
        if self._leading_from is None:
            return actions
        return join_nominations(self.current_view(), actions, now)

    async def record_restore(self) -> None:
        """Records a restore of the manager's cluster for the next leader, which cannot see it."""
        cluster, view = self._process.cluster, self._view
        live = await cluster.client.get(
            LEASE, view.settings.namespace, restore_detection.MANAGER_LEASE
        )
        if write := restore_detection.record_witnessed_restore(view, live, self._clock.time()):
            await cluster.execute(write)

    def reconcile_on_worker(self, worker: str, key: Key) -> None:
        self._enqueue(handlers.Requests(workers=[(worker, key)]))

    def follow_archive(self, archive: ArchiveHealth) -> None:
        """Has the jobs with files wait for as long as the archive does not answer."""
        unprobed = archive.problem
        # Until its first probe an installed archive counts as up, so a restart parks nothing.
        self._archive_problem = lambda: (
            "" if archive.installed and archive.problem == unprobed else archive.problem
        )
        archive.on_change(self._archive_changed)

    def _archive_changed(self) -> None:
        problem = self._archive_problem()
        if self._leading_from is None or problem == self._view.archive_problem:
            return
        self._view.archive_problem = problem
        self._enqueue(handlers.on_archive_change(self._view))
        if self._source:
            self._source.forecast.options_changed()
            self._tell_admission(())

    def current_view(self) -> DispatchView:
        """Returns the view, with its `uptime` brought up to date."""
        if self._leading_from is not None:
            self._view.uptime = self._clock.monotonic() - self._leading_from
        return self._view

    @cached_property
    def _view(self) -> DispatchView:
        forecast = self._source.forecast if self._source else None
        return DispatchView(
            self._process.cluster.view, self._settings(), forecast=forecast, budgets=self.budgets
        )

    @property
    def _role(self) -> str:
        return self._process.configuration.leader_election.replica_role

    def _executor(self, context: Context[Key]) -> DispatchExecutor:
        return DispatchExecutor(
            context,
            self._process.cluster,
            self.current_view,
            self._attempt_state_changed,
            self._role,
        )

    def _start_leading(self) -> list[Key]:
        view = self._view
        self._leading_from, view.leading_since = self._clock.monotonic(), self._clock.time()
        for name in self._workers.names():
            self._update_worker_state(name)
        for name in {**self._source.forecast.workers, **view.workers} if self._source else ():
            self._update_forecast(name)
        view.archive_problem = self._archive_problem()
        view.head_start_waits.clear()
        view.unsent.clear()
        for state in view.workers.values():
            state.fence_renewed = 0.0
        # Each remote controller finds its own keys when it starts.
        return handlers.on_leading(view).placements

    def _stop_leading(self) -> None:
        self._leading_from = None

    @contextmanager
    def _gauges(self) -> Iterator[None]:
        gauges = PlacementGauges(self._view, self._role)
        REGISTRY.register(gauges)
        try:
            yield
        finally:
            REGISTRY.unregister(gauges)

    def _attach(self, worker: Worker) -> None:
        worker.cluster.on_state(partial(self._informer_state_changed, worker))
        worker.cluster.on_restore(partial(self._worker_restored, worker))

    def _worker_restored(self, worker: Worker) -> None:
        state = self._view.workers.get(worker.name)
        if state is None or self._workers.get(worker.name) is not worker:
            return
        _log.warning("worker was restored from a backup", cluster=worker.name)
        # What a standby finds would be out of date by the time it leads.
        if self._leading_from is not None:
            state.record_restore(self._clock.time())
        self._workers.reconnect(worker.name)

    def _informer_state_changed(self, worker: Worker) -> None:
        is_current = self._workers.get(worker.name) is worker
        if is_current and watch_status(worker.cluster) != self._watch_statuses.get(worker.name):
            self._worker_changed(worker.name)

    def _worker_changed(self, name: str) -> None:
        self._update_worker_state(name)
        self.worker_changes.send(name)
        if self._leading_from is not None:
            self._enqueue(handlers.on_health_change(self._view, name))
            self._update_forecast(name)

    def _update_forecast(self, name: str) -> None:
        if self._source:
            self._tell_admission(self._source.on_worker_state(name))

    def _update_worker_state(self, name: str) -> None:
        view, worker = self.current_view(), self._workers.get(name)
        if worker is None:
            self._remote_keys.pop(name, None)
            if self.node_questions:
                self.node_questions.remove_worker(name)
        if name not in self._workers.names():
            view.workers.pop(name, None)
            self._watch_statuses.pop(name, None)
            return
        health = self._workers.health(name)
        # We cannot know when a worker that is new to us last had its Lease renewed.
        state = view.workers.setdefault(name, WorkerState(name, health, fence_renewed=view.uptime))
        state.set_health(health)
        state.cluster = worker.cluster.view if worker else ClusterView()
        status = watch_status(worker.cluster) if worker else WatchStatus()
        self._watch_statuses[name] = status
        state.catching_up, state.forbidden = status.catching_up, status.forbidden

    def _manager_object_changed(self, kind: Kind, old: Any, new: Any) -> list[Key]:
        if self._leading_from is None:
            return []
        self._enqueue(handlers.on_manager_change(self._view, kind, old, new))
        if kind is CLUSTER_QUEUE and new is None:
            metrics.forget_queue(name_of(old))
        if kind is WORKLOAD and old and new:
            metrics.observe_workload(old, new, self._role)
        elif self._source and kind is not WORKLOAD:
            self._tell_admission(self._source.on_manager_change(kind, old, new))
        return []

    def _worker_object_changed(self, name: str, kind: Kind, old: Any, new: Any) -> list[Key]:
        if self._leading_from is not None:
            self._enqueue(handlers.on_worker_change(self.current_view(), name, kind, old, new))
            if self._source:
                self._tell_admission(self._source.on_worker_change(name, kind, old, new))
        return []

    def _attempt_state_changed(self, change: SetAttemptState) -> None:
        self._enqueue(handlers.Requests([change.key], [(change.worker, change.key)]))

    def _enqueue(self, requests: handlers.Requests) -> None:
        """One change can concern several controllers, so the keys go through their channels."""
        for key in requests.placements:
            self._placement_keys.send(key)
        for name, key in requests.workers:
            if remote := self._remote_keys.get(name):
                remote.send(key)
