from dataclasses import replace
from random import Random

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import labels_of, name_of
from dispatcher.api.workloads import is_evicted
from dispatcher.multicluster.nomination import constraints
from tests.simulation.placing import Placing
from tests.simulation.runner import play
from tests.simulation.scenario import Fault, JobPlan, Scenario, WorkerPlan, generate

THREE = tuple(WorkerPlan(f"w{number}", quota=2) for number in (1, 2, 3))
FULL_FLEET = Scenario(
    workers=THREE,
    faults=(Fault("fill_fleet", "at once", {"seconds": 60}),),
    placing=Placing(),
    watch_lags=(0.002, 0.3),
)


def victims_in(scenario, seed):
    world, failure = play(seed, scenario)
    assert not failure, str(failure)
    return {
        (worker, name_of(obj))
        for worker, cluster in world.workers.items()
        for obj in cluster.history.values()
        if obj["kind"] == WORKLOAD.name and keys.ORIGIN not in labels_of(obj) and is_evicted(obj)
    }


@pytest.mark.parametrize("seed", range(20))
def test_one_victim_on_three_full_workers_wherever_the_manager_crashes(seed):
    crash = Fault("crash", "write", {"where": "manager", "seconds": 0.01}, nth=seed + 1)
    scenario = replace(FULL_FLEET, faults=(*FULL_FLEET.faults, crash))
    assert len(victims_in(scenario, seed)) == 1


def test_a_job_sent_where_it_may_not_run_is_noticed(monkeypatch):
    scenario = Scenario(placing=Placing(namespace={keys.ALLOWED_WORKERS: "near"}, abroad=("w2",)))
    assert play(0, scenario)[1] is None
    monkeypatch.setattr(constraints.Constraints, "why_excluded", lambda *_: "")
    assert play(0, scenario)[1].invariant == "only where allowed"


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.full) for n in range(1, 20))]
)
def test_with_a_hundred_workers_every_job_that_fits_somewhere_runs(seed):
    """Simulated queues have no status, so the three with room are found by rotation alone."""
    random, names = Random(seed), [f"w{number}" for number in range(1, 101)]
    roomy = dict(zip(random.sample(names, 3), (1, 2, 4), strict=True))
    workers = tuple(WorkerPlan(name, roomy.get(name) or random.choice((1, 2, 4))) for name in names)
    jobs = tuple(
        JobPlan(name, parallelism=pods, completions=pods)
        for name, pods in zip("abc", (1, 2, 4), strict=True)
    )
    placing = Placing(
        config={keys.WORKER_SELECTOR: "near"}, full=tuple(n for n in names if n not in roomy)
    )
    world, failure = play(seed, Scenario(jobs, workers, placing=placing))
    assert not failure, str(failure)
    assert [job.result for job in world.referee.jobs.values()] == ["Complete"] * 3
    assert roomy[world.referee.last_winner["c"]] == 4


def test_the_quick_share_draws_every_rule():
    drawn = [each for seed in range(800) if (each := generate(seed).placing)]
    assert len({each.config.get(keys.STRATEGY) for each in drawn}) == 4
    assert {key for each in drawn for key in (*each.job, *each.namespace, *each.queue)} == {
        *(keys.REQUIRED_WORKERS, keys.PREFERRED_WORKERS, keys.SPILL_AFTER, keys.FLAVOR),
        *(keys.ALLOWED_WORKERS, keys.SAME_FLAVOR),
    }
