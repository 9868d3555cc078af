"""Tables, JSON, YAML and names, as kubectl prints them."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from dispatcher.api.objects import Json, ReadOnlyJson
from dispatcher.api.types import Object
from kfleet.cli.options import Format
from kfleet.cli.text import Colour, clean, escape_unsafe, note, paint, say
from kfleet.client.formatting import qualified_name

_T = TypeVar("_T")
_Row = TypeVar("_Row", contravariant=True)
_GAP = 3


@dataclass(frozen=True, slots=True)
class Column(Generic[_Row]):
    """One column of a table.

    Annotate the variable, and call plain `Column(...)`. On Python 3.11, calling a subscripted
    frozen dataclass with slots raises TypeError.
    """

    title: str
    read: Callable[[_Row], object]
    """Returns the cell's value. None and the empty string are shown as a dash."""
    wide: bool = False
    """Whether only `-o wide` shows the column."""
    colour: Callable[[_Row], Colour | None] | None = None


def _itself(item: Any) -> Any:
    return item


class Printer(Generic[_T]):
    """Prints items in the chosen format. Used again, as under --watch, it continues its table."""

    def __init__(
        self,
        output: Format | None,
        columns: Sequence[Column[_T]],
        *,
        to_json: Callable[[_T], ReadOnlyJson] = _itself,
        to_name: Callable[[Any], str] = qualified_name,
    ) -> None:
        self.output = output
        self._columns = [column for column in columns if output is Format.WIDE or not column.wide]
        self._to_json = to_json
        self._to_name = to_name
        self._widths: list[int] = []

    def add_column(self, column: Column[_T]) -> None:
        """Call it before the first row is printed."""
        self._columns.append(column)

    def print_list(self, items: Sequence[_T], *, if_empty: str = "") -> None:
        if self.output in (Format.JSON, Format.YAML):
            documents = [self._to_json(item) for item in items]
            print_document({"apiVersion": "v1", "kind": "List", "items": documents}, self.output)
        elif items:
            self.print_each(items)
        elif if_empty:
            note(if_empty)

    def print_each(self, items: Sequence[_T]) -> None:
        """Prints one document, name or row for each item."""
        if self.output in (None, Format.WIDE):
            self._print_rows(items)
            return
        for item in items:
            if self.output is Format.NAME:
                say(self._to_name(item))
            else:
                print_document(self._to_json(item), self.output, separate=True)

    def _print_rows(self, items: Sequence[_T]) -> None:
        columns = self._columns
        rows = [
            [
                (_cell(column.read(item)), column.colour(item) if column.colour else None)
                for column in columns
            ]
            for item in items
        ]
        if rows and not self._widths:
            rows.insert(0, [(column.title, None) for column in columns])
            self._widths = [0] * len(columns)
        for row in rows:
            self._widths = [
                max(width, len(text)) for width, (text, _) in zip(self._widths, row, strict=True)
            ]
        for row in rows:
            cells = (
                paint(text, colour) + " " * (width + _GAP - len(text))
                for width, (text, colour) in zip(self._widths, row, strict=True)
            )
            print("".join(cells).rstrip())
        sys.stdout.flush()


def _cell(value: object) -> str:
    return "-" if value is None or value == "" else clean(value)


def print_document(
    document: ReadOnlyJson, output: Format | None, *, separate: bool = False
) -> None:
    """Prints YAML if that is asked for, and else JSON. `separate` starts YAML with `---`."""
    shown = _without_managed_fields(document)
    if output is Format.YAML:
        from dispatcher.api.documents import dump_yaml

        text = dump_yaml(shown, explicit_start=separate)
    else:
        is_utf8 = "utf" in sys.stdout.encoding.lower()
        lines = json.dumps(shown, indent=2, ensure_ascii=not is_utf8).split("\n")
        text = "\n".join(map(escape_unsafe, lines)) + "\n"
    print(text, end="", flush=True)


def _without_managed_fields(document: ReadOnlyJson) -> Json:
    if document.get("kind") == "List":
        return {**document, "items": [_without_managed_fields(item) for item in document["items"]]}
    if "metadata" not in document:
        return dict(document)
    metadata = {key: value for key, value in document["metadata"].items() if key != "managedFields"}
    return {**document, "metadata": metadata}


def report(obj: Object, done: str, output: Format | None = None, *, dry_run: bool = False) -> None:
    """Prints a change to one object: `job.batch/train created`, or else as -o asks."""
    if output in (Format.JSON, Format.YAML):
        print_document(obj, output, separate=True)
    elif output is Format.NAME:
        say(qualified_name(obj))
    else:
        say(f"{qualified_name(obj)} {done}{' (dry run)' if dry_run else ''}")
