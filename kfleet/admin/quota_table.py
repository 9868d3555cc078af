"""Printing the cohort tree."""

from dataclasses import dataclass

from dispatcher.api import kinds
from dispatcher.api.quantity import format_amount
from kfleet.admin.quota_tree import Balance, Branch, build_trees, walk
from kfleet.cli.errors import not_found
from kfleet.cli.options import Format
from kfleet.cli.output import Column, Printer, print_document
from kfleet.cli.session import Session
from kfleet.cli.text import say

_UNITS = (("Pi", 2**50), ("Ti", 2**40), ("Gi", 2**30), ("Mi", 2**20))


@dataclass(frozen=True, slots=True)
class _Row:
    label: str
    pending: object
    flavor: str
    resource: str
    balance: Balance


def readable(resource: str, amount: int) -> str:
    """A share of memory is seldom a whole number of any unit. -o json has the exact amount."""
    if resource == "cpu":
        return f"{amount // 1000}.{amount % 1000:03}".rstrip("0").rstrip(".")
    if resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-"):
        for suffix, unit in _UNITS:
            if amount >= unit:
                return f"{amount / unit:.1f}".removesuffix(".0") + suffix
    return format_amount(resource, amount)


_COLUMNS: list[Column[_Row]] = [
    Column("NAME", lambda row: row.label),
    Column("FLAVOR", lambda row: row.flavor),
    Column("RESOURCE", lambda row: row.resource),
    Column("QUOTA", lambda row: readable(row.resource, row.balance.quota)),
    Column("USED", lambda row: readable(row.resource, row.balance.used)),
    Column("BORROWED", lambda row: readable(row.resource, row.balance.borrowed)),
    Column("LENT", lambda row: readable(row.resource, row.balance.lent)),
    Column("PENDING", lambda row: row.pending),
]


async def show_quota(session: Session, name: str, output: Format | None) -> None:
    queues = await session.client.list(kinds.CLUSTER_QUEUE)
    roots = build_trees(queues, await session.client.list(kinds.COHORT))
    if name:
        branches = [branch for root in roots for _, branch in walk(root)]
        roots = [branch for branch in branches if branch.node.name == name]
        if not roots:
            raise not_found("cohort or ClusterQueue", name, (each.node.name for each in branches))
    if output in (Format.JSON, Format.YAML):
        print_document({"trees": [root.to_json() for root in roots]}, output)
    elif output is Format.NAME:
        for branch in (branch for root in roots for _, branch in walk(root)):
            say(f"{branch.kind.lower()}.{kinds.KUEUE_GROUP}/{branch.node.name}")
    else:
        rows = [row for root in roots for depth, each in walk(root) for row in _rows(depth, each)]
        Printer(output, _COLUMNS).print_list(rows, if_empty="No ClusterQueues found.")


def _rows(depth: int, branch: Branch) -> list[_Row]:
    label = "  " * depth + branch.node.name + ("/" if branch.kind == kinds.COHORT.name else "")
    balances = branch.balances or {("", ""): Balance()}
    return [
        _Row(" " if number else label, " " if number else branch.pending, *cell, balance)
        for number, (cell, balance) in enumerate(balances.items())
    ]
