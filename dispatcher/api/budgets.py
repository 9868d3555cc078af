"""Reads a Budget: what it covers, its limits, its period, and the totals in its status.

Amounts are by resource, in hours of one CPU, one GiB or one device. The entry `COST` is money.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, TypeAlias

from dispatcher.api.formats.times import parse_duration, parse_time
from dispatcher.api.kinds import BUDGET
from dispatcher.api.objects import name_of, status_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Budget

Amounts: TypeAlias = Mapping[str, float]

COST = "cost"
HOUR = 3600.0
NEARLY_SPENT_AT = 0.8
DEFAULT_TIME_LIMIT = "24h"
RESOURCE_TIME = r"[0-9]{1,12}(\.[0-9]{1,6})?[hms]"
"""Not a Go duration, because a large fleet uses more than 292 CPU-years in a quarter."""

_HOURS_IN = {"h": 1.0, "m": 1 / 60, "s": 1 / HOUR}
_MONTHS_IN = {"Month": 1, "Quarter": 3}
_BYTES = ("memory", "ephemeral-storage", "hugepages-")


class Period(NamedTuple):
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Terms:
    """A Budget's spec."""

    name: str
    team: str
    worker: str
    period: str
    limits: Amounts
    default_time_limit: int

    def covers(self, namespace: str, worker: str) -> bool:
        """Whether a job counts if it runs there. The manager's own cluster has an empty name."""
        return self.team in ("", namespace) and self.worker in ("", worker)

    def period_at(self, now: float) -> Period:
        months, today = _MONTHS_IN[self.period], datetime.fromtimestamp(now, UTC)
        first = (today.year * 12 + today.month - 1) // months * months
        return Period(_month_start(first), _month_start(first + months))


class Totals(NamedTuple):
    """What a Budget's status says of the present period."""

    used: Amounts
    committed: Amounts
    counted_until: float


def read_terms(budget: Budget) -> Terms:
    spec = budget["spec"]
    limits = {name: parse_hours(text) for name, text in (spec.get("resources") or {}).items()}
    if "cost" in spec:
        limits[COST] = float(spec["cost"])
    return Terms(
        name_of(budget),
        spec.get("team", ""),
        spec.get("worker", ""),
        spec.get("period", "Month"),
        limits,
        int(parse_duration(spec.get("defaultTimeLimit", DEFAULT_TIME_LIMIT))),
    )


def all_terms(view: ClusterView) -> list[Terms]:
    return [stored.read(read_terms) for stored in view.store(BUDGET)]


def read_totals(budget: Budget, period: Period) -> Totals:
    """The saved totals. Those of an earlier period count as none, up to this one's start."""
    status = status_of(budget)
    start, until = status.get("periodStart"), status.get("countedUntil")
    if not (start and until) or parse_time(start) < period.start:
        return Totals({}, status.get("committed") or {}, period.start)
    return Totals(status.get("used") or {}, status.get("committed") or {}, parse_time(until))


def read_recorded(budget: Budget, period: Period) -> Amounts:
    """What the archive has found in its history for this period."""
    recorded = status_of(budget).get("recorded") or {}
    start = recorded.get("periodStart")
    return recorded.get("used") or {} if start and parse_time(start) == period.start else {}


def parse_hours(text: str) -> float:
    if not re.fullmatch(RESOURCE_TIME, text):
        raise ValueError("must be a number with the unit h, m or s, such as 1000h")
    return float(text[:-1]) * _HOURS_IN[text[-1]]


def in_units(resource: str, amount: int) -> float:
    """Converts an amount of quota to CPUs, GiB or devices."""
    return amount / (1000 if resource == "cpu" else 2**30 if resource.startswith(_BYTES) else 1)


def fraction_used(used: float, limit: float) -> float:
    return used / limit if limit else 1.0


def unit_of(resource: str, time: str = "hours") -> str:
    """Names what an amount counts, such as `CPU-hours`."""
    if resource == COST:
        return "in cost"
    if resource.startswith(_BYTES):
        return f"GiB-{time} of {resource}"
    return f"CPU-{time}" if resource == "cpu" else f"{resource}-{time}"


def describe(resource: str, *amounts: float) -> str:
    """Formats amounts with their unit, such as `12.5 of 1,000 CPU-hours`."""
    in_minutes = resource != COST and 0 < max(amounts) < 1
    numbers = (f"{amount * (60 if in_minutes else 1):,.2f}" for amount in amounts)
    shown = " of ".join(number.rstrip("0").rstrip(".") for number in numbers)
    return f"{shown} {unit_of(resource, 'minutes' if in_minutes else 'hours')}"


def _month_start(months: int) -> float:
    return datetime(months // 12, months % 12 + 1, 1, tzinfo=UTC).timestamp()
