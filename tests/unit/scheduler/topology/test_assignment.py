"""Which nodes a Workload gets, and what it is told when it gets none."""

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.formats.topology import Domains
from dispatcher.scheduler.objects.settings import AdmissionSettings
from kfleet.sandbox.manifests import (
    BLOCK,
    DEFAULT_FLAVOR,
    GPU,
    NODE_GROUP,
    RACK,
    build_node,
    build_topology,
    resource_groups,
)
from tests.unit.scheduler.bridge import Bridge
from tests.unit.scheduler.topology.racks import Racks, gpu_groups, pod_set

TAINT = {"key": "repair", "effect": "NoSchedule"}


def assignments(racks, name):
    return racks.get(name)["status"]["admission"]["podSetAssignments"]


def affinity(*terms):
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {"affinity": {"nodeAffinity": required}}


def test_the_tightest_rack_is_taken_so_that_a_larger_job_still_fits():
    racks = Racks()
    racks.occupy("r2-h1", 1)
    racks.ask("small", pod_set(3))
    racks.ask("large", pod_set(4))
    assert racks.hosts("small") == ["r2-h1", "r2-h2", "r2-h2"]
    assert racks.hosts("large") == ["r1-h1", "r1-h1", "r1-h2", "r1-h2"]


def test_a_preference_widens_to_a_block_before_it_spans_blocks():
    racks = Racks(blocks=2)
    racks.occupy("r1-h1", 2)
    racks.occupy("r2-h1", 1)
    racks.ask("wide", pod_set(6, {"preferred": RACK}))
    assert {host[:4] for host in racks.hosts("wide")} == {"g-b2"}
    racks.ask("widest", pod_set(7, {"preferred": RACK}))
    assert len(racks.hosts("widest")) == 7


@pytest.mark.parametrize("request_", [{"unconstrained": True}, None])
def test_pods_that_need_not_be_close_fill_the_gaps(request_):
    racks = Racks()
    racks.occupy("r2-h2", 1)
    racks.ask("loose", pod_set(2, request_))
    assert racks.hosts("loose") == ["r2-h1", "r2-h2"]


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ({"spec": {"unschedulable": True}}, "1 cordoned"),
        ({"spec": {"taints": [TAINT]}}, "1 tainted repair"),
        ({"status": {"conditions": [{"type": "Ready", "status": "False"}]}}, "1 not ready"),
        ({"metadata": {"labels": {BLOCK: None}}}, f"1 without the label {BLOCK}"),
    ],
)
def test_a_node_that_takes_no_pods_is_left_out_until_it_does(patch, cause):
    racks = Racks(racks=1)
    healthy = racks.get("g-b1-r1-h1", kinds.NODE)
    racks.edit_node("r1-h1", **patch)
    racks.ask("job", pod_set(4))
    assert racks.reason("job") == (
        "in flavor g, pod set main needs 4 GPUs in one rack; the best has 2"
        f" (room for 2 of 4 whole pods; nodes left out: {cause})"
    )
    racks.put(kinds.NODE, healthy)
    racks.run()
    assert racks.holders() == {"job"}


@pytest.mark.parametrize(
    "pod",
    [
        {"nodeSelector": {RACK: "b1-r2"}},
        affinity({"matchExpressions": [{"key": RACK, "operator": "NotIn", "values": ["b1-r1"]}]}),
        affinity(
            {},
            {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["g-b1-r2-h1"]}]},
        ),
    ],
)
def test_a_pods_own_selector_and_affinity_are_respected(pod):
    racks = Racks()
    racks.ask("job", pod_set(2, pod=pod))
    assert racks.hosts("job") == ["r2-h1", "r2-h1"]


def test_a_taint_may_be_tolerated_by_the_pod_or_by_its_flavor():
    racks = Racks(racks=1)
    for host in ("r1-h1", "r1-h2"):
        racks.edit_node(host, spec={"taints": [TAINT]})
    tolerations = {"tolerations": [{"key": "repair", "operator": "Exists"}]}
    racks.ask("own", pod_set(1, pod=tolerations))
    racks.ask("flavors", pod_set(1))
    assert "has no node to go to (nodes left out: 2 tainted repair)" in racks.reason("flavors")
    racks.edit("g", kinds.RESOURCE_FLAVOR, spec=tolerations)
    racks.run()
    assert racks.holders() == {"own", "flavors"}


def test_the_shortfall_names_the_scarce_resource_and_follows_the_nodes():
    racks = Racks({"resourceGroups": resource_groups({GPU: 100, "cpu": 100}, "g")})
    hungry = {"containers": [{"resources": {"requests": {GPU: 1, "cpu": 5}}}]}
    racks.ask("cpus", pod_set(3, pod=hungry))
    assert "needs 15 CPUs in one rack; the best has 10 " in racks.reason("cpus")
    racks.ask("gpus", pod_set(6))
    assert "needs 6 GPUs in one rack; the best has 4 " in racks.reason("gpus")
    racks.put(
        kinds.NODE, build_node("new", {NODE_GROUP: "g", BLOCK: "b1", RACK: "b1-r2"}, {GPU: 1})
    )
    racks.run()
    assert "needs 6 GPUs in one rack; the best has 5 " in racks.reason("gpus")


