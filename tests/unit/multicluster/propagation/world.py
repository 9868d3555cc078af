"""One job on model clusters, whose decisions a test makes one at a time."""

from types import SimpleNamespace

from dispatcher.api import keys, kinds
from dispatcher.api.actions import Create, Delete, Patch
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.objects import clone, key_of
from dispatcher.api.placement import read_placement
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.workloads import ADMITTED, EVICTED, QUOTA_RESERVED, checks_of
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.job.run import QueuedJob, name_worker
from dispatcher.jobframework.workload.ownership import workload_name
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.health import Health
from dispatcher.multicluster.core.refusals import judge_refusal
from dispatcher.multicluster.core.remote_objects import PROPAGATED_KINDS
from dispatcher.multicluster.core.settings import DispatchSettings
from dispatcher.multicluster.core.steps import (
    ClearAttemptStates,
    DryRun,
    Found,
    Lookup,
    OpenPreemptionGate,
    RemoteCreate,
    SetAttemptState,
)
from dispatcher.multicluster.core.view import BINDING_KINDS, DispatchView, WorkerState
from dispatcher.multicluster.placement.reconciler import decide_placement
from dispatcher.multicluster.remote.reconciler import decide_remote
from tests.simulation import manifests
from tests.simulation.cluster.api_server import ApiServer
from tests.simulation.loop import EPOCH
from tests.simulation.manifests import CHECK, NAMESPACE, QUEUE
from tests.simulation.scenario import JobPlan

BATCH_JOB = JOB_KINDS["batch/job"]


class Site(ApiServer):
    def __init__(self, name):
        super().__init__(name, SimpleNamespace(now=0.0))
        self.unreadable, self.unwritable, self.reads = [], [], []
        self.listed = {}
        """By kind: what a live list finds, whatever its selectors."""
        self.mutate = lambda job: None
        """Edits a Job that is being created, as a webhook or an older API server does."""
        self.dry_runs = 0

    def admitted(self, kind, body):
        if kind is kinds.JOB:
            self.mutate(body := clone(body))
        return body

    def put(self, kind, name, labels=None, **fields):
        metadata = {"namespace": NAMESPACE, "name": name, "labels": labels or {}}
        return self.create(kind, {"metadata": metadata, **fields})

    def cache(self, wanted):
        view = ClusterView()
        for kind in wanted:
            view.store(kind).synced = kind not in self.unreadable
            for obj in self.all(kind):
                if kind not in PROPAGATED_KINDS or keys.ORIGIN in obj["metadata"].get("labels", ()):
                    view.store(kind).put(Stored(clone(obj)))
        return view


