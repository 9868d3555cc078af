"""Metrics of the race, counted from the changes that the leader sees to placements."""

import time

from prometheus_client import Counter, Histogram

from dispatcher.api.conditions import find_condition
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
_NO_RETRY = ("Deleted", "Finished")


def observe_workload(old: Workload, new: Workload) -> None:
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
        _DISPATCH_TIME.observe(max(0.0, time.time() - (before.racing_since or time.time())))
    if before.winner and before.attempt != after.attempt:
        attempts = {ended.get("attempt"): ended for ended in read_history(new).attempts}
        reason = attempts.get(before.attempt, {}).get("reason", "Unknown")
        if reason not in _NO_RETRY:
            _RETRIES.labels(before.winner.worker, reason).inc()
