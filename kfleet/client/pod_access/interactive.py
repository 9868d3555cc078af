"""A job that exists for one terminal session, as with `kfleet submit -it` and `srun --pty`.

The job's own command only saves its environment and waits for an exit code. The user's command is
started beside it by exec, in that environment, so none of its output comes before the terminal is
connected. When it ends, its code is handed to the job. If it cannot be, the job is cancelled.
"""

import asyncio
import os
import secrets
import signal
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from dispatcher.api import keys
from dispatcher.api.kinds import JOB
from dispatcher.api.reports.pod_access import ATTENDED_SECONDS
from dispatcher.api.types import Job, MutableJob
from dispatcher.kube.errors import ApiError
from dispatcher.kube.pod_exec import RemoteProcess
from dispatcher.tasks import cancel
from kfleet.client.batch.control import cancel_job
from kfleet.client.errors import KfleetError
from kfleet.client.jobs.summary import summarize
from kfleet.client.jobs.waiting import JobPoller
from kfleet.client.pod_access.container import Choice, Container, wait_for_container
from kfleet.client.session import Session
from kfleet.client.submit import drafts
from kfleet.client.submit.build import as_literal

_VOLUME = "kfleet-session"
_FOLDER = "folder=${KFLEET_SESSION:-$KFLEET_HOME/run}"
HOLD = f"""{_FOLDER}
trap 'exit 143' TERM
export PWD
{{ export -p; echo 'cd -- "$PWD"'; }} >"$folder/saving" && mv "$folder/saving" "$folder/environment"
until [ -s "$folder/code" ]; do sleep 1 & wait $!; done
read -r code <"$folder/code"
exit "$code"
"""
"""The job's script. Under srun, the launcher's folder serves as the session's."""
_ENTER = f"""{_FOLDER}
until [ -e "$folder/environment" ]; do sleep 1; done
. "$folder/environment"
[ -z "$1" ] || export TERM="$1"
shift
[ $# -gt 0 ] || set -- "$(command -v bash || echo sh)"
exec "$@"
"""
_LEAVE = f'{_FOLDER}; echo "$1" >"$folder/code"'
_END_SECONDS = 30.0


def make_interactive(job: MutableJob) -> None:
    """Makes the Job's first container wait for a session, in place of its command."""
    container = drafts.main_container(job)
    container["command"] = ["/bin/sh", "-c", as_literal(HOLD)]
    container.pop("args", None)
    drafts.mount(job, _VOLUME, f"/{_VOLUME}", {"emptyDir": {}})
    drafts.set_variables(container, {"KFLEET_SESSION": f"/{_VOLUME}"})
    job["spec"]["backoffLimit"] = 0
    job["metadata"].setdefault("annotations", {})[keys.ATTENDED] = _sign_of_life()


async def attend(
    session: Session,
    job: Job,
    command: Sequence[str],
    converse: Callable[[RemoteProcess], Awaitable[int]],
    *,
    tty: bool,
) -> int:
    """Waits for the job, lets `converse` talk to the command, and ends the job with its code.

    An empty command is a shell. On any failure, and on Ctrl-C or a hang-up, the job is cancelled.
    """
    renewing = asyncio.create_task(_keep_attended(session, job))
    has_ended = False
    if task := asyncio.current_task():
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    try:
        is_indexed = job["spec"].get("completionMode") == "Indexed"
        first = Choice(index=0 if is_indexed else None, timeout=None)
        container = await wait_for_container(session, summarize(job, None), first)
        terminal = os.environ.get("TERM", "") if tty else ""
        words = ["/bin/sh", "-c", _ENTER, "sh", terminal, *command]
        async with container.run(words, stdin=True, tty=tty) as process:
            code = await converse(process)
        has_ended = await _end(container, code)
        return code
    finally:
        await cancel(renewing)
        if not has_ended:
            await _cancel(session, job)


async def _end(container: Container, code: int) -> bool:
    """Hands the exit code to the job. Returns whether the job is then sure to end by itself."""
    with suppress(KfleetError):
        async with container.run(["/bin/sh", "-c", _LEAVE, "sh", str(code)]) as process:
            if await process.wait() == 0:
                return True
    # The container may have ended on reading the code, before that command could report.
    poller = JobPoller(container.session, container.job, announce=False)
    with suppress(TimeoutError, KfleetError):
        await asyncio.wait_for(poller.until(lambda state: state.has_ended), _END_SECONDS)
    return poller.job.state.has_ended


async def _cancel(session: Session, job: Job) -> None:
    namespace, name = job["metadata"]["namespace"], job["metadata"]["name"]
    try:
        current = await session.client.get(JOB, namespace, name)
        if current and current["metadata"]["uid"] == job["metadata"]["uid"]:
            await cancel_job(session, current)
    except ApiError as error:
        session.notify(
            f"Warning: job {name} could not be cancelled ({error.message}). "
            f"The cluster cancels it within {ATTENDED_SECONDS:.0f}s."
        )


async def _keep_attended(session: Session, job: Job) -> None:
    while True:
        with suppress(ApiError):
            patch = {"metadata": {"annotations": {keys.ATTENDED: _sign_of_life()}}}
            await session.patch(JOB, job, patch)
        await asyncio.sleep(ATTENDED_SECONDS / 4)


def _sign_of_life() -> str:
    return secrets.token_hex(4)
