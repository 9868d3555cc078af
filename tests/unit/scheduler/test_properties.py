"""Checks random fleets and histories against a simple model of quota that shares no code."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from dispatcher.scheduler.cycle import loop
from dispatcher.scheduler.model import (
    Admission,
    Admit,
    Fungibility,
    PodSet,
    PodSetAssignment,
    Preempt,
    Preemption,
    Quota,
    Settings,
    WaitReason,
)
from dispatcher.scheduler.quota.usage import usage_of
from tests.unit.scheduler.cluster import BOTH_STRATEGIES, Cluster, cohort, group, key, queue

RESOURCES = ("gpu", "memory")
SEEDS = [range(120), pytest.param(range(120, 800), marks=pytest.mark.full)]
seeded = pytest.mark.parametrize("seeds", SEEDS, ids=["quick", "long"])


def random_group(rng, flavors, limits=True):
    def quota():
        nominal = rng.randint(0, 8)
        borrowing = rng.randint(0, 6) if limits and rng.random() < 0.25 else None
        lending = rng.randint(0, nominal) if limits and rng.random() < 0.25 else None
        return Quota(nominal, borrowing, lending)

    return group(**{flavor: {name: quota() for name in RESOURCES} for flavor in flavors})


def random_queue(rng, name, flavors):
    reclaim = rng.choice(["Never", "LowerPriority", "Any", "Any"])
    return queue(
        name,
        random_group(rng, flavors),
        rng.choice(["root", "left", "left", "right", "deep"]),
        strict_fifo=rng.random() < 0.2,
        weight=rng.choice([0, 0.5, 1, 1, 2]),
        preemption=Preemption(
            rng.choice(["Never", "LowerPriority", "LowerOrNewerEqualPriority"]),
            reclaim,
            "Never" if reclaim == "Never" else rng.choice(["Never", "LowerPriority"]),
            rng.choice([None, 0]),
        ),
        fungibility=Fungibility(
            rng.choice(["MayStopSearch", "TryNextFlavor"]),
            rng.choice(["MayStopSearch", "TryNextFlavor"]),
            rng.choice([None, "PreemptionOverBorrowing"]),
        ),
    )


class Fleet(Cluster):
    """Checks every admission against the limits, as it is made."""

    def __init__(self, seed, flavors=None, change=lambda spec: spec):
        rng = self.rng = random.Random(seed)
        self.flavor_names = flavors or rng.choice([["f1"], ["f1", "f2"]])
        strategies = rng.choice([(), (), BOTH_STRATEGIES, BOTH_STRATEGIES[:1], BOTH_STRATEGIES[1:]])
        parents = {"root": "", "left": "root", "right": "root", "deep": "right"}
        cohorts = [
            cohort(name, random_group(rng, self.flavor_names, bool(parent)), parent)
            if rng.random() < 0.4
            else cohort(name, (), parent)
            for name, parent in parents.items()
        ]
        queues = [random_queue(rng, f"q{i}", self.flavor_names) for i in range(rng.randint(2, 5))]
        super().__init__(
            *map(change, (*cohorts, *queues)),
            settings=Settings(fair_strategies=strategies),
            seed=seed,
            budget=rng.choice([1, 30, 5000]),
        )

    def add_random(self, **fields):
        rng = self.rng
        pod_sets = [
            PodSet(
                f"set-{index}",
                count := rng.randint(1, 3),
                {"gpu": rng.randint(1, 3), "memory": rng.randint(0, 2)},
                min_count=rng.randint(1, count) if rng.random() < 0.15 else None,
            )
            for index in range(rng.choice([1, 1, 1, 2]))
        ]
        fields = {"pod_sets": pod_sets, "priority": rng.randint(0, 2), **fields}
        self.add(f"j{self.submitted}", rng.choice(list(self.queues)), **fields)

    def excess(self, spec, flavor_resource, holders):
        """A node's quota, what it keeps back, and what is charged to it."""
        quotas = (
            g.flavors.get(flavor_resource[0], {}).get(flavor_resource[1]) for g in spec.groups
        )
        own = next((quota for quota in quotas if quota), Quota(0))
        total = own.nominal
        used = sum(
            usage_of(w).get(flavor_resource, 0)
            for w in holders
            if w.admission.cluster_queue == spec.name
        )
        for child in (*self.queues.values(), *self.cohorts.values()):
            if parent_of(child) == spec.name:
                _, child_total, kept, child_used = self.excess(child, flavor_resource, holders)
                total += child_total - kept
                used += max(0, child_used - kept)
        kept = 0 if own.lending_limit is None else max(0, total - own.lending_limit)
        return own, total, kept, used

    def broken_limits(self, workload, holders):
        """The limits, among those that this Workload counts against, that the holders exceed."""
        broken = []
        for flavor_resource in usage_of(workload):
            spec = self.queues[workload.admission.cluster_queue]
            while spec:
                own, total, kept, used = self.excess(spec, flavor_resource, holders)
                limit = own.borrowing_limit if parent_of(spec) else 0
                if limit is not None and used > total + limit:
                    broken.append((spec.name, flavor_resource))
                spec = self.cohorts.get(parent_of(spec)) if used > kept else None
        return broken

    def holders(self):
        return [workload for workload in self.workloads.values() if workload.admission]

    def carry_out(self, decision):
        super().carry_out(decision)
        if isinstance(decision, Admit):
            assert not self.broken_limits(self.workloads[decision.key.name], self.holders())

    def would_fit(self, name, holders):
        """Whether a Workload of one pod set fits beside the holders in some flavor."""
        workload = self.workloads[name]
        (pod_set,) = workload.pod_sets
        usage = {resource: n * pod_set.count for resource, n in pod_set.requests.items()}
        for flavor in self.flavor_names:
            assigned = PodSetAssignment(
                pod_set.name, pod_set.count, dict.fromkeys(usage, flavor), usage
            )
            placed = replace(workload, admission=Admission(workload.local_queue, (assigned,), 0))
            if not self.broken_limits(placed, [*holders, placed]):
                return True
        return False

    def add_plain(self):
        requests = {"gpu": self.rng.randint(1, 6), "memory": self.rng.randint(0, 4)}
        self.add_random(pod_sets=[PodSet("main", 1, requests)])
        return f"j{self.submitted - 1}"


