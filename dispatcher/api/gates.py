"""Preemption gates: while one is closed, a Workload may take free quota but preempt nobody."""

import re
from typing import NamedTuple

from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.objects import Json, status_of
from dispatcher.api.times import format_time

BLOCKED_ON_GATES = "BlockedOnPreemptionGates"

_PRICE = re.compile(
    r"preempt (\d{1,10}) Workload\(s\) with (\d{1,15}) pod\(s\), of priority (-?\d{1,10}) at most"
)


class Toll(NamedTuple):
    """What a preemption would evict. The smaller one loses less."""

    highest_priority: int
    pods: int
    victims: int


def describe_toll(toll: Toll) -> str:
    """Managers read this back out of a worker's message, so its wording is a stored format."""
    return (
        f"preempt {toll.victims} Workload(s) with {toll.pods} pod(s), "
        f"of priority {toll.highest_priority} at most"
    )


def read_toll(workload: Json) -> Toll | None:
    """Stock Kueue reports none."""
    found = _PRICE.search((find_condition(workload, BLOCKED_ON_GATES) or {}).get("message", ""))
    return Toll(int(found[3]), int(found[2]), int(found[1])) if found else None


def closed_gates(workload: Json) -> list[str]:
    states = status_of(workload).get("preemptionGates") or ()
    opened = {state["name"] for state in states if state.get("position") == "Open"}
    gates = workload["spec"].get("preemptionGates") or ()
    return [gate["name"] for gate in gates if gate["name"] not in opened]


def is_blocked_by(workload: Json, gate: str) -> bool:
    return is_true(workload, BLOCKED_ON_GATES) and gate in closed_gates(workload)


def open_gate(workload: Json, gate: str, now: float) -> None:
    status = workload.setdefault("status", {})
    others = [state for state in status.get("preemptionGates") or () if state["name"] != gate]
    opened = {"name": gate, "position": "Open", "lastTransitionTime": format_time(now)}
    status["preemptionGates"] = [*others, opened]
