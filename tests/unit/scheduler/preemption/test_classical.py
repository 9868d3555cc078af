from dataclasses import replace

import pytest

from dispatcher.scheduler.model import (
    Inactive,
    PodSet,
    Preempt,
    Preemption,
    PreemptionCost,
    PreemptionReason,
    WaitReason,
)
from tests.unit.scheduler.cluster import BY_PRIORITY, FAIR, RECLAIM, Cluster, cohort, key, queue

with_and_without_fair_sharing = pytest.mark.parametrize("settings", [None, FAIR])


def reasons(cluster):
    return [decision.reason for decision in cluster.decisions if isinstance(decision, Preempt)]


def full_queue(**options):
    """Four GPUs, held by two jobs of low priority whose pods are slow to stop."""
    cluster = Cluster(queue("q", 4, preemption=BY_PRIORITY, **options))
    cluster.slow_pods = True
    cluster.submit("a", "q", 2)
    cluster.submit("b", "q", 2)
    return cluster


@with_and_without_fair_sharing
def test_victims_are_the_lowest_in_priority_and_then_the_newest(settings):
    cluster = Cluster(queue("q", 4, preemption=BY_PRIORITY), settings=settings)
    for name, priority in [("old", 1), ("lowest", 0), ("new", 1), ("equal", 2)]:
        cluster.submit(name, "q", 1, priority=priority)
    cluster.submit("high", "q", 2, priority=2)
    assert cluster.preempted == ["lowest", "new"]
    assert reasons(cluster) == [PreemptionReason.IN_QUEUE] * 2


@with_and_without_fair_sharing
def test_a_victim_that_turns_out_needless_is_spared(settings):
    cluster = Cluster(queue("q", 5, preemption=BY_PRIORITY), settings=settings)
    cluster.submit("large", "q", 4, priority=1)
    cluster.submit("small", "q", 1)
    cluster.submit("high", "q", 4, priority=2)
    assert cluster.preempted == ["large"]


def test_nobody_is_evicted_unless_the_preemptor_then_fits():
    cluster = Cluster(queue("q", 4, preemption=BY_PRIORITY))
    cluster.submit("low", "q", 2)
    cluster.submit("top", "q", 2, priority=9)
    cluster.submit("high", "q", 3, priority=5)
    assert cluster.preempted == []
    cluster.finish("top")
    assert cluster.running == {"high"}


@pytest.mark.parametrize(
    ("policy", "running"), [("LowerPriority", "newer"), ("LowerOrNewerEqualPriority", "older")]
)
def test_an_older_job_preempts_its_equal_only_by_policy(policy, running):
    cluster = Cluster(queue("q", 4, preemption=Preemption(within_queue=policy)))
    for name, gpus in [("first", 2), ("older", 4), ("newer", 2)]:
        cluster.submit(name, "q", gpus)
    cluster.finish("first")
    assert cluster.running == {running}


@pytest.mark.parametrize(("name", "priority"), [("waiting", 9), ("running", 0)])
def test_a_change_of_priority_on_either_side_leads_to_preemption(name, priority):
    cluster = Cluster(queue("q", 1, preemption=BY_PRIORITY))
    cluster.submit("running", "q", 1, priority=5)
    cluster.submit("waiting", "q", 1, priority=3)
    cluster.edit(name, priority=priority)
    cluster.settle()
    assert cluster.running == {"waiting"}


@with_and_without_fair_sharing
@pytest.mark.parametrize(
    ("policy", "priority", "reclaims"),
    [
        ("Never", 9, False),
        ("LowerPriority", 5, False),
        ("LowerPriority", 6, True),
        ("Any", 0, True),
    ],
)
def test_reclaim_within_cohort(settings, policy, priority, reclaims):
    owner = queue("owner", 2, "all", preemption=Preemption(reclaim=policy))
    cluster = Cluster(owner, queue("other", 2, "all"), settings=settings)
    cluster.submit("own", "other", 2, priority=5)
    cluster.submit("borrowed", "other", 2, priority=5)
    cluster.submit("job", "owner", 2, priority=priority)
    assert cluster.running == {"own", "job" if reclaims else "borrowed"}
    assert reasons(cluster) == [PreemptionReason.RECLAMATION] * reclaims


@pytest.mark.parametrize(
    ("policy", "threshold", "preempts"),
    [
        ("Never", None, False),
        ("LowerPriority", None, True),
        ("LowerPriority", 5, True),
        ("LowerPriority", 4, False),
    ],
)
def test_borrow_within_cohort(policy, threshold, preempts):
    preemption = Preemption("Never", "Any", policy, threshold)
    cluster = Cluster(cohort("all", 4), queue("a", 0, "all", preemption=preemption))
    cluster.apply(queue("b", 0, "all"))
    cluster.submit("low", "b", 4, priority=5)
    cluster.submit("high", "a", 4, priority=9)
    assert reasons(cluster) == [PreemptionReason.WHILE_BORROWING] * preempts


def test_a_borrower_reclaims_its_own_cohorts_quota_from_outsiders():
    cluster = Cluster(
        cohort("ours", 4, "root"),
        queue("a", 0, "ours", preemption=RECLAIM),
        queue("outsider", 0, "root"),
    )
    cluster.submit("theirs", "outsider", 4, priority=9)
    cluster.submit("job", "a", 4)
    (preemption,) = (decision for decision in cluster.decisions if isinstance(decision, Preempt))
    assert (preemption.preemptor, preemption.cluster_queue) == (key("job"), "outsider")
    assert preemption.message == (
        "Preempted to accommodate Workload team/job (UID: uid-2) due to reclamation within the"
        " cohort; preemptor path: /root/ours/a; preemptee path: /root/outsider"
    )


