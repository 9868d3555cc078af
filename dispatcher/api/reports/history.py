"""Each worker's reason and the last attempts, as JSON in the `kfleet.io/History` condition.

It is for people to read. No decision rests on it, so one that cannot be read is begun anew.
"""

from dataclasses import dataclass, field
from typing import Any

import orjson

from dispatcher.api.conditions import MAX_MESSAGE, Condition, find_condition, set_condition
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json
from dispatcher.api.reasons import Code, causes_of, shorten
from dispatcher.api.reasons.storage import apply_stamp, decode_codes, encode_codes, stamp
from dispatcher.api.types import MutableWorkload, Workload

HISTORY = "kfleet.io/History"
MAX_ATTEMPTS = 10
MAX_REASON = 400
_ABOUT_THE_JOB = (
    Code.AWAITS_WORKER,
    Code.PARKED_UNTIL,
    Code.STORAGE_TIE,
    Code.ARCHIVE_UNAVAILABLE,
    Code.INPUT_UNFINISHED,
    Code.INPUT_FAILED,
    Code.OUTPUTS_WAIT,
)


@dataclass(slots=True)
class History:
    reasons: dict[str, str] = field(default_factory=dict)
    """By worker: why it does not have the job, as of the latest race."""
    attempts: list[Json] = field(default_factory=list)
    summary: object = None
    """The codes of the dispatch check's message, with a checksum of that message."""

    def summarize(self, message: str) -> None:
        """Keeps the codes that are about the whole job. Each worker's are kept with its reason."""
        causes = [cause for cause in causes_of(message) if cause.code in _ABOUT_THE_JOB]
        self.summary = stamp(message, causes) if causes else None

    def with_codes(self, message: str) -> str:
        """The message with the summary's codes, if it is the one that was summarized."""
        return apply_stamp(message, self.summary)

    def begin(self, attempt: int, worker: str, now: float) -> None:
        self.attempts.append({"attempt": attempt, "worker": worker, "started": format_time(now)})

    def end(self, attempt: int, reason: str, message: str, now: float) -> None:
        for entry in self.attempts:
            if entry.get("attempt") == attempt and "ended" not in entry:
                entry.update(ended=format_time(now), reason=reason, message=message[:MAX_REASON])


def read_history(workload: Workload) -> History:
    condition = find_condition(workload, HISTORY)
    record: Any = parse_json(condition.get("message", ""), dict) if condition else None
    match record:
        case {"reasons": dict(texts), "attempts": list(attempts)}:
            codes = record["codes"] if isinstance(record.get("codes"), dict) else {}
            return History(
                {name: decode_codes(str(text), codes.get(name)) for name, text in texts.items()},
                [attempt for attempt in attempts if isinstance(attempt, dict)],
                record.get("summary"),
            )
    return History()


def write_history(workload: MutableWorkload, history: History, now: float) -> None:
    """The codes have keys of their own, which release 0.1.0 ignores, and drops when it writes."""
    reasons = {worker: shorten(reason, MAX_REASON) for worker, reason in history.reasons.items()}
    codes = {worker: found for worker, reason in reasons.items() if (found := encode_codes(reason))}
    record: Json = {"reasons": reasons, "attempts": history.attempts[-MAX_ATTEMPTS:]}
    if codes:
        record["codes"] = codes
    if history.summary:
        record["summary"] = history.summary
    while len(text := orjson.dumps(record)) > MAX_MESSAGE and reasons:
        codes.pop(reasons.popitem()[0], None)
    set_condition(workload, Condition(HISTORY, True, "Recorded", text.decode()), now)
