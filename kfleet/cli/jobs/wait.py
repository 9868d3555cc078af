"""`kfleet wait`."""

from typing import Annotated

import typer

from dispatcher.api.formats.times import parse_duration
from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.arguments import JobNames
from kfleet.cli.options import Connection, Selector
from kfleet.client.errors import Exit, KfleetError, usage_error
from kfleet.client.hints import hint

app = new_app()


@command(app, "kfleet wait train-x7k2p --timeout 2h", "kfleet wait -l sweep=lr")
async def wait(
    connection: Connection,
    jobs: JobNames = None,
    selector: Selector = "",
    running: Annotated[
        bool, typer.Option("--running", help="Wait only until the jobs are running.")
    ] = False,
    timeout: Annotated[
        str,
        typer.Option(
            "--timeout", metavar="DURATION", help="Give up after this long, with exit code 124."
        ),
    ] = "",
) -> int:
    """Wait for jobs to end, and exit with their result."""
    import asyncio

    from kfleet.cli.jobs.results import report_results
    from kfleet.client.jobs.lookup import find_jobs
    from kfleet.client.staleness import warning_while_stale

    try:
        seconds = parse_duration(timeout) if timeout else None
    except ValueError as error:
        raise usage_error(f"--timeout {error}") from None
    async with connection.open() as session:
        found = await find_jobs(session, jobs or (), selector)
        try:
            async with asyncio.timeout(seconds), warning_while_stale(session):
                return await report_results(session, found, running=running)
        except TimeoutError:
            cause = f"gave up waiting after {timeout}"
            next_step = f"Nothing was stopped; see {hint('list', namespace=session.namespace)}"
            raise KfleetError(cause, next_step, Exit.TIMEOUT) from None
