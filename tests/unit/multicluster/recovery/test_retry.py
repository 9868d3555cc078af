import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.actions import Delete, RecordEvent, RequeueAfter
from dispatcher.api.conditions import Condition, remove_condition, set_condition
from dispatcher.api.objects import clone, key_of
from dispatcher.api.reports.history import read_history
from dispatcher.api.workloads import PLACEMENT
from dispatcher.multicluster.core.steps import ConfirmNoPods
from tests.unit.multicluster.fleet import Fleet


def only(step_type, steps):
    return [step for step in steps if isinstance(step, step_type)]


def decide_until(fleet, worker, step_type):
    for _ in range(10):
        fleet.decide_on_manager()
        if found := only(step_type, steps := fleet.steps_on(worker)):
            return found[0]
        fleet.perform(fleet.workers[worker], steps)
    raise AssertionError(f"no {step_type.__name__}")


def test_a_failing_worker_is_backed_off_from_its_second_failure_and_the_wait_doubles():
    fleet = Fleet(workers=("w1",))
    fleet.workers["w1"].unwritable.append(kinds.JOB)
    fleet.settle()
    for failures, wait in enumerate((0, 1, 2, 4), 1):
        fleet.admit("w1")
        fleet.race_again(0)
        assert fleet.placement.failures["w1"][0] == failures
        if wait:
            assert fleet.after(wait - 0.25) == []
            assert f"after {failures} failures" in fleet.check["message"]
        assert fleet.after(0.25 if wait else 0) == ["w1"]


def test_an_eviction_is_no_failure():
    fleet = Fleet(workers=("w1",))
    for _ in range(3):
        fleet.run_on("w1")
        fleet.evict("w1")
    assert (fleet.placement.attempt, fleet.placement.failures) == (4, {})


@pytest.mark.parametrize("claimed", [False, True])
def test_no_silent_wait_a_winner_that_never_starts_the_job_is_named_and_then_left(claimed):
    fleet = Fleet()
    fleet.settle()
    if claimed:
        fleet.run_on("w1")
    else:
        fleet.admit("w1")
        fleet.settle()
    assert "has not started there yet" in fleet.check["message"]
    fleet.settle(fleet.view.settings.worker_lost_timeout)
    assert read_history(fleet.workload).attempts[0]["reason"] == "NotStarted"
    assert fleet.placement.failures["w1"][0] == 1


def test_a_long_run_that_is_suspended_for_a_moment_has_not_failed_to_start():
    fleet = Fleet()
    fleet.start_on("w1")
    fleet.edit_job({"suspend": True}, "w1")
    fleet.settle(7 * 24 * 3600)
    assert fleet.placement.phase == "Placed"


def test_without_a_list_of_pods_a_job_that_someone_deleted_is_given_its_grace():
    fleet = Fleet()
    fleet.start_on("w1")
    fleet.workers["w1"].delete(kinds.JOB, *key_of(fleet.job_on("w1")))
    assert not decide_until(fleet, "w1", ConfirmNoPods).holds_if_forbidden
    fleet.now += 2 + fleet.view.settings.stop_timeout
    assert not decide_until(fleet, "w1", ConfirmNoPods).holds_if_forbidden
    fleet.now += 0.1
    assert decide_until(fleet, "w1", ConfirmNoPods).holds_if_forbidden


def test_without_a_list_of_pods_a_job_that_was_never_made_is_not_waited_for():
    fleet = Fleet()
    fleet.workers["w1"].unwritable.append(kinds.JOB)
    fleet.settle()
    fleet.admit("w1")
    assert decide_until(fleet, "w1", ConfirmNoPods).holds_if_forbidden


@pytest.mark.parametrize("terminating", [0, 1])
def test_a_missing_garbage_collector_is_not_waited_for_but_pods_are(terminating):
    fleet = Fleet()
    key, site = key_of(fleet.run_on("w1")), fleet.workers["w1"]
    site.patch(kinds.JOB, *key, {"status": {"terminating": terminating}}, subresource="status")
    site.delete(kinds.JOB, *key, propagation="Foreground")
    fleet.settle(fleet.view.settings.stop_timeout - 1)
    assert fleet.job_on("w1")
    fleet.now += 1
    steps = [type(step) for step in fleet.steps_on("w1")]
    assert steps == ([] if terminating else [ConfirmNoPods, Delete])
    fleet.settle(0)
    assert fleet.placement.attempt == (1 if terminating else 2)


