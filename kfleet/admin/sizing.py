"""A worker's quota, from what its nodes can hold."""

from collections import Counter
from collections.abc import Iterable

from dispatcher.api.conditions import is_true
from dispatcher.api.objects import Json, status_of
from dispatcher.api.quantity import parse_amount

_COUNTED = ("cpu", "memory", "ephemeral-storage")


def quota_from_nodes(nodes: Iterable[Json]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for node in filter(_takes_jobs, nodes):
        for resource, quantity in _allocatable(node).items():
            if resource in _COUNTED or "/" in resource or resource.startswith("hugepages-"):
                total[resource] += parse_amount(resource, quantity)
    names = [*_COUNTED, *sorted(total)]
    return {name: total[name] for name in names if total[name] > 0}


def _allocatable(node: Json) -> Json:
    return status_of(node).get("allocatable") or {}


def _takes_jobs(node: Json) -> bool:
    """A taint named after a node's device keeps off only the pods that do not ask for one."""
    spec = node.get("spec") or {}
    reserved = any(
        taint["effect"] != "PreferNoSchedule" and taint["key"] not in _allocatable(node)
        for taint in spec.get("taints") or ()
    )
    return is_true(node, "Ready") and not spec.get("unschedulable") and not reserved
