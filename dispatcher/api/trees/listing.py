"""Encodes a tree as blocks: listings of entries, and a root that names the listings.

Both are JSON. The standard library reads and writes it, because orjson refuses the surrogates that
stand for a file name's bytes that are not UTF-8.
"""

import json
from collections.abc import Iterable, Iterator, Sequence

from dispatcher.api.trees.blocks import block_id, path_hash
from dispatcher.api.trees.entries import (
    BLOCK_SIZE,
    FOLDER,
    LARGEST,
    Entry,
    Limits,
    Tree,
    TreeError,
    is_id,
)

VERSION = 1

_ENTRIES_PER_PART = 1024
_USUAL_LISTING_BYTES = 256 << 10
_LISTING_BYTES = 1 << 20
_MAX_LISTINGS = 8192
_BYTES_PER_FILE = 1024
"""With `_LISTING_BYTES`, this bounds the listings' total size. An entry has about 200 bytes."""
_ROW_TYPES = (str, str, int, int, list, str, int, str)


class UnknownVersionError(TreeError):
    """A later release wrote this."""


def encode_tree(tree: Tree) -> tuple[str, dict[str, bytes]]:
    """Returns the tree's ID, and the blocks of its listings and its root."""
    return join_parts(encode_parts(tree.entries))


def encode_parts(entries: Sequence[Entry]) -> list[str]:
    """Encodes entries, without checking them, in parts that a writer may keep and use again."""
    return [_dump(part)[1:-1] for part in _split(entries)]


def join_parts(parts: Iterable[str]) -> tuple[str, dict[str, bytes]]:
    """As `encode_tree`. A part's first path decides whether it begins a listing, as a rule."""
    listings: list[list[str]] = []
    size = 0
    for part in parts:
        first_path = part[: part.index('",')]
        by_chance = int(block_id(first_path.encode())[:8], 16) % _USUAL_LISTING_BYTES < len(part)
        if not listings or by_chance or size + len(part) > 3 * _LISTING_BYTES:
            listings.append([])
            size = 0
        listings[-1].append(part)
        size += len(part) + 1
    encoded = (f"[{','.join(listing)}]".encode() for listing in listings)
    blocks = {block_id(listing): listing for listing in encoded}
    root = _dump({"version": VERSION, "listings": list(blocks)}).encode()
    return block_id(root), blocks | {block_id(root): root}


def read_root(root: bytes) -> list[str]:
    """The blocks that list a tree's entries."""
    match _load(root):
        case {"version": version} if version != VERSION:
            raise UnknownVersionError(f"the tree has version {str(version)[:20]}: upgrade kfleet")
        case {"version": _, "listings": list(names)} if len(names) <= _MAX_LISTINGS:
            if all(map(is_id, names)):
                return names
    raise TreeError("the block is not the root of a tree")


class TreeReader:
    """Takes a tree's listings one by one, and stops as soon as a limit is passed."""

    def __init__(self, limits: Limits = LARGEST) -> None:
        self._limits = limits
        self._entries: list[Entry] = []
        self._bundles = {"": ""}
        self._folders = self._size = 0
        self._room = 4 * _LISTING_BYTES + limits.files * _BYTES_PER_FILE

    def add(self, listing: bytes) -> None:
        self._room -= len(listing)
        if self._room < 0:
            raise TreeError("the paths of the files are too long in all")
        rows = _load(listing)
        if not isinstance(rows, list):
            raise TreeError("the block is not a listing of a tree")
        self._entries += map(self._entry, rows)
        self._limits.check(len(self._entries) - self._folders, self._folders, self._size)

    def blocks(self) -> set[str]:
        """The blocks that the entries so far use."""
        return {block for entry in self._entries for block in entry.blocks}

    def finish(self) -> Tree:
        return Tree(self._entries, self._limits)

    def _entry(self, row: object) -> Entry:
        if not isinstance(row, list) or tuple(map(type, row)) != _ROW_TYPES:
            raise TreeError("a listing has a malformed entry")
        path, kind, mode, size, hashes, bundle, offset, target = row
        if not (all(map(is_id, hashes)) and (bundle in self._bundles or is_id(bundle))):
            raise TreeError("a listing has a malformed hash")
        self._folders += kind == FOLDER
        self._size += max(size, (len(hashes) - 1) * BLOCK_SIZE, 0)
        bundle = self._bundles.setdefault(bundle, bundle)
        return Entry(path, kind, mode, size, tuple(hashes), bundle, offset, target)


def listed_blocks(listing: bytes) -> set[str]:
    reader = TreeReader()
    reader.add(listing)
    return reader.blocks()


def _split(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    start = size = 0
    for index, entry in enumerate(entries):
        # JSON takes up to 12 bytes for a character.
        weight = 128 + 12 * (len(entry.path) + len(entry.target)) + 67 * len(entry.hashes)
        by_chance = path_hash(entry.path) % _ENTRIES_PER_PART == 0
        if size and (by_chance or size + weight > 3 * _LISTING_BYTES):
            yield entries[start:index]
            start, size = index, 0
        size += weight
    if size:
        yield entries[start:]


def _dump(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _load(data: bytes) -> object:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise TreeError("the block is not a part of a tree") from None
