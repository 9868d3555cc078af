"""Kubernetes label selectors."""

import re
from collections.abc import Mapping

from dispatcher.api.objects import Json

_INTEGER = re.compile("[+-]?[0-9]{1,19}")


def selector_matches(selector: Json | None, labels: Mapping[str, str]) -> bool:
    """An absent selector matches nothing, and an empty one everything."""
    if selector is None:
        return False
    wanted = selector.get("matchLabels") or {}
    return all(labels.get(key) == value for key, value in wanted.items()) and all(
        requirement_matches(requirement, labels)
        for requirement in selector.get("matchExpressions") or ()
    )


def requirement_matches(requirement: Json, labels: Mapping[str, str]) -> bool:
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
