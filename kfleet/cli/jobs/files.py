"""`kfleet upload` and `kfleet files`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, Output
from kfleet.cli.output import Column, Printer
from kfleet.cli.text import note, say
from kfleet.client.formatting import format_age

if TYPE_CHECKING:
    from kfleet.client.files.stored import Kept

upload_app = new_app()
app = new_app("List and delete what a namespace keeps in the archive.", "kfleet files list")


@command(upload_app, "kfleet upload .", "kfleet upload . --dry-run")
async def upload(
    connection: Connection,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder to send.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would be sent, and send nothing.")
    ] = False,
) -> None:
    """Upload a folder, and print the ID for a manifest's annotation kfleet.io/upload."""
    from dispatcher.api.trees import FOLDER
    from kfleet.client.files.upload import upload

    async with connection.open() as session:
        uploaded = await upload(session, folder, dry_run=dry_run)
    if not dry_run:
        say(uploaded.id)
        return
    for entry in uploaded.tree.entries:
        if entry.type != FOLDER:
            say(entry.path)


@command(app, "kfleet files list", name="list")
async def list_(connection: Connection, output: Output = None) -> None:
    """List the uploads and the jobs' outputs, largest first, and show the quota."""
    from dispatcher.api.formats.sizes import format_size
    from kfleet.client.files.stored import list_kept

    async with connection.open() as session:
        allowance, kept = await list_kept(session)
    columns: list[Column[Kept]] = [
        Column("JOB", lambda item: item.job or "(upload)"),
        Column("FILES", lambda item: item.files),
        Column("SIZE", lambda item: format_size(item.size)),
        Column("AGE", lambda item: format_age(time.time() - item.stored)),
        Column("ID", lambda item: item.id),
    ]
    Printer(
        output, columns, to_json=lambda item: item.to_json(), to_name=lambda item: str(item.id)
    ).print_list(kept)
    note(
        f"Namespace {session.namespace} uses {format_size(allowance.used)} of "
        f"{format_size(allowance.quota)}, with its logs. "
        f"Files are kept for {format_age(allowance.retention)} after their job has ended."
    )


@command(app, "kfleet files delete fit")
async def delete(
    connection: Connection,
    names: Annotated[
        list[str], typer.Argument(metavar="NAME", help="Jobs, or IDs from kfleet files list.")
    ],
) -> None:
    """Delete uploads, or the outputs, checkpoints and logs of jobs that have ended."""
    from kfleet.client.files.stored import delete_kept

    async with connection.open() as session:
        for name in names:
            await delete_kept(session, name)
            say(f"{name} deleted from the archive")
