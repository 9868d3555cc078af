"""Scenarios in which the simulation has found a bug. Each is played with several timings."""

from tests.simulation.runner import failures_in
from tests.simulation.scenario import Fault, JobPlan, Scenario, WorkerPlan

SEEDS = range(10)


def assert_holds(*faults, job=None, **fleet):
    scenario = Scenario((job or JobPlan(),), faults=faults, **fleet)
    assert [str(failure) for failure in failures_in(SEEDS, scenario)] == []


def stale(where, of, kind, seconds):
    return {"where": where, "of": of, "kind": kind, "seconds": seconds}


def test_a_job_deleted_with_cascade_orphan_leaves_nothing():
    assert_holds(Fault("delete_job", "pod started", {"cascade": "Orphan", "again_in": None}))


def test_notes_on_a_worker_that_the_job_has_left_are_forgotten():
    assert_holds(
        Fault("preempt", "pod started", {"where": "winner", "seconds": 10}),
        job=JobPlan(seconds=3, grace=0),
    )


def test_notes_on_one_worker_are_forgotten_while_another_is_owed():
    assert_holds(
        Fault("partition", "pod started", {"where": "winner", "seconds": 130}),
        Fault("evict_briefly", "pod started", {"where": "winner"}, delay=0.5),
        job=JobPlan(seconds=3),
    )


def test_a_stale_cache_makes_no_workload_for_a_deleted_job():
    assert_holds(
        Fault("stale_cache", "reserved", stale("manager", "manager", "Job", 20)),
        Fault("delete_job", "at once", {"cascade": "Background", "again_in": None}),
    )


def test_a_job_that_resumes_with_all_its_work_done_ends():
    assert_holds(
        Fault("evict_briefly", "pod ended", {"where": "manager"}),
        job=JobPlan(seconds=0.02),
        controller_lag=1.0,
        workers=(WorkerPlan("w1"), WorkerPlan("w2", stock=True)),
    )
