"""A plain Pod runs at most once, under seeded stale caches, crashes, deletions and moves."""

import contextlib
import random
from itertools import count
from types import SimpleNamespace

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Create, Delete, Patch
from dispatcher.api.kinds import POD_JOB, QUEUED_POD, WORKLOAD
from dispatcher.api.metadata.mirrors import node_name
from dispatcher.api.objects import annotations_of, clone, is_deleting, uid_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.executor import Confirm, Get, WriteTo
from dispatcher.integrations.pods import is_live
from dispatcher.jobframework.plain_pods.grouping import build_pod_job
from dispatcher.jobframework.plain_pods.operating import operate
from dispatcher.jobframework.plain_pods.shapes import gates_of, role_of
from dispatcher.multicluster.core.remote_objects import run_labels
from dispatcher.multicluster.mirrors.marking import mark
from manager.virtual_nodes.caches import MARKED_POD
from manager.virtual_nodes.plain_pods import PlainPods
from tests.unit.pod_access.test_plain_pods import merge, pod

KEY = "team", "a"
_numbers = count(1)


class ConflictError(Exception):
    pass


class Server:
    """One cluster's Pod and PodJob, and a cache of them that is as old as its last `refresh`."""

    def __init__(self, name, pod_kind):
        self.name, self.pod_kind, self.objects, self.view = name, pod_kind, {}, ClusterView()
        self.cluster, self.health = self, SimpleNamespace(state="active")

    def refresh(self):
        for kind in (self.pod_kind, POD_JOB):
            store = self.view.store(kind)
            store.synced = True
            store.remove(KEY)
            if kind.plural in self.objects:
                store.put(Stored(clone(self.objects[kind.plural])))

    def write(self, write):
        present = self.objects.get(write.kind.plural)
        if (present is None) != isinstance(write, Create):
            raise ConflictError
        if isinstance(write, Create):
            present = self.objects[write.kind.plural] = clone(write.body) | {
                "kind": write.kind.name
            }
            present["metadata"]["uid"] = f"uid-{next(_numbers)}"
            present.setdefault("status", {"phase": "Pending"} if write.kind is not POD_JOB else {})
        elif isinstance(write, Patch):
            if write.patch["metadata"]["resourceVersion"] != present["metadata"]["resourceVersion"]:
                raise ConflictError
            merge(present, clone(write.patch))
        elif write.uid != uid_of(present):
            raise ConflictError
        elif write.kind is POD_JOB or write.grace_seconds == 0:
            del self.objects[write.kind.plural]
        else:
            present["metadata"]["deletionTimestamp"] = "now"
        present["metadata"]["resourceVersion"] = str(next(_numbers))

    def edit(self, plural, patch):
        if present := self.objects.get(plural):
            merge(present, patch)
            present["metadata"]["resourceVersion"] = str(next(_numbers))


class Workers(list):
    def get(self, name):
        return next((worker for worker in self if worker.name == name), None)


