"""The error for a file that cannot be read, and the invisible characters that often cause it."""

import re
import unicodedata
from typing import Any

import yaml

MAX_DEPTH = 64
TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"

_FALSE_SPACE = "[\xa0\u2000-\u200b\u202f\u205f\u3000]"
_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
# These match the start of a line up to a character that stands where YAML needs a space.
_FALSE_SPACE_IN_SYNTAX = re.compile(rf"""[ -]*(?:[\w./"'-]+: *)?{_FALSE_SPACE}""")
_FALSE_KEY = re.compile(rf"(?:-|[\w./-]+:)?{_FALSE_SPACE}")
_PASTED = {"```": "a Markdown code fence", "//": "a // comment, which JSON and YAML lack"}


class DocumentError(ValueError):
    """Its message continues a sentence that starts with the file's name: "is not valid YAML"."""


def at(mark: Any) -> str:
    return f" (line {mark.line + 1}, column {mark.column + 1})" if mark else ""


def syntax_error(text: str, error: yaml.YAMLError) -> DocumentError:
    if not isinstance(error, yaml.MarkedYAMLError):
        return DocumentError("is not valid YAML or JSON: it holds a control character")
    mark = error.problem_mark or error.context_mark
    # Some releases of libyaml give up on deep nesting before they report any event.
    if "nesting depth" in str(error.problem):
        return DocumentError(TOO_DEEP + at(mark))
    if mark is None:
        return DocumentError("is not valid YAML or JSON")
    lines = [*_LINE_BREAK.split(text), ""]
    line = lines[mark.line]
    if "tab character" in str(error.problem) or line[mark.column :].startswith("\t"):
        return _needs_a_space("\t", mark.line, line.find("\t"))
    # The parser may notice only in the line after the mistake.
    for number in (mark.line, mark.line - 1):
        if found := _FALSE_SPACE_IN_SYNTAX.match(lines[number]):
            return _needs_a_space(found[0][-1], number, found.end() - 1)
        for start, what in _PASTED.items():
            if lines[number].lstrip().startswith(start):
                return DocumentError(f"has {what} (line {number + 1}). Remove it")
    return DocumentError(f"is not valid YAML or JSON{at(mark)}")


def refuse_false_space(text: str, scalar: yaml.ScalarEvent) -> None:
    """A no-break space in an indentation, or after a key or a dash, is valid YAML.

    It makes the line a piece of text, and so the file means something other than it seems to.
    """
    mark: Any = scalar.start_mark
    if scalar.style or not (found := _FALSE_KEY.match(scalar.value)):
        return
    if not text[mark.index - mark.column : mark.index].strip(" -"):
        raise _needs_a_space(found[0][-1], mark.line, mark.column + found.end() - 1)


def _needs_a_space(character: str, line: int, column: int) -> DocumentError:
    name = "tab" if character == "\t" else unicodedata.name(character).lower()
    article = "an" if name[0] in "aeiou" else "a"
    return DocumentError(
        f"has {article} {name} where YAML needs ordinary spaces "
        f"(line {line + 1}, column {column + 1})"
    )
