"""A ClusterQueue as the engine keeps it, and the tree of cohorts that it belongs to."""

from bisect import insort
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field

from dispatcher.scheduler.line import Line, discard
from dispatcher.scheduler.model import ClusterQueue, FlavorResource, Inactive, Key
from dispatcher.scheduler.quota import Cell, Node, plan
from dispatcher.scheduler.records import Entry, Grant, VictimRank


class Queue(Node):
    """It outlives its spec for as long as a LocalQueue or an admission names it."""

    TIE = 1

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.spec = ClusterQueue(name)
        self.exists = False
        self.inactive: Inactive | None = None
        self.tree: Tree | None = None  # None while it admits nothing and lends nothing
        self.line = Line()
        self.reserving = 0
        self.grants: list[VictimRank] = []  # those in the plan, best victim first
        self.planned_by_priority: dict[Cell, dict[int, int]] = {}
        self.promises: dict[Grant, None] = {}
        self.stalled_on: Entry | None = None  # the StrictFIFO head that could not be admitted
        self.untold: dict[Key, Entry] = {}

    def admits(self) -> bool:
        return self.tree is not None and self.inactive is None

    def can_preempt(self) -> bool:
        policy = self.spec.preemption
        return policy.within_queue != "Never" or (
            policy.reclaim != "Never" and self.parent is not None
        )

    def has_grants(self) -> bool:
        return bool(self.grants)

    def _least_amounts(self) -> list[Mapping[FlavorResource, int]]:
        usages = [rank[-1].usage for rank in self.grants]
        return [
            {
                key: min([usage.get(cell, 0) for usage in usages], default=0)
                for key, cell in self.cells.items()
            }
        ]

    def _unlink_cells(self) -> None:
        for cell in self.cells.values():
            cell.parent = None

    def drop_cells(self) -> None:
        """For when it is gone. They point back at it, and the collector may never see that."""
        self.cells.clear()
        self.planned_by_priority.clear()

    def add_to_plan(self, grant: Grant) -> None:
        insort(self.grants, grant.rank())
        self._count(grant, 1)

    def remove_from_plan(self, grant: Grant) -> None:
        discard(self.grants, grant.rank())
        self._count(grant, -1)

    def _count(self, grant: Grant, sign: int) -> None:
        plan(grant.usage, sign)
        for node in self.path():
            node.cached_least = node.cached_final_share = None
        for cell, amount in grant.usage.items():
            totals = self.planned_by_priority.setdefault(cell, {})
            if total := totals.get(grant.priority, 0) + sign * amount:
                totals[grant.priority] = total
            else:
                del totals[grant.priority]


@dataclass(slots=True, eq=False)
class Tree:
    """The queues that share quota, and the work that is due among them."""

    root: Node
    queues: list[Queue]
    specs: object
    """All that it was built from. A change to any of it makes a new tree."""
    epoch: int
    """Changes whenever quota is freed by anything but preemption."""
    reclaims: bool = False
    """Whether any of its queues preempts in others."""
    crowded: bool = False
    """Whether too many shapes are parked to try them all."""
    ready: dict[Queue, None] = field(default_factory=dict)
    guards: dict[Queue, None] = field(default_factory=dict)
    """StrictFIFO queues whose stalled head keeps others from taking the quota that it waits for."""
    promises: dict[Grant, None] = field(default_factory=dict)
    review_due: bool = False
    wake_due: bool = False
    settle_by: float | None = None
    """Set while a preemption is fresh; until then its victims and its queue stand back."""
    returning: dict[Key, Entry] = field(default_factory=dict)
    wake_by: float | None = None
    wake_deferred: bool = False
    work: Generator[None, None, None] | None = None
