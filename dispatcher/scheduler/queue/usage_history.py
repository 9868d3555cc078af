"""Tracks the recent usage of a LocalQueue, for admission fair sharing.

Consumption is a moving average of usage that decays with a half-life. An admission is charged at
once as if it had run for one sampling interval, so that a burst between two samples is not free.
"""

import math
from collections.abc import Mapping

from dispatcher.scheduler.model import UsageHistory, UsageSettings

# Below this, consumption counts as none, so that an idle queue's status stops changing.
_NEGLIGIBLE = 1e-3


class History:
    """The decayed consumption of one LocalQueue, by resource."""

    def __init__(self, settings: UsageSettings, saved: UsageHistory | None) -> None:
        self._settings = settings
        self._consumed = dict(saved.consumed) if saved else {}
        self._updated = saved.updated if saved else None

    def saved(self) -> UsageHistory | None:
        """Returns what a new `History` needs to go on from here. None before the first sample."""
        return None if self._updated is None else UsageHistory(dict(self._consumed), self._updated)

    def score(self, weight: float) -> float:
        """Returns the weighted consumption. Weights apply to whole CPUs, not thousandths."""
        weights = self._settings.resource_weights
        total = sum(
            weights.get(resource, 1.0) * (amount / 1000 if resource == "cpu" else amount)
            for resource, amount in self._consumed.items()
        )
        return total / weight if weight > 0 else math.inf

    def charge_entry_penalty(self, usage: Mapping[str, int], sign: int = 1) -> None:
        rate = sign * self._rate(self._settings.sampling_interval)
        for resource, amount in usage.items():
            self._consumed[resource] = max(0.0, self._consumed.get(resource, 0.0) + rate * amount)

    def sample(self, usage: Mapping[str, int], now: float) -> UsageHistory | None:
        """Blends in the current usage. Returns the history to store, or None if it stays empty."""
        since = now - self._settings.sampling_interval if self._updated is None else self._updated
        rate = self._rate(max(0.0, now - since))
        before, self._updated = self._consumed, now
        blended = {
            resource: (1 - rate) * before.get(resource, 0.0) + rate * usage.get(resource, 0)
            for resource in sorted({*before, *usage})
        }
        self._consumed = {name: amount for name, amount in blended.items() if amount > _NEGLIGIBLE}
        return UsageHistory(dict(self._consumed), now) if blended else None

    def _rate(self, elapsed: float) -> float:
        half_life = self._settings.half_life
        return 1.0 - math.pow(0.5, elapsed / half_life) if half_life > 0 else 0.0
