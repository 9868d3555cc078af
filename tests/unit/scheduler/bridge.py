"""An Admitter over a view whose writes land only when a test says so."""

from itertools import count

from dispatcher.api import kinds
from dispatcher.api.actions import Patch
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import clone, key_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.workloads import has_quota
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.objects.admitter import Admitter
from dispatcher.scheduler.objects.settings import AdmissionSettings
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build, build_cluster_queue
from kfleet.sandbox.servers.processes import merged

NAMESPACE = "team"


class Bridge:
    def __init__(self, quota=2, settings=None, **queue):
        self.view, self.now = ClusterView(), 1_700_000_000.0
        self.admitter = Admitter(self.view, settings or AdmissionSettings())
        self.decided, self.explained = {}, {}
        self._versions = count(1)
        self.put(kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, DEFAULT_FLAVOR))
        self.put(kinds.CLUSTER_QUEUE, build_cluster_queue("main", quota, **queue))
        spec = {"clusterQueue": "main"}
        self.put(kinds.LOCAL_QUEUE, build(kinds.LOCAL_QUEUE, "jobs", NAMESPACE, spec=spec))

    def put(self, kind, obj):
        obj, version = clone(obj), str(next(self._versions))
        obj["metadata"].setdefault("uid", f"uid-{version}")
        obj["metadata"].setdefault("creationTimestamp", format_time(self.now))
        obj["metadata"]["resourceVersion"] = version
        self.view.store(kind).put(Stored(obj))
        self.admitter.observe(kind, key_of(obj))

    def get(self, name, kind=kinds.WORKLOAD):
        return clone(self.view.get(kind, NAMESPACE if kind.namespaced else "", name))

    def edit(self, name, kind=kinds.WORKLOAD, **patch):
        self.put(kind, merged(self.get(name, kind), patch))

    def delete(self, name):
        self.view.store(kinds.WORKLOAD).remove((NAMESPACE, name))
        self.admitter.observe(kinds.WORKLOAD, (NAMESPACE, name))

    def submit(self, name, cpus=1, *, pods=1, pod=None, metadata=None, **spec):
        pod = {"containers": [{"resources": {"requests": {"cpu": cpus}}}]} | (pod or {})
        pod_sets = [{"name": "main", "count": pods, "template": {"spec": pod}}]
        spec = {"queueName": "jobs", "podSets": pod_sets} | spec
        workload = build(kinds.WORKLOAD, name, NAMESPACE, spec=spec)
        workload["metadata"] |= metadata or {}
        self.put(kinds.WORKLOAD, workload)

    def think(self):
        while True:
            step = self.admitter.step(self.now)
            assert not step.errors
            self.decided.update(dict.fromkeys(step.decided))
            self.explained.update(dict.fromkeys(step.explained))
            if not step.more:
                return step

    def send(self, name):
        return self.admitter.actions(Key(NAMESPACE, name), self.now)

    def land(self, actions):
        """Applies each compare-and-swap whose version is still the present one."""
        for action in actions:
            if isinstance(action, Patch):
                stored = self.view.get(action.kind, action.namespace, action.name)
                version = action.patch["metadata"]["resourceVersion"]
                if stored and stored["metadata"]["resourceVersion"] == version:
                    self.put(action.kind, merged(stored, action.patch))

    def settle(self):
        """Returns every action that it took."""
        taken = []
        for _ in range(100):
            self.think()
            if not self.decided and not self.explained:
                return taken
            for due, decide in (
                (self.decided, self.admitter.actions),
                (self.explained, self.admitter.explanation),
            ):
                for key in list(due):
                    del due[key]
                    actions = decide(key, self.now)
                    self.land(actions)
                    taken += actions
        raise AssertionError("admission does not settle")

    def holders(self):
        return {
            key_of(workload)[1] for workload in self.view.all(kinds.WORKLOAD) if has_quota(workload)
        }

    def reason(self, name):
        return find_condition(self.get(name), "QuotaReserved")["message"]
