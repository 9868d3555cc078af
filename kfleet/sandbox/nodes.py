"""Nodes in blocks and racks, and the Topology and flavor that describe them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from dispatcher.api.keys import HOSTNAME
from dispatcher.api.kinds import NODE, RESOURCE_FLAVOR, TOPOLOGY
from dispatcher.api.objects import Json
from kfleet.sandbox.children import LOOPBACK
from kfleet.sandbox.manifests import GPU, Resources, amounts, build
from kfleet.sandbox.waiting import together

if TYPE_CHECKING:
    # A cluster's autoscaler builds Nodes, so these import this module.
    from kfleet.sandbox.cluster import SandboxCluster
    from kfleet.sandbox.queues import Queues

BLOCK = "cloud.provider.com/topology-block"
RACK = "cloud.provider.com/topology-rack"
NODE_GROUP = "cloud.provider.com/node-group"
LEVELS = (BLOCK, RACK, HOSTNAME)

GPU_HOST: Resources = {"cpu": 8, "memory": "64Gi", GPU: 2}


def build_node(name: str, labels: Mapping[str, str], resources: Resources = GPU_HOST) -> Json:
    """A Node that is ready. The played kubelet runs the pods of every Node."""
    capacity = {"pods": "110"} | amounts(resources)
    status = {
        "capacity": capacity,
        "allocatable": capacity,
        "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
        "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
    }
    node = build(NODE, name, status=status)
    node["metadata"]["labels"] = {HOSTNAME: name, **labels}
    return node


def build_racks(
    group: str, *, blocks: int = 1, racks: int = 2, hosts: int = 2, resources: Resources = GPU_HOST
) -> list[Json]:
    """`racks` in each block and `hosts` in each rack, named like `<group>-b1-r2-h1`."""
    return [
        build_node(
            f"{group}-b{block}-r{rack}-h{host}",
            {NODE_GROUP: group, BLOCK: f"b{block}", RACK: f"b{block}-r{rack}"},
            resources,
        )
        for block in range(1, blocks + 1)
        for rack in range(1, racks + 1)
        for host in range(1, hosts + 1)
    ]


def build_topology(name: str, levels: tuple[str, ...] = LEVELS) -> Json:
    return build(TOPOLOGY, name, spec={"levels": [{"nodeLabel": level} for level in levels]})


def build_topology_flavor(group: str, topology: str) -> Json:
    """The flavor of a group's Nodes, which has the group's name."""
    spec = {"nodeLabels": {NODE_GROUP: group}, "topologyName": topology}
    return build(RESOURCE_FLAVOR, group, spec=spec)


async def add_node_group(
    queues: "Queues",
    cluster: "SandboxCluster",
    group: str,
    nodes: Sequence[Json],
    levels: tuple[str, ...] = LEVELS,
) -> None:
    """The Nodes, with a Topology and a flavor named after their group. `queues` removes them."""
    await together(
        queues.apply(cluster, TOPOLOGY, build_topology(group, levels)),
        queues.apply(cluster, RESOURCE_FLAVOR, build_topology_flavor(group, group)),
        *(queues.apply(cluster, NODE, node) for node in nodes),
    )
