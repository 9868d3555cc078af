"""Prints the cohort tree for `kfleet quota`."""

from dataclasses import dataclass

from dispatcher.api import kinds
from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.objects import Json
from dispatcher.scheduler.model import FlavorResource
from dispatcher.scheduler.objects.quota_report import Branch, Figures
from kfleet.cli.options import Format
from kfleet.cli.output import Column, Printer, print_document
from kfleet.cli.text import say
from kfleet.client.admin.quota import pending_workloads, readable_amount


@dataclass(frozen=True, slots=True)
class _Row:
    label: str
    pending: object
    flavor: str
    resource: str
    figures: Figures


_COLUMNS: list[Column[_Row]] = [
    Column("NAME", lambda row: row.label),
    Column("FLAVOR", lambda row: row.flavor),
    Column("RESOURCE", lambda row: row.resource),
    Column("QUOTA", lambda row: readable_amount(row.resource, row.figures.nominal)),
    Column("USED", lambda row: readable_amount(row.resource, row.figures.used)),
    Column("BORROWED", lambda row: readable_amount(row.resource, row.figures.borrowed)),
    Column("LENT", lambda row: readable_amount(row.resource, row.figures.lent)),
    Column("PENDING", lambda row: row.pending),
]


def print_trees(roots: list[Branch], output: Format | None) -> None:
    if output in (Format.JSON, Format.YAML):
        print_document({"trees": [_to_json(root) for root in roots]}, output)
    elif output is Format.NAME:
        for branch in (branch for root in roots for branch in root.walk()):
            say(f"{_kind(branch).lower()}.{kinds.KUEUE_GROUP}/{branch.node.name}")
    else:
        rows = [row for root in roots for branch in root.walk() for row in _rows(branch, root)]
        Printer(output, _COLUMNS).print_list(rows, if_empty="No ClusterQueues found.")


def _kind(branch: Branch) -> str:
    return (kinds.COHORT if branch.is_cohort else kinds.CLUSTER_QUEUE).name


def _rows(branch: Branch, root: Branch) -> list[_Row]:
    label = "  " * (branch.depth - root.depth) + branch.node.name + "/" * branch.is_cohort
    by_resource = branch.figures or {FlavorResource("", ""): Figures()}
    return [
        _Row(" " if number else label, " " if number else pending_workloads(branch), *key, figures)
        for number, (key, figures) in enumerate(by_resource.items())
    ]


def _to_json(branch: Branch) -> Json:
    resources = [
        {"flavor": flavor, "resource": resource}
        | {
            name: format_amount(resource, getattr(figures, name))
            for name in ("nominal", "used", "borrowed", "lent")
        }
        for (flavor, resource), figures in branch.figures.items()
    ]
    return {
        "kind": _kind(branch),
        "name": branch.node.name,
        "pendingWorkloads": pending_workloads(branch),
        "resources": resources,
        "members": [_to_json(member) for member in branch.members],
    }
