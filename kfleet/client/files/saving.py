"""Writes downloaded entries into a folder, and never outside it.

Trees are checked before they come here, and no path is followed through a link. A file grows under
a temporary name, and gets its own only when all of it has been verified. The next download keeps
whatever of a temporary file is right.
"""

import os
import stat
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from dispatcher.api.trees import BLOCK_SIZE, FILE, FOLDER, LINK, Entry
from dispatcher.api.trees.blocks import block_id, cut, unpack
from dispatcher.api.trees.entries import Piece

PARTIAL = ".kfleet-partial-"

_FLAGS = sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


@dataclass(slots=True)
class _File:
    entry: Entry
    partial: str
    remaining: int
    replaces: tuple[int, ...] | None
    """The identity of what was at the path when it was judged fit to be replaced."""


class Saver:
    def __init__(self, folder: Path, overwrite: bool, base: Mapping[str, Entry]) -> None:
        """A local entry that equals the one in `base` may be replaced even without `overwrite`."""
        self.written: list[str] = []
        self.unchanged: list[str] = []
        self.spared: list[str] = []
        """The paths at which something else is in the way, or for which entries differ."""
        self.wanted: dict[str, list[tuple[_File, int, Piece]]] = defaultdict(list)
        """For each block that is needed, where its pieces go."""
        self._root = f"{folder}/"
        self._overwrite = overwrite
        self._base = base
        self._folders = {"": False}
        """The folders that may be written in, and whether each is new and therefore empty."""
        self._links: list[_File] = []
        self._lock = threading.Lock()
        self._umask = os.umask(0o077)
        os.umask(self._umask)

    def plan(self, entries: Iterable[Entry], check: Callable[[], None]) -> None:
        """Makes the folders, and finds out which blocks are needed. Parents must come first.

        If several entries have one path and differ, as merged tasks' may, none of them is written.
        """
        first: dict[str, Entry] = {}
        differing: set[str] = set()
        for entry in entries:
            check()
            if _content(first.setdefault(entry.path, entry)) != _content(entry):
                differing.add(entry.path)
        Path(self._root).mkdir(parents=True, exist_ok=True)
        for entry in first.values():
            check()
            parent_is_new = self._folders.get(entry.path.rpartition("/")[0])
            if entry.path in differing:
                self.spared.append(entry.path)
            elif parent_is_new is None or (os.name == "nt" and {"\\", ":"} & set(entry.path)):
                self.spared += [entry.path] * (entry.type != FOLDER)
            else:
                self._plan_entry(entry, None if parent_is_new else self._lstat(entry.path), check)

    def save(self, name: str, packed: bytes) -> None:
        """Writes the pieces that a block holds. Several threads may call it. Raises TreeError."""
        block = unpack(name, packed)
        uses = self.wanted[name]
        while uses:
            file, at, piece = uses[-1]
            data = cut(block, piece)
            uses.pop()
            descriptor = os.open(file.partial, os.O_WRONLY | os.O_CREAT | _FLAGS, 0o600)
            with os.fdopen(descriptor, "wb") as out:
                out.seek(at)
                out.write(data)
            with self._lock:
                file.remaining -= 1
                if not file.remaining:
                    self._finish_file(file)

    def finish(self) -> None:
        """Makes the links. They come last, so that nothing can have been written through one."""
        for link in self._links:
            Path(link.partial).unlink(missing_ok=True)
            Path(link.partial).symlink_to(link.entry.target)
            self._rename(link)

    def _plan_entry(
        self, entry: Entry, present: os.stat_result | None, check: Callable[[], None]
    ) -> None:
        path = entry.path
        if present and stat.S_ISDIR(present.st_mode):
            if entry.type == FOLDER:
                self._folders[path] = False
            else:
                self.spared.append(path)
        elif present and self._holds(entry, present, check):
            self.unchanged.append(path)
        elif present and not self._may_replace(path, present, check):
            self.spared.append(path)
        elif entry.type == FOLDER:
            if present:
                Path(self._root + path).unlink()
            self._make_folder(entry)
        else:
            partial = PARTIAL + block_id(os.fsencode(path) + "".join(entry.hashes).encode())[:24]
            beside = self._root + path[: path.rfind("/") + 1]
            file = _File(entry, beside + partial, 0, present and _identity(present))
            if entry.type == LINK:
                self._links.append(file)
            else:
                self._plan_file(file, check)

    def _make_folder(self, entry: Entry) -> None:
        try:
            Path(self._root + entry.path).mkdir(entry.mode | 0o700)
        except FileExistsError:
            # Two names that differ only in case are one on some file systems.
            self.spared.append(entry.path)
        else:
            self._folders[entry.path] = True

    def _plan_file(self, file: _File, check: Callable[[], None]) -> None:
        entry, right = file.entry, set[int]()
        if len(entry.hashes) > 1 and os.path.lexists(file.partial):
            right = set(_matching_pieces(file.partial, entry, check))
        for number, piece in enumerate(entry.pieces()):
            if number not in right:
                self.wanted[piece.block].append((file, number * BLOCK_SIZE, piece))
                file.remaining += 1
        if not file.remaining:
            os.close(os.open(file.partial, os.O_WRONLY | os.O_CREAT | _FLAGS, 0o600))
            self._finish_file(file)

    def _finish_file(self, file: _File) -> None:
        os.truncate(file.partial, file.entry.size)
        os.chmod(file.partial, file.entry.mode & ~self._umask)  # noqa: PTH101
        self._rename(file)

    def _rename(self, file: _File) -> None:
        """Looks again, since the user may have made or edited the file during the download."""
        path = file.entry.path
        present = self._lstat(path)
        if present and _identity(present) != file.replaces:
            Path(file.partial).unlink()
            self.spared.append(path)
        else:
            os.replace(file.partial, self._root + path)  # noqa: PTH105
            self.written.append(path)

    def _may_replace(self, path: str, present: os.stat_result, check: Callable[[], None]) -> bool:
        base = self._base.get(path)
        return self._overwrite or (base is not None and self._holds(base, present, check))

    def _holds(self, entry: Entry, present: os.stat_result, check: Callable[[], None]) -> bool:
        path = self._root + entry.path
        if entry.type == LINK and stat.S_ISLNK(present.st_mode):
            return Path(path).readlink() == Path(entry.target)
        if entry.type == FILE and stat.S_ISREG(present.st_mode) and present.st_size == entry.size:
            return len(_matching_pieces(path, entry, check)) == len(entry.hashes)
        return False

    def _lstat(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(self._root + path)
        except FileNotFoundError:
            return None


def _matching_pieces(path: str, entry: Entry, check: Callable[[], None]) -> list[int]:
    matching = []
    with os.fdopen(os.open(path, os.O_RDONLY | _FLAGS), "rb") as file:
        for number, piece in enumerate(entry.pieces()):
            check()
            if block_id(file.read(piece.size)) == piece.hash:
                matching.append(number)
    return matching


def _content(entry: Entry) -> tuple[object, ...]:
    return entry.type, entry.hashes, entry.target


def _identity(info: os.stat_result) -> tuple[int, ...]:
    return info.st_ino, info.st_size, info.st_mtime_ns
