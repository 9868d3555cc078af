from dataclasses import replace

import pytest

from dispatcher.scheduler.model import Quota, WaitReason
from dispatcher.scheduler.quota.tree import MAX_DEPTH
from tests.unit.scheduler.cluster import RECLAIM, Cluster, cohort, group, queue

GIB = 2**30


def fill(cluster, name, jobs=120, **fields):
    """Submits many jobs, by default of one GPU, and says how many run."""
    for index in range(jobs):
        cluster.add(f"{name}-{index}", name, 1, **fields)
    cluster.settle()
    return running_in(cluster, name)


def running_in(cluster, name):
    return cluster.engine.cluster_queue_status(name).reserving


def test_two_teams_borrow_give_back_and_overflow_to_spot():
    on_demand = {"cpu": Quota(10_000, 5000), "memory": Quota(10 * GIB, 15 * GIB)}
    quota = group(on_demand=on_demand, spot={"cpu": 0, "memory": 0})
    cluster = Cluster(queue("a", quota, "all"), queue("b", quota, "all"))
    job = {"pods": 3, "requests": {"cpu": 500, "memory": GIB // 2}}
    assert fill(cluster, "a", 30, **job) == 10
    status = cluster.engine.cluster_queue_status("a")
    assert status.usage == {("on_demand", "cpu"): 15_000, ("on_demand", "memory"): 15 * GIB}
    assert status.borrowed == {("on_demand", "cpu"): 5000, ("on_demand", "memory"): 5 * GIB}

    fill(cluster, "b", 30, **job, priority=1)
    for index in range(4):
        cluster.finish(f"a-{index}")
    assert cluster.engine.cluster_queue_status("a").borrowed == {}

    before = cluster.running
    cluster.apply(queue("spot", group(spot={"cpu": 40_000, "memory": 144 * GIB}), "all"))
    assert [cluster.flavor(name, "cpu") for name in cluster.running - before] == ["spot"] * 26


def test_a_borrowing_limit_of_zero_on_one_resource_stops_borrowing():
    def first(limit):
        return queue("a", group(f={"cpu": Quota(2000, limit), "memory": 4 * GIB}), "all")

    cluster = Cluster(first(0), queue("b", group(f={"cpu": 5000, "memory": 7 * GIB}), "all"))
    assert fill(cluster, "a", 5, requests={"cpu": 1000, "memory": GIB}) == 2
    cluster.apply(first(None))
    assert running_in(cluster, "a") == 5


def test_a_lending_limit_keeps_the_rest_for_the_owner():
    cluster = Cluster(queue("a", 2, "all"), queue("b", Quota(10, lending_limit=3), "all"))
    assert fill(cluster, "a") == 5
    assert fill(cluster, "b") == 7


@pytest.mark.parametrize(
    ("left", "right", "running"),
    [
        (Quota(2), Quota(4), 1 + 2 + 4 + 8 + 16),
        (Quota(2, borrowing_limit=5), Quota(4), 1 + 2 + 5),
        (Quota(2), Quota(4, lending_limit=3), 1 + 2 + 3 + 16),
    ],
)
def test_idle_quota_flows_up_and_across_within_the_limits_of_every_level(left, right, running):
    cohorts = cohort("root", 16), cohort("left", left, "root"), cohort("right", right, "root")
    cluster = Cluster(*cohorts, queue("a", 1, "left"), queue("b", 8, "right"))
    assert fill(cluster, "a") == running
    status = cluster.engine.cohort_status("left")
    assert status.usage == {("default", "gpu"): running}
    assert status.borrowed == {("default", "gpu"): running - 3}


def test_an_organisation_chart_guarantees_each_team_its_part():
    cluster = Cluster(
        cohort("research", parent="company"),
        cohort("product", parent="company"),
        queue("vision", 50, "research", preemption=RECLAIM),
        queue("speech", 30, "research", preemption=RECLAIM),
        queue("search", 20, "product", preemption=RECLAIM),
    )
    assert fill(cluster, "search") == 100
    assert fill(cluster, "speech") == 80  # what its department leaves idle is its own first
    fill(cluster, "vision")
    assert [running_in(cluster, name) for name in ("vision", "speech", "search")] == [50, 30, 20]


def test_work_within_nominal_quota_goes_before_borrowers_of_any_priority():
    cluster = Cluster(queue("a", 2, "all"), queue("b", 0, "all"))
    cluster.add("borrower", "b", 2, priority=9)
    cluster.submit("owner", "a", 2)
    assert cluster.running == {"owner"}


def test_a_strict_head_keeps_borrowers_off_the_quota_that_it_waits_for():
    cluster = Cluster(queue("a", 4, "all", strict_fifo=True), queue("b", 0, "all"))
    cluster.submit("first", "a", 2)
    cluster.submit("head", "a", 4)
    cluster.submit("borrower", "b", 1)
    assert cluster.running == {"first"}
    assert "kept for a Workload that is ahead" in cluster.waits["borrower"].message
    cluster.finish("head")
    assert cluster.running == {"first", "borrower"}


@pytest.mark.parametrize("lender", [queue("lender", 5, "all"), cohort("lender", 5, "all")])
def test_the_quota_of_a_deleted_lender_cannot_be_borrowed(lender):
    cluster = Cluster(queue("a", 1, "all"), lender)
    cluster.submit("before", "a", 2)
    cluster.engine.remove_cluster_queue("lender")
    cluster.engine.remove_cohort("lender")
    cluster.submit("after", "a", 1)
    assert cluster.running == {"before"}


def test_usage_moves_with_a_queue_to_its_new_cohort():
    moving = queue("a", 0, "old")
    cluster = Cluster(cohort("old", 4), cohort("new", 5), moving)
    cluster.apply(queue("b", 0, "old"), queue("c", 0, "new"))
    cluster.submit("job", "a", 4)
    cluster.apply(replace(moving, cohort="new"))
    assert (fill(cluster, "b"), fill(cluster, "c")) == (4, 1)


def test_a_cycle_of_cohorts_stops_only_its_own_queues_until_it_is_fixed():
    cluster = Cluster(cohort("x", parent="y"), queue("a", 2, "x"), queue("b", 1, "other"))
    cluster.submit("running", "a", 1)
    cluster.apply(cohort("y", parent="x"))
    cluster.submit("stuck", "a", 1)
    cluster.submit("elsewhere", "b", 1)
    assert cluster.running == {"running", "elsewhere"}
    assert cluster.reason("stuck") is WaitReason.QUEUE_INACTIVE
    assert "x -> y -> x" in cluster.engine.cluster_queue_status("a").inactive.message
    assert cluster.engine.cohort_status("y").inactive.reason == "CohortCycle"
    cluster.apply(cohort("y"))
    assert "stuck" in cluster.running


def test_a_tree_works_down_to_the_depth_limit_and_is_refused_below_it():
    chain = [cohort(f"c{level + 1}", 1, f"c{level}") for level in range(1, 2000)]
    cluster = Cluster(*chain, queue("a", 0, f"c{MAX_DEPTH}"), queue("b", 0, "c2000"))
    assert fill(cluster, "a") == MAX_DEPTH - 1
    assert cluster.engine.cluster_queue_status("b").inactive.reason == "CohortTooDeep"
