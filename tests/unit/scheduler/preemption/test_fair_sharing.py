from collections import Counter

import pytest

from dispatcher.api.formats.quantity import MAX_AMOUNT
from dispatcher.scheduler.model import (
    LocalQueue,
    Preemption,
    Settings,
    UsageHistory,
    UsageSettings,
)
from tests.unit.scheduler.cluster import FAIR, RECLAIM, Cluster, cohort, group, key, queue

HALF_LIFE = 600
BY_USAGE = Settings(usage=UsageSettings(HALF_LIFE, sampling_interval=60))


def shared(gpus, settings=FAIR, preemption=RECLAIM, **weights):
    queues = [queue(n, 0, "all", preemption=preemption, weight=w) for n, w in weights.items()]
    return Cluster(cohort("all", gpus), *queues, settings=settings)


def flood(cluster, *queues, jobs=12):
    for name in queues:
        for index in range(jobs):
            cluster.add(f"{name}-{index}", name, 1)
        cluster.settle()
    return Counter(cluster.workloads[name].local_queue for name in cluster.running)


def test_only_the_newest_small_job_makes_way_for_another_team():
    cluster = shared(100, blue=1, yellow=1)
    for gpus in (50, 30, 15):
        cluster.submit(f"blue-{gpus}", "blue", gpus)
    cluster.submit("yellow-20", "yellow", 20)
    assert cluster.preempted == ["blue-15"]
    shares = [cluster.engine.cluster_queue_status(n).weighted_share for n in ("blue", "yellow")]
    assert shares == [800, 200]


def test_a_request_that_would_only_reverse_the_unfairness_preempts_nothing():
    cluster = shared(100, blue=1, yellow=1)
    for gpus in (50, 30, 15):
        cluster.submit(f"blue-{gpus}", "blue", gpus)
    cluster.submit("yellow-95", "yellow", 95)
    assert cluster.preempted == []


@pytest.mark.parametrize(
    ("strategy", "preempted"),
    [("LessThanOrEqualToFinalShare", []), ("LessThanInitialShare", ["large"])],
)
def test_the_strategies_differ_over_a_victim_that_would_end_up_behind(strategy, preempted):
    cluster = shared(10, Settings((strategy,)), a=1, b=1)
    cluster.submit("large", "a", 8)
    cluster.submit("smaller", "b", 4)
    assert cluster.preempted == preempted


def test_shared_quota_is_divided_by_weight():
    assert flood(shared(12, a=1, b=2, c=3), "a", "b", "c") == {"a": 2, "b": 4, "c": 6}


