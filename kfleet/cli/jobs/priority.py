"""`kfleet priority`."""

from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.arguments import JobName
from kfleet.cli.options import Connection, DryRun
from kfleet.cli.output import report

app = new_app()


@command(app, "kfleet priority train-x7k2p urgent", "kfleet priority train-x7k2p -- -10")
async def priority(
    connection: Connection,
    job: JobName,
    value: Annotated[
        str, typer.Argument(metavar="CLASS", help="A WorkloadPriorityClass, or a number.")
    ],
    dry_run: DryRun = False,
) -> None:
    """Change the priority of a job that waits or runs."""
    from kfleet.client.jobs.control import set_priority
    from kfleet.client.jobs.lookup import find_job

    async with connection.open() as session:
        found = await find_job(session, job)
        changed = await set_priority(session, found, value, dry_run=dry_run)
        report(changed, f"has priority {value}", dry_run=dry_run)
