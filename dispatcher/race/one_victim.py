"""Copies race with a closed preemption gate, and one worker at a time is allowed to preempt.

The choice is recorded on the manager first, so that a restart or a new leader does not make a
second one. A gate that has been opened is never closed: its victims may be on their way out.
"""

from dispatcher.api.conditions import find_condition
from dispatcher.api.gates import BLOCKED_ON_GATES, Toll, read_toll
from dispatcher.api.objects import Json
from dispatcher.race.choose import Answers
from dispatcher.race.record import Record


def let_one_preempt(record: Record, answers: Answers) -> None:
    placement, now = record.dispatch.placement, record.now
    settings = record.view.settings.placing
    blocked = {name: copy for name, copy in answers.blocked.items() if name != placement.preempting}
    if not blocked or answers.admitted:
        return
    due = now if answers.complete else (placement.nominated_at or now) + settings.preemption_wait
    if placement.preempting in placement.nominated:
        due = max(due, (placement.preempting_since or now) + settings.preemption_timeout)
    if due > now:
        record.wake(due - now)
        return
    placement.preempting = min(blocked, key=lambda name: _loss(blocked[name]))
    placement.preempting_since = round(now, 3)


def _loss(copy: Json) -> tuple[bool, Toll, str]:
    """Workers that do not say what they would lose come last, the longest blocked first."""
    toll = read_toll(copy)
    since = (find_condition(copy, BLOCKED_ON_GATES) or {}).get("lastTransitionTime", "")
    return toll is None, toll or Toll(0, 0, 0), "" if toll else since
