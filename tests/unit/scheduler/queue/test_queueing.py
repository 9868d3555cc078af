from dataclasses import replace

import pytest

from dispatcher.api.formats.quantity import MAX_AMOUNT
from dispatcher.scheduler.model import (
    Admission,
    Admit,
    Inactive,
    LocalQueue,
    PodSet,
    PodSetAssignment,
    Wait,
    WaitReason,
)
from tests.unit.scheduler.cluster import NAMESPACE, Cluster, group, key, queue


def test_gangs_run_one_after_another_and_none_holds_a_part():
    cluster = Cluster(queue("q", 10))
    for name in "abc":
        cluster.add(name, "q", 1, pods=6)
    cluster.settle()
    for name in "abc":
        assert cluster.running == {name}
        assert cluster.engine.cluster_queue_status("q").usage == {("default", "gpu"): 6}
        cluster.finish(name)


def test_priority_goes_before_age_and_may_change_while_waiting():
    cluster = Cluster(queue("q", 1))
    for name, priority in [("running", 0), ("old", 0), ("new", 0), ("urgent", 5)]:
        cluster.submit(name, "q", 1, priority=priority)
    assert cluster.engine.pending("q") == [key("urgent"), key("old"), key("new")]
    cluster.edit("new", priority=9)
    assert [cluster.engine.position(key(name)) for name in ("new", "running")] == [0, None]
    for name in ("running", "new", "urgent"):
        cluster.finish(name)
    assert cluster.admitted == ["running", "new", "urgent", "old"]


@pytest.mark.parametrize(("strict", "running"), [(False, {"a", "small"}), (True, {"a"})])
def test_only_best_effort_lets_a_small_job_pass(strict, running):
    cluster = Cluster(queue("q", 4, strict_fifo=strict))
    for name, gpus in [("a", 3), ("large", 4), ("small", 1)]:
        cluster.submit(name, "q", gpus)
    assert cluster.running == running


def test_those_behind_a_strict_head_are_told_so_and_go_on_when_it_is_deleted():
    cluster = Cluster(queue("q", 4, strict_fifo=True))
    for name, gpus in [("head", 5), ("second", 1), ("third", 4)]:
        cluster.submit(name, "q", gpus)
    assert cluster.reason("head") is WaitReason.TOO_LARGE
    assert cluster.reason("second") is cluster.reason("third") is WaitReason.BEHIND_HEAD
    cluster.finish("head")
    assert cluster.running == {"second"}
    assert cluster.reason("third") is WaitReason.QUOTA


def test_the_reason_names_flavor_resource_and_what_is_missing():
    cluster = Cluster(queue("q", group(spot={"cpu": 2000})))
    cluster.submit("a", "q", requests={"cpu": 1500})
    cluster.submit("b", "q", requests={"cpu": 1000})
    cluster.submit("c", "q", requests={"cpu": 3000})
    cluster.submit("d", "q", requests={"cpu": 1, "gpu": 1})
    assert "cpu in flavor spot, 500m more needed" in cluster.waits["b"].message
    assert "needs 3, and the maximum capacity is 2" in cluster.waits["c"].message
    assert "resource gpu of pod set main unavailable" in cluster.waits["d"].message


def test_a_backlog_is_told_its_reason_once():
    cluster = Cluster(queue("q", 3))
    for index in range(60):
        cluster.add(f"j{index}", "q", 1 + index % 3)
    cluster.settle()
    assert cluster.waits.keys() == cluster.workloads.keys() - cluster.running
    cluster.decisions.clear()
    while cluster.running:
        cluster.finish(min(cluster.running))
    assert not cluster.workloads
    assert not [decision for decision in cluster.decisions if isinstance(decision, Wait)]


@pytest.mark.parametrize("alike", [True, False])
def test_work_that_cannot_fit_adds_nothing_to_the_cost_of_an_admission(alike):
    def cycles_needed(backlog):
        cluster = Cluster(queue("q", 10_000))
        cluster.add("large", "q", 9_999)
        cluster.add("small", "q", 1)
        cluster.add("next", "q", 1)
        for index in range(backlog):
            cluster.add(f"j{index}", "q", 2 if alike else 2 + index)
        cluster.settle()
        cluster.budget, cycles = 1, 0
        cluster.remove("small")
        while cluster.cycle().more:
            cycles += 1
        assert "next" in cluster.running
        return cycles

    assert cycles_needed(2000) <= cycles_needed(100)


