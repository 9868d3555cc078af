"""The present state of the placements, read at each scrape, so that it is never stale."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import CLUSTER_QUEUE, MULTIKUEUE_CLUSTER, WORKLOAD
from dispatcher.api.objects import name_of
from dispatcher.api.placement import UnreadablePlacementError, peek_placement
from dispatcher.api.types import Workload
from dispatcher.api.workloads import PLACEMENT
from dispatcher.jobframework.files.plan import awaited_sources
from dispatcher.multicluster.clusters.members import members_of
from dispatcher.multicluster.clusters.shares import config_of
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.files.outputs import count_unstored
from dispatcher.multicluster.handlers import active_keys
from dispatcher.multicluster.recovery.pending_cleanup import PENDING_CLEANUP, read_pending_cleanup
from dispatcher.multicluster.remote.orphans import count_unknown_jobs

_PHASES = ("Waiting", "Parked", "Racing", "Placed", "Stopping", "WorkerLost")


class _Summary(NamedTuple):
    phase: str
    since: float
    pending_cleanup_on: tuple[str, ...]
    lost_on: str
    is_held_after_restore: bool
    awaits_inputs: bool
    """It may wait for another job for as long as that runs, and is not stuck."""


class PlacementGauges(Collector):
    def __init__(self, view: DispatchView, role: str = "leader") -> None:
        self._view = view
        self._role = role

    def collect(self) -> Iterator[GaugeMetricFamily]:
        view, now = self._view, time.time()
        counts = dict.fromkeys(_PHASES, 0)
        ages = dict.fromkeys(_PHASES, 0.0)
        unconfirmed = Counter(dict.fromkeys(view.workers, 0))
        on_lost = Counter(dict.fromkeys(view.workers, 0))
        unknown_fate = 0
        for key in active_keys(view):
            if summary := view.manager.read(WORKLOAD, *key, _summarize):
                counts[summary.phase] += 1
                if not (summary.awaits_inputs and summary.phase == "Parked"):
                    ages[summary.phase] = max(ages[summary.phase], now - summary.since)
                unconfirmed.update(summary.pending_cleanup_on)
                on_lost.update(filter(None, [summary.lost_on]))
                unknown_fate += summary.is_held_after_restore
        for stored in view.manager.store(PENDING_CLEANUP):
            if pending := stored.read(read_pending_cleanup):
                unconfirmed.update(worker for worker, _ in pending.unconfirmed)
        unknown = {name: count_unknown_jobs(state) for name, state in view.workers.items()}
        yield _gauge("placements", "Workloads in each phase.", "phase", counts)
        yield _gauge("placement_oldest_seconds", "Age of the oldest in each phase.", "phase", ages)
        yield _gauge(
            "clean_up_owed", "Attempts whose end a worker must confirm.", "cluster", unconfirmed
        )
        yield _gauge("unknown_jobs", "Running jobs of ours with no Workload.", "cluster", unknown)
        yield _gauge("jobs_on_lost_worker", "Jobs placed on a lost worker.", "cluster", on_lost)
        yield _gauge(
            "jobs_with_unstored_outputs",
            "Jobs whose command has ended, and whose outputs cannot be stored.",
            "cluster",
            {name: count_unstored(view, state, now) for name, state in view.workers.items()},
        )
        yield GaugeMetricFamily(
            "kfleet_jobs_held_after_restore", "Jobs that may have run already.", unknown_fate
        )
        yield self._cluster_status()

    def _cluster_status(self) -> GaugeMetricFamily:
        family = GaugeMetricFamily(
            "multikueue_cluster_status",
            "1 for the status of the worker's Active condition.",
            labels=("cluster_queue", "cluster", "active", "replica_role"),
        )
        manager = self._view.manager
        for queue in manager.all(CLUSTER_QUEUE):
            config = config_of(manager, queue)
            for worker in members_of(manager, name_of(config)) if config else ():
                if cluster := manager.get(MULTIKUEUE_CLUSTER, "", worker):
                    active = (find_condition(cluster, "Active") or {}).get("status", "Unknown")
                    for status in ("True", "False", "Unknown"):
                        labels = (name_of(queue), worker, status, self._role)
                        family.add_metric(labels, status == active)
        return family


def _summarize(workload: Workload) -> _Summary | None:
    condition = find_condition(workload, PLACEMENT)
    if condition is None:
        return None
    try:
        placement = peek_placement(workload)
    except UnreadablePlacementError:
        return None
    if winner := placement.winner:
        since = winner.lost_at or winner.stopping_since or winner.since
    else:
        # Not the start of this race: a job that is parked and races by turns is stuck all along.
        # So is one that workers win and reject by turns.
        since = parse_time(condition["lastTransitionTime"])
        since = min(since, placement.rejected_since or since)
    return _Summary(
        placement.phase,
        since,
        tuple(worker for worker, _ in placement.unconfirmed),
        winner.worker if winner and winner.lost_at is not None else "",
        placement.is_held_after_restore,
        bool(awaited_sources(workload)),
    )


def _gauge(name: str, text: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"kfleet_{name}", text, labels=[label])
    for label_value, value in values.items():
        family.add_metric([label_value], value)
    return family
