"""Assigning 1,024 pods to nodes by topology."""

import gc
import random
import time
from collections import defaultdict
from itertools import product
from statistics import median

from dispatcher.api.formats.topology import Domains
from dispatcher.scheduler.model import Admission, Flavor, Key, PodSet, PodSetAssignment, Workload
from dispatcher.scheduler.objects.read.nodes import read_node
from dispatcher.scheduler.topology.assigner import DomainAssigner
from dispatcher.scheduler.topology.model import Pod
from dispatcher.scheduler.topology.requests import as_requests
from kfleet.sandbox.manifests import BLOCK, GPU, LEVELS, NODE_GROUP, RACK, build_racks
from tests.bench.support.figures import Figure

PODS = 1024
NODES = 5000
GROWTH = 4
REQUESTS = {"cpu": 8000, "memory": 64 << 30, GPU: 4}
MODES = ({"required": BLOCK}, {"preferred": RACK}, {"unconstrained": True})
FLAVOR = Flavor("gpu", {NODE_GROUP: "gpu"}, topology="default", levels=LEVELS)

_RACKS, _HOSTS = 50, 25
_REPEATS = 7
_KEY = Key("bench", "train")


def run():
    sizes = (NODES // GROWTH, NODES)
    nodes = {size: _nodes(size) for size in sizes}
    times = defaultdict(list)
    for _, (mode, request), size in product(range(_REPEATS), enumerate(MODES), sizes):
        assigner = _partly_used(nodes[size])
        times["first", size, mode].append(_milliseconds(assigner, request))
        assigner.release(_KEY)
        times["next", size, mode].append(_milliseconds(assigner, request))

    def slowest_mode(turn, size):
        return max(median(times[turn, size, mode]) for mode in range(len(MODES)))

    small, large = (slowest_mode("first", size) for size in sizes)
    return [
        Figure(f"CPU time on {NODES:,} nodes, none counted yet", large, "ms", at_most=100),
        Figure("The next such job", slowest_mode("next", NODES), "ms", at_most=100),
        Figure(f"Growth from {sizes[0]:,} nodes", large / small, "times", at_most=GROWTH),
    ]


def _nodes(size):
    resources = {"cpu": 96, "memory": "1Ti", GPU: 8}
    shape = {"blocks": size // (_RACKS * _HOSTS), "racks": _RACKS, "hosts": _HOSTS}
    return [read_node(node) for node in build_racks("gpu", **shape, resources=resources)]


def _partly_used(nodes):
    assigner, chance = DomainAssigner({FLAVOR.name: FLAVOR}), random.Random(0)
    for node in nodes:
        assigner.capacity.set_node(node.name, node)
        used = as_requests({"cpu": 4000, GPU: chance.choice((0, 0, 2, 4, 8))})
        assigner.capacity.set_pod(Key("others", node.name), Pod(node.name, used))
    return assigner


def _milliseconds(assigner, request):
    """Returns the time to choose the nodes, encode the assignment and book it."""
    pod_set = PodSet("main", PODS, REQUESTS, topology_request=request)
    workload = Workload(_KEY, "uid", "queue", (pod_set,))
    assignment = PodSetAssignment("main", PODS, dict.fromkeys(REQUESTS, FLAVOR.name), {})
    gc.collect()
    start = time.process_time()
    (placed,) = assigner.assign(workload, (assignment,), frozenset())
    assigner.hold(workload, Admission("queue", (placed,), 0))
    assigner.capacity.suppose(Key("bench", "next"), frozenset())
    spent = time.process_time() - start
    assert sum(Domains.read(placed.topology).totals().values()) == PODS
    return spent * 1000
