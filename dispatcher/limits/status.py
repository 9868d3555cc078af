"""Saves a budget's totals in its status, and reports when it is nearly spent, or spent."""

from dispatcher.api.actions import Action, event, update_status
from dispatcher.api.budgets import NEARLY_SPENT_AT, Amounts, describe, fraction_used, read_recorded
from dispatcher.api.conditions import Condition, is_true, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import BUDGET
from dispatcher.api.objects import editable, status_of
from dispatcher.api.types import Budget
from dispatcher.limits.account import Account
from dispatcher.limits.ledger import Ledger

_DIGITS = 8
_THRESHOLDS = {"NearlySpent": NEARLY_SPENT_AT, "Spent": 1.0}


def decide_status(ledger: Ledger, account: Account, budget: Budget, now: float) -> list[Action]:
    """Returns the write of the totals up to now, or nothing if only the time has changed."""
    until = max(float(int(now)), account.since)
    used, committed = map(_rounded, ledger.totals(account, until))
    for name, amount in read_recorded(budget, account.period).items():
        used[name] = max(amount, used.get(name, 0))
    limits = account.terms.limits
    tightest = max(limits, key=lambda name: fraction_used(used.get(name, 0), limits[name]))
    fraction = round(fraction_used(used.get(tightest, 0), limits[tightest]), _DIGITS - 2)
    summary = (
        f"{int(fraction * 100)}%, {describe(tightest, used.get(tightest, 0), limits[tightest])}"
    )
    message = f"Used {summary}. It starts anew at {format_time(account.period.end)}"

    edited = editable(budget)
    status = edited.setdefault("status", {})
    status["periodStart"] = format_time(account.period.start)
    status["used"], status["committed"], status["summary"] = used, committed, summary
    events: list[Action] = []
    is_same_period = status_of(budget).get("periodStart") == status["periodStart"]
    for name, threshold in _THRESHOLDS.items():
        is_reached = fraction >= threshold
        if is_reached and not (is_true(budget, name) and is_same_period):
            events.append(event(BUDGET, budget, f"Budget{name}", message, warning=True))
        reason = name if is_reached else "WithinBudget"
        set_condition(edited, Condition(name, is_reached, reason, message), now)
    if not update_status(BUDGET, budget, edited):
        return []
    status["countedUntil"] = format_time(until)
    return [*update_status(BUDGET, budget, edited), *events]


def _rounded(amounts: Amounts) -> dict[str, float]:
    rounded = {name: round(amount, _DIGITS) for name, amount in amounts.items()}
    return {name: amount for name, amount in rounded.items() if amount > 0}
