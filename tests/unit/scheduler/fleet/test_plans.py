"""A dispatched job preempts only with a plan for one worker."""

import pytest

from dispatcher.scheduler.model import Preemption, Quota, WaitReason
from tests.unit.scheduler.cluster import BY_PRIORITY, FAIR, RECLAIM, key
from tests.unit.scheduler.fleet.fleet import Fleet, team


def borrowed_fleet(settings=None):
    """Team a has filled two workers by turns, and borrows half of them."""
    teams = (team(name, 4, preemption=RECLAIM) for name in "ab")
    fleet = Fleet({"w1": 4, "w2": 4}, *teams, settings=settings)
    for number in range(8):
        fleet.fill("a", f"w{number % 2 + 1}", f"a{number}")
        fleet.wait(2)
    return fleet


@pytest.mark.parametrize("settings", [None, FAIR])
def test_all_victims_are_on_the_worker_where_the_preemptor_then_runs(settings):
    fleet = borrowed_fleet(settings)
    before = fleet.placed
    fleet.submit("b", "b", 4)
    assert [before[name] for name in fleet.preempted] == [fleet.placed["b"]] * 4


def test_the_freed_room_goes_to_the_preemptor_however_slowly_its_victims_stop():
    fleet = borrowed_fleet()
    fleet.slow_pods = True
    fleet.submit("b", "b", 4)
    fleet.submit("later", "a", 1)
    worker = fleet.waits["b"].worker
    assert f"on worker {worker}" in fleet.waits["b"].message
    for name in list(fleet.stopping):
        assert "b" not in fleet.running
        fleet.stop(name)
        fleet.wait(5)
    assert (fleet.placed["b"], len(fleet.placed), len(fleet.preempted)) == (worker, 5, 4)


def test_a_preemptor_is_not_reclaimed_from_before_it_has_started():
    teams = (team(name, 4, preemption=RECLAIM) for name in "ab")
    fleet = Fleet({"w1": 4, "w2": 3, "w3": 1}, *teams)
    fleet.fill("a", "w1", "victim", gpu=4)
    fleet.fill("a", "w3", "other")
    fleet.slow_pods = True
    fleet.submit("preemptor", "b", 4)
    fleet.wait(4)
    fleet.submit("later", "b", 3)
    fleet.submit("reclaims", "a", 1)
    fleet.stop("victim")
    fleet.wait(2)
    assert fleet.placed["preemptor"] == "w1"


def test_the_victims_run_again_if_the_plan_fails():
    fleet = borrowed_fleet()
    fleet.slow_pods = True
    fleet.submit("b", "b", 4)
    fleet.sizes[fleet.waits["b"].worker] = 3
    fleet.edit_job("b", constraints=(fleet.waits["b"].worker,))
    fleet.slow_pods = False
    fleet.wait(10)
    assert ("b" in fleet.placed, len(fleet.placed)) == (False, 7)


def test_nobody_is_preempted_if_policy_allows_too_few_victims_on_any_one_worker():
    fleet = Fleet({"w1": 4, "w2": 4}, *(team(name, 4, preemption=RECLAIM) for name in "ab"))
    fleet.fill("a", "w1", "a1", "a2", "a3")
    fleet.fill("a", "w2", "a4", "a5")
    fleet.submit("b", "b", 4)
    assert (fleet.preempted, "b" in fleet.running) == ([], False)


def test_a_job_preempts_for_room_alone_when_its_quota_is_free():
    fleet = Fleet({"w1": 4, "w2": 4}, team("a", 100, preemption=BY_PRIORITY))
    fleet.fill("a", "w1", "low", priority=1)
    fleet.fill("a", "w2", "lowest", priority=0)
    fleet.submit("urgent", "a", 4, priority=5)
    assert (fleet.preempted, fleet.placed["urgent"]) == (["lowest"], "w2")


def test_a_victim_on_another_worker_is_taken_only_for_quota():
    limited = team("a", Quota(4, borrowing_limit=0), preemption=BY_PRIORITY)
    fleet = Fleet({"w1": 4, "w2": 4}, limited)
    fleet.fill("a", "w1", "here")
    fleet.fill("a", "w2", "there")
    fleet.submit("urgent", "a", 4, priority=5, only=("w1",))
    assert (sorted(fleet.preempted), fleet.placed) == (["here", "there"], {"urgent": "w1"})


