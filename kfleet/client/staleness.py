"""Telling the user when what is shown may be out of date.

The manager writes states, queue positions and quota usage. While it is stopped or frozen, the API
server goes on serving the last ones, and only the manager's heartbeat shows that they are old.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import CONFIG_MAP, LEASE
from dispatcher.api.objects import key_of
from dispatcher.api.reports.heartbeat import HEARTBEAT_LEASE, Beat, observe
from dispatcher.api.types import Lease
from dispatcher.kube.client import ApiError, Client
from dispatcher.tasks import Tasks, cancel
from kfleet.client.errors import from_api_error
from kfleet.client.installed import find_published, get_if_allowed
from kfleet.client.session import Session

_POLL_INTERVAL = 2.0
_QUICK_POLL_INTERVAL = 0.5
_ANSWER_TIMEOUT = 5.0


class StalenessMonitor:
    """Reads the manager's heartbeat.

    Its methods give a "problem": a clause that says why states may be old, or an empty string.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._beat: Beat | None = None
        self._namespace = ""

    async def check(self) -> str:
        """Returns the problem. It takes one request if the manager runs, or else a few seconds."""
        while (problem := await self._poll()) is None:
            await asyncio.sleep(_QUICK_POLL_INTERVAL)
        return problem

    async def watch(self, report: Callable[[str], None], on_reconnect: Callable[[], None]) -> None:
        """Reports each change of the problem, until it is cancelled."""
        reported, was_cut_off = "", False
        while True:
            try:
                async with asyncio.timeout(_ANSWER_TIMEOUT):
                    problem = await self._poll()
            except TimeoutError:
                problem, was_cut_off = f"{self._client.server} did not answer in time", True
            except ApiError as error:
                problem, was_cut_off = str(from_api_error(error, self._client.server)), True
            else:
                if was_cut_off:
                    # Connections from before the outage may be dead without knowing it.
                    await self._client.reset_connections()
                    on_reconnect()
                was_cut_off = False
            if problem is not None and problem != reported:
                report(reported := problem)
            await asyncio.sleep(_POLL_INTERVAL)

    async def _read_lease(self) -> Lease | None:
        if self._namespace:
            return await get_if_allowed(self._client, LEASE, self._namespace, HEARTBEAT_LEASE)
        lease = await find_published(self._client, LEASE, HEARTBEAT_LEASE)
        self._namespace = key_of(lease)[0] if lease else SYSTEM_NAMESPACE
        return lease

    async def _poll(self) -> str | None:
        """Returns the problem, or None if it is too early to tell. No Lease means no problem."""
        asked_at = time.monotonic()
        lease = await self._read_lease()
        if not (lease and (renewed := lease["spec"].get("renewTime"))):
            return ""
        beat = self._beat = observe(self._beat, parse_time(renewed), time.time(), time.monotonic())
        if asked_at < beat.overdue_at:
            return "" if beat.is_recent else None
        from dispatcher.server.rbac.shipped_roles import VERSIONS

        # A rollback to 0.1.0 leaves the Lease behind, and that release never renews it.
        versions = await get_if_allowed(self._client, CONFIG_MAP, self._namespace, VERSIONS)
        if versions and "heartbeat" not in versions.get("data", {}):
            return ""
        return f"the kfleet manager has not been running since {format_time(beat.renewed_at)}"


@asynccontextmanager
async def warning_if_stale(session: Session) -> AsyncIterator[None]:
    """Warns after the block if the manager is down, where a long table cannot hide the warning."""
    checking = asyncio.create_task(StalenessMonitor(session.client).check())
    try:
        yield
        with suppress(ApiError):
            if problem := await checking:
                _notify(session, problem)
    finally:
        await cancel(checking)


@asynccontextmanager
async def warning_while_stale(
    session: Session, on_reconnect: Callable[[], None] = lambda: None
) -> AsyncIterator[None]:
    """Warns whenever the manager goes down during the block, and says when it is back."""
    watch = partial(StalenessMonitor(session.client).watch, partial(_notify, session), on_reconnect)
    async with Tasks() as tasks:
        tasks.spawn("staleness", watch)
        yield


def _notify(session: Session, problem: str) -> None:
    if problem:
        session.notify(f"Warning: what is shown may be out of date: {problem.rstrip('.')}.")
    else:
        session.notify("What is shown is up to date again.")