def parent_of(spec):
    return spec.parent if hasattr(spec, "parent") else spec.cohort


def best_effort(spec):
    return replace(spec, strict_fifo=False) if hasattr(spec, "strict_fifo") else spec


def disturb(fleet):
    rng, names = fleet.rng, list(fleet.workloads)
    name, dice = rng.choice(names) if names else None, rng.random()
    if dice < 0.45 or name is None:
        fleet.add_random()
    elif dice < 0.55:
        fleet.remove(name)
    elif dice < 0.62:
        fleet.edit(name, priority=rng.randint(0, 2))
    elif dice < 0.66:
        first, *rest = fleet.workloads[name].pod_sets
        fleet.edit(name, pod_sets=(replace(first, reclaimable=1), *rest))
    elif dice < 0.72:
        spec = random_queue(rng, rng.choice(list(fleet.queues)), fleet.flavor_names)
        fleet.queues[spec.name] = spec
        fleet.engine.set_cluster_queue(spec)
    elif dice < 0.76 and name in fleet.running:
        fleet.stopping.append(name)
        fleet.edit(name, evicted=True)
    elif dice < 0.82:
        lose_writes(fleet)
    elif fleet.stopping:
        fleet.stop(rng.choice(fleet.stopping))


def lose_writes(fleet):
    decisions = fleet.engine.cycle(fleet.now, fleet.budget).decisions
    for decision in decisions:
        fleet.engine.undo_decision(decision.key)


