"""A process's whole admission loop, over a cluster that is only a cache and takes every write."""

import asyncio
import random
import time
from collections import Counter, defaultdict
from contextlib import asynccontextmanager
from itertools import count
from types import SimpleNamespace

from dispatcher.api import kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.config import parse_configuration
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import clone
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.workloads import has_quota, is_evicted
from dispatcher.controller.runner import Runner
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.kube.errors import ApiError
from dispatcher.queueing.admission.cycle import Admission
from dispatcher.server.process import Process
from dispatcher.tasks import Tasks
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build, build_cluster_queue
from kfleet.sandbox.servers.processes import merged
from tests.bench.admission import CPUS, PRIORITIES

NAMESPACE = "bench"
QUOTA = 32

_CONFIGURATION = b"""
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
fairSharing: {preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]}
metrics: {enableClusterQueueResources: true}
"""
_PREEMPTION = {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"}


class CachedCluster:
    """As much of `dispatcher.controller.cluster.Cluster` as admission uses."""

    def __init__(self):
        self.view, self.client = ClusterView(), SimpleNamespace(name="bench")
        self.writes = Counter()
        """By kind."""
        self.running = {}
        self._handlers = defaultdict(list)
        self._versions = count(1)

    def watch(self, kind, **_):
        return SimpleNamespace(on_change=self._handlers[kind].append, store=self.view.store(kind))

    def put(self, kind, obj):
        version = str(next(self._versions))
        obj = obj | {"metadata": dict(obj["metadata"])}
        obj["metadata"].setdefault("uid", f"{version:0>36}")
        obj["metadata"].setdefault("creationTimestamp", format_time(time.time()))
        obj["metadata"]["resourceVersion"] = version
        new = Stored(obj)
        self._announce(kind, self.view.store(kind).put(new), new)

    def edit(self, kind, key, **patch):
        self.put(kind, merged(self.view.get(kind, *key), patch))

    def delete(self, kind, key):
        self.running.pop(key, None)
        self._announce(kind, self.view.store(kind).remove(key), None)

    async def execute(self, write):
        key = write.namespace, write.name
        old = self.view.get(write.kind, *key)
        if old["metadata"]["resourceVersion"] != write.patch["metadata"]["resourceVersion"]:
            raise ApiError(409, "Conflict", "the object has been modified")
        self.writes[write.kind] += 1
        new = merged(old, write.patch)
        self.put(write.kind, new)
        if write.kind is kinds.WORKLOAD and has_quota(new):
            self.running[key] = None
            if is_evicted(new):
                self._stop(key, new)

    def record(self, event):
        """Events are dropped."""

    def _stop(self, key, workload):
        workload = clone(workload)
        del self.running[key], workload["status"]["admission"]
        for condition in ("QuotaReserved", "Admitted"):
            set_condition(workload, Condition(condition, False, "Pending", ""), time.time())
        self.put(kinds.WORKLOAD, workload)

    def _announce(self, kind, old, new):
        for handler in self._handlers[kind]:
            handler(old, new)

    def forget_watchers(self):
        self._handlers.clear()


class Admitting:
    """Cohorts of ten queues under one root, with fair sharing and preemption in every queue."""

    def __init__(self, queues):
        self.cluster = cluster = CachedCluster()
        self.queues = [f"queue-{index}" for index in range(queues)]
        self.runners = {}
        self._random, self._numbers = random.Random(1), count()
        cluster.put(kinds.NAMESPACE, build(kinds.NAMESPACE, NAMESPACE))
        cluster.put(kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, DEFAULT_FLAVOR))
        for index, name in enumerate(self.queues):
            cohort = f"cohort-{index // 10}"
            cluster.put(kinds.COHORT, build(kinds.COHORT, cohort, spec={"parentName": "root"}))
            self.add_queue(name, cohortName=cohort, preemption=_PREEMPTION)

    def add_queue(self, name, **spec):
        self.cluster.put(kinds.CLUSTER_QUEUE, build_cluster_queue(name, QUOTA, **spec))
        local = build(kinds.LOCAL_QUEUE, name, NAMESPACE, spec={"clusterQueue": name})
        self.cluster.put(kinds.LOCAL_QUEUE, local)

    def submit(self, queue, cpus=None, priority=None):
        name = f"job-{next(self._numbers)}"
        container = {
            "name": "main",
            "image": "registry.example.com/train:1",
            "command": ["train", "--run", name],
            "resources": {"requests": {"cpu": cpus or self._random.choice(CPUS)}},
        }
        template = {"spec": {"containers": [container], "restartPolicy": "Never"}}
        spec = {
            "queueName": queue,
            "priority": self._random.choice(PRIORITIES) if priority is None else priority,
            "podSets": [{"name": "main", "count": 1, "template": template}],
        }
        self.cluster.put(kinds.WORKLOAD, build(kinds.WORKLOAD, name, NAMESPACE, spec=spec))
        return NAMESPACE, name

    def cached_objects(self):
        return len(self.cluster.view.store(kinds.WORKLOAD))

    @asynccontextmanager
    async def leading(self):
        """Starts the admission loop from scratch, as a newly elected leader does."""
        configuration, _ = parse_configuration(_CONFIGURATION, frameworks=JOB_KINDS)
        self.cluster.forget_watchers()
        admission = Admission(Process(self.cluster, configuration, "agent", "bench"))
        self.runners = {
            controller.name: Runner(controller, self.cluster)
            for controller in admission.controllers()
        }
        async with Tasks() as tasks:
            for name, runner in self.runners.items():
                tasks.spawn(name, runner.run)
            yield admission

    async def until(self, condition, timeout=120.0):
        async with asyncio.timeout(timeout):
            while not condition():
                await asyncio.sleep(0.002)

    async def settled(self):
        """Until every Workload holds quota or has been told why not."""
        queues = [
            self.runners[name].queue for name in ("admission-cycle", "admission", "waiting-reasons")
        ]
        await asyncio.sleep(0)
        await self.until(lambda: not any(queues))
