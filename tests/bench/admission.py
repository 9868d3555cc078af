"""The pure admission engine, with 50,000 Workloads waiting in 500 queues.

Every queue is full. Over and over, a tenth of the running Workloads finish and as many arrive, and
the engine runs until it has nothing left to do. The time is the process's CPU time inside the
engine: being told of each arrival, admission and end, and the cycles. Preemption and fair
sharing are measured in `engine.py`.
"""

import asyncio
import random
import time
from dataclasses import dataclass, replace
from itertools import islice

from dispatcher.scheduler.engine import Engine
from dispatcher.scheduler.model import (
    Admit,
    ClusterQueue,
    Cohort,
    Flavor,
    Key,
    LocalQueue,
    PodSet,
    Preempt,
    Preemption,
    Quota,
    ResourceGroup,
    Settings,
    Workload,
)
from dispatcher.server.memory import short_pauses
from tests.bench.support.figures import Figure

QUEUES = 500
BACKLOG = 50_000
GIB = 2**30
QUOTA = {"cpu": Quota(32_000), "memory": Quota(128 * GIB)}
CPUS = (1, 2, 4, 8)
PRIORITIES = (0, 100, 1000)
STRATEGIES = ("LessThanOrEqualToFinalShare", "LessThanInitialShare")
_TOLD_AT_ONCE = 500


@dataclass(frozen=True)
class Scenario:
    backlog: int = BACKLOG
    queues: int = QUEUES
    queues_per_cohort: int = 10
    admissions: int = 20_000
    preempts: bool = False
    """With fair sharing, every preemption policy, and all cohorts under one root."""
    all_different: bool = False
    """No two Workloads ask for the same amount of memory."""


class Load:
    def __init__(self, scenario):
        self.scenario = scenario
        self.random = random.Random(1)
        self.engine = Engine(Settings(STRATEGIES if scenario.preempts else ()))
        self.workloads, self.running = {}, {}
        self.now = self.busy = 0.0
        self.submitted = self.admissions = self.preemptions = 0
        self.engine.set_flavor(Flavor("default"))
        for index in range(scenario.queues):
            self.add_queue(f"queue-{index}", f"cohort-{index // scenario.queues_per_cohort}")

    def add_queue(self, name, cohort, weight=1.0):
        preempts = self.scenario.preempts
        self.engine.set_cohort(Cohort(cohort, "root" if preempts else ""))
        self.engine.set_local_queue(LocalQueue(Key("bench", name), name))
        self.engine.set_cluster_queue(
            ClusterQueue(
                name,
                (ResourceGroup(tuple(QUOTA), {"default": QUOTA}),),
                cohort,
                namespace_selector={},
                preemption=Preemption("LowerPriority", "Any") if preempts else Preemption(),
                weight=weight,
            )
        )

    def new_workload(self, queue):
        self.submitted += 1
        name, cpus = f"job-{self.submitted}", self.random.choice(CPUS)
        memory = cpus * 3 * GIB + (self.submitted if self.scenario.all_different else 0)
        pod_sets = (PodSet("main", 1, {"cpu": cpus * 1000, "memory": memory}),)
        priority = self.random.choice(PRIORITIES)
        key = Key("bench", name)
        return Workload(key, name, queue, pod_sets, priority, self.now, self.submitted)

    def timed(self, call, arguments):
        started = time.process_time()
        results = [call(argument) for argument in arguments]
        self.busy += time.process_time() - started
        return results

    async def put(self, workloads):
        """Makes them one batch at a time, as a watch would bring them."""
        while batch := list(islice(workloads, _TOLD_AT_ONCE)):
            self.workloads.update((workload.key, workload) for workload in batch)
            self.timed(self.engine.set_workload, batch)
            await asyncio.sleep(0)

    async def settle(self):
        while True:
            (cycle,) = self.timed(self.engine.cycle, [self.now])
            await asyncio.sleep(0)
            await self.put(
                update for decision in cycle.decisions for update in self.write(decision)
            )
            if not cycle.more and not cycle.decisions:
                return

    def write(self, decision):
        workload = self.workloads[decision.key]
        if isinstance(decision, Admit):
            self.admissions += 1
            self.running[decision.key] = None
            workload = replace(workload, admission=decision.admission)
        elif isinstance(decision, Preempt):
            self.preemptions += 1
            del self.running[decision.key]
            yield replace(workload, evicted=True)
            workload = replace(workload, admission=None)
        else:
            return
        self.workloads[decision.key] = workload
        yield workload

    async def fill(self):
        scenario = self.scenario
        while (missing := scenario.backlog + len(self.running) - len(self.workloads)) > 0:
            queues = (f"queue-{index % scenario.queues}" for index in range(missing))
            await self.put(map(self.new_workload, queues))
            await self.settle()

    async def turn_over(self):
        self.now += 10
        finished = self.random.sample(list(self.running), len(self.running) // 10)
        for key in finished:
            del self.running[key]
        self.timed(self.engine.remove_workload, finished)
        await self.put(self.new_workload(self.workloads.pop(key).local_queue) for key in finished)
        await self.settle()

    async def admissions_per_second(self):
        self.admissions = self.preemptions = self.busy = 0
        while self.admissions < self.scenario.admissions:
            await self.turn_over()
        return self.admissions / self.busy


async def measure(scenario):
    load = Load(scenario)
    with short_pauses(lambda: len(load.workloads)):
        await load.fill()
        return await load.admissions_per_second()


async def run():
    small = await measure(Scenario(backlog=BACKLOG // 10))
    large = await measure(Scenario())
    one_cohort = await measure(Scenario(queues_per_cohort=QUEUES, admissions=3000))
    different = await measure(Scenario(all_different=True, admissions=2000))
    return [
        Figure("Admissions, 50 cohorts", large, "a second", at_least=5000),
        Figure(
            "Time per admission, against a tenth of the backlog", small / large, "times", at_most=2
        ),
        Figure("Admissions, one cohort", one_cohort, "a second"),
        Figure("Admissions, no two Workloads alike", different, "a second"),
    ]
