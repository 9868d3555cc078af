"""The arithmetic of a quota tree.

Every ClusterQueue and Cohort is a node with one cell per flavor and resource. A cell keeps back
what its lending limit withholds and adds the rest of its quota to its parent's. Usage fills the
kept part first, and only the excess is charged to the parent.

A cell counts usage twice. `held` is the present: every Workload that has quota, even one that is
being evicted. `planned` is the state once the evictions under way are over: without their victims,
and with the Workloads that were promised their place. Preemption is planned on the second, and an
admission must fit both.
"""

import math
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Mapping
from operator import le
from typing import Any

from dispatcher.api.quantity import MAX_AMOUNT
from dispatcher.scheduler.model import FlavorResource, Quota, ResourceGroup

UNLIMITED = 1 << 127
SHARE_SCALE = 1000.0
# Stands for a weight of zero: any borrowing then outranks every share with a real weight, while
# two such shares can still be compared.
_LEAST_WEIGHT = 1e-100
_NO_QUOTA = Quota(0)
_NOTHING: Mapping[FlavorResource, int] = {}


class Cell:
    __slots__ = ("ceiling", "held", "kept", "key", "node", "parent", "planned", "quota")

    def __init__(self, node: "Node", key: FlavorResource) -> None:
        self.node = node
        self.key = key
        self.parent: Cell | None = None
        self.quota = 0  # its own, and what its children lend
        self.kept = 0
        self.ceiling = UNLIMITED
        self.held = 0
        self.planned = 0

    def plan(self, amount: int) -> None:
        cell: Cell | None = self
        while cell is not None and amount:
            node = cell.node
            node.cached_final_share = None
            if node.cached_share is not None:
                node.forget_share()
            before, kept = cell.planned, cell.kept
            cell.planned = after = before + amount
            if kept:
                amount = max(after, kept) - max(before, kept)
            cell = cell.parent

    def hold(self, amount: int) -> None:
        cell: Cell | None = self
        while cell is not None and amount:
            before, kept = cell.held, cell.kept
            cell.held = after = before + amount
            if kept:
                amount = max(after, kept) - max(before, kept)
            cell = cell.parent

    def free(self) -> int:
        """What can be added to the plan. It is negative where quota was taken away."""
        if self.parent is None:
            return self.quota - self.planned
        free = self.parent.free()
        if self.kept > self.planned:
            free += self.kept - self.planned
        allowed = self.ceiling - self.planned
        return free if free < allowed else allowed

    def free_now(self) -> int:
        if self.parent is None:
            return self.quota - self.held
        free = self.parent.free_now()
        if self.kept > self.held:
            free += self.kept - self.held
        allowed = self.ceiling - self.held
        return free if free < allowed else allowed

    def capacity(self) -> int:
        """What would be free if nothing ran anywhere."""
        if self.parent is None:
            return self.quota
        return min(self.kept + self.parent.capacity(), self.ceiling)

    def unused_kept(self) -> int:
        return max(0, self.kept - self.planned)

    def source(self, amount: int) -> "Cell":
        """The lowest cell whose own quota has room for this much more, or else the root."""
        cell = self
        while cell.parent is not None and cell.planned + amount > cell.quota:
            if cell.kept:
                amount -= cell.unused_kept()
            cell = cell.parent
        return cell


Usage = Mapping[Cell, int]


def plan(usage: Usage, sign: int = 1) -> None:
    for cell, amount in usage.items():
        cell.plan(sign * amount)


def fits_plan(usage: Usage) -> bool:
    return all(map(le, usage.values(), map(Cell.free, usage)))


def fits_now(usage: Usage) -> bool:
    return all(map(le, usage.values(), map(Cell.free_now, usage)))


Standing = tuple[float, int, Any, "QuotaNode"]


