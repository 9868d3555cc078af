"""Compares topology assignment with brute force, and checks that no history overbooks a node."""

import random
from collections import Counter
from itertools import combinations_with_replacement, groupby

import pytest

from dispatcher.api import kinds
from dispatcher.api.formats.topology import Domains
from dispatcher.api.keys import HOSTNAME
from dispatcher.api.objects import name_of
from dispatcher.api.workloads import has_quota
from dispatcher.scheduler.model import Flavor, Key, PodSet, PodSetAssignment, Workload
from dispatcher.scheduler.topology.assigner import DomainAssigner
from dispatcher.scheduler.topology.interface import TopologyMisfit
from dispatcher.scheduler.topology.model import Node, Pod
from dispatcher.scheduler.topology.requests import as_requests
from kfleet.sandbox.manifests import BLOCK, GPU, LEVELS, RACK
from tests.unit.scheduler.topology.racks import PREEMPTS, Racks, gpu_groups, pod_set

RESOURCES = ("cpu", GPU)
REQUESTS = [
    {"unconstrained": True},
    *({mode: level} for mode in ("required", "preferred") for level in LEVELS),
]


class Case:
    """A few nodes with other pods on them. Rack names repeat from block to block."""

    def __init__(self, seed):
        chance = self.chance = random.Random(seed)
        self.assigner = DomainAssigner({"f": Flavor("f", topology="t", levels=LEVELS)})
        self.paths, self.free = {}, {}
        for name in (f"n{number}" for number in range(chance.randint(1, 6))):
            path = (chance.choice("ab"), chance.choice("xy"), name)
            allocatable = {resource: chance.randint(1, 6) for resource in (*RESOURCES, "pods")}
            used = {resource: chance.randint(0, 2) for resource in RESOURCES}
            cordoned = chance.random() < 0.15
            node = Node(name, dict(zip(LEVELS, path, strict=True)), allocatable, cordoned=cordoned)
            self.assigner.capacity.set_node(name, node)
            self.assigner.capacity.set_pod(Key("other", name), Pod(name, as_requests(used)))
            if not cordoned:
                self.paths[name] = path
                self.free[name] = Counter(allocatable) - Counter(used) - Counter(pods=1)

    def pod_set(self, name, most=5):
        chance = self.chance
        requests = {resource: chance.randint(0, 2) for resource in RESOURCES}
        return PodSet(
            name, chance.randint(1, most), requests, topology_request=chance.choice(REQUESTS)
        )

    def assign(self, *pod_sets):
        """The host of each rank of each pod set, or None."""
        workload = Workload(Key("ns", "job"), "uid", "queue", pod_sets)
        wanted = tuple(
            PodSetAssignment(pod_set.name, pod_set.count, {"cpu": "f"}, {}) for pod_set in pod_sets
        )
        placed = self.assigner.assign(workload, wanted, frozenset())
        if isinstance(placed, TopologyMisfit):
            return None
        domains = [Domains.read(assignment.topology) for assignment in placed]
        return [
            [host for (host,), count in assigned.counts for _ in range(count)]
            for assigned in domains
        ]

    def fits(self, *placed):
        used = {name: Counter() for name in self.free}
        for wanted, hosts in placed:
            for host in hosts:
                used[host].update({**wanted.requests, "pods": 1})
        return all(used[name] <= free for name, free in self.free.items())

    def ways(self, pod_set):
        ways = combinations_with_replacement(self.paths, pod_set.count)
        return [hosts for hosts in ways if self.fits((pod_set, hosts))]

    def shared_depth(self, hosts):
        return max(depth for depth in range(4) if len({self.paths[h][:depth] for h in hosts}) == 1)

    def room(self, pod_set, domain):
        def holds(host):
            return max(n for n in range(7) if self.fits((pod_set, [host] * n)))

        return sum(holds(h) for h, path in self.paths.items() if path[: len(domain)] == domain)


def depth_of(pod_set, mode):
    level = pod_set.topology_request.get(mode)
    return LEVELS.index(level) + 1 if level else 0


