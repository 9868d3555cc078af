"""A job is not preempted before its queue's minimum run time is over."""

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.workloads import is_evicted
from tests.unit.scheduler.bridge import Bridge
from tests.unit.scheduler.cluster import BY_PRIORITY, FAIR, RECLAIM, Cluster, queue
from tests.unit.scheduler.fleet.fleet import Fleet, team


def run_until_idle(cluster):
    """Returns when the engine wants to run again. No time passes."""
    while (cycle := cluster.cycle()).more or cycle.decisions:
        pass
    return cycle.wake_at


@pytest.mark.parametrize("settings", [None, FAIR])
@pytest.mark.parametrize("preemptor", ["own", "other"])
def test_a_local_job_is_preempted_by_itself_when_its_time_is_over(settings, preemptor):
    cluster = Cluster(
        queue(
            "own", 0 if preemptor == "other" else 2, "c", preemption=BY_PRIORITY, min_run_time=60
        ),
        queue("other", 2 if preemptor == "other" else 0, "c", preemption=RECLAIM),
        settings=settings,
    )
    cluster.submit("low", "own", 2)
    due = cluster.workloads["low"].admission.reserved_at + 60
    cluster.add("urgent", preemptor, 2, priority=9)
    assert (run_until_idle(cluster), cluster.preempted) == (due, [])
    cluster.now = due - 0.1
    assert (run_until_idle(cluster), cluster.preempted) == (due, [])
    cluster.now = due
    run_until_idle(cluster)
    assert cluster.preempted == ["low"]


def test_an_older_job_is_preempted_in_place_of_one_that_is_protected():
    cluster = Cluster(queue("q", 2, preemption=BY_PRIORITY, min_run_time=60))
    cluster.submit("old", "q", 1, priority=1)
    cluster.now += 60
    cluster.submit("young", "q", 1)
    cluster.add("urgent", "q", 1, priority=9)
    run_until_idle(cluster)
    assert cluster.preempted == ["old"]


def test_the_preemptors_own_minimum_protects_no_job_of_another_queue():
    cluster = Cluster(queue("a", 0, "c"), queue("b", 2, "c", preemption=RECLAIM, min_run_time=60))
    cluster.submit("borrower", "a", 2)
    cluster.add("owner", "b", 2)
    run_until_idle(cluster)
    assert cluster.preempted == ["borrower"]


@pytest.mark.parametrize("quota", [2, 8], ids=["lacks quota", "lacks only room"])
def test_a_dispatched_job_counts_from_its_start_on_a_worker(quota):
    fleet = Fleet({"w": 2}, team("a", quota, preemption=BY_PRIORITY, min_run_time=60))
    fleet.declining.add("w")
    fleet.submit("low", "a", 2)
    fleet.now += 2
    fleet.declining.clear()
    fleet.settle()
    due = fleet.now + 60
    fleet.submit("urgent", "a", 2, priority=9)
    fleet.wait(59)
    assert (run_until_idle(fleet), fleet.preempted) == (due, [])
    fleet.wait(1)
    assert (fleet.preempted, fleet.placed) == (["low"], {"urgent": "w"})


def test_a_plan_is_made_on_the_worker_whose_jobs_are_old_enough():
    teams = team("a", 0, min_run_time=60), team("b", 4, preemption=RECLAIM)
    fleet = Fleet({"w1": 2, "w2": 2}, *teams)
    fleet.fill("a", "w2", "old-1", "old-2")
    fleet.wait(60)
    fleet.fill("a", "w1", "young-1", "young-2")
    fleet.submit("owner", "b", 2)
    assert (sorted(fleet.preempted), fleet.placed["owner"]) == (["old-1", "old-2"], "w2")


def annotate(bridge, key, value):
    bridge.edit("main", kinds.CLUSTER_QUEUE, metadata={"annotations": {key: value}})


@pytest.mark.parametrize("removed", [False, True])
def test_the_annotation_protects_a_job_until_its_time_is_over_or_it_is_removed(removed):
    bridge = Bridge(1, preemption={"withinClusterQueue": "LowerPriority"})
    annotate(bridge, keys.MIN_RUN_TIME, "10m")
    bridge.submit("low")
    bridge.settle()
    bridge.submit("urgent", priority=9)
    bridge.settle()
    assert not is_evicted(bridge.get("low"))
    assert bridge.think().wake_at == bridge.now + 600
    if removed:
        annotate(bridge, keys.MIN_RUN_TIME, None)
    else:
        bridge.now += 600
    bridge.settle()
    assert is_evicted(bridge.get("low"))


@pytest.mark.parametrize("key", [keys.MIN_RUN_TIME, keys.DEFAULT_TIME_LIMIT, keys.MAX_TIME_LIMIT])
def test_a_queue_with_a_bad_value_admits_nothing_and_names_it(key):
    bridge = Bridge()
    annotate(bridge, key, "a while")
    bridge.submit("job")
    bridge.settle()
    assert not bridge.holders()
    assert f"{key} must be a duration" in bridge.reason("job")
    annotate(bridge, key, "1h")
    bridge.settle()
    assert bridge.holders() == {"job"}
