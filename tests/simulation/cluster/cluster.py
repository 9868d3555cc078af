"""One whole model cluster."""

from dispatcher.api.kinds import EVENT, JOB, NODE, POD
from dispatcher.kube.errors import ApiError
from tests.simulation.cluster.api_server import ApiServer
from tests.simulation.cluster.effects import Effects
from tests.simulation.cluster.garbage_collector import GarbageCollector
from tests.simulation.cluster.job_controller import JobController
from tests.simulation.cluster.kubelet import Kubelet


class ModelCluster(ApiServer):
    def __init__(self, name, loop, script, *, lag=0.02, clock_offset=0.0, stock=False):
        super().__init__(name, loop, clock_offset)
        self.stock = stock
        """It runs Kueue and no agent, and grants the manager only Kueue's role."""
        self.refused_kinds = []
        """What a policy forbids anyone to create just now."""
        self.kubelet = Kubelet(self, script)
        self.effects = Effects(self)
        self.job_controller = JobController(self, self.kubelet, lag)
        self._collector = GarbageCollector(self, self.kubelet, lag)

    def restore(self, snapshot, down):
        super().restore(snapshot, down)
        self._collector.collect_all()

    def create(self, kind, body, *, dry_run=False):
        if kind in self.refused_kinds:
            raise ApiError(403, "Forbidden", "denied by a policy")
        if kind is JOB and self.effects.in_force:
            body = self.effects.stored(body)
        return body if dry_run else super().create(kind, body)

    def list(self, kind, namespace, *, labels="", fields=""):
        assert kind in (POD, EVENT, NODE)
        if self.stock:
            raise ApiError(403, "Forbidden", f"cannot list {kind.plural}")
        if kind is NODE:
            return []  # So the agent's answers leave a preemption to quota alone.
        if kind is EVENT:
            return self.effects.events()
        return self.kubelet.listed(labels) + self.effects.pending_pods(labels)

    def delete(self, kind, namespace, name, **options):
        if kind is not POD:
            return super().delete(kind, namespace, name, **options)
        for pod in self.kubelet.pods:
            if pod.name == name:
                self.kubelet.delete(pod)
        return None
