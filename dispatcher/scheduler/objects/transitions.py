"""Compares two versions of a Workload to find the events that the metrics count."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from dispatcher.api import types
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import status_of
from dispatcher.api.workloads import (
    ADMITTED,
    EVICTED,
    QUOTA_RESERVED,
    has_quota,
    is_admitted,
    is_evicted,
    is_finished,
)

Change: TypeAlias = Literal[
    "reserved",
    "admitted",
    "checked",
    "ready",
    "ready after admission",
    "recovered",
    "finished",
    "executed",
    "evicted",
    "evicted once",
    "evicted when ready",
    "released",
]

_PODS_READY = "PodsReady"


@dataclass(frozen=True, slots=True)
class Transition:
    """One change of a Workload's state, with its metric labels and the seconds that it took."""

    name: Change
    cluster_queue: str
    labels: tuple[str, ...]
    """Those that its metrics have of an eviction's reason and cause, and the priority class."""
    waited: float = 0.0


def transitions(old: types.Workload, new: types.Workload, now: float) -> Iterator[Transition]:
    admission = status_of(new).get("admission") or status_of(old).get("admission")
    if not admission:
        return
    queue = admission.get("clusterQueue", "")
    priority_class = (new["spec"].get("priorityClassRef") or {}).get("name", "")
    for name, waited in _progress(old, new, now):
        yield Transition(name, queue, (priority_class,), waited)
    before = _evictions(old)
    for why, number in _evictions(new).items():
        if number > before.get(why, 0):
            yield Transition("evicted", queue, (*why, priority_class))
            if (find_condition(old, _PODS_READY) or {}).get("status") == "True":
                yield Transition("evicted when ready", queue, why, _since(old, _PODS_READY, now))
        if why not in before:
            yield Transition("evicted once", queue, (*why, priority_class))
    if is_evicted(new) and not has_quota(new):
        reason = (find_condition(new, EVICTED) or {}).get("reason", "")
        yield Transition("released", queue, (reason,), _since(new, EVICTED, now))


def _progress(
    old: types.Workload, new: types.Workload, now: float
) -> Iterator[tuple[Change, float]]:
    if has_quota(new) and not has_quota(old):
        yield "reserved", _since(new, "Requeued", now)
    if is_admitted(new) and not is_admitted(old):
        yield "admitted", _since(new, "Requeued", now)
        if status_of(new).get("admissionChecks"):
            yield "checked", _since(new, QUOTA_RESERVED, now)
    ready = find_condition(new, _PODS_READY)
    if ready and ready["status"] == "True" and ready != find_condition(old, _PODS_READY):
        if ready.get("reason") == "Recovered":
            yield "recovered", _since(old, _PODS_READY, now)
        else:
            yield "ready", _since(new, "Requeued", now)
            yield "ready after admission", _since(new, ADMITTED, now)
    if is_finished(new) and not is_finished(old):
        yield "finished", 0.0
        if is_admitted(new):
            earlier = status_of(new).get("accumulatedPastExecutionTimeSeconds", 0)
            yield "executed", earlier + _since(new, ADMITTED, now)


def _since(workload: types.Workload, condition_type: str, now: float) -> float:
    condition = find_condition(workload, condition_type) or {}
    start = condition.get("lastTransitionTime") or workload["metadata"]["creationTimestamp"]
    return max(now - parse_time(start), 0.0)


def _evictions(workload: types.Workload) -> dict[tuple[str, str], int]:
    entries = (status_of(workload).get("schedulingStats") or {}).get("evictions") or ()
    return {
        (entry["reason"], entry.get("underlyingCause", "")): entry["count"] for entry in entries
    }
