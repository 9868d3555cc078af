"""Sets of completion indexes. An array may have 20,000, so each set is one integer's bits."""

import base64
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from dispatcher.api.formats.indexes import MAX_INDEXES

_RANGE = re.compile("([0-9]{1,6})(?:-([0-9]{1,6}))?")
_ONES = re.compile("1+")
_MAX_BYTES = MAX_INDEXES // 8


@dataclass(frozen=True, slots=True)
class IndexSet:
    """An immutable set with `|`, `&`, `-`, `<=`, `in` and `len`. `str` gives a Job's `1,3-5`."""

    bits: int = 0

    @staticmethod
    def of(indexes: Iterable[int]) -> "IndexSet":
        return IndexSet(sum(1 << index for index in set(indexes)))

    @staticmethod
    def below(end: int) -> "IndexSet":
        return IndexSet((1 << end) - 1)

    @staticmethod
    def parse(text: str) -> "IndexSet":
        """Reads `1,3-5`. Raises ValueError."""
        return _parse(text)

    @staticmethod
    def unpack(text: str) -> "IndexSet":
        """Reads what `pack` wrote. Raises ValueError."""
        try:
            packed = zlib.decompressobj().decompress(base64.b64decode(text), _MAX_BYTES)
        except zlib.error as error:
            raise ValueError("it is not a packed set of indexes") from error
        return IndexSet(int.from_bytes(packed, "little"))

    def pack(self) -> str:
        """Returns a form that stays within 4 KiB for 20,000 indexes, however scattered."""
        packed = self.bits.to_bytes(-(-self.end // 8), "little")
        return base64.b64encode(zlib.compress(packed)).decode()

    @property
    def end(self) -> int:
        """One more than the highest index, or 0 if the set is empty."""
        return self.bits.bit_length()

    def ranges(self) -> Iterator[range]:
        if self.bits:
            start = (self.bits & -self.bits).bit_length() - 1
            for ones in _ONES.finditer(f"{self.bits >> start:b}"[::-1]):
                yield range(start + ones.start(), start + ones.end())

    def first(self, count: int) -> "IndexSet":
        """Returns the lowest `count` indexes, or all if there are no more."""
        for span in self.ranges():
            if count <= len(span):
                return self & IndexSet.below(span.start + count)
            count -= len(span)
        return self

    def __or__(self, other: "IndexSet") -> "IndexSet":
        return IndexSet(self.bits | other.bits)

    def __and__(self, other: "IndexSet") -> "IndexSet":
        return IndexSet(self.bits & other.bits)

    def __sub__(self, other: "IndexSet") -> "IndexSet":
        return IndexSet(self.bits & ~other.bits)

    def __le__(self, other: "IndexSet") -> bool:
        return not self.bits & ~other.bits

    def __contains__(self, index: int) -> bool:
        return index >= 0 and bool(self.bits >> index & 1)

    def __bool__(self) -> bool:
        return bool(self.bits)

    def __len__(self) -> int:
        return self.bits.bit_count()

    def __iter__(self) -> Iterator[int]:
        return (index for span in self.ranges() for index in span)

    def __str__(self) -> str:
        return ",".join(
            f"{span.start}-{span[-1]}" if len(span) > 1 else str(span.start)
            for span in self.ranges()
        )

    def __repr__(self) -> str:
        return f"IndexSet({str(self)!r})"


NO_INDEXES = IndexSet()


@lru_cache(maxsize=128)
def _parse(text: str) -> IndexSet:
    bits = 0
    for part in text.split(",") if text else ():
        found = _RANGE.fullmatch(part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (1, 0)
        if not first <= last < MAX_INDEXES:
            raise ValueError(f"{part[:40]!r} is not an index or a range of them, such as 1-10")
        bits |= (1 << last + 1) - (1 << first)
    return IndexSet(bits)
