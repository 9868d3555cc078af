"""What the agent says of its nodes."""

import random

import pytest

from dispatcher.api import keys, kinds
from dispatcher.scheduler.model import Key
from tests.simulation.manifests import FLAVOR, NAMESPACE, QUEUE
from tests.unit.multicluster.node_room.support import Worker, question

TAINT = {"key": "gpu", "effect": "NoSchedule"}
TOLERATION = {"key": "gpu", "operator": "Exists"}


def affinity(*requirements):
    terms = {"nodeSelectorTerms": [{"matchExpressions": list(requirements)}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}


def test_only_the_nodes_that_this_managers_jobs_could_clear_are_described():
    worker = Worker()
    for name in ("ours", "tenant", "other"):
        worker.add_node(name, 4)
    worker.add_node("small", 2)
    worker.add_pod("ours", 1, "a")
    worker.add_pod("ours", 2, "a")
    worker.add_pod("tenant", 2)
    worker.add_pod("other", 2, "b", manager="second")
    assert worker.answer(question(3)) == [(1, {"a": 3})]
    assert worker.answer(question(3), "second") == [(2, {"b": 2})]


def test_pods_that_have_ended_or_are_ending_take_nothing():
    worker = Worker()
    worker.add_node("n", 4)
    worker.add_pod("n", 4)["status"] = {"phase": "Succeeded"}
    worker.add_pod("n", 4)["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    worker.add_pod("", 4)
    assert worker.answer(question(4)) == [(4, {})]


def test_a_node_that_is_full_of_pods_has_no_room():
    worker = Worker()
    worker.add_node("n", 4)["status"]["allocatable"] = {"cpu": "4", "pods": "1"}
    worker.add_pod("n", 0)
    assert worker.answer(question(1)) == []


def test_free_nodes_come_first_and_then_those_with_the_lowest_priorities():
    worker = Worker()
    for name, priority in (("a", 9), ("b", 1)):
        worker.add_node(name, 2)
        worker.add_pod(name, 2, name, priority=priority)
    worker.add_node("c", 2)
    assert worker.answer(question(2)) == [(2, {}), (0, {"b": 2}), (0, {"a": 2})]


@pytest.mark.parametrize(
    ("node", "pod", "fits"),
    [
        ({"unschedulable": True}, {}, False),
        ({"taints": [TAINT]}, {}, False),
        ({"taints": [TAINT]}, {"tolerations": [TOLERATION]}, True),
        ({}, {"nodeSelector": {"disk": "slow"}}, False),
        ({}, {"nodeSelector": {"disk": "fast"}}, True),
        ({}, {"affinity": affinity({"key": "disk", "operator": "DoesNotExist"})}, False),
        ({}, {"affinity": affinity({"key": "disk", "operator": "Exists"})}, True),
    ],
)
def test_the_pod_must_be_allowed_on_the_node(node, pod, fits):
    worker = Worker()
    worker.add_node("n", 4, {"disk": "fast"}, **node)
    assert len(worker.answer(question(1, **pod))) == fits


def test_the_queues_flavors_select_nodes_and_add_tolerations():
    worker = Worker()
    spec = {"nodeLabels": {"pool": "a"}, "tolerations": [TOLERATION]}
    worker.site.patch(kinds.RESOURCE_FLAVOR, "", FLAVOR, {"spec": spec})
    spot = {"metadata": {"name": "spot"}, "spec": {"nodeLabels": {"pool": "b"}}}
    worker.site.create(kinds.RESOURCE_FLAVOR, spot)
    group = {"coveredResources": ["cpu"], "flavors": [{"name": FLAVOR}, {"name": "spot"}]}
    worker.site.patch(kinds.CLUSTER_QUEUE, "", QUEUE, {"spec": {"resourceGroups": [group]}})
    worker.add_node("a", 1, {"pool": "a"}, taints=[TAINT])
    worker.add_node("b", 2, {"pool": "b"})
    worker.add_node("tainted", 3, {"pool": "b"}, taints=[TAINT])
    worker.add_node("system", 4)
    assert worker.answer(question(1)) == [(1, {}), (2, {})]
    assert worker.answer(question(1, ("spot",))) == [(2, {})]


def test_the_workers_defaults_and_runtime_class_apply():
    worker = Worker()
    limit = {"type": "Container", "defaultRequest": {"cpu": "2"}}
    worker.site.put(kinds.LIMIT_RANGE, "defaults", spec={"limits": [limit]})
    runtime = {
        "metadata": {"name": "vm"},
        "overhead": {"podFixed": {"cpu": "1"}},
        "scheduling": {"nodeSelector": {"vm": "yes"}, "tolerations": [TOLERATION]},
    }
    worker.site.create(kinds.RUNTIME_CLASS, runtime)
    worker.add_node("small", 2, {"vm": "yes"})
    worker.add_node("right", 3, {"vm": "yes"}, taints=[TAINT])
    worker.add_node("plain", 4)
    assert worker.answer(question(0, containers=[{}], runtimeClassName="vm")) == [(3, {})]


def test_the_nodes_do_not_tell_if_there_are_none_or_more_would_be_provisioned():
    worker = Worker()
    assert worker.answer(question(9)) is None
    worker.add_node("n", 1)
    assert worker.answer(question(9)) == []
    spec = {"controllerName": keys.PROVISIONING_CONTROLLER}
    worker.site.create(kinds.ADMISSION_CHECK, {"metadata": {"name": "nodes"}, "spec": spec})
    checks = {"admissionChecksStrategy": {"admissionChecks": [{"name": "nodes"}]}}
    worker.site.patch(kinds.CLUSTER_QUEUE, "", QUEUE, {"spec": checks})
    assert worker.answer(question(9)) is None


@pytest.mark.parametrize(
    "pod",
    [
        {"containers": 1},
        {"containers": [{"resources": {"requests": {"cpu": "lots"}}}]},
        {"nodeSelector": []},
        {"tolerations": [None]},
        {"runtimeClassName": {}},
        {"affinity": affinity({"key": "disk"})},
    ],
)
def test_a_malformed_pod_gets_no_verdict(pod):
    worker = Worker()
    worker.add_node("n", 4)
    assert worker.answer(question(1, **pod)) is None


@pytest.mark.parametrize("seed", range(40))
def test_the_answer_tells_exactly_which_evictions_make_the_pod_fit(seed):
    rng, worker, names = random.Random(seed), Worker(), "abcde"
    sizes = {f"n{number}": rng.randint(2, 8) for number in range(rng.randint(1, 4))}
    for node, cpus in sizes.items():
        worker.add_node(node, cpus)
    pods = [
        (
            rng.choice(list(sizes)),
            rng.randint(1, 3),
            rng.choice([None, *names]),
            rng.choice(["manager", "manager", "second"]),
        )
        for _ in range(rng.randint(0, 12))
    ]
    for pod in pods:
        worker.add_pod(*pod)
    wanted = rng.randint(1, 6)
    room = worker.snapshot().answer(question(wanted))
    for _ in range(12):
        gone = rng.sample(names, rng.randint(0, len(names)))
        free = dict(sizes)
        for node, cpus, job, manager in pods:
            free[node] -= 0 if job in gone and manager == "manager" else cpus
        assert room.fits({Key(NAMESPACE, job) for job in gone}) == (max(free.values()) >= wanted)


def test_an_admitted_job_is_awaited_until_it_has_a_pod_on_a_node():
    worker = Worker()
    worker.add_node("n", 4)
    pod = worker.add_pod("", 4, "a")
    assert not worker.snapshot().awaits_pods()
    admitted = {"conditions": [{"type": "Admitted", "status": "True"}]}
    worker.site.objects[kinds.WORKLOAD][NAMESPACE, "manager-a"]["status"] = admitted
    assert worker.snapshot().awaits_pods()
    assert not worker.snapshot("second").awaits_pods()
    pod["spec"]["nodeName"] = "n"
    assert not worker.snapshot().awaits_pods()
