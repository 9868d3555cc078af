"""Blocks: their names, their compressed form, and how several are put in one request."""

import struct
from collections.abc import Iterable
from hashlib import sha256
from zlib import crc32

import zstandard

from dispatcher.api.trees.entries import BLOCK_SIZE, Piece, TreeError

SMALL_FILE = 512 << 10
"""A file of at most this size goes into a bundle."""
MAX_PACKED = BLOCK_SIZE + (BLOCK_SIZE >> 7)
"""The largest compressed block. Random bytes grow a little."""
MAX_BATCH = 64
"""The most blocks in one request."""

_HEADER = struct.Struct("!32sI")
MAX_BATCH_BYTES = MAX_PACKED + MAX_BATCH * _HEADER.size
_LEAST_WEIGHT = SMALL_FILE // 256


def block_id(data: bytes) -> str:
    return sha256(data).hexdigest()


def pack(data: bytes) -> bytes:
    """The form in which a block is stored and sent: one Zstandard frame that states its size."""
    return zstandard.compress(data, 1)


def unpack(name: str, packed: bytes) -> bytes:
    """Returns the verified content. It never allocates more than one block."""
    try:
        if not 0 < zstandard.frame_content_size(packed) <= BLOCK_SIZE:
            raise TreeError(f"block {name} does not state a size of at most {BLOCK_SIZE} bytes")
        data = zstandard.ZstdDecompressor().decompress(packed, allow_extra_data=False)
    except zstandard.ZstdError:
        raise TreeError(f"block {name} cannot be decompressed") from None
    if block_id(data) != name:
        raise TreeError(f"block {name} does not have the content that its name promises")
    return data


def cut(block: bytes, piece: Piece) -> bytes:
    """Returns a piece of a file from its verified block."""
    data = block[piece.start : piece.start + piece.size]
    whole = piece.hash == piece.block and len(data) == len(block)
    if len(data) != piece.size or not (whole or block_id(data) == piece.hash):
        raise TreeError(f"block {piece.block} does not hold what the tree says")
    return data


def path_hash(path: str) -> int:
    return crc32(path.encode(errors="surrogateescape"))


def ends_bundle(path: str, size: int, bundle_size: int) -> bool:
    """Whether the bundle ends after this file, which has brought it to `bundle_size`.

    Nearly always the file alone decides, so an edit moves no other bundle's ends. On average a
    bundle has 512 KiB or 256 files, whichever comes first.
    """
    by_chance = path_hash(path) % SMALL_FILE < max(size, _LEAST_WEIGHT)
    return by_chance or bundle_size > BLOCK_SIZE - SMALL_FILE


def join_batch(blocks: Iterable[tuple[str, bytes]]) -> bytes:
    """A request's or a response's body, from the names and packed forms of blocks."""
    parts: list[bytes] = []
    for name, packed in blocks:
        parts += (_HEADER.pack(bytes.fromhex(name), len(packed)), packed)
    return b"".join(parts)


def split_batch(body: bytes) -> list[tuple[str, bytes]]:
    blocks: list[tuple[str, bytes]] = []
    position = 0
    while position < len(body):
        start = position + _HEADER.size
        if start > len(body) or len(blocks) == MAX_BATCH:
            raise TreeError(f"the body is not a batch of at most {MAX_BATCH} blocks")
        name, size = _HEADER.unpack_from(body, position)
        position = start + size
        if position > len(body):
            raise TreeError("the last block of the batch is cut short")
        blocks.append((name.hex(), body[start:position]))
    return blocks
