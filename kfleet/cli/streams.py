"""Standard output and error that survive a closed pipe, a full disk and any locale."""

import io
import os
import sys
from typing import Any, TextIO


class OutputError(Exception):
    """Output failed. It is no OSError, which a log stream would mistake for a broken connection."""


class OutputClosedError(OutputError):
    """The reader has gone, as `head` does. The command ends without a message."""


def guard_streams() -> None:
    sys.stdout = _guarded(sys.stdout, is_essential=True)
    sys.stderr = _guarded(sys.stderr, is_essential=False)


def _guarded(stream: Any, *, is_essential: bool) -> TextIO:
    if stream is None:  # Its descriptor was closed at the start.
        return io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8", "backslashreplace")
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        terminal: TextIO = stream
        return terminal
    return io.TextIOWrapper(
        io.BufferedWriter(_File(stream.fileno(), is_essential=is_essential)),
        stream.encoding,
        "backslashreplace",
        line_buffering=stream.line_buffering or stream.write_through,
    )


class _File(io.FileIO):
    """Fails at most once, and then drops what it is given, so that Python's last flush is quiet."""

    def __init__(self, descriptor: int, *, is_essential: bool) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._is_essential = is_essential
        self._is_broken = False

    def write(self, data: Any) -> int:
        if not self._is_broken:
            try:
                return super().write(data)
            except OSError as error:
                self._is_broken = True
                if self._is_essential and isinstance(error, BrokenPipeError):
                    raise OutputClosedError from None
                if self._is_essential:
                    raise OutputError(f"cannot write the output: {error.strerror}") from None
        return len(data)
