"""Each promise of admission holds in a scenario aimed at it, and its check notices a break."""

from math import inf

import pytest

from dispatcher.multicluster.forecast import source
from dispatcher.scheduler.fleet.holds import Hold
from dispatcher.scheduler.objects.admitter import Admitter
from dispatcher.scheduler.objects.read import placements
from dispatcher.scheduler.preemption import plans
from dispatcher.scheduler.preemption.dry_run import DryRun
from tests.simulation.busy import Busy
from tests.simulation.room_invariants import (
    NO_IDLE_ROOM,
    NO_STARVATION,
    NO_VICTIM_IN_VAIN,
    TRUE_CHARGE,
)
from tests.simulation.runner import failures_in
from tests.simulation.scenario import Fault, JobPlan, Scenario, WorkerPlan, generate, is_busy

SEEDS = range(2)
ONE_POOL = Admitter, "_with_placement", lambda _self, entry, *_: entry
"""Has the manager admit by quota alone."""
FIRST_CHARGE = placements, "_charge", lambda assigned, *_: assigned


def gang(name, pods, seconds, at=0.0, **fields):
    return JobPlan(
        name, parallelism=pods, completions=pods, seconds=seconds, submit_at=at, **fields
    )


def fleet(quotas, plan, *jobs, faults=()):
    workers = tuple(WorkerPlan(f"w{number}", cpus) for number, cpus in enumerate(quotas, 1))
    return Scenario(jobs, workers, faults, manager_quota=sum(plan.teams.values()), busy=plan)


def assert_holds_on(scenario):
    assert [str(failure) for failure in failures_in(SEEDS, scenario)] == []


@pytest.fixture
def check(monkeypatch):
    def run(invariant, detail, scenario, broken):
        assert_holds_on(scenario)
        monkeypatch.setattr(*broken)
        failure = next(failures_in(SEEDS, scenario), None)
        assert failure is not None
        assert (failure.invariant, detail in failure.detail) == (invariant, True), failure

    return run


def test_nobody_is_preempted_without_a_plan(check):
    borrowers = (gang(name, 2, 30) for name in "abcd")
    teams = Busy({"queue": 4, "second": 4}, preempts=True)
    scenario = fleet((4, 4), teams, *borrowers, gang("e", 4, 5, at=8, team="second"))
    check(NO_VICTIM_IN_VAIN, "with no plan", scenario, ONE_POOL)


def test_nobody_is_preempted_for_a_job_that_would_still_lack_room(check):
    jobs = gang("a", 2, 30, priority=2), gang("b", 2, 30), gang("c", 4, 5, at=8, priority=1)
    scenario = fleet((4,), Busy(preempts=True), *jobs)
    check(NO_VICTIM_IN_VAIN, "has not started", scenario, (plans._Room, "fits", lambda *_: True))


def test_no_victim_could_be_spared(check):
    jobs = gang("a", 1, 30), gang("b", 3, 30, priority=1), gang("c", 3, 5, at=8, priority=2)
    scenario = fleet((4,), Busy(preempts=True), *jobs)
    keep_all = DryRun, "_spare_needless", lambda _: None
    check(NO_VICTIM_IN_VAIN, "fitted beside job a", scenario, keep_all)


@pytest.mark.parametrize(
    "faults", [(), (Fault("crash", "pod started", {"where": "manager", "seconds": 7}),)]
)
def test_a_job_that_waits_for_room_keeps_no_other_from_starting(check, faults):
    jobs = gang("a", 4, 60), gang("b", 4, 5, at=2), gang("c", 1, 5, at=10)
    check(NO_IDLE_ROOM, "job c waits", fleet((4, 2, 2), Busy(), *jobs, faults=faults), ONE_POOL)


def test_room_is_collected_for_the_head_of_the_line(check):
    jobs = gang("a", 2, 30), gang("b", 4, 5, at=2), gang("c", 2, 60, at=8)
    no_hold = Hold, "lets_pass", lambda *_: True
    check(NO_STARVATION, "that job b could collect", fleet((4,), Busy(), *jobs), no_hold)


def test_a_job_that_ends_in_time_is_backfilled(check):
    jobs = (
        gang("a", 2, 40, time_limit=60),
        gang("b", 4, 5, at=2),
        gang("c", 2, 5, at=8, time_limit=10),
    )
    no_limits = source, "time_limit_of", lambda _: inf
    check(NO_STARVATION, "job c is not backfilled", fleet((4,), Busy(), *jobs), no_limits)


def test_strict_order_holds_across_workers_although_quota_is_ample(check):
    jobs = gang("a", 4, 30), gang("b", 4, 5, at=2), gang("c", 1, 5, at=10)
    scenario = fleet((4, 2), Busy({"queue": 100}, strict_fifo=True), *jobs)
    check(NO_STARVATION, "job c passes job b", scenario, ONE_POOL)


def test_a_team_gets_its_share_back(check):
    teams = Busy({"queue": 2, "second": 2}, preempts=True)
    scenario = fleet((4,), teams, gang("a", 4, 30), gang("b", 2, 5, at=4, team="second"))
    check(NO_STARVATION, "has a right to", scenario, (plans.Planner, "find", lambda _: None))


def test_a_job_is_charged_for_the_pods_that_its_worker_admitted(check):
    scenario = fleet((2,), Busy(hidden="w1"), gang("a", 4, 20, min_parallelism=2))
    check(TRUE_CHARGE, "charged 4 CPUs, and runs 2", scenario, FIRST_CHARGE)


def test_a_job_is_charged_for_what_its_worker_adds(check):
    scenario = fleet((4,), Busy(overhead_on="w1"), gang("a", 2, 20, sandboxed=True))
    unaware = "dispatcher.multicluster.placement.winners_charge._larger", lambda *_: {}
    check(TRUE_CHARGE, "charged 2 CPUs, and runs 4", scenario, unaware)


def test_the_busy_seeds_draw_every_feature():
    drawn = [generate(seed) for seed in range(1000) if is_busy(seed)]
    for feature in ("preempts", "fair_sharing", "strict_fifo", "tenants", "hidden", "overhead_on"):
        assert {bool(getattr(each.busy, feature)) for each in drawn} == {True, False}, feature
    for feature in ("priority", "time_limit", "min_parallelism", "sandboxed"):
        assert any(getattr(job, feature) for each in drawn for job in each.jobs), feature
