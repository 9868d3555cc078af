"""Writes everything that an archive keeps to one tar file, and reads it back.

    kfleet-backup    the format's version
    history.sqlite   the history, whichever database it is kept in
    objects/...      the store's objects
    end              proof that the file is whole

Each member has its SHA-256 in a PAX header. The archive may be running during either command.
"""

import hashlib
import io
import os
import re
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from dispatcher.kube.errors import ApiError
from dispatcher.server.errors import FatalError
from dispatcher.tasks import in_order
from manager.archive.history.database.connection import (
    FILE_NAME,
    URL_VARIABLE,
    Database,
    DatabaseError,
    database_url,
)
from manager.archive.history.database.copying import copy_history, count_only_in
from manager.archive.store.backend import Backend

_FIRST, _LAST, _OBJECTS = "kfleet-backup", "end", "objects/"
_VERSION = b"1\n"
_CHECKSUM = "KFLEET.sha256"
_KEY = re.compile(r"(?!.*(^|/)\.\.?(/|$))[A-Za-z0-9._-]+(/[A-Za-z0-9._-]+)*")
_MAX_OBJECT = 256 << 20
_AT_ONCE = 8


@dataclass(frozen=True, slots=True)
class Contents:
    jobs: int
    objects: int


async def back_up(folder: Path, store: Backend, output: IO[bytes]) -> Contents:
    async def read(key: str) -> tuple[str, bytes | None]:
        return key, await store.get(key)

    count = 0
    with _explained(), tarfile.open(fileobj=output, mode="w|", format=tarfile.PAX_FORMAT) as tar:
        _add(tar, _FIRST, io.BytesIO(_VERSION))
        with _scratch(folder) as scratch:
            with _database(folder, own=True) as live, _database(scratch) as copy:
                jobs = copy_history(live, copy)
            with (scratch / FILE_NAME).open("rb") as file:
                _add(tar, FILE_NAME, file)
        # Blocks are listed last, so that every tree which was copied finds its own among them.
        for blocks in (False, True):
            keys = [one.key async for one in store.list("") if ("/blocks/" in one.key) == blocks]
            async for key, data in in_order(read, keys, _AT_ONCE):
                if data is not None:
                    _add(tar, _OBJECTS + key, io.BytesIO(data))
                    count += 1
        _add(tar, _LAST, io.BytesIO())
    return Contents(jobs, count)


async def restore(folder: Path, store: Backend, source: IO[bytes], *, force: bool) -> Contents:
    """Adds the objects to the store. The history is replaced last, and only from a whole backup."""
    count = 0
    with _explained(), _scratch(folder) as scratch, tarfile.open(fileobj=source, mode="r|") as tar:
        members = iter(tar)
        first = next(members, None)
        if first is None or first.name != _FIRST or _read(tar, first) != _VERSION:
            raise FatalError("this is not a backup of an archive, or a later kfleet made it")
        with (scratch / FILE_NAME).open("wb") as file:
            _copy(tar, _expect(next(members, None), FILE_NAME), file)
        with _database(scratch) as copy, _database(folder, own=True) as live:
            if not force and (newer := count_only_in(live, copy)):
                raise FatalError(
                    f"the history here has {newer} deleted jobs that the backup lacks, and their "
                    "records would be lost. Nothing was changed; pass --force to go on"
                )
            while (member := next(members, None)) and member.name.startswith(_OBJECTS):
                key = member.name.removeprefix(_OBJECTS)
                if not _KEY.fullmatch(key):
                    raise FatalError(f"the backup has an object with the name {key[:100]!r}")
                await store.put(key, _read(tar, member))
                count += 1
            _expect(member, _LAST)
            return Contents(copy_history(copy, live), count)


def _add(tar: tarfile.TarFile, name: str, file: io.BytesIO | io.BufferedReader) -> None:
    member = tarfile.TarInfo(name)
    member.pax_headers = {_CHECKSUM: hashlib.file_digest(file, "sha256").hexdigest()}
    member.size = file.seek(0, os.SEEK_END)
    file.seek(0)
    tar.addfile(member, file)


def _expect(member: tarfile.TarInfo | None, name: str) -> tarfile.TarInfo:
    if member is None or member.name != name:
        raise FatalError(f"the backup is cut short or damaged: it lacks its part {name!r}")
    return member


def _read(tar: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    if member.size > _MAX_OBJECT:
        raise FatalError(f"the backup is damaged: {member.name[:100]!r} is too large")
    _copy(tar, member, data := io.BytesIO())
    return data.getvalue()


def _copy(tar: tarfile.TarFile, member: tarfile.TarInfo, target: IO[bytes]) -> None:
    content, digest = tar.extractfile(member) if member.isfile() else None, hashlib.sha256()
    while content and (chunk := content.read(1 << 20)):
        digest.update(chunk)
        target.write(chunk)
    if digest.hexdigest() != member.pax_headers.get(_CHECKSUM):
        raise FatalError(f"the backup is damaged: {member.name[:100]!r} fails its checksum")


@contextmanager
def _database(folder: Path, *, own: bool = False) -> Iterator[Database]:
    """The archive's `own` database, or else SQLite in the folder. Its schema is made current."""
    url = database_url(folder, os.environ.get(URL_VARIABLE, "") if own else "")
    with closing(Database(url)) as database:
        database.migrate()
        yield database


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="backup-", dir=folder) as name:
        yield Path(name)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except tarfile.TarError as error:
        raise FatalError(f"the backup is cut short or damaged: {error}") from None
    except (ApiError, DatabaseError, OSError) as error:
        raise FatalError(str(error)) from None
