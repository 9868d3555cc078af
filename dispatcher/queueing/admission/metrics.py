"""Counts what happens to Workloads, under Kueue's metric names. Only the leader counts."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from prometheus_client import Counter, Histogram

from dispatcher.api import kinds
from dispatcher.api.config import Configuration
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.declaration import Watch
from dispatcher.queueing.admission.gauges import QueueGauges
from dispatcher.scheduler.objects.admitter import Admitter, Step
from dispatcher.scheduler.objects.transitions import Transition, transitions
from dispatcher.server.metrics.scrape import scraped

_Metric = TypeVar("_Metric", Counter, Histogram)
_LABELS = ("cluster_queue", "priority_class", "replica_role")
_EVICTION_LABELS = ("cluster_queue", "reason", "underlying_cause", *_LABELS[1:])


def _wait(name: str, text: str, buckets: int) -> Histogram:
    bounds = [1, *(2.5 * 2**power for power in range(buckets - 1))]
    return Histogram(f"kueue_{name}_wait_time_seconds", text, _LABELS, buckets=bounds)


_COUNTERS = {
    "reserved": Counter("kueue_quota_reserved_workloads", "Reservations of quota.", _LABELS),
    "admitted": Counter("kueue_admitted_workloads", "Admissions.", _LABELS),
    "finished": Counter("kueue_finished_workloads", "Workloads that have finished.", _LABELS),
    "evicted": Counter("kueue_evicted_workloads", "Evictions.", _EVICTION_LABELS),
    "evicted once": Counter(
        "kueue_evicted_workloads_once", "Workloads evicted for each reason.", _EVICTION_LABELS
    ),
}
_WAITS = {
    "reserved": _wait("quota_reserved", "From creation or requeueing to quota.", 14),
    "admitted": _wait("admission", "From creation or requeueing to admission.", 16),
    "checked": _wait("admission_checks", "From quota to admission.", 14),
}
_PREEMPTED = Counter(
    "kueue_preempted_workloads",
    "Preemptions, by the queue that gained.",
    ("preempting_cluster_queue", "reason", "replica_role"),
)


def _may_hold_quota(workload: Stored | None) -> bool:
    """Saves parsing both versions of a Workload that only waits."""
    return workload is not None and b'"admission"' in workload.raw


class QueueMetrics:
    def __init__(self, view: ClusterView, admitter: Admitter, configuration: Configuration) -> None:
        self._view = view
        self._role = "leader" if configuration.leader_election.leader_elect else "standalone"
        with_resources = configuration.metrics.enable_cluster_queue_resources
        self._gauges = QueueGauges(admitter, self._role, with_resources=with_resources)
        self._exported = False
        self._series: dict[str, set[tuple[Counter | Histogram, tuple[str, ...]]]] = {}

    def watches(self) -> list[Watch[str]]:
        """Their handlers only count, and enqueue nothing."""
        return [
            Watch(kinds.WORKLOAD, self._workload_changed, replay=False),
            Watch(kinds.CLUSTER_QUEUE, self._queue_changed, replay=False),
        ]

    @contextmanager
    def exported(self) -> Iterator[None]:
        self._exported = True
        try:
            with scraped(self._gauges.collect):
                yield
        finally:
            self._exported = False

    def follow(self, step: Step) -> None:
        for preemption in step.preempted:
            if self._exists(preemption.preemptor_queue):
                self._of(_PREEMPTED, preemption.preemptor_queue, preemption.reason.value).inc()

    def _workload_changed(self, old: Stored | None, new: Stored | None) -> list[str]:
        if self._exported and new is not None and any(map(_may_hold_quota, (old, new))):
            for transition in transitions(old.load() if old else {}, new.load(), time.time()):
                if self._exists(transition.labels[0]):
                    self._count(transition)
        return []

    def _count(self, transition: Transition) -> None:
        if counter := _COUNTERS.get(transition.name):
            self._of(counter, *transition.labels).inc()
        if histogram := _WAITS.get(transition.name):
            self._of(histogram, *transition.labels).observe(transition.waited)

    def _queue_changed(self, old: Stored | None, new: Stored | None) -> list[str]:
        if old is not None and new is None:
            for metric, labels in self._series.pop(old.key[1], ()):
                metric.remove(*labels)
        return []

    def _exists(self, cluster_queue: str) -> bool:
        return self._view.store(kinds.CLUSTER_QUEUE).get(("", cluster_queue)) is not None

    def _of(self, metric: _Metric, cluster_queue: str, *others: str) -> _Metric:
        labels = (cluster_queue, *others, self._role)
        self._series.setdefault(cluster_queue, set()).add((metric, labels))
        return metric.labels(*labels)
