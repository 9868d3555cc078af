"""`kfleet sbatch`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from kfleet.cli.text import note, say
from kfleet.client.batch.arguments import Settings
from kfleet.client.batch.layout import lay_out
from kfleet.client.batch.options import SBATCH
from kfleet.client.batch.script import (
    MAX_SCRIPT_BYTES,
    Script,
    directives,
    from_environment,
    load_script,
    merge,
    read_script,
)
from kfleet.client.errors import KfleetError, usage_error
from kfleet.slurm.command import Invocation, slurm_app

if TYPE_CHECKING:
    from dispatcher.api.types import Job
    from kfleet.client.session import Session


def _read(invocation: Invocation) -> tuple[Script, Settings]:
    wrapped = [given.text for given in invocation.settings if given.option.name == "wrap"]
    if wrapped and invocation.words:
        raise usage_error("--wrap takes the place of a script and its arguments")
    if wrapped:
        script, lines = load_script("wrap", os.fsencode(f"#!/bin/sh\n{wrapped[-1]}\n")), []
    else:
        if invocation.words:
            script = read_script(invocation.words[0])
        else:
            script = load_script("sbatch", sys.stdin.buffer.read(MAX_SCRIPT_BYTES + 1))
        lines = directives(script)
    variables = from_environment(SBATCH, "SBATCH_", os.environ)
    return script, merge(lines, variables, invocation.settings)


async def sbatch(invocation: Invocation) -> int:
    """Queue a Slurm batch script. Without one, it is read from standard input."""
    script, settings = _read(invocation)
    layout = lay_out(settings)

    from dispatcher.integrations.tasks import number_of
    from kfleet.client.batch.manifest import BatchRequest
    from kfleet.client.batch.records import wait_for_exit_code
    from kfleet.client.batch.submit import submit_request
    from kfleet.client.jobs.summary import summarize
    from kfleet.client.staleness import warning_while_stale

    request = BatchRequest(
        script, invocation.words[1:], settings, layout, os.environ, str(Path.cwd())
    )
    async with invocation.connection.open() as session:
        folders: list[Path] = []
        job = await submit_request(session, request, _warn, folders.append)
        if "test-only" in settings:
            from kfleet.slurm.trial import describe_trial

            note(f"sbatch: {await describe_trial(session, job)}")
            return 0
        say(number_of(job) if "parsable" in settings else f"Submitted batch job {number_of(job)}")
        if "wait" not in settings:
            return 0
        async with warning_while_stale(session):
            exit_code = await wait_for_exit_code(session, summarize(job, None))
        for folder in folders:
            is_back = await _put_back(session, job, folder)
            exit_code = exit_code or int(not is_back)
        return exit_code


async def _put_back(session: "Session", job: "Job", folder: Path) -> bool:
    """Returns whether the job's results could be read. Sparing a local file is no failure."""
    from dispatcher.kube.errors import ApiError
    from kfleet.client.batch.files import put_back
    from kfleet.client.formatting import some_of
    from kfleet.client.jobs.summary import summarize

    elsewhere = summarize(job, None).hint("download")
    try:
        spared = (await put_back(session, job, folder)).spared
    except (KfleetError, ApiError) as error:
        note(f"sbatch: the job's files were not put back: {error}. To try again: {elsewhere}")
        return False
    if spared:
        _warn(
            f"these were not put back, as they have changed here or differ between tasks: "
            f"{some_of(spared)}. To get the job's own: {elsewhere}"
        )
    return True


def _warn(text: str) -> None:
    note(f"sbatch: warning: {text}")


app = slurm_app(
    sbatch,
    SBATCH,
    "[SCRIPT [ARGUMENTS...]]",
    "kfleet sbatch --profile pytorch train.sbatch data/",
    "kfleet sbatch --image python:3.12 --array 1-100%10 --wrap 'echo $SLURM_ARRAY_TASK_ID'",
    anywhere=False,
)
