"""`kfleet resubmit`."""

from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection
from kfleet.cli.text import note, say

app = new_app()


@command(app, "kfleet resubmit 12", "kfleet resubmit '12_[3,7]'")
async def resubmit(
    connection: Connection,
    reference: Annotated[str, typer.Argument(metavar="JOB", help="Its number or its name.")],
    parsable: Annotated[bool, typer.Option("--parsable", help="Print only the number.")] = False,
) -> None:
    """Run the failed tasks of an array or a sweep again, as a new job."""
    from dispatcher.api.formats.indexes import format_indexes
    from dispatcher.integrations.tasks import number_of, task_ids
    from kfleet.client.batch.control import resubmit_failed_tasks

    async with connection.open() as session:
        again = await resubmit_failed_tasks(session, reference)
    note(f"Tasks: {format_indexes(task_ids(again))[:1000]}")
    say(number_of(again) if parsable else f"Submitted batch job {number_of(again)}")
