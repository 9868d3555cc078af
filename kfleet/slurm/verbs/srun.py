"""`kfleet srun`: a job of one step, followed until it ends."""

import os
from pathlib import Path

from kfleet.cli.text import note, write_output
from kfleet.client.batch.arguments import Settings
from kfleet.client.batch.layout import lay_out
from kfleet.client.batch.options import SRUN
from kfleet.client.batch.script import from_environment, merge
from kfleet.client.errors import usage_error
from kfleet.slurm.command import Invocation, slurm_app


def _settings(invocation: Invocation) -> Settings:
    # One SBATCH_IMAGE or SBATCH_PROFILE in a user's shell serves both commands.
    ours = [
        option for option in SRUN if option.name in ("image", "profile", "init-image", "upload")
    ]
    shared = from_environment(ours, "SBATCH_", os.environ)
    return merge([*shared, *from_environment(SRUN, "SLURM_", os.environ)], invocation.settings)


async def srun(invocation: Invocation) -> int:
    """Run a command as a job, show its output, and exit with its code. Ctrl-C cancels it."""
    if not invocation.words:
        raise usage_error("there is no command to run")
    settings = _settings(invocation)
    layout = lay_out(settings)

    import asyncio
    import signal

    from dispatcher.integrations.tasks import number_of
    from kfleet.client.batch.control import cancel_job
    from kfleet.client.batch.manifest import srun_request
    from kfleet.client.batch.records import wait_for_exit_code
    from kfleet.client.batch.submit import submit_request
    from kfleet.client.jobs.logs.reader import LogOptions, LogReader
    from kfleet.client.jobs.runs import RunError
    from kfleet.client.jobs.summary import summarize
    from kfleet.client.staleness import warning_while_stale

    request = srun_request(invocation.words, settings, layout, os.environ, str(Path.cwd()))
    if "pty" in settings:
        from kfleet.cli.jobs.interactive import as_session

        request = as_session(request)
    if task := asyncio.current_task():
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    async with invocation.connection.open() as session:
        job = await submit_request(session, request, lambda text: note(f"srun: warning: {text}"))
        if "test-only" in settings:
            from kfleet.slurm.trial import describe_trial

            note(f"srun: {await describe_trial(session, job)}")
            return 0
        try:
            if "quiet" not in settings:
                note(f"srun: job {number_of(job)} queued and waiting for resources")
            if "pty" in settings:
                from kfleet.cli.jobs.interactive import attach

                return await attach(session, job, invocation.words, tty=True)
            options = LogOptions(index=0, quiet=True)
            reader = LogReader(session, summarize(job, None), options, write_output)
            try:
                async with warning_while_stale(session):
                    await reader.follow()
            except RunError as error:
                if not reader.job.state.has_ended or reader.job.worker:
                    note(f"srun: its output cannot be shown: {error}")
            return await wait_for_exit_code(session, reader.job)
        except (asyncio.CancelledError, BrokenPipeError):
            await cancel_job(session, job)
            note(f"srun: job {number_of(job)} was cancelled")
            return 130


app = slurm_app(
    srun,
    SRUN,
    "COMMAND [ARGUMENTS...]",
    "kfleet srun --image ubuntu -N2 -n4 --label hostname",
    anywhere=False,
)
