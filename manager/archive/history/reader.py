"""Reads the database from the event loop, once its schema is up to date."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

import structlog
from sqlalchemy import Connection

from manager.archive.history.database.connection import Database, DatabaseError

_T = TypeVar("_T")
_RETRY = 2.0

_log = structlog.get_logger()


class Reader:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Threads of its own, so that slow queries delay neither the records nor the files.
        self._threads = ThreadPoolExecutor(4, "history")
        self._ready = asyncio.Event()
        self._logged = ""

    async def prepare(self) -> None:
        """Migrates the database. While that fails, the rest of the archive works without it."""
        while True:
            try:
                await asyncio.to_thread(self._database.migrate)
            except DatabaseError as error:
                self._log(error)
                await asyncio.sleep(_RETRY)
            else:
                return self._ready.set()

    def require_ready(self) -> None:
        if not self._ready.is_set():
            raise DatabaseError("the history's database is not ready")

    async def read(self, query: Callable[[Connection], _T]) -> _T:
        """Raises `DatabaseError`."""

        def run() -> _T:
            with self._database.reading() as connection:
                return query(connection)

        with suppress(TimeoutError):
            await asyncio.wait_for(self._ready.wait(), _RETRY)
        self.require_ready()
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, run)
        except DatabaseError as error:
            self._log(error)
            raise

    async def read_patiently(self, query: Callable[[Connection], _T]) -> _T:
        """Tries until the database answers."""
        while True:
            with suppress(DatabaseError):
                return await self.read(query)
            await asyncio.sleep(_RETRY)

    def _log(self, error: DatabaseError) -> None:
        if str(error) != self._logged:
            self._logged = str(error)
            _log.error("the history cannot be used", cause=self._logged)
