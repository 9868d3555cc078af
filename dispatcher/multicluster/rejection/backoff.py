"""Records which workers cannot run a job, and decides when they are tried again.

A job's rejections all end together, one back-off after the latest. If each ended by itself, the
first worker would be back before the last had been tried, and a job that no worker can run would
never be parked.
"""

import orjson

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import annotations_of
from dispatcher.api.placement import Placement
from dispatcher.api.reasons import (
    Code,
    encode_reason,
    find_cause,
    join_reasons,
    pending_reason,
    shorten,
)
from dispatcher.api.reports.history import MAX_REASON
from dispatcher.api.types import Workload
from dispatcher.api.workloads import QUOTA_RESERVED, has_quota
from dispatcher.multicluster.clusters.demand import read_demand
from dispatcher.multicluster.clusters.fit import why_never_fits
from dispatcher.multicluster.core.remote_objects import racing_workload_on
from dispatcher.multicluster.core.settings import DispatchSettings
from dispatcher.multicluster.nomination.candidates import agent_report, why_not_served
from dispatcher.multicluster.placement_update import PlacementUpdate

_MAX_BYTES = 6000
"""The size limit of all rejections together, so that the record always fits in a condition."""
_MAX_DOUBLINGS = 20


def reject(record: PlacementUpdate, worker: str, cause: str) -> None:
    """Records that a worker cannot run the job, which leaves it out of the next races."""
    placement = record.dispatch.placement
    rejections = placement.rejections
    rejections.pop(worker, None)
    rejections[worker] = shorten(cause, MAX_REASON)
    placement.rejected_at = round(record.now, 3)
    placement.rejected_since = placement.rejected_since or placement.rejected_at
    placement.rejected_generation = record.dispatch.workload["metadata"].get("generation", 0)
    # In a large fleet the oldest causes are dropped first, and only then the oldest workers.
    while (
        len(orjson.dumps({name: encode_reason(why) for name, why in rejections.items()}))
        > _MAX_BYTES
    ):
        explained = next(name for name in rejections if rejections[name])
        if explained == worker:
            del rejections[next(iter(rejections))]
        else:
            rejections[explained] = ""


def retry_time(settings: DispatchSettings, placement: Placement) -> float:
    """Returns when a parked job's rejections end."""
    wait = min(_uncapped_backoff(settings, placement), settings.rejection_backoff_max)
    return (placement.rejected_at or 0.0) + wait


def end_rejections_if_due(record: PlacementUpdate) -> None:
    """Clears the rejections after their back-off or an edit. Call before reading candidates."""
    workload, placement = record.dispatch.workload, record.dispatch.placement
    if not placement.rejections:
        return
    if workload["metadata"].get("generation", 0) == placement.rejected_generation:
        due = _due_time(record)
        if due is None:
            return
        if record.now < due:
            record.requeue_after(due - record.now)
            return
    placement.rejections, placement.rejected_at, placement.rejected_generation = {}, None, 0
    placement.retry_round += 1


def reject_unwilling_workers(record: PlacementUpdate) -> None:
    """Turns what the workers in a race have answered into rejections."""
    candidates = record.candidates
    racing = (name for name in record.dispatch.placement.nominated if name in candidates.possible)
    causes = {name: cause for name in racing if (cause := _shown_by_dry_run(record, name))}
    for name, cause in (causes or _lasting_refusals(record)).items():
        reject(record, name, cause)
        del candidates.possible[name]
        candidates.ruled_out[name] = cause


def _due_time(record: PlacementUpdate) -> float | None:
    """Returns when the rejections end. None while the job lacks the quota to try other workers."""
    settings, placement = record.view.settings, record.dispatch.placement
    # A worker that wins again costs the job its place in line for the other workers. So while it
    # waits for any, the back-off has no limit, and in the end outlasts that wait.
    workload, wait = record.dispatch.workload, _uncapped_backoff(settings, placement)
    if placement.parked:
        return retry_time(settings, placement)
    if not has_quota(workload):
        reason = pending_reason(workload)
        awaits_room = find_cause(reason, Code.NO_ROOM) or find_cause(reason, Code.ROOM_HELD)
        return (placement.rejected_at or 0.0) + wait if awaits_room else None
    if not placement.nominated:
        wait = min(wait, settings.rejection_backoff_max)
    return max(placement.rejected_at or 0.0, _reserved_at(record)) + wait


def _uncapped_backoff(settings: DispatchSettings, placement: Placement) -> float:
    return settings.rejection_backoff_base * 2.0 ** min(placement.retry_round, _MAX_DOUBLINGS)


def _shown_by_dry_run(record: PlacementUpdate, name: str) -> str:
    dispatch, worker = record.dispatch, record.view.worker(name)
    updated = worker.attempt_state(dispatch.key, dispatch.racing_run).rejection
    if updated and updated[0] == dispatch.placement.retry_round:
        return updated[1]
    remote_workload = _remote_workload_on(record, name)
    if remote_workload is None or not (
        changes := annotations_of(remote_workload).get(keys.REWRITTEN)
    ):
        return ""
    too_small = why_never_fits(
        worker.cluster, agent_report(record.view, worker), read_demand(remote_workload)
    )
    return too_small and join_reasons([f"it rewrites the job ({changes}), and then ", too_small])


def _lasting_refusals(record: PlacementUpdate) -> dict[str, str]:
    """Returns each worker's cause, once all of them have refused the job for too long."""
    causes = {}
    for name in record.candidates.possible:
        if not (cause := _why_refusing(record, name)):
            return {}
        causes[name] = cause
    # A first refusal is often fixed at once, as by creating a Secret, so the job waits for that.
    timeout = (
        0 if record.dispatch.placement.retry_round else record.view.settings.placing.start_timeout
    )
    if causes and (remaining := _reserved_at(record) + timeout - record.now) > 0:
        record.requeue_after(remaining)
        return {}
    return causes


def _why_refusing(record: PlacementUpdate, name: str) -> str:
    view, dispatch, worker = record.view, record.dispatch, record.view.worker(name)
    if not worker.is_synced:
        return ""
    if dispatch.job_kind and (unserved := why_not_served(view, worker, dispatch.job_kind)):
        return unserved
    if remote_workload := _remote_workload_on(record, name):
        reserved = find_condition(remote_workload, QUOTA_RESERVED) or {}
        message = pending_reason(remote_workload)
        return (
            message
            if reserved.get("reason") == "Inadmissible" and find_cause(message, Code.LIMIT_RANGE)
            else ""
        )
    state = worker.attempt_state(dispatch.key, dispatch.racing_run)
    return state.refusal if state.refusals > 1 and state.retry_at > _reserved_at(record) else ""


def _remote_workload_on(record: PlacementUpdate, name: str) -> Workload | None:
    return racing_workload_on(record.view.settings, record.view.worker(name), record.dispatch)


def _reserved_at(record: PlacementUpdate) -> float:
    reserved = find_condition(record.dispatch.workload, QUOTA_RESERVED)
    return parse_time(reserved["lastTransitionTime"]) if reserved else record.now
