from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.api import kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import clone, key_of
from dispatcher.api.placement import Placement, decode, encode
from dispatcher.api.reports.history import read_history
from dispatcher.api.workloads import QUOTA_RESERVED
from dispatcher.jobframework.workload.requeue import requeue_time
from dispatcher.multicluster.rejection.backoff import reject
from tests.unit.multicluster.rejection.support import NO_CLASS, NO_NODE, TryingFleet, unschedulable


def forbid_and_leave(fleet, worker):
    fleet.forbid(worker)
    assert fleet.leaves_after() == 15
    fleet.queue_again()


def parked_for(fleet):
    """Plays the manager's admission too: a parked job loses its quota, and then regains it."""
    assert fleet.placement.parked and fleet.check["state"] == "Retry"
    fleet.release_quota()
    version = fleet.manager.version
    seconds = fleet.seconds_until(lambda: fleet.manager.version != version, 1000)
    assert not fleet.placement.parked and requeue_time(fleet.workload) <= fleet.now
    fleet.reserve_quota()
    return seconds


def test_a_job_that_no_worker_can_run_is_parked_with_each_cause_and_its_remedy():
    fleet = TryingFleet(workers=("w1", "w2", "w3"))
    fleet.set_quota("w3", "500m")
    forbid_and_leave(fleet, "w1")
    fleet.start_with("w2", unschedulable())
    assert fleet.leaves_after() == 305
    fleet.queue_again()
    assert fleet.placement.phase == "Parked"
    for said in (
        f"tried again at {format_time(fleet.now + 60)}",
        f"w1: it forbids the job's pods: {NO_CLASS}",
        f"w2: its pods cannot be scheduled: {NO_NODE}",
        "w3: offers at most 500m cpu",
        "create PriorityClass urgent",
        "check the pods' nodeSelector",
    ):
        assert said in fleet.check["message"]
    assert read_history(fleet.workload).reasons.keys() == {"w1", "w2", "w3"}
    assert parked_for(fleet) == 60
    assert fleet.placement.nominated == ["w1", "w2"]


def test_the_back_off_of_a_parked_job_doubles_up_to_its_limit():
    fleet, waits = TryingFleet(workers=("w1",)), []
    fleet.configure(rejection_backoff_base=20.0, rejection_backoff_max=100.0)
    for _ in range(5):
        forbid_and_leave(fleet, "w1")
        waits.append(parked_for(fleet))
    assert waits == [20, 40, 80, 100, 100]


def test_a_job_that_waits_on_another_worker_is_disturbed_ever_less_often():
    fleet, waits = TryingFleet(), []
    fleet.configure(rejection_backoff_base=20.0, rejection_backoff_max=40.0)
    for _ in range(4):
        fleet.settle(0)
        if fleet.placement.attempt > 1:
            fleet.answer("w2", blocked=False)
        forbid_and_leave(fleet, "w1")
        waits.append(fleet.seconds_until(lambda: "w1" in fleet.placement.nominated, 200))
    assert waits == [20, 40, 80, 160]


def test_a_rejection_outlasts_the_wait_for_the_managers_quota():
    fleet = TryingFleet()
    forbid_and_leave(fleet, "w1")
    fleet.release_quota()
    fleet.after(3600)
    fleet.reserve_quota()
    assert fleet.placement.nominated == ["w2"]


def test_an_edit_of_a_parked_job_has_it_tried_again_at_once():
    fleet = TryingFleet(workers=("w1",))
    forbid_and_leave(fleet, "w1")
    fleet.release_quota()
    fleet.manager.patch(kinds.WORKLOAD, *fleet.key, {"spec": {"priority": 5}})
    fleet.after(0)
    assert not fleet.placement.parked and not fleet.placement.rejections


def test_a_worker_that_refuses_the_job_every_time_ends_up_rejecting_it():
    fleet = TryingFleet(workers=("w1",))
    fleet.workers["w1"].unwritable.append(kinds.JOB)
    started = fleet.now
    while not fleet.placement.parked:
        fleet.seconds_until(lambda: fleet.copy_on("w1"), 60)
        fleet.win("w1")
        fleet.queue_again()
        assert fleet.now < started + 60
    assert "w1: the worker refused the Job: may not create jobs" in fleet.check["message"]
    assert parked_for(fleet) == 60
    assert fleet.placement.nominated == ["w1"]


def refuse_the_workload(fleet, worker):
    fleet.workers[worker].unwritable.append(kinds.WORKLOAD)


def serve_no_jobs(fleet, worker):
    fleet.workers[worker].unreadable.append(kinds.JOB)


def exceed_a_limit_range(fleet, worker):
    fleet.after(0)
    copy = clone(fleet.copy_on(worker))
    message = "Pod set main: container 'main' requests 1 of cpu, above the LimitRange maximum"
    set_condition(copy, Condition(QUOTA_RESERVED, False, "Inadmissible", message), fleet.now)
    fleet.set_status(copy["status"], fleet.workers[worker], key_of(copy))


@pytest.mark.parametrize(
    ("refuse", "cause"),
    [
        (refuse_the_workload, "refused the Workload"),
        (serve_no_jobs, "does not serve jobs"),
        (exceed_a_limit_range, "LimitRange maximum"),
    ],
)
def test_a_job_that_no_worker_lets_race_is_parked_after_the_timeout(refuse, cause):
    fleet = TryingFleet()
    refuse(fleet, "w1")
    refuse(fleet, "w2")
    assert fleet.seconds_until(lambda: fleet.placement.parked, 400) == 300
    assert all(cause in fleet.placement.rejections[name] for name in ("w1", "w2"))
    assert parked_for(fleet) == 60
    if refuse is not exceed_a_limit_range:
        assert fleet.seconds_until(lambda: fleet.placement.parked, 400) <= 5


def test_a_job_is_not_parked_while_one_worker_is_merely_full():
    fleet = TryingFleet()
    refuse_the_workload(fleet, "w1")
    fleet.after(0)
    fleet.answer("w2", blocked=False)
    assert fleet.seconds_until(lambda: fleet.placement.rejections, 400) is None


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.sampled_from([3, 40, 253]),
    st.lists(st.sampled_from(["x", "é" * 5000, '"\n' * 300]), max_size=120),
)
def test_rejections_stay_small_and_keep_the_latest_cause(name_length, causes):
    placement = Placement()
    dispatch = SimpleNamespace(placement=placement, workload={"metadata": {}})
    for number, cause in enumerate(causes):
        worker = f"{number:03}".ljust(name_length, "w")
        reject(SimpleNamespace(dispatch=dispatch, now=1.0), worker, cause)
        assert placement.rejections[worker] == cause[:400]
    assert len(encode(placement).encode()) < 6250 and decode(encode(placement)) == placement
    assert name_length > 3 or len(placement.rejections) == len(causes)
