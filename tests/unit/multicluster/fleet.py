"""One job and a fleet whose queues the manager can see."""

from dataclasses import replace

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.objects import clone, key_of
from dispatcher.api.workloads import (
    BLOCKED_ON_GATES,
    QUOTA_RESERVED,
    closed_gates,
    describe_preemption_impact,
)
from dispatcher.multicluster.clusters.health import Health
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS
from dispatcher.multicluster.core.remote_objects import PROPAGATED_KINDS
from dispatcher.multicluster.core.settings import PlacementSettings
from dispatcher.multicluster.core.steps import DelayNextMove, RecordRewrite, StartHeadStartWait
from dispatcher.multicluster.placement.reconciler import decide_placement
from dispatcher.multicluster.remote.reconciler import decide_remote
from tests.simulation.manifests import CHECK, QUEUE
from tests.unit.multicluster.propagation.world import World

THREE = ("w1", "w2", "w3")


class Fleet(World):
    def __init__(self, job=None, config=None, workers=THREE, **placing):
        super().__init__(annotations=job, workers=workers)
        placing = PlacementSettings(**{"head_start": 0.0} | placing)
        self.view.settings = replace(self.view.settings, placing=placing)
        self.annotate(kinds.MULTIKUEUE_CONFIG, CHECK, config or {})
        self._versions = {}

    def refresh(self):
        self.view.manager = self.manager.cache(list(self.manager.objects))
        for name, site in self.workers.items():
            if self._versions.get(name) != site.version:
                self._versions[name] = site.version
                watched = (kinds.WORKLOAD, kinds.JOB, kinds.LEASE, *QUEUE_KINDS, *PROPAGATED_KINDS)
                self.view.workers[name].cluster = site.cache(watched)

    def perform(self, site, steps):
        for step in steps:
            if isinstance(step, DelayNextMove | StartHeadStartWait | RecordRewrite):
                step.apply(self.view)
        super().perform(site, steps)

    def after(self, seconds=0):
        """The nominees, so much later."""
        self.now += seconds
        self.view.uptime += seconds
        self.settle(0)
        return self.placement.nominated

    def steps(self):
        self.refresh()
        return decide_placement(self.view, self.key, self.now)

    def steps_on(self, worker):
        self.refresh()
        return decide_remote(self.view, worker, self.key, self.now)

    def configure(self, **settings):
        self.view.settings = replace(self.view.settings, **settings)

    def start_on(self, worker):
        self.run_on(worker)
        self.edit_job({"suspend": False}, worker)
        self.edit_job({"suspend": False})
        self.settle(0)

    def job_on(self, worker):
        return self.workers[worker].get(kinds.JOB, self.key[0], "a")

    def edit_job(self, spec, worker=None):
        self.workers.get(worker, self.manager).patch(kinds.JOB, self.key[0], "a", {"spec": spec})

    def mark(self, worker, annotations=None, labels=None):
        self.annotate(kinds.MULTIKUEUE_CLUSTER, worker, annotations or {})
        self.annotate(kinds.MULTIKUEUE_CLUSTER, worker, labels or {}, "labels")

    def set_health(self, worker, state):
        self.view.workers[worker].set_health(Health(state, "Unreachable", "no answer", self.now))

    def set_quota(self, worker, cpus, reserved=0, flavor="flavor"):
        site = self.workers.get(worker, self.manager)
        quota = {"name": flavor, "resources": [{"name": "cpu", "nominalQuota": str(cpus)}]}
        spec = {"resourceGroups": [{"coveredResources": ["cpu"], "flavors": [quota]}]}
        site.patch(kinds.CLUSTER_QUEUE, "", QUEUE, {"spec": spec})
        used = [{"name": flavor, "resources": [{"name": "cpu", "total": str(reserved)}]}]
        patch = {"status": {"flavorsReservation": used}}
        site.patch(kinds.CLUSTER_QUEUE, "", QUEUE, patch, subresource="status")

    def answer(self, worker, toll=None, *, blocked=True):
        """The worker says that it is full, and what it would lose by preempting."""
        [copy] = map(clone, self.workers[worker].all(kinds.WORKLOAD))
        message = describe_preemption_impact(toll) if toll else "full"
        set_condition(copy, Condition(QUOTA_RESERVED, False, "Pending", message), self.now)
        set_condition(copy, Condition(BLOCKED_ON_GATES, blocked, "Gated", message), self.now)
        self.set_status(copy["status"], self.workers[worker], key_of(copy))

    def set_status(self, status, site=None, key=None):
        site, key = site or self.manager, key or self.key
        site.patch(kinds.WORKLOAD, *key, {"status": status}, subresource="status")

    @property
    def open_gates(self):
        return [
            name
            for name, site in self.workers.items()
            for copy in site.all(kinds.WORKLOAD)
            if keys.DISPATCH_CONTROLLER not in closed_gates(copy)
        ]