@seeded
def test_no_admission_breaks_a_limit_whatever_changes_between_cycles(seeds):
    admissions = 0
    for seed in seeds:
        fleet = Fleet(seed)
        for _ in range(70):
            disturb(fleet)
            for _ in range(fleet.rng.randint(0, 8)):
                fleet.cycle()
            fleet.now += fleet.rng.choice([0, 0, 0.3, 2])
        fleet.settle()
        admissions += len(fleet.admitted)
        for name, workload in fleet.workloads.items():
            if not workload.admission:
                assert fleet.reason(name) is fleet.engine.explain(key(name)).reason, seed
                assert fleet.reason(name) is not WaitReason.PREEMPTING, seed
        for name in fleet.queues:
            held = [w for w in fleet.holders() if w.admission.cluster_queue == name]
            usage = sum((Counter(usage_of(workload)) for workload in held), Counter())
            assert fleet.engine.cluster_queue_status(name).usage == usage, seed
    assert admissions > 5 * len(seeds)


@seeded
def test_a_fixed_set_of_jobs_settles(seeds):
    for seed in seeds:
        fleet = Fleet(seed)
        for _ in range(25):
            fleet.add_random()
            if fleet.rng.random() < 0.6:
                fleet.settle()
        fleet.settle()
        assert len(fleet.preempted) < 100, seed


@seeded
@pytest.mark.parametrize("few_classes", [0, 1000], ids=["requeueing few", "requeueing all"])
def test_nothing_waits_that_fits_or_could_preempt(seeds, few_classes, monkeypatch):
    monkeypatch.setattr(loop, "FEW_CLASSES", few_classes)
    for seed in seeds:
        fleet = Fleet(seed, change=best_effort)
        for _ in range(25):
            if fleet.running and fleet.rng.random() < 0.3:
                fleet.finish(fleet.rng.choice(sorted(fleet.running)))
                if few_classes == 0:
                    assert_a_full_retry_changes_nothing(fleet, monkeypatch, seed)
            else:
                fleet.add_plain()
                fleet.settle()
        for name in fleet.workloads.keys() - fleet.running:
            assert not fleet.would_fit(name, fleet.holders()), seed


def assert_a_full_retry_changes_nothing(fleet, monkeypatch, seed):
    before = len(fleet.admitted)
    with monkeypatch.context() as patch:
        patch.setattr(loop, "FEW_CLASSES", 1000)
        fleet.engine.retry_waiting()
        fleet.settle()
    assert len(fleet.admitted) == before, seed


@seeded
def test_victims_make_room_and_none_is_needless(seeds):
    preemptions = 0
    for seed in seeds:
        fleet = Fleet(seed, ["f1"], best_effort)
        fleet.budget = 5000
        for _ in range(20):
            name = fleet.add_plain()
            holders = fleet.holders()
            decisions = [d for d in fleet.cycle().decisions if isinstance(d, Preempt)]
            victims = {d.key for d in decisions if d.preemptor == key(name)}
            if victims:
                preemptions += 1
                stay = [workload for workload in holders if workload.key not in victims]
                assert fleet.would_fit(name, stay), seed
                for victim in (workload for workload in holders if workload.key in victims):
                    assert is_needed(fleet, name, victim, stay), seed
            fleet.settle()
            assert not victims or name in fleet.admitted, seed
    assert preemptions > len(seeds)


def is_needed(fleet, name, victim, stay):
    """It is in the way, or else the preemptor has a right to its victims only by not borrowing."""
    if not fleet.would_fit(name, [*stay, victim]):
        return True
    workload = fleet.workloads[name]
    return victim.local_queue == workload.local_queue and not is_within_nominal(
        fleet, workload, [*stay, victim]
    )


def is_within_nominal(fleet, workload, holders):
    for resource, amount in workload.pod_sets[0].requests.items():
        _, total, _, used = fleet.excess(
            fleet.queues[workload.local_queue], ("f1", resource), holders
        )
        if amount and used + amount > total:
            return False
    return True


@seeded
def test_a_job_within_nominal_quota_is_not_starved_when_it_may_reclaim_from_any(seeds):
    def reclaiming(spec):
        if not hasattr(spec, "preemption"):
            return spec
        return replace(best_effort(spec), preemption=replace(spec.preemption, reclaim="Any"))

    for seed in seeds:
        fleet = Fleet(seed, ["f1"], reclaiming)
        for _ in range(25):
            fleet.add_plain()
            fleet.settle()
            for name in fleet.workloads.keys() - fleet.running:
                assert not is_within_nominal(fleet, fleet.workloads[name], fleet.holders()), seed