def test_a_job_on_an_unreachable_worker_is_no_victim():
    policy = Preemption(within_queue="LowerPriority")
    fleet = Fleet({"w1": 2, "w2": 2}, team("a", 2, preemption=policy))
    fleet.fill("a", "w1", "stuck", gpu=2)
    fleet.down = {"w1"}
    fleet.submit("urgent", "a", 2, priority=5)
    assert (fleet.preempted, fleet.reason("urgent")) == ([], WaitReason.QUOTA)


def test_a_stalled_jobs_quota_is_used_before_anyone_is_preempted():
    fleet = Fleet({"shared": 2, "own": 3}, team("a", 4, preemption=BY_PRIORITY))
    fleet.tenants["shared"] = 2
    fleet.fill("a", "shared", "stalled", gpu=2, priority=9)
    fleet.fill("a", "own", "low", gpu=2)
    fleet.wait(10)
    fleet.submit("urgent", "a", 1, priority=5)
    assert (fleet.preempted, set(fleet.placed)) == (["stalled"], {"low", "urgent"})


def test_a_job_whose_race_led_nowhere_does_not_at_once_preempt_the_job_that_it_gave_way_to():
    teams = team("a", 2, preemption=RECLAIM), team("b", 0)
    fleet = Fleet({"hidden": 2, "seen": 1}, *teams)
    fleet.hidden, fleet.tenants["hidden"] = {"hidden"}, 2
    fleet.submit("stalled", "a", 2)
    fleet.wait(10)
    fleet.fill("b", "seen", "borrower")
    for _ in range(10):
        fleet.wait(10)
    assert (fleet.preempted, fleet.placed) == (["stalled"], {"borrower": "seen"})


def test_with_a_hidden_worker_quota_is_reclaimed_without_a_plan():
    fleet = Fleet({"w": 2}, *(team(name, 1, preemption=RECLAIM) for name in "ab"))
    fleet.hidden = {"w"}
    fleet.fill("a", "w", "a1", "a2")
    fleet.submit("b", "b", 1)
    assert (fleet.preempted, fleet.placed["b"]) == (["a2"], "w")


def preemptor_whose_team_then_borrows():
    """While its victim stops, a later job of its team starts on another worker."""
    quotas = {"a": 2, "b": 2, "c": 2}
    fleet = Fleet(
        {"w1": 2, "w2": 2, "w3": 2}, *(team(*q, preemption=RECLAIM) for q in quotas.items())
    )
    fleet.fill("c", "w3", "own", gpu=2)
    fleet.fill("c", "w1", "victim", gpu=2)
    fleet.slow_pods = True
    fleet.submit("preemptor", "a", 2, only=("w1",))
    fleet.wait(4)
    fleet.fill("a", "w2", "later", gpu=2)
    assert (fleet.preempted, fleet.placed["later"]) == (["victim"], "w2")
    return fleet


def test_a_reclaiming_job_leaves_the_freed_room_to_the_job_for_which_victims_are_stopping():
    fleet = preemptor_whose_team_then_borrows()
    fleet.submit("reclaiming", "b", 2)
    for name in list(fleet.stopping):
        fleet.stop(name)
    fleet.wait(4)
    assert fleet.placed == {"own": "w3", "preemptor": "w1", "reclaiming": "w2"}


def test_a_job_of_higher_priority_takes_the_freed_room_and_needs_no_victim_of_its_own():
    fleet = preemptor_whose_team_then_borrows()
    fleet.submit("urgent", "b", 2, priority=1)
    fleet.stop("victim")
    fleet.wait(4)
    assert (fleet.placed["urgent"], fleet.preempted) == ("w1", ["victim"])


def test_a_job_that_can_use_only_the_freed_room_still_gets_its_quota_back():
    fleet = preemptor_whose_team_then_borrows()
    fleet.submit("reclaiming", "b", 2, only=("w1",))
    fleet.slow_pods = False
    fleet.wait(20)
    assert fleet.placed["reclaiming"] == "w1"


def test_a_preemptor_that_finds_room_on_another_worker_is_spared_there_too():
    fleet = Fleet({"w1": 1, "w2": 1}, team("a", 2, preemption=Preemption("LowerPriority")))
    fleet.fill("a", "w1", "victim")
    fleet.fill("a", "w2", "ending", priority=5)
    fleet.slow_pods = True
    fleet.submit("urgent", "a", 1, priority=1)
    assert fleet.forecast.booked_worker(key("urgent")) == "w1"
    fleet.finish("ending")
    assert fleet.placed["urgent"] == "w2"
    assert fleet.forecast.booking_of(key("urgent")).reservation.room_cleared
