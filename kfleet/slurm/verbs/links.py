"""`kfleet slurm-links`."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.text import note, say
from kfleet.client.errors import KfleetError

app = new_app()

NAMES = ("sacct", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun")
_TARGET = ".kfleet-slurm"


@command(app, "kfleet slurm-links ~/.local/bin")
def slurm_links(folder: Annotated[Path, typer.Argument(help="It is made if missing.")]) -> None:
    """Install sbatch, squeue and the others under Slurm's own names."""
    links = [folder / name for name in NAMES]
    for link in links:
        ours = link.is_symlink() and link.readlink() == Path(_TARGET)
        if os.path.lexists(link) and not ours:
            raise KfleetError(f"{link} exists", "Remove it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    # With -P, a kfleet folder in the working directory is not taken for the package.
    python = f"{shlex.quote(sys.executable)} -P -m kfleet"
    (folder / _TARGET).write_text(f'#!/bin/sh\nexec {python} "${{0##*/}}" "$@"\n')
    (folder / _TARGET).chmod(0o755)
    for link in links:
        if not link.is_symlink():
            link.symlink_to(_TARGET)
    say(f"Linked {', '.join(NAMES)} in {folder}")
    if folder.resolve() not in (Path(entry).resolve() for entry in os.get_exec_path()):
        note(f"Add it to your PATH: export PATH={shlex.quote(str(folder.resolve()))}:$PATH")
