"""Parses Slurm's format strings, such as `%.18i %9P`, and lays out tables by them."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from kfleet.cli.text import clean
from kfleet.client.errors import suggest, usage_error

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Field(Generic[_T]):
    """A value that a table can show. `letter` selects it in --format, and `names` in --Format."""

    letter: str
    names: str
    """The field's names, separated by spaces. `sacct --helpformat` lists the first."""
    title: str
    read: Callable[[_T], object]
    width: int = 10


@dataclass(frozen=True, slots=True)
class FormatColumn(Generic[_T]):
    """A field with the width and alignment that a format gives it. Width 0 means no limit."""

    field: Field[_T]
    width: int = 0
    right: bool = False

    def widened(self, items: Iterable[_T]) -> "FormatColumn[_T]":
        """Widens the column to fit every value, on a terminal only. Scripts get Slurm's widths."""
        if not (self.width and sys.stdout.isatty()):
            return self
        widths = (len(clean(self.field.read(item))) for item in items)
        return replace(self, width=max([self.width, *widths]))

    def fit(self, value: object, mark: str = "") -> str:
        """Pads a value to the column's width. One that is too long is cut, and ends in `mark`."""
        text = clean(value)
        if 0 < self.width < len(text):
            text = text[: self.width - len(mark)] + mark
        return text.rjust(self.width) if self.right else text.ljust(self.width)


def named(fields: Sequence[Field[_T]], name: str) -> Field[_T]:
    """Finds a field by any of its names, in any case."""
    known = {alias.lower(): field for field in fields for alias in field.names.split()}
    if name.lower() not in known:
        raise usage_error(f'there is no field "{name[:40]}"', suggest(name.lower(), known))
    return known[name.lower()]


def parse_letters(fields: Sequence[Field[_T]], text: str) -> list[FormatColumn[_T] | str]:
    """Parses a format such as `%.18i %9P` into columns and the text between them."""
    parts: list[FormatColumn[_T] | str] = []
    for found in re.finditer(r"%%|%#?(\.?)([0-9]{0,4})(.?)|[^%]+", text, re.DOTALL):
        if found[3] is None:
            parts.append(found[0].replace("%%", "%"))
            continue
        field = next((known for known in fields if found[3] in tuple(known.letter)), None)
        if field is None:
            letters = " ".join(f"%{letter}" for known in fields for letter in known.letter)
            raise usage_error(f"--format: {found[0]} is none of {letters}")
        parts.append(FormatColumn(field, int(found[2] or 0), bool(found[1])))
    return parts


def parse_names(fields: Sequence[Field[_T]], text: str) -> list[FormatColumn[_T] | str]:
    """Parses a format such as `JobID:10,Name:.20|` into columns and the text between them."""
    parts: list[FormatColumn[_T] | str] = []
    for entry in text.split(","):
        name, colon, size = entry.partition(":")
        right, width, suffix = re.findall(r"(\.?)([0-9]{0,4})(.*)", size, re.DOTALL)[0]
        parts += [
            FormatColumn(named(fields, name), int(width or 0) if colon else 20, bool(right)),
            suffix,
        ]
    return parts


def lines(
    parts: list[FormatColumn[_T] | str], items: Iterable[_T], *, header: bool
) -> Iterable[str]:
    if header:
        yield "".join(
            part if isinstance(part, str) else part.fit(part.field.title) for part in parts
        )
    for item in items:
        yield "".join(
            part if isinstance(part, str) else part.fit(part.field.read(item)) for part in parts
        )
