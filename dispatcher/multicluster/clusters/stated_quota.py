"""Keeps the quota of a ClusterQueue on the manager at the sum of its workers' quotas.

Each worker's share is written in the same compare-and-swap as the quota, so that neither an outage
nor a restart during one takes any quota away. What rounding leaves over is in `remainders.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TypeAlias

from dispatcher.api import keys
from dispatcher.api.actions import Action, RequeueAfter, update, update_status
from dispatcher.api.conditions import Condition, remove_condition, set_condition
from dispatcher.api.formats.quantity import MAX_AMOUNT, format_amount
from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, MULTIKUEUE_CLUSTER
from dispatcher.api.objects import annotations_of, editable, is_deleting, name_of
from dispatcher.api.queues import by_cluster_queue
from dispatcher.api.store import ClusterView
from dispatcher.api.types import (
    ClusterQueue,
    MultiKueueConfig,
    MutableClusterQueue,
)
from dispatcher.jobframework.edits import set_annotation
from dispatcher.multicluster.clusters import remainders, shares, worker_quotas
from dispatcher.multicluster.clusters.members import (
    AnnotationError,
    config_named,
    members_of,
)
from dispatcher.multicluster.clusters.worker_quotas import ANY_FLAVOR, WorkerQueues
from dispatcher.scheduler.model import Amounts, FlavorResource

AUTOMATION = "MultiKueueManagerQuotaAutomation"
"""The condition in which Kueue, too, reports that it derives a quota from the workers'."""

QueuesOf: TypeAlias = Callable[[str], WorkerQueues]

_MAX_SHOWN = 10
_RETRY_SECONDS = 1.0


@dataclass(slots=True)
class _WorkerTotals:
    """Each worker's quota for one ClusterQueue, and the workers that could not be read."""

    known: dict[str, Amounts] = field(default_factory=dict)
    last_seen: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    without_queue: list[str] = field(default_factory=list)
    uncovered: set[str] = field(default_factory=set)

    def total(self, key: FlavorResource) -> int:
        return sum(amounts.get(key, 0) for amounts in self.known.values())


def decide_quota(view: ClusterView, queues_of: QueuesOf, name: str, now: float) -> list[Action]:
    queue = view.get(CLUSTER_QUEUE, "", name)
    if queue is None or is_deleting(queue):
        return []
    config, edited = shares.config_of(view, queue), editable(queue)
    deferred: list[str] = []
    if not shares.has_opted_in(queue, config):
        set_annotation(edited, keys.WORKER_QUOTAS, None)
        remove_condition(edited, AUTOMATION)
    elif config is None:
        message = "It has no dispatch check with a MultiKueueConfig, so its quota stays as it is"
        set_condition(
            edited, Condition(AUTOMATION, False, "UnsupportedConfiguration", message), now
        )
    else:
        set_condition(edited, _set_quotas(view, queues_of, edited, config, deferred), now)
    writes = update(CLUSTER_QUEUE, queue, edited) or update_status(CLUSTER_QUEUE, queue, edited)
    return [*writes, RequeueAfter(_RETRY_SECONDS)] if deferred else writes


def _set_quotas(
    view: ClusterView,
    queues_of: QueuesOf,
    queue: MutableClusterQueue,
    config: MultiKueueConfig,
    deferred: list[str],
) -> Condition:
    """Sets the queue's quotas in place, and returns the condition that explains them.

    A quota that may not grow until the cohort's remainder has shrunk is added to `deferred`.
    """
    try:
        share, factor = shares.share_and_factor(queue, config)
        # A selector that cannot be read would look like workers that have left.
        if (members := config_named(view, name_of(config))) and members.problem:
            raise AnnotationError(members.problem)
    except AnnotationError as error:
        return Condition(AUTOMATION, False, "InvalidValue", f"{error}. The quota stays as it is")
    totals = _read_workers(view, queues_of, queue, config)
    record = worker_quotas.encode_last_seen(totals.known)
    is_recorded = annotations_of(queue).get(keys.WORKER_QUOTAS) == record
    blocked = cache(partial(remainders.blocks_growth, view, queue, is_recorded=is_recorded))
    sums, held = [], []
    for key, quota in worker_quotas.quotas_in(queue):
        flavor, resource = key
        label = resource if flavor == ANY_FLAVOR else f"{flavor} {resource}"
        sums.append(f"{label} {format_amount(resource, totals.total(key))}")
        present = worker_quotas.amount_of(quota, "nominalQuota")
        wanted = min(int(totals.total(key) * factor * share), MAX_AMOUNT - 1)
        if totals.unknown:
            wanted = max(wanted, present)
        if (lent := worker_quotas.amount_of(quota, "lendingLimit")) > wanted:
            wanted = lent
            held.append(label)
        if wanted > present and resource in blocked():
            deferred.append(label)
        elif wanted != present:
            quota["nominalQuota"] = format_amount(resource, wanted)
    set_annotation(queue, keys.WORKER_QUOTAS, record)
    rule = f"The quota is {float(share * 100):g}% of {float(factor):g} times the workers' sum"
    remarks = {
        rule: sums,
        "Counted as last seen": totals.last_seen,
        "It does not shrink until these have been read": totals.unknown,
        "No queue with quota for it is on": totals.without_queue,
        "The workers also have quota that it does not cover": sorted(totals.uncovered),
        "Held up by its lendingLimit": held,
        "It grows once the cohort's remainder has shrunk": deferred,
    }
    message = ". ".join(f"{what}: {_listed(which)}" for what, which in remarks.items() if which)
    return Condition(AUTOMATION, True, "QuotaAutomated", message or "It covers no resource")


def _read_workers(
    view: ClusterView, queues_of: QueuesOf, queue: ClusterQueue, config: MultiKueueConfig
) -> _WorkerTotals:
    quota_keys = [key for key, _ in worker_quotas.quotas_in(queue)]
    local_queues = view.store(LOCAL_QUEUE).keys_in(by_cluster_queue, name_of(queue))
    remembered, totals = worker_quotas.read_last_seen(queue), _WorkerTotals()
    for name in members_of(view, name_of(config)):
        worker = queues_of(name)
        if worker.problem:
            last = remembered.get(name, {})
            totals.known[name] = {key: last[key] for key in quota_keys if key in last}
            complete = len(totals.known[name]) == len(quota_keys)
            (totals.last_seen if complete else totals.unknown).append(f"{name} ({worker.problem})")
            continue
        cluster = view.get(MULTIKUEUE_CLUSTER, "", name) or {}
        set_up_queue = annotations_of(cluster).get(keys.SET_UP_QUEUE, "")
        offered = worker_quotas.offered_by(worker.cluster, local_queues, set_up_queue)
        totals.known[name] = {key: offered.get(key, 0) for key in quota_keys}
        totals.uncovered.update(_uncovered(offered, quota_keys))
        if not offered:
            totals.without_queue.append(name)
    return totals


def _uncovered(offered: Amounts, quota_keys: list[FlavorResource]) -> list[str]:
    covered = {resource for _, resource in quota_keys}
    return [
        f"{flavor} {resource}" if resource in covered else resource
        for (flavor, resource), amount in offered.items()
        if amount and flavor != ANY_FLAVOR
        if (flavor, resource) not in quota_keys and (ANY_FLAVOR, resource) not in quota_keys
    ]


def _listed(items: list[str]) -> str:
    more = len(items) - _MAX_SHOWN
    return ", ".join(items[:_MAX_SHOWN]) + (f" and {more} more" if more > 0 else "")
