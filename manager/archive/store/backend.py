"""Objects by key, in an object store or in a folder."""

import asyncio
import errno
import math
import os
import re
import shutil
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import obstore
import structlog
from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, from_url

from dispatcher.api.config.settings import Archive as ArchiveSettings
from dispatcher.api.reports.archive import DISK_FULL, STORE_UNAVAILABLE
from dispatcher.kube.errors import ApiError
from dispatcher.server.errors import FatalError

SMALL_OBJECT = 4096

_log = structlog.get_logger()
_LARGEST_RESERVE = 1 << 30
_QUERY = re.compile(r"\?\S+")


class Listed(NamedTuple):
    key: str
    size: int
    modified: float


class Backend:
    """An object store. A write is atomic, and is durable once it has returned."""

    def __init__(self, objects: ObjectStore) -> None:
        self._objects = objects

    async def put(self, key: str, data: bytes) -> None:
        with _store_errors():
            await obstore.put_async(self._objects, key, data, use_multipart=False)

    async def get(self, key: str, start: int = 0, end: int | None = None) -> bytes | None:
        """None if there is no such object. A range is cut at the object's end."""
        with _store_errors(), suppress(FileNotFoundError):
            if not start and end is None:
                result = await obstore.get_async(self._objects, key)
                return (await result.bytes_async()).to_bytes()
            size = (await obstore.head_async(self._objects, key))["size"]
            end = size if end is None else min(end, size)
            if start >= end:
                return b""
            part = await obstore.get_range_async(self._objects, key, start=start, end=end)
            return part.to_bytes()
        return None

    async def exists(self, key: str) -> bool:
        with _store_errors(), suppress(FileNotFoundError):
            await obstore.head_async(self._objects, key)
            return True
        return False

    async def list(self, folder: str) -> AsyncIterator[Listed]:
        """Yields every object below `folder`, in no particular order."""
        with _store_errors():
            async for page in obstore.list(self._objects, folder, chunk_size=1000):
                for found in page:
                    yield Listed(found["path"], found["size"], found["last_modified"].timestamp())

    async def folders(self, folder: str) -> Sequence[str]:
        with _store_errors():
            found = await obstore.list_with_delimiter_async(self._objects, folder)
        return [prefix.rpartition("/")[2] for prefix in found["common_prefixes"]]

    async def delete(self, keys: Sequence[str]) -> None:
        with _store_errors():
            try:
                await obstore.delete_async(self._objects, list(keys))
            except FileNotFoundError:
                # Some stores stop at a key that is absent.
                for key in keys:
                    with suppress(FileNotFoundError):
                        await obstore.delete_async(self._objects, key)

    def room(self) -> float:
        """The bytes that can still be stored."""
        return math.inf

    def remove_partial_writes(self) -> None:
        """Removes what a killed process left half written. An object store has no such thing."""


class Folder(Backend):
    """A folder. It writes by itself, because obstore does not flush a file to the disk."""

    def __init__(self, path: Path) -> None:
        self._path = path / "objects"
        self._incoming = path / "incoming"
        for folder in (self._path, self._incoming):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().__init__(LocalStore(self._path, automatic_cleanup=True))

    async def put(self, key: str, data: bytes) -> None:
        writing = asyncio.create_task(asyncio.to_thread(self._write, self._path / key, data))
        try:
            with _store_errors():
                await asyncio.shield(writing)
        except asyncio.CancelledError:
            # A thread cannot be stopped, and its write must not land after a later one.
            await asyncio.gather(writing, return_exceptions=True)
            raise

    def remove_partial_writes(self) -> None:
        for partial in self._incoming.iterdir():
            partial.unlink(missing_ok=True)

    def room(self, reserved: float = 1.0) -> float:
        """A reserve stays free for the database. `reserved` is how much of that counts."""
        disk = shutil.disk_usage(self._incoming)
        return max(disk.free - reserved * min(disk.total // 20, _LARGEST_RESERVE), 0)

    def _write(self, path: Path, data: bytes) -> None:
        # The small objects that commit a tree may use half of the reserve.
        if len(data) > self.room(1.0 if len(data) > SMALL_OBJECT else 0.5):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        partial = self._incoming / uuid.uuid4().hex
        try:
            with partial.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            self._move(partial, path)
        except OSError:
            partial.unlink(missing_ok=True)
            raise

    def _move(self, partial: Path, path: Path) -> None:
        # Deleting the last object in a folder removes the folder, which may happen at any moment.
        changed = [path.parent]
        while True:
            try:
                partial.replace(path)
                break
            except FileNotFoundError:
                if not partial.exists():
                    raise
                changed = [above for above in path.parents if above.is_relative_to(self._path)]
                with suppress(FileNotFoundError, FileExistsError):
                    path.parent.mkdir(parents=True)
        for folder in changed:
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def open_backend(settings: ArchiveSettings, folder: Path) -> Backend:
    """Sends no request."""
    try:
        if not settings.store:
            return Folder(folder)
        # A request through the API server has 60 s, and its client tries again.
        patience = timedelta(seconds=15)
        return Backend(from_url(settings.store, retry_config={"retry_timeout": patience}))
    except (BaseError, OSError, ValueError) as error:
        place = settings.store or folder
        raise FatalError(f"cannot use {place} as the store: {_cause(error)}") from None


@contextmanager
def _store_errors() -> Iterator[None]:
    """The cause is for the log alone, since it may name the store's address and keys."""
    try:
        yield
    except (BaseError, OSError) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise ApiError(507, DISK_FULL, "the archive's disk is full") from None
        _log.warning("cannot use the store", cause=_cause(error))
        message = "the archive cannot use its store; the archive's log has the cause"
        raise ApiError(503, STORE_UNAVAILABLE, message) from None


def _cause(error: Exception) -> str:
    """The error's first line, without a URL's query, which may hold a signature."""
    return _QUERY.sub("", str(error).partition("\n")[0])[:500]
