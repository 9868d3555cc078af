"""Parks a job that fits no worker: it stays out of its queue until one could run it.

A job is also parked if every worker that it fits has rejected it, until those rejections end,
and while its files cannot be moved.

Parking is a long back-off, so the job holds no quota. Nothing is preempted for it beforehand: a
dispatched Workload has a preemption gate, which opens only if some worker may fit it.
"""

from dispatcher.api import keys
from dispatcher.api.conditions import Condition, find_condition, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import status_of
from dispatcher.api.reasons import Code, Reason, join_reasons, remedy_for
from dispatcher.api.workloads import (
    QUOTA_RESERVED,
    has_quota,
    is_active,
    is_blocked_by,
    is_evicted,
    open_gate,
)
from dispatcher.jobframework.workload.requeue import delay_requeue, requeue_time
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.nomination.constraints import charged_flavors
from dispatcher.multicluster.nomination.file_waits import WAITS_FOR_FILES
from dispatcher.multicluster.placement_update import PlacementUpdate, list_reasons
from dispatcher.multicluster.rejection.backoff import retry_time

FITS_NO_WORKER = "FitsNoWorker"

_DAY = 24 * 3600
_PARKED_FOR = 365 * _DAY


def park_if_no_worker_fits(record: PlacementUpdate) -> bool:
    """Parks or unparks a Workload that has no winner, and returns whether it is parked."""
    dispatch = record.dispatch
    if not _can_be_judged(dispatch):
        return False
    if waiting := record.candidates.files_wait:
        park(record, WAITS_FOR_FILES, waiting, {})
        return True
    if record.candidates.fits_no_worker:
        _park_unfit(record)
        return True
    if dispatch.placement.parked:
        # An outage, or a restart of the manager, is no sign that a worker has grown.
        possible = record.candidates.possible
        if possible and not any(record.view.worker(name).is_synced for name in possible):
            return True
        _unpark(record)
    if is_blocked_by(dispatch.workload, keys.FITS_A_WORKER):
        open_gate(dispatch.workload, keys.FITS_A_WORKER, record.now)
    return False


def _can_be_judged(dispatch: Dispatch) -> bool:
    """Whether parking applies yet. Waiting for admission's first answer saves a write."""
    workload, job, job_kind = dispatch.workload, dispatch.job, dispatch.job_kind
    if not (job and job_kind and job_kind.managed_by(job) == keys.DISPATCH_CONTROLLER):
        return False
    if has_quota(workload) and (dispatch.check or {}).get("state") not in ("Pending", "Retry"):
        return False
    return is_active(workload) and find_condition(workload, QUOTA_RESERVED) is not None


def _park_unfit(record: PlacementUpdate) -> None:
    reasons = record.candidates.ruled_out
    message = f"The job fits no worker, and is parked until one can run it. {list_reasons(reasons)}"
    if (placement := record.dispatch.placement).rejections:
        due = format_time(retry_time(record.view.settings, placement))
        remedies = " ".join(filter(None, dict.fromkeys(map(remedy_for, reasons.values()))))
        details = f". {list_reasons(reasons).rstrip('.')}. {remedies}".rstrip(". ")
        message = join_reasons([Code.PARKED_UNTIL(time=due), Reason(details)])
    if tie := record.candidates.tie:
        message = join_reasons([message, Code.STORAGE_TIE(explanation=tie.message)], ". ")
    park(record, FITS_NO_WORKER, message, reasons)


def park(record: PlacementUpdate, reason: str, message: str, reasons: dict[str, str]) -> None:
    """Gives back the Workload's quota, and keeps it out of its queue. `reasons` are by worker."""
    dispatch, now = record.dispatch, record.now
    workload, placement, check = dispatch.workload, dispatch.placement, record.check
    record.withdraw_race()
    if has_quota(workload):
        if check is None or check["state"] == "Retry" or is_evicted(workload):
            return  # Its quota is already being released.
        placement.parked_flavors = list(charged_flavors(record.view.manager, dispatch))
        record.set_message(message, "Retry")
        check["requeueAfterSeconds"] = _PARKED_FOR
    elif record.view.settings.admits:
        if (requeue_time(workload) or 0) < now + _DAY:
            delay_requeue(workload, now + _PARKED_FOR)
        set_condition(workload, Condition(QUOTA_RESERVED, False, "Inadmissible", message), now)
        record.set_message(message)
    elif placement.parked:
        record.set_message(message)
    else:
        return  # A stock Kueue takes a back-off only from a check, once it has reserved quota.
    if not placement.parked:
        record.emit_event(reason, message, warning=True)
    placement.parked = True
    record.history.reasons = reasons
    record.history.summarize(message)


def _unpark(record: PlacementUpdate) -> None:
    dispatch, now = record.dispatch, record.now
    dispatch.placement.parked, dispatch.placement.parked_flavors = False, []
    record.history.reasons, record.history.summary = {}, None
    message = "A worker may fit the job now, so it is queued again"
    record.set_message(message)
    if check := record.check:
        check.pop("requeueAfterSeconds", None)
    if (requeue_time(dispatch.workload) or 0) > now:
        status_of(dispatch.workload)["requeueState"]["requeueAt"] = format_time(now)
    if record.view.settings.admits and not has_quota(dispatch.workload):
        set_condition(dispatch.workload, Condition(QUOTA_RESERVED, False, "Pending", message), now)
