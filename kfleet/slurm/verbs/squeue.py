"""`kfleet squeue`."""

import os
from dataclasses import replace

from kfleet.cli.text import note
from kfleet.client.batch.arguments import Option, Settings, flag
from kfleet.client.batch.values import parse_states
from kfleet.client.errors import usage_error
from kfleet.client.formatting import natural
from kfleet.slurm import formats
from kfleet.slurm.command import Invocation, slurm_app

_DEFAULT = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %.10B %R"
_LONG = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %.10B %R"
_START = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"
_ESTIMATED = ("S", "Y")
_OPTIONS = [
    Option("jobs", "j", help="Only these, as in 12,14_3.", aliases=("job",)),
    Option("user", "u", help="Only these users' jobs.", aliases=("users",)),
    flag("me", help="Only yours."),
    Option("name", "n", help="Only jobs of these names."),
    Option("partition", "p", help="Only in these queues."),
    Option("states", "t", parse_states, help="Such as PD,R, or all."),
    Option("worker", "M", help="Only on these workers.", aliases=("clusters",)),
    flag("array", "r", help="A line for each task."),
    flag("long", "l", help="More columns."),
    flag("start", help="Waiting jobs, with their estimated start and worker."),
    flag("noheader", "h", help="No header."),
    Option("format", "o", help='Such as "%.18i %j %T".'),
    Option("Format", "O", help="Such as JobID,Name:30,State."),
    Option("sort", "S", help="Letters of --format, as in P,-i."),
    flag("all", "a"),
]


async def squeue(invocation: Invocation) -> None:
    """List waiting and running jobs in Slurm's columns, with the worker."""
    from kfleet.client.batch.queries import add_estimates, list_queued
    from kfleet.client.staleness import warning_if_stale
    from kfleet.slurm.fields import job_fields
    from kfleet.slurm.filters import filter_from

    settings, fields = Settings(invocation.settings), job_fields(accounting=False)
    default = _LONG if "long" in settings else os.environ.get("SQUEUE_FORMAT", _DEFAULT)
    default = _START if "start" in settings else default
    if "Format" in settings:
        parts = formats.parse_names(fields, settings.get("Format"))
    else:
        parts = formats.parse_letters(fields, settings.get("format", default))
    wanted = filter_from(settings, invocation.words)
    if "start" in settings and wanted.states is None:
        wanted = replace(wanted, states={"PENDING"})
    order = settings.get("sort", "S" if "start" in settings else None)
    sort_keys = [] if order is None else order.split(",")
    letters = {part.field.letter for part in parts if not isinstance(part, str)}
    letters |= {key.lstrip("+-") for key in sort_keys}
    async with invocation.connection.open() as session, warning_if_stale(session):
        records = await list_queued(session, wanted)
        if not letters.isdisjoint(_ESTIMATED):
            records, problem = await add_estimates(session, records)
            if problem and "start" in settings:
                note(f"squeue: starts cannot be estimated: {problem}")
    if "array" in settings:
        records = [task for record in records for task in record.each_task()]
    for key in reversed(sort_keys):
        column, *rest = formats.parse_letters(fields, f"%{key.lstrip('+-')}")
        if rest or isinstance(column, str):
            raise usage_error(f'--sort takes letters of --format, not "{key}"')
        read = column.field.read
        records.sort(key=lambda record: natural(read(record)), reverse=key.startswith("-"))
    if default in (_DEFAULT, _LONG, _START) and not ("format" in settings or "Format" in settings):
        parts = [part if isinstance(part, str) else part.widened(records) for part in parts]
    for line in formats.lines(parts, records, header="noheader" not in settings):
        print(line)


app = slurm_app(squeue, _OPTIONS, "", "kfleet squeue --me", 'kfleet squeue -h -j 12 -o "%T %B"')
