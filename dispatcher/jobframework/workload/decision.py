"""What happens to a Workload whatever its job does: admission checks, evictions and requeueing.

An eviction only sets `Evicted`. If the Workload has a job, `decide_job` stops it and then releases
the quota; if it has none, the quota is released in the same write.
"""

from dispatcher.api import keys
from dispatcher.api.actions import (
    Action,
    RequeueAfter,
    delete,
    event,
    update,
    update_finalizer,
    update_status,
)
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import (
    Key,
    controller_of,
    editable,
    editable_part,
    is_deleting,
    labels_of,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import MutableWorkload, Workload
from dispatcher.api.workloads import (
    EVICTED,
    admit_if_ready,
    evict,
    is_active,
    is_admitted,
    is_evicted,
    is_finished,
    is_placed,
)
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload import evictions, requeue
from dispatcher.jobframework.workload.ownership import is_remote
from dispatcher.jobframework.workload.priority import follow_own_class


def decide_workload(view: ClusterView, settings: Settings, key: Key, now: float) -> list[Action]:
    workload = view.get(WORKLOAD, *key)
    if workload is None:
        return []
    ownerless = controller_of(workload) is None
    if ownerless and (is_deleting(workload) or _is_orphan(workload)):
        return discard(workload)
    if is_finished(workload) or is_deleting(workload):
        return []
    if actions := _update_spec(view, workload):
        return actions
    edited = editable_part(workload, "status")
    waits = _advance(view, settings, edited, now)
    if ownerless and is_evicted(edited) and requeue.holds_quota(edited) and not is_placed(edited):
        requeue.release(edited, now)
    actions = update_status(WORKLOAD, workload, edited)
    if actions:
        return [*actions, *_eviction_event(workload, edited)]
    return [RequeueAfter(min(waits))] if waits else []


def _update_spec(view: ClusterView, workload: Workload) -> list[Action]:
    if is_active(workload) and is_true(workload, evictions.DEACTIVATION_TARGET):
        edited = editable(workload)
        edited["spec"]["active"] = False
    elif controller_of(workload) is None and not is_remote(workload):
        edited = editable(workload)
        follow_own_class(view, edited)
    else:
        return []
    return update(WORKLOAD, workload, edited)


def discard(workload: Workload) -> list[Action]:
    """Deletes a Workload whose job has gone. A placement's finalizer is not ours to remove."""
    actions = update_finalizer(WORKLOAD, workload, keys.IN_USE_FINALIZER, False)
    return actions if is_deleting(workload) else [*actions, delete(WORKLOAD, workload)]


def _is_orphan(workload: Workload) -> bool:
    """Its job was deleted with `--cascade=orphan`, which leaves only the label."""
    return keys.JOB_UID in labels_of(workload) and not workload["metadata"].get("ownerReferences")


def _advance(
    view: ClusterView, settings: Settings, workload: MutableWorkload, now: float
) -> list[float]:
    """Makes the next change to the status. Returns the seconds left on each running timer."""
    if not is_active(workload):
        evictions.evict_inactive(workload, now)
        return []
    if evictions.act_on_checks(workload, now):
        return []
    if not requeue.holds_quota(workload):
        return _wait_in_queue(view, workload, now)
    if is_evicted(workload):
        return []
    if stopped := evictions.stopped_queue(view, workload):
        evict(workload, *stopped, now)
        return []
    if not is_admitted(workload):
        admit_if_ready(workload, now)
        return []
    waits = [evictions.limit_execution(workload, now)]
    if settings.pods_ready and not is_true(workload, evictions.DEACTIVATION_TARGET):
        waits.append(evictions.limit_wait_for_pods(workload, settings.pods_ready, now))
    return [wait for wait in waits if wait is not None]


def _wait_in_queue(view: ClusterView, workload: MutableWorkload, now: float) -> list[float]:
    evictions.limit_execution(workload, now)
    if (moment := requeue.requeue_time(workload)) is not None:
        if now < moment:
            return [moment - now]
        del workload["status"]["requeueState"]["requeueAt"]
    if find_condition(workload, requeue.REQUEUED) and not evictions.stopped_queue(view, workload):
        requeue.return_to_queue(workload, now)
    return []


def _eviction_event(before: Workload, after: Workload) -> list[Action]:
    evicted = find_condition(after, EVICTED)
    if not evicted or requeue.eviction_count(after) == requeue.eviction_count(before):
        return []
    # A manager withdraws a remote Workload by deactivating it, which is routine.
    if is_remote(after) and not is_active(after):
        return []
    return [event(WORKLOAD, after, f"EvictedDueTo{evicted['reason']}", evicted["message"])]
