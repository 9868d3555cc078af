"""Records why no flavors could be assigned to a Workload."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.reasons import Code, join_reasons
from dispatcher.scheduler.model import (
    FlavorResource,
    Key,
    PreemptionCost,
    Wait,
    WaitReason,
)
from dispatcher.scheduler.quota.tree import QuotaCounter

_MAX_CAUSES = 16

Shortage = tuple[str, QuotaCounter, int]
"""The name of a pod set, a flavor resource that it is short of, and the amount that it needs."""


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why a Workload cannot be admitted. Missing amounts are computed only when it is reported."""

    reason: WaitReason
    notes: Sequence[str] = ()
    shortages: Sequence[Shortage] = ()
    cost: PreemptionCost | None = None

    def to_wait(self, key: Key) -> Wait:
        shortages = filter(None, map(_describe, self.shortages))
        message = _join(*shortages, *self.notes) if self.notes else _join_shortages(*shortages)
        return Wait(key, self.reason, message, self.cost)


def _join(*causes: str) -> str:
    if len(causes) > _MAX_CAUSES:
        causes = (*causes[:_MAX_CAUSES], f"and {len(causes) - _MAX_CAUSES} more")
    return join_reasons(causes, "; ") or "the unused quota is kept for a Workload that is ahead"


def _describe(shortage: Shortage) -> str:
    pod_set, counter, amount = shortage
    if amount > (capacity := counter.capacity()):
        return _exceeds_quota(pod_set, counter.key, amount, capacity)
    missing = amount - max(0, min(counter.free(), counter.free_now()))
    return _quota_in_use(pod_set, counter.key, missing) if missing > 0 else ""


# Most Workloads of a backlog wait for one of a few reasons, so each is rendered once.
_join_shortages = lru_cache(maxsize=1024)(_join)


@lru_cache(maxsize=1024)
def _exceeds_quota(pod_set: str, key: FlavorResource, amount: int, capacity: int) -> str:
    flavor, resource = key
    return Code.EXCEEDS_QUOTA(
        resource=resource,
        flavor=flavor,
        pod_set=pod_set,
        needed=format_amount(resource, amount),
        capacity=format_amount(resource, capacity),
    )


@lru_cache(maxsize=1024)
def _quota_in_use(pod_set: str, key: FlavorResource, missing: int) -> str:
    flavor, resource = key
    more = format_amount(resource, missing)
    return Code.QUOTA_IN_USE(resource=resource, flavor=flavor, missing=more, pod_set=pod_set)
