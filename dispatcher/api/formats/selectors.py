"""Kubernetes label selectors."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from dispatcher.api.formats.names import check_key, check_value
from dispatcher.api.objects import Json, ReadOnlyJson

_INTEGER = re.compile("[+-]?[0-9]{1,19}")


def selector_matches(selector: ReadOnlyJson | None, labels: Mapping[str, str]) -> bool:
    """An absent selector matches nothing, and an empty one everything."""
    if selector is None:
        return False
    wanted = selector.get("matchLabels") or {}
    return all(labels.get(key) == value for key, value in wanted.items()) and all(
        requirement_matches(requirement, labels)
        for requirement in selector.get("matchExpressions") or ()
    )


def requirement_matches(requirement: ReadOnlyJson, labels: Mapping[str, str]) -> bool:
    """One expression of a label selector or of a node selector term."""
    value = labels.get(requirement["key"])
    values = requirement.get("values") or []
    match requirement["operator"]:
        case "In":
            return value in values
        case "NotIn":
            return value not in values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case "Gt" | "Lt" as operator:
            numbers = [value or "", *values]
            if len(numbers) != 2 or not all(_INTEGER.fullmatch(str(text)) for text in numbers):
                return False
            actual, bound = map(int, numbers)
            return actual > bound if operator == "Gt" else actual < bound
    return False


MAX_SELECTOR = 2048

_FORM = 'must be a label selector such as "region=eu" or "region in (eu, us), !spot"'
_KEY, _VALUE = r"[\w./-]+", r"[\w.-]*"
_TERM = re.compile(
    rf"!\s*(?P<absent>{_KEY})"
    rf"|(?P<key>{_KEY})(?:\s*(?P<sign>==?|!=|[<>])\s*(?P<value>{_VALUE})"
    r"|\s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?",
    re.ASCII,
)
_COMMA_BETWEEN_TERMS = re.compile(r",(?![^()]*\))")
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn"}
_OPERATORS |= {">": "Gt", "<": "Lt"}


@dataclass(frozen=True, slots=True)
class LabelSelector:
    text: str
    requirements: tuple[Json, ...]

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(requirement_matches(requirement, labels) for requirement in self.requirements)


@lru_cache(maxsize=256)
def parse_selector(text: str) -> LabelSelector:
    """Raises ValueError. An empty one is refused, as it could mean every worker or none."""
    if len(text) > MAX_SELECTOR:
        raise ValueError(f"is longer than {MAX_SELECTOR} characters; it {_FORM}")
    terms = _COMMA_BETWEEN_TERMS.split(text)
    return LabelSelector(text.strip(), tuple(_requirement(term.strip()) for term in terms))


def _requirement(term: str) -> Json:
    found = _TERM.fullmatch(term)
    if found is None:
        raise ValueError(_FORM)
    key, values = found["absent"] or found["key"], []
    if found["word"]:
        operator = _OPERATORS[found["word"]]
        values = [value.strip() for value in found["values"].split(",")]
    elif found["sign"]:
        operator, values = _OPERATORS[found["sign"]], [found["value"]]
    else:
        operator = "DoesNotExist" if found["absent"] else "Exists"
    if (found["word"] and not any(values)) or (
        operator in ("Gt", "Lt") and not re.fullmatch("[0-9]{1,18}", values[0])
    ):
        raise ValueError(_FORM)
    faults = [*check_key(key, ""), *(fault for value in values for fault in check_value(value, ""))]
    if faults:
        raise ValueError(f"{_FORM}, and {faults[0].message}")
    return {"key": key, "operator": operator, "values": values}
