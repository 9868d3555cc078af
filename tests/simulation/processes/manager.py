"""The manager, and a fake of its connections to the workers."""

from functools import cached_property

from dispatcher.api.kinds import CLUSTER_QUEUE, LEASE, LOCAL_QUEUE
from dispatcher.multicluster.clusters import health
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS
from manager.controllers import controllers
from tests.simulation.processes.connection import Connection
from tests.simulation.processes.process import Process

NOTICES_LOSS_IN = 8.0
_STATUS_WRITERS = {
    "queue-status",
    "worker status",
    "dispatch check status",
    "fleet view",
    "heartbeat",
}


class Manager(Process):
    role = "manager"

    def controllers(self):
        self.workers = FakeWorkers(self)
        return controllers(self.setup, self.workers)

    @cached_property
    def left_out(self):
        scenario = self.world.scenario
        names = set() if scenario.detects_restores else {"history"}
        if not scenario.all_controllers:
            names |= _STATUS_WRITERS | (set() if scenario.uses_fence else {"fence"})
        return names - {"queue-status"} if scenario.busy else names

    @property
    def connections(self):
        return [self.home, *(worker.cluster for worker in self.workers)]

    @property
    def view(self):
        return self.setup.record_restore.__self__.current_view()

    def start(self):
        super().start()
        self.workers.start()

    def kill(self):
        super().kill()
        self.workers.stop()


class FakeWorker:
    version = None

    def __init__(self, manager, server):
        self.name = server.name
        self.cluster = Connection(manager, server, _forbidden(manager.world.scenario, server))
        self.health = health.connecting(manager.wall_clock())

    def round_trip(self):
        return 0.0


def _forbidden(scenario, server):
    """Most seeds' workers let the manager watch only those optional kinds that the seed needs."""
    if scenario.all_controllers or scenario.policies:
        return set()
    shows_queues = scenario.placing or (scenario.busy and scenario.busy.hidden != server.name)
    shows_queues = shows_queues or scenario.shows_queues
    forbidden = set() if shows_queues else set(QUEUE_KINDS)
    shows_leases = scenario.detects_restores or scenario.has_arrays
    if not (scenario.uses_fence or (shows_leases and not server.stock)):
        forbidden.add(LEASE)
    if plan := scenario.propagation:
        forbidden -= {LOCAL_QUEUE} if server.name in plan.confined else set()
        forbidden -= {CLUSTER_QUEUE, LOCAL_QUEUE} if plan.stated_quota else set()
    return forbidden


class FakeWorkers:
    """Replaces `manager.clusters.registry.Workers`. Health follows the simulated network."""

    def __init__(self, manager):
        self._manager = manager
        self._world = manager.world
        self._workers = {}
        self._probes = {}
        self._attachments = []
        self._handlers = []
        self.on_attach = self._attachments.append
        self.on_change = self._handlers.append
        self.get = self._workers.get

    def __iter__(self):
        return iter(list(self._workers.values()))

    def names(self):
        return self._world.workers.keys()

    def health(self, name):
        worker = self.get(name)
        return worker.health if worker else health.connecting(self._manager.wall_clock())

    def start(self):
        for name in self.names():
            self._connect(name)
            self.link_changed(name, answers_within=0.02)

    def stop(self):
        self._probes.clear()

    def reconnect(self, name):
        self._world.loop.say(self._manager.name, f"sees that {name} was restored, and reconnects")
        self._workers[name].cluster.close()
        self._connect(name)

    def link_changed(self, name, answers_within=2.0):
        """An outage that ends in time goes unnoticed, though the caches stand still meanwhile."""
        link, loop = self._workers[name].cluster, self._world.loop
        link.is_cut = name in self._world.cut_off
        probe = self._probes[name] = object()
        if link.is_cut:
            link.close()
            loop.after(NOTICES_LOSS_IN, self._probed, name, probe)
        else:
            loop.within(answers_within, self._probed, name, probe)

    def _connect(self, name):
        worker = self._workers[name] = FakeWorker(self._manager, self._world.workers[name])
        for attach in self._attachments:
            attach(worker)
        self._announce(name)

    def _probed(self, name, probe):
        if self._probes.get(name) is not probe:
            return
        link, now = self._workers[name].cluster, self._manager.wall_clock()
        if link.server.restores and not link.is_cut and link.sees_a_restore():
            link.restored()
        worker = self._workers[name]
        if link.is_cut:
            verdict = health.lost(worker.health, "Unreachable", "it did not answer", now)
        else:
            worker.cluster.relist()
            verdict = health.Health("healthy", "Active", "connected", now)
        if verdict.state != worker.health.state:
            self._world.loop.say(self._manager.name, f"finds {name} {verdict.state}")
            worker.health = verdict
            self._announce(name)

    def _announce(self, name):
        for handler in self._handlers:
            handler(name)
