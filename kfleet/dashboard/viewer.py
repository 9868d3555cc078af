"""Serves one open page: sends it every job, then each change, and the job that it has opened.

The page sends only what it has opened: `{"job": ID, "serial": N, ...log options}`. Whatever is
sent about that job repeats the serial, so that the page can drop late messages about another.

The page also gets a heartbeat every second, and says that it is out of date if they stop. A closed
socket is not enough of a sign, since the socket of a suspended process stays open.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Protocol

import orjson
from aiohttp import WSCloseCode, web
from pydantic import BaseModel, Field

from dispatcher.api.objects import Json
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import Tasks
from kfleet.client.errors import KfleetError
from kfleet.client.jobs.listing import JobId
from kfleet.client.jobs.logs.reader import LogOptions
from kfleet.client.jobs.summary import Summary
from kfleet.client.jobs.why.explain import Evidence, explain
from kfleet.dashboard.board import Board, Subscription
from kfleet.dashboard.timeline import build_timeline
from kfleet.dashboard.unsent_log import UnsentLog

LOG_TAIL = 1000

_PAUSE = 0.1
_EVIDENCE_INTERVAL = 3.0
_ENDED_EVIDENCE_INTERVAL = 30.0
_ALIVE_INTERVAL = 1.0


class Source(Protocol):
    """Reads what the caches do not hold: the details and the log of one job."""

    async def evidence(self, job: Summary) -> Evidence: ...

    async def follow_log(self, job: Summary, options: LogOptions, log: UnsentLog) -> None: ...


class _Opened(BaseModel):
    """The page's message that says which job, and which of its logs, the user has opened."""

    job: JobId | None
    serial: int = Field(ge=0, lt=2**53)
    container: str = ""
    attempt: int = Field(0, ge=0)
    index: int | None = Field(None, ge=0)
    all_pods: bool = False

    @property
    def options(self) -> LogOptions:
        return LogOptions(
            self.container,
            self.attempt,
            self.index,
            all_pods=self.all_pods,
            prefix=self.all_pods,
            tail=LOG_TAIL,
            mention_flags=False,
        )


class Viewer:
    """Sends one page its updates, until the page's WebSocket closes."""

    def __init__(self, board: Board, source: Source, socket: web.WebSocketResponse) -> None:
        self._board = board
        self._source = source
        self._socket = socket

    async def run(self) -> None:
        with self._board.subscribe() as subscription:
            async with Tasks() as always, Tasks() as for_job:
                always.spawn("board", partial(self._send_board, subscription))
                always.spawn("alive", self._send_alive)
                async for message in self._socket:
                    await for_job.stop()
                    try:
                        opened = _Opened.model_validate_json(message.data)
                    except ValueError:
                        await self._socket.close(code=WSCloseCode.UNSUPPORTED_DATA)
                        return
                    if opened.job in self._board.rows:
                        for_job.spawn("details", partial(self._send_details, opened.job, opened))
                        for_job.spawn("log", partial(self._send_log, opened.job, opened))

    async def _send(self, message: Json) -> None:
        # A closed socket ends `run`, which ends the senders.
        with suppress(ConnectionError):
            await self._socket.send_str(orjson.dumps(message).decode())

    async def _send_alive(self) -> None:
        while True:
            await asyncio.sleep(_ALIVE_INTERVAL)
            await self._send({"type": "alive"})

    async def _send_board(self, subscription: Subscription) -> None:
        sent = None
        while True:
            await subscription.has_changes.wait()
            subscription.has_changes.clear()
            changed, subscription.jobs = subscription.jobs, set()
            rows, overview = self._board.rows, self._board.overview
            message: Json = {
                "type": "board",
                "first": sent is None,
                "jobs": [rows[job_id] for job_id in changed if job_id in rows],
                "gone": [job_id for job_id in changed if job_id not in rows],
            }
            if overview != sent:
                message["overview"] = sent = overview
            if changed or "overview" in message:
                await self._send(message)
            await asyncio.sleep(_PAUSE)

    async def _send_details(self, job_id: JobId, opened: _Opened) -> None:
        """Sends the opened job's details as they change.

        The details that need no request are sent first, as a slow worker may delay the rest.
        """
        state = None
        while job := self._board.summary(job_id):
            row = self._board.rows.get(job_id)
            about = {"type": "details", "serial": opened.serial}
            if job.state is not state:
                state = job.state
                await self._send(about | _details(Evidence(job)))
            async with Tasks() as tasks:
                sending = tasks.spawn("evidence", partial(self._send_evidence, job, about))
                while self._board.rows.get(job_id) is row and not sending.done():
                    await asyncio.sleep(_PAUSE)

    async def _send_evidence(self, job: Summary, about: Json) -> None:
        """Sends the details that need requests, and then waits until they are due again."""
        try:
            evidence = await self._source.evidence(job)
        except (ApiError, KfleetError) as error:
            evidence = Evidence(job, pods_error=str(error))
        await self._send(about | _details(evidence))
        await asyncio.sleep(_ENDED_EVIDENCE_INTERVAL if job.state.has_ended else _EVIDENCE_INTERVAL)

    async def _send_log(self, job_id: JobId, opened: _Opened) -> None:
        unsent = UnsentLog()

        async def follow() -> None:
            try:
                if job := self._board.summary(job_id):
                    await self._source.follow_log(job, opened.options, unsent)
            except (ApiError, KfleetError) as error:
                unsent.fail(str(error))

        async with Tasks() as tasks:
            reading, ended = tasks.spawn("follow", follow), False
            while not ended:
                await asyncio.wait([reading], timeout=_PAUSE)
                ended = reading.done()
                if (taken := unsent.take()) or ended:
                    about = {"type": "log", "serial": opened.serial, "ended": ended, "parts": []}
                    await self._send(about | taken)


def _details(evidence: Evidence) -> Json:
    job, now = evidence.job, time.time()
    containers = [
        container["name"]
        for template in job.job_kind.pod_templates(job.job).values()
        for group in (template["spec"].get("containers"), template["spec"].get("initContainers"))
        for container in group or ()
    ]
    attempts = {entry.get("attempt") for entry in job.history.attempts}
    return {
        "why": asdict(explain(evidence, now)),
        "timeline": build_timeline(job, evidence.exit_codes),
        "pods": job.width,
        "several": job.has_several_pods,
        "containers": list(dict.fromkeys(containers)),
        "attempts": sorted(number for number in attempts if isinstance(number, int)),
    }
