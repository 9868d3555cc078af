"""From an eviction back to the queue: releasing quota, and the `Requeued` condition."""

import math

from dispatcher.api.conditions import Condition, find_condition, remove_condition, set_condition
from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.objects import status_of
from dispatcher.api.types import MutableWorkload, Workload
from dispatcher.api.workloads import (
    ADMITTED,
    EVICTED,
    QUOTA_RESERVED,
    editable_checks,
    is_active,
    is_admitted,
    set_check,
)
from dispatcher.jobframework.workload.pods_ready import PODS_READY

REQUEUED = "Requeued"
DEACTIVATED = "Deactivated"
CLUSTER_QUEUE_STOPPED = "ClusterQueueStopped"
LOCAL_QUEUE_STOPPED = "LocalQueueStopped"
OUT_OF_TIME = "MaximumExecutionTimeExceeded"

_RETURNS = {
    DEACTIVATED: ("Reactivated", "The workload is active again"),
    CLUSTER_QUEUE_STOPPED: ("ClusterQueueRestarted", "The ClusterQueue admits again"),
    LOCAL_QUEUE_STOPPED: ("LocalQueueRestarted", "The LocalQueue admits again"),
}
_BACKOFF_FINISHED = ("BackoffFinished", "The back-off is over")


def deactivation_reason(cause: str) -> str:
    return f"{DEACTIVATED}DueTo{cause}" if cause else DEACTIVATED


def holds_quota(workload: Workload) -> bool:
    return bool(status_of(workload).get("admission"))


def eviction_count(workload: Workload) -> int:
    statistics = status_of(workload).get("schedulingStats") or {}
    return sum(entry["count"] for entry in statistics.get("evictions") or ())


def requeue_time(workload: Workload) -> float | None:
    moment = (status_of(workload).get("requeueState") or {}).get("requeueAt")
    return parse_time(moment) if moment else None


def delay_requeue(workload: MutableWorkload, until: float) -> None:
    latest = max(until, requeue_time(workload) or 0)
    state = workload["status"].setdefault("requeueState", {})
    state["requeueAt"] = format_time(math.ceil(latest))


def execution_seconds(workload: Workload, now: float) -> float:
    """How long the Workload has been admitted, over all of its runs."""
    past: int = status_of(workload).get("accumulatedPastExecutionTimeSeconds", 0)
    admitted = find_condition(workload, ADMITTED)
    if admitted is None or admitted["status"] != "True":
        return past
    return past + max(0.0, now - parse_time(admitted["lastTransitionTime"]))


def refund_execution_time(workload: MutableWorkload, now: float) -> None:
    """Leaves this admission out of `execution_seconds`, for one in which no pod ever ran."""
    for condition in status_of(workload).get("conditions") or ():
        if condition["type"] == ADMITTED:
            condition["lastTransitionTime"] = format_time(now)


def reset_checks(workload: MutableWorkload, states: tuple[str, ...], now: float) -> None:
    for check in editable_checks(workload):
        if check["state"] in states:
            set_check(check, "Pending", f"Reset for the next try; it was {check['state']}", now)
            check.pop("requeueAfterSeconds", None)
            check.pop("podSetUpdates", None)


def release(workload: MutableWorkload, now: float) -> None:
    """Gives up the quota of an evicted Workload. Only for one whose pods have stopped."""
    evicted = find_condition(workload, EVICTED) or {}
    reason, message = evicted["reason"], evicted.get("message", "")
    status = workload["status"]
    # A Workload that is reactivated after its time ran out is given the whole time again.
    if is_admitted(workload) and reason != deactivation_reason(OUT_OF_TIME):
        status["accumulatedPastExecutionTimeSeconds"] = int(execution_seconds(workload, now))
    if find_condition(workload, ADMITTED):
        unreserved = Condition(ADMITTED, False, "NoReservation", "The workload holds no quota")
        set_condition(workload, unreserved, now)
    status.pop("admission", None)
    status.pop("clusterName", None)
    status.pop("nominatedClusterNames", None)
    set_condition(workload, Condition(QUOTA_RESERVED, False, "Pending", message), now)
    remove_condition(workload, PODS_READY)
    reset_checks(workload, ("Ready",), now)
    if reason.startswith(DEACTIVATED) or not is_active(workload):
        reason = DEACTIVATED
    held = reason in _RETURNS or requeue_time(workload) is not None
    set_condition(workload, Condition(REQUEUED, not held, reason, message), now)


def return_to_queue(workload: MutableWorkload, now: float) -> None:
    """Notes that whatever kept an evicted Workload out of its queue is over."""
    requeued = find_condition(workload, REQUEUED)
    if requeued is not None and requeued["status"] == "False":
        reason, message = _RETURNS.get(requeued["reason"], _BACKOFF_FINISHED)
        set_condition(workload, Condition(REQUEUED, True, reason, message), now)
