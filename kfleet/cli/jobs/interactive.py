"""The interactive forms of `kfleet submit` and `kfleet srun`."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from dispatcher.api.kinds import JOB
from dispatcher.api.objects import name_of
from dispatcher.api.types import Job
from kfleet.cli.options import Connection
from kfleet.cli.terminal import can_use_terminal, converse
from kfleet.cli.text import note
from kfleet.client.batch.manifest import BatchRequest
from kfleet.client.batch.script import Script
from kfleet.client.errors import usage_error
from kfleet.client.formatting import qualified_name
from kfleet.client.pod_access.interactive import HOLD, attend, make_interactive
from kfleet.client.session import Session
from kfleet.client.submit.request import JobRequest, submit_job


async def submit_interactive(connection: Connection, request: JobRequest, *, tty: bool) -> int:
    pod = request.pod
    if request.axes or pod.retries or max(pod.completions or 1, pod.parallelism or 1) > 1:
        raise usage_error(
            "an interactive job is one pod that runs once, so it takes no sweep, counts or retries",
            "For several nodes, use kfleet srun --pty.",
        )
    async with connection.open() as session:
        created = await submit_job(session, replace(request, finish=make_interactive))
        note(f"{qualified_name(created)} created")
        job = await session.require(JOB, name_of(created))
        try:
            return await attach(session, job, request.command, tty=tty)
        except asyncio.CancelledError:
            note(f"{name_of(job)} was cancelled")
            return 130


def as_session(request: BatchRequest) -> BatchRequest:
    """Turns srun's request into one for a job that waits for a session."""
    for name in ("input", "output", "error", "label"):
        if name in request.settings:
            raise request.settings.given[name].error("cannot be combined with --pty")
    script = Script(request.script.name, f"#!/bin/sh\n{HOLD}".encode())
    return replace(request, script=script)


async def attach(session: Session, job: Job, command: Sequence[str], *, tty: bool) -> int:
    tty = can_use_terminal(stdin=True, tty=tty)
    return await attend(session, job, command, partial(converse, stdin=True, tty=tty), tty=tty)
