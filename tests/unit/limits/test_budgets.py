import random

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.budgets import describe, read_terms
from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.placement import Placement, Winner, write_placement
from dispatcher.api.reasons import Code, causes_of
from dispatcher.api.workloads import is_evicted
from dispatcher.limits.default_limit import decide_default_limit
from dispatcher.limits.runs import TimeLimit, time_limit
from kfleet.sandbox.manifests import build
from tests.unit.limits.world import HOUR, NAMESPACE, Limited

PREEMPTING = {"withinClusterQueue": "LowerPriority"}


def test_a_burst_is_admitted_only_as_far_as_its_time_limits_fit():
    world = Limited()
    world.budget("10h")
    for name in "abcdef":
        world.job(name, cpus=2, hours=2)
    assert world.running() == {"a", "b"}
    assert world.causes("c") == world.causes("f") == [Code.BUDGET_COMMITTED]
    assert "until 2030-02-01T00:00:00Z" in world.reason("c")
    assert world.status()["committed"] == {"cpu": 8}


def test_a_job_that_ends_early_gives_back_the_rest_of_its_limit():
    world = Limited()
    world.budget("10h")
    world.job("a", hours=8)
    world.job("b", hours=8)
    assert world.running() == {"a"}
    world.now += HOUR
    world.finish("a")
    assert world.running() == {"b"}
    assert world.status()["used"] == {"cpu": 1}


def test_a_spent_budget_stops_new_jobs_until_it_is_raised_or_renewed():
    world = Limited()
    world.budget("1h")
    world.job("a")
    assert world.running() == {"a"}
    world.now += HOUR
    world.finish("a")
    world.job("b")
    world.job("c")
    assert world.causes("b") == [Code.BUDGET_SPENT]
    world.budget("2h")
    assert world.running() == {"b"}
    world.now += HOUR
    world.finish("b")
    assert world.causes("c") == [Code.BUDGET_SPENT]
    world.now = parse_time("2030-02-01T00:00:00Z")
    assert world.status()["used"] == {}
    assert world.running() == {"c"}


def test_a_limit_that_reaches_into_the_next_period_counts_whole_and_its_use_is_split():
    world = Limited()
    world.now = parse_time("2030-01-31T23:00:00Z")
    world.budget("10h")
    world.job("a", hours=8)
    world.job("b", hours=8)
    assert world.running() == {"a"}
    world.now += 3 * HOUR
    status = world.status()
    assert (status["used"], status["committed"]) == ({"cpu": 2}, {"cpu": 5})
    assert status["periodStart"] == "2030-02-01T00:00:00Z"


@pytest.mark.parametrize(
    ("hours", "code"), [(11, Code.EXCEEDS_BUDGET), (None, Code.BUDGET_NEEDS_LIMIT)]
)
def test_a_job_that_can_never_fit_says_so_and_blocks_no_other(hours, code):
    world = Limited(queueingStrategy="StrictFIFO")
    world.budget("10h")
    world.job("large", hours=hours)
    world.job("small")
    assert world.running() == {"small"}
    assert world.causes("large") == [code]


def test_a_job_that_uses_nothing_of_what_is_limited_runs_on_a_spent_budget():
    world = Limited()
    world.budget(resources={"nvidia.com/gpu": "0h"})
    world.job("a")
    assert world.running() == {"a"}


def test_a_job_that_its_budget_refuses_preempts_nobody():
    world = Limited(1, preemption=PREEMPTING)
    world.budget("3h")
    world.job("low", hours=2)
    world.settle()
    world.job("high", hours=2, priority=9)
    assert world.causes("high") == [Code.BUDGET_COMMITTED]
    assert not is_evicted(world.get("low"))


def test_a_new_budget_counts_the_jobs_of_its_period_that_are_still_there():
    world = Limited()
    world.job("done", cpus=2)
    world.job("running", hours=None)
    world.settle()
    world.now += HOUR
    world.finish("done")
    world.budget("10h")
    assert world.status()["used"]["cpu"] == pytest.approx(3, abs=0.001)


