"""`kfleet quota`."""

from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, Output

app = new_app()


@command(app, "kfleet quota", "kfleet quota vision -o json")
async def quota(
    connection: Connection,
    name: Annotated[
        str, typer.Argument(metavar="[NAME]", help="Only this cohort or ClusterQueue.")
    ] = "",
    output: Output = None,
) -> None:
    """Show the cohort tree, with what each member uses, borrows and lends."""
    from kfleet.client.admin.quota import show_quota
    from kfleet.client.staleness import warning_if_stale

    async with connection.open() as session, warning_if_stale(session):
        await show_quota(session, name, output)
