"""`waitForPodsReady`: a job whose pods do not all come up in time steps aside."""

import zlib

from dispatcher.api.conditions import Condition, find_condition, is_true, set_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import uid_of
from dispatcher.api.types import MutableWorkload, Workload
from dispatcher.api.workloads import ADMITTED, is_admitted, is_dispatched, is_evicted, is_finished
from dispatcher.jobframework.files.plan import plans_of
from dispatcher.jobframework.settings import PodsReadySettings
from dispatcher.jobframework.workload.ownership import is_remote

PODS_READY = "PodsReady"
WAIT_FOR_START = "WaitForStart"
WAIT_FOR_RECOVERY = "WaitForRecovery"
_JITTER = 0.01
_MAX_DOUBLINGS = 40


def _awaits_pods(workload: Workload) -> bool:
    return (
        is_admitted(workload)
        and not is_true(workload, PODS_READY)
        and not (is_finished(workload) or is_evicted(workload) or is_dispatched(workload))
    )


def note_readiness(workload: MutableWorkload, ready: bool, now: float) -> None:
    before = find_condition(workload, PODS_READY) or {"status": "False", "reason": ""}
    was_ready, recovering = before["status"] == "True", before["reason"] == WAIT_FOR_RECOVERY
    if ready and not was_ready:
        reason = "Recovered" if recovering else "Started"
        set_condition(workload, Condition(PODS_READY, True, reason, "All pods are ready"), now)
    elif was_ready and not ready:
        message = "A pod that was ready no longer is"
        set_condition(workload, Condition(PODS_READY, False, WAIT_FOR_RECOVERY, message), now)
    elif not ready and not before["reason"]:
        message = "Not all pods are ready yet"
        set_condition(workload, Condition(PODS_READY, False, WAIT_FOR_START, message), now)


def pods_deadline(workload: Workload, settings: PodsReadySettings) -> tuple[float, str] | None:
    """When the wait for pods runs out, and which wait it is."""
    admitted = find_condition(workload, ADMITTED)
    readiness = find_condition(workload, PODS_READY)
    # A remote Workload has no pods to wait for until it has won and its job has started.
    if (
        admitted is None
        or not _awaits_pods(workload)
        or (readiness is None and is_remote(workload))
    ):
        return None
    since = max(
        parse_time(condition["lastTransitionTime"])
        for condition in (admitted, readiness)
        if condition
    )
    if readiness is None or readiness["reason"] != WAIT_FOR_RECOVERY:
        return since + settings.timeout, WAIT_FOR_START
    # A pod whose outputs are being stored is not ready, and must not be run again for that.
    if settings.recovery_timeout is None or any(plan.collects for plan in plans_of(workload)):
        return None
    return since + settings.recovery_timeout, WAIT_FOR_RECOVERY


def backoff(workload: Workload, count: int, settings: PodsReadySettings) -> float:
    """The wait before requeue number `count`. The jitter is the same whenever it is worked out."""
    doubled = settings.backoff_base * (1 << min(count - 1, _MAX_DOUBLINGS))
    share = zlib.crc32(f"{uid_of(workload)}/{count}".encode()) / (1 << 32)
    return min(doubled * (1 + _JITTER * share), settings.backoff_max)
