"""One running container of a job, and the streams that a user can open to it.

For a dispatched job they go through the manager's aggregated API, and for any other to the pod.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial

from aiohttp import ClientWebSocketResponse

from dispatcher.api.kinds import POD, Kind
from dispatcher.api.objects import Json
from dispatcher.api.reports.pod_access import RUN_FILES, FileAction, file_command
from dispatcher.api.reports.runs import RUN, container_of
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from dispatcher.kube.http.upgrades import open_websocket
from dispatcher.kube.pod_exec import PROTOCOL, RemoteProcess, stream_options
from kfleet.client.errors import Exit, KfleetError, not_found
from kfleet.client.jobs.addresses import index_addressed
from kfleet.client.jobs.lookup import find_job
from kfleet.client.jobs.runs import Runs, to_run_error
from kfleet.client.jobs.summary import Summary
from kfleet.client.jobs.waiting import JobPoller, describe_state
from kfleet.client.session import Session

_PORT_PROTOCOL = "v4.channel.k8s.io"


@dataclass(frozen=True, slots=True)
class Choice:
    """Which of a job's containers is meant. By default, the first of its first running pod."""

    index: int | None = None
    pod: str = ""
    container: str = ""
    timeout: float | None = 60.0
    """For how many seconds to wait until it runs."""


@dataclass(frozen=True, slots=True)
class Container:
    session: Session
    job: Summary
    pod: str
    name: str

    @asynccontextmanager
    async def run(
        self, command: Sequence[str], *, stdin: bool = False, tty: bool = False
    ) -> AsyncIterator[RemoteProcess]:
        query = [("container", self.name), *(("command", word) for word in command)]
        options = stream_options(stdin=stdin, tty=tty)
        if self.job.is_dispatched:
            options = [option for option in options if option[0] in ("stdin", "tty")]
        async with self._open(RUN, "exec", [*query, *options], PROTOCOL) as socket:
            yield RemoteProcess(socket)

    @asynccontextmanager
    async def files(self, action: FileAction, path: str) -> AsyncIterator[RemoteProcess]:
        """Runs the command of `file_command`, which needs no right to run any other."""
        if self.job.is_dispatched:
            query = [("container", self.name), ("action", action), ("path", path)]
            async with self._open(RUN_FILES, "exec", query, PROTOCOL) as socket:
                yield RemoteProcess(socket)
        else:
            async with self.run(file_command(action, path), stdin=action == "write") as process:
                yield process

    @asynccontextmanager
    async def connect(self, port: int) -> AsyncIterator[ClientWebSocketResponse]:
        """Opens one TCP connection to a port of the pod. `ports.py` reads the protocol."""
        async with self._open(RUN, "portforward", [("ports", str(port))], _PORT_PROTOCOL) as socket:
            yield socket

    @asynccontextmanager
    async def _open(
        self, kind: Kind, subresource: str, query: list[tuple[str, str]], protocol: str
    ) -> AsyncIterator[ClientWebSocketResponse]:
        job = self.job
        method, path = "GET", path_of(POD, job.namespace, self.pod, subresource)
        if job.is_dispatched:
            method, path = "POST", path_of(kind, job.namespace, job.name, subresource)
            query = [("kind", job.job_kind.kind.name), ("pod", self.pod), *query]
        switch = partial(open_websocket, method=method, protocol=protocol)
        with self._translating_errors():
            async with self.session.client.upgrade(path, query, switch, resource="") as socket:
                yield socket

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            if error.status == 0:
                cause = f"the stream to pod {self.pod} failed: {error.message}"
                raise KfleetError(cause, exit_code=Exit.UNREACHABLE) from None
            raise to_run_error(error, self.session.client.server) from None


async def find_container(session: Session, reference: str, choice: Choice) -> Container:
    """Finds a job by its name or number, as in `12_3` for a task, and waits for its container."""
    job = await find_job(session, reference)
    index = index_addressed(reference, job.job) if choice.index is None else choice.index
    choice = Choice(index, choice.pod, choice.container, choice.timeout)
    return await wait_for_container(session, job, choice)


async def wait_for_container(session: Session, job: Summary, choice: Choice) -> Container:
    """Waits until the chosen container runs. Each new state of the job is announced meanwhile."""
    poller, runs = JobPoller(session, job, announce=True), Runs(session.client)
    loop = asyncio.get_running_loop()
    started, names = loop.time(), list[str]()
    while not poller.job.state.has_ended:
        pods = []
        if not poller.job.state.waits:
            run = await runs.get(poller.job, index=choice.index)
            pods = [] if run.kept else run.pods
            names = [pod["name"] for pod in pods]
        if choice.pod and names and choice.pod not in names:
            raise not_found(f"pod of job {job.name} named", choice.pod, names)
        for pod in pods:
            if choice.pod in ("", pod["name"]) and (name := _running(pod, choice.container)):
                return Container(session, poller.job, pod["name"], name)
        if choice.timeout is not None and loop.time() - started >= choice.timeout:
            break
        await asyncio.sleep(min(poller.pause, 1.0))
        await poller.refresh()
    what = "no running pod" if choice.index is None else f"no running pod of index {choice.index}"
    if choice.container and names:
        what = f"no pod in which container {choice.container} runs"
    raise KfleetError(
        f"job {job.name} has {what} ({describe_state(poller.job).partition(': ')[2]})",
        f"See {poller.job.hint('why')}",
        Exit.FAILED if poller.job.state.has_ended else Exit.TIMEOUT,
    )


def _running(pod: Json, name: str) -> str:
    """The name of the container, if it runs in this pod."""
    container = container_of(pod, name)
    return str(container["name"]) if container and container["state"] == "running" else ""
