"""Cases that Kueue v0.20 fixed or changed in quota and dispatch, each tried on kfleet.

A parameter or a docstring gives the number of Kueue's pull request.
"""

from fractions import Fraction
from types import SimpleNamespace

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.actions import Create
from dispatcher.api.conditions import Condition, is_true, set_condition
from dispatcher.api.objects import clone, key_of
from dispatcher.api.workloads import checks_of, is_admitted
from dispatcher.integrations.registry import BUILT_IN_KINDS, kind_of_owner
from dispatcher.jobframework.policy.submission import edit_problems
from dispatcher.jobframework.workload.ownership import new_workload
from dispatcher.scheduler.model import Settings, UsageSettings
from dispatcher.scheduler.objects.settings import AdmissionSettings, Transformation
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build, build_job
from manager.apiserver.visibility import Visibility
from tests.training import BUILDERS
from tests.unit.jobframework.world import BATCH_JOB, KEY, World, merged
from tests.unit.multicluster.fleet import Fleet
from tests.unit.scheduler.bridge import NAMESPACE, Bridge

BUILT_IN = [each.framework for each in BUILT_IN_KINDS if each.framework in BUILDERS]
CREDITS, GPU = "example.com/credits", "example.com/gpu"


def container(**resources):
    return {"containers": [{"name": "main", "resources": resources}]}


def usage(bridge, name):
    [assignment] = bridge.get(name)["status"]["admission"]["podSetAssignments"]
    return assignment["resourceUsage"]


def limit_range(bridge, **item):
    spec = {"limits": [{"type": "Container", **item}]}
    bridge.put(kinds.LIMIT_RANGE, build(kinds.LIMIT_RANGE, "limits", NAMESPACE, spec=spec))


@pytest.mark.parametrize(
    "pod",
    [
        pytest.param(container(requests={"cpu": -4}), id="12838"),
        pytest.param(container(requests={"memory": "10E"}), id="14042"),
        pytest.param(
            {"containers": container(requests={"memory": "5E"})["containers"] * 2}, id="14100"
        ),
        pytest.param(
            container(requests={"cpu": 3}) | {"resources": {"requests": {"cpu": 1}}}, id="16047"
        ),
    ],
)
def test_no_request_gets_a_workload_past_its_quota(pod):
    bridge = Bridge({"cpu": 2, "memory": "1Gi"})
    bridge.submit("odd", pod=pod)
    bridge.submit("large", 3)
    bridge.settle()
    assert bridge.holders() == set()


@pytest.mark.parametrize(
    ("rule", "charge"),
    [
        pytest.param((GPU, {CREDITS: 5}, ""), {"cpu": "3", CREDITS: "10"}, id="16041"),
        pytest.param(("cpu", {CREDITS: 1}, GPU), {"cpu": "3", CREDITS: "6"}, id="15954"),
        pytest.param((GPU, {"cpu": -1}, ""), {"cpu": "3"}, id="13986"),
    ],
)
def test_a_transformation_of_an_excluded_resource_is_charged_and_gives_no_credit(rule, charge):
    name, outputs, multiplier = rule
    rates = {output: Fraction(rate) for output, rate in outputs.items()}
    rules = {name: Transformation(rates, multiply_by=multiplier)}
    bridge = Bridge({"cpu": 9, CREDITS: 99}, AdmissionSettings(Settings(), (GPU,), rules))
    bridge.submit("a", pod=container(requests={"cpu": 3, GPU: 2}))
    bridge.settle()
    assert usage(bridge, "a") == charge


def test_a_limit_goes_before_a_default_request_also_after_a_back_off():
    """15023 and 15096."""
    bridge = Bridge()
    limit_range(bridge, defaultRequest={"cpu": "100m"})
    bridge.submit("a", pod=container(limits={"cpu": 2}))
    bridge.edit("a", status={"requeueState": {"count": 1, "requeueAt": "2023-11-14T22:14:20Z"}})
    bridge.settle()
    assert bridge.holders() == set()
    bridge.now += 61
    bridge.settle()
    assert usage(bridge, "a") == {"cpu": "2"}


def test_an_edit_of_a_limit_range_requeues():
    """14967."""
    bridge = Bridge()
    limit_range(bridge, max={"cpu": 1})
    bridge.submit("a", 2)
    bridge.settle()
    assert bridge.holders() == set()
    limit_range(bridge, max={"cpu": 2})
    bridge.settle()
    assert bridge.holders() == {"a"}