class World:
    def __init__(self, pod=None, container=None, annotations=None, workers=("w1", "w2")):
        self.now = EPOCH + 100.0
        self.manager = Site("manager")
        self.workers = {name: Site(name) for name in workers}
        manifests.install_queue(self.manager, 8, False, list(workers))
        self.view = DispatchView(
            ClusterView(), DispatchSettings((BATCH_JOB,), manager_id="manager")
        )
        for name, site in self.workers.items():
            manifests.install_queue(site, 8, False)
            if self.manager.get(kinds.MULTIKUEUE_CLUSTER, "", name) is None:
                self.manager.create(kinds.MULTIKUEUE_CLUSTER, {"metadata": {"name": name}})
            self.view.workers[name] = WorkerState(name, Health("healthy", "Active", "", 0.0))
        job = manifests.queued_job(JobPlan(policy="requeue"))
        job["metadata"]["annotations"] |= annotations or {}
        job["spec"]["template"]["spec"]["containers"][0] |= container or {}
        job["spec"]["template"]["spec"] |= pod or {}
        self.key = self._queue(self.manager.create(kinds.JOB, job))

    def _queue(self, job):
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "a", "controller": True}
        metadata = {
            "namespace": NAMESPACE,
            "name": workload_name(BATCH_JOB, job),
            "ownerReferences": [{**owner, "uid": job["metadata"]["uid"]}],
        }
        spec = {"queueName": QUEUE, "podSets": BATCH_JOB.pod_sets(job)}
        key = key_of(self.manager.create(kinds.WORKLOAD, {"metadata": metadata, "spec": spec}))
        self._set(self.manager, key, QUOTA_RESERVED)
        self._requeue(key)
        return key

    def _requeue(self, key):
        check = {"name": CHECK, "state": "Pending", "message": ""}
        patch = {"status": {"admissionChecks": [check]}}
        self.manager.patch(kinds.WORKLOAD, *key, patch, subresource="status")

    def _set(self, site, key, *types):
        workload = clone(site.get(kinds.WORKLOAD, *key))
        for each in types:
            set_condition(workload, Condition(each, True, each, ""), self.now)
        site.patch(kinds.WORKLOAD, *key, {"status": workload["status"]}, subresource="status")

    @property
    def workload(self):
        return self.manager.get(kinds.WORKLOAD, *self.key)

    @property
    def placement(self):
        return read_placement(self.workload)

    @property
    def check(self):
        return checks_of(self.workload)[0]

    def annotate(self, kind, name, entries, field="annotations"):
        namespace = NAMESPACE if kind.namespaced else ""
        self.manager.patch(kind, namespace, name, {"metadata": {field: entries}})

    def admit(self, worker):
        [copy] = self.workers[worker].all(kinds.WORKLOAD)
        self._set(self.workers[worker], key_of(copy), QUOTA_RESERVED, ADMITTED)

    def run_on(self, worker):
        """Returns the remote job, which has claimed its copy."""
        self.settle()
        self.admit(worker)
        self.settle()
        site = self.workers[worker]
        [job], [copy] = site.all(kinds.JOB), site.all(kinds.WORKLOAD)
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "a", "controller": True}
        claim = {"ownerReferences": [{**owner, "uid": job["metadata"]["uid"]}]}
        site.patch(kinds.WORKLOAD, *key_of(copy), {"metadata": claim})
        return job

    def evict(self, worker):
        [copy] = self.workers[worker].all(kinds.WORKLOAD)
        self._set(self.workers[worker], key_of(copy), EVICTED)
        self.race_again()

    def race_again(self, seconds=60):
        self.settle(seconds)
        assert self.check["state"] == "Retry"
        self._requeue(self.key)
        self.settle(seconds)

    def settle(self, seconds=60):
        """Decides until nothing is written, once now and once after `seconds`."""
        sites = [self.manager, *self.workers.values()]
        for pause in (0, seconds):
            self.now += pause
            for _ in range(20):
                before = [site.version for site in sites], self._notes()
                self.decide_on_manager()
                for worker in self.workers:
                    self.decide_on(worker)
                if before == ([site.version for site in sites], self._notes()):
                    break
            else:
                raise AssertionError("the writes never end")

    def _notes(self):
        return [repr(worker.attempts) for worker in self.view.workers.values()]

    def decide_on_manager(self):
        self.refresh()
        self.perform(self.manager, decide_placement(self.view, self.key, self.now))
        self._name_worker()

    def _name_worker(self):
        """The one thing that the placement reconciler needs of the job controller."""
        if job := self.manager.get(kinds.JOB, self.key[0], "a"):
            queued = QueuedJob(BatchJob(), job, self.view.settings.admits, self.now)
            self.perform(self.manager, name_worker(queued, self.manager.all(kinds.WORKLOAD), []))

    def decide_on(self, worker):
        self.refresh()
        self.perform(self.workers[worker], decide_remote(self.view, worker, self.key, self.now))

    def refresh(self):
        watched = [kind for kind in self.manager.objects if kind not in PROPAGATED_KINDS]
        self.view.manager = self.manager.cache(watched)
        for name, site in self.workers.items():
            watched = (
                kinds.WORKLOAD,
                kinds.JOB,
                kinds.LOCAL_QUEUE,
                *PROPAGATED_KINDS,
                *BINDING_KINDS,
            )
            self.view.workers[name].cluster = site.cache(watched)

    def perform(self, site, steps):
        for step in steps:
            match step:
                case OpenPreemptionGate(patch):
                    self.perform(site, [patch])
                case Lookup():
                    self._look_up(site, step)
                case DryRun(create, then):
                    site.dry_runs += 1
                    answer = site.admitted(create.kind, create.body)
                    self.perform(site, then(None if create.kind in site.unwritable else answer))
                case RemoteCreate(create) if create.kind in site.unwritable:
                    worker, cause = (
                        self.view.worker(site.name),
                        f"may not create {create.kind.plural}",
                    )
                    judge_refusal(self.view, worker, step, 403, cause, self.now).apply(self.view)
                    return
                case RemoteCreate(create) | (Create() as create):
                    if create.kind in site.unwritable:
                        raise ApiError(403, "Forbidden", f"may not create {create.kind.plural}")
                    site.create(create.kind, site.admitted(create.kind, create.body))
                case Patch(kind, namespace, name, patch, subresource):
                    site.patch(kind, namespace, name, patch, subresource=subresource)
                case Delete(kind, namespace, name, uid):
                    site.delete(kind, namespace, name, uid=uid)
                case SetAttemptState() | ClearAttemptStates():
                    step.apply(self.view)

    def _look_up(self, site, lookup):
        found = Found()
        for read in lookup.reads:
            source = self.manager if read.on_manager else site
            source.reads.append(read)
            if read.kind in source.unreadable:
                found.forbidden.append(read)
            else:
                found.objects[read] = source.get(read.kind, *read.key)
        for listing in lookup.listings:
            site.reads.append(listing)
            if listing.kind not in site.unreadable:
                found.lists[listing] = site.listed.get(listing.kind, [])
        if site is self.manager:
            self.refresh()
        try:
            self.perform(site, lookup.then(found))
        except ApiError as error:
            assert error.status == 403
            self.perform(site, lookup.after_failure(error.status, error.message))
