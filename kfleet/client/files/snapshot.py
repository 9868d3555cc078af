"""Hashes the chosen files into a tree, and reads its blocks again when they are to be sent.

Files are taken in *groups*: the small files of one bundle, or one large file. A group's hashes and
its part of the listing are cached, so a repeated upload reads and encodes only what has changed.
"""

import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dispatcher.api.trees import BLOCK_SIZE, FILE, Entry, Tree
from dispatcher.api.trees.blocks import SMALL_FILE, block_id, ends_bundle
from dispatcher.api.trees.listing import TreeReader, encode_parts, join_parts, read_root
from kfleet.client.files.credentials import holds_credential
from kfleet.client.files.walk import CREDENTIAL, LocalFile, Selection

_CACHE_VERSION = 1
"""Raise it whenever the same files would give another `_Hashed`."""
_CLOCK_TICK = 2.0
"""A file that changed this recently could change again and keep its times. It is not cached."""
_CACHE_SECONDS = 30 * 86_400
_READ_FLAGS = os.O_RDONLY | sum(
    getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY")
)


class FileChangedError(Exception):
    """A file is no longer what the snapshot says. The argument is its path."""


class _Hashed(NamedTuple):
    """What reading a group has shown."""

    blocks: list[str]
    parts: list[str]
    credentials: list[str]


class Snapshot:
    def __init__(self, selection: Selection, advance: Callable[[int], None]) -> None:
        self.folder = selection.folder
        self.left_out = dict(selection.left_out)
        self.paths = {entry.path: entry.type for entry in selection.others}
        """Every path of the tree, with its type."""
        self.size = 0
        self.sizes: dict[str, int] = {}
        """Every block of the tree, with its size."""
        self._root = f"{selection.folder}/"
        self._advance = advance
        self._cache = _Cache(selection.folder)
        self._sources: dict[str, tuple[list[LocalFile], int]] = {}
        parts = encode_parts(selection.others)
        for group in _groups(selection.files):
            parts += self._add(group)
        self._cache.save()
        self.id, self._listings = join_parts(parts)
        self.sizes |= {name: len(listing) for name, listing in self._listings.items()}

    @cached_property
    def tree(self) -> Tree:
        reader = TreeReader()
        for name in read_root(self._listings[self.id]):
            reader.add(self._listings[name])
        return reader.finish()

    def read_block(self, name: str) -> bytes:
        """Raises FileChangedError, so that what is sent is never other than what was hashed."""
        if name in self._listings:
            return self._listings[name]
        files, start = self._sources[name]
        data = b"".join(self._read(file, start) for file in files)
        if block_id(data) != name:
            self._cache.forget()
            latest = max(files, key=lambda file: (self.folder / file.path).stat().st_ctime_ns)
            raise FileChangedError(latest.path)
        return data

    def _add(self, group: list[LocalFile]) -> list[str]:
        key = block_id(os.fsencode("\0".join([file.stamp for file in group])))
        if hashed := self._cache.get(key):
            self._advance(sum(file.size for file in group))
        elif group[0].size > SMALL_FILE:
            hashed = self._hash_large(group[0])
        else:
            hashed = self._hash_small(group)
        self._cache.put(key, hashed, max(file.changed for file in group))
        self.left_out |= dict.fromkeys(hashed.credentials, CREDENTIAL)
        files = [file for file in group if file.path not in hashed.credentials]
        self.paths |= {file.path: FILE for file in files}
        size = sum(file.size for file in files)
        self.size += size
        for start, name in zip(range(0, size, BLOCK_SIZE), hashed.blocks, strict=True):
            self._sources[name] = files, start
            self.sizes[name] = min(BLOCK_SIZE, size - start)
        return hashed.parts

    def _hash_large(self, file: LocalFile) -> _Hashed:
        hashes = []
        for start in range(0, file.size, BLOCK_SIZE):
            hashes.append(block_id(data := self._read(file, start)))
            self._advance(len(data))
        entry = Entry(file.path, FILE, file.mode, file.size, tuple(hashes))
        return _Hashed(hashes, encode_parts([entry]), [])

    def _hash_small(self, group: list[LocalFile]) -> _Hashed:
        contents, credentials = [], []
        for file in group:
            data = self._read(file)
            if holds_credential(file.path, data) and not file.insisted:
                credentials.append(file.path)
            else:
                contents.append((file, data))
        bundle, offset, entries = block_id(b"".join(data for _, data in contents)), 0, []
        for file, data in contents:
            place = ((block_id(data),), bundle, offset) if data else ((), "", 0)
            entries.append(Entry(file.path, FILE, file.mode, file.size, *place))
            offset += file.size
        self._advance(sum(file.size for file in group))
        return _Hashed([bundle] if offset else [], encode_parts(entries), credentials)

    def _read(self, file: LocalFile, start: int = 0) -> bytes:
        """Reads no further than the size that the file had, so one that only grows is no error."""
        size = min(BLOCK_SIZE, file.size - start)
        try:
            descriptor = os.open(self._root + file.path, _READ_FLAGS)
        except FileNotFoundError:
            raise FileChangedError(file.path) from None
        try:
            if start:
                os.lseek(descriptor, start, os.SEEK_SET)
            data = os.read(descriptor, size)
            while len(data) < size:
                if not (more := os.read(descriptor, size - len(data))):
                    raise FileChangedError(file.path)
                data += more
        finally:
            os.close(descriptor)
        return data


def _groups(files: list[LocalFile]) -> Iterator[list[LocalFile]]:
    bundle, size = list[LocalFile](), 0
    for file in files:
        if file.size > SMALL_FILE:
            yield [file]
            continue
        bundle.append(file)
        size += file.size
        if ends_bundle(file.path, file.size, size):
            yield bundle
            bundle, size = [], 0
    if bundle:
        yield bundle


class _Cache:
    """The hashed groups of one folder. An upload works without it, only more slowly."""

    def __init__(self, folder: Path) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
        self._file = home / "kfleet" / "uploads" / block_id(os.fsencode(folder))
        self._settled_before = time.time() - _CLOCK_TICK
        self._old: dict[str, list[list[str]]] = {}
        self._new: dict[str, _Hashed] = {}
        with suppress(OSError):
            checksum, _, text = self._file.read_bytes().partition(b"\n")
            if checksum == _checksum(text):
                self._old = json.loads(text)

    def get(self, key: str) -> _Hashed | None:
        return _Hashed(*self._old[key]) if key in self._old else None

    def put(self, key: str, hashed: _Hashed, changed: float) -> None:
        if changed < self._settled_before:
            self._new[key] = hashed

    def save(self) -> None:
        if self._new.keys() == self._old.keys():
            return
        text = json.dumps(self._new).encode()
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._file.parent, delete=False) as new:
                new.writelines([_checksum(text), b"\n", text])
            Path(new.name).replace(self._file)
            for other in self._file.parent.iterdir():
                if other.stat().st_mtime < time.time() - _CACHE_SECONDS:
                    other.unlink()

    def forget(self) -> None:
        with suppress(OSError):
            self._file.unlink()


def _checksum(text: bytes) -> bytes:
    return f"{_CACHE_VERSION} {block_id(text)}".encode()