def test_a_cycle_admits_many_and_yields_when_its_budget_is_spent():
    cluster = Cluster(queue("q", 5000))
    for index in range(2000):
        cluster.add(f"j{index}", "q", 1)
    assert cluster.cycle().more
    assert 50 < len(cluster.running) < 2000


def test_an_assumed_admission_counts_until_it_is_undone():
    cluster = Cluster(queue("q", 1))
    cluster.add("a", "q", 1)
    cluster.add("b", "q", 1)

    def admitted():
        return [d.key.name for d in cluster.engine.cycle(0).decisions if isinstance(d, Admit)]

    assert admitted() == ["a"]
    cluster.edit("a", priority=-1)
    assert admitted() == []
    cluster.engine.undo_decision(key("a"))
    assert admitted() == ["b"]


def test_a_reason_that_was_not_written_is_reported_again():
    cluster = Cluster(queue("q", 1))
    cluster.submit("a", "q", 2)
    cluster.engine.undo_decision(key("a"))
    assert cluster.cycle().decisions == [cluster.decisions[0]]


def test_admissions_found_at_start_count_whatever_arrives_first():
    cluster = Cluster()
    held = Admission("q", (PodSetAssignment("main", 1, {"gpu": "default"}, {"gpu": 3}),), 0)
    cluster.add("waiting", "q", 2)
    cluster.add("old", "q", 3, admission=held)
    cluster.apply(queue("q", 4))
    assert cluster.running == {"old"}


def test_a_workload_recreated_under_its_name_starts_afresh():
    cluster = Cluster(queue("q", 2))
    cluster.submit("a", "q", 2)
    cluster.submit("b", "q", 2)
    cluster.submit("a", "q", 2)
    assert cluster.running == {"b"}


def test_more_quota_requeues_pending_work_and_less_stops_none():
    cluster = Cluster(queue("q", 1))
    cluster.submit("a", "q", 3)
    cluster.apply(queue("q", 3))
    assert cluster.running == {"a"}
    cluster.apply(queue("q", 2))
    cluster.submit("b", "q", 1)
    assert cluster.running == {"a"}


def test_a_namespace_must_be_selected_and_holds_up_no_strict_queue():
    selector = {"matchLabels": {"team": "blue"}}
    cluster = Cluster(queue("q", 2, namespace_selector=selector, strict_fifo=True))
    cluster.submit("a", "q", 1)
    assert cluster.reason("a") is WaitReason.NAMESPACE
    other = replace(cluster.workloads["a"], key=key("b")._replace(namespace="blue"), sequence=9)
    cluster.engine.set_namespace("blue", {"team": "blue"})
    cluster.put(other)
    cluster.apply(LocalQueue(other.key._replace(name="q"), "q"))
    assert cluster.running == {"b"}
    cluster.engine.set_namespace(NAMESPACE, {"team": "blue"})
    cluster.settle()
    assert cluster.running == {"a", "b"}
    cluster.finish("a")
    cluster.engine.remove_namespace(NAMESPACE)
    cluster.submit("c", "q", 1)
    assert cluster.reason("c") is WaitReason.NAMESPACE


def test_a_missing_or_stopped_queue_is_named_until_it_is_fixed():
    cluster = Cluster()
    cluster.submit("a", "q", 1)
    assert cluster.waits["a"].message == "LocalQueue q doesn't exist"
    cluster.apply(LocalQueue(key("q"), "main"))
    assert cluster.waits["a"].message == "ClusterQueue main doesn't exist"
    cluster.apply(queue("main", 1, inactive=Inactive("Stopped", "it is stopped")))
    assert cluster.waits["a"].message == "ClusterQueue main is inactive: it is stopped"
    assert cluster.engine.local_queue_status(key("q")).inactive.reason == "ClusterQueueIsInactive"
    cluster.apply(LocalQueue(key("q"), "main", stopped=True), queue("main", 1))
    assert cluster.waits["a"].message == "LocalQueue q is stopped"
    cluster.apply(LocalQueue(key("q"), "main"))
    assert cluster.running == {"a"}


