"""The present state of every queue, under Kueue's metric names.

It is read from the engine at each scrape, so it is never stale, and a deleted queue leaves nothing.
"""

import asyncio
import platform
from collections import Counter
from collections.abc import Iterator, Mapping

from prometheus_client.core import GaugeMetricFamily

from dispatcher import __version__
from dispatcher.api import kinds
from dispatcher.api.config.kueue import Metrics
from dispatcher.api.formats.selectors import selector_matches
from dispatcher.api.objects import Key, labels_of
from dispatcher.api.types import Workload
from dispatcher.api.workloads import is_finished
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.admitter import Admitter
from dispatcher.scheduler.objects.queue_status import Figures, figures_of
from dispatcher.scheduler.objects.read.queues import TERMINATING
from dispatcher.scheduler.objects.workload_cache import cluster_scoped

_QUEUE = ("cluster_queue",)
_LOCAL = ("name", "namespace")
_COHORT = ("cohort",)
_AMOUNT = ("flavor", "resource")
_RESOURCE = ("cohort", "cluster_queue", *_AMOUNT)
_TREE = ("parent_cohort", "root_cohort")
_BUILD = ("git_version", "git_commit", "build_date", "go_version", "compiler", "platform")
_GAUGES = {
    "build_info": ("Always 1. The labels tell kfleet's version.", _BUILD),
    "pending_workloads": ("Workloads that wait for quota.", (*_QUEUE, "status")),
    "reserving_active_workloads": ("Workloads that hold quota.", _QUEUE),
    "admitted_active_workloads": ("Workloads that are admitted and unfinished.", _QUEUE),
    "finished_workloads": ("Finished Workloads that still exist.", _QUEUE),
    "local_queue_pending_workloads": ("Workloads that wait for quota.", (*_LOCAL, "status")),
    "local_queue_reserving_active_workloads": ("Workloads that hold quota.", _LOCAL),
    "local_queue_admitted_active_workloads": ("Admitted, unfinished Workloads.", _LOCAL),
    "local_queue_finished_workloads": ("Finished Workloads that still exist.", _LOCAL),
    "local_queue_status": ("1 for the status of the Active condition.", (*_LOCAL, "active")),
    "local_queue_resource_reservation": ("Quota that Workloads hold.", (*_LOCAL, *_AMOUNT)),
    "local_queue_resource_usage": ("Quota that admitted Workloads hold.", (*_LOCAL, *_AMOUNT)),
    "local_queue_admission_fair_sharing_usage": ("Weighted recent usage.", (*_LOCAL, *_QUEUE)),
    "cluster_queue_info": ("Always 1. The labels name its cohorts.", (*_QUEUE, *_TREE)),
    "cluster_queue_status": ("1 for the state that the queue is in.", (*_QUEUE, "status")),
    "cluster_queue_weighted_share": ("The queue's share in fair sharing.", (*_QUEUE, "cohort")),
    "cluster_queue_resource_pending": ("What waiting Workloads ask for.", (*_QUEUE, "resource")),
    "cluster_queue_resource_reservation": ("Quota that Workloads hold.", _RESOURCE),
    "cluster_queue_resource_usage": ("Quota that admitted Workloads hold.", _RESOURCE),
    "cluster_queue_nominal_quota": ("The queue's own quota.", _RESOURCE),
    "cluster_queue_borrowing_limit": ("The most that the queue may borrow.", _RESOURCE),
    "cluster_queue_lending_limit": ("The most that the queue lends.", _RESOURCE),
    "cohort_info": ("Always 1. The labels name the cohorts above it.", (*_COHORT, *_TREE)),
    "cohort_weighted_share": ("The cohort's share in fair sharing.", _COHORT),
    "cohort_subtree_quota": ("Nominal quota in the cohort and below.", (*_COHORT, *_AMOUNT)),
    "cohort_subtree_resource_reservations": ("Quota held below it.", (*_COHORT, *_AMOUNT)),
    "cohort_subtree_admitted_active_workloads": ("Admitted Workloads below it.", _COHORT),
}

