"""Devices that pods claim through DRA count against quota."""

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.formats.devices import encode_sent
from dispatcher.multicluster.clusters.demand import hourly_cost, read_demand, with_devices
from dispatcher.multicluster.clusters.members import Member
from dispatcher.scheduler.fleet.request import totals_of
from dispatcher.scheduler.objects.settings import AdmissionSettings
from kfleet.sandbox.manifests import build
from tests.unit.scheduler.bridge import NAMESPACE, Bridge

GPU = "example.com/gpu"
CLAIMING = {"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "gpus"}]}


def bridge_with(*requests):
    classes = {"large": GPU, "small": GPU, "link": "example.com/link"}
    bridge = Bridge({"cpu": 100, GPU: 8}, AdmissionSettings(device_classes=classes))
    bridge.view.store(kinds.RESOURCE_CLAIM_TEMPLATE).synced = True
    if requests:
        add_template(bridge, *requests)
    return bridge


def add_template(bridge, *requests):
    kind, spec = kinds.RESOURCE_CLAIM_TEMPLATE, {"spec": {"devices": {"requests": requests}}}
    bridge.put(kind, build(kind, "gpus", NAMESPACE, spec=spec))


def of(device_class, **fields):
    return {"deviceClassName": device_class, **fields}


def charged(bridge, name):
    [assignment] = bridge.get(name)["status"]["admission"]["podSetAssignments"]
    return assignment["resourceUsage"].get(GPU)


@pytest.mark.parametrize(
    ("requests", "two_pods"),
    [
        ([{"exactly": of("large")}], "2"),
        ([{"exactly": of("large", count=2)}, {"exactly": of("small")}], "6"),
        ([{"firstAvailable": [of("large"), of("small", count=3)]}], "6"),
        ([{"exactly": of("unknown", adminAccess=True, allocationMode="All")}], None),
    ],
)
def test_each_pod_is_charged_for_its_templates_devices(requests, two_pods):
    bridge = bridge_with(*requests)
    bridge.submit("a", pods=2, pod=CLAIMING)
    bridge.settle()
    assert charged(bridge, "a") == two_pods


def test_claimed_devices_add_to_requested_ones_and_fill_the_quota():
    bridge = bridge_with({"exactly": of("large", count=3)})
    containers = [{"resources": {"requests": {GPU: 2}}}]
    bridge.submit("a", pod=CLAIMING | {"containers": containers})
    bridge.submit("b", pods=2, pod=CLAIMING)
    bridge.settle()
    assert bridge.holders() == {"a"} and charged(bridge, "a") == "5"
    assert GPU in bridge.reason("b")


@pytest.mark.parametrize(
    ("wanted", "pod", "cause"),
    [
        ({"exactly": of("unknown")}, CLAIMING, "resources.deviceClassMappings"),
        ({"exactly": of("large", allocationMode="All")}, CLAIMING, "allocationMode All"),
        ({"firstAvailable": [of("large"), of("link")]}, CLAIMING, "different resources"),
        ({}, {"resourceClaims": [{"name": "a", "resourceClaimName": "b"}]}, "a ResourceClaim"),
    ],
)
def test_devices_that_cannot_be_counted_are_never_free(wanted, pod, cause):
    bridge = bridge_with(wanted)
    bridge.submit("a", pod=pod)
    bridge.submit("b")
    bridge.settle()
    assert bridge.holders() == {"b"}
    assert cause in bridge.reason("a")


def test_a_job_waits_for_its_template_and_keeps_its_charge_when_that_changes():
    bridge = bridge_with()
    bridge.submit("plain")
    bridge.settle()
    assert not bridge.admitter.needs_claim_templates
    bridge.submit("a", pod=CLAIMING)
    bridge.settle()
    assert bridge.admitter.needs_claim_templates
    assert "ResourceClaimTemplate gpus does not exist" in bridge.reason("a")

    add_template(bridge, {"exactly": of("large", count=8)})
    bridge.settle()
    add_template(bridge, {"exactly": of("large")})
    bridge.submit("b", pod=CLAIMING)
    bridge.settle()
    assert bridge.holders() == {"plain", "a"} and charged(bridge, "a") == "8"


def test_a_remote_workload_is_charged_for_the_template_that_it_will_be_sent():
    bridge = bridge_with()
    stated = {keys.DEVICES: encode_sent({"gpus": [[("large", 4)]]})}
    bridge.submit("a", pod=CLAIMING, metadata={"annotations": stated, "labels": {keys.ORIGIN: "m"}})
    bridge.submit("local", pod=CLAIMING, metadata={"annotations": stated})
    bridge.settle()
    assert bridge.holders() == {"a"} and charged(bridge, "a") == "4"


def test_devices_take_a_workers_quota_and_money_but_nothing_that_a_node_lists():
    bridge = bridge_with({"exactly": of("large", count=3)})
    bridge.submit("a", pods=2, pod=CLAIMING)
    bridge.think()
    [pod_set] = bridge.admitter.workload_cache.entries[NAMESPACE, "a"].workload.pod_sets
    assert totals_of([pod_set], [2]) == ({"cpu": 2000, GPU: 6, "pods": 2},)
    assert pod_set.allocatable_requests == {"cpu": 1000}

    workload = bridge.get("a")
    demand = with_devices(bridge.view, workload, read_demand(workload), {"large": GPU})
    assert hourly_cost(demand, Member({}, {GPU: 2.0})) == 12