def test_without_preemption_free_quota_goes_to_the_lowest_share():
    cluster = shared(8, preemption=Preemption(), a=1, b=3)
    for index in range(16):
        cluster.add(f"j{index}", "ab"[index // 8], 1)
    cluster.settle()
    for name in sorted(cluster.running):
        cluster.finish(name)
        cluster.submit(f"{name}-again", "ab"[int(name[1:]) // 8], 1)
    assert [cluster.engine.cluster_queue_status(name).reserving for name in "ab"] == [2, 6]


def test_shares_are_compared_between_subtrees_and_not_between_queues():
    homes = {"a1": "a", "a2": "a", "a3": "a", "b1": "b"}
    queues = [queue(name, 0, home, preemption=RECLAIM) for name, home in homes.items()]
    cohorts = cohort("root", 12), cohort("a", parent="root"), cohort("b", parent="root")
    cluster = Cluster(*cohorts, *queues, settings=FAIR)
    assert flood(cluster, *homes) == {"a1": 2, "a2": 2, "a3": 2, "b1": 6}
    assert cluster.engine.cohort_status("a").weighted_share == 500


def test_the_dominant_resource_sets_the_share():
    nothing = group(f={"cpu": 0, "gpu": 0})
    cluster = Cluster(cohort("all", group(f={"cpu": 100, "gpu": 8})), queue("a", nothing, "all"))
    cluster.submit("job", "a", requests={"cpu": 10, "gpu": 2})
    assert cluster.engine.cluster_queue_status("a").weighted_share == 250


def test_two_queues_of_weight_zero_settle():
    cluster = shared(8, a=0, b=0)
    assert flood(cluster, "a", "b") == {"a": 4, "b": 4}
    assert len(cluster.preempted) == 4
    assert cluster.engine.cluster_queue_status("a").weighted_share == MAX_AMOUNT


def test_nominal_quota_is_reclaimed_from_a_borrower_of_any_weight():
    queues = queue("owner", 4, "all", preemption=RECLAIM), queue("heavy", 0, "all", weight=9999999)
    assert flood(Cluster(*queues, settings=FAIR), "heavy", "owner") == {"owner": 4}


def test_evictions_in_and_across_queues_stop_at_equal_shares():
    cluster = shared(9, preemption=Preemption("LowerPriority", "Any"), a=1, b=1, c=1)
    for priority in range(4):
        for name in "abc":
            for index in range(4):
                cluster.add(f"{name}-{priority}-{index}", name, 1, priority=priority)
            cluster.settle()
    assert Counter(name[:3] for name in cluster.running) == {"a-3": 3, "b-3": 3, "c-3": 3}


def teams(quota=4, settings=BY_USAGE, **local_queues):
    locals_ = [LocalQueue(key(name), "q", **fields) for name, fields in local_queues.items()]
    return Cluster(queue("q", quota, usage_based=True), *locals_, settings=settings)


def pass_time(cluster, seconds):
    for _ in range(seconds // 60):
        cluster.now += 60
        histories = cluster.engine.sample_usage(cluster.now)
    return histories


def test_the_team_that_used_less_goes_first_and_the_advantage_fades():
    cluster = teams(blue={}, yellow={})
    cluster.submit("blue-1", "blue", 4)
    pass_time(cluster, 3 * HALF_LIFE)
    cluster.submit("blue-2", "blue", 4, priority=9)
    cluster.submit("yellow-1", "yellow", 4)
    cluster.submit("yellow-2", "yellow", 4)
    assert cluster.running == {"blue-1"}
    cluster.finish("blue-1")
    assert cluster.running == {"yellow-1"}
    assert cluster.engine.pending("q") == [key("yellow-2"), key("blue-2")]
    pass_time(cluster, 2 * HALF_LIFE)
    cluster.finish("yellow-1")
    assert (cluster.running, cluster.preempted) == ({"blue-2"}, [])


def test_consumption_halves_in_a_half_life_and_then_stops_being_reported():
    cluster = teams(blue={"history": UsageHistory({"gpu": 8}, 1003.0)}, idle={})
    histories = pass_time(cluster, HALF_LIFE)
    assert histories == {key("blue"): UsageHistory({"gpu": pytest.approx(4)}, cluster.now)}
    assert pass_time(cluster, 20 * HALF_LIFE) == {}


def test_the_entry_penalty_shares_out_a_burst_between_two_samples():
    cluster = teams(6, blue={"weight": 2}, yellow={})
    for name in ("blue", "yellow"):
        for index in range(6):
            cluster.add(f"{name}-{index}", name, 1)
    cluster.settle()
    assert Counter(name[:-2] for name in cluster.running) == {"blue": 4, "yellow": 2}


def test_an_admission_that_was_never_written_costs_no_penalty():
    cluster = teams(blue={})
    cluster.add("job", "blue", 4)
    cluster.engine.cycle(cluster.now)
    cluster.engine.undo_decision(key("job"))
    assert cluster.engine.sample_usage(cluster.now)[key("blue")].consumed == {}


@pytest.mark.parametrize(("weights", "first"), [({}, "yellow"), ({"gpu": 10}, "blue")])
def test_saved_history_orders_queues_after_a_restart_by_resource_weights(weights, first):
    cluster = teams(
        settings=Settings(usage=UsageSettings(HALF_LIFE, 60, weights)),
        blue={"history": UsageHistory({"cpu": 5000}, 1000.0)},
        yellow={"history": UsageHistory({"gpu": 1}, 1000.0)},
    )
    cluster.add("blue", "blue", 4)
    cluster.submit("yellow", "yellow", 4)
    assert cluster.running == {first}
