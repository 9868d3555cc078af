"""The arithmetic of borrowing and lending in a tree of cohorts.

Every ClusterQueue and Cohort is a node, with one counter per flavor and resource. The part of a
counter's quota above its lending limit is guaranteed to it, and the rest is added to its parent's
quota. Usage fills the guaranteed part first, and only the excess is charged to the parent.

A counter tracks two usages. `held` is the current usage: every Workload that has quota, even one
that is being evicted. `planned` is the usage once the evictions under way are over: without their
victims, and with the preemptors that were promised the quota. Victims are chosen by `planned`, and
an admission must fit both.
"""

import math
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Mapping
from operator import le
from typing import Any

from dispatcher.api.formats.quantity import MAX_AMOUNT
from dispatcher.scheduler.model import FlavorResource, Quota, ResourceGroup, quotas_of

MAX_DEPTH = 100
"""How deeply cohorts may be nested."""
UNLIMITED = 1 << 127
SHARE_SCALE = 1000.0
# Replaces a weight of zero. Any borrowing then gives a higher share than that of a node with a real
# weight, and two such shares can still be compared.
_LEAST_WEIGHT = 1e-100
_NO_QUOTA = Quota(0)
_NOTHING: Mapping[FlavorResource, int] = {}


class QuotaCounter:
    """The quota and usage of one flavor resource in one ClusterQueue or Cohort."""

    __slots__ = ("ceiling", "guaranteed", "held", "key", "node", "parent", "planned", "quota")

    def __init__(self, node: "QuotaNode", key: FlavorResource) -> None:
        self.node = node
        self.key = key
        self.parent: QuotaCounter | None = None
        self.quota = 0  # its own, and what its children lend
        self.guaranteed = 0
        self.ceiling = UNLIMITED
        self.held = 0
        self.planned = 0

    def plan(self, amount: int) -> None:
        """Adds to the planned usage here and in the cohorts above. The amount may be negative."""
        counter: QuotaCounter | None = self
        while counter is not None and amount:
            node = counter.node
            node.cached_final_share = None
            if node.cached_share is not None:
                node.invalidate_share()
            before, guaranteed = counter.planned, counter.guaranteed
            counter.planned = after = before + amount
            if guaranteed:
                amount = max(after, guaranteed) - max(before, guaranteed)
            counter = counter.parent

    def hold(self, amount: int) -> None:
        """Adds to the current usage here and in the cohorts above. The amount may be negative."""
        counter: QuotaCounter | None = self
        while counter is not None and amount:
            before, guaranteed = counter.held, counter.guaranteed
            counter.held = after = before + amount
            if guaranteed:
                amount = max(after, guaranteed) - max(before, guaranteed)
            counter = counter.parent

    def free(self) -> int:
        """Returns how much more can be planned, with borrowing.

        The result can be negative after quota was reduced.
        """
        if (parent := self.parent) is None:
            return self.quota - self.planned
        free = parent.quota - parent.planned if parent.parent is None else parent.free()
        if self.guaranteed > self.planned:
            free += self.guaranteed - self.planned
        allowed = self.ceiling - self.planned
        return free if free < allowed else allowed

    def free_now(self) -> int:
        """Like `free`, but for the current usage."""
        if (parent := self.parent) is None:
            return self.quota - self.held
        free = parent.quota - parent.held if parent.parent is None else parent.free_now()
        if self.guaranteed > self.held:
            free += self.guaranteed - self.held
        allowed = self.ceiling - self.held
        return free if free < allowed else allowed

    def capacity(self) -> int:
        """Returns how much would be free, with borrowing, if the whole tree were idle."""
        if self.parent is None:
            return self.quota
        return min(self.guaranteed + self.parent.capacity(), self.ceiling)

    def spare(self) -> int:
        """Returns the unused quota that the lending limit lets others borrow."""
        return max(0, self.quota - max(self.held, self.guaranteed))

    def unused_guaranteed(self) -> int:
        return max(0, self.guaranteed - self.planned)

    def source(self, amount: int) -> "QuotaCounter":
        """Returns the lowest counter on the path to the root whose quota fits this much more."""
        counter = self
        while counter.parent is not None and counter.planned + amount > counter.quota:
            if counter.guaranteed:
                amount -= counter.unused_guaranteed()
            counter = counter.parent
        return counter


