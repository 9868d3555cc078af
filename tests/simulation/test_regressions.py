"""Scenarios in which the simulation has found a bug. Each is played with several timings."""

from dataclasses import replace

import pytest

from dispatcher.api.kinds import JOB
from dispatcher.api.placement import read_placement
from dispatcher.multicluster.core.settings import RetentionSettings
from tests.simulation.busy import Busy, Tenant
from tests.simulation.cluster import job_controller
from tests.simulation.cluster.effects import FORBIDS
from tests.simulation.policies import Policy
from tests.simulation.runner import failures_in, play, replay
from tests.simulation.scenario import LONG, Fault, JobPlan, Scenario, WorkerPlan, generate
from tests.simulation.test_busy_fleet import assert_holds_on, fleet, gang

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
        job=JobPlan(policy="requeue", seconds=3),
    )


def test_a_stale_cache_makes_no_workload_for_a_deleted_job():
    assert_holds(
        Fault("stale_cache", "reserved", stale("manager", "manager", "Job", 20)),
        Fault("delete_job", "at once", {"cascade": "Background", "again_in": None}),
    )


@pytest.mark.parametrize("stock", [False, True])
def test_a_job_that_is_suspended_as_it_finishes_and_has_no_start_time_ends(monkeypatch, stock):
    monkeypatch.setattr(job_controller, "_LATE_STATUS_CHANCE", 0.7)
    assert_holds(
        Fault("evict_briefly", "pod ended", {"where": "winner"}),
        job=JobPlan(seconds=0.02),
        controller_lag=1.0,
        workers=(WorkerPlan("w1", stock=stock), WorkerPlan("w2")),
    )


@pytest.mark.parametrize("policy", ["wait", "fence"])
def test_a_deleted_job_keeps_its_loss_policy(policy):
    assert_holds(
        Fault("partition", "pod started", {"where": "winner", "seconds": 70}),
        Fault("delete_job", "lost", {"cascade": "Background", "again_in": None}),
        job=JobPlan(policy=policy, seconds=LONG, grace=45),
    )


@pytest.mark.parametrize("moment", ["nominated", "job created"])
def test_a_new_leader_with_a_stale_cache_stops_no_healthy_job(moment):
    takeover = {"where": "w1", "takes_over_in": 0.5, "overlap": 1}
    faults = (Fault("two_leaders", moment, takeover | {"behind_on": "Workload"}),)
    scenario = Scenario((JobPlan(seconds=5),), (WorkerPlan("w1"),), faults)
    for seed in SEEDS:
        world, failure = play(seed, scenario)
        assert failure is None
        assert [pod.phase for pod in world.workers["w1"].kubelet.pods] == ["Succeeded"]


def test_a_job_made_twice_does_not_vouch_for_the_pods_of_the_first():
    deletion = {"where": "winner", "kind": "Job", "cascade": "Background"}
    assert_holds(
        Fault("stale_cache", "job created", stale("manager", "w1", "Workload", 0.6)),
        Fault("delete_remote", "pod started", deletion),
        job=JobPlan(seconds=12, grace=2),
        workers=(WorkerPlan("w1", stock=True),),
    )


def test_deleting_a_job_that_has_gone_already_says_nothing_of_its_pods():
    deletion = {"where": "winner", "kind": "Job", "cascade": "Background"}
    assert_holds(
        Fault("stale_cache", "pod started", stale("manager", "w1", "Job", 1), delay=0.5),
        Fault("stale_cache", "at once", stale("manager", "w1", "Workload", 1)),
        Fault("delete_remote", "at once", deletion),
        Fault("delete_job", "at once", {"cascade": "Background", "again_in": None}),
        job=JobPlan(seconds=100, grace=45),
        workers=(WorkerPlan("w1", stock=True),),
    )


def test_a_workers_clock_that_runs_ahead_keeps_a_finished_job_no_longer():
    assert_holds(
        Fault("delete_workload", "job ended", {"cascade": "Background"}),
        workers=(WorkerPlan("w1", clock_offset=3600.0),),
        keep=RetentionSettings(succeeded_for=3.0, failed_for=20.0),
    )


@pytest.mark.parametrize("cascade", ["Background", "Foreground", "Orphan"])
def test_a_deleted_job_leaves_nothing_though_its_copy_was_removed_first(cascade):
    copy = {"where": "winner", "kind": "Workload", "cascade": "Background"}
    assert_holds(
        Fault("delete_remote", "pod started", copy),
        Fault("delete_job", "at once", {"cascade": cascade, "again_in": None}),
    )


def test_a_new_leader_with_a_stale_job_runs_no_finished_index_again():
    leaders = {"where": "manager", "takes_over_in": 0.1, "overlap": 5.0, "behind_on": "Job"}
    assert_holds(
        Fault("two_leaders", "pod ended", leaders),
        Fault("preempt", "at once", {"where": "winner", "seconds": 10}),
        job=JobPlan(completions=2, indexed=True, seconds=0.2, grace=0),
    )


