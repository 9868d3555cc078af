"""`kfleet usage`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.history.flags import Whose
from kfleet.cli.options import AllNamespaces, Connection, Format
from kfleet.cli.output import Column, Printer
from kfleet.cli.spreadsheets import print_rows
from kfleet.cli.text import note
from kfleet.client.errors import usage_error
from kfleet.client.formatting import format_age

if TYPE_CHECKING:
    from dispatcher.api.reports.records import UsageRow

app = new_app()

_TITLES = {
    "jobs": "JOBS",
    "cpuHours": "CPU-HOURS",
    "gibHours": "GIB-HOURS",
    "gpuHours": "GPU-HOURS",
    "cost": "COST",
    "meanWaitSeconds": "MEAN-WAIT",
    "lostCpuHours": "LOST-CPU-HOURS",
    "lostGpuHours": "LOST-GPU-HOURS",
}


class UsageFormat(StrEnum):
    CSV = "csv"
    JSON = "json"
    YAML = "yaml"


@command(
    app,
    "kfleet usage --since 2030-01-01 --by team,worker",
    "kfleet usage -n vision --by user,month -o csv > vision.csv",
)
async def usage(
    connection: Connection,
    whose: Whose,
    since: Annotated[
        str, typer.Option(metavar="DAY", help="The first day, in UTC. Default: this month's first.")
    ] = "",
    until: Annotated[str, typer.Option(metavar="DAY", help="The first day to leave out.")] = "",
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES", help="Some of team (default), user, queue, worker, flavor, day, month."
        ),
    ] = None,
    all_namespaces: AllNamespaces = False,
    output: Annotated[
        UsageFormat | None,
        typer.Option("--output", "-o", metavar="FORMAT", help="csv, json or yaml."),
    ] = None,
) -> None:
    """Add up resource-hours, cost, waits and preempted hours, of every team that you may see."""
    from kfleet.client.history import filters
    from kfleet.client.history.usage import UsageFilter, figures_of, read_usage, total_of

    now = time.time()
    last = filters.parse_day("--until", until, now)
    first = filters.parse_day("--since", since, now)
    first = first or (None if last else datetime.fromtimestamp(now, UTC).date().replace(day=1))
    if first and last and last <= first:
        raise usage_error("--until is the first day to leave out, so it must come after --since")
    groupings = filters.parse_groupings(by) or ["team"]
    async with connection.open() as session:
        queues, workers = filters.split(whose.queue), filters.split(whose.worker)
        wanted = UsageFilter(first, last, groupings, await whose.users(session), queues, workers)
        rows = await read_usage(
            session, session.scope(all_namespaces or not session.namespace_given), wanted
        )
    if output is UsageFormat.CSV:
        table = [[*groupings, *figures_of(total_of([]))]]
        for row in rows:
            figures = (
                f"{figure:.6f}".rstrip("0").rstrip(".") for figure in figures_of(row).values()
            )
            table.append([*(row.group[name] for name in groupings), *figures])
        print_rows(table)
        return
    if output is None:
        note(f"From {first or 'the first record'} until {last or 'now'}, by days in UTC.")
        rows += [replace(total_of(rows), group={groupings[0]: "(total)"})] if len(rows) > 1 else []
    printer = Printer(
        Format(output) if output else None,
        _columns(groupings),
        to_json=lambda row: (
            row.group | figures_of(row) | {"hours": row.hours, "lostHours": row.lost_hours}
        ),
    )
    printer.print_list(rows, if_empty="Nothing has run in that time.")


def _columns(groupings: Sequence[str]) -> "list[Column[UsageRow]]":
    from kfleet.client.history.usage import figures_of

    def group(name: str, row: "UsageRow") -> str:
        return row.group.get(name, "")

    def figure(name: str, row: "UsageRow") -> str:
        value = figures_of(row)[name]
        if name == "meanWaitSeconds":
            return format_age(value) if row.jobs else ""
        return str(value) if name == "jobs" else f"{value:.2f}"

    return [
        *(Column(name.upper(), partial(group, name)) for name in groupings),
        *(Column(title, partial(figure, name)) for name, title in _TITLES.items()),
    ]
