"""Start estimates: their values, what they depend on, and their cost."""

import gc
import random

import pytest

from dispatcher.api.reasons import Code, find_cause
from dispatcher.api.reports.estimates import DependsOn
from dispatcher.scheduler.estimates import replay, snapshot
from dispatcher.scheduler.estimates.model import Trial
from tests.unit.scheduler.cluster import BY_PRIORITY, key, queue
from tests.unit.scheduler.estimates.fleet import START, Fleet, random_fleet


def starts(fleet):
    return {name: (e.at - START, e.worker) for name, e in fleet.estimates().items() if e.at}


def causes(fleet):
    return {name: estimate.depends_on for name, estimate in fleet.estimates().items()}


def trial_of(fleet, *args, **fields):
    workload = fleet.new("trial", *args, **fields)
    trial = Trial(workload, lambda charged: fleet.options(workload.key, charged, fleet.now))
    computation = fleet.engine.replay(fleet.now, fleet.run_time, trial)
    for _ in computation.run():
        pass
    return computation.estimates[workload.key]


def collecting():
    """A large job collects room on the only worker, of which a quarter is free."""
    fleet = Fleet({"w": 4}, queue("a", 100))
    fleet.submit("short", 1, 100)
    fleet.submit("long", 2, 500)
    fleet.submit("large", 4, 1000)
    fleet.submit("small", 1, 900)
    return fleet


def test_a_large_job_starts_when_its_worker_is_empty_and_a_long_small_one_after_it():
    fleet = collecting()
    assert starts(fleet) == {"large": (500, "w"), "small": (1500, "w")}
    assert fleet.engine.estimate_starts(fleet.now)[key("large")].at == START + 500


def test_a_job_that_ends_before_the_held_room_is_needed_is_backfilled():
    fleet = collecting()
    fleet.submit("brief", 2, 300)
    assert starts(fleet)["brief"] == (100, "w")
    assert starts(fleet)["large"] == (500, "w")


def test_the_reason_names_a_hold_that_is_not_stored_yet_and_each_worker_says_what_it_lacks():
    fleet = Fleet({"w": 4, "x": 4}, queue("a", 100))
    fleet.submit("first", 3, 100)
    fleet.submit("second", 2, 500)
    fleet.submit("large", 4, 1000)
    assert fleet.engine.explain(key("large")).worker == ""
    wait = fleet.estimates()["large"].wait
    assert find_cause(wait.message, Code.COLLECTING).values == ("w",)
    assert fleet.engine.missing_room(key("large"), {"w": key("large")}, fleet.now) == {
        "x": "needs 2 more gpu in flavor default",
        "w": "needs 3 more gpu in flavor default",
    }
    assert collecting().engine.missing_room(key("small"), {"w": key("large")}, START) == {
        "w": "its room is held for a job ahead of this one"
    }


def test_a_team_waits_for_the_quota_that_it_can_borrow_although_a_worker_has_room():
    fleet = Fleet({"w": 16}, queue("a", 2, "all"), queue("b", 2, "all"))
    fleet.submit("own", 2, 700)
    fleet.submit("lender", 2, 300, "b")
    fleet.submit("borrower", 2, 50)
    assert starts(fleet) == {"borrower": (300, "w")}


def test_a_local_queue_is_estimated_by_quota_alone():
    fleet = Fleet({}, queue("a", 4))
    for name, limit in (("one", 100), ("two", 200), ("three", 300)):
        fleet.submit(name, 3, limit)
    assert starts(fleet) == {"two": (100, ""), "three": (300, "")}


def test_a_preemptor_starts_when_the_minimum_run_time_of_its_victim_ends():
    fleet = Fleet({"w": 4}, queue("a", 4, preemption=BY_PRIORITY, min_run_time=60))
    fleet.submit("victim", 4)
    fleet.submit("urgent", 4, 10, priority=9)
    assert starts(fleet) == {"urgent": (60, "w")}


def test_a_job_that_has_outrun_its_limit_is_taken_to_end_now():
    fleet = Fleet({"w": 4}, queue("a", 4))
    fleet.submit("late", 4, 100)
    fleet.submit("next", 4)
    fleet.now += 130
    assert starts(fleet) == {"next": (130, "w")}


@pytest.mark.parametrize("limit", [float("inf"), 2.0**62])
def test_a_start_behind_a_job_without_a_usable_limit_depends_on_that_job(limit):
    fleet = Fleet({"w": 4}, queue("a", 4))
    fleet.submit("endless", 3, limit)
    fleet.submit("waits", 2, 10)
    fleet.submit("huge", 5, 10)
    assert causes(fleet) == {"waits": DependsOn.NO_TIME_LIMIT, "huge": DependsOn.CHANGE}


def test_a_job_behind_a_strict_head_that_never_fits_depends_on_the_line():
    fleet = Fleet({}, queue("a", 4, strict_fifo=True))
    fleet.submit("huge", 5, 10)
    fleet.submit("behind", 1, 10)
    assert causes(fleet) == {"huge": DependsOn.CHANGE, "behind": DependsOn.LINE}


