"""`kfleet sacct`."""

import math
import os
import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from kfleet.cli.text import clean
from kfleet.client.batch.arguments import Option, Settings, flag
from kfleet.client.batch.moments import parse_moment
from kfleet.client.batch.options import several
from kfleet.client.batch.values import parse_hosts, parse_states
from kfleet.client.errors import usage_error
from kfleet.slurm.command import Invocation, slurm_app
from kfleet.slurm.formats import Field, FormatColumn, named

if TYPE_CHECKING:
    from kfleet.client.batch.records import Record

_DEFAULT = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode,Worker"
_BRIEF = "JobID,State,ExitCode"
_LONG = (
    "JobID,JobIDRaw,JobName,Partition,MaxRSS,NTasks,AllocCPUS,Elapsed,State,ExitCode,ReqMem,"
    "ReqTRES,AllocTRES,Worker"
)
_MOMENT = partial(parse_moment, past=True)


def _parse_units(text: str) -> str:
    if text.upper() not in tuple("KMGTP"):
        raise ValueError("must be K, M, G, T or P")
    return text.upper()


_OPTIONS = [
    Option("jobs", "j", help="Only these, as in 12,14_3.", aliases=("job",)),
    Option("user", "u", help="Only these users' jobs. Default: yours.", aliases=("uid",)),
    flag("allusers", "a", help="Every user's jobs in the namespace."),
    Option("name", help="Only jobs of these names."),
    Option("partition", "r", help="Only in these queues."),
    Option("states", "s", parse_states, help="Such as F,TO.", aliases=("state",)),
    Option("worker", "M", help="Only on these workers.", aliases=("clusters", "cluster")),
    Option("nodelist", "N", parse_hosts, help="Only on these workers or nodes."),
    Option("account", "A", help="Only with these accounts.", aliases=("accounts",)),
    Option("qos", "q", help="Only with these values of --qos."),
    Option("starttime", "S", _MOMENT, help="Only those that had not ended by then."),
    Option("endtime", "E", _MOMENT, help="Only those submitted by then."),
    Option("format", "o", help="Such as JobID,JobName%30,State.", aliases=("fields",)),
    flag("brief", "b", help="JobID, State and ExitCode."),
    flag("helpformat", "e", help="List the fields."),
    flag("noheader", "n", help="No header."),
    flag("parsable", "p", help="End each field with |."),
    flag("parsable2", "P", help="Separate the fields with |."),
    Option("delimiter", help="In place of |."),
    Option("units", "", _parse_units, help="K, M, G, T or P, for memory."),
    flag("truncate", "T", help="Count only the time from --starttime to --endtime."),
    flag("json", help="Slurm's common fields, as JSON."),
    *several("yaml X/allocations l/long D/duplicates L/allclusters v/verbose"),
    *several("noconvert local federation array expand-patterns whole-hetjob?"),
    *several(
        "g/gid= group= W/wckeys= x/associations= i/nnodes= I/ncpus= k/timelimit-min= "
        "K/timelimit-max= C/constraints= R/reason= F/flags= f/file= c/completion "
        "B/batch-script env-vars",
        refused="jobs cannot be chosen or shown by this; see sacct --help",
    ),
]


async def sacct(invocation: Invocation) -> None:
    """List jobs and tasks with their results and what they used. Deleted jobs are listed too."""
    from kfleet.client.batch.queries import list_results
    from kfleet.client.staleness import warning_if_stale
    from kfleet.slurm import documents
    from kfleet.slurm.fields import job_fields
    from kfleet.slurm.filters import check_names, filter_from

    settings = Settings(invocation.settings)
    units = settings.get("units", "M" if "noconvert" in settings else "")
    fields = job_fields(accounting=True, units=units)
    if "helpformat" in settings:
        print("\n".join(sorted(field.names.split()[0] for field in fields)))
        return
    columns, titles = _columns(settings, fields)
    wanted = filter_from(settings, invocation.words, takes_steps=True)
    if not (wanted.addresses or wanted.references or "allusers" in settings or "user" in settings):
        wanted = replace(wanted, only_mine=True)
    since, until = settings.get("starttime", 0), settings.get("endtime", math.inf)
    if since > until:
        raise usage_error("--starttime is after --endtime")
    async with invocation.connection.open() as session, warning_if_stale(session):
        records = await list_results(session, wanted, since=since, until=until)
        await check_names(session, wanted, records)
    if "truncate" in settings:
        records = [record.within(since, until) for record in records]
    if "array" in settings:
        records = [task for record in records for task in record.each_task()]
    if documents.wants_document(settings):
        items = [documents.job_document(record, accounting=True) for record in records]
        documents.print_items(settings, "jobs", items)
        return
    if not ("format" in settings or "SACCT_FORMAT" in os.environ):
        columns = [column.widened(records) for column in columns]
    rows = [[column.field.read(record) for column in columns] for record in records]
    header: list[list[object]] = [] if "noheader" in settings else [[*titles]]
    if "parsable" in settings or "parsable2" in settings:
        bar = settings.get("delimiter", "|")
        for row in header + rows:
            print(bar.join(map(clean, row)) + ("" if "parsable2" in settings else bar))
        return
    if header:
        rules = ["-" * column.width for column in columns]
        header = [
            [column.fit(title) for column, title in zip(columns, titles, strict=True)],
            [*rules],
        ]
    for row in header + rows:
        print(
            "".join(
                f"{column.fit(value, '+')} " for column, value in zip(columns, row, strict=True)
            )
        )


def _columns(
    settings: Settings, fields: list[Field["Record"]]
) -> tuple[list[FormatColumn["Record"]], list[str]]:
    """Returns the columns with their titles. As in Slurm, a field's name may be abbreviated."""
    presets = [text for name, text in (("brief", _BRIEF), ("long", _LONG)) if name in settings]
    default = os.environ.get("SACCT_FORMAT") or _DEFAULT
    text = ",".join([*presets, *settings.every("format")]) or default
    text = f"{default},{text[1:]}" if text.startswith("+") else text
    known = sorted({name for field in fields for name in field.names.split()}, key=str.lower)
    if text.lower() == "all":
        text = ",".join(sorted(field.names.split()[0] for field in fields))
    columns, titles = [], []
    for entry in re.findall(r"[^,\s]+", text):
        name, _, size = entry.partition("%")
        if not re.fullmatch("(-?[0-9]{1,4})?", size):
            raise usage_error(f'--format: "{size[:20]}" is not a width')
        begun = (title for title in known if name and title.lower().startswith(name.lower()))
        titles.append(next(begun, name))
        field = named(fields, titles[-1])
        width = int(size or field.width)
        columns.append(FormatColumn(field, abs(width), right=width > 0))
    return columns, titles


app = slurm_app(
    sacct, _OPTIONS, "", "kfleet sacct -j 12", "kfleet sacct -nP -s F -o JobID,ExitCode"
)
