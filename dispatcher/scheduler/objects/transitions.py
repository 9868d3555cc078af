"""Compares two versions of a Workload to find the events that the metrics count."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from dispatcher.api import types
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import status_of
from dispatcher.api.workloads import QUOTA_RESERVED, has_quota, is_admitted, is_finished


@dataclass(frozen=True, slots=True)
class Transition:
    """One change of a Workload's state, with its metric labels and the seconds that it waited."""

    name: Literal["reserved", "admitted", "checked", "finished", "evicted", "evicted once"]
    labels: tuple[str, ...]
    """The ClusterQueue, an eviction's reason and cause, and the priority class."""
    waited: float = 0.0


def transitions(old: types.Workload, new: types.Workload, now: float) -> Iterator[Transition]:
    admission = status_of(new).get("admission") or status_of(old).get("admission")
    if not admission:
        return
    queue = admission.get("clusterQueue", "")
    priority_class = (new["spec"].get("priorityClassRef") or {}).get("name", "")
    labels = queue, priority_class
    if has_quota(new) and not has_quota(old):
        yield Transition("reserved", labels, _since(new, "Requeued", now))
    if is_admitted(new) and not is_admitted(old):
        yield Transition("admitted", labels, _since(new, "Requeued", now))
        if status_of(new).get("admissionChecks"):
            yield Transition("checked", labels, _since(new, QUOTA_RESERVED, now))
    if is_finished(new) and not is_finished(old):
        yield Transition("finished", labels)
    before = _evictions(old)
    for why, number in _evictions(new).items():
        if number > before.get(why, 0):
            yield Transition("evicted", (queue, *why, priority_class))
        if why not in before:
            yield Transition("evicted once", (queue, *why, priority_class))


def _since(workload: types.Workload, condition_type: str, now: float) -> float:
    condition = find_condition(workload, condition_type) or {}
    start = condition.get("lastTransitionTime") or workload["metadata"]["creationTimestamp"]
    return max(now - parse_time(start), 0.0)


def _evictions(workload: types.Workload) -> dict[tuple[str, str], int]:
    entries = (status_of(workload).get("schedulingStats") or {}).get("evictions") or ()
    return {
        (entry["reason"], entry.get("underlyingCause", "")): entry["count"] for entry in entries
    }
