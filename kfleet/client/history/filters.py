"""Parses the times, states and groupings that people type to select from the history."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta

from dispatcher.api.reports.records import GROUPINGS, JOB_STATES
from kfleet.client.errors import suggest, usage_error

_AGO = re.compile("([0-9]{1,5})([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def parse_moment(flag: str, text: str, now: float) -> float | None:
    """A day or a time, in the local zone unless it names one, or an age such as `7d`."""
    if not text:
        return None
    if ago := _AGO.fullmatch(text):
        return max(0.0, now - int(ago[1]) * _SECONDS[ago[2]])
    try:
        moment = datetime.fromisoformat(text)
        if 1970 <= moment.year < 9999:
            return max(0.0, moment.timestamp())
    except ValueError:
        pass
    raise usage_error(f"{flag} must be like 2030-01-31, 2030-01-31T18:00, 12h or 7d")


def parse_day(flag: str, text: str, now: float) -> date | None:
    """A day, a month for its first day, or a number of days or weeks ago."""
    if not text:
        return None
    if (ago := _AGO.fullmatch(text)) and ago[2] in "dw":
        today = datetime.fromtimestamp(now, UTC).date()
        return today - timedelta(seconds=int(ago[1]) * _SECONDS[ago[2]])
    try:
        return date.fromisoformat(f"{text}-01" if re.fullmatch("[0-9]{4}-[0-9]{2}", text) else text)
    except ValueError:
        raise usage_error(
            f"{flag} must be like 2030-01-31, 2030-01 or 30d",
            "Usage is kept by whole days, in UTC.",
        ) from None


def split(values: Iterable[str] | None) -> list[str]:
    """Takes a flag that is repeated, or that lists its values with commas."""
    words = (word.strip() for value in values or () for word in value.split(","))
    return list(dict.fromkeys(filter(None, words)))


def parse_states(values: Iterable[str] | None) -> list[str]:
    return _among("a state", split(values), JOB_STATES)


def parse_groupings(values: Iterable[str] | None) -> list[str]:
    return _among("something to add up by", split(values), GROUPINGS)


def _among(what: str, words: Sequence[str], known: Sequence[str]) -> list[str]:
    by_lower_case = {name.lower(): name for name in known}
    for word in words:
        if word.lower() not in by_lower_case:
            next_step = suggest(word.lower(), by_lower_case) or f"Choose from {', '.join(known)}."
            raise usage_error(f'"{word[:40]}" is not {what}', next_step)
    return list(dict.fromkeys(by_lower_case[word.lower()] for word in words))