def test_an_assigned_pod_counts_once_and_for_as_long_as_it_lives():
    racks = Racks(racks=1)
    racks.ask("first", pod_set(2))
    racks.start("first")
    racks.ask("second", pod_set(2))
    racks.delete("first")
    racks.ask("third", pod_set(2))
    assert racks.holders() == {"second"}
    racks.remove(kinds.POD, "first-0")
    racks.edit("first-1", kinds.POD, status={"phase": "Failed"})
    racks.run()
    assert racks.hosts("third") == ["r1-h1", "r1-h1"]


def test_a_slot_is_kept_between_pods_and_freed_once_it_is_reclaimable():
    racks = Racks(racks=1)
    racks.ask("first", pod_set(4))
    racks.start("first")
    racks.edit("first-3", kinds.POD, status={"phase": "Succeeded"})
    racks.ask("second", pod_set(1))
    assert racks.holders() == {"first"}
    racks.edit("first", status={"reclaimablePods": [{"name": "main", "count": 1}]})
    racks.run()
    assert racks.hosts("second") == ["r1-h2"]


def test_pod_sets_share_the_nodes_and_one_that_is_crowded_out_goes_first():
    racks = Racks()
    pinned = pod_set(2, name="pinned", pod={"nodeSelector": {RACK: "b1-r1"}})
    racks.ask("both", pod_set(4), pinned)
    assert racks.hosts("both") == ["r2-h1", "r2-h1", "r2-h2", "r2-h2"]
    racks.ask("neither", pod_set(2), pod_set(1, name="more"))
    assert "after the job's other pod sets" in racks.reason("neither")
    racks.ask("rest", pod_set(2))
    assert racks.holders() == {"both", "rest"}


def test_partial_admission_takes_what_one_rack_holds():
    racks = Racks()
    racks.ask("job", pod_set(7, minCount=2))
    assert len(racks.hosts("job")) == assignments(racks, "job")[0]["count"] == 4


def test_without_a_host_level_racks_are_assigned_but_pods_must_still_fit_on_nodes():
    racks = Racks(levels=(BLOCK, RACK), racks=1, resources={GPU: 3})
    racks.ask("three", pod_set(3, gpus=2))
    racks.ask("two", pod_set(2, gpus=2))
    racks.ask("late", pod_set(1, gpus=2))
    assert racks.holders() == {"two"}
    placed = Domains.read(assignments(racks, "two")[0]["topologyAssignment"])
    assert placed == Domains((BLOCK, RACK), ((("b1", "b1-r1"), 2),))


def test_a_resource_that_quota_ignores_still_takes_room():
    settings = AdmissionSettings(excluded_prefixes=("cpu",))
    racks = Racks(racks=1, settings=settings)
    hungry = {"containers": [{"resources": {"requests": {GPU: 1, "cpu": 8}}}]}
    racks.ask("job", pod_set(2, pod=hungry))
    assert racks.hosts("job") == ["r1-h1", "r1-h2"]


def test_only_pod_sets_that_ask_for_a_topology_pass_over_a_flavor_without_one():
    racks = Racks({"resourceGroups": gpu_groups(**{DEFAULT_FLAVOR: 100, "g": 100})})
    racks.ask("job", pod_set(1, None, name="plain"), pod_set(2))
    plain, placed = assignments(racks, "job")
    assert (plain["flavors"], "topologyAssignment" in plain) == ({GPU: DEFAULT_FLAVOR}, False)
    assert (placed["flavors"], "topologyAssignment" in placed) == ({GPU: "g"}, True)


@pytest.mark.parametrize(
    ("flavor", "asked", "cause"),
    [
        ("g", pod_set(1, {"preferred": "row"}), "lacks the topology level row"),
        (DEFAULT_FLAVOR, pod_set(1), "has no topologyName"),
        ("g", pod_set(1, pod={"containers": []}), "asks for a topology, but for no resource"),
        ("g", pod_set(1, {"required": RACK, "unconstrained": True}), "contradict each other"),
        ("g", pod_set(2, {"podSetSliceSize": 2}), "needs both a level and a size"),
        ("g", pod_set(1, pod=affinity({"matchFields": [{"key": "x"}]})), "malformed"),
        ("g", pod_set(1, pod={"nodeSelector": {keys.HOSTNAME: ["x"]}}), "must be a string"),
    ],
)
def test_a_request_that_can_never_be_met_says_why_and_holds_up_nobody(flavor, asked, cause):
    racks = Racks({"resourceGroups": gpu_groups(**{flavor: 100})})
    racks.ask("bad", asked)
    racks.ask("good", pod_set(1, None))
    assert cause in racks.reason("bad")
    assert racks.holders() == {"good"}


def test_a_queue_is_inactive_while_its_topology_is_missing():
    racks = Racks()
    racks.remove(kinds.TOPOLOGY, "default")
    racks.ask("job", pod_set(1))
    assert "Topology default, which ResourceFlavor g names, does not exist" in racks.reason("job")
    racks.put(kinds.TOPOLOGY, build_topology("default"))
    racks.run()
    assert racks.holders() == {"job"}


def test_nothing_is_assigned_until_nodes_and_pods_are_known():
    racks = Racks(synced=False)
    racks.ask("job", pod_set(1))
    racks.run(11)
    assert "waits until Nodes and Pods can be read" in racks.reason("job")
    for kind in (kinds.NODE, kinds.POD):
        racks.view.store(kind).synced = True
    racks.run()
    assert racks.holders() == {"job"}


def test_a_cluster_without_a_topology_needs_no_nodes():
    bridge = Bridge()
    bridge.submit("job")
    bridge.settle()
    assert (bridge.holders(), bridge.admitter.topology_tracker.active) == ({"job"}, False)
