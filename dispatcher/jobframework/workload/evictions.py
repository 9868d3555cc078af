"""Every cause of an eviction but preemption. Each function edits the Workload's status."""

from collections.abc import Sequence

from dispatcher.api.conditions import (
    Condition,
    find_condition,
    remove_condition,
    set_condition,
)
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE
from dispatcher.api.objects import is_deleting, key_of, status_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import (
    AdmissionCheckState,
    ClusterQueue,
    LocalQueue,
    MutableWorkload,
    Workload,
)
from dispatcher.api.workloads import (
    EVICTED,
    checks_of,
    evict,
    is_admitted,
    is_evicted,
    is_placed,
)
from dispatcher.jobframework.settings import PodsReadySettings
from dispatcher.jobframework.workload import requeue
from dispatcher.jobframework.workload.ownership import is_remote
from dispatcher.jobframework.workload.pods_ready import WAIT_FOR_START, backoff, pods_deadline

DEACTIVATION_TARGET = "DeactivationTarget"
ADMISSION_CHECK = "AdmissionCheck"
# The manager times a dispatched job too. It should be the one to act, so that the end of the time
# is not mistaken for an eviction on the worker, and the job started elsewhere.
_MANAGER_HEAD_START = 10.0


def mark_for_deactivation(workload: MutableWorkload, cause: str, message: str, now: float) -> None:
    """The first of three writes: this one, then `spec.active`, then the eviction."""
    set_condition(workload, Condition(DEACTIVATION_TARGET, True, cause, message), now)


def evict_inactive(workload: MutableWorkload, now: float) -> None:
    target = find_condition(workload, DEACTIVATION_TARGET) or {}
    cause = target["reason"] if target.get("status") == "True" else ""
    # A remote Workload keeps the reason for its first eviction, as the manager reports that.
    if not is_evicted(workload) or (cause and not is_remote(workload)):
        message = "The workload is deactivated"
        if cause:
            message += f" due to {target.get('message') or cause}"
        evict(workload, requeue.DEACTIVATED, message, now, cause=cause)
        reason = requeue.deactivation_reason(cause)
        set_condition(workload, Condition(EVICTED, True, reason, message), now)
    remove_condition(workload, DEACTIVATION_TARGET)
    workload["status"].pop("requeueState", None)
    if not requeue.holds_quota(workload):
        out = Condition(requeue.REQUEUED, False, requeue.DEACTIVATED, "The workload is deactivated")
        if (find_condition(workload, out.type) or {}).get("reason") != out.reason:
            set_condition(workload, out, now)


def act_on_checks(workload: MutableWorkload, now: float) -> bool:
    """Returns whether any check asked for something."""
    if rejected := _checks_in(workload, "Rejected"):
        mark_for_deactivation(workload, ADMISSION_CHECK, _verdicts(rejected), now)
        return True
    retried = _checks_in(workload, "Retry")
    for check in retried:
        if delay := check.get("requeueAfterSeconds"):
            requeue.delay_requeue(workload, parse_time(check["lastTransitionTime"]) + delay)
    if retried and requeue.holds_quota(workload) and not is_evicted(workload):
        evict(workload, ADMISSION_CHECK, f"Evicted due to {_verdicts(retried)}", now)
    else:
        requeue.reset_checks(workload, ("Retry",), now)
    return bool(retried)


def _queues_of(
    view: ClusterView, workload: Workload
) -> tuple[LocalQueue | None, ClusterQueue | None]:
    """The LocalQueue, and the ClusterQueue that has given, or would give, the quota."""
    local_queue = view.peek(LOCAL_QUEUE, key_of(workload)[0], workload["spec"].get("queueName", ""))
    source = status_of(workload).get("admission") or (local_queue or {}).get("spec") or {}
    return local_queue, view.peek(CLUSTER_QUEUE, "", source.get("clusterQueue", ""))


def stopped_queue(view: ClusterView, workload: Workload) -> tuple[str, str] | None:
    """The reason and message, if a queue stands in this Workload's way.

    Only `HoldAndDrain` ends a run. Any stop ends a reservation that has not led to one.
    """
    running = is_admitted(workload) or is_placed(workload)
    reasons = (requeue.LOCAL_QUEUE_STOPPED, requeue.CLUSTER_QUEUE_STOPPED)
    queues = zip((LOCAL_QUEUE, CLUSTER_QUEUE), reasons, _queues_of(view, workload), strict=True)
    for kind, reason, queue in queues:
        policy = ((queue or {}).get("spec") or {}).get("stopPolicy", "None")
        if policy == "HoldAndDrain" or (policy == "Hold" and not running):
            return reason, f"The {kind.name} is stopped"
        if not running and (queue is None or is_deleting(queue)):
            return reason, f"The {kind.name} is missing or being deleted"
    return None


def limit_execution(workload: MutableWorkload, now: float) -> float | None:
    """Returns the seconds left, while the clock is running."""
    limit = workload["spec"].get("maximumExecutionTimeSeconds")
    if limit is None:
        return None
    allowed = limit + (_MANAGER_HEAD_START if is_remote(workload) else 0)
    left: float = allowed - requeue.execution_seconds(workload, now)
    if left > 0:
        return left if is_admitted(workload) else None
    workload["status"].pop("accumulatedPastExecutionTimeSeconds", None)
    message = f"exceeding the maximum execution time of {limit} s"
    mark_for_deactivation(workload, requeue.OUT_OF_TIME, message, now)
    return None


def limit_wait_for_pods(
    workload: MutableWorkload, settings: PodsReadySettings, now: float
) -> float | None:
    """Returns the seconds left, while pods are awaited."""
    found = pods_deadline(workload, settings)
    if found is None:
        return None
    deadline, cause = found
    if now < deadline:
        return deadline - now
    count = (workload["status"].get("requeueState") or {}).get("count", 0) + 1
    # The manager decides whether a remote Workload's job is tried again.
    limit = None if is_remote(workload) else settings.backoff_limit
    if limit is not None and count > limit:
        message = f"exceeding the limit of {limit} requeues for pods that were not ready in time"
        mark_for_deactivation(workload, "RequeuingLimitExceeded", message, now)
        return None
    requeue.delay_requeue(workload, now + backoff(workload, count, settings))
    workload["status"]["requeueState"]["count"] = count
    if cause == WAIT_FOR_START:
        message = f"Not all pods were ready within {settings.timeout:g} s"
    else:
        message = f"Not all pods were ready again within {settings.recovery_timeout:g} s"
    evict(workload, "PodsReadyTimeout", message, now, cause=cause)
    return None


def _checks_in(workload: Workload, state: str) -> list[AdmissionCheckState]:
    return [check for check in checks_of(workload) if check["state"] == state]


def _verdicts(checks: Sequence[AdmissionCheckState]) -> str:
    return "; ".join(
        f"AdmissionCheck {check['name']} in state {check['state']}"
        + (f" ({check['message']})" if check.get("message") else "")
        for check in checks
    )
