"""Slurm's format strings, such as `%.18i %9P`."""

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
    letter: str
    names: str
    """Separated by spaces. The first is sacct's title."""
    title: str
    read: Callable[[_T], object]
    width: int = 10


@dataclass(frozen=True, slots=True)
class FormatColumn(Generic[_T]):
    field: Field[_T]
    width: int = 0
    right: bool = False

    def widened(self, items: Iterable[_T]) -> "FormatColumn[_T]":
        """On a terminal, wide enough for every value. A script still gets Slurm's widths."""
        if not (self.width and sys.stdout.isatty()):
            return self
        widths = (len(clean(self.field.read(item))) for item in items)
        return replace(self, width=max([self.width, *widths]))

    def fit(self, value: object, mark: str = "") -> str:
        """What is too long is cut, and ends in `mark`."""
        text = clean(value)
        if 0 < self.width < len(text):
            text = text[: self.width - len(mark)] + mark
        return text.rjust(self.width) if self.right else text.ljust(self.width)


def named(fields: Sequence[Field[_T]], name: str) -> Field[_T]:
    known = {each.lower(): field for field in fields for each in field.names.split()}
    if name.lower() not in known:
        raise usage_error(f'there is no field "{name[:40]}"', suggest(name.lower(), known))
    return known[name.lower()]


def parse_letters(fields: Sequence[Field[_T]], text: str) -> list[FormatColumn[_T] | str]:
    parts: list[FormatColumn[_T] | str] = []
    for found in re.finditer(r"%%|%#?(\.?)([0-9]{0,4})(.?)|[^%]+", text, re.DOTALL):
        if found[3] is None:
            parts.append(found[0].replace("%%", "%"))
            continue
        field = next((each for each in fields if found[3] in tuple(each.letter)), None)
        if field is None:
            letters = " ".join(f"%{letter}" for each in fields for letter in each.letter)
            raise usage_error(f"--format: {found[0]} is none of {letters}")
        parts.append(FormatColumn(field, int(found[2] or 0), bool(found[1])))
    return parts


def parse_names(fields: Sequence[Field[_T]], text: str) -> list[FormatColumn[_T] | str]:
    """The form of --Format: `JobID:10,Name:.20|`."""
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
            each if isinstance(each, str) else each.fit(each.field.title) for each in parts
        )
    for item in items:
        yield "".join(
            each if isinstance(each, str) else each.fit(each.field.read(item)) for each in parts
        )
