"""Counts what happens to Workloads, under Kueue's metric names. Only the leader counts."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeAlias

from prometheus_client import Counter

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import find_condition
from dispatcher.api.config import Configuration
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Key, status_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.workloads import ADMITTED
from dispatcher.controller.declaration import Watch
from dispatcher.queueing.admission import counters
from dispatcher.queueing.admission.counters import Metric
from dispatcher.queueing.admission.gauges import QueueGauges
from dispatcher.scheduler.objects.admitter import Admitter, Step
from dispatcher.scheduler.objects.transitions import Transition, transitions
from dispatcher.server.metrics.scrape import scraped

_Series: TypeAlias = dict[tuple[Metric, tuple[str, ...]], Metric]
"""By a metric and the values of its labels, the series that they name."""


def _may_hold_quota(workload: Stored | None) -> bool:
    """Saves parsing both versions of a Workload that only waits."""
    return workload is not None and b'"admission"' in workload.raw


class QueueMetrics:
    def __init__(self, view: ClusterView, admitter: Admitter, configuration: Configuration) -> None:
        self._view = view
        self._role = configuration.leader_election.replica_role
        self._gauges = QueueGauges(admitter, self._role, configuration.metrics)
        self._exported = False
        self._series: dict[tuple[Kind | None, Key], _Series] = {}
        """By the queue or cohort with which they disappear."""

    def watches(self) -> list[Watch[str]]:
        """Their handlers only count, and enqueue nothing."""
        return [
            Watch(kinds.WORKLOAD, self._workload_changed, replay=False),
            *(
                Watch(kind, partial(self._owner_changed, kind), replay=False)
                for kind in (kinds.CLUSTER_QUEUE, kinds.LOCAL_QUEUE, kinds.COHORT)
            ),
        ]

    @contextmanager
    def exported(self) -> Iterator[None]:
        self._exported = True
        try:
            with scraped(self._gauges.collect):
                yield
        finally:
            self._exported = False

    def follow(self, step: Step, seconds: float) -> None:
        if step.attempt:
            metrics = (counters.ATTEMPTS, counters.ATTEMPT_TIME)
            self._add((None, ("", "")), metrics, (step.attempt,), seconds)
        for preemption in step.preempted:
            labels = (preemption.reason.value,)
            self._add_to_queue(preemption.preemptor_queue, [counters.PREEMPTED], labels)

    def pod_ungated(self, key: Key) -> None:
        workload = self._view.get(kinds.WORKLOAD, *key)
        if workload and (admitted := find_condition(workload, ADMITTED)):
            queue = (status_of(workload).get("admission") or {}).get("clusterQueue", "")
            waited = max(0.0, time.time() - parse_time(admitted["lastTransitionTime"]))
            owner, labels = (kinds.CLUSTER_QUEUE, ("", queue)), (keys.TOPOLOGY_GATE, queue, "false")
            self._add(owner, [counters.GATE_REMOVAL], labels, waited)

    def _workload_changed(self, old: Stored | None, new: Stored | None) -> list[str]:
        if self._exported and new is not None and any(map(_may_hold_quota, (old, new))):
            workload = new.load()
            for transition in transitions(old.load() if old else {}, workload, time.time()):
                self._count(transition, (new.key[0], workload["spec"].get("queueName", "")))
        return []

    def _count(self, transition: Transition, local_queue: Key) -> None:
        name, labels, waited = transition.name, transition.labels, transition.waited
        queue = transition.cluster_queue
        self._add_to_queue(queue, counters.BY_CLUSTER_QUEUE[name], labels, waited)
        if name in counters.BY_LOCAL_QUEUE and self._gauges.shows(local_queue):
            owner, named = (kinds.LOCAL_QUEUE, local_queue), (*reversed(local_queue), *labels)
            self._add(owner, counters.BY_LOCAL_QUEUE[name], named, waited)
        for cohort in self._gauges.ancestors(queue) if name == "admitted" else ():
            counter = [counters.ADMITTED_IN_COHORT]
            self._add((kinds.COHORT, ("", cohort)), counter, (cohort, *labels))

    def _owner_changed(self, kind: Kind, old: Stored | None, new: Stored | None) -> list[str]:
        if old is not None and new is None:
            unused = [] if kind is kinds.LOCAL_QUEUE else self._unused_cohorts()
            for owner in ((kind, old.key), *unused):
                for metric, labels in self._series.pop(owner, ()):
                    metric.remove(*labels, self._role)
        return []

    def _unused_cohorts(self) -> list[tuple[Kind | None, Key]]:
        """A cohort that has no object of its own ends with the last queue below it."""
        used = {stored.key[1] for stored in self._view.store(kinds.COHORT)}
        for queue in self._view.store(kinds.CLUSTER_QUEUE):
            used.update(self._gauges.ancestors(queue.key[1]))
        return [
            (kind, key) for kind, key in self._series if kind is kinds.COHORT and key[1] not in used
        ]

    def _add_to_queue(
        self, queue: str, metrics: Sequence[Metric], labels: tuple[str, ...], seconds: float = 0.0
    ) -> None:
        if self._view.store(kinds.CLUSTER_QUEUE).get(("", queue)) is not None:
            self._add((kinds.CLUSTER_QUEUE, ("", queue)), metrics, (queue, *labels), seconds)

    def _add(
        self,
        owner: tuple[Kind | None, Key],
        metrics: Sequence[Metric],
        labels: tuple[str, ...],
        seconds: float = 0.0,
    ) -> None:
        known = self._series.setdefault(owner, {})
        for metric in metrics:
            series = known.get((metric, labels))
            if series is None:
                series = known[metric, labels] = metric.labels(*labels, self._role)
            if isinstance(series, Counter):
                series.inc()
            else:
                series.observe(seconds)
