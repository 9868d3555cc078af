from dataclasses import replace

import pytest

from dispatcher.scheduler.flavors.matching import mismatch
from dispatcher.scheduler.model import Flavor, Fungibility, PodSet, WaitReason
from dispatcher.scheduler.topology.interface import TopologyMisfit
from tests.unit.scheduler.cluster import BY_PRIORITY, Cluster, group, queue

TWO = group(first={"gpu": 2}, second={"gpu": 2})
TAINT = {"key": "spot", "value": "5", "effect": "NoSchedule"}


def term(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


@pytest.mark.parametrize(
    ("fields", "matches"),
    [
        ({"node_selector": {"zone": "a"}}, True),
        ({"node_selector": {"zone": "b"}}, False),
        ({"node_selector": {"disk": "ssd"}}, True),
        ({"node_affinity": (term("zone", "NotIn", "a"),)}, False),
        ({"node_affinity": (term("zone", "In", "b"), term("zone", "Exists"))}, True),
        ({"node_affinity": (term("zone", "In", "b"), term("disk", "In", "ssd"))}, True),
    ],
)
def test_only_the_labels_that_a_flavor_sets_are_compared(fields, matches):
    assert (not mismatch(PodSet("main", 1, {}, **fields), Flavor("f", {"zone": "a"}))) == matches


@pytest.mark.parametrize(
    ("toleration", "matches"),
    [
        ({"operator": "Exists"}, True),
        ({"key": "spot", "value": "5"}, True),
        ({"key": "spot", "value": "6"}, False),
        ({"key": "other", "operator": "Exists"}, False),
        ({"key": "spot", "operator": "Exists", "effect": "NoExecute"}, False),
        ({"key": "spot", "operator": "Gt", "value": "4"}, True),
        ({"key": "spot", "operator": "Lt", "value": "4"}, False),
    ],
)
def test_a_taint_is_tolerated_by_the_pods_or_by_the_flavor(toleration, matches):
    pod_set, flavor = PodSet("main", 1, {}), Flavor("f", node_taints=(TAINT,))
    assert (not mismatch(replace(pod_set, tolerations=(toleration,)), flavor)) == matches
    assert (not mismatch(pod_set, replace(flavor, tolerations=(toleration,)))) == matches


def test_flavors_fill_in_order_also_within_one_workload():
    cluster = Cluster(queue("q", TWO))
    cluster.submit("a", "q", pod_sets=[PodSet(name, 1, {"gpu": 1}) for name in "xyz"])
    assert [cluster.flavor("a", pod_set=index) for index in range(3)] == ["first"] * 2 + ["second"]


def test_each_resource_group_gets_its_own_flavor():
    groups = [group(x86={"cpu": 1, "memory": 1}, arm={"cpu": 1, "memory": 9}), TWO]
    cluster = Cluster(queue("q", groups))
    cluster.submit("a", "q", requests={"cpu": 1, "memory": 5, "gpu": 1})
    flavors = cluster.workloads["a"].admission.pod_sets[0].flavors
    assert flavors == {"cpu": "arm", "memory": "arm", "gpu": "first"}


def test_a_workload_that_matches_no_flavor_waits_until_one_changes():
    tainted = Flavor("first", node_taints=(TAINT,))
    cluster = Cluster(tainted, Flavor("second", {"zone": "a"}), queue("q", TWO))
    cluster.submit("a", "q", pod_sets=[PodSet("main", 1, {"gpu": 1}, node_selector={"zone": "b"})])
    assert cluster.reason("a") is WaitReason.NO_FLAVOR
    assert "untolerated taint spot in flavor first" in cluster.waits["a"].message
    assert "flavor second doesn't match node affinity" in cluster.waits["a"].message
    cluster.apply(Flavor("second", {"zone": "b"}))
    assert cluster.flavor("a") == "second"


def test_a_required_flavor_is_the_only_one_tried():
    cluster = Cluster(queue("q", TWO))
    cluster.submit("a", "q", 2, required_flavors=("second",))
    cluster.submit("b", "q", 2, required_flavors=("second",))
    assert cluster.flavor("a") == "second"
    assert cluster.running == {"a"}


@pytest.mark.parametrize(
    ("policy", "flavors"), [("MayStopSearch", "first first"), ("TryNextFlavor", "first second")]
)
def test_when_can_borrow(policy, flavors):
    fungibility = Fungibility(when_can_borrow=policy)
    cluster = Cluster(queue("q", TWO, "all", fungibility=fungibility), queue("lender", TWO, "all"))
    cluster.submit("a", "q", 2)
    cluster.submit("b", "q", 2)
    assert [cluster.flavor("a"), cluster.flavor("b")] == flavors.split()


@pytest.mark.parametrize(
    ("policy", "flavor", "preempted"),
    [("TryNextFlavor", "second", []), ("MayStopSearch", "first", ["low"])],
)
def test_when_can_preempt(policy, flavor, preempted):
    fungibility = Fungibility(when_can_preempt=policy)
    cluster = Cluster(queue("q", TWO, preemption=BY_PRIORITY, fungibility=fungibility))
    cluster.submit("low", "q", 2)
    cluster.submit("high", "q", 2, priority=1)
    assert (cluster.flavor("high"), cluster.preempted) == (flavor, preempted)


@pytest.mark.parametrize(
    ("preference", "flavor"),
    [(None, "second"), ("BorrowingOverPreemption", "second"), ("PreemptionOverBorrowing", "first")],
)
def test_preference_chooses_between_borrowing_and_preempting(preference, flavor):
    cluster = Cluster(
        queue(
            "q",
            group(first={"gpu": 2}, second={"gpu": 0}),
            "all",
            preemption=BY_PRIORITY,
            fungibility=Fungibility("TryNextFlavor", "TryNextFlavor", preference),
        ),
        queue("lender", group(second={"gpu": 2}), "all"),
    )
    cluster.submit("low", "q", 2)
    cluster.submit("high", "q", 2, priority=1)
    assert cluster.flavor("high") == flavor


class Nodes:
    """A topology assigner with one node of some GPUs for each flavor."""

    def __init__(self, **gpus):
        self.gpus, self.held = gpus, {}

    def assign(self, workload, pod_sets, without):
        (pod_set,) = pod_sets
        flavor = pod_set.flavors["gpu"]
        others = [held for key, held in self.held.items() if key not in without]
        used = sum(held.usage["gpu"] for held in others if held.flavors["gpu"] == flavor)
        if used + pod_set.usage["gpu"] > self.gpus[flavor]:
            return TopologyMisfit(flavor, f"no node of {flavor} has room")
        return (replace(pod_set, topology={"node": flavor}),)

    def hold(self, workload, admission):
        self.held[workload.key] = admission.pod_sets[0]

    def release(self, key):
        del self.held[key]

    def departing(self):
        return set()

    def take_steps(self):
        return 1


def test_a_topology_misfit_leads_to_the_next_flavor_or_to_waiting_for_nodes():
    nodes = Nodes(first=0, second=1)
    cluster = Cluster(queue("q", TWO), assigner=nodes)
    cluster.add("a", "q", 1)
    cluster.submit("b", "q", 1)
    assert cluster.workloads["a"].admission.pod_sets[0].topology == {"node": "second"}
    assert cluster.reason("b") is WaitReason.TOPOLOGY
    assert "no node of first has room" in cluster.waits["b"].message
    nodes.gpus["first"] = 1
    cluster.engine.retry_waiting()
    cluster.settle()
    assert cluster.flavor("b") == "first"


def test_a_job_preempts_in_one_flavor_when_the_other_has_quota_but_no_node():
    cluster = Cluster(queue("q", TWO, preemption=BY_PRIORITY), assigner=Nodes(first=2, second=0))
    cluster.submit("low", "q", 2)
    cluster.submit("high", "q", 2, priority=1)
    assert (cluster.flavor("high"), cluster.preempted) == ("first", ["low"])


def test_victims_must_free_nodes_as_well_as_quota():
    cluster = Cluster(queue("q", 9, preemption=BY_PRIORITY), assigner=Nodes(default=3))
    for name in "abc":
        cluster.submit(name, "q", 1)
    cluster.submit("too-large", "q", 4, priority=1)
    cluster.submit("high", "q", 2, priority=1)
    assert cluster.running == {"a", "high"}
    assert cluster.preempted == ["c", "b"]
