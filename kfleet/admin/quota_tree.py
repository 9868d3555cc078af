"""The cohort tree, with what each member uses, borrows and lends.

Kubernetes records no lender for borrowed quota. Here a cohort's own quota is borrowed first, and
the rest is put down to its members in proportion to what each has to spare.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from dispatcher.admission.model import Quota
from dispatcher.api.objects import Json, status_of
from dispatcher.api.quantity import format_amount
from dispatcher.fleet.quotas import Cell, Node, read_node


@dataclass(slots=True)
class Balance:
    quota: int = 0
    """For a cohort, its members' is included, as in `used`."""
    used: int = 0
    borrowed: int = 0
    lent: int = 0
    spare: int = 0
    """What it could lend."""


@dataclass(slots=True)
class Branch:
    kind: str
    node: Node
    pending: int = 0
    children: list["Branch"] = field(default_factory=list)
    balances: dict[Cell, Balance] = field(default_factory=dict)

    def to_json(self) -> Json:
        resources = [
            {"flavor": flavor, "resource": resource}
            | {
                name: format_amount(resource, getattr(balance, name))
                for name in ("quota", "used", "borrowed", "lent")
            }
            for (flavor, resource), balance in self.balances.items()
        ]
        return {
            "kind": self.kind,
            "name": self.node.name,
            "pendingWorkloads": self.pending,
            "resources": resources,
            "children": [child.to_json() for child in self.children],
        }


def build_trees(cluster_queues: Iterable[Json], cohorts: Iterable[Json]) -> list[Branch]:
    by_name = {node.name: Branch("Cohort", node) for node in map(read_node, cohorts)}
    queues = [
        Branch("ClusterQueue", read_node(each), status_of(each).get("pendingWorkloads") or 0)
        for each in cluster_queues
    ]
    for branch in [*by_name.values(), *queues]:
        if branch.node.parent:
            by_name.setdefault(branch.node.parent, Branch("Cohort", Node(branch.node.parent)))
    roots = []
    for branch in [*sorted(by_name.values(), key=_name), *sorted(queues, key=_name)]:
        if branch.node.parent and not _is_in_cycle(branch, by_name):
            by_name[branch.node.parent].children.append(branch)
        else:
            roots.append(branch)
    for root in roots:
        for _, branch in reversed(list(walk(root))):
            _add_up(branch)
        for _, branch in walk(root):
            _share_out_loans(branch)
    return roots


def walk(root: Branch) -> Iterator[tuple[int, Branch]]:
    """Each branch with its depth, a cohort before its members."""
    stack = [(0, root)]
    while stack:
        depth, branch = stack.pop()
        yield depth, branch
        stack.extend((depth + 1, child) for child in reversed(branch.children))


def _name(branch: Branch) -> str:
    return branch.node.name


def _is_in_cycle(branch: Branch, cohorts: dict[str, Branch]) -> bool:
    ancestor = branch
    for _ in cohorts:
        if not ancestor.node.parent:
            return False
        ancestor = cohorts[ancestor.node.parent]
        if ancestor is branch:
            return True
    return False


def _members(branch: Branch, cell: Cell) -> list[Balance]:
    return [child.balances[cell] for child in branch.children if cell in child.balances]


def _add_up(branch: Branch) -> None:
    node = branch.node
    branch.pending += sum(child.pending for child in branch.children)
    below = [cell for child in branch.children for cell in child.balances]
    for cell in dict.fromkeys([*node.quotas, *node.reserved, *below]):
        own, reserved = node.quotas.get(cell, Quota(0)), node.reserved.get(cell, 0)
        members = _members(branch, cell)
        idle = own.nominal - reserved + sum(each.spare - each.borrowed for each in members)
        limit = idle if own.lending_limit is None else own.lending_limit
        branch.balances[cell] = Balance(
            quota=own.nominal + sum(each.quota for each in members),
            used=reserved + sum(each.used for each in members),
            borrowed=max(0, -idle) if node.parent else 0,
            spare=max(0, min(idle, limit)),
        )


def _share_out_loans(cohort: Branch) -> None:
    for cell, balance in cohort.balances.items():
        members = _members(cohort, cell)
        wanted = balance.lent + sum(each.borrowed for each in members)
        spare = sum(each.spare for each in members)
        owed = min(spare, max(0, wanted - cohort.node.quotas.get(cell, Quota(0)).nominal))
        for member in members:
            # Dividing what is left each time makes the parts add up exactly.
            member.lent = owed * member.spare // spare if spare else 0
            owed, spare = owed - member.lent, spare - member.spare
