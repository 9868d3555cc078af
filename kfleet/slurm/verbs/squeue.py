"""`kfleet squeue`."""

import os
from dataclasses import replace

from kfleet.cli.text import note
from kfleet.client.batch.arguments import Option, Settings, flag
from kfleet.client.batch.options import several
from kfleet.client.batch.script import from_environment
from kfleet.client.batch.values import parse_count, parse_hosts, parse_states
from kfleet.slurm import formats
from kfleet.slurm.command import Invocation, repeating, slurm_app

_DEFAULT = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %.10B %R"
_LONG = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %.10B %R"
_START = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"
_ESTIMATED = ("S", "Y")
_OPTIONS = [
    Option("jobs", "j", help="Only these, as in 12,14_3.", aliases=("job",)),
    Option("user", "u", help="Only these users' jobs.", aliases=("users",), variable="USERS"),
    flag("me", help="Only yours."),
    Option("name", "n", help="Only jobs of these names."),
    Option("partition", "p", help="Only in these queues.", variable="PARTITION"),
    Option("states", "t", parse_states, help="Such as PD,R, or all.", variable="STATES"),
    Option("worker", "M", help="Only on these workers.", aliases=("clusters", "cluster")),
    Option(
        "nodelist", "w", parse_hosts, help="Only on these workers or nodes.", aliases=("nodes",)
    ),
    Option("account", "A", help="Only with these accounts.", aliases=("accounts",)),
    Option("qos", "q", help="Only with these values of --qos."),
    flag("array", "r", help="A line for each task."),
    flag("long", "l", help="More columns."),
    flag("start", help="Waiting jobs, with their estimated start and worker."),
    flag("noheader", "h", help="No header."),
    Option("format", "o", help='Such as "%.18i %j %T".'),
    Option("Format", "O", help="Such as JobID,Name:30,State."),
    Option("sort", "S", help="Letters of --format, as in P,-i.", variable="SORT"),
    Option("iterate", "i", parse_count, help="Again after this many seconds."),
    flag("json", help="Slurm's common fields, as JSON."),
    *several("yaml a/all v/verbose hide local sibling federation noconvert array-unique"),
    *several("P/priority only-job-state"),
    *several("s/steps?", refused="only jobs and tasks are on record"),
    *several("R/reservation= L/licenses=", refused="kfleet has no such feature"),
]


@repeating
async def squeue(invocation: Invocation) -> None:
    """List waiting and running jobs in Slurm's columns, with the worker."""
    from kfleet.client.batch.queries import add_estimates, list_queued
    from kfleet.client.staleness import warning_if_stale
    from kfleet.slurm import documents
    from kfleet.slurm.fields import job_fields
    from kfleet.slurm.filters import check_names, filter_from

    given = {setting.option.name for setting in invocation.settings}
    unset = [option for option in _OPTIONS if option.name not in given]
    settings = Settings([*from_environment(unset, "SQUEUE_", os.environ), *invocation.settings])
    fields = job_fields(accounting=False, units="M" if "noconvert" in settings else "")
    default = _LONG if "long" in settings else os.environ.get("SQUEUE_FORMAT", _DEFAULT)
    default = _START if "start" in settings else default
    if "Format" in settings:
        parts = formats.parse_names(fields, settings.get("Format"))
    else:
        parts = formats.parse_letters(fields, settings.get("format", default))
    wanted = filter_from(settings, invocation.words)
    if "start" in settings and wanted.states is None:
        wanted = replace(wanted, states={"PENDING"})
    order = settings.get("sort", "S" if "start" in settings else "")
    letters = {part.field.letter for part in parts if not isinstance(part, str)}
    letters |= set(order)
    async with invocation.connection.open() as session, warning_if_stale(session):
        records = await list_queued(session, wanted)
        await check_names(session, wanted, records)
        if not letters.isdisjoint(_ESTIMATED):
            records, problem = await add_estimates(session, records)
            if problem and "start" in settings:
                note(f"squeue: starts cannot be estimated: {problem}")
    if "array" in settings:
        records = [task for record in records for task in record.each_task()]
    formats.sort_by_letters(fields, records, order)
    if documents.wants_document(settings):
        items = [documents.job_document(record, accounting=False) for record in records]
        documents.print_items(settings, "jobs", items)
        return
    if default in (_DEFAULT, _LONG, _START) and not ("format" in settings or "Format" in settings):
        parts = [part if isinstance(part, str) else part.widened(records) for part in parts]
    if any(not record.number for record in records):
        # An id that is a name must not be cut, or it could be taken for another job's.
        parts = [
            part.fitted(records)
            if not isinstance(part, str) and part.width and part.field.letter in "iA"
            else part
            for part in parts
        ]
    for line in formats.lines(parts, records, header="noheader" not in settings):
        print(line)


app = slurm_app(squeue, _OPTIONS, "", "kfleet squeue --me", 'kfleet squeue -h -j 12 -o "%T %B"')
