"""The annotations with which a job asks for a message when it starts, ends or fails."""

import re
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.objects import annotations_of
from dispatcher.api.types import HasMetadata

START, END, FAIL = "start", "end", "fail"
MAX_DESTINATIONS = 8
NOTIFICATIONS_SECRET = "kfleet-notifications"
"""In kfleet's namespace. It names the servers that the archive may call."""

_ADDRESS = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}@[A-Za-z0-9][A-Za-z0-9.-]{0,252}")
_CHANNEL = re.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,62}")


@dataclass(frozen=True, slots=True)
class Subscription:
    events: tuple[str, ...]
    destinations: tuple[str, ...] = ()
    """Mail addresses and the names of channels. With none, the archive chooses."""


def parse_events(text: str) -> tuple[str, ...]:
    words = {word.strip() for word in text.split(",", 3)}
    if not words <= {START, END, FAIL}:
        raise ValueError('must list some of start, end and fail, such as "start,fail"')
    return tuple(event for event in (START, END, FAIL) if event in words)


def parse_destinations(text: str) -> tuple[str, ...]:
    names = [name.strip() for name in text.split(",", MAX_DESTINATIONS)]
    valid = all(is_address(name) or _CHANNEL.fullmatch(name) for name in names)
    if len(names) > MAX_DESTINATIONS or not valid:
        raise ValueError(
            f"must list up to {MAX_DESTINATIONS} mail addresses, or channels that an "
            'administrator has named, such as "ada@example.org,vision-chat"'
        )
    return tuple(dict.fromkeys(names))


def is_address(text: str) -> bool:
    return _ADDRESS.fullmatch(text) is not None


def read_subscription(job: HasMetadata) -> Subscription | None:
    """Returns None if the job asks for nothing. The webhooks refuse values that are invalid."""
    annotations = annotations_of(job)
    if keys.NOTIFY not in annotations:
        return None
    try:
        # A manifest that no API server has checked yet may hold something other than text.
        named = str(annotations.get(keys.NOTIFY_TO) or "")
        return Subscription(
            parse_events(str(annotations[keys.NOTIFY])), parse_destinations(named) if named else ()
        )
    except ValueError:
        return None
