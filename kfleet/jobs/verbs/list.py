"""`kfleet list`."""

from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.options import AllNamespaces, Connection, Output, Selector, Watch

app = new_app()


@command(app, "kfleet list", "kfleet list -A -l project=vision --watch")
async def list_(
    connection: Connection,
    queue: Annotated[
        str, typer.Option("--queue", "-q", metavar="NAME", help="Only those of this queue.")
    ] = "",
    all_namespaces: AllNamespaces = False,
    selector: Selector = "",
    output: Output = None,
    watch: Watch = False,
) -> None:
    """List jobs with their state, place in the queue, worker and attempt."""
    from kfleet.jobs import listing

    show = listing.watch_jobs if watch else listing.print_jobs
    printer = listing.job_printer(output, all_namespaces)
    async with connection.open() as session:
        await show(session, printer, session.scope(all_namespaces), selector, queue)
