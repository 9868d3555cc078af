"""`kfleet tasks`."""

import csv
import re
import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.arguments import JobName
from kfleet.cli.options import Connection, Format
from kfleet.cli.output import Column, Printer
from kfleet.cli.text import Colour, clean

if TYPE_CHECKING:
    from kfleet.client.tasks import Task

app = new_app()

_COLOURS: dict[str, Colour] = {
    "Running": "cyan",
    "Succeeded": "green",
    "Failed": "red",
    "WorkerLost": "yellow",
}
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# Where a spreadsheet splits at semicolons or tabs, what follows one starts a cell too.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@\uff0b\uff0d\uff1d\uff20])""")


class TaskFormat(StrEnum):
    JSON = "json"
    YAML = "yaml"
    CSV = "csv"


@command(app, "kfleet tasks sweep-12", "kfleet tasks 12 --failed", "kfleet tasks 12 -o csv")
async def tasks(
    connection: Connection,
    job: JobName,
    failed: Annotated[bool, typer.Option("--failed", help="Only those that failed.")] = False,
    output: Annotated[
        TaskFormat | None,
        typer.Option("--output", "-o", metavar="FORMAT", help="json, yaml or csv."),
    ] = None,
) -> None:
    """List a sweep's or an array's tasks, with their values, workers, states and exit codes."""
    from kfleet.client.jobs.addresses import indexes_addressed
    from kfleet.client.jobs.lookup import find_job
    from kfleet.client.jobs.progress import TaskState
    from kfleet.client.staleness import warning_if_stale
    from kfleet.client.tasks import Task, list_tasks

    async with connection.open() as session, warning_if_stale(session):
        found = await find_job(session, job)
        indexes = None if job == found.name else indexes_addressed(job, found.job)
        listed = await list_tasks(session, found, indexes)
    names = list(listed[0].values) if listed else []
    shown = [task for task in listed if task.state is TaskState.FAILED or not failed]
    if output is TaskFormat.CSV:
        print_csv(shown, names)
        return
    columns: list[Column[Task]] = [
        Column("TASK", lambda task: task.id),
        Column("STATE", lambda task: task.state, colour=lambda task: _COLOURS.get(task.state)),
        Column("WORKER", lambda task: task.worker),
        Column("EXIT", _describe_exit),
        *map(_value_column, names),
    ]
    printer = Printer(Format(output.value) if output else None, columns, to_json=Task.to_json)
    printer.print_list(shown, if_empty=f"No task of job {found.name} has failed.")


def _describe_exit(task: "Task") -> str:
    code = "" if task.exit_code is None else str(task.exit_code)
    return f"{code}({task.reason})" if code and task.reason else code or task.reason


def _value_column(name: str) -> Column["Task"]:
    return Column(clean(name), lambda task: task.values.get(name))


def print_csv(listed: Sequence["Task"], names: Sequence[str]) -> None:
    """Prints UTF-8 with a header. A variable that has a fixed column's name gets a prefix."""
    header = ["task", "state", "worker", "exit_code", "reason"]
    rows = [[*header, *(f"values.{name}" if name in header else name for name in names)]]
    for task in listed:
        code = "" if task.exit_code is None else str(task.exit_code)
        rows.append([str(task.id), task.state, task.worker, code, task.reason])
        rows[-1] += [task.values.get(name, "") for name in names]
    as_shown = clean if sys.stdout.isatty() else str
    lines = _Lines()
    csv.writer(lines).writerows([as_text(as_shown(cell)) for cell in row] for row in rows)
    text = "".join(lines)
    # Without a byte-order mark, Excel reads any other than ASCII in a legacy encoding.
    sys.stdout.buffer.write(text.encode("ascii" if text.isascii() else "utf-8-sig"))
    sys.stdout.buffer.flush()


class _Lines(list[str]):
    def write(self, line: str) -> None:
        self.append(line.removesuffix("\r\n") + "\n")


def as_text(cell: str) -> str:
    """Puts an apostrophe before whatever a spreadsheet would run as a formula. Numbers stay."""
    return cell if _NUMBER.fullmatch(cell) else _FORMULA.sub("'", cell)
