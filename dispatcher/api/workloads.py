"""A Workload's state, and the status edits that more than one controller makes."""

from dispatcher.api import keys
from dispatcher.api.conditions import Condition, find_condition, is_true, set_condition
from dispatcher.api.objects import Json, controller_of, finalizers_of, status_of
from dispatcher.api.times import format_time

ADMITTED = "Admitted"
EVICTED = "Evicted"
FINISHED = "Finished"
PLACEMENT = "kfleet.io/Placement"
QUOTA_RESERVED = "QuotaReserved"

MAX_POD_SETS = 18


def has_quota(workload: Json) -> bool:
    return is_true(workload, QUOTA_RESERVED)


def is_admitted(workload: Json) -> bool:
    return is_true(workload, ADMITTED)


def is_evicted(workload: Json) -> bool:
    return is_true(workload, EVICTED)


def is_finished(workload: Json) -> bool:
    return is_true(workload, FINISHED)


def is_active(workload: Json) -> bool:
    return workload["spec"].get("active") is not False


def is_placed(workload: Json) -> bool:
    """Whether pods may be running on a worker, whatever the job's own status says."""
    return is_true(workload, PLACEMENT)


def is_dispatched(workload: Json) -> bool:
    """Whether the Workload's pods run on a worker rather than on this cluster."""
    return keys.PLACEMENT_FINALIZER in finalizers_of(workload) or is_placed(workload)


def checks_of(workload: Json) -> list[Json]:
    return status_of(workload).get("admissionChecks") or []


def by_owner(workload: Json) -> tuple[str, ...]:
    """Indexes a Workload under the `owner_value` of its job."""
    owner = controller_of(workload)
    if owner is None:
        return ()
    return (owner_value(owner["kind"], workload["metadata"]["namespace"], owner["name"]),)


def owner_value(kind_name: str, namespace: str, name: str) -> str:
    return f"{kind_name}/{namespace}/{name}"


def set_check(check: Json, state: str, message: str, now: float) -> None:
    if check.get("state") != state:
        check["state"] = state
        check["lastTransitionTime"] = format_time(now)
    check["message"] = message


def unplaced_pod_sets(workload: Json) -> list[Json]:
    """The assignments whose pods are yet to be placed, by a worker or on nodes being made."""
    assignments = (status_of(workload).get("admission") or {}).get("podSetAssignments") or ()
    return [each for each in assignments if each.get("delayedTopologyRequest") == "Pending"]


def admit_if_ready(workload: Json, now: float) -> None:
    """Sets `Admitted` once quota is reserved, every check is Ready and the pods are placed."""
    ready = all(check["state"] == "Ready" for check in checks_of(workload))
    ready = ready and not unplaced_pod_sets(workload)
    if ready and has_quota(workload) and not is_evicted(workload):
        set_condition(
            workload, Condition(ADMITTED, True, ADMITTED, "The workload is admitted"), now
        )


def evict(workload: Json, reason: str, message: str, now: float, *, cause: str = "") -> None:
    """Begins an eviction. The quota stays reserved until the pods have stopped."""
    evicted = find_condition(workload, EVICTED)
    if evicted is not None:
        # An eviction for a new reason is a new transition.
        evicted["status"] = "False"
    set_condition(workload, Condition(EVICTED, True, reason, message), now)
    status = workload["status"]
    status.pop("clusterName", None)
    status.pop("nominatedClusterNames", None)
    for check in checks_of(workload):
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
