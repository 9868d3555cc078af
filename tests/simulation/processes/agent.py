"""A worker's agent."""

from functools import cached_property

from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from tests.simulation.processes.process import Process
from worker_agent.controllers import controllers


class Agent(Process):
    def controllers(self):
        return controllers(self.setup)

    @cached_property
    def left_out(self):
        scenario = self.world.scenario
        if scenario.all_controllers:
            return set()
        needs_lease = scenario.uses_fence or scenario.policies
        names = set() if needs_lease else {"fence", "heartbeat", "stray-pods"}
        if scenario.has_arrays:
            names.discard("heartbeat")
        return names if scenario.busy else names | {"queue-status"}

    def lead(self):
        super().lead()
        # A manager trusts an agent from its second heartbeat. The interval is long, to save time.
        for runner in self.runtime.runners():
            if runner.controller.name == "heartbeat" and self.loop.now < 0.25:
                self.call_later(0.5, runner.enqueue, AGENT_LEASE)
