"""A cluster's cohorts and ClusterQueues as trees, with what each uses, borrows and lends.

Quota is lent to a cohort as a whole, never by one queue to another. What is borrowed is counted
against the cohort's own quota first, and then against its members in proportion to their spare.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from dispatcher.api.objects import Json, name_of
from dispatcher.multicluster.clusters.quotas import Cell, Node, read_node

_DEEPEST = 64


@dataclass(slots=True)
class Figures:
    """In the units of `quantity.to_amount`. A cohort's quota and usage include its members'."""

    nominal: int = 0
    used: int = 0
    borrowed: int = 0
    lent: int = 0
    spare: int = 0
    """What it leaves unused and is willing to lend, lent or not."""


@dataclass(slots=True)
class Branch:
    node: Node
    is_cohort: bool
    obj: Json | None
    """None for a cohort that is only named."""
    depth: int = 0
    members: list["Branch"] = field(default_factory=list)
    figures: dict[Cell, Figures] = field(default_factory=dict)

    def walk(self) -> Iterator["Branch"]:
        yield self
        for member in self.members:
            yield from member.walk()


def build_trees(cluster_queues: Iterable[Json], cohorts: Iterable[Json]) -> list[Branch]:
    """The roots, cohorts first and then by name. A cycle of cohorts is cut, so all are shown."""
    named = {name_of(each): Branch(read_node(each), True, each) for each in cohorts}
    queues = [Branch(read_node(each), False, each) for each in cluster_queues]
    for branch in [*named.values(), *queues]:
        if parent := branch.node.parent:
            named.setdefault(parent, Branch(Node(parent), True, None))
    branches = sorted([*named.values(), *queues], key=lambda b: (not b.is_cohort, b.node.name))
    members: dict[str, list[Branch]] = defaultdict(list)
    for branch in branches:
        members[branch.node.parent].append(branch)
    seen: set[int] = set()

    def grow(branch: Branch, depth: int) -> Branch:
        seen.add(id(branch))
        branch.depth = depth
        if branch.is_cohort and depth < _DEEPEST:
            below = members[branch.node.name]
            branch.members = [grow(each, depth + 1) for each in below if id(each) not in seen]
        _add_up(branch)
        return branch

    roots = [grow(each, 0) for each in (*members[""], *branches) if id(each) not in seen]
    for root in roots:
        for cell, figures in root.figures.items():
            figures.borrowed = 0
            _share_out(root, cell, 0)
    return roots


def _add_up(branch: Branch) -> None:
    node = branch.node
    for cell in dict.fromkeys([*node.quotas, *(c for m in branch.members for c in m.figures)]):
        below = [member.figures[cell] for member in branch.members if cell in member.figures]
        own, used = _own(branch, cell), node.reserved.get(cell, 0)
        left = own - used + sum(each.spare - each.borrowed for each in below)
        spare = max(left, 0)
        if cell in node.quotas and (limit := node.quotas[cell].lending_limit) is not None:
            spare = min(spare, limit)
        branch.figures[cell] = Figures(
            nominal=own + sum(each.nominal for each in below),
            used=used + sum(each.used for each in below),
            borrowed=max(-left, 0),
            spare=spare,
        )


def _share_out(branch: Branch, cell: Cell, lent: int) -> None:
    branch.figures[cell].lent = lent
    below = [(member, member.figures[cell]) for member in branch.members if cell in member.figures]
    spare = sum(each.spare for _, each in below)
    wanted = lent + sum(each.borrowed for _, each in below) - _own(branch, cell)
    left = min(max(wanted, 0), spare)
    for member, figures in below:
        share = left * figures.spare // spare if spare else 0
        left, spare = left - share, spare - figures.spare
        _share_out(member, cell, share)


def _own(branch: Branch, cell: Cell) -> int:
    quota = branch.node.quotas.get(cell)
    return quota.nominal if quota else 0
