"""Kubernetes' grammars for names and labels, as patterns that both Python and Go can read."""

import re
from collections.abc import Sequence

from dispatcher.api.formats.findings import Finding, Findings, quoted
from dispatcher.api.objects import ReadOnlyJson
from dispatcher.api.types import LabelSelector, Taint, Toleration

DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
DNS_SUBDOMAIN = rf"{DNS_LABEL}(\.{DNS_LABEL})*"
LABEL_NAME = "[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?"
LABEL_KEY = f"({DNS_SUBDOMAIN}/)?{LABEL_NAME}"


def is_object_name(text: str) -> bool:
    return len(text) <= 253 and re.fullmatch(DNS_SUBDOMAIN, text) is not None


_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")
_NAME_RULE = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"


def _is_name(text: str) -> bool:
    return len(text) <= 63 and re.fullmatch(LABEL_NAME, text) is not None


def check_key(key: str, field: str) -> Findings:
    """Label keys and resource names share one grammar."""
    prefix, slash, name = key.rpartition("/")
    good_prefix = not slash or (len(prefix) <= 253 and re.fullmatch(DNS_SUBDOMAIN, prefix))
    if not (good_prefix and _is_name(name)):
        yield Finding(
            field, f"{quoted(key)} must be {_NAME_RULE}, after an optional prefix like example.com/"
        )


def check_value(value: object, field: str) -> Findings:
    if not isinstance(value, str):
        yield Finding(field, f"must be a string; put {quoted(value)} in quotes")
    elif value and not _is_name(value):
        yield Finding(field, f"{quoted(value)} must be empty or {_NAME_RULE}")


def check_labels(labels: ReadOnlyJson, field: str) -> Findings:
    for key, value in labels.items():
        yield from check_key(key, field)
        yield from check_value(value, f"{field}[{key[:317]}]")


def check_choice(value: object, choices: tuple[str, ...], field: str) -> Findings:
    if value not in choices:
        yield Finding(field, f"{quoted(value)} must be one of {', '.join(choices)}")


def check_selector(selector: LabelSelector, field: str) -> Findings:
    yield from check_labels(selector.get("matchLabels") or {}, f"{field}.matchLabels")
    for index, requirement in enumerate(selector.get("matchExpressions") or ()):
        at = f"{field}.matchExpressions[{index}]"
        operator, values = requirement["operator"], requirement.get("values") or ()
        yield from check_key(requirement["key"], f"{at}.key")
        yield from check_choice(operator, _OPERATORS, f"{at}.operator")
        if operator in ("In", "NotIn") and not values:
            yield Finding(f"{at}.values", f"must not be empty with the operator {operator}")
        if operator in ("Exists", "DoesNotExist") and values:
            yield Finding(f"{at}.values", f"must be empty with the operator {operator}")
        for position, value in enumerate(values):
            yield from check_value(value, f"{at}.values[{position}]")


def check_taints(taints: Sequence[Taint], field: str) -> Findings:
    seen: set[tuple[str, str]] = set()
    for index, taint in enumerate(taints):
        at = f"{field}[{index}]"
        yield from check_key(taint["key"], f"{at}.key")
        yield from check_value(taint.get("value", ""), f"{at}.value")
        yield from check_choice(taint["effect"], _EFFECTS, f"{at}.effect")
        if (taint["key"], taint["effect"]) in seen:
            yield Finding(at, "repeats the key and effect of an earlier taint")
        seen.add((taint["key"], taint["effect"]))


def check_toleration(toleration: Toleration, field: str) -> Findings:
    operator, effect = toleration.get("operator") or "Equal", toleration.get("effect")
    yield from check_choice(operator, ("Equal", "Exists"), f"{field}.operator")
    if key := toleration.get("key"):
        yield from check_key(key, f"{field}.key")
    elif operator == "Equal":
        yield Finding(f"{field}.operator", "must be Exists when there is no key")
    if operator == "Exists" and toleration.get("value"):
        yield Finding(f"{field}.value", "must be empty with the operator Exists")
    else:
        yield from check_value(toleration.get("value", ""), f"{field}.value")
    if "tolerationSeconds" in toleration and effect != "NoExecute":
        yield Finding(f"{field}.effect", "must be NoExecute when tolerationSeconds is set")
    elif effect:
        yield from check_choice(effect, _EFFECTS, f"{field}.effect")
