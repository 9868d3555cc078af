"""The arguments with which verbs name jobs. Shell completion recognises them by their metavar."""

from typing import Annotated

import typer

JobName = Annotated[str, typer.Argument(metavar="JOB", help="A job's name, or KIND/NAME.")]
JobNames = Annotated[
    list[str] | None, typer.Argument(metavar="JOB", help="Jobs' names, or KIND/NAME.")
]
