from dispatcher.api import keys, kinds
from dispatcher.api.workloads import (
    PreemptionImpact,
    is_blocked_by,
    is_evicted,
    open_gate,
    read_preemption_impact,
)
from dispatcher.multicluster.nomination.constraints import assigned_flavors
from kfleet.sandbox.manifests import build, resource_groups
from tests.unit.scheduler.bridge import Bridge


def test_a_workload_waits_for_the_flavor_that_it_names():
    groups = resource_groups(1)
    groups[0]["flavors"] += resource_groups(1, "a100")[0]["flavors"]
    bridge = Bridge(resourceGroups=groups)
    bridge.put(kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, "a100"))
    for name, flavor in (("first", "a100"), ("second", "a100"), ("rare", "h900"), ("bad", "?")):
        bridge.submit(name, metadata={"annotations": {keys.FLAVOR: flavor}})
    bridge.settle()
    assert bridge.holders() == {"first"} and assigned_flavors(bridge.get("first")) == {"a100"}
    assert "the required flavor h900 is not in ClusterQueue main" in bridge.reason("rare")
    assert "'?'" in bridge.reason("bad")


def test_a_gated_workload_says_what_it_would_evict_in_words_that_a_manager_reads_back():
    bridge = Bridge(3, preemption={"withinClusterQueue": "LowerPriority"})
    bridge.submit("low", pods=2, priority=-5)
    bridge.submit("lower", priority=-7)
    bridge.settle()
    bridge.submit("urgent", 3, preemptionGates=[{"name": "gate"}])
    bridge.settle()
    urgent = bridge.get("urgent")
    assert is_blocked_by(urgent, "gate") and not is_evicted(bridge.get("low"))
    assert read_preemption_impact(urgent) == PreemptionImpact(
        highest_priority=-5, pods=3, victims=2
    )
    open_gate(urgent, "gate", bridge.now)
    bridge.put(kinds.WORKLOAD, urgent)
    bridge.settle()
    assert is_evicted(bridge.get("low")) and is_evicted(bridge.get("lower"))
