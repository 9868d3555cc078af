"""Writes and reads the GNU tar format as a stream. `tarfile` blocks, and is ten times as slow."""

import struct
from collections.abc import AsyncIterable, AsyncIterator
from typing import NamedTuple

from dispatcher.api.trees import FILE, FOLDER, LINK, Entry
from dispatcher.kube.errors import ApiError

REGULAR, HARD_LINK, SYMBOLIC_LINK = b"0", b"1", b"2"
END = bytes(1024)

_BLOCK = 512
_FIELD = 100
_LONG_NAME, _LONG_TARGET = b"L", b"K"
_LONGEST_NAME = 8192
_TYPES = {FILE: REGULAR, FOLDER: b"5", LINK: SYMBOLIC_LINK}
_HEADER = struct.Struct("100s8s8s8s12s12s8sc100s8s247x")
_EMPTY = bytes(_BLOCK)
_ROOT = b"0000000"
_GNU = b"ustar  "


class Member(NamedTuple):
    name: str
    type: bytes
    size: int
    target: str


def header(entry: Entry, modified: int) -> bytes:
    """What precedes an entry's content. A folder stays writable, or it could not be filled."""
    name, target = _encode(entry.path), _encode(entry.target)
    mode = entry.mode | 0o700 if entry.type == FOLDER else entry.mode
    block = _header(name, _TYPES[entry.type], mode, entry.size, modified, target)
    for kind, text in ((_LONG_NAME, name), (_LONG_TARGET, target)):
        if len(text) >= _FIELD:
            size = len(text) + 1
            block = (
                _header(b"././@LongLink", kind, 0, size, 0, b"")
                + text
                + b"\0"
                + padding(size)
                + block
            )
    return block


def padding(size: int) -> bytes:
    return _EMPTY[: -size % _BLOCK]


def _header(name: bytes, kind: bytes, mode: int, size: int, modified: int, target: bytes) -> bytes:
    stated = b"%011o" % size if size < 8**11 else b"\x80" + size.to_bytes(11)
    fields = (b"%07o" % mode, _ROOT, _ROOT, stated, b"%011o" % min(max(modified, 0), 8**11 - 1))
    block = _HEADER.pack(name, *fields, b" " * 8, kind, target, _GNU)
    return block[:148] + b"%06o\0 " % sum(block[:265]) + block[156:]


class Reader:
    """Reads tar archives that follow one another. Each member's content must be read in turn."""

    def __init__(self, chunks: AsyncIterable[bytes]) -> None:
        self._chunks = aiter(chunks)
        self._chunk = b""
        self._offset = 0

    async def next(self) -> Member | None:
        """Returns None at the end of the stream."""
        long: dict[bytes, bytes] = {}
        blank = 0
        while await self._has_more():
            block = await self._read(_BLOCK)
            if block == _EMPTY:
                # GNU tar fills its last record with up to 20 such blocks.
                if (blank := blank + 1) > 64:
                    raise _malformed("has too many empty blocks")
                continue
            name, _, _, _, stated, _, _, kind, target, magic = _HEADER.unpack(block)
            if not magic.startswith(_GNU):
                raise _malformed("is not in GNU's format")
            size = _size(stated)
            if kind not in (_LONG_NAME, _LONG_TARGET):
                name, target = long.get(_LONG_NAME, name), long.get(_LONG_TARGET, target)
                return Member(_decode(name), kind, size, _decode(target))
            if size > _LONGEST_NAME or kind in long:
                raise _malformed("has a name that is too long")
            long[kind] = await self.whole(size)
        return None

    async def whole(self, size: int) -> bytes:
        """The content of a small member."""
        return (await self._read(size + -size % _BLOCK))[:size]

    async def content(self, size: int) -> AsyncIterator[bytes]:
        left = size
        while left:
            part = await self._read_some(left)
            left -= len(part)
            yield part
        await self._read(-size % _BLOCK)

    async def _read(self, size: int) -> bytes:
        if (end := self._offset + size) <= len(self._chunk):
            start, self._offset = self._offset, end
            return self._chunk[start:end]
        parts = []
        while size:
            parts.append(await self._read_some(size))
            size -= len(parts[-1])
        return b"".join(parts)

    async def _read_some(self, most: int) -> bytes:
        if not await self._has_more():
            raise _malformed("is cut short")
        part = self._chunk[self._offset : self._offset + most]
        self._offset += len(part)
        return part

    async def _has_more(self) -> bool:
        while self._offset == len(self._chunk):
            chunk = await anext(self._chunks, None)
            if chunk is None:
                return False
            self._chunk, self._offset = chunk, 0
        return True


def _size(field: bytes) -> int:
    if field[0] == 0x80:
        return int.from_bytes(field[1:])
    digits = field.strip(b"\0 ")
    if not digits or digits.strip(b"01234567"):
        raise _malformed("states a size that is no number")
    return int(digits, 8)


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _decode(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="surrogateescape")


def _malformed(what: str) -> ApiError:
    return ApiError(0, "Malformed", f"the tar archive that the pod sent {what}")
