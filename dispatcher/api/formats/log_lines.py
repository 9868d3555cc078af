"""Turns a kubelet's answers into one container's output, without repeats, and reports gaps.

The log is always requested with timestamps. They show where to resume after a broken stream, and
tell the container's lines from the errors that a kubelet writes into the same answer.

A kubelet serves only a container's newest log file. So if a resumed stream lacks the last line that
was shown, the file has been replaced, and whatever followed that line in the old file is lost.

The archive answers in the same form. It adds remarks, such as where lines are missing, on lines
that start with `REMARK` in place of a timestamp.
"""

import re
import sys
from collections.abc import Callable
from typing import NamedTuple

from dispatcher.api.formats.times import format_time, parse_time

REMARK = b"[kfleet] "

_MAX_HELD = 1 << 16
_WHOLE_LINE = sys.maxsize
_ROTATION_INTERVAL = 10.0
"""By default, a kubelet rotates a log at most this often."""
_BACKLOG_BYTES = 1 << 20
_STAMP = re.compile(rb"(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)) ")
_KUBELET_ERROR = re.compile(
    rb"unable to retrieve container logs for \w+://|rpc error: code = \w+ desc = "
    rb"|failed to (?:create fsnotify watcher|watch directory|try resolving symlinks in path"
    rb"|(?:open|read|reset seek in) log file|get parse function)"
)


class Cursor(NamedTuple):
    """How far a log has been read. The archive stores this."""

    last: str = ""
    """The timestamp of the last line."""
    newest: str = ""
    lines_at_last: int = 0
    shown: int = 0
    """How many bytes of the last line were written, if it has not ended."""


_START = Cursor()


def time_of(line: bytes) -> float | None:
    """Returns the time with which a line starts, or None if it has none."""
    try:
        return parse_time(found[1].decode()) if (found := _STAMP.match(line)) else None
    except ValueError:
        return None


