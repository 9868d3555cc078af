"""The manager with its detection of restores, as `manager.dispatch` wires it.

Stamps never rest, so only the seeds that draw them run this.
"""

from functools import partial

from dispatcher.api.actions import Create
from dispatcher.api.kinds import LEASE
from dispatcher.multicluster.clusters import health
from dispatcher.multicluster.recovery import restore_detection
from tests.simulation.processes.manager import Manager


class DetectingManager(Manager):
    def __init__(self, world, name, server):
        super().__init__(world, name, server)
        self.home.follow((LEASE,), self._manager_changed)
        for worker, link in self._links.items():
            if LEASE not in link.informers and not link.server.stock:
                link.follow((LEASE,), partial(self._worker_changed, worker))

    def lead(self):
        super().lead()
        own = partial(restore_detection.decide_manager_stamp, self.view)
        self.control("history", own).add(restore_detection.MANAGER_LEASE)
        for worker, link in self._links.items():
            decide = partial(restore_detection.decide_worker_stamp, self.view)
            self.control("history", decide, link).add(worker)

    def record_restore(self):
        server = self.home.server
        live = server.get(LEASE, self.view.settings.namespace, restore_detection.MANAGER_LEASE)
        write = restore_detection.record_witnessed_restore(self.view, live, self.wall_clock())
        if isinstance(write, Create):
            server.create(LEASE, write.body)
        elif write:
            server.patch(LEASE, write.namespace, write.name, write.patch)

    def _probed(self, worker, probe):
        link = self._links[worker]
        if self._probes.get(worker) is probe and not link.is_cut and link.sees_a_restore():
            self.loop.say(self.name, f"sees that {worker} was restored, and reconnects")
            state = self.view.workers[worker]
            if self.leading:
                state.record_restore(self.wall_clock())
            state.set_health(health.connecting(self.wall_clock()))
            link.empty_caches()
        super()._probed(worker, probe)
