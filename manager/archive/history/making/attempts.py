"""Reads the attempts that a Workload shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import is_deleting, status_of, uid_of
from dispatcher.api.placement import UnreadablePlacementError, peek_placement
from dispatcher.api.reports.history import read_history
from dispatcher.api.reports.records import Amounts, AttemptRecord
from dispatcher.api.types import Workload
from dispatcher.api.workloads import ADMITTED, EVICTED, FINISHED, PLACEMENT, is_evicted
from dispatcher.jobframework.workload.requeue import eviction_count
from dispatcher.jobframework.workload.templates import admitted_counts
from manager.archive.history.making import amounts

MAX_MESSAGE = 1024
MAX_NAME = 400
"""Of a user, or of a list of flavors. PostgreSQL limits the size of an index's entries."""

Prices: TypeAlias = Callable[[str], Amounts]
"""Gives a worker's present prices."""


@dataclass(frozen=True, slots=True)
class Ending:
    time: float
    reason: str
    message: str = ""

    def close(self, attempt: AttemptRecord) -> AttemptRecord:
        if attempt.ended is not None:
            return attempt
        ended = max(self.time, attempt.started)
        return replace(attempt, ended=ended, reason=self.reason, message=self.message[:MAX_MESSAGE])


def attempts_of(workload: Workload, prices: Prices) -> list[AttemptRecord]:
    """A dispatched Workload shows its last ten attempts, and any other only its present one."""
    found = (
        _dispatched(workload, prices) if find_condition(workload, PLACEMENT) else _local(workload)
    )
    ending = ending_of(workload)
    return [ending.close(attempt) for attempt in found] if ending else found


def ending_of(workload: Workload) -> Ending | None:
    """What has ended the Workload's latest attempt, if anything has."""
    for name in (FINISHED, EVICTED):
        condition = find_condition(workload, name)
        if condition and condition["status"] == "True":
            time = parse_time(condition["lastTransitionTime"])
            return Ending(time, condition.get("reason", name), condition.get("message", ""))
    if is_deleting(workload):
        return Ending(parse_time(workload["metadata"]["deletionTimestamp"]), "Deleted")
    return None


def _dispatched(workload: Workload, prices: Prices) -> list[AttemptRecord]:
    try:
        placement = peek_placement(workload)
    except UnreadablePlacementError:
        return []
    winner, attempts = placement.winner, {}
    for entry in read_history(workload).attempts:
        match entry:
            case {"attempt": int(number), "worker": str(worker), "started": str(started)}:
                attempts[number] = replace(
                    _attempt(workload, number, worker, parse_time(started)),
                    ended=parse_time(entry["ended"]) if "ended" in entry else None,
                    reason=entry.get("reason", ""),
                    message=entry.get("message", ""),
                )
    if winner:
        shown = attempts.get(placement.attempt)
        current = shown or _attempt(workload, placement.attempt, winner.worker, winner.since)
        requests = amounts.of_pod_sets(
            workload["spec"]["podSets"], admitted_counts(workload) | winner.counts
        )
        attempts[placement.attempt] = replace(current, flavor=_flavor(workload), requests=requests)
    return [replace(attempt, prices=prices(attempt.worker)) for attempt in attempts.values()]


def _local(workload: Workload) -> list[AttemptRecord]:
    admitted = find_condition(workload, ADMITTED)
    if admitted is None or admitted["status"] != "True":
        return []
    number = eviction_count(workload) + (0 if is_evicted(workload) else 1)
    attempt = _attempt(workload, number, "", parse_time(admitted["lastTransitionTime"]))
    return [replace(attempt, flavor=_flavor(workload))]


def _attempt(workload: Workload, number: int, worker: str, started: float) -> AttemptRecord:
    spec = workload["spec"]
    requests = amounts.of_pod_sets(spec["podSets"], admitted_counts(workload))
    queue = spec.get("queueName", "")
    return AttemptRecord(uid_of(workload), number, worker, started, queue=queue, requests=requests)


def _flavor(workload: Workload) -> str:
    assignments = (status_of(workload).get("admission") or {}).get("podSetAssignments") or ()
    names = {name for assigned in assignments for name in (assigned.get("flavors") or {}).values()}
    return ",".join(sorted(names))[:MAX_NAME]
