"""Workers that cannot run a job as it is. Each case is played with several timings."""

import pytest

from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.placement import read_placement
from dispatcher.api.workloads import has_quota
from dispatcher.multicluster.rejection import diagnosis, preview
from tests.simulation.cluster import effects
from tests.simulation.policies import Policy
from tests.simulation.runner import failures_in, play
from tests.simulation.scenario import JobPlan, Scenario, WorkerPlan, generate

SEEDS = range(4)
FOR_LONG = 150


def played(*rules, stock=False, workers=("w1", "w2")):
    """For each timing: the world, and the workers on which pods ran."""
    plans = tuple(WorkerPlan(name, stock=stock and name == "w1") for name in workers)
    for seed in SEEDS:
        world, failure = play(seed, Scenario((JobPlan(),), plans, policies=rules))
        assert failure is None, str(failure)
        [job] = world.referee.jobs.values()
        yield world, [run.worker for run in job.runs if run.pods]


@pytest.mark.parametrize(
    ("effect", "stock"),
    [
        *((effects.FORBIDS, stock) for stock in (False, True)),
        *((effects.DROPS_FIELD, stock) for stock in (False, True)),
        (effects.NO_NODES, False),
        (effects.NEW_IMAGE, True),
        (effects.MORE_CPU, True),
    ],
)
def test_a_job_runs_once_on_the_worker_that_can_run_it(effect, stock):
    for _, ran_on in played(Policy("w1", effect, FOR_LONG), stock=stock):
        assert ran_on == ["w2"]


@pytest.mark.parametrize("effect", [effects.NEW_IMAGE, effects.MORE_CPU])
def test_an_agent_runs_a_rewritten_job(effect):
    for world, ran_on in played(Policy("w1", effect, FOR_LONG), workers=("w1",)):
        [pod] = world.workers["w1"].kubelet.pods
        [container] = pod.job["spec"]["template"]["spec"]["containers"]
        assert ran_on == ["w1"]
        assert (container["image"], container["resources"]["requests"]["cpu"]) != ("work", "1")


def test_a_job_that_a_rewrite_makes_too_large_runs_once_the_policy_is_lifted():
    job, worker = JobPlan(parallelism=2, completions=2), WorkerPlan("w1", quota=2)
    scenario = Scenario((job,), (worker,), policies=(Policy("w1", effects.MORE_CPU, 8),))
    assert [str(failure) for failure in failures_in(SEEDS, scenario)] == []


def test_a_job_that_none_can_run_rests_without_quota_and_runs_when_one_can():
    rules = Policy("w1", effects.FORBIDS, FOR_LONG), Policy("w2", effects.NO_NODES, 2 * FOR_LONG)
    for world, ran_on in played(*rules):
        versions = [
            each for each in world.manager.history.values() if each["kind"] == WORKLOAD.name
        ]
        assert any(read_placement(each).parked and not has_quota(each) for each in versions)
        assert ran_on == ["w1"] and read_placement(versions[-1]).attempt < 8


@pytest.mark.parametrize(
    ("module", "guard", "stand_in", "effect", "invariant"),
    [
        (preview, "uses_newer_fields", False, effects.DROPS_FIELD, "no field is dropped"),
        (diagnosis, "_is_under_way", False, effects.SCALES_UP, "a scale-up is awaited"),
    ],
)
def test_the_referee_notices_a_missing_guard(
    monkeypatch, module, guard, stand_in, effect, invariant
):
    monkeypatch.setattr(module, guard, lambda *_: stand_in)
    scenario = Scenario(workers=(WorkerPlan("w1"),), policies=(Policy("w1", effect, FOR_LONG),))
    assert {failure.invariant for failure in failures_in(SEEDS, scenario)} == {invariant}


def test_the_quick_share_of_the_seeds_draws_every_effect():
    drawn = {policy.effect for seed in range(300) for policy in generate(seed).policies}
    assert drawn == set(effects.EFFECTS)
