"""Exact resource quantities."""

import math
import re
from fractions import Fraction
from functools import lru_cache

MAX_AMOUNT = 2**63 - 1
UNLIMITED_AMOUNT = 10**18
"""Quota has no way to say unlimited, so an administrator writes 1E, or for CPUs at least 1P."""
_MAX_LENGTH = 64
_MAX_EXPONENT = 100
_NANO = 10**9

_BINARY = {
    suffix: 1024**power for power, suffix in enumerate(("Ki", "Mi", "Gi", "Ti", "Pi", "Ei"), 1)
}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_GRAMMAR = re.compile(
    r"([+-]?)([0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE]([+-]?[0-9]+)|([KMGTPE]i|[numkMGTPE])?)"
)


class QuantityError(ValueError):
    pass


def parse_quantity(quantity: str | int | float) -> Fraction:
    """The value as Kubernetes reads it: rounded away from zero to nine decimal places."""
    # A schemaless pod template can hold anything, and only text is a safe key for the cache.
    return _parse(str(quantity).strip())


@lru_cache(maxsize=4096)
def _parse(text: str) -> Fraction:
    match = _GRAMMAR.fullmatch(text) if len(text) <= _MAX_LENGTH else None
    if match is None:
        raise QuantityError(f"{text[:_MAX_LENGTH]!r} is not a quantity such as 500m, 2 or 16Gi")
    sign, digits, exponent, suffix = match.groups("")
    value = Fraction(digits)
    if suffix in _BINARY:
        value = min(value * _BINARY[suffix], Fraction(MAX_AMOUNT))
    else:
        power = int(exponent) if exponent else _DECIMAL[suffix]
        # Beyond this, every value saturates or rounds to one nano anyway.
        value *= Fraction(10) ** max(-_MAX_EXPONENT, min(power, _MAX_EXPONENT))
    value = Fraction(math.ceil(value * _NANO), _NANO)
    return -value if sign == "-" else value


def to_amount(resource: str, value: Fraction) -> int:
    """Quota is counted in thousandths of a CPU and whole units of all else, rounded up."""
    amount = math.ceil(value * 1000 if resource == "cpu" else value)
    return max(-MAX_AMOUNT, min(amount, MAX_AMOUNT))


def parse_amount(resource: str, quantity: str | int | float) -> int:
    return _parse_amount(resource, str(quantity))


@lru_cache(maxsize=4096)
def _parse_amount(resource: str, text: str) -> int:
    return to_amount(resource, parse_quantity(text))


def format_amount(resource: str, amount: int) -> str:
    if resource == "cpu":
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    if amount and (
        resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-")
    ):
        for suffix, unit in reversed(_BINARY.items()):
            if amount % unit == 0:
                return f"{amount // unit}{suffix}"
    return str(amount)


def describe_amount(resource: str, amount: int) -> str:
    """As `format_amount`, for people rather than for an API object."""
    return "unlimited" if amount >= UNLIMITED_AMOUNT else format_amount(resource, amount)
