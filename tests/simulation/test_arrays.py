"""Spread arrays keep their promises, and the checks notice a product that does not."""

from dataclasses import replace

import pytest

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import is_spread, read_ledger, why_not_spread
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import annotations_of, uid_of
from dispatcher.multicluster.arrays import assignment, progress
from dispatcher.multicluster.arrays.array import Array
from dispatcher.multicluster.core import remote_objects
from dispatcher.multicluster.remote import withdraw
from tests.simulation import array_invariants, arrays
from tests.simulation.array_invariants import (
    NEVER_AGAIN,
    ONE_WORKER,
    TRUE_STATUS,
    WITHIN_PARALLELISM,
)
from tests.simulation.arrays import ArrayPlan
from tests.simulation.busy import Busy
from tests.simulation.manifests import QUEUE
from tests.simulation.runner import failures_in, play
from tests.simulation.scenario import Fault, JobPlan, Scenario, WorkerPlan, generate

SEEDS = range(3)
TWO_BY_TWO = (WorkerPlan("w1", 2), WorkerPlan("w2", 2))


def array(tasks, seconds, plan=None, **fields):
    fields = {"parallelism": tasks, "indexed": True, "array": plan or ArrayPlan(), **fields}
    return JobPlan(completions=tasks, seconds=seconds, **fields)


def played(scenario):
    world, failure = play(0, scenario)
    assert failure is None, str(failure)
    return world


def pods_of(world, name="a"):
    pods = (pod for worker in world.workers.values() for pod in worker.kubelet.pods)
    return [pod for pod in pods if pod.name.startswith(f"{name}-")]


@pytest.fixture
def check(monkeypatch):
    def run(invariant, scenario, *broken):
        assert list(failures_in(SEEDS, scenario)) == []
        require = array_invariants.ArrayReferee._require

        def require_only_this(self, holds, job_uid, name, *detail):
            require(self, holds or name != invariant, job_uid, name, *detail)

        monkeypatch.setattr(array_invariants.ArrayReferee, "_require", require_only_this)
        for owner, name, replacement in broken:
            monkeypatch.setattr(owner, name, replacement)
        assert invariant in (failure.invariant for failure in failures_in(SEEDS, scenario))

    return run


def test_an_index_moves_only_once_its_pods_are_gone(check):
    has_ended = progress._has_ended

    def ends_when_evicted(array, chunk, member):
        return bool(member and member.is_evicted) or has_ended(array, chunk, member)

    eviction = Fault("evict_briefly", "pod started", {"where": "manager"}, delay=0.5)
    scenario = Scenario((array(1, 3, grace=45),), faults=(eviction,))
    check(ONE_WORKER, scenario, (progress, "_has_ended", ends_when_evicted))


def test_a_chunk_is_told_to_skip_the_other_indexes(check):
    restrict = remote_objects.restrict_to_chunk

    def skips_none(remote_job, *others):
        restrict(remote_job, *others)
        remote_job["metadata"]["annotations"].pop("kfleet.io/progress", None)

    scenario = Scenario((array(2, 1, parallelism=1),))
    check(NEVER_AGAIN, scenario, (remote_objects, "restrict_to_chunk", skips_none))


@pytest.mark.full
def test_a_stopped_chunk_is_deleted_only_once_its_progress_is_recorded(check):
    eviction = Fault("evict_briefly", "pod ended", {"where": "winner"}, nth=3, delay=0.1)
    scenario = Scenario((array(9, 0.5, parallelism=1, grace=0),), TWO_BY_TWO[:1], (eviction,))
    merge = progress.merge_reports

    def merges_only_results(array):
        array.remotes = [remote for remote in array.remotes if remote.report.has_result]
        merge(array)

    check(
        NEVER_AGAIN,
        scenario,
        (progress, "merge_reports", merges_only_results),
        (withdraw, "is_recorded", lambda *_: True),
    )


