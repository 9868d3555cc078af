"""What an unquoted word means to kubectl, whose YAML library follows neither YAML 1.1 nor 1.2.

`y` and `off` are booleans, `0755` and `0o755` are octal, and `1e3` is a number. Dates and `12:30`
are text.
"""

import math
import re
from decimal import Decimal
from typing import TypeAlias

Scalar: TypeAlias = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    spelling: value
    for value, words in (
        (None, ("", "~", "null")),
        (True, ("y", "yes", "on", "true")),
        (False, ("n", "no", "off", "false")),
    )
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(?:0x[0-9a-f]+|0o[0-7]+|0b[01]+|(0[0-7]*)|[1-9][0-9]{0,19})", re.I)
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:e[-+]?[0-9]+)?", re.I)
_STRAY_UNDERSCORE = re.compile("(?<![0-9])_|_(?![0-9])")


def resolve(word: str) -> Scalar:
    if word in _WORDS:
        return _WORDS[word]
    if word[0] not in "+-.0123456789" or (word[0] == "." and _STRAY_UNDERSCORE.search(word)):
        return word
    digits = word.replace("_", "")
    if found := _INTEGER.fullmatch(digits):
        integer = int(digits, 8 if found[1] else 0)
        if -(2**63) <= integer < 2**64:
            return integer if integer < 2**63 else float(integer)
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return as_number(digits)
    return word


def as_number(text: str) -> int | float:
    """kubectl sends a whole number without its point, so `2.0` is accepted as a count."""
    value = float(text)
    return int(Decimal(repr(value))) if abs(value) < 2**63 and value.is_integer() else value


def as_key(value: Scalar) -> str:
    """The keys of JSON are text, and kubectl writes a key's value out again: `on` is "true"."""
    return str(value).lower() if isinstance(value, bool) else str(value)