def test_a_job_that_ends_while_suspended_is_not_started_by_a_clock_that_runs_ahead():
    copy = {"where": "winner", "kind": "Workload", "cascade": "Background"}
    scenario = replace(generate(5764), faults=(Fault("delete_remote", "pod started", copy),))
    assert [str(failure) for failure in failures_in([5764, *SEEDS], scenario)] == []


@pytest.mark.parametrize("cascade", ["Orphan", "Background"])
def test_a_foreground_deletion_that_is_cut_short_proves_nothing_of_unlisted_pods(cascade):
    remote = {"where": "winner", "kind": "Job", "cascade": cascade}
    assert_holds(
        Fault("delete_job", "pod started", {"cascade": "Foreground", "again_in": 3.0}),
        Fault("delete_remote", "at once", remote, delay=0.1),
        job=JobPlan(seconds=12),
        workers=(WorkerPlan("w1", stock=True),),
    )


@pytest.mark.parametrize("seed", [47164, 63521])
def test_a_second_leader_with_a_stale_remote_job_erases_no_finished_index(seed):
    assert list(failures_in([seed])) == []


@pytest.mark.parametrize("orphaned_after", [0.0, 10.0, 16.0])
def test_pods_that_outlive_their_job_behind_a_partition_are_fenced(orphaned_after):
    orphaning = {"where": "winner", "kind": "Job", "cascade": "Orphan"}
    assert_holds(
        Fault("partition", "pod started", {"where": "winner", "seconds": 200}),
        Fault("delete_remote", "at once", orphaning, delay=orphaned_after),
        job=JobPlan(policy="fence", seconds=LONG, grace=2),
    )


def test_a_resubmitted_job_lets_the_earlier_ones_workload_record_its_stop_first():
    assert list(failures_in([36698])) == []
    assert "not started there yet: an earlier job of that name" in replay(36698)[0]


def played(scenario):
    for seed in range(2):
        world, failure = play(seed, scenario)
        assert not failure, str(failure)
        yield world


def assert_nobody_is_preempted(scenario):
    for world in played(scenario):
        assert {len(job.runs) for job in world.referee.jobs.values()} == {1}


def test_the_finished_pods_of_a_running_job_do_not_look_like_a_workers_tenants():
    """They made the jobs that wait race, in no order and with quota that they could not use."""
    for world in played(fleet((4,), Busy(), gang("a", 4, 25), gang("b", 4, 5, at=4))):
        versions = (obj for obj in world.manager.history.values() if obj["kind"] == "Workload")
        assert not any(read_placement(workload).declined_since for workload in versions)


def test_a_job_that_the_manager_narrowed_is_charged_only_for_its_last_pod():
    assert_holds_on(fleet((3,), Busy({"queue": 3}), gang("a", 4, 25, min_parallelism=2)))


def test_a_victim_that_is_spared_does_not_justify_a_preemption_by_fair_sharing():
    """The team of job d would have the lower share only without job b, which need not stop."""
    teams = Busy({"queue": 2, "second": 3, "third": 3}, preempts=True, fair_sharing=True)
    jobs = (
        gang("a", 2, 60, team="third", priority=2),
        gang("b", 2, 60, at=1),
        gang("c", 4, 30, at=2, team="third", priority=2),
        gang("d", 4, 5, at=8, priority=1),
    )
    assert_nobody_is_preempted(fleet((4, 2, 2), teams, *jobs))


def test_two_teams_do_not_reclaim_one_worker_from_each_other():
    """Each large job is within its team's quota, but for a small one of lower priority."""
    jobs = (
        gang("a", 4, 30, team="second", priority=2),
        gang("b", 1, 60, at=1, team="second"),
        gang("c", 1, 60, at=2),
        gang("d", 4, 5, at=8, priority=1),
    )
    teams = Busy({"queue": 4, "second": 4}, preempts=True)
    assert_nobody_is_preempted(fleet((4, 2, 2), teams, *jobs))


def test_a_new_submission_leaves_an_earlier_job_that_is_being_stopped_its_quota():
    assert_holds(
        Fault("delete_job", "pod started", {"again_in": 0.0, "cascade": "Orphan"}),
        Fault("partition", "write", {"seconds": 0.5, "where": "winner"}, nth=2),
        job=JobPlan(seconds=12, grace=45),
        controller_lag=1.0,
    )


def test_a_leader_whose_cache_lacks_the_remote_job_leaves_its_pods_their_quota():
    overlap = {"behind_on": "any", "overlap": 5.0, "takes_over_in": 0.03, "where": "manager"}
    scenario = Scenario(
        (JobPlan(policy="wait", completions=2, seconds=0.02, grace=0),),
        workers=(WorkerPlan("w1", quota=4),),
        faults=(
            Fault("two_leaders", "submitted", overlap),
            Fault("delete_workload", "pod started", {"cascade": "Foreground"}, delay=0.005),
        ),
        watch_lags=(0.002,),
        turn=0.003,
        controller_lag=0.05,
    )
    # In seeds 11, 28 and 29 that leader places the new Workload, unaware of a finished pod.
    assert [str(failure) for failure in failures_in([*SEEDS, 11, 28, 29], scenario)] == []


