"""Slurm's `--mail-type` and `--mail-user`, which set what `--notify` and `--notify-to` do."""

from dispatcher.api.metadata.notify import END, FAIL, START, parse_destinations
from kfleet.client.batch.arguments import Option, Settings
from kfleet.client.submit.drafts import local_user

_EVENTS = {"BEGIN": [START], "END": [END], "FAIL": [FAIL], "ALL": [START, END, FAIL], "NONE": []}
# A job that reaches its limit fails, so the message of a failure tells of that too.
_EVENTS["TIME_LIMIT"] = [FAIL]
_NEVER_SENT = (
    *("REQUEUE", "INVALID_DEPEND", "STAGE_OUT", "ARRAY_TASKS"),
    *("TIME_LIMIT_90", "TIME_LIMIT_80", "TIME_LIMIT_50"),
)


def _parse_types(text: str) -> list[str]:
    types = [word.strip() for word in text.upper().split(",")]
    if not all(word in _EVENTS or word in _NEVER_SENT for word in types):
        raise ValueError("must list some of BEGIN, END, FAIL and ALL, or be NONE")
    return types


def _parse_user(text: str) -> str:
    """Slurm mails to a login name by default, and scripts often state that."""
    return "" if text == local_user() else ",".join(parse_destinations(text))


MAIL_OPTIONS = [
    Option("mail-type", "", _parse_types, help="When to send a message: BEGIN, END, FAIL or ALL."),
    Option("mail-user", "", _parse_user, help="A mail address, or an administrator's channel."),
]


def events_of(settings: Settings) -> str:
    """Returns the value for `--notify`."""
    types = settings.get("mail-type", [])
    events = (event for word in types for event in _EVENTS.get(word, ()))
    return "" if "NONE" in types else ",".join(dict.fromkeys(events))


def mail_warnings(settings: Settings) -> list[str]:
    unsent = [word for word in settings.get("mail-type", []) if word in _NEVER_SENT]
    remark = f"{', '.join(unsent)} has no effect: a job tells only of its start and its end"
    return [settings.given["mail-type"].describe(remark)] if unsent else []
