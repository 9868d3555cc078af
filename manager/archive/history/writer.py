"""Gathers what is to be recorded, and commits it in batches from one thread."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import structlog
from prometheus_client import Counter

from manager.archive.history.database.connection import Database, DatabaseError
from manager.archive.history.database.ledger import Ledger, open_ledger

Change: TypeAlias = Callable[[Ledger], object]
"""Runs in the writer's thread, perhaps more than once, so it must touch nothing but the ledger."""

_FAILURES = Counter("kfleet_history_write_failures", "Transactions of the history that failed.")
_BATCH = 100
_GATHERING = 0.25
_RETRY = 2.0

_log = structlog.get_logger()


class RefusedError(Exception):
    """The change fails for a cause of its own, and would fail again."""


@dataclass(frozen=True, slots=True)
class _Request:
    change: Change
    done: asyncio.Future[None]


class Writer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._urgent: deque[_Request] = deque()
        self._ordinary: deque[_Request] = deque()
        self._has_work = asyncio.Event()
        self._is_urgent = asyncio.Event()

    def submit(self, change: Change) -> asyncio.Future[None]:
        """Queues a change, which is tried until the database takes it. The order is kept."""
        request = _Request(change, asyncio.get_running_loop().create_future())
        self._ordinary.append(request)
        self._has_work.set()
        return request.done

    async def commit(self, change: Change) -> None:
        """Makes a change ahead of the others. Raises `DatabaseError` or `RefusedError`."""
        request = _Request(change, asyncio.get_running_loop().create_future())
        self._urgent.append(request)
        self._has_work.set()
        self._is_urgent.set()
        await request.done

    async def run(self) -> None:
        while True:
            await self._has_work.wait()
            if len(self._ordinary) < _BATCH:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_urgent.wait(), _GATHERING)
            self._is_urgent.clear()
            # The manager waits for an urgent change, so no ordinary one shares its transaction.
            await self._write_urgent(_take(self._urgent))
            await self._write_ordinary(_take(self._ordinary))
            if self._urgent:
                self._is_urgent.set()
            elif not self._ordinary:
                self._has_work.clear()

    async def _write_urgent(self, batch: list[_Request]) -> None:
        outcomes: Sequence[Exception | None]
        try:
            outcomes = await self._write(batch)
        except DatabaseError as error:
            outcomes = [error] * len(batch)
        for request, outcome in zip(batch, outcomes, strict=True):
            if request.done.done():
                continue
            if outcome:
                request.done.set_exception(outcome)
            else:
                request.done.set_result(None)

    async def _write_ordinary(self, batch: list[_Request]) -> None:
        try:
            await self._write(batch)
        except DatabaseError:
            self._ordinary.extendleft(reversed(batch))
            await asyncio.sleep(_RETRY)
            return
        for request in batch:
            if not request.done.done():
                request.done.set_result(None)

    async def _write(self, batch: list[_Request]) -> list[RefusedError | None]:
        changes = [request.change for request in batch]
        try:
            return await asyncio.to_thread(self._apply, changes) if changes else []
        except DatabaseError as error:
            _FAILURES.inc()
            _log.warning("the history cannot be written, and will be tried again", cause=str(error))
            raise

    def _apply(self, changes: Sequence[Change]) -> list[RefusedError | None]:
        """One change that cannot be made must not stop the others, so they are then tried alone."""
        try:
            with open_ledger(self._database, time.time()) as ledger:
                for change in changes:
                    change(ledger)
        except DatabaseError:
            raise
        except Exception as error:
            if len(changes) > 1:
                return [self._apply([change])[0] for change in changes]
            _FAILURES.inc()
            _log.exception("a change to the history crashed, and is left out")
            return [RefusedError(type(error).__name__)]
        return [None] * len(changes)


def _take(requests: deque[_Request]) -> list[_Request]:
    return [requests.popleft() for _ in range(min(len(requests), _BATCH))]
