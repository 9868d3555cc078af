"""The `status.conditions` list of any object."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json, status_of
from dispatcher.api.types import (
    HasConditions,
    HasMutableConditions,
    MutableStatusCondition,
    StatusCondition,
)

MAX_MESSAGE = 32_768


@dataclass(frozen=True, slots=True)
class Condition:
    """What `set_condition` should write. The stored form is a `StatusCondition`."""

    type: str
    status: bool
    reason: str
    message: str


def conditions_of(obj: HasConditions) -> Sequence[StatusCondition]:
    return status_of(obj).get("conditions") or ()


def find_condition(obj: HasConditions, condition_type: str) -> StatusCondition | None:
    status = obj.get("status")
    if status:
        for condition in status.get("conditions") or ():
            if condition["type"] == condition_type:
                return condition
    return None


def is_true(obj: HasConditions, condition_type: str) -> bool:
    # This is `find_condition` written out, as a job's dispatch calls it hundreds of times.
    if status := obj.get("status"):
        for condition in status.get("conditions") or ():
            if condition["type"] == condition_type:
                return condition["status"] == "True"
    return False


def set_condition(
    obj: HasMutableConditions, condition: Condition, now: float, *, observed: bool = True
) -> MutableStatusCondition:
    """Edits `obj` in place, and returns the stored condition.

    The transition time moves only when the status does. Pass `observed=False` for a kind whose
    conditions have no `observedGeneration`, such as a Job.
    """
    whole = cast(Json, obj)
    stored = cast(MutableStatusCondition | None, find_condition(obj, condition.type))
    if stored is None:
        stored = {"type": condition.type}
        whole.setdefault("status", {}).setdefault("conditions", []).append(stored)
    status = "True" if condition.status else "False"
    if stored.get("status") != status:
        stored["status"] = status
        stored["lastTransitionTime"] = format_time(now)
    stored["reason"] = condition.reason
    # Kubernetes counts the limit in bytes.
    stored["message"] = condition.message.encode(errors="replace")[:MAX_MESSAGE].decode(
        errors="ignore"
    )
    if observed and (generation := whole["metadata"].get("generation")):
        stored["observedGeneration"] = generation
    return stored


def remove_condition(obj: HasMutableConditions, condition_type: str) -> None:
    if find_condition(obj, condition_type):
        status = obj["status"]
        status["conditions"] = [
            condition for condition in status["conditions"] if condition["type"] != condition_type
        ]
