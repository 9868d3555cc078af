"""`kfleet tasks`."""

import time
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from dispatcher.api.formats.times import format_time
from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.arguments import JobName
from kfleet.cli.options import Connection, Format
from kfleet.cli.output import Column, Printer
from kfleet.cli.spreadsheets import print_rows
from kfleet.cli.text import Colour, clean
from kfleet.client.formatting import format_age

if TYPE_CHECKING:
    from kfleet.client.tasks import Task

app = new_app()

_COLOURS: dict[str, Colour] = {
    "Running": "cyan",
    "Succeeded": "green",
    "Failed": "red",
    "WorkerLost": "yellow",
}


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
    from kfleet.client.history.lookup import find_live_or_recorded
    from kfleet.client.jobs.addresses import indexes_addressed
    from kfleet.client.jobs.progress import TaskState
    from kfleet.client.staleness import warning_if_stale
    from kfleet.client.tasks import Task, list_tasks

    async with connection.open() as session, warning_if_stale(session):
        found = await find_live_or_recorded(session, job)
        indexes = None if job == found.name else indexes_addressed(job.partition("@")[0], found.job)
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
        Column(
            "STARTED",
            lambda task: task.started and time.strftime("%FT%T", time.localtime(task.started)),
        ),
        Column(
            "ELAPSED",
            lambda task: task.started and format_age((task.ended or time.time()) - task.started),
        ),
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
    header = ["task", "state", "worker", "exit_code", "reason", "started", "ended"]
    rows = [[*header, *(f"values.{name}" if name in header else name for name in names)]]
    for task in listed:
        code = "" if task.exit_code is None else str(task.exit_code)
        rows.append([str(task.id), task.state, task.worker, code, task.reason])
        rows[-1] += [format_time(at) if at else "" for at in (task.started, task.ended)]
        rows[-1] += [task.values.get(name, "") for name in names]
    print_rows(rows)
