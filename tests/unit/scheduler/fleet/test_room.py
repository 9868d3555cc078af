"""A dispatched job is admitted only where a worker has room, unless the forecast cannot tell."""

import random

import pytest

from dispatcher.scheduler.model import PodSet, PreemptionReason, WaitReason
from tests.unit.scheduler.cluster import FAIR, RECLAIM, key
from tests.unit.scheduler.fleet.fleet import Fleet, team


def test_a_job_that_waits_for_room_holds_no_quota_and_a_small_one_passes_it():
    fleet = Fleet({"big": 8, "w1": 4, "w2": 4}, team("a", 16))
    for name, size in (("first", 8), ("second", 8), ("small", 1)):
        fleet.submit(name, "a", size)
    assert fleet.placed == {"first": "big", "small": "w1"}
    assert fleet.running == {"first", "small"}
    fleet.finish("first")
    assert fleet.placed["second"] == "big"


def test_a_job_goes_to_the_cheapest_worker_with_room_and_then_to_the_tightest():
    fleet = Fleet({"cloud": 2, "roomy": 8, "tight": 2}, team("a", 12))
    fleet.option_fields = {"cloud": {"cost": 1.0}}
    for name, size in (("a", 2), ("b", 8), ("c", 2)):
        fleet.submit(name, "a", size)
    assert fleet.placed == {"a": "tight", "b": "roomy", "c": "cloud"}


def test_a_worker_that_lost_its_head_start_is_passed_over_for_a_minute():
    fleet = Fleet({"tight": 2, "roomy": 8}, team("a", 10))
    fleet.declining = {"tight"}
    fleet.submit("a", "a", 1)
    fleet.declining = set()
    fleet.submit("b", "a", 1)
    fleet.wait(61)
    fleet.submit("c", "a", 1)
    assert fleet.placed == {"a": "roomy", "b": "roomy", "c": "tight"}


def test_a_later_tier_is_used_only_after_its_wait():
    fleet = Fleet({"own": 1, "cloud": 1}, team("a", 2))
    fleet.option_fields = {"cloud": {"tier": 1, "opens_after": 300}}
    fleet.submit("a", "a", 1)
    fleet.submit("b", "a", 1)
    fleet.wait(299)
    assert (fleet.running, fleet.reason("b")) == ({"a"}, WaitReason.ROOM)
    assert fleet.cycle().wake_at == fleet.workloads["b"].queued_at + 300
    fleet.wait(2)
    assert fleet.placed == {"a": "own", "b": "cloud"}


def test_a_job_that_may_shrink_is_admitted_as_wide_as_one_worker():
    fleet = Fleet({"w1": 4, "w2": 4, "w3": 3}, team("a", 11))
    fleet.submit("tasks", "a", pod_sets=[PodSet("main", 20, {"gpu": 1}, min_count=1)])
    assert fleet.size("tasks") == 4


def test_a_job_queues_beside_tenants_and_gives_its_quota_to_one_that_can_use_it():
    fleet = Fleet({"shared": 4, "own": 2}, team("a", 4))
    fleet.tenants["shared"] = 4
    fleet.submit("large", "a", 4)
    fleet.wait(10)
    assert (fleet.running, fleet.placed) == ({"large"}, {})

    fleet.submit("small", "a", 1)

    assert (fleet.running, fleet.placed) == ({"small"}, {"small": "own"})
    [reason] = [
        d.reason for d in fleet.decisions if d.key.name == "large" and hasattr(d, "preemptor")
    ]
    assert reason is PreemptionReason.NO_ROOM
    fleet.tenants.clear()
    fleet.finish("small")
    assert fleet.placed == {"large": "shared"}


def test_on_hidden_workers_only_a_smaller_job_takes_a_stalled_ones_quota():
    fleet = Fleet({"w": 4}, team("a", 3))
    fleet.hidden, fleet.tenants["w"] = {"w"}, 3
    fleet.submit("large", "a", 3)
    fleet.submit("alike", "a", 3)
    fleet.wait(10)
    assert (fleet.running, fleet.preempted) == ({"large"}, [])
    fleet.submit("small", "a", 1)
    assert (fleet.placed, fleet.preempted) == ({"small": "w"}, ["large"])


def test_jobs_that_a_worker_declines_despite_its_room_do_not_take_turns_for_ever():
    fleet = Fleet({"w": 8}, team("a", 3))
    fleet.declining = {"w"}
    fleet.submit("a", "a", 3)
    fleet.submit("b", "a", 2)
    for _ in range(20):
        fleet.wait(10)
    assert len(fleet.preempted) <= 2


def test_a_stalled_job_gives_its_quota_back_once_the_forecast_shows_no_room():
    fleet = Fleet({"w1": 2, "w2": 2}, team("a", 8))
    fleet.fill("a", "w1", "running", gpu=2)
    fleet.declining = {"w2"}
    fleet.submit("late", "a", 2)
    fleet.down = {"w2"}
    fleet.wait(10)
    assert (fleet.running, fleet.reason("late")) == ({"running"}, WaitReason.ROOM)


def test_the_managers_own_jobs_never_look_like_tenants_while_a_status_lags():
    fleet = Fleet({"w": 2}, team("a", 8))
    fleet.submit("first", "a", 2)
    fleet.submit("second", "a", 2)
    fleet.wait(10)
    fleet.remove("first")
    while fleet.cycle().more:
        pass
    assert fleet.forecast.booked_worker(key("second")) == "w"


def test_a_backlog_is_not_told_again_each_time_that_it_lacks_room_instead_of_quota():
    fleet = Fleet({"w1": 3, "w2": 3}, team("a", 6))
    fleet.fill("a", "w1", "x1", "x2", "x3")
    fleet.fill("a", "w2", "y1", "y2", "y3")
    for number in range(100):
        fleet.add(f"job-{number}", "a", 2)
    fleet.settle()
    told = len(fleet.decisions)
    fleet.finish("x1", "y1")
    assert fleet.reason("job-0") is WaitReason.ROOM
    assert len(fleet.decisions) - told <= 10


@pytest.mark.parametrize("seed", range(40))
def test_no_history_overbooks_a_worker_idles_room_or_preempts_in_vain(seed):
    draw = random.Random(seed)
    sizes = {f"w{number}": draw.choice((2, 4, 8)) for number in range(draw.randint(1, 4))}
    half = sum(sizes.values()) // 2
    teams = [team(name, half, preemption=RECLAIM) for name in "ab"]
    fleet = Fleet(sizes, *teams, settings=draw.choice((None, FAIR)))
    for step in range(40):
        before = len(fleet.decisions)
        if fleet.placed and draw.random() < 0.35:
            fleet.finish(draw.choice(sorted(fleet.placed)))
        else:
            size = draw.choice([size for size in (1, 1, 1, 2, 4, 8) if size <= max(sizes.values())])
            fleet.submit(f"job-{step}", draw.choice("ab"), size, limit=draw.choice((50, 5000)))
        fleet.wait(2)

        assert fleet.running == fleet.placed.keys()
        for decision in fleet.decisions[before:]:
            if hasattr(decision, "preemptor"):
                assert decision.preemptor.name in fleet.admitted[-len(fleet.decisions[before:]) :]
        unheld = [fleet.free(name) for name in sizes if name not in fleet.forecast.holds]
        for name in fleet.workloads.keys() - fleet.running:
            assert fleet.size(name) > max(unheld, default=0), name
    while fleet.workloads:
        assert fleet.placed
        fleet.finish(*fleet.placed)
        fleet.wait(2)
    assert not fleet.forecast.holds
    assert not any(worker.bookings for worker in fleet.forecast.workers.values())
