"""A tree's entries, and the checks that make any tree safe to write into a folder."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Final, NamedTuple

from dispatcher.api.formats.sizes import format_size

BLOCK_SIZE = 4 << 20
MAX_PATH = 4095
FILE: Final = "f"
FOLDER: Final = "d"
LINK: Final = "l"

_MAX_NAME = 255
_BAD_NAMES = frozenset(("", ".", ".."))
_ID = re.compile("[0-9a-f]{64}")


class TreeError(ValueError):
    """A tree or a block is malformed, unsafe or past a limit."""


class Piece(NamedTuple):
    """A part of a file: where it lies in a block, and its own SHA-256."""

    block: str
    start: int
    size: int
    hash: str


class Entry(NamedTuple):
    """A file, a folder or a symbolic link. Times and owners are not kept."""

    path: str
    type: str
    mode: int
    size: int = 0
    hashes: tuple[str, ...] = ()
    """The SHA-256 of each `BLOCK_SIZE` bytes of a file. Equal hashes mean equal content."""
    bundle: str = ""
    """The block that holds a small file, from `offset` on. Otherwise `hashes` name its blocks."""
    offset: int = 0
    target: str = ""

    @property
    def blocks(self) -> tuple[str, ...]:
        return (self.bundle,) if self.bundle else self.hashes

    def pieces(self) -> Iterator[Piece]:
        for number, digest in enumerate(self.hashes):
            size = min(BLOCK_SIZE, self.size - number * BLOCK_SIZE)
            yield Piece(self.bundle or digest, self.offset, size, digest)


@dataclass(frozen=True, slots=True)
class Limits:
    files: int
    """The most files and links. There may be as many folders again."""
    size: int

    def check(self, files: int, folders: int, size: int) -> None:
        if max(files, folders) > self.files:
            what = "files" if files > self.files else "folders"
            raise TreeError(f"there are more than {self.files:,} {what}, which is the limit")
        if size > self.size:
            raise TreeError(
                f"the files hold more than {format_size(self.size)}, which is the limit"
            )


LARGEST = Limits(1_000_000, 200 << 30)
"""What the format can hold. The configured limits are at most these."""


class Tree:
    """Checked entries, sorted by path. Every entry's parent is among them, and is a folder."""

    def __init__(self, entries: Iterable[Entry], limits: Limits = LARGEST) -> None:
        self.entries = sorted(entries, key=attrgetter("path"))
        self.size = 0
        folders, previous = {""}, None
        for entry in self.entries:
            path = entry.path
            parent, _, name = path.rpartition("/")
            # The parent has been checked, so a plain name is all that is left to check.
            plain = name.isascii() and len(name) <= _MAX_NAME and len(path) <= MAX_PATH // 4
            if parent not in folders or not plain or name in _BAD_NAMES or path[0] == "/":
                check_path(path)
            if parent not in folders or "\0" in name:
                raise TreeError(f"{_shown(path)} is not inside a folder of the tree")
            if path == previous:
                raise TreeError(f"{_shown(path)} is listed twice")
            _check_content(entry)
            if entry.type == FOLDER:
                folders.add(path)
            self.size += entry.size
            previous = path
        self.files = len(self.entries) - len(folders) + 1
        """The number of files and links."""
        limits.check(self.files, len(folders) - 1, self.size)

    def blocks(self) -> set[str]:
        """The blocks that hold the files' content."""
        return {block for entry in self.entries for block in entry.blocks}


def is_id(text: object) -> bool:
    """Whether this can name a block or a tree."""
    return isinstance(text, str) and _ID.fullmatch(text) is not None


def check_path(path: str) -> None:
    """Accepts a relative path with no `.` or `..`. Bytes that are not UTF-8 are surrogates."""
    if "\0" in path or not _BAD_NAMES.isdisjoint(path.split("/")):
        raise TreeError(f"{_shown(path)} is not a plain relative path")
    encoded = _encoded(path)
    if encoded is None:
        raise TreeError(f"{_shown(path)} cannot be a file's name")
    if len(encoded) > MAX_PATH or max(map(len, encoded.split(b"/"))) > _MAX_NAME:
        raise TreeError(f"the path {_shown(path)} is too long")


def link_stays_inside(path: str, target: str) -> bool:
    """Whether a link at `path` cannot lead out of its tree, whatever other links it passes.

    A `..` counts only at the start, where it climbs real folders. After a name it could climb out
    of wherever another link leads.
    """
    encoded = _encoded(target)
    if not encoded or len(encoded) > MAX_PATH or "\0" in target or target.startswith("/"):
        return False
    names = [name for name in target.split("/") if name not in ("", ".")]
    climbs = names.count("..")
    return climbs <= path.count("/") and names[:climbs] == [".."] * climbs


def _check_content(entry: Entry) -> None:
    path, kind, mode, size, hashes, bundle, offset, target = entry
    if kind == FILE:
        fits = len(hashes) == 1 and 0 <= offset <= BLOCK_SIZE - size if bundle else offset == 0
        sound = size >= 0 and len(hashes) == -(-size // BLOCK_SIZE) and fits and not target
    else:
        sound = kind in (FOLDER, LINK) and not (size or hashes or bundle or offset)
    if not (sound and 0 <= mode <= 0o777):
        raise TreeError(f"{_shown(path)} is not a well-formed file, folder or link")
    if kind == LINK and not link_stays_inside(path, target):
        raise TreeError(f"the link {_shown(path)} leads out of the folder, to {_shown(target)}")


def _encoded(text: str) -> bytes | None:
    """None unless the text is what a file system's bytes decode to, so that no two are alike."""
    try:
        encoded = text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return None
    return encoded if encoded.decode(errors="surrogateescape") == text else None


def _shown(path: str) -> str:
    return repr(path[:200])
