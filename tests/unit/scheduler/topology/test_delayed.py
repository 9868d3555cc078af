"""Topology assignment that is left to a worker, or that waits for the autoscaler's nodes."""

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import find_condition
from dispatcher.api.workloads import admit_if_ready, is_admitted, unplaced_pod_sets
from kfleet.sandbox.manifests import RACK, build
from tests.unit.scheduler.topology.racks import Racks, pod_set


def with_check(controller, **shape):
    racks = Racks({"admissionChecksStrategy": {"admissionChecks": [{"name": "check"}]}}, **shape)
    status = {"conditions": [{"type": "Active", "status": "True"}]}
    check = build(
        kinds.ADMISSION_CHECK, "check", spec={"controllerName": controller}, status=status
    )
    racks.put(kinds.ADMISSION_CHECK, check)
    return racks


def pass_check(racks, name, **fields):
    workload = racks.get(name)
    workload["status"]["admissionChecks"][0].update(state="Ready", **fields)
    admit_if_ready(workload, racks.now)
    assert not is_admitted(workload)
    racks.put(kinds.WORKLOAD, workload)


def test_a_dispatching_queue_needs_no_nodes_topology_or_level():
    racks = with_check(keys.DISPATCH_CONTROLLER, racks=0, synced=False)
    racks.remove(kinds.TOPOLOGY, "default")
    racks.ask("job", pod_set(64, {"required": "only-workers-know"}))
    assert len(unplaced_pod_sets(racks.get("job"))) == 1
    assert not racks.admitter.topology_tracker.active


def test_pods_are_placed_on_the_nodes_that_were_provisioned_for_them():
    racks = with_check(keys.PROVISIONING_CONTROLLER, racks=0)
    racks.ask("job", pod_set(2))
    pass_check(racks, "job", podSetUpdates=[{"name": "main", "nodeSelector": {RACK: "b1-r2"}}])
    racks.run()
    assert "has no node to go to" in find_condition(racks.get("job"), "Admitted")["message"]

    racks.add_group("g")
    racks.run()
    assert is_admitted(racks.get("job"))
    assert (racks.hosts("job"), unplaced_pod_sets(racks.get("job"))) == (["r2-h1", "r2-h1"], [])


def test_two_jobs_whose_checks_pass_at_once_do_not_get_the_same_nodes():
    racks = with_check(keys.PROVISIONING_CONTROLLER, racks=1)
    for name in ("a", "b"):
        racks.ask(name, pod_set(3))
    for name in ("a", "b"):
        pass_check(racks, name)
    racks.run()
    assert [is_admitted(racks.get(name)) for name in ("a", "b")] == [True, False]
    racks.delete("a")
    racks.run()
    assert is_admitted(racks.get("b"))
