"""`kfleet logs`."""

from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.arguments import JobName
from kfleet.cli.options import Connection
from kfleet.cli.text import write_output

app = new_app()


@command(
    app,
    "kfleet logs train-x7k2p -f",
    "kfleet logs sweep --index 3 --tail 20",
    "kfleet logs train-x7k2p --attempt 1",
)
async def logs(
    connection: Connection,
    job: JobName,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on until the job ends, even if it moves.")
    ] = False,
    tail: Annotated[
        int, typer.Option("--tail", metavar="N", min=-1, help="Only each pod's last lines.")
    ] = -1,
    container: Annotated[
        str, typer.Option("--container", "-c", metavar="NAME", help="Default: the first container.")
    ] = "",
    attempt: Annotated[
        int | None,
        typer.Option("--attempt", metavar="N", min=1, help="Default: the latest attempt."),
    ] = None,
    index: Annotated[
        int | None, typer.Option("--index", "-i", metavar="N", min=0, help="The pod of this index.")
    ] = None,
    all_pods: Annotated[
        bool, typer.Option("--all-pods", help="Every pod, with its name before each line.")
    ] = False,
    timestamps: Annotated[
        bool, typer.Option("--timestamps", help="Start each line with its time.")
    ] = False,
) -> None:
    """Print a job's logs, from whichever worker runs it or ran it."""
    from kfleet.client.history.lookup import find_live_or_recorded
    from kfleet.client.jobs.addresses import index_addressed
    from kfleet.client.jobs.logs.reader import LogOptions, LogReader
    from kfleet.client.staleness import warning_while_stale

    lines = None if tail < 0 else tail
    async with connection.open() as session:
        found = await find_live_or_recorded(session, job)
        index = index_addressed(job.partition("@")[0], found.job) if index is None else index
        options = LogOptions(container, attempt or 0, index, all_pods, all_pods, lines, timestamps)
        reader = LogReader(session, found, options, write_output)
        if follow and not found.is_gone:
            async with warning_while_stale(session):
                await reader.follow()
        else:
            await reader.read()
