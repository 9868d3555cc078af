"""Sets the Budget of a team or a worker from a command's flags, and reads all Budgets."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass

from dispatcher.api import kinds
from dispatcher.api.budgets import (
    COST,
    Period,
    Terms,
    describe,
    fraction_used,
    parse_hours,
    read_terms,
    read_totals,
    unit_of,
)
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json, name_of
from dispatcher.api.types import Budget, MutableBudget
from kfleet.client.admin.changes import Changes
from kfleet.client.admin.manifests import build
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.session import Session

_PERIODS = ("month", "quarter")
_MAX_RESOURCES = 16
_MAX_COST = 1e15
_EXAMPLE = "Write it like nvidia.com/gpu=1000h,cost=5000."


@dataclass(frozen=True, slots=True)
class BudgetRequest:
    """A budget to set or change. Whatever is left out stays as it is."""

    limits: Mapping[str, str] | None = None
    """By resource, a time such as `1000h`, and under `cost` a number. Empty removes the budget."""
    period: str = ""

    def __post_init__(self) -> None:
        if self.period and self.period.lower() not in _PERIODS:
            raise usage_error(f"--budget-period must be {' or '.join(_PERIODS)}")
        self._read_limits()

    def _read_limits(self) -> tuple[dict[str, str], float | None]:
        times, cost = dict(self.limits or {}), None
        if "gpu" in times:
            raise usage_error('--budget names "gpu"', "Name the resource, such as nvidia.com/gpu.")
        if COST in times:
            try:
                cost = float(times.pop(COST))
            except ValueError:
                cost = math.nan
            if not 0 <= cost <= _MAX_COST:
                raise usage_error("--budget cost must be a number, without a currency", _EXAMPLE)
        if len(times) > _MAX_RESOURCES:
            raise usage_error(f"--budget takes at most {_MAX_RESOURCES} resources")
        for name, text in times.items():
            try:
                parse_hours(text)
            except ValueError as error:
                raise usage_error(f"--budget {name} {error}", _EXAMPLE) from None
        return times, cost

    def edit(self, budget: MutableBudget) -> None:
        spec = budget["spec"]
        if self.period:
            spec["period"] = self.period.capitalize()
        if self.limits:
            times, cost = self._read_limits()
            spec.pop("resources", None)
            spec.pop("cost", None)
            if times:
                spec["resources"] = times
            if cost is not None:
                spec["cost"] = cost


@dataclass(frozen=True, slots=True)
class BudgetReport:
    """A Budget with its totals for the present period, as the manager last saved them."""

    budget: Budget
    terms: Terms
    period: Period
    used: Mapping[str, float]
    committed: Mapping[str, float]

    @classmethod
    def of(cls, budget: Budget, now: float) -> "BudgetReport":
        terms = read_terms(budget)
        totals = read_totals(budget, period := terms.period_at(now))
        return cls(budget, terms, period, totals.used, totals.committed)

    @property
    def fraction(self) -> float:
        """How much of its tightest limit is used."""
        limits = self.terms.limits.items()
        return max(fraction_used(self.used.get(name, 0), limit) for name, limit in limits)

    def describe_limits(self) -> list[str]:
        lines = []
        for name, limit in self.terms.limits.items():
            lines.append(f"used {describe(name, self.used.get(name, 0), limit)}")
            if committed := self.committed.get(name):
                lines[-1] += f", and {describe(name, committed)} set aside for running jobs"
        return lines

    def to_json(self) -> Json:
        terms = self.terms
        limits = [
            {"resource": name, "unit": unit_of(name), "limit": limit}
            | {"used": self.used.get(name, 0), "committed": self.committed.get(name, 0)}
            | {"text": text}
            for (name, limit), text in zip(
                terms.limits.items(), self.describe_limits(), strict=True
            )
        ]
        return {
            "name": terms.name,
            "team": terms.team,
            "worker": terms.worker,
            "period": terms.period,
            "renews": format_time(self.period.end),
            "fraction": self.fraction,
            "limits": limits,
        }


async def list_budgets(session: Session) -> list[BudgetReport]:
    """Empty if the user may not list Budgets, or the manager is too old to have them."""
    budgets = await session.list_if_allowed(kinds.BUDGET) or []
    return [BudgetReport.of(budget, time.time()) for budget in sorted(budgets, key=name_of)]


async def plan_budget(
    session: Session, request: BudgetRequest, *, team: str = "", worker: str = ""
) -> "BudgetPlan":
    """Finds the team's or the worker's own Budget, and refuses a request that cannot be met."""
    if request.limits is None and not request.period:
        return BudgetPlan(request, None, exists=False)
    budgets = await session.list_if_allowed(kinds.BUDGET)
    if budgets is None:
        raise KfleetError(
            "you may not list Budgets here, or this manager has none",
            "Budgets need the role kfleet-batch-admin, and a manager of release 0.2.0 or later.",
        )
    name, owner = f"team-{team}" if team else f"worker-{worker}", team or worker
    own = [b for b in budgets if (read_terms(b).team, read_terms(b).worker) == (team, worker)]
    if found := [b for b in own if name_of(b) == name] or own:
        if len(found) > 1:
            cause = f"{owner} has several budgets: {', '.join(map(name_of, found))}"
            raise KfleetError(cause, "Change one with kubectl edit budget NAME.")
        return BudgetPlan(request, found[0], exists=True)
    if request.limits is None:
        raise usage_error(f"{owner} has no budget yet", "Give --budget with --budget-period.")
    if name in map(name_of, budgets):
        raise KfleetError(f"Budget {name} exists, and covers other jobs", "Delete it first.")
    budget = build(kinds.BUDGET, name)
    budget["spec"] = {"team": team} if team else {"worker": worker}
    request.edit(budget)
    return BudgetPlan(request, budget if request.limits else None, exists=False)


@dataclass(frozen=True, slots=True)
class BudgetPlan:
    request: BudgetRequest
    budget: Budget | None
    exists: bool

    async def carry_out(self, changes: Changes) -> None:
        if self.budget is None:
            return
        if self.exists and self.request.limits == {}:
            await changes.delete(kinds.BUDGET, self.budget)
        else:
            await changes.ensure(kinds.BUDGET, self.budget, self.request.edit)
