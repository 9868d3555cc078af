import random

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import Condition, is_true, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.workloads import checks_of, evict, is_admitted, is_evicted
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.objects.settings import AdmissionSettings
from kfleet.sandbox.manifests import build, resource_groups
from tests.unit.scheduler.bridge import NAMESPACE, Bridge

OWNED = {"ownerReferences": [{"kind": "Job", "name": "job", "uid": "u", "controller": True}]}
DISPATCHED = OWNED | {"finalizers": [keys.PLACEMENT_FINALIZER]}
PREEMPTING = {"withinClusterQueue": "LowerPriority"}


def require(bridge, *names):
    for name in names:
        controller = keys.DISPATCH_CONTROLLER if name.startswith("dispatch") else "example.com/x"
        check = build(kinds.ADMISSION_CHECK, name, spec={"controllerName": controller})
        set_condition(check, Condition("Active", True, "Active", ""), 0)
        bridge.put(kinds.ADMISSION_CHECK, check)
    strategy = {"admissionChecks": [{"name": name} for name in names]}
    bridge.edit("main", kinds.CLUSTER_QUEUE, spec={"admissionChecksStrategy": strategy})


def set_quota(bridge, cpus):
    bridge.edit("main", kinds.CLUSTER_QUEUE, spec={"resourceGroups": resource_groups(cpus)})


def release(bridge, name):
    workload = bridge.get(name)
    del workload["status"]["admission"]
    for condition in ("QuotaReserved", "Admitted"):
        set_condition(workload, Condition(condition, False, "Pending", ""), bridge.now)
    bridge.put(kinds.WORKLOAD, workload)


def release_victims(bridge):
    victims = [name for name in sorted(bridge.holders()) if is_evicted(bridge.get(name))]
    for name in victims:
        release(bridge, name)
    return victims


def test_an_admission_is_one_write_and_a_remote_workload_gets_no_event():
    bridge = Bridge()
    bridge.submit("copy", "500m", pods=3, metadata={"labels": {keys.ORIGIN: "manager"}})
    (write,) = bridge.settle()
    assert write.subresource == "status"
    assert is_admitted(bridge.get("copy"))
    assert bridge.get("copy")["status"]["admission"]["podSetAssignments"] == [
        {
            "name": "main",
            "count": 3,
            "flavors": {"cpu": "default-flavor"},
            "resourceUsage": {"cpu": "1500m"},
        }
    ]


def test_workloads_of_the_same_second_go_in_order_of_arrival():
    bridge = Bridge()
    for name in "zyxw":
        bridge.submit(name)
    bridge.settle()
    assert bridge.holders() == {"z", "y"}


def test_a_write_with_no_answer_counts_until_the_view_shows_the_truth():
    bridge = Bridge(1)
    bridge.submit("first")
    bridge.think()
    unanswered = bridge.send("first")
    bridge.decided.clear()
    bridge.submit("urgent", priority=9)
    bridge.edit("main", kinds.CLUSTER_QUEUE, spec={"queueingStrategy": "StrictFIFO"})
    bridge.settle()
    assert not bridge.holders()
    bridge.land(unanswered)
    bridge.settle()
    assert bridge.holders() == {"first"}


@pytest.mark.parametrize("sent", [False, True])
def test_a_decision_that_has_not_landed_does_not_outlive_the_quota_that_it_rested_on(sent):
    bridge = Bridge()
    bridge.submit("job", 2)
    bridge.think()
    if sent:
        bridge.send("job")
    set_quota(bridge, 1)
    bridge.think()
    bridge.edit("job", metadata={"labels": {"edited": "meanwhile"}})
    bridge.settle()
    assert not bridge.holders()


def test_a_workload_that_grows_before_its_write_is_decided_again():
    bridge = Bridge()
    bridge.submit("job", 2)
    bridge.think()
    bridge.edit("job", spec={"podSets": [bridge.get("job")["spec"]["podSets"][0] | {"count": 2}]})
    assert bridge.send("job") == []
    bridge.settle()
    assert not bridge.holders()


def test_a_workload_whose_admission_is_refused_steps_aside_and_tries_again():
    bridge = Bridge(1)
    bridge.submit("odd")
    bridge.submit("next")
    bridge.think()
    bridge.send("odd")
    bridge.admitter.refused(Key(NAMESPACE, "odd"), "too many checks", bridge.now)
    bridge.settle()
    assert bridge.holders() == {"next"}
    assert "too many checks" in bridge.reason("odd")
    bridge.delete("next")
    bridge.now = bridge.think().wake_at
    bridge.settle()
    assert bridge.holders() == {"odd"}


