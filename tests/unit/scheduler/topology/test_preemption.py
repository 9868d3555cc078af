"""Topology assignment together with flavors, cohorts and preemption."""

from dispatcher.api import kinds
from tests.unit.scheduler.topology.racks import PREEMPTS, Racks, gpu_groups, pod_set


def test_only_the_victims_that_clear_one_rack_are_preempted():
    racks = Racks(PREEMPTS)
    for name, priority in (("a", 1), ("b", 3), ("c", 2), ("d", 4)):
        racks.ask(name, pod_set(2), priority=priority)
    racks.ask("high", pod_set(4), priority=9)
    assert racks.evicted() == {"a": "Preempted", "b": "Preempted"}


def test_nobody_is_preempted_for_a_job_that_no_rack_could_hold():
    racks = Racks(PREEMPTS)
    racks.ask("low", pod_set(4))
    racks.ask("high", pod_set(6), priority=9)
    assert racks.evicted() == {}


def test_a_victim_cannot_take_back_its_nodes_while_another_is_slow_to_stop():
    racks = Racks(PREEMPTS, racks=1)
    racks.ask("quick", pod_set(2))
    racks.ask("slow", pod_set(2))
    racks.ask("high", pod_set(4), priority=9)
    racks.release("quick")
    racks.run(60)
    assert racks.holders() == {"slow"}
    racks.release("slow")
    assert racks.holders() == {"high"}


def test_pods_that_are_stopping_anyway_are_waited_for_rather_than_preempting():
    racks = Racks(PREEMPTS)
    racks.ask("deleted", pod_set(4))
    racks.start("deleted")
    racks.ask("low", pod_set(4))
    racks.delete("deleted")
    pods = [f"deleted-{rank}" for rank in range(4)]
    for pod in pods:
        racks.edit(pod, kinds.POD, metadata={"deletionTimestamp": "2024-01-01T00:00:00Z"})
    racks.ask("high", pod_set(4), priority=9)
    for pod in pods:
        assert (racks.holders(), racks.evicted()) == ({"low"}, {})
        racks.remove(kinds.POD, pod)
        racks.run(5)
    assert (racks.holders(), racks.evicted()) == ({"low", "high"}, {})


def test_it_preempts_in_the_first_flavor_when_the_next_has_quota_but_a_cordoned_node():
    fungibility = {"flavorFungibility": {"whenCanPreempt": "TryNextFlavor"}}
    queue = {"resourceGroups": gpu_groups(g=2, next=2), **PREEMPTS, **fungibility}
    racks = Racks(queue, racks=1, hosts=1)
    racks.add_group("next", racks=1, hosts=1)
    racks.edit("next-b1-r1-h1", kinds.NODE, spec={"unschedulable": True})
    racks.ask("low", pod_set(2))
    racks.ask("high", pod_set(2), priority=9)
    assert racks.evicted() == {"low": "Preempted"}
    racks.release("low")
    assert racks.hosts("high") == ["r1-h1", "r1-h1"]


def test_a_rack_is_reclaimed_from_a_borrower_in_the_cohort():
    reclaims = {"cohortName": "all", "preemption": {"reclaimWithinCohort": "Any"}}
    racks = Racks({"resourceGroups": gpu_groups(g=8), **reclaims})
    racks.add_queue("guest", cohortName="all", resourceGroups=gpu_groups(g=0))
    racks.occupy("r2-h1", 1)
    racks.ask("borrower", pod_set(4), queueName="guest")
    racks.ask("owner", pod_set(4))
    racks.release("borrower")
    assert racks.holders() == {"owner"}


def test_queues_that_share_nodes_but_no_quota_wait_for_each_other():
    racks = Racks(racks=1)
    racks.add_queue("other", resourceGroups=gpu_groups(g=100))
    racks.ask("first", pod_set(3))
    racks.ask("second", pod_set(3), queueName="other")
    assert racks.holders() == {"first"}
    racks.delete("first")
    racks.run()
    assert racks.holders() == {"second"}
