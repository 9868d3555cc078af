"""Budgets in the race. Each case is played with several timings."""

from dataclasses import replace

import pytest

from dispatcher.api.kinds import BUDGET
from dispatcher.limits.ledger import Ledger
from tests.simulation.arrays import ArrayPlan
from tests.simulation.budget_invariants import INVARIANT, NAME
from tests.simulation.budgets import BudgetPlan
from tests.simulation.runner import failures_in, play
from tests.simulation.scenario import Fault, JobPlan, Scenario, WorkerPlan

SEEDS = range(4)
BURST = tuple(JobPlan(name, seconds=12) for name in "abcd")


def played(scenario):
    for seed in SEEDS:
        world, failure = play(seed, scenario)
        assert failure is None, str(failure)
        yield world


def workers_used(world):
    return sorted(run.worker for job in world.referee.jobs.values() for run in job.runs if run.pods)


@pytest.mark.parametrize("in_money", [False, True])
@pytest.mark.parametrize("sees_queues", [False, True])
def test_a_burst_goes_to_the_worker_that_a_small_budget_does_not_cover(in_money, sees_queues):
    plan = BudgetPlan(1, 100, "w1", in_money)
    for world in played(Scenario(BURST, budget=plan, all_controllers=sees_queues)):
        assert workers_used(world).count("w2") >= 3


@pytest.mark.full
def test_a_spread_array_runs_to_its_end_in_chunks_that_fit_its_budget():
    array = JobPlan(parallelism=4, completions=6, seconds=8, indexed=True, array=ArrayPlan())
    for world in played(Scenario((array,), budget=BudgetPlan(2, 100))):
        used = world.manager.get(BUDGET, "", NAME)["status"]["used"]["cpu"] * 3600
        assert 6 * 8 <= used <= 6 * 14


def test_the_saved_total_is_what_ran_although_the_manager_crashes():
    crash = Fault("crash", "pod started", {"where": "manager", "seconds": 3.0}, delay=4.0)
    for world in played(Scenario(BURST, faults=(crash,), budget=BudgetPlan(2, 100))):
        used = world.manager.get(BUDGET, "", NAME)["status"]["used"]["cpu"] * 3600
        assert 4 * 12 <= used <= 4 * 17


def test_the_referee_notices_if_two_races_count_on_the_same_budget(monkeypatch):
    scenario = Scenario(BURST, (WorkerPlan("w1"),), budget=BudgetPlan(1, 100, "w1"))
    scenario = replace(scenario, watch_lags=(0.3,))
    assert list(failures_in(SEEDS, scenario)) == []
    monkeypatch.setattr(Ledger, "select", lambda *_: None)
    assert {failure.invariant for failure in failures_in(SEEDS, scenario)} == {INVARIANT}
