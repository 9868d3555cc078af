"""A job that lacks room is not tried while an earlier job that needs no more still waits."""

import random

import pytest

from dispatcher.scheduler.cycle import dispatching
from tests.unit.scheduler.cluster import RECLAIM
from tests.unit.scheduler.fleet.fleet import Fleet, team


def backlog(classes):
    """The team has ample quota, and the worker's jobs have no time limit, so nothing backfills."""
    fleet = Fleet({"w": 12}, team("a", 1000))
    fleet.fill("a", "w", *(f"running-{number}" for number in range(12)))
    for number in range(classes):
        fleet.add(f"waiting-{number}", "a", 3, limit=100 + number)
    fleet.settle()
    return fleet


def test_the_end_of_a_job_costs_the_same_however_many_classes_wait_for_room(monkeypatch):
    tried, nominate = [], dispatching.FleetNominator.nominate
    monkeypatch.setattr(
        dispatching.FleetNominator, "nominate", lambda self: tried.append(self) or nominate(self)
    )
    costs = []
    for classes in (40, 200):
        fleet = backlog(classes)
        tried.clear()
        fleet.finish("running-0", "running-1", "running-2")
        assert "waiting-0" in fleet.placed
        costs.append(len(tried))
    assert costs[0] == costs[1] < 10


def test_the_next_job_starts_when_the_one_that_it_waits_behind_is_deleted():
    fleet = backlog(40)
    for name in ("running-0", "running-1", "running-2", "waiting-0"):
        fleet.remove(name)
    fleet.settle()
    assert fleet.admitted[12:] == ["waiting-1"]


def test_the_first_jobs_of_many_queues_are_looked_up_over_several_cycles(monkeypatch):
    workers = {f"w{number}": 20 for number in range(100)}
    fleet = Fleet(workers, *(team(f"team-{number}", 1000) for number in range(8)))
    for number in range(100):
        fleet.add(f"running-{number}", "team-0", 19)
    fleet.settle()
    for number in range(8):
        fleet.add(f"waiting-{number}", f"team-{number}", 2 + number)
    fleet.settle()
    holds = {name: hold.place.entry for name, hold in fleet.forecast.holds.items()}
    asked, options, most = [], fleet.options, 0
    monkeypatch.setattr(fleet, "options", lambda *call: asked.append(call) or options(*call))

    fleet.forecast.options_changed()
    more = True
    while more:
        asked.clear()
        more = fleet.cycle().more
        most = max(most, len(asked))
    assert 0 < most <= 4
    assert len(holds) == 8
    assert {name: hold.place.entry for name, hold in fleet.forecast.holds.items()} == holds


def random_history(seed):
    rng = random.Random(seed)
    teams = (team(name, quota, preemption=RECLAIM) for name, quota in (("a", 30), ("b", 10)))
    fleet = Fleet({"w1": 8, "w2": 8, "w3": 6}, *teams)
    for number in range(95):
        limit, only = rng.randrange(10, 200), rng.choice([None, None, ("w2",)])
        fleet.add(f"job-{number}", rng.choice("aab"), rng.randint(2, 6), limit=limit, only=only)
        if number > 70:
            fleet.wait(6)
            fleet.finish(rng.choice(sorted(fleet.placed)))
    return fleet


@pytest.mark.parametrize("seed", range(2))
def test_skipping_jobs_leaves_none_waiting_that_could_start(seed):
    fleet = random_history(seed)
    [tree] = fleet.engine._trees.values()
    lines = [queue.pending_queue for queue in tree.queues]
    assert any(eq_class.behind for line in lines for eq_class in line.inadmissible)
    before = fleet.placed
    for line in lines:
        for eq_class in list(line.inadmissible):
            line.activate(eq_class)
    fleet.engine.retry_waiting()
    fleet.settle()
    assert fleet.placed == before
