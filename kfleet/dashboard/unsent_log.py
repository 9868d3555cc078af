"""Buffers the part of a job's log that has not been sent to a page yet, in bounded memory."""

import codecs
from collections import deque

from dispatcher.api.objects import Json

MAX_UNSENT_LOG = 256 << 10

_DROPPED = "Some output is left out, as it came faster than the page could read it."


class UnsentLog:
    """Buffers a job's log for one page. If the page reads too slowly, the oldest is dropped."""

    def __init__(self) -> None:
        self._parts: deque[bytes | str] = deque()
        """The job's output as bytes, and remarks about it as strings."""
        self._size = 0
        self._has_dropped = False
        self._problem: str | None = None
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def write(self, data: bytes) -> None:
        self._has_dropped |= len(data) > MAX_UNSENT_LOG
        self._add(data[-MAX_UNSENT_LOG:])

    def tell(self, remark: str) -> None:
        self._add(_capitalized(remark))

    def report(self, problem: str) -> None:
        self._problem = problem and f"The log is interrupted, and will resume: {problem}"

    def fail(self, cause: str) -> None:
        self._problem = _capitalized(cause)

    def take(self) -> Json:
        """Empties the buffer into the fields of a message. They are empty if nothing is new."""
        parts: list[Json] = [{"remark": _DROPPED}] if self._has_dropped else []
        parts += [
            {"remark": part} if isinstance(part, str) else {"text": self._decoder.decode(part)}
            for part in self._parts
        ]
        taken: Json = {"parts": parts} if parts else {}
        if self._problem is not None:
            taken["problem"] = self._problem
        self._parts, self._size, self._has_dropped, self._problem = deque(), 0, False, None
        return taken

    def _add(self, part: bytes | str) -> None:
        self._parts.append(part)
        self._size += len(part)
        while self._size > MAX_UNSENT_LOG:
            self._size -= len(self._parts.popleft())
            self._has_dropped = True


def _capitalized(line: str) -> str:
    return line[:1].upper() + line[1:]