Usage = Mapping[QuotaCounter, int]


def plan(usage: Usage, sign: int = 1) -> None:
    """Adds a usage to the planned usage, or removes it if `sign` is -1."""
    for counter, amount in usage.items():
        counter.plan(sign * amount)


def exceeds_nominal(usage: Usage) -> bool:
    """Whether adding this usage would make its queue borrow."""
    return any(counter.planned + amount > counter.quota for counter, amount in usage.items())


def fits_plan(usage: Usage) -> bool:
    return all(map(le, usage.values(), map(QuotaCounter.free, usage)))


def fits_now(usage: Usage) -> bool:
    return all(map(le, usage.values(), map(QuotaCounter.free_now, usage)))


ShareRank = tuple[float, int, Any, "QuotaNode"]


class QuotaNode:
    """The quota, usage and fair share of a Cohort or a ClusterQueue."""

    TIE = 0

    def __init__(self, name: str) -> None:
        self.name = name
        self.parent: QuotaNode | None = None
        self.children: list[QuotaNode] = []
        self.counters: dict[FlavorResource, QuotaCounter] = {}
        self.height = 0
        self.weight = 1.0
        self.lendable: dict[str, int] = {}  # to its children, by resource
        self.cached_share: float | None = None
        self.cached_final_share: float | None = None
        self.cached_least: dict[FlavorResource, int] | None = None
        self._quotas: dict[FlavorResource, Quota] = {}
        self._ranking: list[ShareRank] = []
        self._share_ranks: dict[QuotaNode, ShareRank] = {}
        self._moved: dict[QuotaNode, None] = {}  # children whose rank is out of date

    def configure(self, groups: Iterable[ResourceGroup], weight: float) -> None:
        """Sets the node's own quotas and weight. They take effect with `recompute` on the root."""
        self.weight = max(weight, _LEAST_WEIGHT)
        self._quotas = dict(quotas_of(groups))

    def add_child(self, child: "QuotaNode") -> None:
        child.parent = self
        self.children.append(child)

    def counter(self, key: FlavorResource) -> QuotaCounter:
        counter = self.counters.get(key)
        if counter is None:
            counter = self.counters[key] = QuotaCounter(self, key)
            counter.parent = self.parent.counter(key) if self.parent else None
        return counter

    def recompute(self) -> None:
        """Derives the quota and usage of a subtree from its leaves. Its cohorts must be new."""
        for child in self.children:
            child.recompute()
            self.height = max(self.height, child.height + 1)
        for key in self._quotas:
            self.counter(key)
        for key, counter in self.counters.items():
            quota = self._quotas.get(key, _NO_QUOTA)
            counter.quota = quota.nominal + (counter.quota if self.children else 0)
            lent, borrowed = quota.lending_limit, quota.borrowing_limit
            counter.guaranteed = 0 if lent is None else max(0, counter.quota - lent)
            counter.ceiling = UNLIMITED if borrowed is None else counter.quota + borrowed
            counter.parent = self.parent.counter(key) if self.parent else None
            if counter.parent is not None:
                counter.parent.quota += counter.quota - counter.guaranteed
                counter.parent.held += max(0, counter.held - counter.guaranteed)
                counter.parent.planned += max(0, counter.planned - counter.guaranteed)
        self.cached_final_share = None
        self.invalidate_share()
        if self.parent is None:
            self._find_lendable(list(self.counters))

    def unlink(self) -> None:
        """Breaks the subtree's reference cycles, which the garbage collector may never visit.

        ClusterQueues keep their usage, so that they can join a new tree.
        """
        for child in self.children:
            child.unlink()
        self.parent = None
        for links in (self.children, self._ranking, self._share_ranks, self._moved):
            links.clear()
        self._unlink_counters()

    def _unlink_counters(self) -> None:
        self.counters.clear()

    def _find_lendable(self, keys: list[FlavorResource]) -> None:
        if self.children:
            for key in keys:
                lendable = self.lendable.get(key.resource, 0)
                self.lendable[key.resource] = lendable + self.counter(key).capacity()
        for child in self.children:
            child._find_lendable(keys)

    def path(self) -> Iterator["QuotaNode"]:
        """Yields this node and then its ancestors, up to the root."""
        node: QuotaNode | None = self
        while node is not None:
            yield node
            node = node.parent

    def borrows(self, keys: Iterable[FlavorResource]) -> bool:
        """Whether the planned usage exceeds the node's quota in any of these flavor resources."""
        for key in keys:
            counter = self.counters.get(key)
            if counter is not None and counter.planned > counter.quota:
                return True
        return False

    def share(self) -> float:
        """Returns the weighted dominant resource share of the planned usage, in thousandths."""
        if self.cached_share is None:
            self.cached_share = self._share_without(_NOTHING)
        return self.cached_share

    def final_share(self) -> float:
        """Returns an upper bound on the node's share once any one victim in its subtree is gone."""
        if self.cached_final_share is None:
            self.cached_final_share = self._share_without(self.least())
        return self.cached_final_share

    def least(self) -> Mapping[FlavorResource, int]:
        """Returns the least planned usage that any one reservation in the subtree adds here."""
        if self.cached_least is None:
            amounts = self._least_amounts()
            self.cached_least = {
                key: min([amount.get(key, 0) for amount in amounts], default=0)
                for key in self.counters
            }
        return self.cached_least

    def _least_amounts(self) -> list[Mapping[FlavorResource, int]]:
        # A reservation within a child's guaranteed quota may add nothing to the parent.
        return [
            {
                key: amount
                for key, amount in child.least().items()
                if not child.counters[key].guaranteed
            }
            for child in self.children
            if child.has_reservations()
        ]

    def has_reservations(self) -> bool:
        return any(child.has_reservations() for child in self.children)

    def invalidate_share(self) -> None:
        self.cached_share = None
        if self.parent is not None:
            self.parent._moved[self] = None

    def share_rank(self) -> ShareRank:
        """Returns the node's sort key: highest share first, and at equal shares cohorts first."""
        return -self.share(), self.TIE, self.name, self

    def ranking(self) -> list[ShareRank]:
        """Returns the children's sort keys in order. Only changed ones are recomputed."""
        while self._moved:
            child, _ = self._moved.popitem()
            old, new = self._share_ranks.get(child), child.share_rank()
            if old != new:
                if old is not None:
                    del self._ranking[bisect_left(self._ranking, old)]
                insort(self._ranking, new)
                self._share_ranks[child] = new
        return self._ranking

    def top_share(self) -> float:
        """Returns the highest share among the node's children."""
        ranking = self.ranking()
        return -ranking[0][0] if ranking else 0.0

    def borrowed_now(self) -> dict[FlavorResource, int]:
        if self.parent is None:
            return {}
        counters = self.counters.items()
        return {
            key: counter.held - counter.quota
            for key, counter in counters
            if counter.held > counter.quota
        }

    def share_now(self) -> int:
        """Returns the share of the current usage, for `status.fairSharing.weightedShare`."""
        return min(math.ceil(self._share_of(self.borrowed_now().items())), MAX_AMOUNT)

    def _share_without(self, freed: Mapping[FlavorResource, int]) -> float:
        return self._share_of(
            [
                (key, borrowed)
                for key, counter in self.counters.items()
                if (borrowed := counter.planned - counter.quota - freed.get(key, 0)) > 0
            ]
        )

    def _share_of(self, borrowed: Iterable[tuple[FlavorResource, int]]) -> float:
        if self.parent is None:
            return 0.0
        totals: dict[str, int] = {}
        for (_, resource), amount in borrowed:
            totals[resource] = totals.get(resource, 0) + amount
        dominant = 0.0
        for resource, amount in totals.items():
            if lendable := self.parent.lendable.get(resource):
                dominant = max(dominant, amount * SHARE_SCALE / lendable)
        return dominant / self.weight
