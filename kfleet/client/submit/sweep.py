"""Parses the values of a parameter sweep, and writes the script that gives each task its own."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from shlex import quote

from dispatcher.api.documents import DocumentError, decode_text
from kfleet.client.errors import usage_error
from kfleet.client.submit.options import MAX_TASKS, VARIABLE

MAX_FILE_BYTES = 900 * 1024
FILE = "sweep"
"""The name of the script in the job's ConfigMap. It is the only record of the values."""

_RANGE = re.compile(r"(-?[0-9]{1,15})\.\.(-?[0-9]{1,15})(?:\.\.([0-9]{1,15}))?")
_DECIMAL_COMMA = re.compile(r"-?[0-9][0-9.\s]*,[0-9]+([eE][-+]?[0-9]+)?")
_DELIMITERS = ",;\t|"
_RESERVED = re.compile("JOB_COMPLETION_INDEX|KFLEET_.*")
# These read what `assignments` writes.
_CASE = re.compile(r"^case \$\(\(KFLEET_TASK_ID / [0-9]+ % [0-9]+\)\) in\n", re.MULTILINE)
_QUOTED = re.compile(r"""(?:'[^']*+'|"'"|[^\s';])++""")
_ROW = re.compile(rf"[0-9]+\) export ((?:{_QUOTED.pattern} ?)++);;\n")


@dataclass(frozen=True, slots=True)
class Axis:
    """One dimension of a sweep: variables that change together, and their rows of values."""

    names: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    warning: str = ""


def parse_each(text: str) -> Axis:
    """Parses the value of `--each`, such as `lr=0.1,0.01` or `seed=1..5`."""
    name, equals, listed = text.partition("=")
    if not (equals and listed and VARIABLE.fullmatch(name)):
        raise usage_error(f'--each takes NAME=A,B,C or NAME=1..5, not "{text[:60]}"')
    values: list[str] = []
    for entry in re.split(r"(?<!\\),", listed):
        values += _expand_range(name, entry.replace("\\,", ","))
        _check_size(len(values))
    return Axis((name,), tuple((value,) for value in values))


def _expand_range(name: str, entry: str) -> list[str]:
    found = _RANGE.fullmatch(entry)
    if found is None:
        if re.fullmatch(r"-?[0-9.]*[0-9]\.\.-?[0-9.]+", entry):
            raise usage_error(f"--each {name}: a range takes whole numbers, not {entry}")
        return [entry]
    first, last, step = int(found[1]), int(found[2]), int(found[3] or 1)
    if step == 0:
        raise usage_error(f"--each {name}: the step of {entry} must be at least 1")
    numbers = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    _check_size(len(numbers))
    width = len(found[1]) if re.match("0[0-9]", found[1]) else 0
    return [str(number).zfill(width) for number in numbers]


def parse_table(data: bytes, file: str) -> Axis:
    """Parses a CSV file that has a header of variable names, and then a row for each task."""
    if len(data) > MAX_FILE_BYTES:
        raise usage_error(f"{file} is larger than the limit of {MAX_FILE_BYTES // 1024} KiB")
    lines = _read_rows(_decode(data, file), file)
    if len(lines) < 2:
        raise usage_error(f"{file} needs a header of variables' names, and a row for each task")
    (first_line, header), *body = lines
    _check_size(len(body))
    # A spreadsheet saves the empty columns around a table too.
    used = sorted({column for _, row in lines for column, cell in enumerate(row) if cell})
    for number, row in body:
        if any(row[len(header) :]) or len(row) <= max(c for c, name in enumerate(header) if name):
            cause = f"it has {len(row)} values, and the header on line {first_line} {len(header)}"
            raise usage_error(f"{file}, line {number}: {cause}")
    for column in used:
        if not VARIABLE.fullmatch(header[column]):
            raise usage_error(
                f'{file}, line {first_line}: "{header[column][:40]}" in column {column + 1} is '
                "not a variable's name",
                "The first row must name each column, in letters, digits and _.",
            )
    rows = tuple(tuple(row[column] for column in used) for _, row in body)
    odd = (
        f'{file}, line {number}: "{cell}" is passed on with its comma; write a point if it is one '
        "number"
        for number, row in body
        for cell in row
        if _DECIMAL_COMMA.fullmatch(cell)
    )
    return Axis(tuple(header[column] for column in used), rows, next(odd, ""))


