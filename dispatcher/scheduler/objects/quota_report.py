"""Arranges a cluster's Cohorts and ClusterQueues as trees, with what each uses, borrows and lends.

Quota is lent to a cohort as a whole, never by one queue to another. The report attributes what is
borrowed to the cohort's own quota first, and then to its members in proportion to their spare.
The remainder of the members' shares is stored in a child Cohort, and shown as the cohort's own.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from dispatcher.api.objects import name_of
from dispatcher.api.queues import holds_remainder
from dispatcher.api.types import ClusterQueue, Cohort
from dispatcher.scheduler.model import FlavorResource
from dispatcher.scheduler.objects.read.quota_owners import (
    QueueOrCohort,
    QuotaOwner,
    read_quota_owner,
)
from dispatcher.scheduler.quota.tree import MAX_DEPTH, QuotaNode


@dataclass(slots=True)
class Figures:
    """The amounts of one flavor resource. A cohort's quota and usage include its members'."""

    nominal: int = 0
    used: int = 0
    borrowed: int = 0
    lent: int = 0
    spare: int = 0
    """The unused quota that its lending limit lets others borrow, whether or not they do."""


@dataclass(slots=True)
class Branch:
    """A Cohort with all that is below it, or a ClusterQueue."""

    node: QuotaOwner
    is_cohort: bool
    obj: QueueOrCohort | None
    """None for a cohort that is referenced but has no object."""
    depth: int = 0
    members: list["Branch"] = field(default_factory=list)
    figures: dict[FlavorResource, Figures] = field(default_factory=dict)
    remainders: list[QuotaOwner] = field(default_factory=list)

    def walk(self) -> Iterator["Branch"]:
        """Yields this branch and then all below it, depth first."""
        yield self
        for member in self.members:
            yield from member.walk()


def build_trees(cluster_queues: Iterable[ClusterQueue], cohorts: Iterable[Cohort]) -> list[Branch]:
    """Returns the roots, cohorts first and then by name. A cycle is cut, so that all are shown."""
    named = {name_of(cohort): Branch(read_quota_owner(cohort), True, cohort) for cohort in cohorts}
    queues = [Branch(read_quota_owner(queue), False, queue) for queue in cluster_queues]
    for branch in [*named.values(), *queues]:
        if parent := branch.node.parent:
            named.setdefault(parent, Branch(QuotaOwner(parent), True, None))
    parents = {branch.node.parent for branch in (*named.values(), *queues)}
    for name, branch in list(named.items()):
        if (
            branch.obj
            and holds_remainder(branch.obj)
            and branch.node.parent
            and name not in parents
        ):
            named[branch.node.parent].remainders.append(named.pop(name).node)
    branches = sorted([*named.values(), *queues], key=lambda b: (not b.is_cohort, b.node.name))
    members: dict[str, list[Branch]] = defaultdict(list)
    for branch in branches:
        members[branch.node.parent].append(branch)
    seen: set[int] = set()

    def grow(branch: Branch, depth: int) -> Branch:
        seen.add(id(branch))
        branch.depth = depth
        if branch.is_cohort and depth < MAX_DEPTH:
            below = members[branch.node.name]
            branch.members = [grow(child, depth + 1) for child in below if id(child) not in seen]
        return branch

    roots = [grow(branch, 0) for branch in (*members[""], *branches) if id(branch) not in seen]
    for root in roots:
        tree = _to_node(root)
        tree.recompute()
        _add_figures(root, tree)
        for key in root.figures:
            _attribute_lending(root, key, 0)
    return roots


def _to_node(branch: Branch) -> QuotaNode:
    remainders = (owner.to_node() for owner in branch.remainders)
    return branch.node.to_node([*map(_to_node, branch.members), *remainders])


def _add_figures(branch: Branch, node: QuotaNode) -> None:
    for member, child in zip(branch.members, node.children, strict=False):
        _add_figures(member, child)
    owner, borrowed = branch.node, node.borrowed_now()
    below = [key for member in branch.members for key in member.figures]
    for key in dict.fromkeys([*owner.quotas, *below]):
        parts = [member.figures[key] for member in branch.members if key in member.figures]
        branch.figures[key] = Figures(
            nominal=_own_quota(branch, key) + sum(part.nominal for part in parts),
            used=owner.reserved.get(key, 0) + sum(part.used for part in parts),
            borrowed=borrowed.get(key, 0),
            spare=node.counter(key).spare(),
        )


def _attribute_lending(branch: Branch, key: FlavorResource, lent: int) -> None:
    """Records that the branch lends this much, and divides what is borrowed among its members."""
    branch.figures[key].lent = lent
    below = [(member, member.figures[key]) for member in branch.members if key in member.figures]
    spare = sum(figures.spare for _, figures in below)
    wanted = lent + sum(figures.borrowed for _, figures in below) - _own_quota(branch, key)
    left = min(max(wanted, 0), spare)
    for member, figures in below:
        share = left * figures.spare // spare if spare else 0
        left, spare = left - share, spare - figures.spare
        _attribute_lending(member, key, share)


def _own_quota(branch: Branch, key: FlavorResource) -> int:
    owners = (branch.node, *branch.remainders)
    return sum(owner.quotas[key].nominal for owner in owners if key in owner.quotas)