class Fleet(PlainPods):
    def __init__(self, chance):
        self.chance, self.manager, self.attempt = chance, Server("manager", QUEUED_POD), 0
        self.workers = Workers(Server(name, MARKED_POD) for name in ("gpu", "cloud"))
        super().__init__(self.manager.view, self.workers, "origin")
        own = pod("a")
        job = build_pod_job("a", [own], {role_of(own): 1})
        job["spec"] |= {"suspend": False, "managedBy": keys.DISPATCH_CONTROLLER}
        self.manager.write(Create(POD_JOB, job))
        own["metadata"]["labels"][keys.POD_JOB_UID] = uid_of(self.manager.objects["podjobs"])
        own["metadata"]["annotations"][keys.ROLE_HASH] = role_of(own)
        self.manager.write(Create(QUEUED_POD, own))
        self.move()

    @property
    def winner(self):
        return self.workers[self.attempt % 2]

    def _runs(self, pod, job_uid=""):
        return {("workload", self.attempt): self.winner.name}

    def move(self):
        """As after the loss of a worker, on which everything goes on running."""
        if self.attempt < 2 and (job := clone(self.manager.objects.get("podjobs"))):
            self.attempt += 1
            mark(job["spec"]["roles"][0]["template"].setdefault("metadata", {}), job)
            job["metadata"]["labels"] |= {
                keys.ORIGIN: "origin",
                **run_labels(("workload", self.attempt)),
            }
            del job["spec"]["managedBy"], job["status"]
            self.winner.write(Create(POD_JOB, job))

    def perform(self, server, steps):
        for step in steps:
            if self.chance.random() < 0.15:
                raise ConflictError  # The process has crashed.
            if isinstance(step, Get):
                self.perform(server, step.then(clone(step.cluster.objects.get("pods"))))
            elif isinstance(step, Confirm) and not step.holds(server.objects.get("pods")):
                raise ConflictError
            elif isinstance(step, WriteTo):
                step.cluster.write(step.write)
            elif isinstance(step, Create | Patch | Delete):
                server.write(step)
            elif type(step).__name__ == "_Bind":
                server.edit("pods", {"spec": {"nodeName": node_name(step.worker)}})

    def step(self):
        draw, worker = self.chance.random(), self.chance.choice(self.workers)
        job, copy = (clone(worker.objects.get(plural)) for plural in ("podjobs", "pods"))
        if draw < 0.3:
            self.chance.choice([self.manager, worker]).refresh()
        elif draw < 0.6:
            self.perform(self.manager, self._decide(KEY, 0))
        elif draw < 0.8 and job:
            self.perform(worker, operate(job, [copy] if copy else [], {}, "Evicted", 0))
        elif draw < 0.85 and worker is self.winner and job:
            self.manager.edit("podjobs", {"status": job.get("status", {})})
        elif draw < 0.88 and copy and not gates_of(copy) and is_live(copy):
            worker.edit(
                "pods", {"status": {"phase": "Failed" if is_deleting(copy) else "Succeeded"}}
            )
        elif 0.92 < draw < 0.95:
            worker.objects.pop("pods", None)
        elif draw > 0.99:
            self.move()


def started_copies(seed):
    fleet, started = Fleet(random.Random(seed)), set()
    for _ in range(120):
        with contextlib.suppress(ConflictError):
            fleet.step()
        for worker in fleet.workers:
            if (copy := worker.objects.get("pods")) and not gates_of(copy):
                assert keys.MEMBER in annotations_of(copy)
                started.add(uid_of(copy))
        own = fleet.manager.objects.get("pods")
        assert not own or gates_of(own) or keys.VIRTUAL_NODE in own["spec"]["nodeSelector"]
    return len(started)


def test_a_pod_runs_at_most_once():
    counts = [started_copies(seed) for seed in range(100)]
    assert max(counts) == 1, f"seed {counts.index(max(counts))}"
    assert sum(counts) > len(counts) / 2


@pytest.mark.parametrize(
    ("status", "is_copied"),
    [({}, True), ({"phase": "Running"}, False), ({"startTime": "2030-01-01T00:00:00Z"}, False)],
)
def test_a_pod_that_has_started_is_not_copied_again_once_its_record_is_dropped(status, is_copied):
    fleet = Fleet(SimpleNamespace(random=lambda: 1))

    def decide():
        for server in (fleet.manager, *fleet.workers):
            server.refresh()
        fleet.perform(fleet.manager, fleet._decide(KEY, 0))

    decide()
    fleet.manager.edit("pods", {"status": status})
    decide()
    assert ("pods" in fleet.winner.objects) == ("pods" in fleet.manager.objects) == is_copied


@pytest.mark.parametrize("is_own", [True, False])
def test_a_pod_is_not_claimed_for_an_earlier_pod_job_of_the_same_name(monkeypatch, is_own):
    fleet = Fleet(random.Random(0))
    placement = SimpleNamespace(attempt=fleet.attempt, winner=SimpleNamespace(worker="cloud"))
    monkeypatch.setattr("manager.virtual_nodes.plain_pods.peek_placement", lambda _: placement)
    uid = uid_of(fleet.manager.objects["podjobs"]) if is_own else "deleted"
    owner = {"kind": POD_JOB.name, "name": "a", "uid": uid, "controller": True}
    metadata = {"namespace": "team", "name": "w", "uid": "workload", "resourceVersion": "1"}
    workload = {"metadata": metadata | {"ownerReferences": [owner]}}
    fleet.manager.view.store(WORKLOAD).put(Stored(workload))
    for server in (fleet.manager, *fleet.workers):
        server.refresh()
    assert bool(PlainPods(fleet.manager.view, fleet.workers, "origin")._decide(KEY, 0)) == is_own
