"""One whole model cluster."""

from dispatcher.api.kinds import POD
from dispatcher.kube.errors import ApiError
from tests.simulation.cluster.api_server import ApiServer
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
        JobController(self, self.kubelet, lag)
        GarbageCollector(self, self.kubelet, lag)

    def create(self, kind, body):
        if kind in self.refused_kinds:
            raise ApiError(403, "Forbidden", "denied by a policy")
        return super().create(kind, body)

    def list(self, kind, namespace, *, labels):
        assert kind is POD
        if self.stock:
            raise ApiError(403, "Forbidden", "cannot list pods")
        return self.kubelet.listed(labels)

    def delete(self, kind, namespace, name, **options):
        if kind is not POD:
            return super().delete(kind, namespace, name, **options)
        for pod in self.kubelet.pods:
            if pod.name == name:
                self.kubelet.delete(pod)
        return None