def requiring(term):
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    return {"affinity": {"nodeAffinity": required}}


@pytest.mark.parametrize(
    "pod",
    [
        {"containers": "main"},
        {"containers": [{"resources": {"requests": {"cpu": "-9"}}}]},
        {"containers": [{"resources": {"requests": {"cpu": "9E"}}}]},
        {"containers": [{"resources": {"requests": ["cpu"]}}]},
        {"nodeSelector": ["a"]},
        {"tolerations": ["a"]},
        {"runtimeClassName": {"a": 1}},
        {"containers": ["a"]},
        {"tolerations": [{"key": "a", "operator": "Gt", "value": 1}]},
        requiring({"matchExpressions": [{}]}),
        requiring({"matchExpressions": 3}),
        requiring({"matchExpressions": [{"key": "a", "operator": "In", "values": "a"}]}),
        requiring("zone"),
        {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": 1}}},
    ],
)
def test_a_malformed_workload_says_so_and_stops_no_other(pod):
    bridge = Bridge(queueingStrategy="StrictFIFO")
    bridge.submit("bad", pod=pod)
    bridge.submit("good")
    bridge.settle()
    assert bridge.holders() == {"good"}
    assert bridge.reason("bad").startswith("Pod set main")


def test_the_reason_for_a_malformed_template_names_the_field():
    bridge = Bridge()
    bridge.submit("bad", pod={"containers": [{"resources": {"requests": ["cpu"]}}]})
    bridge.settle()
    field = "template.spec.containers[0].resources.requests"
    assert bridge.reason("bad") == f"Pod set main: {field} must be an object"


def test_excluded_resources_are_not_charged():
    bridge = Bridge(settings=AdmissionSettings(excluded_prefixes=("example.com/",)))
    requests = {"cpu": 1, "example.com/nic": 1}
    bridge.submit("job", pod={"containers": [{"resources": {"requests": requests}}]})
    bridge.settle()
    assert bridge.holders() == {"job"}


def test_reclaimable_pods_give_their_quota_back():
    bridge = Bridge()
    bridge.submit("wide", pods=2)
    bridge.submit("next")
    bridge.settle()
    bridge.edit("wide", status={"reclaimablePods": [{"name": "main", "count": 1}]})
    bridge.settle()
    assert bridge.holders() == {"wide", "next"}


def test_reordering_flavors_takes_effect():
    groups = resource_groups(1)
    groups[0]["flavors"] += resource_groups(1, "spot")[0]["flavors"]
    bridge = Bridge(resourceGroups=groups)
    bridge.put(kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, "spot"))
    bridge.settle()
    groups[0]["flavors"].reverse()
    bridge.edit("main", kinds.CLUSTER_QUEUE, spec={"resourceGroups": groups})
    bridge.submit("job")
    bridge.settle()
    assert bridge.get("job")["status"]["admission"]["podSetAssignments"][0]["flavors"] == {
        "cpu": "spot"
    }


def test_the_newest_of_one_second_is_the_victim_even_before_its_admission_is_written():
    bridge = Bridge(preemption=PREEMPTING)
    bridge.submit("a")
    bridge.settle()
    bridge.now += 0.1
    bridge.submit("b")
    bridge.think()
    bridge.submit("urgent", priority=9)
    bridge.settle()
    assert bridge.holders() == {"a", "b"}
    assert is_evicted(bridge.get("b"))
    release(bridge, "b")
    bridge.settle()
    assert bridge.holders() == {"a", "urgent"}


@pytest.mark.parametrize(("by_eviction", "first"), [(True, "newer"), (False, "older")])
def test_a_workload_whose_pods_were_late_requeues_as_configured(by_eviction, first):
    bridge = Bridge(1, AdmissionSettings(requeue_at_eviction_time=by_eviction))
    bridge.submit("older")
    bridge.now += 5
    bridge.submit("newer")
    bridge.settle()
    workload = bridge.get("older")
    evict(workload, "PodsReadyTimeout", "", bridge.now + 5)
    bridge.put(kinds.WORKLOAD, workload)
    release(bridge, "older")
    bridge.settle()
    assert bridge.holders() == {first}


