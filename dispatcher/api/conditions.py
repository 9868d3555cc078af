"""The `status.conditions` list of any object."""

from dataclasses import dataclass

from dispatcher.api.objects import Json
from dispatcher.api.times import format_time

MAX_MESSAGE = 32_768


@dataclass(frozen=True, slots=True)
class Condition:
    type: str
    status: bool
    reason: str
    message: str


def find_condition(obj: Json, condition_type: str) -> Json | None:
    status = obj.get("status")
    if status:
        conditions: list[Json] = status.get("conditions") or []
        for condition in conditions:
            if condition["type"] == condition_type:
                return condition
    return None


def is_true(obj: Json, condition_type: str) -> bool:
    condition = find_condition(obj, condition_type)
    return condition is not None and condition["status"] == "True"


def set_condition(obj: Json, condition: Condition, now: float) -> None:
    """Edits `obj` in place. The transition time moves only when the status does."""
    stored = find_condition(obj, condition.type)
    if stored is None:
        stored = {"type": condition.type}
        obj.setdefault("status", {}).setdefault("conditions", []).append(stored)
    status = "True" if condition.status else "False"
    if stored.get("status") != status:
        stored["status"] = status
        stored["lastTransitionTime"] = format_time(now)
    stored["reason"] = condition.reason
    # Kubernetes counts the limit in bytes.
    stored["message"] = condition.message.encode(errors="replace")[:MAX_MESSAGE].decode(
        errors="ignore"
    )
    if generation := obj["metadata"].get("generation"):
        stored["observedGeneration"] = generation


def remove_condition(obj: Json, condition_type: str) -> None:
    if stored := find_condition(obj, condition_type):
        obj["status"]["conditions"].remove(stored)