@pytest.mark.parametrize("finalizers", [[], ["example.com/hold"]])
def test_a_deletion_that_the_api_server_left_half_done_is_finished(finalizers):
    fleet = Fleet()
    key, site = key_of(fleet.run_on("w1")), fleet.workers["w1"]
    site.delete(kinds.JOB, *key, propagation="Foreground")
    site.objects[kinds.JOB][key]["metadata"]["finalizers"] = finalizers
    fleet.settle(fleet.view.settings.stop_timeout - 1)
    fleet.now += 1
    steps = [type(step) for step in fleet.steps_on("w1")]
    assert steps == ([] if finalizers else [ConfirmNoPods, Delete])


def forget_workload(fleet):
    """As a restore from a backup does, or a forced deletion while the manager is down."""
    fleet.manager.patch(kinds.WORKLOAD, *fleet.key, {"metadata": {"finalizers": None}})
    fleet.manager.delete(kinds.WORKLOAD, *fleet.key)


@pytest.mark.parametrize("limit", [None, 600])
def test_an_unknown_job_is_stopped_only_after_the_time_that_is_set(limit):
    fleet = Fleet()
    fleet.configure(stop_unknown_jobs_after=limit)
    fleet.start_on("w1")
    forget_workload(fleet)
    fleet.settle(599)
    assert fleet.steps_on("w1") == ([RequeueAfter(1)] if limit else [])
    fleet.settle(1)
    assert (fleet.job_on("w1") is None) == bool(limit)


def test_one_runner_a_job_is_not_placed_again_while_its_forgotten_run_goes_on():
    fleet = Fleet()
    fleet.start_on("w1")
    forget_workload(fleet)
    fleet._queue(fleet.manager.get(kinds.JOB, fleet.key[0], "a"))
    fleet.settle()
    assert fleet.job_on("w1")
    assert fleet.placement.nominated == []
    assert "already on worker w1" in fleet.check["message"]


def test_one_runner_a_forgotten_run_stops_if_its_job_was_placed_while_it_was_out_of_reach():
    fleet = Fleet()
    fleet.start_on("w1")
    forget_workload(fleet)
    fleet.set_health("w1", "lost")
    fleet._queue(fleet.manager.get(kinds.JOB, fleet.key[0], "a"))
    fleet.run_on("w2")
    fleet.set_health("w1", "healthy")
    fleet.settle()
    assert fleet.job_on("w1") is None


def test_a_finalizer_that_is_removed_from_a_running_workload_comes_back():
    fleet = Fleet()
    fleet.start_on("w1")
    job = fleet.job_on("w1")
    fleet.manager.patch(kinds.WORKLOAD, *fleet.key, {"metadata": {"finalizers": None}})
    assert only(RequeueAfter, steps := fleet.steps_on("w1")) == steps
    fleet.settle()
    assert fleet.workload["metadata"]["finalizers"] == [keys.PLACEMENT_FINALIZER]
    assert fleet.job_on("w1") == job


@pytest.mark.parametrize("record", ["nonsense", '{"v":2}', '{"v":1,"attempt":[]}'])
def test_an_unreadable_record_stops_nothing_and_its_removal_adopts_the_run(record):
    fleet = Fleet()
    fleet.start_on("w1")
    job, workload = fleet.job_on("w1"), clone(fleet.workload)
    set_condition(workload, Condition(PLACEMENT, True, "Placed", record), fleet.now)
    fleet.set_status(workload["status"])
    assert only(RecordEvent, fleet.steps())[0].reason == "UnreadablePlacement"
    fleet.settle()
    assert "cannot be read" in fleet.check["message"]

    remove_condition(workload, PLACEMENT)
    fleet.set_status(workload["status"])
    fleet.settle()
    assert (fleet.placement.winner.worker, fleet.placement.attempt) == ("w1", 1)
    assert fleet.job_on("w1") == job
