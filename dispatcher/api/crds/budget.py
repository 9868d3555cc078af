"""Budget, a kind of kfleet's own."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from dispatcher.api.budgets import DEFAULT_TIME_LIMIT, RESOURCE_TIME
from dispatcher.api.crds.base import (
    AGE,
    Column,
    Keywords,
    Model,
    Resource,
    condition_column,
    rule,
    size,
    unchanged,
)
from dispatcher.api.crds.common import Conditions, ObjectName, ShortName, Time
from dispatcher.api.kinds import BUDGET

_ResourceTime: TypeAlias = Annotated[str, Field(max_length=32, pattern=f"^{RESOURCE_TIME}$")]
_TimeLimit: TypeAlias = Annotated[
    str, Field(max_length=32, pattern="^[1-9][0-9]{0,4}[hms]([0-9]{1,4}[ms]){0,2}$")
]
_Amounts: TypeAlias = Annotated[dict[str, float] | None, Keywords({"maxProperties": 256})]


class BudgetSpec(Model):
    team: ShortName | None = None
    """The namespace whose jobs it covers. Without one, it covers every namespace."""
    worker: ObjectName | None = None
    """The MultiKueueCluster that it covers. Without one, it covers jobs wherever they run."""
    period: Literal["Month", "Quarter"] = "Month"
    """The budget starts anew with each calendar month or quarter, in UTC."""
    resources: Annotated[dict[str, _ResourceTime] | None, size(0, 16)] = None
    """By resource: for how long one CPU, GiB or device may be used in a period, such as 1000h."""
    cost: Annotated[float, Field(ge=0, le=1e15)] | None = None
    """How much may be spent in a period, at the prices in the workers' kfleet.io/prices."""
    default_time_limit: _TimeLimit = DEFAULT_TIME_LIMIT
    """The time limit of a job that gets none from its user or from its ClusterQueue."""

    rules = (
        rule("has(self.team) || has(self.worker)", "must name a team, a worker, or both"),
        rule(
            "has(self.cost) || (has(self.resources) && size(self.resources) > 0)",
            "must limit some resources, the cost, or both",
        ),
        rule(
            "!has(self.resources) || !self.resources.exists(name, name in ['gpu', 'cost'])",
            "must name resources as pods request them, such as nvidia.com/gpu",
            "resources",
        ),
        rule(unchanged("team"), "is immutable; create another Budget", "team"),
        rule(unchanged("worker"), "is immutable; create another Budget", "worker"),
    )


class BudgetRecord(Model):
    period_start: Time | None = None
    used: _Amounts = None


class BudgetStatus(Model):
    period_start: Time | None = None
    counted_until: Time | None = None
    """`used` covers the time from `periodStart` until this."""
    used: _Amounts = None
    """By resource, the hours that jobs have used. The entry `cost` is the money."""
    committed: _Amounts = None
    """What running jobs will use besides, if each runs to its time limit."""
    recorded: BudgetRecord | None = None
    """What the archive's history has of pods that have ended. `used` is raised to at least this."""
    summary: str | None = None
    """How much of its tightest limit is used, for people."""
    conditions: Conditions = None
    """`NearlySpent` is true from 80% of any limit, and `Spent` from 100%."""


class Budget(Resource):
    """How many resource-hours or how much money a team or a worker may use in a period."""

    spec: BudgetSpec
    status: BudgetStatus | None = None

    api_kind = BUDGET
    short_names = ()
    columns = (
        Column("Team", ".spec.team"),
        Column("Worker", ".spec.worker"),
        Column("Period", ".spec.period"),
        Column("Used", ".status.summary"),
        condition_column("Spent", "Spent"),
        AGE,
    )
