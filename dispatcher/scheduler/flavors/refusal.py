"""Why a Workload waits, and why one was preempted, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from dispatcher.api.quantity import format_amount
from dispatcher.scheduler.model import (
    Key,
    PreemptionCost,
    PreemptionReason,
    Wait,
    WaitReason,
    Workload,
)
from dispatcher.scheduler.queue.state import WorkloadInfo
from dispatcher.scheduler.quota.tree import QuotaCounter, QuotaNode

_CAUSES = {
    PreemptionReason.IN_QUEUE: "prioritization in the ClusterQueue",
    PreemptionReason.RECLAMATION: "reclamation within the cohort",
    PreemptionReason.FAIR_SHARING: "fair sharing within the cohort",
    PreemptionReason.WHILE_BORROWING: "reclamation within the cohort while borrowing",
}
_MAX_CAUSES = 16
_PLAIN_KINDS = {reason: (reason, "") for reason in WaitReason}

Shortage = tuple[str, QuotaCounter, int]
"""A pod set, and how much it needs of a cell."""


@dataclass(frozen=True, slots=True)
class Refusal:
    """Shortages are put into words only when told, with the amounts of that moment."""

    reason: WaitReason
    notes: Sequence[str] = ()
    shortages: Sequence[Shortage] = ()
    cost: PreemptionCost | None = None

    def to_wait(self, key: Key) -> Wait:
        causes = [*filter(None, map(_describe, self.shortages)), *self.notes]
        if len(causes) > _MAX_CAUSES:
            causes[_MAX_CAUSES:] = [f"and {len(causes) - _MAX_CAUSES} more"]
        message = "; ".join(causes) or "the unused quota is kept for a Workload that is ahead"
        return Wait(key, self.reason, message, self.cost)


def _describe(shortage: Shortage) -> str:
    pod_set, counter, amount = shortage
    flavor, resource = counter.key
    what = f"for {resource} in flavor {flavor}"
    if amount > (capacity := counter.capacity()):
        return (
            f"insufficient quota {what}: pod set {pod_set} needs {format_amount(resource, amount)},"
            f" and the maximum capacity is {format_amount(resource, capacity)}"
        )
    missing = amount - max(0, min(counter.free(), counter.free_now()))
    if missing <= 0:
        return ""
    more = format_amount(resource, missing)
    return f"insufficient unused quota {what}, {more} more needed for pod set {pod_set}"


def current_wait(entry: WorkloadInfo) -> Wait | None:
    """None if it holds quota, or has yet to be tried."""
    key, queue, local = entry.workload.key, entry.queue, entry.local
    if entry.reservation is not None:
        if not entry.reservation.promised:
            return None
        return Wait(key, WaitReason.PREEMPTING, "Waiting for evicted Workloads to release quota")
    if local.spec is None:
        return Wait(key, WaitReason.NO_QUEUE, f"LocalQueue {local.key.name} doesn't exist")
    if local.spec.stopped:
        return Wait(key, WaitReason.QUEUE_INACTIVE, f"LocalQueue {local.key.name} is stopped")
    if queue is None or entry.eq_class is None:
        return None
    if not queue.exists:
        return Wait(key, WaitReason.NO_QUEUE, f"ClusterQueue {queue.name} doesn't exist")
    if queue.inactive is not None:
        message = f"ClusterQueue {queue.name} is inactive: {queue.inactive.message}"
        return Wait(key, WaitReason.QUEUE_INACTIVE, message)
    if entry.eq_class.refusal is not None and (
        entry.eq_class.inadmissible or queue.blocked_on is entry
    ):
        return entry.eq_class.refusal.to_wait(key)
    if queue.blocked_on is not None:
        message = f"Waiting behind the head of ClusterQueue {queue.name}, which is StrictFIFO"
        return Wait(key, WaitReason.BEHIND_HEAD, message)
    return None


def kind_of(wait: Wait) -> tuple[WaitReason, str]:
    """A Workload is told again only when this changes: amounts come and go, but faults matter."""
    names_a_fault = wait.reason in (WaitReason.NO_QUEUE, WaitReason.QUEUE_INACTIVE)
    return (wait.reason, wait.message) if names_a_fault else _PLAIN_KINDS[wait.reason]


def preemption_message(
    preemptor: Workload, reason: PreemptionReason, queue: QuotaNode, victim_queue: QuotaNode
) -> str:
    return (
        f"Preempted to accommodate Workload {preemptor.key} (UID: {preemptor.uid}) due to"
        f" {_CAUSES[reason]}; preemptor path: {_path(queue)}; preemptee path: {_path(victim_queue)}"
    )


def _path(queue: QuotaNode) -> str:
    return "".join(f"/{node.name}" for node in reversed(list(queue.path())))
