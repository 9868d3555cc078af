"""The present state of every queue, under Kueue's metric names.

It is read from the engine at each scrape, so it is never stale, and a deleted queue leaves nothing.
"""

import asyncio
from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily

from dispatcher.api import kinds
from dispatcher.scheduler.model import quotas_of
from dispatcher.scheduler.objects.admitter import Admitter
from dispatcher.scheduler.objects.queue_status import Figures, figures_of
from dispatcher.scheduler.objects.read.queues import TERMINATING
from dispatcher.scheduler.objects.workload_cache import cluster_scoped

_QUEUE = ("cluster_queue",)
_LOCAL = ("name", "namespace")
_RESOURCE = ("cohort", "cluster_queue", "flavor", "resource")
_GAUGES = {
    "pending_workloads": ("Workloads that wait for quota.", (*_QUEUE, "status")),
    "reserving_active_workloads": ("Workloads that hold quota.", _QUEUE),
    "admitted_active_workloads": ("Workloads that are admitted and unfinished.", _QUEUE),
    "local_queue_pending_workloads": ("Workloads that wait for quota.", (*_LOCAL, "status")),
    "local_queue_reserving_active_workloads": ("Workloads that hold quota.", _LOCAL),
    "local_queue_admitted_active_workloads": ("Admitted, unfinished Workloads.", _LOCAL),
    "cluster_queue_status": ("1 for the state that the queue is in.", (*_QUEUE, "status")),
    "cluster_queue_weighted_share": ("The queue's share in fair sharing.", (*_QUEUE, "cohort")),
    "cohort_weighted_share": ("The cohort's share in fair sharing.", ("cohort",)),
    "cluster_queue_resource_reservation": ("Quota that Workloads hold.", _RESOURCE),
    "cluster_queue_resource_usage": ("Quota that admitted Workloads hold.", _RESOURCE),
    "cluster_queue_nominal_quota": ("The queue's own quota.", _RESOURCE),
    "cluster_queue_borrowing_limit": ("The most that the queue may borrow.", _RESOURCE),
    "cluster_queue_lending_limit": ("The most that the queue lends.", _RESOURCE),
}

_SAMPLES_PER_SLICE = 500

_Sample = tuple[str, tuple[str, ...], float]


class QueueGauges:
    def __init__(self, admitter: Admitter, role: str, *, with_resources: bool) -> None:
        self._admitter = admitter
        self._role = role
        self._with_resources = with_resources

    async def collect(self) -> list[GaugeMetricFamily]:
        families = {
            name: GaugeMetricFamily(f"kueue_{name}", text, labels=(*labels, "replica_role"))
            for name, (text, labels) in _GAUGES.items()
        }
        for number, (name, labels, value) in enumerate(self._samples(), 1):
            families[name].add_metric((*labels, self._role), value)
            if not number % _SAMPLES_PER_SLICE:
                await asyncio.sleep(0)
        return list(families.values())

    def _samples(self) -> Iterator[_Sample]:
        admitter = self._admitter
        fair = bool(admitter.settings.engine.fair_strategies)
        for name in list(admitter.queue_cache.cluster_queues):
            if figures := figures_of(admitter, cluster_scoped(kinds.CLUSTER_QUEUE, name)):
                yield from _counts("", (name,), figures)
                yield from _state(name, figures)
                if fair:
                    share = figures.status.weighted_share
                    yield "cluster_queue_weighted_share", (name, figures.cohort), share
                if self._with_resources:
                    yield from _resources(name, figures)
        for key in list(admitter.queue_cache.local_queues):
            if figures := figures_of(admitter, (kinds.LOCAL_QUEUE, key)):
                yield from _counts("local_queue_", (key.name, key.namespace), figures)
        for name in list(admitter.queue_cache.cohorts) if fair else ():
            if figures := figures_of(admitter, cluster_scoped(kinds.COHORT, name)):
                yield "cohort_weighted_share", (name,), figures.status.weighted_share


def _counts(prefix: str, labels: tuple[str, ...], figures: Figures) -> Iterator[_Sample]:
    status = figures.status
    yield f"{prefix}pending_workloads", (*labels, "active"), status.pending_active
    yield f"{prefix}pending_workloads", (*labels, "inadmissible"), status.pending_inadmissible
    yield f"{prefix}reserving_active_workloads", labels, status.reserving
    yield f"{prefix}admitted_active_workloads", labels, figures.admitted.admitted


def _state(name: str, figures: Figures) -> Iterator[_Sample]:
    present = "active"
    if inactive := figures.status.inactive:
        present = "terminating" if inactive.reason == TERMINATING else "pending"
    for state in ("pending", "active", "terminating"):
        yield "cluster_queue_status", (name, state), state == present


def _resources(name: str, figures: Figures) -> Iterator[_Sample]:
    for key, quota in quotas_of(figures.groups):
        unit = 1000 if key.resource == "cpu" else 1
        for metric, amount in (
            ("resource_reservation", figures.status.usage.get(key, 0)),
            ("resource_usage", figures.admitted.usage[key]),
            ("nominal_quota", quota.nominal),
            ("borrowing_limit", quota.borrowing_limit),
            ("lending_limit", quota.lending_limit),
        ):
            if amount is not None:
                yield f"cluster_queue_{metric}", (figures.cohort, name, *key), amount / unit
