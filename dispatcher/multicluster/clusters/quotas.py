"""A worker's quota tree, as the manager sees it in its caches."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from dispatcher.api.formats.quantity import MAX_AMOUNT, parse_amount
from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT, LOCAL_QUEUE
from dispatcher.api.objects import Json, name_of, status_of
from dispatcher.api.reports.fleet_view import Share
from dispatcher.api.store import ClusterView
from dispatcher.scheduler.model import Quota, ResourceGroup
from dispatcher.scheduler.objects.read.queues import is_stopped, read_groups
from dispatcher.scheduler.objects.read.workloads import MALFORMED

QUEUE_KINDS = (CLUSTER_QUEUE, LOCAL_QUEUE, COHORT)

Cell = tuple[str, str]
"""A flavor and a resource."""

_NONE = Quota(0)
_DEEPEST = 64


@dataclass(frozen=True, slots=True)
class Node:
    """A ClusterQueue or a Cohort."""

    name: str
    parent: str = ""
    groups: tuple[ResourceGroup, ...] = ()
    quotas: Mapping[Cell, Quota] = field(default_factory=dict)
    reserved: Mapping[Cell, int] = field(default_factory=dict)
    in_order: bool = True
    """False if it is stopped or malformed, so that its quotas say nothing of what is to come."""
    verdicts: dict[object, str] = field(default_factory=dict, compare=False, repr=False)
    """Whether jobs could ever fit, where that follows from this version of the queue alone."""


def queue_behind(worker: ClusterView, namespace: str, local_queue: str) -> Node | None:
    """None if it is missing, stopped or out of sight."""
    if not (worker.synced(LOCAL_QUEUE) and worker.synced(CLUSTER_QUEUE)):
        return None
    name = worker.read(LOCAL_QUEUE, namespace, local_queue, _target)
    queue = worker.read(CLUSTER_QUEUE, "", name, read_node) if name else None
    return queue if queue and queue.in_order else None


def ceiling(worker: ClusterView, queue: Node, cell: Cell) -> int:
    """The most that the queue could ever hold, were everyone else idle. Unknown is unbounded."""
    if queue.parent and not worker.synced(COHORT):
        return MAX_AMOUNT
    path = [queue]
    while path[-1].parent:
        if len(path) > _DEEPEST:
            return MAX_AMOUNT
        name = path[-1].parent
        path.append(worker.read(COHORT, "", name, read_node) or Node(name))
    reach = 0
    for node in reversed(path):
        quota = node.quotas.get(cell, _NONE)
        own = quota.nominal if node is queue else _pooled(worker, node, cell)
        reach = own - _lent(own, quota) + reach if node.parent else own
        if quota.borrowing_limit is not None:
            reach = min(reach, own + quota.borrowing_limit)
    return min(reach, MAX_AMOUNT)


def shares_of(worker: ClusterView) -> dict[str, dict[str, Share]]:
    """By flavor and resource, over the whole worker."""
    used: Counter[Cell] = Counter()
    quotas: Counter[Cell] = Counter()
    for kind in (CLUSTER_QUEUE, COHORT):
        for stored in worker.store(kind):
            node = stored.read(read_node)
            used.update(node.reserved)
            quotas.update({cell: quota.nominal for cell, quota in node.quotas.items()})
    shares: dict[str, dict[str, Share]] = {}
    for cell, quota in quotas.items():
        share = Share(min(used[cell], MAX_AMOUNT), min(quota, MAX_AMOUNT))
        shares.setdefault(cell[0], {})[cell[1]] = share
    return shares


def _pooled(worker: ClusterView, cohort: Node, cell: Cell) -> int:
    """A cohort's own quota, and all that its members lend."""
    total = cohort.quotas.get(cell, _NONE).nominal
    for child, is_cohort in _children(worker, cohort.name):
        quota = child.quotas.get(cell, _NONE)
        total += _lent(_pooled(worker, child, cell) if is_cohort else quota.nominal, quota)
    return total


def _lent(own: int, quota: Quota) -> int:
    return own if quota.lending_limit is None else min(own, quota.lending_limit)


def _children(worker: ClusterView, cohort: str) -> Iterator[tuple[Node, bool]]:
    for kind in (CLUSTER_QUEUE, COHORT):
        for key in worker.store(kind).keys_in(_by_parent, cohort):
            if node := worker.read(kind, *key, read_node):
                yield node, kind is COHORT


def _by_parent(obj: Json) -> tuple[str]:
    spec = obj.get("spec") or {}
    return (spec.get("cohortName") or spec.get("parentName") or "",)


def _target(local_queue: Json) -> str:
    spec = local_queue.get("spec") or {}
    return "" if is_stopped(spec) else spec.get("clusterQueue") or ""


def read_node(obj: Json) -> Node:
    spec, faults = obj.get("spec") or {}, list[str]()
    try:
        groups = read_groups(spec, faults)
        reserved = {
            (flavor["name"], each["name"]): parse_amount(each["name"], each.get("total", 0))
            for flavor in status_of(obj).get("flavorsReservation") or ()
            for each in flavor.get("resources") or ()
        }
    except MALFORMED:
        return Node(name_of(obj), in_order=False)
    quotas = {
        (flavor, resource): quota
        for group in groups
        for flavor, by_resource in group.flavors.items()
        for resource, quota in by_resource.items()
    }
    in_order = not (faults or is_stopped(spec))
    return Node(name_of(obj), *_by_parent(obj), groups, quotas, reserved, in_order)