def test_a_missing_flavor_makes_its_queue_inactive_and_running_work_stays():
    cluster = Cluster(queue("q", 2))
    cluster.submit("a", "q", 1)
    cluster.engine.remove_flavor("default")
    cluster.submit("b", "q", 1)
    status = cluster.engine.cluster_queue_status("q")
    assert status.inactive.reason == "FlavorNotFound"
    assert (status.reserving, status.pending_inadmissible) == (1, 1)
    assert "default" in cluster.waits["b"].message


def test_status_counts_active_and_inadmissible_work_apart():
    cluster = Cluster(queue("q", 2))
    cluster.submit("a", "q", 2)
    cluster.submit("b", "q", 2)
    cluster.add("c", "q", 1)
    engine = cluster.engine
    for status in (engine.cluster_queue_status("q"), engine.local_queue_status(key("q"))):
        assert (status.pending_active, status.pending_inadmissible, status.reserving) == (1, 1, 1)
        assert status.usage == {("default", "gpu"): 2}


def test_partial_admission_takes_as_many_pods_as_fit():
    cluster = Cluster(queue("q", 15))
    cluster.submit("a", "q", pod_sets=[PodSet("main", 20, {"gpu": 2}, min_count=3)])
    cluster.submit("b", "q", pod_sets=[PodSet("main", 20, {"gpu": 1}, min_count=2)])
    (assigned,) = cluster.workloads["a"].admission.pod_sets
    assert (assigned.count, assigned.usage) == (7, {"gpu": 14})
    assert cluster.reason("b") is WaitReason.QUOTA
    assert "1 more needed" in cluster.waits["b"].message


def test_partial_admission_leaves_fixed_pod_sets_whole():
    cluster = Cluster(queue("q", 6))
    pod_sets = [PodSet("driver", 2, {"gpu": 1}), PodSet("workers", 9, {"gpu": 1}, min_count=1)]
    cluster.submit("a", "q", pod_sets=pod_sets)
    assert [assigned.count for assigned in cluster.workloads["a"].admission.pod_sets] == [2, 4]


def test_reclaimable_pods_give_quota_back_and_are_not_asked_for_again():
    cluster = Cluster(queue("q", 4))
    cluster.submit("a", "q", 1, pods=4)
    cluster.submit("b", "q", pod_sets=[PodSet("main", 9, {"gpu": 1}, reclaimable=6)])
    cluster.edit("a", pod_sets=(PodSet("main", 4, {"gpu": 1}, reclaimable=3),))
    cluster.settle()
    assert cluster.running == {"a", "b"}
    assert cluster.workloads["b"].admission.pod_sets[0].count == 3


@pytest.mark.parametrize(
    "pod_sets",
    [
        [PodSet("main", 1, {"gpu": MAX_AMOUNT})],
        [PodSet(name, 1, {"gpu": 2**62 + 1}) for name in "ab"],
        [PodSet("main", 2**31 - 1, {"gpu": 2**40})],
        [PodSet("main", 2**31 - 1, {"gpu": MAX_AMOUNT}, min_count=1)],
    ],
)
def test_huge_requests_never_slip_past_quota(pod_sets):
    cluster = Cluster(queue("q", MAX_AMOUNT - 1))
    cluster.submit("a", "q", pod_sets=pod_sets)
    assert cluster.reason("a") is WaitReason.TOO_LARGE
    assert cluster.engine.cluster_queue_status("q").usage == {}


def test_a_negative_request_earns_no_credit():
    cluster = Cluster(queue("q", 2))
    cluster.submit("a", "q", pod_sets=[PodSet("x", 1, {"gpu": -9}), PodSet("y", 1, {"gpu": 10})])
    assert cluster.reason("a") is WaitReason.TOO_LARGE


def test_zero_of_an_unlisted_resource_blocks_nothing():
    cluster = Cluster(queue("q", group(default={"cpu": 1000})))
    cluster.submit("a", "q", requests={"cpu": 1000, "gpu": 0})
    assert cluster.workloads["a"].admission.pod_sets[0].flavors == {"cpu": "default"}


def test_pods_are_counted_where_the_queue_covers_them():
    cluster = Cluster(queue("q", group(default={"gpu": 9, "pods": 3})))
    cluster.submit("a", "q", pods=2, requests={})
    cluster.submit("b", "q", 1, pods=2)
    assert cluster.running == {"a"}
    assert "pods in flavor default, 1 more needed" in cluster.waits["b"].message
