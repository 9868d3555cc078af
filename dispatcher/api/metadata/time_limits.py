"""The default and the maximum time limit that a ClusterQueue states in its annotations."""

import math
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.formats.findings import Finding, Findings
from dispatcher.api.formats.times import parse_duration
from dispatcher.api.objects import annotations_of
from dispatcher.api.types import HasMetadata

LONGEST_LIMIT = 2**31 - 1
"""The most seconds that Kubernetes and Kueue take as a limit. It stands for "unlimited"."""


@dataclass(frozen=True, slots=True)
class QueueTimeLimits:
    """In seconds. None means that there is no such limit."""

    default: int | None = None
    maximum: int | None = None


def parse_time_limit(text: str) -> int:
    """Parses a duration into whole seconds, rounded up."""
    seconds = math.ceil(parse_duration(text))
    if not 0 < seconds < LONGEST_LIMIT:
        raise ValueError("must be more than 0s and less than 68 years, such as 30m or 48h")
    return seconds


def describe_seconds(seconds: int) -> str:
    """Formats a limit as a duration, such as `1h30m`."""
    if seconds >= LONGEST_LIMIT:
        return "unlimited"
    parts = {"h": seconds // 3600, "m": seconds // 60 % 60, "s": seconds % 60}
    return "".join(f"{count}{unit}" for unit, count in parts.items() if count) or "0s"


def read_time_limits(queue: HasMetadata) -> QueueTimeLimits:
    """The maximum stands in for a default that is absent or larger.

    Raises ValueError, with the annotation's name, if one cannot be read.
    """
    default, maximum = _read(queue, keys.DEFAULT_TIME_LIMIT), _read(queue, keys.MAX_TIME_LIMIT)
    return QueueTimeLimits(min(filter(None, (default, maximum)), default=None), maximum)


def check_time_limits(queue: HasMetadata) -> Findings:
    """Finds a default above the maximum. A value that cannot be read is left to `check_keys`."""
    try:
        default, maximum = _read(queue, keys.DEFAULT_TIME_LIMIT), _read(queue, keys.MAX_TIME_LIMIT)
    except ValueError:
        return
    if default and maximum and default > maximum:
        yield Finding(
            f"metadata.annotations[{keys.DEFAULT_TIME_LIMIT}]",
            f"{describe_seconds(default)} is above {keys.MAX_TIME_LIMIT}, "
            f"{describe_seconds(maximum)}",
        )


def _read(queue: HasMetadata, key: str) -> int | None:
    text = annotations_of(queue).get(key)
    try:
        return None if text is None else parse_time_limit(text)
    except ValueError as error:
        raise ValueError(f"{key} {error}") from None
