"""Reads a worker's queues and quotas from the manager's caches of that worker."""

from collections import Counter

from dispatcher.api.formats.quantity import MAX_AMOUNT
from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT, LOCAL_QUEUE, Kind
from dispatcher.api.reports.fleet_view import Share
from dispatcher.api.store import ClusterView
from dispatcher.api.types import LocalQueue
from dispatcher.scheduler.model import Amounts, FlavorResource
from dispatcher.scheduler.objects.read.queues import is_stopped
from dispatcher.scheduler.objects.read.quota_owners import (
    QueueOrCohort,
    QuotaOwner,
    parent_of,
    read_quota_owner,
)
from dispatcher.scheduler.quota.tree import MAX_DEPTH, QuotaNode

QUEUE_KINDS = (CLUSTER_QUEUE, LOCAL_QUEUE, COHORT)


def queue_behind(worker: ClusterView, namespace: str, local_queue: str) -> QuotaOwner | None:
    """Returns a LocalQueue's ClusterQueue, or None if either is missing, stopped or not cached."""
    if not (worker.synced(LOCAL_QUEUE) and worker.synced(CLUSTER_QUEUE)):
        return None
    name = worker.read(LOCAL_QUEUE, namespace, local_queue, _target)
    queue = worker.read(CLUSTER_QUEUE, "", name, read_quota_owner) if name else None
    return queue if queue and queue.reliable else None


def max_capacity(worker: ClusterView, queue: QuotaOwner) -> Amounts:
    """Returns the most that the queue could hold of each flavor resource if all others were idle.

    If its cohorts are not cached, or form a cycle, nothing is known and every amount is unbounded.
    """
    root = _root_of(worker, queue)
    if root is None:
        return dict.fromkeys(queue.quotas, MAX_AMOUNT)
    leaf = queue.to_node()

    def build(cohort: QuotaOwner) -> QuotaNode:
        queues = _members(worker, CLUSTER_QUEUE, cohort.name)
        return cohort.to_node(
            [
                *(leaf if member.name == queue.name else member.to_node() for member in queues),
                *map(build, _members(worker, COHORT, cohort.name)),
            ]
        )

    tree = leaf if root is queue else build(root)
    tree.recompute()
    capacity = {key: min(leaf.counter(key).capacity(), MAX_AMOUNT) for key in queue.quotas}
    tree.unlink()
    return capacity


def shares_of(worker: ClusterView) -> dict[str, dict[str, Share]]:
    """Returns the whole worker's usage and nominal quota, by flavor and then by resource."""
    used: Counter[FlavorResource] = Counter()
    quotas: Counter[FlavorResource] = Counter()
    queues = [stored.read(read_quota_owner) for stored in worker.store(CLUSTER_QUEUE)]
    cohorts = [stored.read(read_quota_owner) for stored in worker.store(COHORT)]
    for owner in (*queues, *cohorts):
        used.update(owner.reserved)
        quotas.update({key: quota.nominal for key, quota in owner.quotas.items()})
    shares: dict[str, dict[str, Share]] = {}
    for key, quota in quotas.items():
        share = Share(min(used[key], MAX_AMOUNT), min(quota, MAX_AMOUNT))
        shares.setdefault(key.flavor, {})[key.resource] = share
    return shares


def _root_of(worker: ClusterView, queue: QuotaOwner) -> QuotaOwner | None:
    if queue.parent and not worker.synced(COHORT):
        return None
    owner = queue
    for _ in range(MAX_DEPTH + 1):
        if not (name := owner.parent):
            return owner
        owner = worker.read(COHORT, "", name, read_quota_owner) or QuotaOwner(name)
    return None


def _members(worker: ClusterView, kind: Kind, cohort: str) -> list[QuotaOwner]:
    keys = worker.store(kind).keys_in(_by_parent, cohort)
    return [owner for key in keys if (owner := worker.read(kind, *key, read_quota_owner))]


def _by_parent(obj: QueueOrCohort) -> tuple[str]:
    return (parent_of(obj),)


def _target(local_queue: LocalQueue) -> str:
    spec = local_queue.get("spec") or {}
    return "" if is_stopped(spec) else spec.get("clusterQueue") or ""
