"""On a worker with an agent, a job's quota stays reserved until its pods are gone."""

from functools import partial

from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import labels_of, name_of
from dispatcher.api.workloads import has_quota, is_finished
from tests.simulation.invariants import require

INVARIANT = "quota outlasts pods"


class QuotaReferee:
    def __init__(self, world):
        self._world = world
        for worker in world.workers.values():
            if not worker.stock:
                worker.watchers[WORKLOAD].append(partial(self._workload_changed, worker))
                worker.kubelet.on_start.append(partial(self._pod_started, worker))

    def _workload_changed(self, worker, old, new):
        """The reservation stays in etcd, unless someone deletes things on the worker."""
        if old and has_quota(old) and not is_finished(old) and not (new and has_quota(new)):
            run = self._world.referee._run_of(worker, labels_of(old))
            if run and not run.tampered:
                require(not run.live_pods, INVARIANT, name_of(old), "went before the pods of", run)

    def _pod_started(self, worker, pod):
        """Even then, an agent that has been up all along does not admit into that quota."""
        if self._world.troubled_until[worker.name] < 0:
            pods, quota = len(worker.kubelet.live()), self._world.quotas[worker.name]
            require(pods <= quota, INVARIANT, pods, "pods run on", worker.name, "in", quota, "CPUs")