class LogLines:
    """Takes the bytes of successive streams of one log, and writes each byte of output once."""

    def __init__(
        self,
        write: Callable[[bytes], None],
        tell_gap: Callable[[str], None] = lambda _: None,
        *,
        tell_remark: Callable[[str], None] = lambda _: None,
        timestamps: bool = False,
        cursor: Cursor = _START,
    ) -> None:
        self._write = write
        self._tell_gap = tell_gap
        self._tell_remark = tell_remark
        self._timestamps = timestamps
        # The timestamps of the last line and of the newest. They may differ, as standard output and
        # standard error can be slightly out of order.
        self._last, self._newest = cursor.last.encode(), cursor.newest.encode()
        self._lines_at_last, self._shown_of_last = cursor.lines_at_last, cursor.shown
        self._output: list[bytes] = []
        self.begin_stream(0.0)

    @property
    def cursor(self) -> Cursor:
        last, newest = self._last.decode(), self._newest.decode()
        return Cursor(last, newest, self._lines_at_last, self._shown_of_last)

    @property
    def lacks_last_line(self) -> bool:
        """Whether this stream has brought neither the last line nor a later one."""
        return self._repeats > 0 and not self._is_new_run

    @property
    def is_empty(self) -> bool:
        return self._lines_at_last == 0

    @property
    def is_flowing(self) -> bool:
        """Whether this stream has brought any of the container's output."""
        return self._backlog > 0 and not self._error

    def begin_stream(
        self,
        now: float,
        *,
        started: float | None = None,
        hide: int = 0,
        is_new_run: bool = False,
        is_exact: bool = False,
    ) -> str:
        """Returns the `sinceTime` to ask for, which is empty at first.

        `started` is when the container started, if the stream should begin with its first line.
        `hide` is how many lines to read past without showing them. With `is_new_run`, the last line
        is from before the container restarted. With `is_exact`, the stream remarks on its own gaps.
        """
        self._is_new_run, self._is_exact = is_new_run, is_exact
        self._opened, self._started, self._hide = now, started, hide
        self._repeats = self._lines_at_last
        self._held = self._error = b""
        self._mid_line = False
        self._skip = self._backlog = 0
        return self._last.decode()

    def feed(self, chunk: bytes) -> None:
        """Takes the next bytes. An unfinished line is held back after its last carriage return."""
        *lines, rest = (self._held + chunk).split(b"\n")
        for line in lines:
            self._take(line + b"\n")
        cut = len(rest) if len(rest) > _MAX_HELD else rest.rfind(b"\r") + 1
        if cut:
            self._take(rest[:cut])
        self._held = rest[cut:]
        self._flush()

    def pause(self) -> None:
        """Writes the unfinished line, if any. Call it when the stream has nothing more for now."""
        self._release_held()
        self._backlog, self._started = 0, None

    def end_stream(self) -> str:
        """Finishes a stream that ended normally. Returns the kubelet's error, if it sent one."""
        # After a progress bar, the error does not start a line, and is recognized only by its text.
        if self._mid_line and (found := _KUBELET_ERROR.search(self._held)):
            self._held, self._error = self._held[: found.start()], self._held[found.start() :]
        self._release_held()
        unstamped = b"" if _STAMP.match(self._held) else self._held
        return (unstamped or self._error).decode(errors="replace").strip()

    def end_line(self) -> None:
        """Ends an unfinished line that will not be continued."""
        if self._shown_of_last:
            self._output.append(b"\n")
            self._shown_of_last = 0
        self._flush()

    def _release_held(self) -> None:
        stamped = _STAMP.match(self._held)
        if self._held and (self._mid_line or (stamped and stamped.end() < len(self._held))):
            self._take(self._held)
            self._held = b""
            self._flush()

    def _take(self, piece: bytes) -> None:
        ends_line = piece.endswith(b"\n")
        if not self._mid_line and ends_line and piece.startswith(REMARK):
            self.end_line()
            self._tell_remark(piece.removeprefix(REMARK).decode(errors="replace").strip())
            return
        if not self._mid_line:
            piece = self._begin_line(piece)
        self._mid_line = not ends_line
        self._backlog += len(piece)
        if self._skip < len(piece):
            self._output.append(piece[self._skip :])
            self._shown_of_last = 0 if ends_line else self._shown_of_last + len(piece) - self._skip
        self._skip = max(0, self._skip - len(piece))

    def _begin_line(self, piece: bytes) -> bytes:
        """Decides how much of the line to skip. Returns the piece as it is to be shown."""
        stamped = _STAMP.match(piece)
        stamp = stamped[1] if stamped else b""
        self._skip = _WHOLE_LINE
        if not stamped and _KUBELET_ERROR.match(piece):
            self._error = piece
        elif self._repeats and stamp <= self._newest:
            self._repeats -= stamp == self._last
            if not self._repeats and self._shown_of_last:
                self._skip = self._shown_of_last
        else:
            if stamp:
                self._look_for_gap(stamp)
            self._lines_at_last = 1 + (self._lines_at_last if stamp == self._last else 0)
            self._last, self._newest = stamp, max(stamp, self._newest)
            self._skip = _WHOLE_LINE if self._hide else 0
            self._hide, self._repeats = max(0, self._hide - 1), 0
        return piece[stamped.end() :] if stamped and not self._timestamps else piece

    def _look_for_gap(self, stamp: bytes) -> None:
        if stamp[:19] == self._newest[:19] and not self._repeats:
            return
        if (moment := time_of(stamp + b" ")) is None:
            return
        if previous := time_of(self._newest + b" "):
            # If its reader has fallen behind, a kubelet silently skips to the newest file.
            is_jump = moment - previous >= _ROTATION_INTERVAL
            was_behind = self._backlog >= _BACKLOG_BYTES and previous > self._opened
            if self.lacks_last_line or (is_jump and was_behind and not self._is_exact):
                self._gap(f"Lines from {format_time(previous)} to {format_time(moment)}")
            if is_jump:
                self._backlog = 0
        elif self._started and not self._is_exact and moment - self._started >= _ROTATION_INTERVAL:
            self._gap(f"Lines from before {format_time(moment)}")

    def _gap(self, lines: str) -> None:
        self.end_line()
        self._tell_gap(lines)

    def _flush(self) -> None:
        if self._output:
            output, self._output = b"".join(self._output), []
            self._write(output)