def test_tenants_are_not_expected_to_leave_but_the_managers_jobs_beside_them_are():
    fleet = Fleet({"w": 4}, queue("a", 100), tenants={"w": 2})
    fleet.submit("ours", 2, 100)
    fleet.submit("fits", 2, 100)
    fleet.submit("blocked", 3, 100)
    assert starts(fleet) == {"fits": (100, "w")}
    assert causes(fleet)["blocked"] is DependsOn.TENANTS


def test_with_hidden_room_only_the_time_of_the_quota_is_known():
    fleet = Fleet({"w": None}, queue("a", 4))
    fleet.submit("racing", 4, 100)
    fleet.submit("next", 4, 100)
    estimate = fleet.estimates()["next"]
    assert (estimate.at, estimate.depends_on) == (None, DependsOn.HIDDEN_ROOM)
    assert estimate.quota_at == START + 100


def test_a_job_on_an_unreachable_worker_is_not_expected_to_end():
    fleet = Fleet({"w": 4}, queue("a", 4))
    fleet.submit("lost", 4, 100)
    fleet.submit("next", 4, 100)
    fleet.unreachable.add("w")
    fleet.settle()
    assert causes(fleet) == {"next": DependsOn.LOST_WORKER}


def test_a_trial_joins_the_line_by_its_priority_and_leaves_no_trace():
    fleet = collecting()
    assert trial_of(fleet, 1, 50).at == START
    assert trial_of(fleet, 4, 50).at == START + 2400
    assert trial_of(fleet, 4, 50, priority=1).at == START + 500
    assert trial_of(fleet, 4, 50, "missing").depends_on is DependsOn.CHANGE
    assert set(fleet.estimates()) == {"large", "small"}


def test_the_queues_share_the_limit_and_a_trial_behind_it_is_too_far_back(monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_WAITING", 6)
    fleet = Fleet({}, queue("a", 1), queue("b", 1))
    for team, count in (("a", 20), ("b", 3)):
        for number in range(count):
            fleet.submit(f"{team}{number}", 1, 10, team)
    assert set(fleet.estimates()) == {"a1", "a2", "a3", "a4", "b1", "b2"}
    assert trial_of(fleet, 1, 10).depends_on is DependsOn.FAR_BACK
    assert trial_of(fleet, 1, 10, priority=1).at == START + 10
    assert trial_of(fleet, 1, 10, "b").at == START + 30


def test_jobs_that_the_budget_does_not_reach_are_too_far_back(monkeypatch):
    monkeypatch.setattr(replay, "MAX_STEPS", 2000)
    fleet = Fleet({"w": 1}, queue("a", 1))
    for number in range(100):
        fleet.submit(f"j{number}", 1, 10)
    estimates = fleet.estimates()
    assert estimates["j1"].at == START + 10
    assert estimates["j99"].depends_on is DependsOn.FAR_BACK


def test_ending_jobs_in_groups_keeps_the_estimates_close(monkeypatch):
    draw, fleet = random.Random(1), Fleet({"w": 16, "x": 16}, queue("a", 32))
    for number in range(300):
        fleet.add(f"j{number}", 1, draw.randint(100, 2000))
    fleet.settle()
    exact = starts(fleet)
    monkeypatch.setattr(replay, "EXACT_STEPS", 0)
    errors = [abs(at / exact[name][0] - 1) for name, (at, _) in starts(fleet).items()]
    assert len(errors) == 268
    assert 0 < max(errors) < 0.15


@pytest.mark.parametrize("seed", range(120))
def test_with_exact_limits_and_no_arrivals_the_engine_does_what_was_estimated(seed):
    fleet = random_fleet(seed)
    waiting = {key.name for key in fleet.workloads.keys() - fleet.runs.keys()}
    estimates = {name: (e.at, e.worker) for name, e in fleet.estimates().items()}
    fleet.starts.clear()
    fleet.run()
    assert estimates == {name: fleet.starts[name] for name in waiting}


@pytest.mark.parametrize("seed", range(20))
def test_estimating_changes_no_decision_even_if_the_engine_goes_on_meanwhile(seed):
    asked, left_alone = random_fleet(seed), random_fleet(seed)
    expected = asked.engine.estimate_starts(asked.now)
    for waiting in expected:
        asked.engine.missing_room(waiting, {}, asked.now)
    computation = asked.engine.replay(asked.now)
    for fleet in (asked, left_alone):
        fleet.run()
    for _ in computation.run():
        pass
    assert asked.decisions == left_alone.decisions
    assert computation.estimates == expected


def test_an_estimate_leaves_no_reference_cycles():
    fleet = random_fleet(5)
    gc.collect()
    gc.disable()
    try:
        assert fleet.estimates()
        assert gc.collect() == 0
    finally:
        gc.enable()
