import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.objects import annotations_of, clone, key_of
from dispatcher.api.workloads import FINISHED
from dispatcher.jobframework.workload.matching import mismatch
from tests.unit.multicluster.propagation.world import BATCH_JOB
from tests.unit.multicluster.rejection.support import TryingFleet

DROPPED = "it would run the job without spec.template.spec.hostUsers, which it does not support"


def pod_of(obj):
    return obj["spec"].get("podSets", [obj["spec"]])[0]["template"]["spec"]


def drop_host_users(job):
    del pod_of(job)["hostUsers"]


def raise_cpu_to(cpus):
    def rewrite(job):
        pod_of(job)["containers"][0]["resources"]["requests"]["cpu"] = str(cpus)

    return rewrite


def finish_out_of_sync(fleet, worker):
    copy = clone(fleet.copy_on(worker))
    set_condition(copy, Condition(FINISHED, True, "OutOfSync", "The job differs"), fleet.now)
    fleet.set_status(copy["status"], fleet.workers[worker], key_of(copy))
    fleet.after(0)
    fleet.after(10)
    fleet.queue_again()


def rewriting(cpus=2, agent=True):
    """The worker has rewritten the job's first attempt, and has not started it."""
    fleet = TryingFleet(workers=("w1",))
    if agent:
        fleet.add_agent("w1")
    fleet.workers["w1"].mutate = raise_cpu_to(cpus)
    fleet.win("w1")
    finish_out_of_sync(fleet, "w1")
    return fleet


def test_a_worker_that_drops_a_field_gets_no_workload_and_is_named():
    fleet = TryingFleet(pod={"hostUsers": False})
    fleet.workers["w1"].mutate = drop_host_users
    assert fleet.after(0) == ["w2"]
    assert fleet.placement.rejections == {"w1": DROPPED}
    assert fleet.copy_on("w1") is None and fleet.workers["w1"].dry_runs == 1
    fleet.win("w2")
    assert pod_of(fleet.job_on("w2"))["hostUsers"] is False


def test_a_worker_is_asked_again_after_the_back_off():
    fleet = TryingFleet(pod={"hostUsers": False})
    fleet.workers["w1"].mutate = drop_host_users
    fleet.after(0)
    assert fleet.after(61) == ["w2"] and fleet.workers["w1"].dry_runs == 2
    fleet.workers["w1"].mutate = lambda job: None
    assert fleet.after(121) == ["w1", "w2"] and fleet.copy_on("w1")


def test_a_winner_that_could_not_be_asked_before_the_race_still_never_gets_the_job():
    fleet = TryingFleet(pod={"hostUsers": False})
    site = fleet.workers["w1"]
    site.mutate, site.unwritable = drop_host_users, [kinds.JOB]
    fleet.after(0)
    site.unwritable.clear()
    fleet.win("w1")
    assert fleet.attempt()["reason"] == "FieldDropped"
    assert fleet.placement.rejections == {"w1": DROPPED}
    assert not any(each["kind"] == "Job" for each in site.history.values())


def test_a_rewritten_job_is_admitted_as_it_will_run_and_sent_as_it_was_submitted():
    fleet = rewriting()
    assert not fleet.placement.rejections
    copy = fleet.copy_on("w1")
    assert pod_of(copy)["containers"][0]["resources"] == {"requests": {"cpu": "2"}}
    assert annotations_of(copy)[keys.REWRITTEN] == "resources of container main"

    fleet.workers["w1"].mutate = lambda job: None
    fleet.win("w1")
    assert fleet.placement.phase == "Placed"
    assert pod_of(fleet.job_on("w1"))["containers"][0]["resources"] == {"requests": {"cpu": "1"}}
    # An agent of release 0.1.0 compares whole containers.
    raise_cpu_to(2)(rewritten := clone(fleet.job_on("w1")))
    assert not mismatch(BATCH_JOB, rewritten, copy)


@pytest.mark.parametrize(("seconds", "dry_runs"), [(3500, 1), (3700, 0)])
def test_later_jobs_of_the_namespace_are_asked_about_first_for_an_hour(seconds, dry_runs):
    earlier, fleet = rewriting(), TryingFleet(workers=("w1",))
    fleet.view.workers["w1"].rewrote_at = earlier.view.workers["w1"].rewrote_at
    fleet.after(seconds)
    assert fleet.workers["w1"].dry_runs == dry_runs


def test_a_stock_kueue_worker_that_rewrites_the_job_is_passed_over_with_the_cause():
    fleet = rewriting(agent=False)
    assert fleet.placement.parked
    assert "rewrites the job (resources of container main), and only a" in fleet.check["message"]
    fleet.release_quota()
    fleet.after(60)
    fleet.reserve_quota()
    assert fleet.placement.parked and fleet.placement.attempt == 2


def test_a_job_that_the_rewrite_makes_too_large_is_parked():
    fleet = rewriting(cpus=9)
    assert fleet.placement.parked
    assert "and then offers at most 8 cpu" in fleet.placement.rejections["w1"]


def test_a_worker_whose_rewrite_cannot_be_foreseen_is_passed_over():
    fleet = rewriting()
    fleet.workers["w1"].mutate = raise_cpu_to(3)
    fleet.win("w1")
    finish_out_of_sync(fleet, "w1")
    assert "differently each time" in fleet.placement.rejections["w1"]
