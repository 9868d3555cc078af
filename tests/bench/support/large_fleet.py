"""The manager's admission and forecast, over caches that show a large and full fleet.

The `Admitter`, the `ForecastSource` and the rules that nominate workers are the real ones. Every
write lands at once, a job starts on the worker where it is booked, and a victim stops at once.
"""

import asyncio
import random
import time
from collections import Counter
from itertools import count

from dispatcher.api import keys, kinds
from dispatcher.api.actions import RecordEvent
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.config import parse_configuration
from dispatcher.api.objects import clone, uid_of
from dispatcher.api.placement import Placement, Winner, write_placement
from dispatcher.api.store import Stored
from dispatcher.api.workloads import has_quota
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.multicluster.clusters.health import Health
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS
from dispatcher.multicluster.core.settings import DispatchSettings
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.forecast.source import ForecastSource
from dispatcher.queueing.settings import admission_settings
from dispatcher.scheduler.objects.admitter import KINDS, Admitter
from kfleet.client.admin.manifests import CHECK, FLEET, LOCAL_QUEUE, dispatch_check, fleet_config
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build, build_cluster_queue, build_job
from tests.bench.support.admission_loop import CachedCluster

TEAMS = [f"team-{index}" for index in range(10)]
CPUS, MEBIBYTES_PER_CPU = 320, 4096
"""Of each worker."""
_LIMITS = (900, 3600, 14400, 86400)
_BATCH_JOB = JOB_KINDS["batch/job"]
_CONFIGURATION = b"{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration}"
_PREEMPTION = {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"}
_ACTIVE = {"conditions": [{"type": "Active", "status": "True"}]}


def _amounts(cpus, mebibytes=None):
    return {"cpu": str(cpus), "memory": f"{mebibytes or cpus * MEBIBYTES_PER_CPU}Mi"}


class LargeFleet:
    def __init__(self, workers, sizes):
        """The waiting jobs have `sizes` different pairs of requests and time limit."""
        self.cluster = CachedCluster()
        self.now = time.time()
        self.running = {}
        """The worker of each running Workload."""
        self.preempted = 0
        self.busy = 0.0
        """The CPU time that admission has taken to step and to make its writes."""
        self._random, self._numbers = random.Random(1), count()
        self._sizes = [self._draw_size() for _ in range(sizes)]
        self._requests, self._used = {}, {}
        self._view = DispatchView(self.cluster.view, DispatchSettings((_BATCH_JOB,), "bench"))
        self._source = ForecastSource(lambda: self._view)
        self._view.forecast = self._source.forecast
        configuration, _ = parse_configuration(_CONFIGURATION, frameworks=JOB_KINDS)
        self.admitter = Admitter(self.cluster.view, admission_settings(configuration), self._source)
        for kind in KINDS:
            self.cluster.watch(kind).on_change(
                lambda old, new, kind=kind: self.admitter.observe(kind, (new or old).key)
            )
        self._install([f"worker-{index}" for index in range(workers)])

    def _draw_size(self):
        cpus = self._random.choice((4, 6, 8, 12, 16, 24, 32, 64, 128))
        mebibytes = self._random.randrange(cpus * 1024, cpus * MEBIBYTES_PER_CPU)
        return cpus, mebibytes, self._random.choice(_LIMITS)

    def _install(self, workers):
        put = self.cluster.put
        put(kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, DEFAULT_FLAVOR))
        put(kinds.ADMISSION_CHECK, dispatch_check() | {"status": _ACTIVE})
        put(kinds.MULTIKUEUE_CONFIG, fleet_config(workers))
        for team in TEAMS:
            quota = _amounts(CPUS * len(workers) // len(TEAMS))
            checks = {"admissionChecks": [{"name": CHECK}]}
            spec = {
                "cohortName": FLEET,
                "preemption": _PREEMPTION,
                "admissionChecksStrategy": checks,
            }
            put(kinds.NAMESPACE, build(kinds.NAMESPACE, team))
            put(kinds.CLUSTER_QUEUE, build_cluster_queue(team, quota, **spec))
            put(kinds.LOCAL_QUEUE, _local_queue(team, team))
        for name in workers:
            put(kinds.MULTIKUEUE_CLUSTER, build(kinds.MULTIKUEUE_CLUSTER, name))
            worker = WorkerState(name, Health("healthy", "Active", "connected", self.now))
            self._view.workers[name], self._used[name] = worker, Counter()
            for kind in (*QUEUE_KINDS, kinds.JOB, kinds.WORKLOAD):
                worker.cluster.store(kind).synced = True
            for team in TEAMS:
                worker.cluster.store(kinds.LOCAL_QUEUE).put(_stored(_local_queue(team, FLEET)))
            self._write_status(name)
            self.reconnect(name)

    def reconnect(self, name):
        """Tells the forecast that a worker's health has changed, which empties its caches."""
        self._source.on_worker_state(name)

    def _write_status(self, name):
        used = self._used[name]
        totals = {"cpu": str(used["cpus"]), "memory": f"{used['mebibytes']}Mi"}
        resources = [{"name": resource, "total": total} for resource, total in totals.items()]
        reserved = {"flavorsReservation": [{"name": DEFAULT_FLAVOR, "resources": resources}]}
        queue = build_cluster_queue(FLEET, _amounts(CPUS)) | {"status": _ACTIVE | reserved}
        store = self._view.workers[name].cluster.store(kinds.CLUSTER_QUEUE)
        old = store.put(_stored(queue))
        self._source.on_worker_change(name, kinds.CLUSTER_QUEUE, old and old.load(), queue)

    # Jobs.

    async def fill(self):
        """Starts jobs on each worker until one does not fit, which leaves gaps on most."""
        teams = count()
        for name, used in self._used.items():
            while (cpus := self._random.choice((4, 8, 8, 12, 16))) + used["cpus"] <= CPUS:
                size = cpus, cpus * 2048, self._random.choice(_LIMITS)
                self.run_on(name, size, TEAMS[next(teams) % len(TEAMS)])
            self._write_status(name)
            await asyncio.sleep(0)

    def run_on(self, worker, size, team=TEAMS[0]):
        """Adds a job that an earlier leader has admitted and placed."""
        key = self.submit(size, team=team)
        self._reserve(key, team)
        self._start(key, worker)

    def submit(self, size=None, priority=0, team=None):
        cpus, mebibytes, limit = size or self._random.choice(self._sizes)
        key = team or self._random.choice(TEAMS), f"job-{next(self._numbers)}"
        self.cluster.put(
            kinds.JOB, build_job(*key, LOCAL_QUEUE, requests=_amounts(cpus, mebibytes))
        )
        job = self.cluster.view.get(kinds.JOB, *key)
        spec = {
            "queueName": LOCAL_QUEUE,
            "priority": priority,
            "maximumExecutionTimeSeconds": limit,
            "podSets": [{"name": "main", "count": 1, "template": job["spec"]["template"]}],
        }
        workload = build(kinds.WORKLOAD, key[1], key[0], spec=spec)
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": key[1], "uid": uid_of(job)}
        workload["metadata"]["ownerReferences"] = [owner | {"controller": True}]
        workload["metadata"]["finalizers"] = [keys.PLACEMENT_FINALIZER]
        self._requests[key] = Counter(cpus=cpus, mebibytes=mebibytes)
        self.cluster.put(kinds.WORKLOAD, workload)
        return key

    def _reserve(self, key, team):
        workload, requests = self._copy(key), self._requests[key]
        usage = _amounts(requests["cpus"], requests["mebibytes"])
        flavors = dict.fromkeys(usage, DEFAULT_FLAVOR)
        assigned = {"name": "main", "count": 1, "flavors": flavors, "resourceUsage": usage}
        workload["status"] = {
            "admission": {"clusterQueue": team, "podSetAssignments": [assigned]},
            "admissionChecks": [{"name": CHECK, "state": "Ready"}],
        }
        set_condition(workload, Condition("QuotaReserved", True, "QuotaReserved", ""), self.now)
        self.cluster.put(kinds.WORKLOAD, workload)

    def _copy(self, key):
        return clone(self.cluster.view.get(kinds.WORKLOAD, *key))

    def _start(self, key, worker):
        workload = self._copy(key)
        write_placement(workload, Placement(winner=Winner(worker, "remote", self.now)), self.now)
        set_condition(workload, Condition("Admitted", True, "Admitted", ""), self.now)
        self.cluster.put(kinds.WORKLOAD, workload)
        self.running[key] = worker
        self._used[worker] += self._requests[key]
        assert self._used[worker]["cpus"] <= CPUS, f"{key} overfills {worker}"

    def _leave_worker(self, key):
        worker = self.running.pop(key)
        self._used[worker] -= self._requests[key]
        self._write_status(worker)

    def end_a_job(self):
        key = self._random.choice(list(self.running))
        self._leave_worker(key)
        self.cluster.delete(kinds.WORKLOAD, key)

    # Admission.

    async def settle(self):
        """Steps until nothing is due for a minute. The event loop turns after each piece."""
        while True:
            step = self._timed(self.admitter.step, self.now)
            assert not step.errors, step.errors[0]
            await asyncio.sleep(0)
            for key in step.decided:
                await self._write(key)
                await asyncio.sleep(0)
            if not (step.more or step.decided):
                if step.wake_at is None or step.wake_at > self.now + 60:
                    self.now += 60
                    return
                self.now = max(step.wake_at, self.now + 0.01)

    def _timed(self, act, *arguments):
        before = time.thread_time()
        result = act(*arguments)
        self.busy += time.thread_time() - before
        return result

    async def _write(self, key):
        for action in self._timed(self.admitter.actions, key, self.now):
            if not isinstance(action, RecordEvent):
                await self.cluster.execute(action)
        workload = self._copy(key)
        if has_quota(workload) and key not in self.running:
            worker = self._source.forecast.booked_worker(key)
            assert worker, f"{key} was admitted without a worker"
            self._start(key, worker)
            self._write_status(worker)
        elif not has_quota(workload) and key in self.running:
            self.preempted += 1
            self._leave_worker(key)
            write_placement(workload, Placement(), self.now)
            self.cluster.put(kinds.WORKLOAD, workload)


def _local_queue(team, cluster_queue):
    return build(kinds.LOCAL_QUEUE, LOCAL_QUEUE, team, spec={"clusterQueue": cluster_queue})


def _stored(obj):
    return Stored(obj | {"metadata": obj["metadata"] | {"uid": "uid", "resourceVersion": "1"}})
