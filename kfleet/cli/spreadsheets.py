"""Prints CSV in which a spreadsheet finds no formula."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence

from kfleet.cli.text import clean

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# Where a spreadsheet splits at semicolons or tabs, what follows one starts a cell too.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@\uff0b\uff0d\uff1d\uff20])""")


def print_rows(rows: Iterable[Sequence[str]]) -> None:
    as_shown = clean if sys.stdout.isatty() else str
    lines = _Lines()
    csv.writer(lines).writerows([as_text(as_shown(cell)) for cell in row] for row in rows)
    text = "".join(lines)
    # Without a byte-order mark, Excel reads any other than ASCII in a legacy encoding.
    sys.stdout.buffer.write(text.encode("ascii" if text.isascii() else "utf-8-sig"))
    sys.stdout.buffer.flush()


class _Lines(list[str]):
    def write(self, line: str) -> None:
        self.append(line.removesuffix("\r\n") + "\n")


def as_text(cell: str) -> str:
    """Puts an apostrophe before whatever a spreadsheet would run as a formula. Numbers stay."""
    return cell if _NUMBER.fullmatch(cell) else _FORMULA.sub("'", cell)