_SAMPLES_PER_SLICE = 500

_Series = tuple[str, tuple[str, ...]]
_Sample = tuple[str, tuple[str, ...], float]


class QueueGauges:
    def __init__(self, admitter: Admitter, role: str, settings: Metrics) -> None:
        self._admitter = admitter
        self._role = role
        self._with_resources = settings.enable_cluster_queue_resources
        self._with_local_queues = settings.local_queue_metrics.enable
        selector = settings.local_queue_metrics.local_queue_selector
        self._selector = selector.to_json() if selector else None

    def shows(self, local_queue: Key) -> bool:
        """Whether a LocalQueue exists, and is one of those that have metrics."""
        stored = self._admitter.view.store(kinds.LOCAL_QUEUE).get(local_queue)
        if stored is None or not self._with_local_queues:
            return False
        return not self._selector or selector_matches(self._selector, labels_of(stored.load()))

    def ancestors(self, cluster_queue: str) -> list[str]:
        """The cohorts above a queue, from its own to the root, with or without an object."""
        queue = self._admitter.queue_cache.cluster_queues.get(cluster_queue)
        return self._lineage(queue.cohort if queue else "")

    def _lineage(self, name: str) -> list[str]:
        cohorts, names = self._admitter.queue_cache.cohorts, []
        while name and name not in names:
            names.append(name)
            name = cohorts[name].parent if name in cohorts else ""
        return names

    async def collect(self) -> list[GaugeMetricFamily]:
        totals: dict[_Series, float] = {}
        for number, (name, labels, value) in enumerate(self._samples(), 1):
            totals[name, labels] = totals.get((name, labels), 0) + value
            if not number % _SAMPLES_PER_SLICE:
                await asyncio.sleep(0)
        families = {
            name: GaugeMetricFamily(f"kueue_{name}", text, labels=(*labels, "replica_role"))
            for name, (text, labels) in _GAUGES.items()
        }
        for number, ((name, labels), value) in enumerate(totals.items(), 1):
            families[name].add_metric((*labels, self._role), value)
            if not number % _SAMPLES_PER_SLICE:
                await asyncio.sleep(0)
        return list(families.values())

    def _samples(self) -> Iterator[_Sample]:
        """Samples of one series are added up. Other tasks may run between any two."""
        admitter, cache = self._admitter, self._admitter.queue_cache
        machine = f"{platform.system().lower()}/{platform.machine()}"
        yield "build_info", (f"kfleet-{__version__}", "", "", "", "", machine), 1
        cohorts = set(cache.cohorts)
        for name in list(cache.cluster_queues):
            if figures := figures_of(admitter, cluster_scoped(kinds.CLUSTER_QUEUE, name)):
                cohorts.update(self.ancestors(name))
                yield from self._of_cluster_queue(name, figures)
        for key in list(cache.local_queues):
            if figures := figures_of(admitter, (kinds.LOCAL_QUEUE, key)):
                yield from self._of_local_queue(key, figures)
        for name in sorted(cohorts):
            yield from self._of_cohort(name)

    def _of_cluster_queue(self, name: str, figures: Figures) -> Iterator[_Sample]:
        above = self.ancestors(name)
        yield from _counts("", (name,), figures)
        yield from _state(name, figures)
        yield "finished_workloads", (name,), 0
        yield "cluster_queue_info", (name, figures.cohort, above[-1] if above else ""), 1
        if self._admitter.settings.engine.fair_strategies:
            share = figures.status.weighted_share
            yield "cluster_queue_weighted_share", (name, figures.cohort), share
        if self._with_resources:
            yield from _resources(name, figures)
        for cohort in above:
            yield "cohort_subtree_admitted_active_workloads", (cohort,), figures.admitted.admitted
            yield from _amounts("cohort_subtree_quota", (cohort,), _nominal(figures.groups))
            held = dict.fromkeys(_nominal(figures.groups), 0) | dict(figures.status.usage)
            yield from _amounts("cohort_subtree_resource_reservations", (cohort,), held)

    def _of_local_queue(self, key: model.Key, figures: Figures) -> Iterator[_Sample]:
        admitter, named = self._admitter, (key.name, key.namespace)
        queue = admitter.queue_cache.cluster_queue_behind(key)
        finished = admitter.view.store(kinds.WORKLOAD).keys_in(_finished_in, "/".join(key))
        if queue in admitter.queue_cache.cluster_queues:
            yield "finished_workloads", (queue,), len(finished)
            yield from self._pending(queue, key) if self._with_resources else ()
        if not self.shows(key):
            return
        yield from _counts("local_queue_", named, figures)
        yield "local_queue_finished_workloads", named, len(finished)
        for status in ("True", "False", "Unknown"):
            yield "local_queue_status", (*named, status), status == str(not figures.status.inactive)
        none = dict.fromkeys(_nominal(figures.groups), 0)
        yield from _amounts(
            "local_queue_resource_reservation", named, none | dict(figures.status.usage)
        )
        yield from _amounts("local_queue_resource_usage", named, none | figures.admitted.usage)
        if admitter.settings.engine.usage:
            score = admitter.engine.usage_score(key)
            yield "local_queue_admission_fair_sharing_usage", (*named, queue), score

    def _pending(self, queue: str, local_queue: model.Key) -> Iterator[_Sample]:
        cache = self._admitter.workload_cache
        for key in list(cache.members(local_queue)):
            entry = cache.entries.get(key)
            asked: Counter[str] = Counter()
            for pods in entry.workload.pod_sets if entry and not entry.workload.admission else ():
                needed = pods.count - pods.reclaimable
                asked.update({name: amount * needed for name, amount in pods.requests.items()})
            for resource, amount in asked.items():
                yield "cluster_queue_resource_pending", (queue, resource), amount / _unit(resource)

    def _of_cohort(self, name: str) -> Iterator[_Sample]:
        lineage = self._lineage(name)
        yield "cohort_info", (name, "".join(lineage[1:2]), lineage[-1]), 1
        if figures := figures_of(self._admitter, cluster_scoped(kinds.COHORT, name)):
            if self._admitter.settings.engine.fair_strategies:
                yield "cohort_weighted_share", (name,), figures.status.weighted_share
            for cohort in lineage:
                yield from _amounts("cohort_subtree_quota", (cohort,), _nominal(figures.groups))


def _finished_in(workload: Workload) -> tuple[str, ...]:
    if not is_finished(workload):
        return ()
    return (f"{workload['metadata']['namespace']}/{workload['spec'].get('queueName', '')}",)


def _unit(resource: str) -> int:
    return 1000 if resource == "cpu" else 1


def _nominal(groups: tuple[model.ResourceGroup, ...]) -> dict[model.FlavorResource, int]:
    return {key: quota.nominal for key, quota in model.quotas_of(groups)}


def _amounts(
    name: str, labels: tuple[str, ...], amounts: Mapping[model.FlavorResource, int]
) -> Iterator[_Sample]:
    for key, amount in amounts.items():
        yield name, (*labels, *key), amount / _unit(key.resource)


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
    for key, quota in model.quotas_of(figures.groups):
        unit = _unit(key.resource)
        for metric, amount in (
            ("resource_reservation", figures.status.usage.get(key, 0)),
            ("resource_usage", figures.admitted.usage[key]),
            ("nominal_quota", quota.nominal),
            ("borrowing_limit", quota.borrowing_limit),
            ("lending_limit", quota.lending_limit),
        ):
            if amount is not None:
                yield f"cluster_queue_{metric}", (figures.cohort, name, *key), amount / unit
