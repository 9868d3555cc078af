"""A board that is fed with made-up objects instead of a cluster's."""

import asyncio
import itertools
import time

from dispatcher.api import keys
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT, JOB, MULTIKUEUE_CLUSTER, WORKLOAD
from dispatcher.api.objects import owner_reference
from dispatcher.api.placement import Placement, Winner, write_placement
from dispatcher.api.reports.fleet_view import Share, WorkerView, write_view
from dispatcher.api.reports.history import History, write_history
from dispatcher.api.store import ClusterView, Stored
from kfleet.client.jobs.why.explain import Evidence
from kfleet.dashboard.board import Board
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build, build_cluster_queue, build_job

NAMESPACE = "team"
START = float(int(time.time()) - 36_000)


def job_id(name):
    return JOB.name, NAMESPACE, name


def build_pair(name, *, created=START, worker="", racing=(), history=None, failed_at=None):
    """A Job and its Workload: running on `worker`, racing, or else queued."""
    job = build_job(NAMESPACE, name, "main", managedBy=keys.DISPATCH_CONTROLLER, suspend=not worker)
    job["metadata"] |= {"uid": f"job-{name}", "creationTimestamp": format_time(created)}
    workload = build(WORKLOAD, f"job-{name}", NAMESPACE, spec={"queueName": "main"})
    workload["metadata"]["ownerReferences"] = [owner_reference(JOB, job)]
    if history is None:
        history = History()
        if worker:
            history.begin(1, worker, created + 60)
    if worker or racing:
        set_condition(workload, Condition("QuotaReserved", True, "Reserved", ""), created + 50)
        workload["status"]["admission"] = {"clusterQueue": "main"}
        winner = Winner(worker, "copy", created + 60) if worker else None
        placement = Placement(len(history.attempts) or 1, nominated=list(racing), winner=winner)
        write_placement(workload, placement, created)
        write_history(workload, history, created)
    if worker:
        job["status"] = {"active": 1, "ready": 1}
    if failed_at:
        set_condition(job, Condition("Failed", True, "BackoffLimitExceeded", "too many"), failed_at)
    return job, workload


class Synthetic:
    """It is also the source of evidence and logs."""

    def __init__(self):
        self.bugs = []
        self.board = Board(ClusterView(), "https://manager.example", "", self.bugs.append)
        self.log = asyncio.Queue()
        self.followed = []
        """The name and the choice of each log that is being read."""
        self._versions = itertools.count(1)

    def put(self, kind, obj):
        metadata = obj["metadata"]
        metadata.setdefault("uid", metadata["name"])
        metadata["resourceVersion"] = str(next(self._versions))
        store, stored = self.board.view.store(kind), Stored(obj)
        store.synced = True
        self.board.record_change(kind, store.put(stored), stored)

    def put_job(self, name, **options):
        for kind, obj in zip((JOB, WORKLOAD), build_pair(name, **options), strict=True):
            self.put(kind, obj)

    def delete_job(self, name):
        self.board.record_change(JOB, self.board.view.store(JOB).remove((NAMESPACE, name)), None)

    def put_worker(self, name, used, quota, *, outage="", **fields):
        worker = build(MULTIKUEUE_CLUSTER, name)
        reason = "Unreachable" if outage else "Active"
        set_condition(worker, Condition("Active", not outage, reason, outage), START)
        flavors = {DEFAULT_FLAVOR: {"cpu": Share(used * 1000, quota * 1000)}}
        write_view(worker, WorkerView("1.34", "Agent", flavors=flavors, **fields), START)
        self.put(MULTIKUEUE_CLUSTER, worker)

    def put_queue(self, name, used, quota, cohort):
        queue = build_cluster_queue(name, quota, cohortName=cohort)
        usage = {"name": "cpu", "total": str(used), "borrowed": str(max(0, used - quota))}
        queue["status"] = {"flavorsReservation": [{"name": DEFAULT_FLAVOR, "resources": [usage]}]}
        set_condition(queue, Condition("Active", True, "Ready", ""), START)
        self.put(CLUSTER_QUEUE, queue)
        self.put(COHORT, build(COHORT, cohort, spec={}))

    async def evidence(self, job):
        return Evidence(job)

    async def follow_log(self, job, choice, log):
        """Put output in `self.log`, or a function that is given the page's log."""
        self.followed.append((job.name, choice))
        try:
            while True:
                item = await self.log.get()
                item(log) if callable(item) else log.write(item)
        finally:
            self.followed.remove((job.name, choice))
