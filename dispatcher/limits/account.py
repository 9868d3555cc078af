"""The arithmetic of one budget: what it has left, and why a job does not fit into that."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from dispatcher.api.budgets import COST, HOUR, Amounts, describe, read_terms, read_totals
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Key, uid_of
from dispatcher.api.reasons import Code
from dispatcher.api.types import Budget
from dispatcher.limits.runs import Run

Prices = Callable[[str], Mapping[str, float]]
"""Gives a worker's hourly prices."""

_ROUNDING = 1e-7


@dataclass(frozen=True, slots=True)
class Need:
    """What a job may use in one run, if it runs to its time limit."""

    namespace: str
    requests: Amounts
    seconds: float


@dataclass(frozen=True, slots=True)
class Share:
    """What one Workload takes from a budget, besides the totals in the budget's status."""

    firm: Amounts = field(default_factory=dict)
    """For a run that has begun or can no longer be prevented, up to its time limit."""
    booked: Amounts = field(default_factory=dict)
    """For a job that has quota, but whose race may yet refuse it."""


def charge(requests: Amounts, seconds: float, prices: Mapping[str, float]) -> dict[str, float]:
    """Returns the hours of each resource and their cost. What costs nothing has no entry."""
    if seconds <= 0:
        return {}
    hours = {name: amount * seconds / HOUR for name, amount in requests.items() if amount > 0}
    cost = sum(used * prices[name] for name, used in hours.items() if prices.get(name))
    return hours | {COST: cost} if cost else hours


def total(parts: Iterable[Amounts]) -> defaultdict[str, float]:
    summed = defaultdict[str, float](float)
    for part in parts:
        _add(summed, part)
    return summed


def _add(summed: defaultdict[str, float], part: Amounts, sign: int = 1) -> None:
    for name, amount in part.items():
        summed[name] += sign * amount


class Account:
    """One budget's balance.

    The totals in the Budget's status cover the period up to `since`. The account adds only what
    came after that time, so a save neither loses nor repeats anything, whether or not it succeeds.
    """

    def __init__(self, budget: Budget, prices: Prices, now: float) -> None:
        self.uid = uid_of(budget)
        self._prices = prices
        self._ended: list[Run] = []
        self._least_refused: dict[tuple[str, bool], float] = {}
        self._most_allowed: dict[str, float] = {}
        self.reset(budget, now)

    def reset(self, budget: Budget, now: float) -> None:
        """Takes a new version of the Budget, or a new period. Set every share again afterwards."""
        self.version = budget["metadata"]["resourceVersion"]
        self.terms = read_terms(budget)
        self.period = self.terms.period_at(now)
        saved = read_totals(budget, self.period)
        self.since = saved.counted_until
        self._saved = saved.used
        self._ended = [run for run in self._ended if run.end > self.since]
        self._spent = total([saved.used, *(self.used_by(run, run.end) for run in self._ended)])
        self._shares: dict[Key, Share] = {}
        self._firm, self._booked = total(()), total(())

    def used_by(self, run: Run, until: float) -> Amounts:
        """Returns what the run takes from this budget between `since` and that time."""
        if not self.terms.covers(run.namespace, run.worker):
            return {}
        seconds = min(run.end, until) - max(run.start, self.since)
        return charge(run.requests, seconds, self._prices(run.worker))

    def needed_for(self, need: Need, worker: str) -> Amounts:
        if not self.terms.covers(need.namespace, worker):
            return {}
        return charge(need.requests, need.seconds, self._prices(worker))

    def add_ended(self, run: Run) -> None:
        if used := self.used_by(run, run.end):
            self._ended.append(run)
            _add(self._spent, used)

    def has_unsaved(self, namespace: str) -> bool:
        """Whether a run of this namespace has ended since the totals were saved."""
        return any(run.namespace == namespace for run in reversed(self._ended))

    def set_share(self, key: Key, share: Share) -> None:
        if old := self._shares.pop(key, None):
            _add(self._firm, old.firm, -1)
            _add(self._booked, old.booked, -1)
        if share.firm or share.booked:
            self._shares[key] = share
            _add(self._firm, share.firm)
            _add(self._booked, share.booked)

    def totals(self, running: Iterable[Run], until: float) -> tuple[Amounts, Amounts]:
        """Returns what was used up to that time, and what is set aside for the time after it."""
        runs = [*self._ended, *running]
        used = total([self._saved, *(self.used_by(run, until) for run in runs)])
        whole = total([self._spent, self._firm, self._booked])
        return used, {name: max(0.0, amount - used[name]) for name, amount in whole.items()}

    def why_refused(self, need: Need, worker: str, own: Key | None, *, booked: bool) -> str:
        """Returns why the job does not fit on that worker, or an empty string if it does.

        The share of `own` does not count. With `booked`, jobs that only have quota do.
        """
        needed = self.needed_for(need, worker)
        share = (self._shares.get(own) if own else None) or Share()
        for name, limit in self.terms.limits.items():
            if not (amount := needed.get(name)):
                continue
            extra = amount - share.firm.get(name, 0) - (share.booked.get(name, 0) if booked else 0)
            if extra > self._left(name, booked) + _ROUNDING:
                least = self._least_refused.get((name, booked), math.inf)
                self._least_refused[name, booked] = min(least, extra)
                return self._explain(name, limit, amount)
            if booked and own is None:
                self._most_allowed[name] = max(self._most_allowed.get(name, 0), extra)
        return ""

    @property
    def has_refused(self) -> bool:
        return bool(self._least_refused)

    @property
    def answers_have_changed(self) -> bool:
        """Whether a refused job would fit now, or a worker no longer fits one that it did."""
        return any(
            amount <= self._left(*asked) + _ROUNDING
            for asked, amount in self._least_refused.items()
        ) or any(
            amount > self._left(name, True) + _ROUNDING
            for name, amount in self._most_allowed.items()
        )

    def forget_answers(self) -> None:
        self._least_refused, self._most_allowed = {}, {}

    def _left(self, name: str, booked: bool) -> float:
        taken = self._spent[name] + self._firm[name] + (self._booked[name] if booked else 0)
        return self.terms.limits.get(name, math.inf) - taken

    def _explain(self, name: str, limit: float, amount: float) -> str:
        """The text has no running total, as each change of it costs a write for every job."""
        budget, until = self.terms.name, format_time(self.period.end)
        if math.isinf(amount):
            return Code.BUDGET_NEEDS_LIMIT(budget=budget)
        needed = describe(name, amount)
        if amount > limit + _ROUNDING:
            whole = f"{describe(name, limit)} a {self.terms.period.lower()}"
            return Code.EXCEEDS_BUDGET(budget=budget, needed=needed, whole=whole)
        is_spent = amount > limit - self._spent[name] + _ROUNDING
        code = Code.BUDGET_SPENT if is_spent else Code.BUDGET_COMMITTED
        return code(budget=budget, needed=needed, until=until)
