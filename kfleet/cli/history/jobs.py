"""`kfleet history`."""

import time
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.history.flags import Whose
from kfleet.cli.options import AllNamespaces, Connection, Output, Selector
from kfleet.cli.output import Column, Printer
from kfleet.cli.text import Colour, note
from kfleet.client.formatting import format_age

if TYPE_CHECKING:
    from dispatcher.api.reports.records import JobRecord

app = new_app()

_COLOURS: dict[str, Colour] = {
    "Running": "cyan",
    "Succeeded": "green",
    "Failed": "red",
    "Deactivated": "red",
}


@command(
    app,
    "kfleet history --mine",
    "kfleet history --since 7d --state failed",
    "kfleet history 'train-*' -A -l project=vision -o json",
)
async def history(
    connection: Connection,
    whose: Whose,
    name: Annotated[
        str, typer.Argument(metavar="[NAME]", help="Only jobs of this name, where * is any text.")
    ] = "",
    since: Annotated[
        str,
        typer.Option(
            metavar="TIME", help="Only those that had not ended by 2030-01-31, or 7d ago."
        ),
    ] = "",
    until: Annotated[
        str, typer.Option(metavar="TIME", help="Only those submitted before then.")
    ] = "",
    state: Annotated[
        list[str] | None, typer.Option(metavar="STATES", help="Such as failed,cancelled.")
    ] = None,
    limit: Annotated[
        int, typer.Option(metavar="N", min=0, help="The latest N jobs, 100 by default. 0 is all.")
    ] = 100,
    all_namespaces: AllNamespaces = False,
    selector: Selector = "",
    output: Output = None,
) -> None:
    """List past and present jobs, the latest last. Deleted jobs are listed too."""
    from kfleet.client.history import filters
    from kfleet.client.history.records import RecordFilter, list_records

    now = time.time()
    period = (
        filters.parse_moment("--since", since, now),
        filters.parse_moment("--until", until, now),
    )
    states = filters.parse_states(state)
    async with connection.open() as session:
        wanted = RecordFilter(
            *period,
            states=states,
            users=await whose.users(session),
            queues=filters.split(whose.queue),
            workers=filters.split(whose.worker),
            name=name,
            selector=selector,
        )
        namespace = session.scope(all_namespaces)
        found = await list_records(session, namespace, wanted, limit + 1 if limit else None)
    if 0 < limit < len(found):
        note(f"These are the latest {limit} jobs. For more, raise --limit.")
    printer = Printer(
        output,
        _columns(now, all_namespaces),
        to_json=lambda job: job.to_json(),
        to_name=lambda job: job.reference,
    )
    where = f'namespace "{namespace}"' if namespace else "any namespace that you may see"
    jobs = [recorded.job for recorded in reversed(found[: limit or None])]
    printer.print_list(jobs, if_empty=f"The history has no such jobs in {where}.")


def _columns(now: float, all_namespaces: bool) -> "list[Column[JobRecord]]":
    from dispatcher.api.reports.records import gpus_in
    from kfleet.client.history.explain import format_bytes

    def moment(seconds: float | None) -> str:
        return "" if seconds is None else datetime.fromtimestamp(seconds).strftime("%Y-%m-%dT%H:%M")

    def elapsed(job: "JobRecord") -> str:
        return "" if job.started is None else format_age((job.ended or now) - job.started)

    columns: list[Column[JobRecord]] = [
        Column("NAMESPACE", lambda job: job.namespace),
        Column("JOB", lambda job: job.reference),
        Column("STATE", lambda job: job.state, colour=lambda job: _COLOURS.get(job.state)),
        Column("USER", lambda job: job.user),
        Column("QUEUE", lambda job: job.queue),
        Column("WORKER", lambda job: job.worker),
        Column("SUBMITTED", lambda job: moment(job.submitted)),
        Column("ELAPSED", elapsed),
        Column("ENDED", lambda job: moment(job.ended), wide=True),
        Column("KIND", lambda job: job.kind, wide=True),
        Column("NUMBER", lambda job: job.number, wide=True),
        Column("ATTEMPTS", lambda job: job.attempts, wide=True),
        Column(
            "EXIT-CODE", lambda job: job.exit_code if job.state == "Failed" else None, wide=True
        ),
        Column("CPUS", lambda job: f"{job.requests.get('cpu', 0):g}", wide=True),
        Column("GPUS", lambda job: f"{gpus_in(job.requests):g}", wide=True),
        Column(
            "PEAK-MEMORY", lambda job: job.peak_memory and format_bytes(job.peak_memory), wide=True
        ),
        Column("COST", lambda job: f"{job.cost:.2f}" if job.cost > 0 else None, wide=True),
    ]
    return columns if all_namespaces else columns[1:]
