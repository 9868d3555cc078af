"""The errors and warnings from validating an object's fields, and their text for the user."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

_MAX_SHOWN = 10
_MAX_QUOTED = 80


@dataclass(frozen=True, slots=True)
class Finding:
    field: str
    message: str
    warning: bool = False
    """Whether this is only a warning, so that the object is accepted all the same."""

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


Findings: TypeAlias = Iterator[Finding]


def ignored(field: str, consequence: str) -> Finding:
    return Finding(field, f"kfleet does not act on this field; {consequence}", warning=True)


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _MAX_QUOTED else f"{text[:_MAX_QUOTED]}...")


def summary(findings: Sequence[Finding]) -> str:
    shown = [str(finding) for finding in findings[:_MAX_SHOWN]]
    if len(findings) > _MAX_SHOWN:
        shown.append(f"and {len(findings) - _MAX_SHOWN} more")
    return "; ".join(shown)
