"""The option that `kfleet sandbox up` and `kfleet demo` share."""

from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from kfleet.sandbox.programs import FOLDER_VARIABLE, PROGRAMS

ProgramsOption: TypeAlias = Annotated[
    Path | None,
    typer.Option(
        "--programs",
        metavar="FOLDER",
        help=f"Take {', '.join(PROGRAMS)} from here, and fetch nothing. Also ${FOLDER_VARIABLE}.",
    ),
]
