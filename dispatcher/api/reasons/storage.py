"""Stores a reason's codes beside its text, in places that Kueue's own CRDs keep.

Codes are stored as a list of `[code, value, ...]`, and only if the text alone would not give the
same ones. So a message in stock Kueue's wording, such as that of a backlog that waits for quota,
makes no object larger.

A message in one of Kueue's fields may be replaced by a process that knows nothing of codes: a
stock Kueue, or release 0.1.0. Codes for such a field carry a checksum of their message, and are
ignored once it no longer matches.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress

import orjson

from dispatcher.api.conditions import Condition, find_condition, remove_condition, set_condition
from dispatcher.api.reasons.codes import MAX_CAUSES, Cause, Code, Reason, causes_of, recognize
from dispatcher.api.types import MutableWorkload, Workload
from dispatcher.api.workloads import QUOTA_RESERVED

PENDING_CODES = "kfleet.io/Reason"
"""The condition that holds the codes of the scheduler's `QuotaReserved=False` message."""

_CODES = {code.value: code for code in Code}
_CHECKED_LENGTH = 4000
"""Short enough that cutting a message to fit in a condition never changes its checksum."""


def encode_codes(message: str) -> list[list[str]] | None:
    """None if the message's text gives the same causes, so that nothing need be stored."""
    if not isinstance(message, Reason) or set(message.causes) == set(recognize(message)):
        return None
    return [[code.value, *values] for code, values in message.causes]


def decode_codes(text: str, stored: object) -> str:
    """The text with these codes. Leaves out any that is malformed, or from a newer release."""
    if not isinstance(stored, list):
        return text
    return Reason(text, tuple(filter(None, map(_decode_cause, stored[:MAX_CAUSES]))))


def encode_reason(message: str) -> str | list[object]:
    """A JSON value for one of kfleet's own records: the text, or `[text, codes]`."""
    codes = encode_codes(message)
    return message if codes is None else [message, codes]


def decode_reason(stored: object) -> str:
    """Reads what `encode_reason` wrote. Anything else gives an empty message."""
    match stored:
        case str(text):
            return text
        case [str(text), codes]:
            return decode_codes(text, codes)
    return ""


def stamp(message: str, causes: Iterable[Cause]) -> list[object]:
    """`[checksum, codes]`, for a message that is stored in one of Kueue's fields."""
    return [_checksum(message), [[code.value, *values] for code, values in causes]]


def apply_stamp(text: str, stored: object) -> str:
    """The text with the stamp's codes, or the plain text if the stamp was made for another."""
    match stored:
        case [checksum, codes] if checksum == _checksum(text):
            return decode_codes(text, codes)
    return text


def set_pending_reason(workload: MutableWorkload, reason: str, message: str, now: float) -> None:
    """Sets `QuotaReserved=False` and its codes, for one status write.

    The codes change only with the text, so they never cause a write, not even after an upgrade.
    """
    stored = find_condition(workload, QUOTA_RESERVED)
    is_new = stored is None or stored.get("message") != message
    set_condition(workload, Condition(QUOTA_RESERVED, False, reason, message), now)
    if is_new and encode_codes(message) is None:
        clear_pending_codes(workload)
    elif is_new:
        codes = orjson.dumps(stamp(message, causes_of(message))).decode()
        set_condition(workload, Condition(PENDING_CODES, True, "Recorded", codes), now)


def clear_pending_codes(workload: MutableWorkload) -> None:
    """Removes the stored codes. Call it for the write that reserves quota."""
    remove_condition(workload, PENDING_CODES)


def pending_reason(workload: Workload) -> str:
    """The message of the Workload's `QuotaReserved` condition, with its codes. Empty if none."""
    reserved = find_condition(workload, QUOTA_RESERVED)
    text: str = reserved.get("message", "") if reserved else ""
    if codes := find_condition(workload, PENDING_CODES):
        with suppress(orjson.JSONDecodeError):
            return apply_stamp(text, orjson.loads(codes.get("message", "")))
    return text


def _decode_cause(stored: object) -> Cause | None:
    if not (isinstance(stored, list) and stored and all(isinstance(part, str) for part in stored)):
        return None
    code, values = _CODES.get(stored[0]), tuple(stored[1:])
    if code is None or len(values) < len(code.stored_values):
        return None
    return Cause(code, values[: len(code.stored_values)])


def _checksum(message: str) -> int:
    return zlib.crc32(message[:_CHECKED_LENGTH].encode(errors="replace"))