def test_one_pod_set_is_assigned_whenever_it_can_be_and_in_the_tightest_domain():
    outcomes = Counter()
    for seed in range(600):
        case = Case(seed)
        wanted = case.pod_set("main")
        required = depth_of(wanted, "required")
        ways = [hosts for hosts in case.ways(wanted) if case.shared_depth(hosts) >= required]
        placed = case.assign(wanted)
        outcomes[bool(ways)] += 1
        assert (placed is not None) == bool(ways), seed
        if placed is None:
            continue
        (hosts,) = placed
        assert tuple(sorted(hosts)) in ways, seed
        depth = min(required or depth_of(wanted, "preferred"), max(map(case.shared_depth, ways)))
        assert case.shared_depth(hosts) >= depth, seed
        domains = {case.paths[way[0]][:depth] for way in ways if case.shared_depth(way) >= depth}
        tightest = min(case.room(wanted, domain) for domain in domains)
        assert case.room(wanted, case.paths[hosts[0]][:depth]) == tightest, seed
        for level in (1, 2, 3):
            runs = [domain for domain, _ in groupby(case.paths[host][:level] for host in hosts)]
            assert len(runs) == len(set(runs)), f"{seed}: a domain's ranks are not consecutive"
    assert min(outcomes.values()) > 100


def test_several_pod_sets_never_overbook_a_node_or_leave_a_required_domain():
    placements = 0
    for seed in range(600):
        case = Case(seed)
        pod_sets = [case.pod_set(name, most=2) for name in "abc"]
        if placed := case.assign(*pod_sets):
            placements += 1
            assert case.fits(*zip(pod_sets, placed, strict=True)), seed
            for wanted, hosts in zip(pod_sets, placed, strict=True):
                assert len(hosts) == wanted.count
                assert case.shared_depth(hosts) >= depth_of(wanted, "required"), seed
        assert case.assign(*pod_sets) == placed, f"{seed}: a try has left something behind"
    assert placements > 100


def booked_gpus(racks):
    booked = Counter()
    for workload in filter(has_quota, racks.view.all(kinds.WORKLOAD)):
        for assigned in workload["status"]["admission"]["podSetAssignments"]:
            per_pod = int(assigned["resourceUsage"][GPU]) // assigned["count"]
            for (host,), count in Domains.read(assigned["topologyAssignment"]).counts:
                booked[host] += per_pod * count
    return booked


def stop_pods(racks, name):
    for pod in racks.view.all(kinds.POD):
        if name_of(pod).startswith(f"{name}-"):
            racks.remove(kinds.POD, name_of(pod))


def take_a_step(racks, chance, number):
    holders, evicted, roll = sorted(racks.holders()), sorted(racks.evicted()), chance.random()
    if roll < 0.45 or not holders:
        request = chance.choice([{"required": RACK}, {"preferred": BLOCK}, {"required": HOSTNAME}])
        asked = pod_set(chance.randint(1, 4), request, gpus=chance.randint(1, 2))
        queue, priority = chance.choice(["jobs", "peer", "stranger"]), chance.randint(0, 3)
        racks.ask(f"w{number}", asked, queueName=queue, priority=priority)
    elif roll < 0.65 and evicted:
        stop_pods(racks, name := chance.choice(evicted))
        racks.release(name)
    elif roll < 0.75:
        stop_pods(racks, name := chance.choice(holders))
        racks.delete(name)
    elif roll < 0.9:
        stop_pods(racks, name := chance.choice(holders))
        racks.start(name)
    else:
        host = f"r{chance.randint(1, 2)}-h{chance.randint(1, 3)}"
        racks.set_ready(host, chance.choice(["True", "False"]))
    racks.run(chance.choice([0.1, 2, 40]))


@pytest.mark.parametrize("seed", [*range(20), 47, 48, 58])
def test_no_history_overbooks_a_node_or_leaves_a_job_waiting_that_fits(seed):
    chance = random.Random(seed)
    policy = {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "LowerPriority"}
    shared = {"cohortName": "all", "preemption": policy, "resourceGroups": gpu_groups(g=8)}
    racks = Racks(shared, hosts=3)
    racks.add_queue("peer", **shared)
    racks.add_queue("stranger", resourceGroups=gpu_groups(g=100), **PREEMPTS)
    for number in range(40):
        take_a_step(racks, chance, number)
        assert max(booked_gpus(racks).values(), default=0) <= 2
    for _ in range(50):
        racks.run(40)
        for name in racks.evicted():
            stop_pods(racks, name)
            racks.release(name)
    assert not racks.evicted(), "preemption does not settle"

    restarted = Racks(racks=0)
    for kind in (kinds.CLUSTER_QUEUE, kinds.LOCAL_QUEUE, kinds.NODE, kinds.POD, kinds.WORKLOAD):
        for obj in racks.view.all(kind):
            restarted.put(kind, obj)
    restarted.now = racks.now
    restarted.run(40)
    assert restarted.holders() == racks.holders()