@pytest.mark.full
def test_a_restored_manager_gives_out_nothing_that_may_have_run(check):
    options = {"where": "manager", "after": 12, "down": 4, "keeps_running": False}
    scenario = Scenario(
        (array(6, 3, parallelism=1),),
        TWO_BY_TWO[:1],
        (Fault("restore", "pod started", options),),
        detects_restores=True,
    )
    check(
        NEVER_AGAIN,
        scenario,
        (progress, "_take_unlisted", lambda *_: None),
        (array_invariants.ArrayReferee, "review", lambda *_: "release"),
    )


def test_parallelism_bounds_the_sum_over_the_workers(check):
    scenario = Scenario((array(4, 3, parallelism=2),))
    check(WITHIN_PARALLELISM, scenario, (Array, "parallelism", 4))


def test_the_indexes_that_a_chunk_skips_are_not_taken_for_results(check):
    def takes_all(array):
        merge(array)
        for remote in array.remotes:
            array.completed |= remote.report.indexes

    merge = progress.merge_reports
    check(TRUE_STATUS, Scenario((array(2, 3),)), (progress, "merge_reports", takes_all))


@pytest.mark.full
def test_a_preemptor_takes_only_the_tasks_that_it_needs():
    other = JobPlan("b", team="second", parallelism=3, completions=3, submit_at=5.0)
    scenario = Scenario(
        (array(36, 20), other),
        (WorkerPlan("w1", 36),),
        manager_quota=36,
        busy=Busy({QUEUE: 18, "second": 18}, preempts=True),
    )
    assert sum(pod.deleting for pod in pods_of(played(scenario))) == 3


@pytest.mark.parametrize("closes", [True, False])
def test_a_chunk_whose_tasks_turn_out_long_gives_the_rest_back(monkeypatch, closes):
    monkeypatch.setattr(assignment, "_is_closable", lambda *_: closes)
    job = array(30, 0.02, ArrayPlan(slow_from=2), parallelism=1)
    world = played(Scenario((job,), TWO_BY_TWO[:1], shows_queues=True))
    assert sorted(pod.index for pod in pods_of(world)) == list(range(30))
    history = world.workers["w1"].history.values()
    assert any("kfleet.io/chunk-closing" in str(obj) for obj in history) == closes


def test_workers_with_stock_kueue_are_left_out_unless_there_are_no_others():
    stock = WorkerPlan("w2", stock=True)
    world = played(Scenario((array(6, 1),), (TWO_BY_TWO[0], stock)))
    assert is_spread(world.manager.all(JOB)[0])
    assert not world.workers["w2"].kubelet.pods

    world = played(Scenario((array(3, 1),), (replace(stock, name="w1"),)))
    assert "no kfleet agent admits" in why_not_spread(world.manager.all(JOB)[0])


def test_a_restored_array_is_not_made_whole_while_its_chunk_is_out_of_reach():
    options = {"where": "manager", "after": 1, "down": 15, "keeps_running": True}
    faults = (
        Fault("restore", "reserved", options),
        Fault("partition", "pod started", {"where": "winner", "seconds": 70}),
    )
    workers = (WorkerPlan("w1", stock=True), TWO_BY_TWO[1])
    world = played(Scenario((array(2, 110),), workers, faults, detects_restores=True))
    assert is_spread(world.manager.all(JOB)[0])


def test_a_task_is_told_how_often_it_was_interrupted():
    faults = (Fault("evict_briefly", "pod started", {"where": "manager"}, delay=0.5),) * 2
    world = played(Scenario((array(2, 3, parallelism=1, grace=0),), TWO_BY_TWO[:1], faults))
    told = {
        uid_of(job): annotations_of(job["spec"]["template"]).get(keys.INTERRUPTED)
        for job in world.workers["w1"].history.values()
        if job["kind"] == "Job"
    }
    assert list(told.values()) == [None, "0", "0;0", None]
    assert not read_ledger(world.manager.all(JOB)[0]).interrupted


def test_one_seed_in_eight_has_an_array():
    assert sum(map(arrays.has_array, range(640))) == 80
    drawn = [scenario for seed in range(640) if (scenario := generate(seed)).has_arrays]
    assert all(any(getattr(each, name) for each in drawn) for name in ("placing", "propagation"))
    assert any(fault.name == "restore" for each in drawn for fault in each.faults)
