"""Prints text with the control characters removed, and in colour on a terminal."""

import os
import re
import sys
from types import SimpleNamespace
from typing import Literal, TypeAlias

Colour: TypeAlias = Literal["red", "green", "yellow", "cyan", "bold", "dim"]

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_BREAKS = re.compile("[\t-\r\x85\u2028\u2029]+")
# Control characters, the marks that reorder text, and halves of a surrogate pair.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_status = SimpleNamespace(is_shown=False)


def clean(text: object) -> str:
    """Joins the text into one line, and removes control characters."""
    return _UNSAFE.sub("", _BREAKS.sub(" ", str(text)))


def escape_unsafe(json_line: str) -> str:
    """Escapes the C1 controls and text-reordering marks that JSON allows unescaped."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json_line)


def paint(text: str, colour: Colour | None) -> str:
    wanted = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    if colour and wanted and os.environ.get("TERM") != "dumb":
        return f"\x1b[{_CODES[colour]}m{text}\x1b[0m"
    return text


def say(line: object = "", colour: Colour | None = None) -> None:
    print(paint(clean(line), colour), flush=True)


def note(line: object) -> None:
    """Progress and warnings go to standard error, so that they stay out of a pipe."""
    if _status.is_shown:
        show_status("")
    print(clean(line), file=sys.stderr, flush=True)


def show_status(line: str) -> None:
    """Replaces the last line of the terminal on standard error. The next note erases it."""
    if line or _status.is_shown:
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        print(f"\r{clean(line)[: columns - 1]}\x1b[K", end="", file=sys.stderr, flush=True)
    _status.is_shown = bool(line)


def write_output(data: bytes) -> None:
    """Writes a job's own output unchanged."""
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
