"""The worker's agent, as `worker_agent` wires it."""

from dispatcher.api.kinds import JOB, LEASE, WORKLOAD
from dispatcher.jobframework.settings import Settings
from dispatcher.multicluster.clusters.agent_report import AgentReport
from dispatcher.multicluster.fencing import fence_agent
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from tests.simulation.processes.process import Queue
from tests.simulation.processes.queueing import BATCH_JOB, QueueingProcess
from worker_agent.fencing.orphan_pods import StrayPods

_HEARTBEAT_INTERVAL = 15.0
_SETTINGS = Settings()


class Agent(QueueingProcess):
    def __init__(self, world, name, server):
        super().__init__(world, name, server, _SETTINGS)
        # Leases never rest, so they are left out where no job could need them.
        self._fences = world.scenario.uses_fence or bool(world.scenario.policies)
        if self._fences:
            self._view = fence_agent.FenceView(self.home.view, (BATCH_JOB,))
            if world.scenario.policies:
                self._view.report = AgentReport()
            self._started = self.monotonic()
            self._fence = self.control("fence", self._decide_fence)
            self._heartbeat = self.control("heartbeat", self._decide_heartbeat)
            self._strays = StrayPods(self.home, self._view)
            Queue(self, self._strays)
            self.home.follow((LEASE, WORKLOAD, JOB), self._fenced_object_changed)

    def lead(self):
        super().lead()
        if self._fences:
            self._heartbeat.add(AGENT_LEASE)
            self._strays.look()
            for kind in (LEASE, WORKLOAD, JOB):
                for obj in self.home.view.all(kind):
                    for manager in fence_agent.by_fencing_manager(obj):
                        self._fence.add(manager)

    def _tick(self):
        self._view.uptime = self.monotonic() - self._started
        return self._view

    def _decide_fence(self, manager, now):
        return fence_agent.decide_fence(self._tick(), manager, now)

    def _decide_heartbeat(self, _, now):
        # A manager trusts an agent from its second beat, so the first ones come quickly.
        self._view.heartbeat_interval = 0.5 if self.loop.now < 0.25 else _HEARTBEAT_INTERVAL
        return fence_agent.decide_heartbeat(self._tick(), now)

    def _fenced_object_changed(self, kind, old, new):
        for manager in fence_agent.by_fencing_manager(new or old):
            if kind is LEASE and new is not None:
                fence_agent.observe_lease(self._tick(), old, new)
            self._fence.add(manager)
            if fence_agent.may_leave_orphan_pods(self._view, kind, old, new):
                self._strays.look()
