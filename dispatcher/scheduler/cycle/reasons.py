"""Explains why a Workload is pending, and why one was preempted."""

from dataclasses import replace

from dispatcher.api.reasons import Code, join_reasons
from dispatcher.scheduler.model import (
    PreemptionReason,
    Wait,
    WaitReason,
    Workload,
)
from dispatcher.scheduler.queue.state import WorkloadInfo
from dispatcher.scheduler.quota.tree import QuotaNode

_CAUSES = {
    PreemptionReason.IN_QUEUE: "prioritization in the ClusterQueue",
    PreemptionReason.RECLAMATION: "reclamation within the cohort",
    PreemptionReason.FAIR_SHARING: "fair sharing within the cohort",
    PreemptionReason.WHILE_BORROWING: "reclamation within the cohort while borrowing",
}
_FAULTS = (WaitReason.NO_QUEUE, WaitReason.QUEUE_INACTIVE, WaitReason.BUDGET)
_PLAIN_KINDS = {reason: (reason, "") for reason in WaitReason} | {
    WaitReason.ROOM: (WaitReason.QUOTA, ""),
    WaitReason.USER_LIMIT: (WaitReason.QUOTA, ""),
}


def current_wait(entry: WorkloadInfo) -> Wait | None:
    """Returns why the Workload is pending, or None if it holds quota or has not been tried yet."""
    key, queue, local = entry.workload.key, entry.queue, entry.local
    if entry.reservation is not None:
        if not entry.reservation.promised:
            return None
        worker = entry.reservation.worker
        clearing = Code.CLEARING(worker=worker) if worker else Code.PREEMPTING()
        return Wait(key, WaitReason.PREEMPTING, clearing, worker=worker)
    if local.spec is None:
        return Wait(key, WaitReason.NO_QUEUE, Code.NO_LOCAL_QUEUE(queue=local.key.name))
    if local.spec.stopped:
        return Wait(key, WaitReason.QUEUE_INACTIVE, Code.LOCAL_QUEUE_STOPPED(queue=local.key.name))
    if queue is None or entry.eq_class is None:
        return None
    if not queue.exists:
        return Wait(key, WaitReason.NO_QUEUE, Code.NO_CLUSTER_QUEUE(queue=queue.name))
    if queue.inactive is not None:
        message = Code.CLUSTER_QUEUE_INACTIVE(queue=queue.name, detail=queue.inactive.message)
        return Wait(key, WaitReason.QUEUE_INACTIVE, message)
    if entry.eq_class.refusal is not None and (
        entry.eq_class.inadmissible or queue.blocked_on is entry
    ):
        return with_hold(entry.eq_class.refusal.to_wait(key), entry.collects_on)
    if queue.blocked_on is not None:
        return Wait(key, WaitReason.BEHIND_HEAD, Code.BEHIND_HEAD(queue=queue.name))
    return None


def with_hold(wait: Wait, worker: str) -> Wait:
    if not worker or not is_alike(wait.reason, WaitReason.ROOM):
        return wait
    message = join_reasons([Code.COLLECTING(worker=worker), wait.message], "; ")
    return replace(wait, reason=WaitReason.ROOM, message=message, worker=worker)


def is_alike(one: WaitReason, other: WaitReason) -> bool:
    """On a busy fleet a job lacks quota and room by turns, which is not worth a write each time."""
    return one is other or _PLAIN_KINDS[one] == _PLAIN_KINDS[other]


def kind_of(wait: Wait) -> tuple[WaitReason, str]:
    """Returns the part of a reason whose change is worth a status write.

    Missing amounts change all the time and are left out. The details of a broken queue are kept.
    """
    if wait.worker:
        return wait.reason, wait.worker
    return (wait.reason, wait.message) if wait.reason in _FAULTS else _PLAIN_KINDS[wait.reason]


def preemption_message(
    preemptor: Workload,
    reason: PreemptionReason,
    queue: QuotaNode,
    victim_queue: QuotaNode,
    worker: str = "",
) -> str:
    if reason is PreemptionReason.NO_ROOM:
        return f"No worker has admitted it, so Workload {preemptor.key} uses its quota meanwhile"
    return (
        f"Preempted to accommodate Workload {preemptor.key} (UID: {preemptor.uid}) due to"
        f" {_CAUSES[reason]}; preemptor path: {_path(queue)}; preemptee path: {_path(victim_queue)}"
        + (f"; preemptor worker: {worker}" if worker else "")
    )


def _path(queue: QuotaNode) -> str:
    return "".join(f"/{node.name}" for node in reversed(list(queue.path())))
