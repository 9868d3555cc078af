"""Placing 1,024 pods by topology"""

import gc
import random
import time

from dispatcher.admission.model import Flavor, Key, PodSet, PodSetAssignment, Workload
from dispatcher.admission.objects.read_nodes import read_node
from dispatcher.admission.topology.model import Pod
from dispatcher.admission.topology.placer import TopologyPlacer
from dispatcher.admission.topology.wishes import as_requests
from dispatcher.api.topology_assignment import Domains
from kfleet.sandbox.manifests import GPU
from kfleet.sandbox.nodes import BLOCK, LEVELS, NODE_GROUP, RACK, build_racks
from tests.bench.figures import Figure

PODS = 1024
NODES = 5000
GROWTH = 4
REQUESTS = {"cpu": 8000, "memory": 64 << 30, GPU: 4}
MODES = ({"required": BLOCK}, {"preferred": RACK}, {"unconstrained": True})
FLAVOR = Flavor("gpu", {NODE_GROUP: "gpu"}, topology="default", levels=LEVELS)

_RACKS, _HOSTS = 50, 25
_REPEATS = 5


def run():
    first, later = _slowest_mode(NODES)
    larger, _ = _slowest_mode(GROWTH * NODES)
    return [
        Figure(f"CPU time on {NODES:,} nodes, nothing counted yet", first, "ms", at_most=100),
        Figure("The next such job", later, "ms"),
        Figure(f"Time on {GROWTH} times the nodes", larger / first, "times", at_most=GROWTH),
    ]


def _slowest_mode(size):
    resources = {"cpu": 96, "memory": "1Ti", GPU: 8}
    shape = {"blocks": size // (_RACKS * _HOSTS), "racks": _RACKS, "hosts": _HOSTS}
    nodes = [read_node(node) for node in build_racks("gpu", **shape, resources=resources)]
    figures = []
    for request in MODES:
        runs = []
        for _ in range(_REPEATS):
            placer = _partly_used(nodes)
            runs.append((_milliseconds(placer, request), _milliseconds(placer, request)))
        figures.append([sorted(column)[_REPEATS // 2] for column in zip(*runs, strict=True)])
    return [max(column) for column in zip(*figures, strict=True)]


def _partly_used(nodes):
    placer, chance = TopologyPlacer({FLAVOR.name: FLAVOR}), random.Random(0)
    for node in nodes:
        placer.capacity.set_node(node.name, node)
        used = as_requests({"cpu": 4000, GPU: chance.choice((0, 0, 2, 4, 8))})
        placer.capacity.set_pod(Key("others", node.name), Pod(node.name, used))
    return placer


def _milliseconds(placer, request):
    pod_set = PodSet("main", PODS, REQUESTS, topology_request=request)
    workload = Workload(Key("bench", "train"), "uid", "queue", (pod_set,))
    assignment = PodSetAssignment("main", PODS, dict.fromkeys(REQUESTS, FLAVOR.name), {})
    gc.collect()
    start = time.process_time()
    (placed,) = placer.place(workload, (assignment,), frozenset())
    spent = time.process_time() - start
    assert sum(Domains.read(placed.topology).totals().values()) == PODS
    return spent * 1000
