"""`kfleet claim`."""

from enum import StrEnum
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated

import typer

from dispatcher.api.keys import SYSTEM_NAMESPACE
from kfleet.cli.admin.flags import Name, Worker, option
from kfleet.cli.admin.reporting import conclude, printed_changes
from kfleet.cli.app import command, new_app
from kfleet.cli.options import AllNamespaces, Connection, DryRun, Output
from kfleet.cli.output import Column, Printer

if TYPE_CHECKING:
    from kfleet.client.admin.claims import ClaimRow

_EXAMPLE = "kfleet claim declare datasets shared -n vision"

app = new_app("Declare a claim shared or scratch, or show and move its home.", _EXAMPLE)

System = Annotated[
    str, option("--system-namespace", "NAME", "The manager's own. Default: kueue-system.")
]


class Declared(StrEnum):
    SHARED = "shared"
    SCRATCH = "scratch"
    UNDECLARED = "undeclared"


@command(app, "kfleet claim list -A")
async def list_(
    connection: Connection,
    all_namespaces: AllNamespaces = False,
    system: System = SYSTEM_NAMESPACE,
    output: Output = None,
) -> None:
    """List the claims that have a home, which is the worker where a job first wrote to them."""
    from kfleet.client.admin import claims

    async with connection.open() as session:
        rows = await claims.list_homes(session, session.scope(all_namespaces), system)
    fields = ("namespace", "claim", "home", "origin", "declared")
    columns: list[Column[ClaimRow]] = [Column(name.upper(), itemgetter(name)) for name in fields]
    printer = Printer(output, columns, to_name=itemgetter("claim"))
    printer.print_list(rows, if_empty="No claim has a home.")


@command(app, _EXAMPLE, "kfleet claim declare cache scratch -n vision")
async def declare(
    connection: Connection,
    name: Name,
    declared: Annotated[Declared, typer.Argument(metavar="shared|scratch|undeclared")],
    dry_run: DryRun = False,
) -> None:
    """Say that a claim holds the same data on every worker, or is each worker's own scratch space.

    Jobs that mount it then run on any worker. This edits the Namespace's annotations.
    """
    from kfleet.client.admin import claims

    async with connection.open() as session:
        await claims.declare(printed_changes(session, dry_run), name, declared.value)


@command(app, "kfleet claim move team-data cloud -n vision")
async def move(
    connection: Connection,
    name: Name,
    worker: Worker,
    system: System = SYSTEM_NAMESPACE,
    dry_run: DryRun = False,
) -> None:
    """Make a worker the home of a claim. Copy the data there first: this command does not."""
    from kfleet.client.admin import claims

    async with connection.open() as session:
        await claims.move(printed_changes(session, dry_run), name, worker, system)
    conclude(f"Jobs that mount {name} now go to {worker}.", dry_run)


@command(app, "kfleet claim forget team-data -n vision")
async def forget(
    connection: Connection, name: Name, system: System = SYSTEM_NAMESPACE, dry_run: DryRun = False
) -> None:
    """Remove a claim's home, so that the next job to write to it sets a new one."""
    from kfleet.client.admin import claims

    async with connection.open() as session:
        await claims.forget(printed_changes(session, dry_run), name, system)
