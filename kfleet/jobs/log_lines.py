"""One container's log as whole lines, which can be taken up again after a broken stream."""

import re

_MAX_LINE = 1 << 16
_STAMP = re.compile(rb"(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)) ")


class LogLines:
    """Takes a log that was asked for with timestamps, and knows by them what it has shown."""

    def __init__(self, prefix: str = "", *, timestamps: bool = False) -> None:
        self._prefix = prefix.encode()
        self._timestamps = timestamps
        self._last = b""
        self._at_last = 0
        """How many lines have had the stamp `_last`."""
        self._repeats = 0
        self._unfinished = b""
        self._mid_line = self._skipping = False

    def resume(self) -> str:
        """Call it before each stream. Gives the `sinceTime` to ask for, or nothing at first."""
        self._repeats, self._unfinished = self._at_last, b""
        self._mid_line = self._skipping = False
        return self._last.decode()

    def feed(self, chunk: bytes) -> bytes:
        """What to show of it. A very long line is passed on in pieces, to bound the memory."""
        *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
        pieces = [line + b"\n" for line in lines]
        if len(self._unfinished) > _MAX_LINE:
            pieces.append(self._unfinished)
            self._unfinished = b""
        return b"".join(map(self._show, pieces))

    def finish(self) -> bytes:
        """The last line, if it had no end."""
        rest, self._unfinished = self._unfinished, b""
        return self._show(rest + b"\n") if rest or self._mid_line else b""

    def _show(self, piece: bytes) -> bytes:
        continues, self._mid_line = self._mid_line, not piece.endswith(b"\n")
        if not continues:
            stamped = _STAMP.match(piece)
            self._skipping = stamped is not None and self._was_shown(stamped[1])
            start = stamped.end() if stamped and not self._timestamps else 0
            piece = self._prefix + piece[start:]
        return b"" if self._skipping else piece

    def _was_shown(self, stamp: bytes) -> bool:
        """Stamps have a fixed width. Standard output's and error's may be slightly out of order."""
        if self._repeats and stamp <= self._last:
            self._repeats -= stamp == self._last
            return True
        self._repeats = 0
        if stamp > self._last:
            self._last, self._at_last = stamp, 0
        self._at_last += stamp == self._last
        return False