TAINT = {"key": "spot", "effect": "NoSchedule"}


@pytest.mark.parametrize(
    ("before", "edit"),
    [
        pytest.param({"nodeTaints": [TAINT]}, {"nodeTaints": None}, id="13670"),
        pytest.param({"nodeTaints": [TAINT]}, {"tolerations": [TAINT]}, id="13734-tolerations"),
        pytest.param({"nodeLabels": {"pool": "b"}}, {"nodeLabels": {"pool": "a"}}, id="13734"),
    ],
)
def test_an_edit_of_a_flavor_requeues(before, edit):
    bridge = Bridge()
    bridge.edit(DEFAULT_FLAVOR, kinds.RESOURCE_FLAVOR, spec=before)
    bridge.submit("a", pod={"nodeSelector": {"pool": "a"}})
    bridge.settle()
    assert bridge.holders() == set()
    bridge.edit(DEFAULT_FLAVOR, kinds.RESOURCE_FLAVOR, spec=edit)
    bridge.settle()
    assert bridge.holders() == {"a"}


def test_preemption_counts_the_quota_of_pods():
    """16167."""
    bridge = Bridge({"cpu": 9, "pods": 2}, preemption={"withinClusterQueue": "LowerPriority"})
    bridge.submit("low", pods=2)
    bridge.settle()
    bridge.submit("high", priority=1)
    bridge.settle()
    assert is_true(bridge.get("low"), "Evicted")


def test_a_min_count_of_zero_never_admits_a_job_with_no_pods():
    """14720."""
    bridge = Bridge(2)
    pods = {"name": "main", "count": 3, "minCount": 0}
    pod_sets = [pods | {"template": {"spec": container(requests={"cpu": 1})}}]
    for name in "ab":
        bridge.submit(name, podSets=pod_sets)
    bridge.settle()
    assert bridge.holders() == {"a"} and usage(bridge, "a") == {"cpu": "2"}


def test_a_local_queue_of_weight_zero_goes_last():
    """13481."""
    settings = AdmissionSettings(Settings((), UsageSettings(600, 60, {})))
    bridge = Bridge(1, settings, admissionScope={"admissionMode": "UsageBasedAdmissionFairSharing"})
    spec = {"clusterQueue": "main", "fairSharing": {"weight": "0"}}
    bridge.put(kinds.LOCAL_QUEUE, build(kinds.LOCAL_QUEUE, "idle", NAMESPACE, spec=spec))
    bridge.submit("first", queueName="idle", priority=9)
    bridge.submit("second")
    bridge.settle()
    assert bridge.holders() == {"second"}


async def test_local_queues_of_one_name_have_positions_of_their_own():
    """14431 and 14411."""
    bridge = Bridge(0)
    spec = {"clusterQueue": "main"}
    bridge.put(kinds.LOCAL_QUEUE, build(kinds.LOCAL_QUEUE, "jobs", "other", spec=spec))
    for name, namespace in (("a", NAMESPACE), ("b", "other"), ("c", NAMESPACE)):
        bridge.submit(name, metadata={"namespace": namespace})
    bridge.settle()
    visibility = Visibility(bridge.view, SimpleNamespace(in_order=bridge.admitter.engine.pending))
    items = (await visibility.of_cluster_queue({"name": "main"}))["items"]
    assert [item["positionInLocalQueue"] for item in items] == [0, 0, 1]
    items = (await visibility.of_local_queue({"namespace": NAMESPACE, "name": "jobs"}))["items"]
    assert [item["positionInClusterQueue"] for item in items] == [0, 2]


@pytest.mark.parametrize(
    ("spec", "status", "held"),
    [
        pytest.param({"parallelism": 5, "completions": 3}, {"succeeded": 1}, 2, id="16111"),
        pytest.param(
            {"completionMode": "Indexed", "backoffLimitPerIndex": 0},
            {"failed": 2, "failedIndexes": "0,2"},
            1,
            id="13486",
        ),
    ],
)
def test_a_job_holds_quota_for_exactly_the_pods_that_it_still_needs(spec, status, held):
    job = merged(build_job(*KEY, pods=3), {"spec": spec, "status": status})
    [pod_set] = BATCH_JOB.pod_sets(job)
    assert pod_set["count"] - BATCH_JOB.reclaimable_pods(job)["main"] == held