def test_a_finished_remote_workload_is_not_given_its_finalizer_again():
    """The manager would add it and the agent remove it, for as long as the cache is stale."""
    drain = {"policy": "HoldAndDrain", "seconds": 0.1, "where": "winner"}
    assert_holds(
        Fault("stale_cache", "job created", stale("manager", "winner", "Job", 20), delay=0.005),
        Fault("stop_queue", "pod ended", drain, delay=0.02),
        job=JobPlan(seconds=0.02, failing_pods=1),
        watch_lags=(0.002, 0.002, 0.3),
        turn=0.003,
        controller_lag=0.005,
    )


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(925, id="a job that was deleted with cascade orphan is not started again"),
        pytest.param(582, id="a victim that has left its worker does not hide a tenant"),
        pytest.param(12129, id="a preemptor keeps its promise when its earlier race is cleared"),
        pytest.param(19739, id="an adopted Job that shows pods is started with the same template"),
        pytest.param(24689, id="a stalled job does not make its team's running jobs victims"),
        pytest.param(29057, id="what one worker added to a job does not keep it off the others"),
        pytest.param(33718, id="a slow worker does not lose the job that it was cleared for"),
        pytest.param(48116, id="a job that starts after an eviction stays tied to its storage"),
        pytest.param(58209, id="a job that a worker has declined does not hide a tenant"),
        pytest.param(60839, id="a result that a restore has undone does not finish the Workload"),
        pytest.param(78798, id="a holder keeps its room until a racing job has given way"),
        pytest.param(92824, id="a stalled job preempts once another team has begun to borrow"),
        pytest.param(200449, id="later racing jobs do not make a racing job a borrower"),
        pytest.param(236706, id="racing jobs do not end a hold by taking the holder's quota"),
        pytest.param(239767, id="a stalled job preempts once it has a plan"),
        pytest.param(246921, id="a job is not blamed for the refusal of another of its size"),
        pytest.param(250237, id="a job preempts once a hidden worker has declined it"),
        pytest.param(259269, id="a preemptor is not reclaimed from before its pods have started"),
        pytest.param(109390, id="a victim keeps its place in a StrictFIFO queue"),
        pytest.param(110482, id="a preemptor runs as wide as the room that was cleared for it"),
        pytest.param(113792, id="a preemptor does not move to a worker that has declined it"),
        pytest.param(137984, id="a job that can shrink takes the quota of larger stalled jobs"),
    ],
)
def test_a_generated_history_that_showed_a_fault_passes(seed):
    assert list(failures_in([seed])) == []


def test_a_job_that_is_suspended_on_its_worker_resumes_once_its_pods_are_gone():
    assert_holds(
        Fault("alter_remote", "pod started", {"change": "suspend"}, delay=0.005),
        job=JobPlan(parallelism=2, completions=2, seconds=12),
        workers=(WorkerPlan("w1", quota=2),),
    )


def test_a_preemptor_is_not_widened_into_a_borrower_that_its_victim_can_preempt():
    jobs = (
        gang("a", 4, 25, priority=1, min_parallelism=2),
        gang("b", 1, 60, at=1, priority=2),
        gang("c", 4, 60, at=8, team="second", min_parallelism=2),
    )
    assert_holds_on(fleet((4, 2), Busy({"queue": 3, "second": 3}, preempts=True), *jobs))


def test_a_job_preempts_at_a_smaller_size_rather_than_race_for_a_tenants_room():
    jobs = (
        gang("a", 4, 60, priority=2),
        gang("b", 2, 60, at=1),
        gang("c", 4, 25, at=8, priority=2, min_parallelism=2),
    )
    teams = Busy({"queue": 14}, preempts=True, tenants=(Tenant("w2", 1, 0, 60),))
    assert_holds_on(fleet((4, 3), teams, *jobs))


def test_an_adopted_run_does_not_count_its_failed_pods_twice():
    world, _ = play(19739)
    [job] = world.manager.all(JOB)
    assert (job["status"]["failed"], job["status"]["succeeded"]) == (1, 1)


def test_a_job_that_waits_for_room_tries_a_worker_again_that_had_forbidden_its_pods():
    long = gang("a", 4, 400)
    scenario = fleet((4, 2), Busy({"queue": 6}), long, gang("b", 2, 5, at=1))
    world, failure = play(0, replace(scenario, policies=(Policy("w2", FORBIDS, 40),)))
    assert failure is None
    [job] = (job for job in world.referee.jobs.values() if job.plan.name == "b")
    assert [run.worker for run in job.runs] == ["w2", "w2"]
