"""Reads what a budget charges for: a Workload's runs, its requests, and how long it may go on.

A run lasts from the selection of its winner, or from its admission if it is not dispatched, until
its job ends or its pods are known to have stopped.
"""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from dispatcher.api.arrays.chunks import array_uid_of
from dispatcher.api.arrays.ledger import UnreadableLedgerError, read_ledger
from dispatcher.api.budgets import Amounts, in_units
from dispatcher.api.conditions import conditions_of, find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.metadata.time_limits import LONGEST_LIMIT
from dispatcher.api.objects import controller_of, key_of, status_of, uid_of
from dispatcher.api.reports.history import read_history
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Workload
from dispatcher.api.workloads import ADMITTED, FINISHED, is_admitted, is_dispatched, is_finished
from dispatcher.integrations import deadlines
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.policy.time_limits import task_limit
from dispatcher.multicluster.clusters.demand import read_demand
from dispatcher.scheduler.objects.read.placements import placement_of
from dispatcher.scheduler.objects.read.workloads import read_assignments, read_counts

_USUAL_GRACE = 30
"""So much of a grace period is not set aside, so that a job of one hour fits a budget of one."""


@dataclass(frozen=True, slots=True)
class Run:
    namespace: str
    worker: str
    """Empty for the manager's own cluster."""
    requests: Amounts
    """In CPUs, GiB and devices, of all its pods."""
    start: float
    end: float = math.inf


class TimeLimit(NamedTuple):
    """For how many seconds a job may occupy its requests."""

    whole: float = math.inf
    """For a run as a whole."""
    per_task: float = math.inf
    tasks: int = 1
    tasks_left: int = 1

    def seconds(self, width: int, elapsed: float = 0.0) -> float:
        """Returns the longest time from the run's start, if `width` pods run at once."""
        rounds, rounds_left = (
            math.ceil(max(tasks, 1) / max(width, 1)) for tasks in (self.tasks, self.tasks_left)
        )
        return min(self.whole, rounds * self.per_task, elapsed + rounds_left * self.per_task)


def job_of(view: ClusterView, workload: Workload) -> tuple[JobKind, AnyJob] | None:
    owner = controller_of(workload)
    job_kind = kind_of_owner(owner)
    if owner is None or job_kind is None:
        return None
    job = view.get(job_kind.kind, key_of(workload)[0], owner["name"])
    return (job_kind, job) if job and uid_of(job) == owner["uid"] else None


def time_limit(view: ClusterView, workload: Workload) -> TimeLimit:
    """Reads the limits that something enforces on the Workload's present or next run."""
    whole = per_task = math.inf
    tasks = left = 0
    if (limit := workload["spec"].get("maximumExecutionTimeSeconds")) is not None:
        whole = max(0, limit - status_of(workload).get("accumulatedPastExecutionTimeSeconds", 0))
    if found := job_of(view, workload):
        whole = min(whole, _finite(deadlines.run_deadline(*found)))
        per_task = _finite(task_limit(*found) or deadlines.task_deadline(*found))
        if array_uid_of(workload):
            whole = max(0.0, whole - _spent_before(found[1], workload))
            # A chunk is closed soon if its tasks are slow, so only those that run are foreseen.
            tasks, left = _tasks_of_chunk(found[1], workload), 1
        elif per_task < math.inf:
            tasks = found[1]["spec"].get("completions", 1)
            left = tasks - status_of(found[1]).get("succeeded", 0)
    specs = (pod_set["template"].get("spec") or {} for pod_set in workload["spec"]["podSets"])
    graces = (spec.get("terminationGracePeriodSeconds") for spec in specs)
    grace = max([0, *(seconds - _USUAL_GRACE for seconds in graces if isinstance(seconds, int))])
    return TimeLimit(_finite(whole) + grace, per_task + grace, tasks, left)