def test_the_events_come_once_at_four_fifths_and_once_at_the_whole():
    world = Limited()
    world.budget("10h")
    world.job("a", hours=10)
    world.settle()
    seen = []
    for _ in range(11):
        world.now += HOUR
        world.save()
        seen.append(len(world.events))
    assert world.events == ["BudgetNearlySpent", "BudgetSpent"]
    assert seen == [0] * 7 + [1, 1, 2, 2]


def test_an_idle_budget_is_not_written_again():
    world = Limited()
    world.budget()
    assert world.save()
    world.now += HOUR
    assert world.save() == []


@pytest.mark.parametrize("seed", range(60))
def test_no_order_of_jobs_saves_and_restarts_overshoots_or_miscounts(seed):
    chance, world = random.Random(seed), Limited(quota=random.Random(seed).choice((4, 100)))
    limit = chance.choice((5, 20, 60))
    world.budget(f"{limit}h")
    jobs, started, used = {}, {}, 0.0
    for step in range(60):
        match chance.choice(("submit", "submit", "time", "time", "end", "save", "lost", "restart")):
            case "submit":
                jobs[f"j{step}"] = chance.choice((1, 2)), chance.choice((1, 2, 4))
                world.job(f"j{step}", *jobs[f"j{step}"])
            case "time":
                ends = [start + jobs[name][1] * HOUR for name, start in started.items()]
                passed = min([chance.randint(1, HOUR), *(end - world.now for end in ends)])
                used += sum(jobs[name][0] for name in started) * passed / HOUR
                world.now += passed
            case "end" if started:
                name = chance.choice(sorted(started))
                del started[name]
                world.finish(name)
                if chance.random() < 0.5:
                    world.delete(name)
                    world.save()
            case "save" | "lost" as kind:
                world.save(lands=kind == "save")
            case "restart":
                world.restart()
        for name, start in list(started.items()):
            if world.now >= start + jobs[name][1] * HOUR:
                del started[name]
                world.finish(name)
        started = {name: started.get(name, world.now) for name in world.running()}
        ahead = sum(
            jobs[name][0] * (start + jobs[name][1] * HOUR - world.now) / HOUR
            for name, start in started.items()
        )
        assert used + ahead <= limit + 1e-6
        free = world.admitter.engine.cluster_queue_status("main").usage
        if sum(free.values()) <= 2000:
            for key in world.admitter.engine.pending("main"):
                cpus, hours = jobs[key.name]
                assert used + ahead + cpus * hours > limit - 0.01, "a job that fits is waiting"
    assert world.status()["used"].get("cpu", 0) == pytest.approx(used, abs=0.01)


def priced(world, worker, prices):
    cluster = build(kinds.MULTIKUEUE_CLUSTER, worker)
    cluster["metadata"]["annotations"] = {keys.PRICES: prices}
    world.put(kinds.MULTIKUEUE_CLUSTER, cluster)


def barred(world, name, worker):
    reason = world.ledger.why_barred(world.get(name), worker, world.now, racing=True)
    return [cause.code for cause in causes_of(reason)]


def test_money_is_spent_only_on_workers_with_prices_and_from_the_selection_of_the_winner():
    world = Limited()
    priced(world, "cloud", "cpu=3")
    world.budget(resources={}, cost=10)
    world.job("a", hours=2)
    world.job("b", hours=2)
    assert barred(world, "a", "cloud") == barred(world, "b", "cloud") == []
    world.ledger.select(world.get("a"), "cloud", world.now)
    assert barred(world, "b", "cloud") == [Code.BUDGET_COMMITTED]
    assert barred(world, "b", "on-prem") == barred(world, "a", "cloud") == []
    placed = world.get("a")
    write_placement(placed, Placement(winner=Winner("cloud", "uid", world.now)), world.now)
    world.put(kinds.WORKLOAD, placed)
    world.now += HOUR
    status = world.status()
    assert status["used"] == status["committed"] == {"cpu": 1, "cost": 3}


def test_a_worker_whose_prices_cannot_be_read_takes_no_job_under_a_budget_for_money():
    world = Limited()
    priced(world, "cloud", "cpu=$3")
    world.budget(resources={}, cost=10)
    world.job("a")
    assert barred(world, "a", "cloud") == [Code.BUDGET_NEEDS_PRICES]


