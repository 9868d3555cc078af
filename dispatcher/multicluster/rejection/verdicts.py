"""Stores and reads a rejection on the winner's remote Workload."""

from dataclasses import dataclass

import orjson

from dispatcher.api import keys
from dispatcher.api.actions import Action, update
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import annotations_of, editable, status_of
from dispatcher.api.reasons import Code, decode_reason, encode_reason, shorten
from dispatcher.api.reports.history import MAX_REASON
from dispatcher.api.types import Workload
from dispatcher.api.workloads import EVICTED, is_active, is_evicted
from dispatcher.jobframework.edits import set_annotation
from dispatcher.jobframework.workload.pods_ready import WAIT_FOR_RECOVERY
from dispatcher.multicluster.core.view import Fault, StartWatch


@dataclass(frozen=True, slots=True)
class Rejection:
    fault: Fault
    never_started: bool = False
    """It is certain that no pod ran in this attempt, so the worker holds none of the job's data."""


def deactivate(remote_workload: Workload, rejection: Rejection) -> list[Action]:
    """Stops the job and stores the cause in one write, so that a crash cannot separate the two."""
    stored = {
        "reason": rejection.fault.reason,
        "message": encode_reason(shorten(rejection.fault.message, MAX_REASON)),
        "neverStarted": rejection.never_started,
    }
    edited = editable(remote_workload)
    edited["spec"]["active"] = False
    set_annotation(edited, keys.REJECTED, orjson.dumps(stored).decode())
    return update(WORKLOAD, remote_workload, edited)


def read_rejection(remote_workload: Workload, watch: StartWatch | None) -> Rejection | None:
    """Returns the stored rejection, or the one that a `waitForPodsReady` timeout implies."""
    if not is_active(remote_workload) and keys.REJECTED in annotations_of(remote_workload):
        match parse_json(annotations_of(remote_workload)[keys.REJECTED], dict):
            case {"reason": str(reason), "message": stored, "neverStarted": never_started}:
                return Rejection(Fault(reason, decode_reason(stored)), never_started is True)
        return None
    if not _was_never_ready(remote_workload):
        return None
    cause = watch.trouble if watch else ""
    message = Code.PODS_NOT_READY_BECAUSE(cause=cause) if cause else Code.PODS_NOT_READY()
    return Rejection(Fault("PodsNotReady", message))


def _was_never_ready(remote_workload: Workload) -> bool:
    """Whether the pods timed out before ever being ready. A failed recovery is a plain eviction."""
    evicted = find_condition(remote_workload, EVICTED) or {}
    evictions = (status_of(remote_workload).get("schedulingStats") or {}).get("evictions") or ()
    return (
        is_evicted(remote_workload)
        and evicted["reason"] == "PodsReadyTimeout"
        and all(eviction.get("underlyingCause") != WAIT_FOR_RECOVERY for eviction in evictions)
    )
