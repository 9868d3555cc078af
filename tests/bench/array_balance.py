"""Arrays of unequal tasks on unequal workers, against the ideal time. It runs in the simulation."""

from random import Random
from typing import NamedTuple

from structlog.testing import capture_logs

from tests.bench.support.figures import Figure
from tests.simulation.arrays import ArrayPlan
from tests.simulation.scenario import JobPlan, Scenario, WorkerPlan
from tests.simulation.world import World

TASKS = 400
WORKERS = {"w1": (8, 1.0), "w2": (4, 1.5), "w3": (4, 3.0)}
"""Each worker's CPUs, and how many times as long as on the fastest a task takes there."""
LENGTHS = {
    "Random, from 10 to 110 s": lambda random, _: random.uniform(10, 110),
    "Log-normal, with a median of 50 s": lambda random, _: 50 * random.lognormvariate(0, 0.5),
    "Rising, from 10 to 110 s": lambda _, index: 10 + 100 * index / TASKS,
    "Falling, from 110 to 10 s": lambda _, index: 110 - 100 * index / TASKS,
}


class Played(NamedTuple):
    against_ideal: float
    starts: int
    chunks: int


class _TimedWorld(World):
    def __init__(self, scenario, seed, lengths):
        super().__init__(scenario, seed)
        self._lengths = lengths
        self.ended_at = None
        self._waiting["result"].append(lambda: setattr(self, "ended_at", self.loop.now))

    def _script(self, pod):
        return self._lengths[pod.index] * WORKERS[pod.name.split("-")[-2]][1], "Succeeded"


def play(seed, lengths):
    """The ideal shares all the work out perfectly, and has no delay between tasks."""
    tasks = len(lengths)
    job = JobPlan(array=ArrayPlan(), indexed=True, parallelism=tasks, completions=tasks)
    workers = tuple(WorkerPlan(name, cpus) for name, (cpus, _) in WORKERS.items())
    scenario = Scenario((job,), workers, manager_quota=16, shows_queues=True, controller_lag=1.0)
    world = _TimedWorld(scenario, seed, lengths)
    try:
        with capture_logs():
            world.play()
    finally:
        world.stop()
    ideal = sum(lengths) / sum(cpus / slowness for cpus, slowness in WORKERS.values())
    starts = sum(len(worker.kubelet.pods) for worker in world.workers.values())
    return Played(world.ended_at / ideal, starts, len(world.workloads_of(job)))


def run(options):
    figures = []
    for name, length in LENGTHS.items():
        runs = []
        for seed in range(options.runs):
            random = Random(seed)
            runs.append(play(seed, [length(random, index) for index in range(TASKS)]))
        figures += [
            Figure.of_runs(name, (run.against_ideal for run in runs), "x", at_most=1.1),
            Figure.of_runs("  Chunks", (run.chunks for run in runs)),
            Figure("  Most pods started", max(run.starts for run in runs), at_most=TASKS),
        ]
    return figures
