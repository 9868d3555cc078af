"""The manager, as `manager.dispatch` wires it. Only the probing of workers is modelled."""

from functools import partial

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, LEASE, LOCAL_QUEUE, NAMESPACE, WORKLOAD
from dispatcher.api.metadata.claims import CLAIM_HOME
from dispatcher.jobframework.settings import Settings
from dispatcher.multicluster import handlers
from dispatcher.multicluster.clusters import health
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS
from dispatcher.multicluster.core.remote_objects import PROPAGATED_KINDS
from dispatcher.multicluster.core.view import BINDING_KINDS, DispatchView, WorkerState
from dispatcher.multicluster.fencing import fence
from dispatcher.multicluster.placement import reconciler
from dispatcher.multicluster.placement.first_write import join_nominations
from dispatcher.multicluster.recovery import pending_cleanup
from dispatcher.multicluster.remote import reconciler as on_worker
from manager.dispatch.executor import RaceController
from tests.simulation import propagation
from tests.simulation.processes.connection import Connection
from tests.simulation.processes.process import Queue
from tests.simulation.processes.queueing import QueueingProcess

NOTICES_LOSS_IN = 8.0
_SWEEP_INTERVAL = 20.0
_SETTINGS = Settings(manager=True)


class Manager(QueueingProcess):
    def __init__(self, world, name, server):
        super().__init__(world, name, server, _SETTINGS)
        self.view = view = DispatchView(self.home.view, world.scenario.race_settings)
        self._leading_from = None
        self._links = {}
        self._on_workers = {}
        self._probes = {}
        self._placements = self._race_queue(self.home, partial(reconciler.decide_placement, view))
        self.home.follow(
            (
                WORKLOAD,
                NAMESPACE,
                pending_cleanup.PENDING_CLEANUP,
                CLAIM_HOME,
                JOB,
                *handlers.SET_UP_KINDS,
            ),
            self._manager_changed,
        )
        for worker, cluster in world.workers.items():
            link = self._links[worker] = Connection(self, cluster)
            self.connections.append(link)
            changed = partial(self._worker_changed, worker)
            link.follow((WORKLOAD, JOB), changed, label=keys.ORIGIN)
            if world.scenario.propagation:
                link.follow(PROPAGATED_KINDS, changed, label=keys.ORIGIN)
            if world.scenario.propagation and worker in world.scenario.propagation.confined:
                link.follow((*BINDING_KINDS, LOCAL_QUEUE), lambda *_: None)
            if world.scenario.uses_fence or world.scenario.policies:
                link.follow((LEASE,), changed)
            if world.scenario.placing or world.scenario.policies:
                link.follow(QUEUE_KINDS, changed)
            view.workers[worker] = WorkerState(
                worker, health.connecting(self.wall_clock()), link.view
            )
            decide = partial(on_worker.decide_remote, view, worker)
            self._on_workers[worker] = self._race_queue(link, decide)
        self._quota_changed = propagation.follow_quota(self, self._links)

    def start(self):
        super().start()
        for worker in self._links:
            self.link_changed(worker, answers_within=0.02)

    def lead(self):
        super().lead()
        view = self.view
        self._leading_from, view.leading_since = self.monotonic(), self.wall_clock()
        self._wake(handlers.on_leading(view))
        self._quota_changed()
        if self.world.scenario.uses_fence:
            renew = partial(self._timed, partial(fence.decide_renewal, view))
            for worker, link in self._links.items():
                self.call_later(0.1, self.control("fence", renew, link).add, worker)
        if self.world.scenario.sweeps:
            self._sweep()

    def kill(self):
        super().kill()
        self._probes.clear()

    def admission_writes(self, key, now):
        self._tick()
        return join_nominations(self.view, super().admission_writes(key, now), now)

    def link_changed(self, worker, answers_within=2.0):
        """An outage that ends in time goes unnoticed, though the caches stand still meanwhile."""
        link = self._links[worker]
        link.is_cut = worker in self.world.cut_off
        probe = self._probes[worker] = object()
        if link.is_cut:
            link.close()
            self.loop.after(NOTICES_LOSS_IN, self._probed, worker, probe)
        else:
            self.loop.within(answers_within, self._probed, worker, probe)

    def _probed(self, worker, probe):
        if self._probes.get(worker) is not probe:
            return
        state, now = self.view.workers[worker], self.wall_clock()
        if self._links[worker].is_cut:
            verdict = health.lost(state.health, "Unreachable", "it did not answer", now)
        else:
            self._links[worker].relist()
            verdict = health.Health("healthy", "Active", "connected", now)
        if verdict.state != state.health.state:
            self.loop.say(self.name, f"finds {worker} {verdict.state}")
            state.set_health(verdict)
            self._quota_changed()
            if self.leading:
                self._wake(handlers.on_health_change(self.view, worker))

    def _race_queue(self, connection, decide):
        controller = RaceController(
            "race",
            connection,
            partial(self._timed, decide),
            manager=self.home,
            view=self.view,
            on_note=self._noted,
            concurrency=1,
        )
        return Queue(self, controller)

    def _tick(self):
        self.view.uptime = self.monotonic() - self._leading_from

    def _timed(self, decide, key, now):
        self._tick()
        return decide(key, now)

    def _sweep(self):
        if self.leading:
            for worker in self._links:
                self._wake(handlers.on_resync(self.view, worker))
            self.call_later(_SWEEP_INTERVAL, self._sweep)

    def _manager_changed(self, kind, old, new):
        if self.leading:
            self._wake(handlers.on_manager_change(self.view, kind, old, new))

    def _worker_changed(self, worker, kind, old, new):
        if self.leading:
            self._tick()
            self._wake(handlers.on_worker_change(self.view, worker, kind, old, new))

    def _noted(self, note):
        self.loop.say(self.name, f"notes of {note.worker}, attempt {note.run[1]}: {note.state}")
        self._wake(handlers.Requests([note.key], [(note.worker, note.key)]))

    def _wake(self, woken):
        for key in woken.placements:
            self._placements.add(key)
        for worker, key in woken.workers:
            self._on_workers[worker].add(key)
