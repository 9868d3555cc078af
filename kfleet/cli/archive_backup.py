"""`kfleet archive-backup`."""

import os
import sys
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.text import note
from kfleet.client.errors import KfleetError, usage_error

app = new_app()

Folder = Annotated[Path, typer.Option(metavar="DIR", help="The archive's own --folder.")]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The archive's configuration file.")
]


@command(
    app,
    "kfleet archive-backup --folder /var/lib/kfleet archive.tar",
    "kfleet archive-backup --folder /var/lib/kfleet --restore - < archive.tar",
)
async def archive_backup(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A new tar file, or - for a pipe.")],
    folder: Folder,
    config: Config = None,
    restore: Annotated[bool, typer.Option("--restore", help="Read the file back.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Restore even if newer records would be lost.")
    ] = False,
) -> None:
    """Save an archive's history, files and logs to one file, or restore them. Run it beside it."""
    if find_spec("sqlalchemy") is None:
        raise KfleetError("this needs the archive's libraries", "pip install 'kfleet[archive]'")
    from dispatcher.server.errors import FatalError
    from dispatcher.server.main import load_configuration
    from manager.archive import backup
    from manager.archive.store import open_backend

    pipe = sys.stdin.buffer if restore else sys.stdout.buffer
    if file == "-" and pipe.isatty():
        raise usage_error("- stands for a pipe, and this is a terminal", "Name a file.")
    if not (restore or folder.is_dir()):
        raise usage_error(f"there is no folder {folder}", "Give the archive's own --folder.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        store = open_backend(load_configuration(config)[0].kfleet.archive, folder)
        with nullcontext(pipe) if file == "-" else _open(Path(file), restore) as tar:
            if restore:
                done = await backup.restore(folder, store, tar, force=force)
            else:
                done = await backup.back_up(folder, store, tar)
    except OSError as error:
        raise KfleetError(f"cannot use {error.filename or file}: {error.strerror}") from None
    except FatalError as error:
        raise KfleetError(str(error)) from None
    note(f"{'Restored' if restore else 'Saved'} {done.jobs} jobs and {done.objects} objects.")
    if restore:
        note("If the archive is running, restart it now.")


def _open(file: Path, to_read: bool) -> IO[bytes]:
    """A new file is for its owner alone, as it holds every team's files."""
    if to_read:
        return file.open("rb")
    return os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