def test_a_back_off_is_waited_out():
    bridge = Bridge()
    bridge.submit("job")
    bridge.edit("job", status={"requeueState": {"requeueAt": format_time(bridge.now + 60)}})
    assert bridge.settle() == []
    bridge.now = bridge.think().wake_at
    bridge.settle()
    assert bridge.holders() == {"job"}


def test_blocked_admission_goes_one_at_a_time_and_says_why():
    bridge = Bridge(9, AdmissionSettings(block_until_pods_ready=True))
    for name in "abc":
        bridge.submit(name)
    for holders in ("a", "ab"):
        bridge.settle()
        assert bridge.holders() == set(holders)
        assert "ready" in bridge.reason("c")
        workload = bridge.get(holders[-1])
        set_condition(workload, Condition("PodsReady", True, "Started", ""), bridge.now)
        bridge.put(kinds.WORKLOAD, workload)


def test_a_dispatched_workload_keeps_the_check_under_which_its_race_began():
    bridge = Bridge(1)
    require(bridge, "dispatch")
    bridge.submit("racing", metadata=DISPATCHED)
    bridge.submit("waiting", metadata=DISPATCHED)
    bridge.settle()
    for queue_has, kept in ((["dispatch-2", "extra"], {"dispatch", "extra"}), ([], {"dispatch"})):
        require(bridge, *queue_has)
        bridge.settle()
        assert {check["name"] for check in checks_of(bridge.get("racing"))} == kept
    assert not is_admitted(bridge.get("racing"))
    assert "must be resubmitted" in bridge.reason("waiting")


def test_only_a_workload_with_no_job_gets_a_dispatch_check_that_it_was_not_made_for():
    bridge = Bridge()
    require(bridge, "dispatch")
    bridge.submit("owned", metadata=OWNED)
    bridge.submit("hand-made")
    bridge.settle()
    assert bridge.holders() == {"hand-made"}
    assert [check["name"] for check in checks_of(bridge.get("hand-made"))] == ["dispatch"]
    assert "must be resubmitted" in bridge.reason("owned")


@pytest.mark.parametrize("seed", range(40))
def test_late_and_lost_writes_never_overbook_a_queue_or_strand_a_workload(seed):
    chance = random.Random(seed)
    bridge, names, in_flight = Bridge(5, preemption=PREEMPTING), [], []

    def used():
        return sum(bridge.get(name)["spec"]["podSets"][0]["count"] for name in bridge.holders())

    for number in range(150):
        bridge.now += 0.2
        move = chance.randrange(9)
        if move == 0 or not names:
            names.append(f"w{number}")
            bridge.submit(names[-1], pods=chance.randint(1, 3), priority=chance.randrange(3))
        elif move == 1:
            bridge.edit(chance.choice(names), spec={"priority": chance.randrange(3)})
        elif move == 2 and chance.random() < 0.5:
            bridge.delete(names.pop(chance.randrange(len(names))))
        elif move == 3:
            bridge.edit("jobs", kinds.LOCAL_QUEUE, spec={"fairSharing": {"weight": number}})
        elif move == 4:
            release_victims(bridge)
        elif move in (5, 6):
            in_flight.append(bridge.send(chance.choice(names)))
        elif in_flight:
            actions = in_flight.pop(chance.randrange(len(in_flight)))
            bridge.land(actions if chance.random() < 0.8 else [])
        if chance.random() < 0.7:
            bridge.think()
        assert used() <= 5
    bridge.now += 5
    while bridge.settle() + release_victims(bridge):
        bridge.now += 5
    for name in set(names) - bridge.holders():
        assert used() + bridge.get(name)["spec"]["podSets"][0]["count"] > 5
        assert bridge.reason(name)
        assert not is_true(bridge.get(name), "Admitted")


def test_no_silent_wait_a_reason_is_rewritten_when_only_its_text_changes():
    bridge = Bridge()
    bridge.submit("a")
    for flavor in ("first", "second"):
        groups = resource_groups(2)
        groups[0]["flavors"][0]["name"] = flavor
        bridge.edit("main", kinds.CLUSTER_QUEUE, spec={"resourceGroups": groups})
        bridge.settle()
        assert flavor in bridge.reason("a")
    for queue in ("third", "fourth"):
        bridge.edit("jobs", kinds.LOCAL_QUEUE, spec={"clusterQueue": queue})
        bridge.settle()
        assert queue in bridge.reason("a")