def test_a_long_grace_period_counts_as_part_of_the_time_limit():
    world = Limited()
    world.job("a", pod={"terminationGracePeriodSeconds": 630})
    assert time_limit(world.view, world.get("a")).seconds(1) == HOUR + 600


def test_each_wave_of_an_arrays_tasks_counts_and_finished_tasks_do_not():
    assert TimeLimit(per_task=10, tasks=10, tasks_left=10).seconds(4) == 30
    assert TimeLimit(per_task=10, tasks=10, tasks_left=2).seconds(4, elapsed=5) == 15
    assert TimeLimit(whole=25, per_task=10, tasks=10, tasks_left=10).seconds(4) == 25


@pytest.mark.parametrize(("month", "used"), [("01", 9.5), ("02", 1)])
def test_the_total_is_raised_once_to_what_the_archive_has_recorded_in_the_period(month, used):
    world = Limited()
    world.budget("10h")
    world.job("a")
    world.running()
    world.now += HOUR
    world.finish("a")
    recorded = {"periodStart": f"2030-{month}-01T00:00:00Z", "used": {"cpu": 9.5}}
    world.edit("b", kinds.BUDGET, status={"recorded": recorded})
    assert world.status()["used"] == {"cpu": used}
    world.now += HOUR
    assert world.save() == []
    world.job("c")
    assert world.running() == ({"c"} if used == 1 else set())


def test_a_chunk_counts_one_task_for_each_pod_and_what_its_array_has_left():
    world = Limited()
    world.job("a", hours=None)
    tasks = {"template": {"spec": {"activeDeadlineSeconds": 600}}, "backoffLimitPerIndex": 0}
    world.edit("a", kinds.JOB, spec=tasks | {"completions": 1000})
    assert time_limit(world.view, world.get("a")).seconds(10) == 100 * 600
    chunk = {"labels": {keys.ARRAY_UID: "uid"}, "creationTimestamp": format_time(world.now)}
    world.edit("a", metadata=chunk)
    assert time_limit(world.view, world.get("a")).seconds(10) == 600
    started = {"startTime": format_time(world.now - 900)}
    world.edit("a", kinds.JOB, spec={"activeDeadlineSeconds": 1000}, status=started)
    assert time_limit(world.view, world.get("a")).seconds(10) == 100


def test_a_job_that_waited_before_the_budget_existed_gets_its_limit_on_top_of_earlier_runs():
    world = Limited()
    world.job("a", hours=None)
    world.edit("a", kinds.JOB, spec={"suspend": True})
    world.edit("a", status={"accumulatedPastExecutionTimeSeconds": 100})
    assert decide_default_limit(world.view, (NAMESPACE, "a")) == []
    world.budget(defaultTimeLimit="1h")
    write, _ = decide_default_limit(world.view, (NAMESPACE, "a"))
    assert write.patch["metadata"]["labels"] == {keys.MAX_EXECUTION_SECONDS: "3700"}


@pytest.mark.parametrize(
    ("period", "now", "start", "end"),
    [
        ("Month", "2030-12-31T23:59:59Z", "2030-12-01", "2031-01-01"),
        ("Month", "2032-02-29T12:00:00Z", "2032-02-01", "2032-03-01"),
        ("Quarter", "2030-06-30T23:59:59Z", "2030-04-01", "2030-07-01"),
        ("Quarter", "2030-10-01T00:00:00Z", "2030-10-01", "2031-01-01"),
    ],
)
def test_periods_follow_the_calendar(period, now, start, end):
    terms = read_terms(build(kinds.BUDGET, "b", spec={"team": "t", "cost": 1, "period": period}))
    assert [format_time(t)[:10] for t in terms.period_at(parse_time(now))] == [start, end]


def test_amounts_are_described_in_a_unit_that_shows_them():
    assert describe("nvidia.com/gpu", 1 / 120, 1 / 60) == "0.5 of 1 nvidia.com/gpu-minutes"
    assert describe("cpu", 0, 50_000) == "0 of 50,000 CPU-hours"
    assert describe("cost", 0.5) == "0.5 in cost"
