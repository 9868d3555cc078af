"""A few objects in memory, to which the life cycle's decisions are applied."""

import itertools

from dispatcher.api import keys
from dispatcher.api.actions import Create, Delete, Patch, RecordEvent, RequeueAfter
from dispatcher.api.conditions import Condition, find_condition, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import CLUSTER_QUEUE, JOB, LOCAL_QUEUE, RESOURCE_FLAVOR, WORKLOAD
from dispatcher.api.objects import clone, editable, finalizers_of, is_deleting, key_of, status_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.workloads import admit_if_ready, evict, set_check
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.job.decision import decide_job
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload.decision import decide_workload
from kfleet.sandbox.manifests import build, build_job

BATCH_JOB = JOB_KINDS["batch/job"]
KEY = ("team", "a")
SPOT = {"key": "spot", "operator": "Exists"}


class StaleWriteError(Exception):
    pass


def merged(old, patch):
    if not isinstance(patch, dict):
        return patch
    result = clone(old) if isinstance(old, dict) else {}
    for name, value in patch.items():
        if value is None:
            result.pop(name, None)
        else:
            result[name] = merged(result.get(name), value)
    return result


class World:
    """One Job, `KEY`, in a queue whose flavor has a node label and a toleration."""

    def __init__(self, **settings):
        self.settings = Settings(**settings)
        self.view = ClusterView()
        self.now = 1_000_000.0
        self.writes, self.events, self.wakes = [], [], []
        self._numbers = itertools.count(1)
        flavor = {"nodeLabels": {"pool": "spot"}, "tolerations": [SPOT]}
        self.add(RESOURCE_FLAVOR, "spot", spec=flavor)
        self.add(CLUSTER_QUEUE, "shared", spec={})
        self.add(LOCAL_QUEUE, "queue", spec={"clusterQueue": "shared"})

    @property
    def job(self):
        return editable(self.view.get(JOB, *KEY))

    @property
    def workload(self):
        workloads = self.view.all(WORKLOAD)
        assert len(workloads) <= 1
        return editable(workloads[0]) if workloads else None

    @property
    def running(self):
        return not self.job["spec"]["suspend"]

    def reason(self, condition_type):
        return (find_condition(self.workload, condition_type) or {}).get("reason")

    def put(self, kind, obj):
        metadata = obj["metadata"]
        metadata.setdefault("uid", f"uid-{next(self._numbers)}")
        if kind is JOB:
            metadata.setdefault("creationTimestamp", format_time(self.now - 60))
        metadata["resourceVersion"] = str(next(self._numbers))
        if is_deleting(obj) and not finalizers_of(obj):
            self.view.store(kind).remove(key_of(obj))
        else:
            self.view.store(kind).put(Stored(obj))
        return obj

    def add(self, kind, name, **fields):
        return self.put(kind, build(kind, name, KEY[0] if kind.namespaced else "", **fields))

    def edit(self, kind, patch):
        """Edits the one object of that kind, and lets the controllers answer."""
        (obj,) = self.view.all(kind)
        self.put(kind, merged(obj, patch))
        self.settle()

    def delete(self, kind):
        self.edit(kind, {"metadata": {"deletionTimestamp": format_time(self.now)}})

    def submit(self, queue="queue", **options):
        self.put(JOB, build_job(*KEY, queue, **{"suspend": True, **options}))
        self.settle()

    def submit_with_copy(self, annotations=None, **options):
        """As a manager does: the copy, and once that is admitted, the Job."""
        spec = {"queueName": "queue", "podSets": BATCH_JOB.pod_sets(build_job(*KEY))}
        labels = {keys.ORIGIN: "manager", keys.MANAGER_ID: "id"}
        copy = build(WORKLOAD, "copy", KEY[0], spec=spec)
        self.put(WORKLOAD, merged(copy, {"metadata": {"labels": labels}}))
        self.reserve()
        annotations = {keys.PREBUILT_WORKLOAD: "copy", **(annotations or {})}
        job = build_job(*KEY, "queue", labels=labels, annotations=annotations, **options)
        status = {"conditions": [{"type": "Suspended", "status": "True"}]}
        self.put(JOB, merged(job, {"spec": {"suspend": True}, "status": status}))

    def reserve(self, count=None, checks=()):
        """Plays the admission loop."""
        workload = self.workload
        count = count or workload["spec"]["podSets"][0]["count"]
        assignment = {"name": "main", "count": count, "flavors": {"cpu": "spot"}}
        status = workload.setdefault("status", {})
        status["admission"] = {"clusterQueue": "shared", "podSetAssignments": [assignment]}
        status["admissionChecks"] = [{"name": name} for name in checks]
        for check in status["admissionChecks"]:
            set_check(check, "Pending", "", self.now)
        set_condition(workload, Condition("QuotaReserved", True, "QuotaReserved", ""), self.now)
        if find_condition(workload, "Evicted"):
            set_condition(workload, Condition("Evicted", False, "QuotaReserved", ""), self.now)
        admit_if_ready(workload, self.now)
        self.put(WORKLOAD, workload)

    def admit(self, **options):
        self.reserve(**options)
        self.settle()

    def preempt(self):
        workload = self.workload
        evict(workload, "Preempted", "Made room", self.now)
        self.put(WORKLOAD, workload)

    def set_condition(self, condition_type, status, reason="Because"):
        workload = self.workload
        set_condition(workload, Condition(condition_type, status, reason, "it is so"), self.now)
        self.put(WORKLOAD, workload)
        self.settle()

    def pods(self, **counts):
        """Plays the Job controller."""
        status = {"active": 0, "terminating": 0, "ready": 0, **counts}
        if status["active"]:
            status["startTime"] = format_time(self.now)
        self.edit(JOB, {"status": status})

    def wait(self, seconds):
        self.now += seconds
        self.settle()

    def decide_job(self, view=None):
        return decide_job(view or self.view, self.settings, BATCH_JOB, KEY, self.now)

    def decide_workloads(self):
        return [
            action
            for stored in self.view.store(WORKLOAD)
            for action in decide_workload(self.view, self.settings, stored.key, self.now)
        ]

    def settle(self):
        for _ in range(20):
            before, self.wakes = len(self.writes), []
            self.perform(self.decide_job())
            self.perform(self.decide_workloads())
            if len(self.writes) == before:
                return
        raise AssertionError(f"the controllers never settle: {self.writes[-4:]}")

    def perform(self, actions):
        for action in actions:
            match action:
                case RequeueAfter():
                    self.wakes.append(action.after)
                case RecordEvent():
                    self.events.append(action.reason)
                case _:
                    self._write(action)
                    self.writes.append(action)

    def _write(self, write):
        if isinstance(write, Create):
            if self.view.get(write.kind, *key_of(write.body)):
                raise StaleWriteError
            self.put(write.kind, write.body)
            return
        old = self.view.get(write.kind, write.namespace, write.name)
        if isinstance(write, Delete):
            if old and old["metadata"]["uid"] == write.uid:
                self.put(write.kind, merged(old, {"metadata": {"deletionTimestamp": "now"}}))
            return
        assert isinstance(write, Patch)
        version = write.patch["metadata"]["resourceVersion"]
        if old is None or version != old["metadata"]["resourceVersion"]:
            raise StaleWriteError
        new = merged(old, write.patch)
        if write.kind is JOB and new["spec"]["template"] != old["spec"]["template"]:
            assert old["spec"]["suspend"]
            assert "startTime" not in status_of(old), "the API server would refuse this edit"
        if new != old:
            self.put(write.kind, new)

    def view_with(self, kind, stale):
        """The present view, but for one object that its cache still shows as it was."""
        view = ClusterView()
        for each in (JOB, WORKLOAD, RESOURCE_FLAVOR, CLUSTER_QUEUE, LOCAL_QUEUE):
            for stored in self.view.store(each):
                view.store(each).put(stored)
        view.store(kind).put(Stored(stale))
        return view
