"""Metrics of the race, counted from the changes that the leader sees to placements."""

import re
import time

from prometheus_client import Counter, Histogram

from dispatcher.api.conditions import find_condition
from dispatcher.api.objects import status_of
from dispatcher.api.placement import UnreadablePlacementError, peek_placement
from dispatcher.api.reports.history import read_history
from dispatcher.api.types import Workload
from dispatcher.api.workloads import PLACEMENT

_RACES = Counter("kfleet_races", "Races begun.")
_WINS = Counter("kfleet_race_wins", "Races won, by worker.", ["cluster"])
_RETRIES = Counter("kfleet_retries", "Placements lost, by worker and cause.", ["cluster", "reason"])
_DISPATCH_TIME = Histogram(
    "kfleet_dispatch_seconds",
    "From the nomination of workers to the record of a winner.",
    buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600, 3600, 86400),
)
_REMOTE = ("cluster_queue", "cluster", "replica_role")
_DISPATCHED = Counter("multikueue_workloads_dispatched", "Remote Workloads created.", _REMOTE)
_ADMITTED = Counter("multikueue_workloads_admitted", "Races won, by queue and worker.", _REMOTE)
_EVICTED = Counter(
    "multikueue_workloads_evicted", "Evictions by a worker of a job it won.", (*_REMOTE, "reason")
)
_series: dict[str, set[tuple[Counter, tuple[str, ...]]]] = {}
"""By the ClusterQueue with which they disappear."""
_EVICTION = re.compile(r"evicted on the worker \((\w+)\)")
_NO_RETRY = ("Deleted", "Finished")


def observe_remote_workload(workload: Workload, worker: str, role: str) -> None:
    _count(_DISPATCHED, workload, worker, role)


def forget_queue(name: str) -> None:
    for counter, labels in _series.pop(name, ()):
        counter.remove(*labels)


def _count(counter: Counter, workload: Workload, *others: str) -> None:
    if queue := (status_of(workload).get("admission") or {}).get("clusterQueue"):
        _series.setdefault(queue, set()).add((counter, (queue, *others)))
        counter.labels(queue, *others).inc()


def observe_workload(old: Workload, new: Workload, role: str) -> None:
    if find_condition(old, PLACEMENT) == find_condition(new, PLACEMENT):
        return
    try:
        before, after = peek_placement(old), peek_placement(new)
    except UnreadablePlacementError:
        return
    if after.nominated and not before.nominated:
        _RACES.inc()
    if after.winner and (before.winner is None or before.attempt != after.attempt):
        _WINS.labels(after.winner.worker).inc()
        _count(_ADMITTED, new, after.winner.worker, role)
        _DISPATCH_TIME.observe(max(0.0, time.time() - (before.racing_since or time.time())))
    if before.winner and before.attempt != after.attempt:
        attempts = {ended.get("attempt"): ended for ended in read_history(new).attempts}
        ended = attempts.get(before.attempt, {})
        reason = ended.get("reason", "Unknown")
        if reason == "EvictedOnWorker":
            why = _EVICTION.search(ended.get("message", ""))
            cause = why[1] if why else "Deactivated"
            _count(_EVICTED, old, before.winner.worker, role, cause)
        if reason not in _NO_RETRY:
            _RETRIES.labels(before.winner.worker, reason).inc()
