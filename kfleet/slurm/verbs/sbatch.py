"""`kfleet sbatch`."""

import os
import sys
from pathlib import Path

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
from kfleet.client.errors import usage_error
from kfleet.slurm.command import Invocation, slurm_app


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
    from kfleet.slurm.trial import describe_trial

    request = BatchRequest(
        script, invocation.words[1:], settings, layout, os.environ, str(Path.cwd())
    )
    async with invocation.connection.open() as session:
        job = await submit_request(session, request, lambda text: note(f"sbatch: warning: {text}"))
        if "test-only" in settings:
            note(f"sbatch: {await describe_trial(session, job)}")
            return 0
        say(number_of(job) if "parsable" in settings else f"Submitted batch job {number_of(job)}")
        if "wait" not in settings:
            return 0
        async with warning_while_stale(session):
            return await wait_for_exit_code(session, summarize(job, None))


app = slurm_app(
    sbatch,
    SBATCH,
    "[SCRIPT [ARGUMENTS...]]",
    "kfleet sbatch --profile pytorch train.sbatch data/",
    "kfleet sbatch --image python:3.12 --array 1-100%10 --wrap 'echo $SLURM_ARRAY_TASK_ID'",
    anywhere=False,
)
