"""Reads a stored log with a kubelet's options, in bounded memory."""

import math
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from dispatcher.api.formats.log_lines import REMARK, time_of
from dispatcher.tasks import in_order
from manager.archive.logs.storage import SEGMENT, StoredPod, remark_line

_STAMP_LENGTH = 40
_READ_AHEAD = 8
_TOO_LARGE = "Lines are left out here, because the log is larger than the archive keeps."


async def find_start(pod: StoredPod, container: str, lines: int | None, since: float | None) -> int:
    """Returns the offset of the last `lines` lines that are no older than `since`.

    As a kubelet does, it goes by whole seconds. Remarks do not count as lines.
    """
    start = end = pod.logs[container].size
    if lines is None and since is None:
        return 0
    left = math.inf if lines is None else lines
    async with aclosing(_lines_backwards(pod, container, end)) as heads:
        async for offset, head in heads:
            if not head.startswith(REMARK):
                moment = time_of(head) if since is not None else None
                if not left or (moment and since and moment < math.floor(since)):
                    return start
                left -= 1
            start = offset
    return start


async def _lines_backwards(
    pod: StoredPod, container: str, end: int
) -> AsyncGenerator[tuple[int, bytes], None]:
    """Yields the offset and the first bytes of each line, as far back as the log is unbroken."""
    following = b""
    for number in range((end - 1) // SEGMENT, -1, -1):
        segment = await pod.segment(container, number)
        if segment is None:
            break
        base = number * SEGMENT
        segment = segment[: end - base]
        data, position = segment + following, len(segment)
        while (position := segment.rfind(b"\n", 0, position)) >= 0:
            if base + position + 1 < end:
                yield base + position + 1, data[position + 1 : position + 1 + _STAMP_LENGTH]
        following = data[:_STAMP_LENGTH]
        if number == 0:
            yield 0, following


class LogReading:
    """Yields a log's bytes from an offset on, and goes on from there each time it is asked."""

    def __init__(self, pod: StoredPod, container: str, start: int) -> None:
        self.offset = start
        self._pod = pod
        self._container = container
        self._mid_line = False
        self._in_gap = False

    def remark(self, sentence: str) -> bytes:
        line, self._mid_line = b"\n" * self._mid_line + remark_line(sentence), False
        return line

    async def more(self) -> AsyncGenerator[bytes, None]:
        log = self._pod.logs[self._container]
        end, (first_dropped, next_kept) = log.size, log.state.dropped
        numbers = range(self.offset // SEGMENT, math.ceil(end / SEGMENT) * (self.offset < end))
        # One of the dropped segments stands for all of them.
        skipped = range(max(first_dropped, numbers.start) + 1, next_kept)
        wanted = [number for number in numbers if number not in skipped]
        async with aclosing(in_order(partial(self._read, end), wanted, _READ_AHEAD)) as segments:
            async for number, segment in segments:
                if data := self._take(number, segment):
                    yield data
        self.offset = end

    async def _read(self, end: int, number: int) -> tuple[int, bytes | None]:
        segment = await self._pod.segment(self._container, number)
        return number, segment and segment[: end - number * SEGMENT]

    def _take(self, number: int, segment: bytes | None) -> bytes:
        if segment is None:
            was_in_gap, self._in_gap = self._in_gap, True
            return b"" if was_in_gap else self.remark(_TOO_LARGE)
        data = segment[max(0, self.offset - number * SEGMENT) :]
        if self._in_gap:
            _, line_end, data = data.partition(b"\n")
            self._in_gap = not line_end
        if data:
            self._mid_line = not data.endswith(b"\n")
        return data