def test_a_minimum_parallelism_past_32_bits_is_refused():
    """15499."""
    assert BATCH_JOB.problems(build_job(*KEY, annotations={keys.MIN_PARALLELISM: str(2**32 + 1)}))


@pytest.mark.parametrize(
    "template",
    [
        pytest.param({"spec": {"resources": {"requests": {"cpu": "9"}}}}, id="14436"),
        pytest.param({"spec": {"resourceClaims": [{"name": "gpu"}]}}, id="14436-claims"),
        pytest.param({"metadata": {"annotations": {keys.REQUIRED_TOPOLOGY: "rack"}}}, id="14585"),
    ],
)
def test_a_job_that_asks_for_more_than_its_prebuilt_workload_does_not_start(template):
    world = World()
    world.submit_with_copy()
    world.put(kinds.JOB, merged(world.job, {"spec": {"template": template}}))
    world.settle()
    assert not world.running
    assert world.reason("Finished") == "OutOfSync"


@pytest.mark.parametrize("controller", [False, True])
def test_a_job_leaves_a_workload_alone_that_it_does_not_control(controller):
    """13573 and 15346."""
    world = World()
    job = world.put(kinds.JOB, build_job(*KEY, "queue", suspend=True))
    foreign = new_workload(BATCH_JOB, job, dispatched=False)
    [owner] = foreign["metadata"]["ownerReferences"]
    other = {"apiVersion": "example.com/v1", "kind": "Run", "name": "b", "uid": "b"}
    owners = [owner | {"controller": False}, other | {"controller": controller}]
    foreign["metadata"] |= {"name": "foreign", "ownerReferences": owners}
    world.put(kinds.WORKLOAD, foreign)
    assert [type(action) for action in world.decide_job()] == [Create]


def test_a_rejected_check_leaves_no_workload_admitted():
    """14309 and 14874."""
    world = World()
    world.submit()
    world.reserve(checks=["check"])
    workload = world.workload
    workload["status"]["admissionChecks"][0]["state"] = "Rejected"
    world.put(kinds.WORKLOAD, workload)
    world.settle()
    assert not is_admitted(world.workload) and not world.running
    world.edit(kinds.WORKLOAD, {"spec": {"active": True}})
    assert is_true(world.workload, "Requeued")


def test_the_class_named_default_applies_from_its_creation_unless_a_job_names_another():
    """13719, and 13775 for the Event."""
    world = World()
    world.submit()
    world.add(kinds.WORKLOAD_PRIORITY_CLASS, "default", value=7)
    world.settle()
    assert world.workload["spec"]["priority"] == 7
    assert world.workload["spec"]["priorityClassRef"]["name"] == "default"

    world = World()
    world.add(kinds.WORKLOAD_PRIORITY_CLASS, "default", value=7)
    world.submit(labels={keys.PRIORITY_CLASS: "absent"})
    assert world.workload["spec"].get("priority") != 7
    assert "PriorityClassNotFound" in str(world.events)


def test_a_remote_workload_keeps_its_priority_on_a_worker_with_a_default_class():
    """14963."""
    world = World()
    world.add(kinds.WORKLOAD_PRIORITY_CLASS, "default", value=7)
    world.submit_with_copy()
    world.settle()
    assert world.running and not world.workload["spec"].get("priority")


def test_a_remote_workload_that_lost_its_owner_is_dispatched_again_and_not_finished():
    """14997."""
    fleet = Fleet()
    fleet.start_on("w1")
    [copy] = map(clone, fleet.workers["w1"].all(kinds.WORKLOAD))
    set_condition(copy, Condition("Finished", True, "OwnerNotFound", "It is gone"), fleet.now)
    fleet.set_status(copy["status"], fleet.workers["w1"], key_of(copy))
    fleet.settle(0)
    workload = fleet.manager.get(kinds.WORKLOAD, *fleet.key)
    assert not is_true(workload, "Finished")
    assert [check["state"] for check in checks_of(workload)] == ["Retry"]


@pytest.mark.parametrize("framework", BUILT_IN)
def test_a_running_job_of_any_kind_keeps_its_queue_label(framework):
    """13293."""
    old, new = (BUILDERS[framework](*KEY, queue) for queue in ("queue", ""))
    [problem] = edit_problems(kind_of_owner(old), old, new)
    assert keys.QUEUE_NAME in problem
