"""Tests what happens to a Workload with a topology assignment when it loses a node."""

from dispatcher.api import kinds
from dispatcher.jobframework.pods.disruptions import TRACKING_FINALIZER
from dispatcher.jobframework.pods.ungating import decide_pods
from dispatcher.scheduler.model import Key
from kfleet.sandbox.manifests import RACK
from tests.unit.scheduler.bridge import NAMESPACE
from tests.unit.scheduler.topology.racks import IN_A_RACK, Racks, pod_set

TIMEOUT = 30


def running(request=IN_A_RACK, **shape):
    racks = Racks(**shape)
    racks.ask("job", pod_set(2, request, gpus=2))
    racks.start("job")
    assert racks.hosts("job") == ["r1-h1", "r1-h2"]
    return racks


def test_a_node_that_stays_not_ready_is_replaced_and_other_ranks_stay():
    racks = running(hosts=3)
    racks.set_ready("r1-h1", "Unknown")
    racks.run(TIMEOUT - 2)
    assert racks.hosts("job") == ["r1-h1", "r1-h2"]
    racks.run(3)
    assert (racks.hosts("job"), racks.evicted()) == (["r1-h3", "r1-h2"], {})


def test_a_node_that_comes_back_in_time_changes_nothing():
    racks = running()
    racks.set_ready("r1-h1", "False")
    racks.run(TIMEOUT - 2)
    racks.set_ready("r1-h1", "True")
    racks.run(10 * TIMEOUT)
    assert (racks.hosts("job"), racks.evicted()) == (["r1-h1", "r1-h2"], {})


def test_a_required_rack_is_never_left_so_the_job_is_requeued():
    racks = running()
    racks.remove(kinds.NODE, "g-b1-r1-h1")
    racks.run()
    assert racks.evicted() == {"job": "NodeFailures"}
    racks.release("job")
    assert racks.hosts("job") == ["r2-h1", "r2-h2"]


def test_a_preferred_rack_is_left_rather_than_stopping_the_job():
    racks = running({"preferred": RACK})
    racks.remove(kinds.NODE, "g-b1-r1-h2")
    racks.run()
    assert (racks.hosts("job"), racks.evicted()) == (["r1-h1", "r2-h1"], {})


def test_several_nodes_that_fail_at_once_are_all_replaced():
    racks = running()
    for host in ("r1-h1", "r1-h2"):
        racks.remove(kinds.NODE, f"g-b1-{host}")
    racks.run()
    assert racks.hosts("job") == ["r2-h1", "r2-h2"]


def test_a_replacement_is_booked_before_it_is_written():
    racks = running(racks=1, hosts=3)
    racks.remove(kinds.NODE, "g-b1-r1-h1")
    racks.submit("rival", podSets=[pod_set(1)])
    racks.think()
    unanswered = racks.send("job")
    racks.think()
    assert Key(NAMESPACE, "rival") not in racks.decided
    assert racks.send("job") == unanswered
    racks.edit("job", metadata={"labels": {"edited": "meanwhile"}})
    racks.land(unanswered)
    racks.run()
    assert (racks.hosts("job"), racks.holders()) == (["r1-h3", "r1-h2"], {"job"})


def test_a_cordon_moves_nothing_until_the_node_is_drained():
    racks = running(hosts=3)
    racks.edit_node("r1-h1", spec={"unschedulable": True})
    racks.run(10 * TIMEOUT)
    assert racks.hosts("job") == ["r1-h1", "r1-h2"]
    racks.remove(kinds.POD, "job-0")
    racks.make_pods("job", [0])
    racks.ungate("job")
    assert racks.sent_to("job-0") == ""
    racks.run(1)
    racks.ungate("job")
    assert racks.sent_to("job-0") == "r1-h3"


def test_a_slot_that_another_pod_has_taken_is_replaced_with_its_pod():
    racks = Racks(hosts=3)
    racks.ask("job", pod_set(2))
    racks.make_pods("job")
    racks.ungate("job")
    racks.occupy("r1-h1", 1)
    racks.edit("job-0", kinds.POD, spec={"nodeName": "g-b1-r1-h1"})
    racks.run(TIMEOUT - 2)
    assert racks.hosts("job") == ["r1-h1", "r1-h1"]
    racks.run(10)
    assert racks.hosts("job") == ["r1-h1", "r1-h2"]
    racks.ungate("job")
    assert (racks.get("job-1", kinds.POD), racks.sent_to("job-0")) == (None, "r1-h1")


def test_an_unbound_pod_that_must_move_is_not_counted_as_the_jobs_failure():
    racks = Racks(hosts=3)
    racks.ask("job", pod_set(1, gpus=2))
    racks.make_pods("job")
    racks.edit("job-0", kinds.POD, metadata={"finalizers": [TRACKING_FINALIZER]})
    racks.ungate("job")
    racks.occupy("r1-h1", 1)
    racks.run(TIMEOUT + 10)

    uncount, deletion = decide_pods(racks.view, (NAMESPACE, "job"), racks.now)

    assert uncount.patch["metadata"]["finalizers"] == []
    # The first write changes the version, so the second must not depend on it.
    assert (deletion.name, deletion.resource_version) == ("job-0", "")


def test_a_node_whose_pods_are_done_for_good_may_go():
    racks = running()
    racks.edit("job-0", kinds.POD, status={"phase": "Succeeded"})
    racks.edit("job", status={"reclaimablePods": [{"name": "main", "count": 1}]})
    racks.remove(kinds.NODE, "g-b1-r1-h1")
    racks.run(10 * TIMEOUT)
    racks.edit("job-1", kinds.POD, status={"phase": "Failed"})
    racks.make_pods("job", [1], suffix="-again")
    racks.run(TIMEOUT / 2)
    racks.ungate("job")
    assert (racks.evicted(), racks.sent_to("job-1-again")) == ({}, "r1-h2")


def test_a_replacement_stays_booked_when_the_old_node_returns_with_its_pod():
    racks = running(racks=1, hosts=3)
    racks.set_ready("r1-h1", "Unknown")
    racks.run(TIMEOUT + 1)
    racks.set_ready("r1-h1", "True")
    racks.ask("rival", pod_set(1))
    assert (racks.hosts("job"), racks.holders()) == (["r1-h3", "r1-h2"], {"job"})


def test_a_restart_keeps_bookings_and_ends_no_run_on_an_empty_cache():
    racks = Racks(racks=1)
    racks.ask("job", pod_set(3))
    restarted = Racks(racks=0, synced=False)
    restarted.put(kinds.WORKLOAD, racks.get("job"))
    restarted.run(10 * TIMEOUT)
    restarted.add_group("g", racks=1)
    for kind in (kinds.NODE, kinds.POD):
        restarted.view.store(kind).synced = True
    restarted.ask("next", pod_set(2))
    assert (restarted.holders(), restarted.evicted()) == ({"job"}, {})