def _spent_before(array: AnyJob, chunk: Workload) -> float:
    """For how long a spread array had run, at the least, when this chunk's Workload was made."""
    started, made = status_of(array).get("startTime"), chunk["metadata"].get("creationTimestamp")
    return max(0.0, parse_time(made) - parse_time(started)) if started and made else 0.0


def _tasks_of_chunk(array: AnyJob, chunk: Workload) -> int:
    """A chunk gets its tasks only after it has won. Until then it counts one for each pod."""
    with suppress(UnreadableLedgerError):
        if given := read_ledger(array).chunk_of((uid_of(chunk), placement_of(chunk).attempt)):
            return len(given.indexes)
    return 1


def _finite(seconds: float | None) -> float:
    return math.inf if seconds is None or seconds >= LONGEST_LIMIT else seconds


def requests_of(workload: Workload) -> tuple[Amounts, int]:
    """Returns what the Workload's pods request together, and with how many pods it starts."""
    placement = placement_of(workload)
    admitted = placement.winner.counts if placement.winner else {}
    assignments = {assigned.name: assigned for assigned in read_assignments(workload)}
    total, width = Counter[str](), 0
    for position, pod_set in enumerate(read_counts(workload)):
        needed = pod_set.count - (0 if is_finished(workload) else pod_set.reclaimable)
        if assigned := assignments.get(pod_set.name):
            count = admitted.get(pod_set.name, assigned.count)
            per_pod = {name: n // max(assigned.count, 1) for name, n in assigned.usage.items()}
        else:
            count = admitted.get(pod_set.name, needed)
            per_pod = dict(read_demand(workload).pod_sets[position].per_pod)
        width += count
        for name, amount in (per_pod | placement.requests.get(pod_set.name, {})).items():
            total[name] += amount * min(count, needed)
    return {name: in_units(name, amount) for name, amount in total.items() if amount > 0}, width


def present_start(workload: Workload) -> tuple[str, float] | None:
    """Returns the worker and the start of the Workload's latest run, unless it was evicted."""
    if winner := placement_of(workload).winner:
        return winner.worker, winner.since
    admitted = find_condition(workload, ADMITTED)
    if admitted is None or not is_admitted(workload) or is_dispatched(workload):
        return None
    return "", parse_time(admitted["lastTransitionTime"])


def past_runs(view: ClusterView, workload: Workload, since: float) -> Iterator[Run]:
    """Yields the runs that the Workload still tells of, and that ended after `since`."""
    finished = find_condition(workload, FINISHED) if is_finished(workload) else None
    finished_at = parse_time(finished["lastTransitionTime"]) if finished else math.inf
    if finished_at < since:
        return
    present, spans = placement_of(workload), []
    for entry in read_history(workload).attempts:
        match entry:
            case {
                "attempt": int(number),
                "worker": str(worker),
                "started": str(a),
                "ended": str(b),
            }:
                if not (present.winner and number == present.attempt):
                    with suppress(ValueError):
                        spans.append((worker, parse_time(a), parse_time(b)))
    if finished and (last := present_start(workload)):
        spans.append((*last, ended_at(view, workload, last[1], finished_at + 0.5)))
    for worker, start, end in spans:
        if end > since:
            yield Run(key_of(workload)[0], worker, requests_of(workload)[0], start, end)


def ended_at(view: ClusterView, workload: Workload, start: float, noticed_at: float) -> float:
    """Returns when a run ended. The manager notices that late if it was down, or cut off."""
    found = job_of(view, workload)
    if found is None or found[0].outcome(found[1]) is None:
        return noticed_at
    times = [condition.get("lastTransitionTime") for condition in conditions_of(found[1])]
    stated = status_of(found[1]).get("completionTime") or max(filter(None, times), default="")
    # These times are rounded down to a second, and come from the worker's clock.
    end = parse_time(stated) + 1 if stated else noticed_at
    return end if start < end < noticed_at else noticed_at
