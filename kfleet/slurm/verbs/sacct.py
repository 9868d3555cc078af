"""`kfleet sacct`."""

import math
import os
import re
import time
from dataclasses import replace
from datetime import date, datetime

from kfleet.cli.text import clean
from kfleet.client.batch.arguments import Option, Settings, flag
from kfleet.client.batch.values import parse_states
from kfleet.client.errors import usage_error
from kfleet.slurm.command import Invocation, slurm_app
from kfleet.slurm.formats import FormatColumn, named

_DEFAULT = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode,Worker"
_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}


def parse_moment(text: str) -> float:
    """Parses a time in one of the forms that sacct's --starttime and --endtime take."""
    if found := re.fullmatch("now(?:([-+][0-9]{1,9})([a-z]*))?", text.lower()):
        units = [size for name, size in _UNITS.items() if name.startswith(found[2] or "s")]
        if units:
            return time.time() + int(found[1] or 0) * units[0]
    today = date.today().isoformat()
    spelt = (
        today if text in ("today", "midnight") else f"{today}T{text}" if text[2:3] == ":" else text
    )
    try:
        return datetime.fromisoformat(spelt).timestamp()
    except ValueError:
        raise ValueError("must be like 2030-01-31, 2030-01-31T18:00, 18:00 or now-2days") from None


_OPTIONS = [
    Option("jobs", "j", help="Only these, as in 12,14_3.", aliases=("job",)),
    Option("user", "u", help="Only these users' jobs. Default: yours.", aliases=("uid",)),
    flag("allusers", "a", help="Every user's jobs in the namespace."),
    Option("name", help="Only jobs of these names."),
    Option("partition", "r", help="Only in these queues."),
    Option("states", "s", parse_states, help="Such as F,TO.", aliases=("state",)),
    Option("worker", "M", help="Only on these workers.", aliases=("clusters",)),
    Option("starttime", "S", parse_moment, help="Only those that had not ended by then."),
    Option("endtime", "E", parse_moment, help="Only those submitted by then."),
    Option("format", "o", help="Such as JobID,JobName%30,State.", aliases=("fields",)),
    flag("brief", "b", help="JobID, State and ExitCode."),
    flag("helpformat", "e", help="List the fields."),
    flag("noheader", "n", help="No header."),
    flag("parsable", "p", help="End each field with |."),
    flag("parsable2", "P", help="Separate the fields with |."),
    Option("delimiter", help="In place of |."),
    flag("allocations", "X"),
]


async def sacct(invocation: Invocation) -> None:
    """List jobs and tasks with their results, for as long as their Jobs are kept."""
    from kfleet.client.batch.queries import list_results
    from kfleet.client.batch.records import Record
    from kfleet.client.staleness import warning_if_stale
    from kfleet.slurm.fields import job_fields
    from kfleet.slurm.filters import filter_from

    settings, fields = Settings(invocation.settings), job_fields(accounting=True)
    if "helpformat" in settings:
        print("\n".join(sorted(field.names.split()[0] for field in fields)))
        return
    default = "JobID,State,ExitCode" if "brief" in settings else os.environ.get("SACCT_FORMAT")
    columns: list[FormatColumn[Record]] = []
    titles = []
    for entry in filter(
        None, ",".join(settings.every("format") or [default or _DEFAULT]).split(",")
    ):
        name, _, size = entry.strip().partition("%")
        if not re.fullmatch("(-?[0-9]{1,4})?", size):
            raise usage_error(f'--format: "{size[:20]}" is not a width')
        field = named(fields, name)
        width = int(size or field.width)
        columns.append(FormatColumn(field, abs(width), right=width > 0))
        titles += [title for title in field.names.split() if title.lower() == name.lower()]
    wanted = filter_from(settings, invocation.words)
    if not (wanted.addresses or "allusers" in settings or "user" in settings):
        wanted = replace(wanted, only_mine=True)
    since, until = settings.get("starttime", 0), settings.get("endtime", math.inf)
    async with invocation.connection.open() as session, warning_if_stale(session):
        records = await list_results(session, wanted, since=since, until=until)
    if not ("format" in settings or "SACCT_FORMAT" in os.environ):
        columns = [column.widened(records) for column in columns]
    rows = [[column.field.read(record) for column in columns] for record in records]
    header: list[list[object]] = [] if "noheader" in settings else [[*titles]]
    if "parsable" in settings or "parsable2" in settings:
        bar = settings.get("delimiter", "|")
        for row in header + rows:
            print(bar.join(map(clean, row)) + ("" if "parsable2" in settings else bar))
        return
    header += [["-" * column.width for column in columns]] if header else []
    for row in header + rows:
        print(
            "".join(
                f"{column.fit(value, '+')} " for column, value in zip(columns, row, strict=True)
            )
        )


app = slurm_app(
    sacct, _OPTIONS, "", "kfleet sacct -j 12", "kfleet sacct -nP -s F -o JobID,ExitCode"
)
