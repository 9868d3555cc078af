"""Hashes the chosen files into a tree, and reads its blocks again when they are to be sent.

The hashes are cached for each folder, so that a repeated upload reads only what has changed.
"""

import json
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dispatcher.api.trees import BLOCK_SIZE, FILE, Entry, Tree
from dispatcher.api.trees.blocks import SMALL_FILE, block_id, ends_bundle
from dispatcher.api.trees.listing import encode_tree
from kfleet.client.files.credentials import holds_credential
from kfleet.client.files.walk import CREDENTIAL, LocalFile, Selection

_CACHE_VERSION = 1
_CLOCK_TICK = 2.0
"""A file that changed this recently could change again and keep its times. It is not cached."""
_CACHE_SECONDS = 30 * 86_400
_IS_CREDENTIAL = "!"
_READ_FLAGS = os.O_RDONLY | sum(
    getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY")
)


class FileChangedError(Exception):
    """A file is no longer what the snapshot says. The argument is its path."""


@dataclass(frozen=True, slots=True)
class Source:
    """Where a block's content is: in some small files, or in a part of a large one."""

    size: int
    files: list[LocalFile]
    start: int = 0


class Snapshot:
    def __init__(self, selection: Selection, advance: Callable[[int], None]) -> None:
        self.folder = selection.folder
        self.left_out = dict(selection.left_out)
        self._root = f"{selection.folder}/"
        self._advance = advance
        self._cache = _Cache(selection.folder)
        self._sources: dict[str, Source] = {}
        self._entries = list(selection.others)
        self._bundle: list[tuple[LocalFile, str, bytes | None]] = []
        self._bundle_size = 0
        for file in selection.files:
            if 0 < file.size <= SMALL_FILE:
                self._add_small(file)
            else:
                self._add_large(file)
        self._end_bundle()
        self._cache.save()
        self.tree = Tree(self._entries)
        self.id, self._listings = encode_tree(self.tree)
        self.sizes = {name: source.size for name, source in self._sources.items()}
        """Every block of the tree, with its size."""
        self.sizes |= {name: len(listing) for name, listing in self._listings.items()}

    def read_block(self, name: str) -> bytes:
        """Raises FileChangedError, so that what is sent is never other than what was hashed."""
        if name in self._listings:
            return self._listings[name]
        source = self._sources[name]
        data = b"".join(self._read(file, source.start) for file in source.files)
        if block_id(data) != name:
            self._cache.forget()
            latest = max(source.files, key=lambda file: (self.folder / file.path).stat().st_ctime)
            raise FileChangedError(latest.path)
        return data

    def _add_large(self, file: LocalFile) -> None:
        starts = range(0, file.size, BLOCK_SIZE)
        if hashes := self._cache.get(file).split():
            self._advance(file.size)
        else:
            for start in starts:
                hashes.append(block_id(data := self._read(file, start)))
                self._advance(len(data))
        self._cache.put(file, " ".join(hashes))
        for start, name in zip(starts, hashes, strict=True):
            self._sources[name] = Source(min(BLOCK_SIZE, file.size - start), [file], start)
        self._entries.append(Entry(file.path, FILE, file.mode, file.size, tuple(hashes)))

    def _add_small(self, file: LocalFile) -> None:
        known, data = self._cache.get(file), None
        if not known:
            data = self._read(file)
            known = block_id(data) + _IS_CREDENTIAL * holds_credential(file.path, data)
        self._cache.put(file, known)
        if known.endswith(_IS_CREDENTIAL) and not file.insisted:
            self.left_out[file.path] = CREDENTIAL
            return
        self._bundle.append((file, known[:64], data))
        self._bundle_size += file.size
        if ends_bundle(file.path, file.size, self._bundle_size):
            self._end_bundle()

    def _end_bundle(self) -> None:
        members, offset = self._bundle, 0
        if not members:
            return
        key = block_id("".join(digest for _, digest, _ in members).encode())
        name = self._cache.old_bundles.get(key) or block_id(
            b"".join(data or self._read_same(file, digest) for file, digest, data in members)
        )
        self._cache.bundles[key] = name
        for file, digest, _ in members:
            entry = Entry(file.path, FILE, file.mode, file.size, (digest,), name, offset)
            self._entries.append(entry)
            offset += file.size
        self._sources[name] = Source(offset, [file for file, _, _ in members])
        self._bundle, self._bundle_size = [], 0
        self._advance(offset)

    def _read_same(self, file: LocalFile, digest: str) -> bytes:
        data = self._read(file)
        if block_id(data) != digest:
            self._cache.forget()
            raise FileChangedError(file.path)
        return data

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


class _Cache:
    """The hashes of a folder's files and bundles. An upload works without it, only more slowly."""

    def __init__(self, folder: Path) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
        self._file = home / "kfleet" / "uploads" / block_id(os.fsencode(folder))
        self._settled_before = time.time() - _CLOCK_TICK
        self._old_files: dict[str, str] = {}
        self._files: dict[str, str] = {}
        self.old_bundles: dict[str, str] = {}
        self.bundles: dict[str, str] = {}
        with suppress(OSError, ValueError):
            checksum, _, text = self._file.read_bytes().partition(b"\n")
            if checksum == _checksum(text):
                self._old_files, self.old_bundles = json.loads(text)

    def get(self, file: LocalFile) -> str:
        stamp, _, hashes = self._old_files.get(file.path, "").partition(":")
        return hashes if stamp == file.stamp else ""

    def put(self, file: LocalFile, hashes: str) -> None:
        if file.changed < self._settled_before:
            self._files[file.path] = f"{file.stamp}:{hashes}"

    def save(self) -> None:
        text = json.dumps([self._files, self.bundles]).encode()
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._file.parent, delete=False) as new:
                new.write(_checksum(text) + b"\n" + text)
            Path(new.name).replace(self._file)
            for other in self._file.parent.iterdir():
                if other.stat().st_mtime < time.time() - _CACHE_SECONDS:
                    other.unlink()

    def forget(self) -> None:
        with suppress(OSError):
            self._file.unlink()


def _checksum(text: bytes) -> bytes:
    return f"{_CACHE_VERSION} {block_id(text)}".encode()
