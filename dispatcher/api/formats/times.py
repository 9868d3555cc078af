"""Timestamps and durations. Inside kfleet a moment is a float of seconds since the Unix epoch."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

_UNITS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "ms": 1e-3, "s": 1, "m": 60}
_UNITS["h"] = 3600
_TERM = re.compile(rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_UNITS)})")
_LONGEST_DURATION = 2**63 / 1e9


def format_time(moment: float) -> str:
    return _format_second(int(moment))


@lru_cache(maxsize=256)
def _format_second(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def format_micro_time(moment: float) -> str:
    """A Lease's times need exactly six fractional digits."""
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def parse_time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def parse_duration(text: Any) -> float:
    """The seconds in a Go duration, such as `1h30m`. A bare number has no unit, so only 0 is."""
    if text == "0" or (type(text) is int and text == 0):
        return 0.0
    if isinstance(text, str) and len(text) <= 64:
        if text.startswith("-"):
            raise ValueError("must not be negative")
        terms = _TERM.findall(text)
        if terms and "".join(map("".join, terms)) == text.removeprefix("+"):
            seconds = sum(float(number) * _UNITS[unit] for number, unit in terms)
            if seconds > _LONGEST_DURATION:
                raise ValueError("is longer than a duration can be (292 years)")
            return round(seconds, 9)
    raise ValueError("must be a duration with a unit, such as 500ms, 30s or 1h30m")
