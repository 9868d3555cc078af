"""Builds the status write for each of the engine's decisions. Every write is a compare-and-swap."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dispatcher.api import keys, types
from dispatcher.api.actions import Action, event, update_status
from dispatcher.api.conditions import Condition, find_condition, is_true, set_condition
from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import editable, labels_of
from dispatcher.api.reasons import clear_pending_codes, set_pending_reason
from dispatcher.api.store import ClusterView
from dispatcher.api.workloads import (
    ADMITTED,
    BLOCKED_ON_GATES,
    EVICTED,
    QUOTA_RESERVED,
    admit_if_ready,
    checks_of,
    evict,
    is_admitted,
    is_dispatched,
    set_check,
)
from dispatcher.scheduler import model
from dispatcher.scheduler.model import WaitReason
from dispatcher.scheduler.objects.read.checks import (
    QueueChecks,
    checks_after_edit,
    dispatch_mismatch,
    set_checks,
    wanted_checks,
)

PREEMPTED = "Preempted"
INADMISSIBLE = "Inadmissible"

_NO_USABLE_QUEUE = (WaitReason.NO_QUEUE, WaitReason.QUEUE_INACTIVE)
_NEEDS_AN_EDIT = (
    WaitReason.NO_QUEUE,
    WaitReason.NAMESPACE,
    WaitReason.NO_FLAVOR,
    WaitReason.TOO_LARGE,
)
_AMOUNT = re.compile(r"(?<= )[0-9]+(?:m|[KMGTPE]i)?(?= )")


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a Workload has no quota: the reason and message of `QuotaReserved=False`."""

    reason: str
    message: str
    cause: WaitReason | None = None
    """The engine's reason. None if the Workload was blocked before it reached the engine."""

    @staticmethod
    def of(wait: model.Wait) -> "Explanation":
        return _explanation(wait.reason, wait.message)

    @property
    def describes_queues(self) -> bool:
        """Whether an edit of some queue or flavor may make the message untrue."""
        return self.cause in _NO_USABLE_QUEUE or self.cause in _NEEDS_AN_EDIT


@lru_cache(maxsize=256)
def _explanation(cause: WaitReason, message: str) -> Explanation:
    """Cached, so that the Workloads of a large backlog share a few instances."""
    return Explanation(INADMISSIBLE if cause in _NO_USABLE_QUEUE else "Pending", message, cause)


def admit(
    workload: types.Workload, admission: model.Admission, checks: QueueChecks, now: float
) -> list[Action]:
    """Reserves quota for a Workload, and admits it if it has no admission checks to wait for."""
    new = editable(workload)
    new.setdefault("status", {})["admission"] = {
        "clusterQueue": admission.cluster_queue,
        "podSetAssignments": [_assignment(pod_set) for pod_set in admission.pod_sets],
    }
    message = f"Quota reserved in ClusterQueue {admission.cluster_queue}"
    set_condition(new, Condition(QUOTA_RESERVED, True, QUOTA_RESERVED, message), now)
    clear_pending_codes(new)
    for condition_type in (EVICTED, PREEMPTED, BLOCKED_ON_GATES):
        _end_condition(new, condition_type, QUOTA_RESERVED, now)
    set_checks(new, wanted_checks(new, checks), now)
    for check in new["status"].get("admissionChecks") or ():
        if check["state"] != "Pending":
            set_check(check, "Pending", "Reset by a new reservation", now)
    admit_if_ready(new, now)
    actions = update_status(WORKLOAD, workload, new)
    if is_dispatched(workload):
        # A dispatched Workload gets one Event later, which names its worker.
        return actions
    return actions + _event(workload, ADMITTED if is_admitted(new) else QUOTA_RESERVED, message)


def preempt(workload: types.Workload, decision: model.Preempt, now: float) -> list[Action]:
    new = editable(workload)
    if decision.reason is model.PreemptionReason.NO_ROOM:
        evict(new, decision.reason.value, decision.message, now)
        return update_status(WORKLOAD, workload, new)
    evict(new, PREEMPTED, decision.message, now)
    set_condition(new, Condition(PREEMPTED, True, decision.reason.value, decision.message), now)
    return update_status(WORKLOAD, workload, new) + _event(workload, PREEMPTED, decision.message)


def explain(workload: types.Workload, explanation: Explanation, now: float) -> list[Action]:
    """Reports why a Workload is pending. Adds a warning Event if only an edit can help it."""
    said = _says_already(workload, explanation)
    if said and not is_true(workload, BLOCKED_ON_GATES):
        return []
    new = editable(workload)
    reason, message = explanation.reason, explanation.message
    if not said:
        set_pending_reason(new, reason, message, now)
    if explanation.cause is WaitReason.PREEMPTION_GATED:
        set_condition(new, Condition(BLOCKED_ON_GATES, True, "PreemptionGated", message), now)
    else:
        _end_condition(new, BLOCKED_ON_GATES, reason, now)
    actions = update_status(WORKLOAD, workload, new)
    blocked = explanation.cause is None and reason == INADMISSIBLE
    if actions and (blocked or explanation.cause in _NEEDS_AN_EDIT):
        actions += _event(workload, reason, message, warning=True)
    return actions


def follow_checks(
    view: ClusterView, workload: types.Workload, checks: QueueChecks, now: float
) -> list[Action]:
    """Gives a Workload that has quota, but is not admitted yet, its queue's current checks."""
    names = checks_after_edit(view, workload, checks)
    if not checks.complete or set(names) == {entry["name"] for entry in checks_of(workload)}:
        return []
    new = editable(workload)
    if not is_dispatched(workload) and (mismatch := dispatch_mismatch(workload, checks)):
        evict(new, "AdmissionCheck", mismatch, now)
    else:
        set_checks(new, names, now)
        admit_if_ready(new, now)
    return update_status(WORKLOAD, workload, new)


def _assignment(assignment: model.PodSetAssignment) -> types.MutablePodSetAssignment:
    written: types.MutablePodSetAssignment = {"name": assignment.name, "count": assignment.count}
    if assignment.flavors:
        written["flavors"] = dict(assignment.flavors)
        written["resourceUsage"] = {
            resource: format_amount(resource, amount)
            for resource, amount in assignment.usage.items()
        }
    if assignment.topology is not None:
        written["topologyAssignment"] = editable(assignment.topology)
    if assignment.delayed:
        written["delayedTopologyRequest"] = "Pending"
    return written


def _end_condition(
    workload: types.MutableWorkload, condition_type: str, reason: str, now: float
) -> None:
    stored = find_condition(workload, condition_type)
    if stored is not None and stored["status"] == "True":
        message = f"Previously: {stored.get('message', '')}"
        set_condition(workload, Condition(condition_type, False, reason, message), now)


def _says_already(workload: types.Workload, explanation: Explanation) -> bool:
    """Whether the stored message differs only in amounts, which is not worth a write."""
    stored = find_condition(workload, QUOTA_RESERVED)
    return (
        explanation.cause is WaitReason.QUOTA
        and stored is not None
        and _without_amounts(stored.get("message", "")) == _without_amounts(explanation.message)
    )


@lru_cache(maxsize=256)
def _without_amounts(message: str) -> str:
    return _AMOUNT.sub("", message)


def _event(
    workload: types.Workload, reason: str, message: str, *, warning: bool = False
) -> list[Action]:
    if keys.ORIGIN in labels_of(workload):
        # Users read the manager's objects, which repeat a remote Workload's conditions.
        return []
    return [event(WORKLOAD, workload, reason, message, warning=warning)]