def _decode(data: bytes, file: str) -> str:
    try:
        text = decode_text(data)
    except DocumentError as error:
        raise usage_error(f"{file} {error}", 'Save it as "CSV UTF-8".') from None
    if "\0" in text:
        raise usage_error(f"{file} is not text", 'Save it as "CSV UTF-8".')
    return text.removesuffix("\x1a")


def _read_rows(text: str, file: str) -> list[tuple[int, list[str]]]:
    """Returns the rows that are not empty, each with its line number."""
    if stated := re.match('"?sep=(.)"?(?=[\r\n])', text):
        delimiter, text = stated[1], text[stated.end() :]
    else:
        header = next((line for line in text.splitlines() if re.search(r"\w", line)), "")
        delimiter = max(_DELIMITERS, key=header.count)
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise usage_error(f"{file}, line {reader.line_num}: {error}") from None
    return [(number, row) for number, row in rows if any(row)]


def count_tasks(axes: Sequence[Axis]) -> int:
    """Counts the combinations. Refuses too many, and a name that is reserved or repeated."""
    for name, uses in Counter(name for axis in axes for name in axis.names).items():
        if uses > 1 or _RESERVED.fullmatch(name):
            why = "is kfleet's own" if _RESERVED.fullmatch(name) else "is given twice"
            raise usage_error(f"the sweep's variable {name} {why}")
    return _check_size(math.prod(len(axis.rows) for axis in axes))


def _check_size(tasks: int) -> int:
    if tasks > MAX_TASKS:
        raise usage_error(f"the sweep has {tasks} tasks or more; the limit is {MAX_TASKS}")
    return tasks


def assignments(axes: Sequence[Axis]) -> str:
    """Writes shell code that exports the values of $KFLEET_TASK_ID. The last axis varies first."""
    lines, stride = [], count_tasks(axes)
    for axis in axes:
        stride //= len(axis.rows)
        lines.append(f"case $((KFLEET_TASK_ID / {stride} % {len(axis.rows)})) in")
        for position, row in enumerate(axis.rows):
            pairs = (quote(f"{name}={value}") for name, value in zip(axis.names, row, strict=True))
            lines.append(f"{position}) export {' '.join(pairs)};;")
        lines.append("esac")
    return "\n".join(lines) + "\n"


def read_axes(script: str) -> list[Axis]:
    """Reads the values back from a sweep's script."""
    axes = []
    case = _CASE.search(script)
    while case:
        rows, end = [], case.end()
        while row := _ROW.match(script, end):
            rows.append([_unquote(word).partition("=") for word in _QUOTED.findall(row[1])])
            end = row.end()
        if rows:
            names = tuple(name for name, _, _ in rows[0])
            axes.append(Axis(names, tuple(tuple(pair[2] for pair in pairs) for pairs in rows)))
        case = _CASE.match(script, end + len("esac\n"))
    return axes


def _unquote(word: str) -> str:
    return re.sub(r"""'([^']*)'|"(')\"""", lambda found: found[1] or found[2] or "", word)


def values_of_task(axes: Sequence[Axis], task_id: int) -> dict[str, str]:
    """Returns the values that `assignments` gives one task."""
    pairs: list[tuple[str, str]] = []
    for axis in reversed(axes):
        task_id, position = divmod(task_id, len(axis.rows))
        pairs[:0] = zip(axis.names, axis.rows[position], strict=False)
    return dict(pairs)


def values_by_name(axes: Sequence[Axis]) -> dict[str, Sequence[str]]:
    return {
        name: values
        for axis in axes
        for name, values in zip(axis.names, zip(*axis.rows, strict=True), strict=True)
    }
