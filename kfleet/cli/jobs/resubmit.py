"""`kfleet resubmit`."""

from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection
from kfleet.cli.text import note, say
from kfleet.client.errors import KfleetError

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
    from kfleet.client.batch.control import draft_again, unsuccessful_indexes
    from kfleet.client.jobs.addresses import is_address, parse_addresses
    from kfleet.client.jobs.lookup import find_job
    from kfleet.client.submit.numbering import submit_draft

    async with connection.open() as session:
        job = (await find_job(session, reference)).job
        if not task_ids(job):
            raise KfleetError(f"job {reference} is no array or sweep", "Submit it again.")
        indexes = unsuccessful_indexes(job)
        if is_address(reference):
            indexes = sorted(set(indexes) & set(parse_addresses(reference)[0].indexes_in(job)))
        if not indexes:
            raise KfleetError(f"no task of job {reference} has failed")
        again = await submit_draft(session, await draft_again(session, job, indexes))
    note(f"Tasks: {format_indexes(task_ids(again))[:1000]}")
    say(number_of(again) if parsable else f"Submitted batch job {number_of(again)}")
