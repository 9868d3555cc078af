"""Choosing a flavor for each part of a Workload, by its queue's `flavorFungibility`."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from enum import IntEnum

from dispatcher.scheduler.demand import Demand, Option, Part
from dispatcher.scheduler.model import Fungibility, PodSetAssignment, Workload
from dispatcher.scheduler.quota import Cell
from dispatcher.scheduler.reasons import Shortage


class Fit(IntEnum):
    """From best to worst."""

    NOW = 0
    AFTER_RECLAIM = 1
    AFTER_PREEMPTION = 2  # with a victim in its own queue
    NO_VICTIMS = 3  # it has a claim to the quota, but nobody may be preempted for it
    NO = 4


Verdict = tuple[Fit, int]
"""With the height of the smallest subtree whose quota would do: 0 if it borrows nothing."""
Judge = Callable[[Cell, int], Verdict]
"""Says how an amount that is not free now could be had."""

_BEST: Verdict = (Fit.NOW, 0)
_WORST: Verdict = (Fit.NO, 0)


@dataclass(slots=True)
class Assignment:
    counts: Sequence[int]
    fit: Fit = Fit.NOW
    borrowing: int = 0
    chosen: list[tuple[Part, Option]] = field(default_factory=list)
    usage: dict[Cell, int] = field(default_factory=dict)
    contested: dict[Cell, None] = field(default_factory=dict)
    shortages: list[Shortage] = field(default_factory=list)
    failed: Part | None = None
    untried: bool = False
    """Whether the search stopped before the last flavor."""
    _pod_sets: tuple[PodSetAssignment, ...] = ()

    def pod_sets(self, workload: Workload) -> tuple[PodSetAssignment, ...]:
        if self._pod_sets:
            return self._pod_sets
        flavors: list[dict[str, str]] = [{} for _ in self.counts]
        usage: list[dict[str, int]] = [{} for _ in self.counts]
        for part, option in self.chosen:
            for cell, per_pod in option.per_pod:
                flavors[part.pod_set][cell.key.resource] = option.flavor
                usage[part.pod_set][cell.key.resource] = per_pod * self.counts[part.pod_set]
        names = [pod_set.name for pod_set in workload.pod_sets]
        self._pod_sets = tuple(map(PodSetAssignment, names, self.counts, flavors, usage))
        return self._pod_sets


def assign_flavors(
    demand: Demand, counts: Sequence[int], policy: Fungibility, judge: Judge, excluded: Set[str]
) -> Assignment:
    assignment = Assignment(counts)
    badness: Callable[[Verdict], tuple[int, ...]]
    badness = _borrowing_first if policy.preference == "PreemptionOverBorrowing" else tuple
    for part in demand.parts:
        best: tuple[Verdict, Option, list[Verdict]] | None = None
        for option in part.options:
            if option.flavor in excluded:
                continue
            verdicts = _judge_option(assignment, part, option, judge)
            worst = max(verdicts, key=badness)
            if _ends_search(worst, policy):
                best = worst, option, verdicts
                assignment.untried |= option is not part.options[-1]
                break
            if worst[0] is not Fit.NO and (best is None or badness(worst) < badness(best[0])):
                best = worst, option, verdicts
        if best is None:
            assignment.fit, assignment.failed = Fit.NO, part
            break
        _choose(assignment, part, best[1], best[2])
    took_first = all(option is part.options[0] for part, option in assignment.chosen)
    compares = assignment.borrowing and policy.when_can_borrow == "TryNextFlavor"
    if counts is demand.counts and assignment.fit is Fit.NOW and took_first and not compares:
        demand.first_choices[assignment.borrowing] = assignment
    return assignment


def same_as_before(demand: Demand) -> Assignment | None:
    """An earlier assignment at which a search would end again. Most admissions have one."""
    earlier = next(iter(demand.first_choices.values()), None)
    if earlier is None:
        return None
    borrowing = 0
    for _, option in earlier.chosen:
        for cell, _ in option.per_pod:
            amount = earlier.usage.get(cell, 0)
            if amount and (amount > cell.free() or amount > cell.free_now()):
                return None
            if cell.planned + amount > cell.quota:
                borrowing = max(borrowing, cell.source(amount).node.height)
    return demand.first_choices.get(borrowing)


def _judge_option(
    assignment: Assignment, part: Part, option: Option, judge: Judge
) -> list[Verdict]:
    count, verdicts = assignment.counts[part.pod_set], []
    for cell, per_pod in option.per_pod:
        amount = assignment.usage.get(cell, 0) + per_pod * count
        if not amount or (amount <= cell.free() and amount <= cell.free_now()):
            verdicts.append((Fit.NOW, cell.source(amount).node.height))
        else:
            assignment.shortages.append((part.name, cell, amount))
            verdicts.append(_WORST if _WORST in verdicts else judge(cell, amount))
    return verdicts


def _choose(assignment: Assignment, part: Part, option: Option, verdicts: list[Verdict]) -> None:
    assignment.chosen.append((part, option))
    count = assignment.counts[part.pod_set]
    for (cell, per_pod), verdict in zip(option.per_pod, verdicts, strict=True):
        if amount := per_pod * count:
            assignment.usage[cell] = assignment.usage.get(cell, 0) + amount
        if verdict != _BEST:
            assignment.fit = max(assignment.fit, verdict[0])
            assignment.borrowing = max(assignment.borrowing, verdict[1])
            if verdict[0] is not Fit.NOW:
                assignment.contested[cell] = None


def _ends_search(verdict: Verdict, policy: Fungibility) -> bool:
    fit, borrowing = verdict
    return (
        fit < Fit.NO_VICTIMS
        and (fit is Fit.NOW or policy.when_can_preempt == "MayStopSearch")
        and (not borrowing or policy.when_can_borrow == "MayStopSearch")
    )


def _borrowing_first(verdict: Verdict) -> tuple[int, ...]:
    fit, borrowing = verdict
    return (fit if fit >= Fit.NO_VICTIMS else 0), borrowing, fit
