import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.actions import Patch
from dispatcher.multicluster.recovery.lost_worker import is_mass_loss
from tests.simulation.manifests import QUEUE
from tests.unit.multicluster.fleet import Fleet

TIMEOUT = 900


def running_on_w1(*lost, job=None):
    fleet = Fleet(job)
    fleet.start_on("w1")
    for worker in lost:
        fleet.set_health(worker, "lost")
    fleet.settle(0)
    return fleet


def test_a_job_races_again_only_after_the_whole_timeout():
    fleet = running_on_w1("w1")
    assert fleet.after(TIMEOUT - 1) == []
    assert fleet.after(1) == ["w2", "w3"]
    assert fleet.placement.winner.worker == "w1"
    assert fleet.view.next_move_at == 0


def test_a_return_too_brief_to_be_recorded_still_starts_the_timeout_afresh():
    fleet = running_on_w1("w1")
    fleet.now += TIMEOUT - 10
    fleet.set_health("w1", "healthy")
    fleet.set_health("w1", "lost")
    assert fleet.after(20) == []
    assert fleet.placement.winner.lost_at == fleet.now
    assert fleet.after(TIMEOUT) == ["w2", "w3"]


def test_connecting_again_is_no_return():
    fleet = running_on_w1("w1")
    fleet.now += TIMEOUT
    fleet.set_health("w1", "connecting")
    fleet.set_health("w1", "lost")
    assert fleet.after() == ["w2", "w3"]


def test_in_a_mass_loss_a_job_waits_its_turn_and_then_takes_one_move():
    fleet = running_on_w1("w1", "w2")
    fleet.view.next_move_at = fleet.now + TIMEOUT + 5
    assert fleet.after(TIMEOUT) == []
    assert "moved slowly" in fleet.check["message"]
    assert fleet.after(5) == ["w3"]
    turn = fleet.now + 60 / fleet.view.settings.moves_per_minute
    assert fleet.view.next_move_at == turn
    assert fleet.after(60) == ["w3"]
    assert fleet.view.next_move_at == turn


def test_a_job_with_nowhere_to_go_takes_no_move_and_is_not_rewritten():
    fleet = running_on_w1("w1", "w2")
    fleet.mark("w3", {keys.CORDON: "repairs"})
    assert fleet.after(TIMEOUT) == []
    assert fleet.view.next_move_at == 0
    fleet.now += 60
    assert not any(isinstance(step, Patch) for step in fleet.steps())


def test_workers_that_a_restarted_manager_has_not_reached_count_towards_a_mass_loss():
    fleet = running_on_w1("w1")
    assert not is_mass_loss(fleet.view)
    fleet.set_health("w2", "connecting")
    assert is_mass_loss(fleet.view)


@pytest.mark.parametrize(
    ("policy", "why"),
    [("wait", "is `wait`"), ("fence", "began without one"), ("Requeue", "'Requeue', which is no")],
)
def test_no_silent_wait_a_job_that_its_queues_policy_holds_says_why(policy, why):
    fleet = running_on_w1("w1")
    fleet.annotate(kinds.JOB, "a", {keys.ON_WORKER_LOSS: None})
    fleet.annotate(kinds.CLUSTER_QUEUE, QUEUE, {keys.ON_WORKER_LOSS: policy})
    assert fleet.after(10 * TIMEOUT) == []
    assert why in fleet.check["message"]
    assert "kfleet cluster lost w1" in fleet.check["message"]
