"""In what order workers join a race. Each tier joins one wait after the tier before it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.metadata.values import Strategy
from dispatcher.api.reasons import Code
from dispatcher.multicluster.clusters.demand import hourly_cost
from dispatcher.multicluster.core.settings import PlacementSettings
from dispatcher.multicluster.nomination.candidates import Candidates


@dataclass(frozen=True, slots=True)
class Plan:
    """The strategy that applies to one job, from its annotations, its config and the settings."""

    strategy: Strategy
    step: int
    wait: float
    """Infinite if only the first tier may ever race."""


def plan_for(settings: PlacementSettings, candidates: Candidates) -> Plan:
    config = candidates.config
    strategy = config.strategy or settings.strategy
    default = settings.preference_wait if strategy == "all-at-once" else settings.wait
    waits = (candidates.constraints.spill_after, config.wait, default)
    wait = next(seconds for seconds in waits if seconds is not None)
    return Plan(strategy, config.step or settings.step, wait)


def is_mere_preference(plan: Plan, candidates: Candidates) -> bool:
    """Whether the tiers come only from preferred workers, with no wait that someone has set."""
    waits = (candidates.constraints.spill_after, candidates.config.wait)
    return plan.strategy == "all-at-once" and waits == (None, None)


def tiers_of(plan: Plan, candidates: Candidates, names: Sequence[str]) -> list[list[str]]:
    """Groups the workers into tiers, preferred ones first. A tier keeps the config's order."""
    ranks = {name: _rank(plan, candidates, name) for name in names}
    ordered = sorted(names, key=ranks.__getitem__)
    if plan.strategy == "incremental":
        return [ordered[start : start + plan.step] for start in range(0, len(ordered), plan.step)]
    return [list(tier) for _, tier in groupby(ordered, key=ranks.__getitem__)]


def describe_rank(plan: Plan, candidates: Candidates, name: str) -> str:
    """Explains why a worker is not in the first tier."""
    unpreferred, cost = _rank(plan, candidates, name)
    if unpreferred:
        return "is not a preferred worker"
    if plan.strategy == "cheapest-first":
        return candidates.possible[name].problem or f"costs more ({cost:g} an hour)"
    return "is later in the list"


def describe_wait(plan: Plan, candidates: Candidates, name: str, joins_at: float) -> str:
    """Explains why a worker has not joined the race yet."""
    cause = describe_rank(plan, candidates, name)
    if math.isinf(joins_at):
        return Code.NEVER_JOINS(rank=cause, annotation=keys.SPILL_AFTER)
    return Code.JOINS_LATER(rank=cause, time=format_time(joins_at))


def _rank(plan: Plan, candidates: Candidates, name: str) -> tuple[bool, float]:
    worker = candidates.possible[name]
    cost = hourly_cost(candidates.demand, worker) if plan.strategy == "cheapest-first" else 0.0
    return not candidates.constraints.prefers(worker.labels), cost
