"""`kfleet download`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.arguments import JobName
from kfleet.cli.options import Connection, Output
from kfleet.cli.output import Column, Printer
from kfleet.cli.text import note
from kfleet.client.errors import Exit, KfleetError, usage_error
from kfleet.client.formatting import counted, some_of

if TYPE_CHECKING:
    from dispatcher.api.trees import Entry
    from kfleet.cli.options import Format
    from kfleet.client.files.download import Downloaded, TaskFiles
    from kfleet.client.jobs.summary import Summary
    from kfleet.client.session import Session

app = new_app()


@command(
    app,
    "kfleet download fit ./fit",
    "kfleet download sweep-7 --task 0-9 --only '*.csv'",
    "kfleet download fit --list",
)
async def download(
    connection: Connection,
    job: JobName,
    folder: Annotated[
        Path | None, typer.Argument(metavar="FOLDER", help="Default: one named after the job.")
    ] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option("--task", metavar="TASKS", help="Only these tasks, as in 3 or 0-9,20."),
    ] = None,
    patterns: Annotated[
        list[str] | None,
        typer.Option("--only", metavar="PATTERN", help="Only what matches, as in .gitignore."),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the files instead.")] = False,
    checkpoint: Annotated[
        bool, typer.Option("--checkpoint", help="Its last checkpoint, in place of its outputs.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace local files that differ.")
    ] = False,
    output: Output = None,
) -> int:
    """Download a job's outputs, from whichever worker it ran on."""
    from dispatcher.api.reports.archive import CHECKPOINT, OUTPUTS
    from kfleet.client.files import download as client
    from kfleet.client.files.finding import explaining_absence, find_stored_job, parse_tasks

    if output and not listing:
        raise usage_error("-o is for --list", "Name the folder after the job, with no flag.")
    role, only, chosen = (
        CHECKPOINT if checkpoint else OUTPUTS,
        patterns or (),
        parse_tasks(tasks or ()),
    )
    async with connection.open() as session:
        found, addressed = await find_stored_job(session, job)
        chosen |= addressed
        with explaining_absence(found, role):
            if listing:
                listed = await client.list_stored(
                    session, found, tasks=chosen, patterns=only, role=role
                )
                _print_files(listed, output)
                return 0
            folder = folder or Path(found.name)
            result = await client.download(
                session, found, folder, tasks=chosen, patterns=only, role=role, overwrite=overwrite
            )
    return _report(result, folder, "" if overwrite else "Add --overwrite to replace them.")


async def download_results(session: "Session", jobs: Sequence["Summary"], folder: Path) -> int:
    """For `submit --download`. Each of several jobs gets a folder of its own."""
    from kfleet.client.files.download import download

    exit_code = 0
    for job in jobs:
        own = folder / job.name if len(jobs) > 1 else folder
        try:
            result = await download(session, job, own)
        except KfleetError as error:
            note(f"Cannot download the outputs: {error}")
            exit_code = exit_code or error.exit_code
        else:
            next_step = f"To replace them: {job.hint('download', str(own), '--overwrite')}"
            exit_code = _report(result, own, next_step) or exit_code
    return exit_code


def _report(result: "Downloaded", folder: Path, next_step: str) -> int:
    already = f"; {len(result.unchanged):,} had not changed" if result.unchanged else ""
    note(f"Downloaded {counted(len(result.written), 'file')} to {folder}{already}.")
    if result.spared:
        note(f"Not written, as something else is there: {some_of(result.spared)}. {next_step}")
    return Exit.FAILED if result.spared else 0


def _print_files(listed: Sequence["TaskFiles"], output: "Format | None") -> None:
    from dispatcher.api.formats.sizes import format_size
    from dispatcher.api.trees import FOLDER

    columns: list[Column[Entry]] = [
        Column("SIZE", lambda entry: format_size(entry.size)),
        Column("MODE", lambda entry: f"{entry.mode:o}", wide=True),
        Column("PATH", lambda entry: entry.path + (entry.target and f" -> {entry.target}")),
    ]
    fields = ("path", "size", "mode", "target")
    Printer(
        output,
        columns,
        to_json=lambda entry: {field: getattr(entry, field) for field in fields},
        to_name=lambda entry: str(entry.path),
    ).print_list(
        [entry for files in listed for entry in files.placed() if entry.type != FOLDER],
        if_empty="It has no files.",
    )
