"""Parses Slurm's format strings, such as `%.18i %9P`, and lays out tables by them."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from kfleet.cli.text import clean, note
from kfleet.client.errors import KfleetError, suggest, usage_error
from kfleet.client.formatting import natural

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
    grows: bool = False
    """Whether it is as wide as its widest value, as `%#P` asks."""

    def sort_key(self, item: _T) -> str:
        value = self.field.read(item)
        # Durations such as 59:00 and 1:00:00 compare by their number of parts first.
        parts = len(re.findall("[-:]", value)) if isinstance(value, str) and ":" in value else 0
        return f"{parts}{natural(value)}"

    def widened(self, items: Iterable[_T]) -> "FormatColumn[_T]":
        """Widens the column to fit every value, on a terminal only. Scripts get Slurm's widths."""
        return self.fitted(items) if self.width and sys.stdout.isatty() else self

    def fitted(self, items: Iterable[_T]) -> "FormatColumn[_T]":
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
    known = {alias.lower(): field for field in reversed(fields) for alias in field.names.split()}
    if name.lower() not in known:
        raise usage_error(f'there is no field "{name[:40]}"', suggest(name.lower(), known))
    return known[name.lower()]


def parse_letters(fields: Sequence[Field[_T]], text: str) -> list[FormatColumn[_T] | str]:
    """Parses a format such as `%.18i %9P` into columns and the text between them.

    As in Slurm, an unknown letter gives a warning, and the other columns are shown.
    """
    if text == "%all":
        text = "|".join(f"%{field.letter[0]}" for field in fields if field.letter)
    parts: list[FormatColumn[_T] | str] = []
    for found in re.finditer(r"%%|%(#?)(\.?)([0-9]{0,4})(.?)|[^%]+", text, re.DOTALL):
        if found[4] is None:
            parts.append(found[0].replace("%%", "%"))
        elif field := next((known for known in fields if found[4] in tuple(known.letter)), None):
            parts.append(FormatColumn(field, int(found[3] or 0), bool(found[2]), bool(found[1])))
        else:
            note(f"Warning: --format has no {found[0]}, so that is left out.")
    return parts


def parse_names(fields: Sequence[Field[_T]], text: str) -> list[FormatColumn[_T] | str]:
    """Parses a format such as `JobID:10,Name:.20|` into columns and the text between them."""
    if text.lower() == "all":
        return parse_letters(fields, "%all")
    parts: list[FormatColumn[_T] | str] = []
    for entry in filter(None, text.split(",")):
        name, colon, size = entry.partition(":")
        right, width, suffix = re.findall(r"(\.?)([0-9]{0,4})(.*)", size, re.DOTALL)[0]
        try:
            field = named(fields, name.strip())
        except KfleetError as error:
            note(f"Warning: --Format: {error}")
        else:
            parts += [FormatColumn(field, int(width or 0) if colon else 20, bool(right)), suffix]
    return parts


def sort_by_letters(fields: Sequence[Field[_T]], items: list[_T], order: str) -> None:
    """Sorts in place by the letters of a format, such as `P,-i`. A minus sign reverses one."""
    for sign, letter in reversed(re.findall(r"([-+]?)([A-Za-z])", order)):
        for column in parse_letters(fields, f"%{letter}"):
            if not isinstance(column, str):
                items.sort(key=column.sort_key, reverse=sign == "-")


def lines(
    parts: Sequence[FormatColumn[_T] | str], items: Sequence[_T], *, header: bool
) -> Iterable[str]:
    parts = [
        part.fitted(items) if not isinstance(part, str) and part.grows else part for part in parts
    ]
    if header:
        yield "".join(
            part if isinstance(part, str) else part.fit(part.field.title) for part in parts
        )
    for item in items:
        yield "".join(
            part if isinstance(part, str) else part.fit(part.field.read(item)) for part in parts
        )
