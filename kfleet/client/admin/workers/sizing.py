"""Computes a worker's quota from the room that its nodes have for jobs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.formats.quantity import parse_amount, to_amount
from dispatcher.api.objects import (
    annotations_of,
    controller_of,
    is_deleting,
    labels_of,
    name_of,
    status_of,
)
from dispatcher.api.types import Node, Pod, Quantity
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.scheduler.objects.read.pod_requests import pod_requests

UNFINISHED_PODS = "status.phase!=Succeeded,status.phase!=Failed"
"""A field selector for the pods whose requests still count against a node."""

_COUNTED = ("cpu", "memory", "ephemeral-storage")


def quota_from_nodes(
    nodes: Iterable[Node], pods: Iterable[Pod], *, with_tainted: bool = False
) -> dict[str, int]:
    """What the nodes can allocate, less the requests of the pods that do not belong to jobs."""
    held: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pod in filter(_is_permanent, pods):
        for resource, request in pod_requests(pod["spec"]).items():
            held[pod["spec"]["nodeName"]][resource] += to_amount(resource, request)
    total: Counter[str] = Counter()
    for node in nodes:
        if not _is_schedulable(node) or (_is_reserved(node) and not with_tainted):
            continue
        for resource, quantity in _allocatable(node).items():
            if is_node_resource(resource):
                free = parse_amount(resource, quantity) - held[name_of(node)][resource]
                total[resource] += max(free, 0)
    names = [*_COUNTED, *sorted(total)]
    return {name: total[name] for name in names if total[name] > 0}


def is_node_resource(resource: str) -> bool:
    return resource in _COUNTED or "/" in resource or resource.startswith("hugepages-")


def _is_permanent(pod: Pod) -> bool:
    """Whether the pod keeps its room. Jobs' pods end, and negative priorities are preempted."""
    is_queued = keys.MANAGED in labels_of(pod) or keys.POD_WORKLOAD in annotations_of(pod)
    is_job = is_queued or kind_of_owner(controller_of(pod)) is not None
    gives_way = is_deleting(pod) or pod["spec"].get("priority", 0) < 0
    return "nodeName" in pod["spec"] and not (is_job or gives_way)


def _allocatable(node: Node) -> Mapping[str, Quantity]:
    return status_of(node).get("allocatable") or {}


def _is_schedulable(node: Node) -> bool:
    return is_true(node, "Ready") and not (node.get("spec") or {}).get("unschedulable")


def _is_reserved(node: Node) -> bool:
    """Whether a taint keeps jobs off the node.

    A taint named after one of the node's devices does not: pods that request it tolerate it.
    """
    return any(
        taint["effect"] != "PreferNoSchedule" and taint["key"] not in _allocatable(node)
        for taint in (node.get("spec") or {}).get("taints") or ()
    )
