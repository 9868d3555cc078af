"""Each worker's reason and the last attempts, as JSON in the `kfleet.io/History` condition.

It is for people to read. No decision rests on it, so one that cannot be read is begun anew.
"""

from dataclasses import dataclass, field

import orjson

from dispatcher.api.conditions import MAX_MESSAGE, Condition, find_condition, set_condition
from dispatcher.api.objects import Json
from dispatcher.api.times import format_time

HISTORY = "kfleet.io/History"
MAX_ATTEMPTS = 10
MAX_REASON = 400


@dataclass(slots=True)
class History:
    reasons: dict[str, str] = field(default_factory=dict)
    """By worker: why it does not have the job, as of the latest race."""
    attempts: list[Json] = field(default_factory=list)

    def begin(self, attempt: int, worker: str, now: float) -> None:
        self.attempts.append({"attempt": attempt, "worker": worker, "started": format_time(now)})

    def end(self, attempt: int, reason: str, message: str, now: float) -> None:
        for entry in self.attempts:
            if entry.get("attempt") == attempt and "ended" not in entry:
                entry.update(ended=format_time(now), reason=reason, message=message[:MAX_REASON])


def read_history(workload: Json) -> History:
    condition = find_condition(workload, HISTORY)
    if condition is None:
        return History()
    try:
        record = orjson.loads(condition["message"])
        return History(dict(record["reasons"]), [dict(entry) for entry in record["attempts"]])
    except (ValueError, KeyError, TypeError):
        return History()


def write_history(workload: Json, history: History, now: float) -> None:
    reasons = {worker: reason[:MAX_REASON] for worker, reason in history.reasons.items()}
    record = {"reasons": reasons, "attempts": history.attempts[-MAX_ATTEMPTS:]}
    while len(text := orjson.dumps(record)) > MAX_MESSAGE and reasons:
        reasons.popitem()
    set_condition(workload, Condition(HISTORY, True, "Recorded", text.decode()), now)
