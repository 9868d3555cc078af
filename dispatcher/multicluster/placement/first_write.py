"""Puts a race's nominations into the write that reserves the Workload's quota.

One compare-and-swap replaces two in a row. That saves a write, and has the same effect.
"""

from dispatcher.api.actions import Action, Patch, RequeueAfter, update_status
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Json, editable_part, status_of
from dispatcher.api.types import Workload
from dispatcher.api.workloads import PLACEMENT
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.placement.reconciler import decide_for


def join_nominations(view: DispatchView, actions: list[Action], now: float) -> list[Action]:
    """Adds the nominations to admission's write, if nominating is all that would follow."""
    match actions:
        case [Patch(subresource="status") as write] if write.kind is WORKLOAD:
            stored = view.manager.get(WORKLOAD, write.namespace, write.name)
        case _:
            return actions
    if stored is None or not _reserves(stored, write.patch["status"]):
        return actions
    reserved = editable_part(stored, "status")
    reserved.setdefault("status", {}).update(write.patch["status"])
    edited = editable_part(reserved, "status")
    match [
        step
        for step in decide_for(view, reserved, edited, now)
        if not isinstance(step, RequeueAfter)
    ]:
        case [Patch(subresource="status") as own] if own.kind is WORKLOAD and _is_racing(edited):
            return update_status(WORKLOAD, stored, edited)
    return actions


def _reserves(workload: Workload, changes: Json) -> bool:
    """Whether the patch reserves quota, and only replaces fields, so it needs no deep merge."""
    status = status_of(workload)
    return "admission" in changes and all(
        isinstance(value, list) or name not in status for name, value in changes.items()
    )


def _is_racing(workload: Workload) -> bool:
    return (find_condition(workload, PLACEMENT) or {}).get("reason") == "Racing"