def test_work_in_a_stopped_queue_is_left_to_finish():
    borrower = queue("b", 0, "all")
    cluster = Cluster(queue("a", 2, "all", preemption=RECLAIM), borrower)
    cluster.submit("borrowed", "b", 2)
    cluster.apply(replace(borrower, inactive=Inactive("Stopped", "it is stopped")))
    cluster.submit("job", "a", 2)
    assert cluster.running == {"borrowed"}


@pytest.mark.parametrize("strict", [False, True])
def test_quota_passes_only_once_released_and_then_to_the_preemptor(strict):
    cluster = full_queue(strict_fifo=strict)
    cluster.submit("high", "q", 4, priority=5)
    assert cluster.reason("high") is WaitReason.PREEMPTING
    assert cluster.engine.cluster_queue_status("q").usage == {("default", "gpu"): 4}
    cluster.stop("a")
    cluster.submit("small", "q", 1, priority=5)
    assert cluster.running == set()
    cluster.stop("b")
    cluster.settle()
    assert (cluster.running, cluster.preempted) == ({"high"}, ["b", "a"])


def test_a_higher_priority_takes_over_a_preemption_under_way():
    cluster = full_queue()
    cluster.submit("high", "q", 4, priority=5)
    cluster.submit("higher", "q", 4, priority=9)
    cluster.slow_pods = False
    cluster.settle()
    assert (cluster.admitted, cluster.preempted) == (["a", "b", "higher"], ["b", "a"])


def test_victims_return_when_their_preemptor_is_deleted():
    cluster = full_queue()
    cluster.submit("high", "q", 4, priority=5)
    cluster.stop("a")
    cluster.finish("high")
    assert cluster.running == {"a"}


def test_a_preemptor_does_not_wait_for_a_stuck_victim_when_other_quota_is_freed():
    cluster = full_queue()
    cluster.submit("high", "q", 2, priority=5)
    cluster.finish("a")
    assert (cluster.running, cluster.stopping) == ({"high"}, ["b"])


def test_an_eviction_under_way_is_waited_for_rather_than_adding_another():
    cluster = full_queue()
    cluster.edit("a", evicted=True)
    cluster.submit("high", "q", 2, priority=5)
    assert (cluster.preempted, cluster.reason("high")) == ([], WaitReason.PREEMPTING)


def test_a_preemption_whose_write_failed_is_decided_again():
    cluster = full_queue()
    cluster.add("high", "q", 2, priority=5)
    for _ in range(5):
        decisions = cluster.engine.cycle(cluster.now).decisions
        assert [d.key.name for d in decisions if isinstance(d, Preempt)] == ["b"]
        cluster.engine.undo_decision(key("b"))


def test_a_closed_gate_reports_the_cost_and_evicts_nobody_until_it_opens():
    cluster = full_queue()
    cluster.submit("high", "q", 3, priority=5, may_preempt=False)
    assert (cluster.preempted, cluster.reason("high")) == ([], WaitReason.PREEMPTION_GATED)
    assert cluster.waits["high"].cost == PreemptionCost(2, 2, 0, {("default", "gpu"): 4})
    cluster.edit("high", may_preempt=True)
    cluster.settle()
    assert cluster.preempted == ["b", "a"]


def test_a_closed_gate_does_not_keep_a_job_from_free_quota():
    cluster = full_queue()
    cluster.submit("high", "q", 2, priority=5, may_preempt=False)
    cluster.finish("a")
    assert cluster.running == {"b", "high"}


def test_partial_admission_preempts_for_as_many_pods_as_policy_allows():
    cluster = Cluster(queue("q", 6, preemption=BY_PRIORITY))
    cluster.submit("top", "q", 2, priority=9)
    cluster.submit("low", "q", 3)
    cluster.submit("job", "q", pod_sets=[PodSet("main", 6, {"gpu": 1}, min_count=1)], priority=5)
    assert cluster.workloads["job"].admission.pod_sets[0].count == 4


@with_and_without_fair_sharing
def test_two_queues_that_reclaim_at_once_do_not_overbook_the_cohort(settings):
    queues = [queue(name, 2, "all", preemption=RECLAIM) for name in "abc"]
    cluster = Cluster(*queues, settings=settings, seed=1)
    cluster.submit("a1", "a", 3)
    cluster.submit("a2", "a", 3)
    cluster.add("b1", "b", 2)
    cluster.submit("c1", "c", 2)
    assert (cluster.running, cluster.preempted) == ({"b1", "c1"}, ["a2", "a1"])


def test_one_eviction_and_borrowing_is_preferred_to_two_evictions():
    cluster = Cluster(queue("a", 4, "all", preemption=BY_PRIORITY), queue("b", 2, "all"))
    for name in ("first", "second", "third"):
        cluster.submit(name, "a", 2)
    cluster.submit("high", "a", 2, priority=1)
    assert cluster.preempted == ["third"]


@with_and_without_fair_sharing
def test_a_large_job_is_not_starved_by_a_stream_of_small_preemptors(settings):
    busy = queue("busy", 0, "all", preemption=Preemption("LowerPriority", "Any", "LowerPriority"))
    cluster = Cluster(queue("owner", 4, "all", preemption=RECLAIM), busy, settings=settings)
    cluster.slow_pods = True
    for index in range(4):
        cluster.submit(f"small-{index}", "busy", 1)
    cluster.submit("large", "owner", 4)
    for index in range(4):
        cluster.stop(cluster.stopping[0])
        cluster.submit(f"urgent-{index}", "busy", 1, priority=10 + index)
    assert cluster.running == {"large"}
