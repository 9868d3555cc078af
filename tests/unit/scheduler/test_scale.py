"""The shortcuts that a large backlog needs change no outcome, and leave no garbage."""

import gc
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

import pytest

from dispatcher.api import kinds
from dispatcher.api.actions import RequeueAfter
from dispatcher.api.store import forget_parsed
from dispatcher.scheduler import engine_state
from dispatcher.scheduler.model import Key, LocalQueue, WaitReason
from dispatcher.scheduler.objects import admitter
from dispatcher.scheduler.quota.tree import QuotaNode
from kfleet.sandbox.manifests import build
from tests.unit.scheduler.bridge import NAMESPACE, Bridge
from tests.unit.scheduler.cluster import Cluster, key, queue
from tests.unit.scheduler.objects.test_admitter import PREEMPTING, release_victims, set_quota
from tests.unit.scheduler.test_properties import Fleet, best_effort, disturb


@contextmanager
def no_cycles_left():
    """Checks that no reference cycle is left, as frozen objects are never garbage collected."""
    gc.disable()
    gc.freeze()
    try:
        yield
        assert gc.collect() == 0
    finally:
        gc.unfreeze()
        gc.enable()


def move_a_local_queue(fleet):
    name, target = (fleet.rng.choice(list(fleet.queues)) for _ in range(2))
    fleet.engine.set_local_queue(LocalQueue(key(name), target))
    fleet.engine.set_local_queue(LocalQueue(key(name), name))


def test_changes_in_the_middle_of_a_requeue_task_strand_and_miscount_nothing(monkeypatch):
    monkeypatch.setattr(engine_state, "REQUEUE_STEPS", 2)
    interrupted = 0
    for seed in range(30):
        fleet = Fleet(seed, change=best_effort)
        for _ in range(50):
            interrupted += not fleet.engine.caught_up
            (move_a_local_queue if fleet.rng.random() < 0.2 else disturb)(fleet)
            for _ in range(fleet.rng.randint(0, 4)):
                fleet.cycle()
        fleet.settle()
        waiting = [workload for workload in fleet.workloads.values() if not workload.admission]
        for workload in waiting:
            assert fleet.reason(workload.key.name) is fleet.engine.explain(workload.key).reason
        for name, number in Counter(workload.local_queue for workload in waiting).items():
            assert len(fleet.engine.pending(name)) == number, seed
            status = fleet.engine.cluster_queue_status(name)
            local = fleet.engine.local_queue_status(key(name))
            assert status.pending_active + status.pending_inadmissible == number, seed
            assert local.pending_inadmissible == status.pending_inadmissible, seed
            assert fleet.queues[name].strict_fifo or not status.pending_active, seed
    assert interrupted > 100


def test_nothing_is_admitted_until_a_whole_backlog_has_followed_its_namespace(monkeypatch):
    monkeypatch.setattr(engine_state, "REQUEUE_STEPS", 5)
    cluster = Cluster(queue("main", 1, namespace_selector={"matchLabels": {"team": "a"}}))
    for number in range(20):
        cluster.add(f"job-{number}", "main", 1, priority=number)
    cluster.settle()
    assert cluster.reason("job-19") is WaitReason.NAMESPACE
    cluster.engine.set_namespace(NAMESPACE, {"team": "a"})
    cycle = cluster.cycle()
    assert cycle.more and not cycle.decisions
    cluster.add("late", "main", 1)
    cluster.settle()
    assert cluster.admitted == ["job-19"]
    assert cluster.reason("late") is WaitReason.QUOTA


def test_passing_over_a_subtree_by_its_smallest_victim_changes_no_decision(monkeypatch):
    def decisions(fleet):
        fleet.budget = 10**9
        for _ in range(25):
            fleet.add_random()
            fleet.settle()
        return fleet.decisions

    def fair_fleets():
        fleets = map(Fleet, range(60))
        return [fleet for fleet in fleets if fleet.engine._context.fair]

    pruned = list(map(decisions, fair_fleets()))
    monkeypatch.setattr(QuotaNode, "final_share", QuotaNode.share)
    assert list(map(decisions, fair_fleets())) == pruned


def test_the_engine_drops_workloads_queues_and_trees_without_cycles():
    with no_cycles_left():
        fleets = [Fleet(seed) for seed in range(15)]
        for fleet in fleets:
            for _ in range(60):
                disturb(fleet)
                fleet.cycle()
            fleet.apply(replace(fleet.cohorts["deep"], parent="left"))
            fleet.finish(*list(fleet.workloads))
            for name in fleet.queues:
                fleet.engine.remove_cluster_queue(name)
                fleet.engine.remove_local_queue(key(name))
            fleet.cycle()


def test_churn_leaves_no_cycles_and_no_more_objects(shared_objects):
    def churn(names):
        for number, name in enumerate(names):
            bridge.submit(name, priority=number % 3)
            bridge.submit(f"{name}-bad", pod={"containers": "main"})
            bridge.settle()
            release_victims(bridge)
        set_quota(bridge, 3)
        bridge.settle()
        set_quota(bridge, 2)
        for name in names:
            bridge.delete(name)
            bridge.delete(f"{name}-bad")
        bridge.now += 5
        bridge.settle()
        # Both of these hold recently parsed objects, up to a fixed number.
        assert not shared_objects.take_edits()
        forget_parsed()
        return len(gc.get_objects())

    with no_cycles_left():
        bridge = Bridge(preemption=PREEMPTING, cohortName="all")
        counts = [churn([f"job-{turn}-{number}" for number in range(20)]) for turn in range(8)]
    assert counts[-1] - counts[2] < 20


def test_jobs_of_one_size_share_their_pod_sets_until_a_limit_range_changes():
    bridge = Bridge(0)
    for name in "ab":
        bridge.submit(name, pod={"containers": [{"name": "main", "command": [name]}]})
    bridge.edit("jobs", kinds.LOCAL_QUEUE, spec={"stopPolicy": "Hold"})
    bridge.settle()

    def pod_sets(name):
        return bridge.admitter.workload_cache.entries[Key(NAMESPACE, name)].workload.pod_sets

    assert pod_sets("a") is pod_sets("b")
    limits = {"limits": [{"type": "Container", "defaultRequest": {"cpu": "2"}}]}
    bridge.put(kinds.LIMIT_RANGE, build(kinds.LIMIT_RANGE, "defaults", NAMESPACE, spec=limits))
    bridge.settle()
    assert pod_sets("a")[0].requests == {"cpu": 2000}


@pytest.mark.parametrize("others_edited", [0, 30])
def test_no_decision_is_written_past_an_edit_that_is_still_being_followed(
    others_edited, monkeypatch
):
    monkeypatch.setattr(admitter, "_REVIEWS_PER_STEP", 1)
    bridge = Bridge(5)
    for name in "abcde":
        bridge.submit(name)
    bridge.think()
    for number in range(others_edited):
        bridge.put(kinds.NAMESPACE, build(kinds.NAMESPACE, f"other-{number}"))
    set_quota(bridge, 1)
    assert all(isinstance(action, RequeueAfter) for action in bridge.send("e"))
    bridge.admitter.step(bridge.now)
    assert not bridge.admitter.caught_up
    assert bridge.send("d") == []
    bridge.settle()
    assert bridge.holders() == {"a"}
