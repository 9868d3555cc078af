"""Room is collected on one worker for the job at the head of the line, with backfill."""

import pytest

from dispatcher.scheduler.model import Preemption
from tests.unit.scheduler.fleet.fleet import Fleet, team


@pytest.mark.parametrize("small_jobs_team", ["a", "b"])
def test_a_stream_of_small_jobs_does_not_starve_a_large_one(small_jobs_team):
    fleet = Fleet({"w1": 4, "w2": 4}, team("a", 4), team("b", 4))
    for number in range(8):
        fleet.submit(f"early-{number}", "b", 1)
    fleet.submit("large", "a", 4)
    for number in range(30):
        fleet.submit(f"small-{number}", small_jobs_team, 1)
    for name in ("early-0", "early-4", "early-1", "early-5", "early-2", "early-6", "early-3"):
        fleet.wait(10)
        fleet.finish(name)
    assert fleet.placed["large"] == "w1"
    assert fleet.free("w2") == 0


def held_fleet():
    """The large job can start on the only worker in 100 seconds. Two GPUs are free."""
    fleet = Fleet({"w": 6}, team("a", 100))
    fleet.submit("running", "a", 4, limit=100)
    fleet.submit("large", "a", 5)
    return fleet


def test_a_job_whose_time_limit_ends_before_the_room_is_needed_is_backfilled():
    fleet = held_fleet()
    fleet.submit("long", "a", 2, limit=101)
    fleet.submit("short", "a", 2, limit=99)
    assert fleet.running == {"running", "short"}
    assert "held for a job ahead" in fleet.waits["long"].message
    assert fleet.waits["large"].worker == "w"


def test_a_job_may_take_what_the_holder_will_not_need_but_only_once():
    fleet = held_fleet()
    fleet.submit("one", "a", 1)
    fleet.submit("two", "a", 1)
    assert fleet.running == {"running", "one"}
    fleet.finish("running")
    assert fleet.running == {"one", "large"}


def test_a_job_of_higher_priority_takes_held_room():
    fleet = held_fleet()
    fleet.submit("urgent", "a", 2, priority=1)
    assert "urgent" in fleet.placed


def test_held_room_is_given_out_when_its_holder_goes():
    fleet = held_fleet()
    fleet.submit("long", "a", 2)
    fleet.finish("large")
    assert "long" in fleet.placed


def test_room_is_collected_on_the_worker_that_will_be_free_first():
    fleet = Fleet({"w1": 4, "w2": 4}, team("a", 8))
    fleet.fill("a", "w1", "slow", limit=5000)
    fleet.fill("a", "w2", "quick", gpu=3, limit=100)
    fleet.submit("large", "a", 4)
    assert list(fleet.forecast.holds) == ["w2"]


def test_no_room_is_held_for_a_job_that_lacks_only_its_teams_quota():
    fleet = Fleet({"w": 8}, team("a", 4))
    fleet.submit("running", "a", 1)
    fleet.submit("large", "a", 4)
    assert not fleet.forecast.holds


def test_later_jobs_do_not_pass_a_gang_in_a_strict_queue():
    fleet = Fleet({"w": 4}, team("a", 100, strict_fifo=True))
    fleet.submit("running", "a", 1)
    fleet.submit("gang", "a", 4)
    fleet.submit("later", "a", 1, limit=1)
    assert fleet.running == {"running"}


def test_a_job_that_races_beside_tenants_stays_off_a_held_worker():
    fleet = Fleet({"own": 2, "shared": 1}, team("a", 100))
    fleet.tenants["shared"] = 1
    fleet.fill("a", "own", "one", "two")
    fleet.submit("large", "a", 2, only=("own",))
    fleet.submit("small", "a", 1)
    fleet.wait(10)
    fleet.finish("one")
    assert fleet.placed == {"two": "own"}
    fleet.finish("two")
    assert fleet.placed == {"large": "own"}


def test_two_waiting_jobs_do_not_take_a_hold_from_each_other_for_ever():
    empty = {f"empty-{number}": 0 for number in range(4)}
    fleet = Fleet({"w1": 8, "w2": 4} | empty, team("a", 100), team("b", 100), team("c", 0))
    fleet.fill("a", "w1", "on-w1", gpu=4)
    fleet.fill("a", "w2", "on-w2", gpu=4)
    fleet.submit("large", "a", 8, only=("w1",))
    fleet.submit("borrower", "c", 4, only=("w2",))
    fleet.add("older", "b", 4, only=("w1", "w2"))
    fleet.edit("older", queued_at=0.0)
    fleet.settle()
    holders = {
        name: hold.place.entry.workload.key.name for name, hold in fleet.forecast.holds.items()
    }
    assert holders == {"w1": "large", "w2": "older"}


def fleet_with_a_holder_within_its_quota():
    """Team a's large job cannot reclaim w1, as a job of team b there is within b's quota."""
    reclaims = {"preemption": Preemption(reclaim="Any")}
    fleet = Fleet({"w1": 4, "w2": 2}, team("a", 4, **reclaims), team("b", 2), team("c", 0))
    fleet.fill("b", "w1", "owner", gpu=2)
    fleet.fill("c", "w1", "borrower-1", gpu=2)
    fleet.fill("c", "w2", "borrower-2", gpu=2)
    fleet.submit("large", "a", 4)
    assert list(fleet.forecast.holds) == ["w1"]
    return fleet


def test_a_later_job_does_not_reclaim_the_quota_that_its_teams_holder_needs():
    fleet = fleet_with_a_holder_within_its_quota()
    fleet.submit("later", "a", 2, only=("w2",))
    assert fleet.running == {"owner", "borrower-1", "borrower-2"}
    assert "a job ahead of it needs its queue's unused quota" in fleet.waits["later"].message
    fleet.finish("large")
    assert fleet.placed["later"] == "w2"


def test_a_job_of_higher_priority_reclaims_the_quota_that_its_teams_holder_needs():
    fleet = fleet_with_a_holder_within_its_quota()
    fleet.submit("urgent", "a", 2, only=("w2",), priority=1)
    assert fleet.placed["urgent"] == "w2"


def test_a_later_job_takes_free_room_elsewhere_with_the_quota_that_its_teams_holder_needs():
    fleet = fleet_with_a_holder_within_its_quota()
    fleet.submit("later", "a", 2, only=("w2",))
    fleet.finish("borrower-2")
    assert fleet.placed["later"] == "w2"
