"""A Workload's state, and the status edits that more than one controller makes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dispatcher.api import keys
from dispatcher.api.conditions import Condition, find_condition, is_true, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import controller_of, finalizers_of, is_deleting, status_of
from dispatcher.api.types import (
    AdmissionCheckState,
    MutableAdmissionCheckState,
    MutablePreemptionGateState,
    MutableWorkload,
    PodSetAssignment,
    Workload,
)

ADMITTED = "Admitted"
EVICTED = "Evicted"
FINISHED = "Finished"
PLACEMENT = "kfleet.io/Placement"
QUOTA_RESERVED = "QuotaReserved"

MAX_POD_SETS = 18


def editable_checks(workload: MutableWorkload) -> list[MutableAdmissionCheckState]:
    """The Workload's own admission check states, for a caller that edits them in place."""
    return status_of(workload).get("admissionChecks") or []


def has_quota(workload: Workload) -> bool:
    return is_true(workload, QUOTA_RESERVED)


def is_admitted(workload: Workload) -> bool:
    return is_true(workload, ADMITTED)


def is_evicted(workload: Workload) -> bool:
    return is_true(workload, EVICTED)


def is_finished(workload: Workload) -> bool:
    return is_true(workload, FINISHED)


def is_active(workload: Workload) -> bool:
    return workload["spec"].get("active") is not False


def is_placed(workload: Workload) -> bool:
    """Whether pods may be running on a worker, whatever the job's own status says."""
    return is_true(workload, PLACEMENT)


def is_dispatched(workload: Workload) -> bool:
    """Whether the Workload's pods run on a worker rather than on this cluster."""
    return keys.PLACEMENT_FINALIZER in finalizers_of(workload) or is_placed(workload)


def is_released(workload: Workload) -> bool:
    """Whether it is deleted and has no pods, and remains only until the archive has recorded it."""
    finalizers = finalizers_of(workload) if is_deleting(workload) else ()
    is_guarded = keys.PLACEMENT_FINALIZER in finalizers or keys.IN_USE_FINALIZER in finalizers
    return keys.RECORD_FINALIZER in finalizers and not is_guarded


def checks_of(workload: Workload) -> Sequence[AdmissionCheckState]:
    return status_of(workload).get("admissionChecks") or []


def by_owner(workload: Workload) -> tuple[str, ...]:
    """Indexes a Workload under the `owner_value` of its job."""
    owner = controller_of(workload)
    if owner is None:
        return ()
    return (owner_value(owner["kind"], workload["metadata"]["namespace"], owner["name"]),)


def owner_value(kind_name: str, namespace: str, name: str) -> str:
    return f"{kind_name}/{namespace}/{name}"


def set_check(check: MutableAdmissionCheckState, state: str, message: str, now: float) -> None:
    if check.get("state") != state:
        check["state"] = state
        check["lastTransitionTime"] = format_time(now)
    check["message"] = message


def unplaced_pod_sets(workload: Workload) -> list[PodSetAssignment]:
    """The assignments whose pods are yet to be placed, by a worker or on nodes being made."""
    assignments = (status_of(workload).get("admission") or {}).get("podSetAssignments") or ()
    return [
        assignment
        for assignment in assignments
        if assignment.get("delayedTopologyRequest") == "Pending"
    ]


def admit_if_ready(workload: MutableWorkload, now: float) -> None:
    """Sets `Admitted` once quota is reserved, every check is Ready and the pods are placed."""
    ready = all(check["state"] == "Ready" for check in checks_of(workload))
    ready = ready and not unplaced_pod_sets(workload)
    if ready and has_quota(workload) and not is_evicted(workload):
        set_condition(
            workload, Condition(ADMITTED, True, ADMITTED, "The workload is admitted"), now
        )


def evict(
    workload: MutableWorkload, reason: str, message: str, now: float, *, cause: str = ""
) -> None:
    """Begins an eviction. The quota stays reserved until the pods have stopped."""
    evicted = set_condition(workload, Condition(EVICTED, True, reason, message), now)
    # An eviction for a new reason is a new transition.
    evicted["lastTransitionTime"] = format_time(now)
    status = workload["status"]
    status.pop("clusterName", None)
    status.pop("nominatedClusterNames", None)
    for check in editable_checks(workload):
        if check["state"] == "Retry":
            check["retryCount"] = check.get("retryCount", 0) + 1
        if check["state"] != "Pending":
            set_check(check, "Pending", f"Reset by an eviction; it was {check['state']}", now)
        check.pop("requeueAfterSeconds", None)
        check.pop("podSetUpdates", None)
    evictions = status.setdefault("schedulingStats", {}).setdefault("evictions", [])
    for entry in evictions:
        if (entry["reason"], entry["underlyingCause"]) == (reason, cause):
            entry["count"] += 1
            return
    evictions.append({"reason": reason, "underlyingCause": cause, "count": 1})


BLOCKED_ON_GATES = "BlockedOnPreemptionGates"

_PRICE = re.compile(
    r"preempt (\d{1,10}) Workload\(s\) with (\d{1,15}) pod\(s\), of priority (-?\d{1,10}) at most"
)


class PreemptionImpact(NamedTuple):
    """What a preemption would evict. The smaller one loses less."""

    highest_priority: int
    pods: int
    victims: int


def describe_preemption_impact(toll: PreemptionImpact) -> str:
    """Managers read this back out of a worker's message, so its wording is a stored format."""
    return (
        f"preempt {toll.victims} Workload(s) with {toll.pods} pod(s), "
        f"of priority {toll.highest_priority} at most"
    )


def read_preemption_impact(workload: Workload) -> PreemptionImpact | None:
    """Stock Kueue reports none."""
    found = _PRICE.search((find_condition(workload, BLOCKED_ON_GATES) or {}).get("message", ""))
    return PreemptionImpact(int(found[3]), int(found[2]), int(found[1])) if found else None


def closed_gates(workload: Workload) -> list[str]:
    states = status_of(workload).get("preemptionGates") or ()
    opened = {state["name"] for state in states if state.get("position") == "Open"}
    gates = workload["spec"].get("preemptionGates") or ()
    return [gate["name"] for gate in gates if gate["name"] not in opened]


def is_blocked_by(workload: Workload, gate: str) -> bool:
    return is_true(workload, BLOCKED_ON_GATES) and gate in closed_gates(workload)


def open_gate(workload: MutableWorkload, gate: str, now: float) -> None:
    status = workload.setdefault("status", {})
    others = [state for state in status.get("preemptionGates") or () if state["name"] != gate]
    opened: MutablePreemptionGateState = {
        "name": gate,
        "position": "Open",
        "lastTransitionTime": format_time(now),
    }
    status["preemptionGates"] = [*others, opened]
