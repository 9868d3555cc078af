"""`kfleet list`."""

from typing import Annotated

import typer

from kfleet.cli.admin.flags import Filters
from kfleet.cli.app import command, new_app
from kfleet.cli.options import AllNamespaces, Connection, Output, Selector, Watch
from kfleet.client.errors import usage_error

app = new_app()


@command(
    app,
    "kfleet list",
    "kfleet list -A -l project=vision --watch",
    "kfleet list clusterqueues",
    "kfleet list workloads -A --status pending",
)
async def list_(
    connection: Connection,
    filters: Filters,
    kind: Annotated[
        str,
        typer.Argument(
            metavar="[KIND]",
            help="jobs (default), clusterqueues, localqueues, resourceflavors or workloads.",
        ),
    ] = "jobs",
    queue: Annotated[
        str, typer.Option("--queue", "-q", metavar="NAME", help="Only those of this queue.")
    ] = "",
    all_namespaces: AllNamespaces = False,
    selector: Selector = "",
    output: Output = None,
    watch: Watch = False,
) -> None:
    """List jobs with their state, place in the queue, worker and attempt, or else another kind."""
    if kind.lower() not in ("job", "jobs"):
        from kfleet.cli.admin.listing import list_kind

        await list_kind(connection, kind, filters, queue, all_namespaces, selector, output, watch)
        return
    if filters != Filters():
        raise usage_error("--cluster-queue, --status and --for are for queues and Workloads")
    from kfleet.cli.jobs import table

    show = table.print_changes if watch else table.print_jobs
    printer = table.job_printer(output, all_namespaces)
    async with connection.open() as session:
        await show(session, printer, session.scope(all_namespaces), selector, queue)
