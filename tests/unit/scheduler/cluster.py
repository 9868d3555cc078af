"""Builders for the engine's inputs, and a cluster that carries out its decisions."""

import random
from dataclasses import replace

from dispatcher.scheduler.engine import DEFAULT_BUDGET, Engine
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

NAMESPACE = "team"
BOTH_STRATEGIES = ("LessThanOrEqualToFinalShare", "LessThanInitialShare")
FAIR = Settings(fair_strategies=BOTH_STRATEGIES)
BY_PRIORITY = Preemption(within_queue="LowerPriority")
RECLAIM = Preemption(reclaim="Any")


def key(name):
    return Key(NAMESPACE, name)


def group(**flavors):
    """group(spot={"gpu": 4}); a quota is a Quota or its nominal amount."""
    quotas = {
        flavor: {name: q if isinstance(q, Quota) else Quota(q) for name, q in resources.items()}
        for flavor, resources in flavors.items()
    }
    return ResourceGroup(tuple(next(iter(quotas.values()))), quotas)


def groups_of(quota):
    if isinstance(quota, int | Quota):
        return (group(default={"gpu": quota}),)
    return (quota,) if isinstance(quota, ResourceGroup) else tuple(quota)


def queue(name, quota, cohort="", **fields):
    """A bare amount or Quota is one of GPUs in the flavor `default`."""
    fields.setdefault("namespace_selector", {})
    return ClusterQueue(name, groups_of(quota), cohort, **fields)


def cohort(name, quota=(), parent="", **fields):
    return Cohort(name, parent, groups_of(quota), **fields)


class Cluster:
    """Drives an engine. Each step is seconds after the last, and runs until nothing changes."""

    def __init__(self, *objects, settings=None, assigner=None, seed=None, budget=DEFAULT_BUDGET):
        self.engine = Engine(settings or Settings(), assigner)
        self.now = 1000.0
        self.workloads = {}
        self.waits = {}
        self.decisions = []
        self.stopping = []
        self.slow_pods = False  # whether victims hold their quota until `stop`
        self.budget = budget
        self.random = None if seed is None else random.Random(seed)
        self.queues, self.cohorts, self.flavors = {}, {}, {}
        self.submitted = 0
        self.apply(*objects)

    def apply(self, *objects):
        """Applies objects. A ClusterQueue also adds its flavors and a LocalQueue of its name."""
        for obj in objects:
            if isinstance(obj, Flavor):
                self.flavors[obj.name] = obj
                self.engine.set_flavor(obj)
            elif isinstance(obj, Cohort):
                self.cohorts[obj.name] = obj
                self.engine.set_cohort(obj)
            elif isinstance(obj, LocalQueue):
                self.engine.set_local_queue(obj)
            else:
                self.queues[obj.name] = obj
                self.engine.set_cluster_queue(obj)
                self.engine.set_local_queue(LocalQueue(key(obj.name), obj.name))
                for name in (name for group in obj.groups for name in group.flavors):
                    self.engine.set_flavor(self.flavors.setdefault(name, Flavor(name)))
        self.settle()

    def add(self, name, queue, gpu=None, *, pods=1, requests=None, pod_sets=None, **fields):
        """Submits without running a cycle."""
        self.submitted += 1
        pod_sets = pod_sets or [
            PodSet("main", pods, {"gpu": gpu} if requests is None else requests)
        ]
        self.put(
            Workload(
                key(name),
                f"uid-{self.submitted}",
                queue,
                tuple(pod_sets),
                queued_at=self.now,
                sequence=self.submitted,
                **fields,
            )
        )

    def submit(self, *args, **fields):
        self.add(*args, **fields)
        self.settle()

    def put(self, workload):
        self.workloads[workload.key.name] = workload
        self.engine.set_workload(workload)

    def edit(self, name, **fields):
        self.put(replace(self.workloads[name], **fields))

    def remove(self, name):
        del self.workloads[name]
        self.waits.pop(name, None)
        if name in self.stopping:
            self.stopping.remove(name)
        self.engine.remove_workload(key(name))

    def finish(self, *names):
        for name in names:
            self.remove(name)
        self.settle()

    def stop(self, name):
        """Releases an evicted Workload's quota, as its pods have stopped."""
        self.stopping.remove(name)
        self.edit(name, admission=None, evicted=False)

    def carry_out(self, decision):
        name = decision.key.name
        self.decisions.append(decision)
        if isinstance(decision, Admit):
            self.waits.pop(name, None)
            self.edit(name, admission=decision.admission)
        elif isinstance(decision, Preempt):
            self.stopping.append(name)
            self.edit(name, evicted=True)
        else:
            self.waits[name] = decision

    def cycle(self):
        cycle = self.engine.cycle(self.now, self.budget)
        for decision in cycle.decisions:
            self.carry_out(decision)
        return cycle

    def settle(self):
        for _ in range(20_000):
            cycle = self.cycle()
            if self.stopping and not self.slow_pods and (self.random or not cycle.more):
                # With a seed, victims stop one at a time, in any order, some milliseconds apart.
                if self.random is None:
                    for name in list(self.stopping):
                        self.stop(name)
                elif not cycle.more or self.random.random() < 0.02:
                    self.now += self.random.uniform(0.001, 0.05)
                    self.stop(self.random.choice(self.stopping))
            elif not cycle.more and not cycle.decisions:
                if cycle.wake_at is None:
                    self.now += 3
                    return
                self.now = cycle.wake_at
        raise AssertionError(f"it never settles: {self.decisions[-8:]}")

    @property
    def running(self):
        return {name for name, w in self.workloads.items() if w.admission and not w.evicted}

    @property
    def preempted(self):
        return [d.key.name for d in self.decisions if isinstance(d, Preempt)]

    @property
    def admitted(self):
        """Every admission so far, in order."""
        return [d.key.name for d in self.decisions if isinstance(d, Admit)]

    def flavor(self, name, resource="gpu", pod_set=0):
        return self.workloads[name].admission.pod_sets[pod_set].flavors[resource]

    def reason(self, name):
        return self.waits[name].reason
