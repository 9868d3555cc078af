"""The pure admission engine, with 50,000 Workloads waiting in 500 queues.

Every queue is full. Over and over, a tenth of the running Workloads finish and as many arrive, and
the engine runs until it has nothing left to do. The time is the process's CPU time inside the
engine: being told of each arrival, admission and end, and the cycles.
"""

import gc
import random
import time
from dataclasses import dataclass, replace

from dispatcher.admission.engine import Engine
from dispatcher.admission.model import (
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
from tests.bench.figures import Figure

QUEUES = 500
BACKLOG = 50_000
GIB = 2**30
QUOTA = {"cpu": Quota(32_000), "memory": Quota(128 * GIB)}
CPUS = (1, 2, 4, 8)
PRIORITIES = (0, 100, 1000)


@dataclass(frozen=True)
class Scenario:
    backlog: int = BACKLOG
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
        strategies = ("LessThanOrEqualToFinalShare", "LessThanInitialShare")
        self.engine = Engine(Settings(strategies if scenario.preempts else ()))
        self.workloads, self.running = {}, {}
        self.now = self.busy = self.longest_cycle = self.longest_collection = self.collecting = 0.0
        self.submitted = self.admissions = self.preemptions = 0
        self.engine.set_flavor(Flavor("default"))
        for index in range(QUEUES):
            self.add_queue(f"queue-{index}", f"cohort-{index // scenario.queues_per_cohort}")

    def add_queue(self, name, cohort):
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

    def put(self, workloads):
        self.workloads.update((workload.key, workload) for workload in workloads)
        self.timed(self.engine.set_workload, workloads)

    def on_collection(self, phase, _):
        if phase == "start":
            self.collection_started = time.process_time()
        else:
            pause = time.process_time() - self.collection_started
            self.collecting += pause
            self.longest_collection = max(self.longest_collection, pause)

    def settle(self):
        while True:
            before = self.busy - self.collecting
            (cycle,) = self.timed(self.engine.cycle, [self.now])
            self.longest_cycle = max(self.longest_cycle, self.busy - self.collecting - before)
            self.put([update for decision in cycle.decisions for update in self.write(decision)])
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

    def turn_over(self):
        self.now += 10
        finished = self.random.sample(list(self.running), len(self.running) // 10)
        for key in finished:
            del self.running[key]
        self.timed(self.engine.remove_workload, finished)
        self.put([self.new_workload(self.workloads.pop(key).local_queue) for key in finished])
        self.settle()

    def measure(self):
        """Admissions per second."""
        gc.collect()  # what earlier scenarios left
        gc.callbacks.append(self.on_collection)
        while (missing := self.scenario.backlog + len(self.running) - len(self.workloads)) > 0:
            self.put([self.new_workload(f"queue-{index % QUEUES}") for index in range(missing)])
            self.settle()
        # As a process does once its caches are filled.
        gc.collect()
        gc.freeze()
        self.admissions = self.busy = 0
        while self.admissions < self.scenario.admissions:
            self.turn_over()
        gc.unfreeze()
        gc.callbacks.remove(self.on_collection)
        return self.admissions / self.busy


def run():
    small = Load(Scenario(backlog=BACKLOG // 10)).measure()
    large = Load(Scenario()).measure()
    one_cohort = Load(Scenario(queues_per_cohort=QUEUES, admissions=3000)).measure()
    different = Load(Scenario(all_different=True, admissions=2000)).measure()
    fair = Load(Scenario(preempts=True, admissions=1000))
    fair_rate = fair.measure()
    return [
        Figure("Admissions, 50 cohorts", large, "a second", at_least=5000),
        Figure(
            "Time per admission, against a tenth of the backlog", small / large, "times", at_most=2
        ),
        Figure("Admissions, one cohort", one_cohort, "a second"),
        Figure("Admissions, no two Workloads alike", different, "a second"),
        Figure("Admissions, one tree with fair preemption", fair_rate, "a second"),
        Figure("Preemptions in that run", fair.preemptions, at_least=1),
        Figure("Longest cycle in that run", fair.longest_cycle * 1000, "ms", at_most=100),
        Figure("Longest pause of Python's collector, apart", fair.longest_collection * 1000, "ms"),
    ]