class Node:
    """A Cohort, or the quota side of a ClusterQueue."""

    TIE = 0

    def __init__(self, name: str) -> None:
        self.name = name
        self.parent: Node | None = None
        self.children: list[Node] = []
        self.cells: dict[FlavorResource, Cell] = {}
        self.height = 0
        self.weight = 1.0
        self.lendable: dict[str, int] = {}  # to its children, by resource
        self.cached_share: float | None = None
        self.cached_final_share: float | None = None
        self.cached_least: dict[FlavorResource, int] | None = None
        self._quotas: dict[FlavorResource, Quota] = {}
        self._ranking: list[Standing] = []
        self._standings: dict[Node, Standing] = {}
        self._moved: dict[Node, None] = {}  # children whose standing is out of date

    def configure(self, groups: Iterable[ResourceGroup], weight: float) -> None:
        """Takes effect with `total_up` on the root."""
        self.weight = max(weight, _LEAST_WEIGHT)
        self._quotas = {
            FlavorResource(flavor, resource): quota
            for group in groups
            for flavor, quotas in group.flavors.items()
            for resource, quota in quotas.items()
        }

    def cell(self, key: FlavorResource) -> Cell:
        cell = self.cells.get(key)
        if cell is None:
            cell = self.cells[key] = Cell(self, key)
            cell.parent = self.parent.cell(key) if self.parent else None
        return cell

    def total_up(self) -> None:
        """Derives quota and usage for a subtree whose cohorts are new."""
        for child in self.children:
            child.total_up()
            self.height = max(self.height, child.height + 1)
        for key in self._quotas:
            self.cell(key)
        for key, cell in self.cells.items():
            quota = self._quotas.get(key, _NO_QUOTA)
            cell.quota = quota.nominal + (cell.quota if self.children else 0)
            lent, borrowed = quota.lending_limit, quota.borrowing_limit
            cell.kept = 0 if lent is None else max(0, cell.quota - lent)
            cell.ceiling = UNLIMITED if borrowed is None else cell.quota + borrowed
            cell.parent = self.parent.cell(key) if self.parent else None
            if cell.parent is not None:
                cell.parent.quota += cell.quota - cell.kept
                cell.parent.held += max(0, cell.held - cell.kept)
                cell.parent.planned += max(0, cell.planned - cell.kept)
        self.cached_final_share = None
        self.forget_share()
        if self.parent is None:
            self._find_lendable(list(self.cells))

    def unlink(self) -> None:
        """Breaks the subtree's cycles, which the collector may never see. Queues keep usage."""
        for child in self.children:
            child.unlink()
        self.parent = None
        for links in (self.children, self._ranking, self._standings, self._moved):
            links.clear()
        self._unlink_cells()

    def _unlink_cells(self) -> None:
        self.cells.clear()

    def _find_lendable(self, keys: list[FlavorResource]) -> None:
        if self.children:
            for key in keys:
                lendable = self.lendable.get(key.resource, 0)
                self.lendable[key.resource] = lendable + self.cell(key).capacity()
        for child in self.children:
            child._find_lendable(keys)

    def path(self) -> Iterator["Node"]:
        """From this node up to the root."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent

    def borrows(self, keys: Iterable[FlavorResource]) -> bool:
        for key in keys:
            cell = self.cells.get(key)
            if cell is not None and cell.planned > cell.quota:
                return True
        return False

    def share(self) -> float:
        """The weighted dominant share of the plan, in thousandths."""
        if self.cached_share is None:
            self.cached_share = self._share_without(_NOTHING)
        return self.cached_share

    def final_share(self) -> float:
        """No one victim in this subtree leaves it a higher share than this."""
        if self.cached_final_share is None:
            self.cached_final_share = self._share_without(self.least())
        return self.cached_final_share

    def least(self) -> Mapping[FlavorResource, int]:
        """What each grant in this subtree adds to this node's plan, at the least."""
        if self.cached_least is None:
            amounts = self._least_amounts()
            self.cached_least = {
                key: min([each.get(key, 0) for each in amounts], default=0) for key in self.cells
            }
        return self.cached_least

    def _least_amounts(self) -> list[Mapping[FlavorResource, int]]:
        # What a lending limit keeps back may hide a grant from the parent altogether.
        return [
            {key: amount for key, amount in child.least().items() if not child.cells[key].kept}
            for child in self.children
            if child.has_grants()
        ]

    def has_grants(self) -> bool:
        return any(child.has_grants() for child in self.children)

    def forget_share(self) -> None:
        self.cached_share = None
        if self.parent is not None:
            self.parent._moved[self] = None

    def standing(self) -> Standing:
        """The highest share goes first, and at equal shares a cohort."""
        return -self.share(), self.TIE, self.name, self

    def ranking(self) -> list[Standing]:
        """Of its children. Only those whose plan has moved are looked at."""
        while self._moved:
            child, _ = self._moved.popitem()
            old, new = self._standings.get(child), child.standing()
            if old != new:
                if old is not None:
                    del self._ranking[bisect_left(self._ranking, old)]
                insort(self._ranking, new)
                self._standings[child] = new
        return self._ranking

    def top_share(self) -> float:
        """The highest share among its children."""
        ranking = self.ranking()
        return -ranking[0][0] if ranking else 0.0

    def borrowed_now(self) -> dict[FlavorResource, int]:
        if self.parent is None:
            return {}
        cells = self.cells.items()
        return {key: cell.held - cell.quota for key, cell in cells if cell.held > cell.quota}

    def share_now(self) -> int:
        return min(math.ceil(self._share_of(self.borrowed_now().items())), MAX_AMOUNT)

    def _share_without(self, freed: Mapping[FlavorResource, int]) -> float:
        return self._share_of(
            [
                (key, borrowed)
                for key, cell in self.cells.items()
                if (borrowed := cell.planned - cell.quota - freed.get(key, 0)) > 0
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
