"""Reading flags' values. Each failure is a usage error that names the flag and the right form."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from dispatcher.api.formats.names import DNS_LABEL, DNS_SUBDOMAIN, check_key, check_value
from dispatcher.api.formats.quantity import MAX_AMOUNT, QuantityError, parse_amount
from kfleet.client.errors import usage_error

_T = TypeVar("_T")


def parsed(flag: str, parse: Callable[[str], _T], text: str) -> _T:
    try:
        return parse(text)
    except ValueError as error:
        raise usage_error(f"{flag} {error}") from None


def check_name(what: str, name: str, *, dots: bool = False) -> None:
    pattern, longest = (DNS_SUBDOMAIN, 253) if dots else (DNS_LABEL, 63)
    if len(name) > longest or not re.fullmatch(pattern, name):
        raise usage_error(
            f'"{name[:longest]}" cannot be the name of a {what}',
            f"Use up to {longest} lower-case letters, digits and inner hyphens.",
        )


def split(texts: Iterable[str]) -> list[str]:
    """A flag may be repeated, or hold several values. kueuectl parts resources by semicolons."""
    return [part.strip() for text in texts for part in re.split("[,;]", text) if part.strip()]


def read_pairs(flag: str, texts: Iterable[str], example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for entry in split(texts):
        key, sign, value = (part.strip() for part in entry.partition("="))
        if not sign or any(check_key(key, "")):
            raise usage_error(f'{flag} cannot take "{entry[:100]}"', f"Write it like {example}.")
        if key in pairs:
            raise usage_error(f"{flag} names {key} twice")
        pairs[key] = value
    return pairs


def read_labels(flag: str, texts: Iterable[str]) -> dict[str, str]:
    labels = read_pairs(flag, texts, "region=eu")
    for key, value in labels.items():
        for finding in check_value(value, key):
            raise usage_error(f"{flag} {finding}")
    return labels


def read_amounts(flag: str, texts: Iterable[str]) -> dict[str, int]:
    amounts = {}
    for resource, text in read_pairs(flag, texts, "cpu=64,memory=256Gi,nvidia.com/gpu=8").items():
        if resource == "gpu":
            raise usage_error(f'{flag} names "gpu"', "Name the resource, such as nvidia.com/gpu.")
        try:
            amounts[resource] = parse_amount(resource, text)
        except QuantityError as error:
            raise usage_error(f"{flag} {resource}: {error}") from None
        if not 0 <= amounts[resource] < MAX_AMOUNT:
            raise usage_error(f"{flag} {resource}: {text} is negative or too large")
    return amounts
