"""The event handlers: they map a change in a cache to the keys that must be reconciled."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import Ledger, UnreadableLedgerError, is_spread, read_ledger
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    CLUSTER_QUEUE,
    LEASE,
    LOCAL_QUEUE,
    MULTIKUEUE_CLUSTER,
    MULTIKUEUE_CONFIG,
    NAMESPACE,
    WORKLOAD,
    Kind,
)
from dispatcher.api.metadata.claims import CLAIM_HOME, read_home
from dispatcher.api.objects import (
    Key,
    annotations_of,
    finalizers_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    uid_of,
)
from dispatcher.api.placement import Placement, UnreadablePlacementError, peek_placement
from dispatcher.api.queues import check_rules
from dispatcher.api.types import AnyJob, Object, ObjectMeta, Workload
from dispatcher.api.workloads import (
    PLACEMENT,
    by_owner,
    checks_of,
    has_quota,
    is_finished,
    is_placed,
    is_released,
    owner_value,
)
from dispatcher.integrations.old_operators import OPERATOR_POD, changes_verdict
from dispatcher.jobframework.files.plan import plans_of
from dispatcher.jobframework.workload.ownership import prebuilt_name
from dispatcher.multicluster.clusters.agent_report import read_report
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS
from dispatcher.multicluster.core.chunks import BATCH_JOB
from dispatcher.multicluster.core.remote_objects import manager_key_of, workload_key
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.fencing import fence
from dispatcher.multicluster.nomination.constraints import flavors_of
from dispatcher.multicluster.nomination.file_waits import awaiting
from dispatcher.multicluster.recovery.pending_cleanup import PENDING_CLEANUP, read_pending_cleanup
from dispatcher.multicluster.recovery.restore_detection import shows_a_new_restore
from dispatcher.multicluster.remote.orphans import keys_on
from dispatcher.multicluster.remote.retention import retaining_workers

SET_UP_KINDS = (ADMISSION_CHECK, CLUSTER_QUEUE, LOCAL_QUEUE, MULTIKUEUE_CLUSTER, MULTIKUEUE_CONFIG)


@dataclass(slots=True)
class Requests:
    """The Workloads to reconcile after an event."""

    placements: list[Key] = field(default_factory=list)
    """Keys for `decide_placement`."""
    workers: list[tuple[str, Key]] = field(default_factory=list)
    """Workers and keys for `decide_remote`."""

    def add(self, key: Key, workers: Iterable[str]) -> None:
        self.placements.append(key)
        self.workers += [(worker, key) for worker in workers]


def on_manager_change(view: DispatchView, kind: Kind, old: Any, new: Any) -> Requests:
    """Handles the creation, update or deletion of an object on the manager's cluster.

    `old` and `new` are objects of that kind, or None before a creation and after a deletion.
    """
    requests = Requests()
    obj = new or old
    if obj is None:
        return requests
    if kind is WORKLOAD:
        key = key_of(obj)
        requests.workers += [(worker, key) for worker in _observe_workload(view, obj, old, new)]
        if new and not _is_finalized(new):
            requests.placements.append(key)
    elif kind is PENDING_CLEANUP:
        if cleanup := read_pending_cleanup(obj):
            requests.add(cleanup.key, (worker for worker, _ in cleanup.unconfirmed))
    elif kind is LEASE:
        if shows_a_new_restore(old, new):
            requests = on_leading(view)
    elif kind is CLAIM_HOME:
        if home := read_home(obj):
            requests.placements += _unplaced_keys(view, home.namespace)
    elif kind is OPERATOR_POD:
        requests.placements += _unplaced_keys(view) if changes_verdict(old, new) else ()
    elif kind is NAMESPACE:
        is_edited = new and (old is None or annotations_of(old) != annotations_of(new))
        requests.placements += _unplaced_keys(view, name_of(new)) if is_edited else ()
    elif kind not in SET_UP_KINDS:
        requests = _on_job_change(view, kind, obj, old, new)
    elif dispatch_fields_of(kind, old) != dispatch_fields_of(kind, new):
        _add_with_workers(view, requests, active_keys(view))
    return requests


def _on_job_change(
    view: DispatchView, kind: Kind, obj: AnyJob, old: AnyJob | None, new: AnyJob | None
) -> Requests:
    requests = Requests()
    if is_spread(obj) and _add_chunks(view, requests, obj, old, new):
        return requests
    for key in _keys_for_job(view, kind, obj):
        placement = _placement_of(view.manager.get(WORKLOAD, *key))
        is_changing = placement is not None and placement.phase != "Placed"
        concerns_workers = is_changing or not _is_progress_only(view, old, new)
        requests.add(key, _workers_in(placement) if concerns_workers else ())
    requests.placements += awaiting(view, old, new)
    requests.workers += retaining_workers(view, obj) if new is None else []
    requests.workers += _forgotten_runs_of(view, obj, is_gone=new is None)
    return requests


def _add_chunks(
    view: DispatchView, requests: Requests, obj: AnyJob, old: AnyJob | None, new: AnyJob | None
) -> bool:
    """Adds the chunks that a change to a spread array concerns. Returns whether no other is."""
    before, after = _ledger_of(old), _ledger_of(new)
    is_progress = (
        _is_progress_only(view, old, new)
        and before.restore_seen == after.restore_seen
        and BATCH_JOB.is_ending(old or {}) == BATCH_JOB.is_ending(obj)
    )
    earlier = {chunk.run: chunk for chunk in before.chunks}
    for chunk in after.chunks:
        key, was = (key_of(obj)[0], chunk.workload), earlier.pop(chunk.run, None)
        if is_progress and was and was.closing == chunk.closing:
            # Only a chunk that is being stopped waits for its progress to be recorded.
            placement = None if was == chunk else _placement_of(view.manager.get(WORKLOAD, *key))
            if placement is None or placement.phase == "Placed":
                continue
        requests.add(key, [chunk.worker])
    for chunk in earlier.values():
        requests.add((key_of(obj)[0], chunk.workload), [chunk.worker])
    if new is None:
        view.remember_deleted(uid_of(obj))
    return is_progress


def _ledger_of(job: AnyJob | None) -> Ledger:
    try:
        return read_ledger(job or {})
    except UnreadableLedgerError:
        return Ledger()


def _observe_workload(
    view: DispatchView, obj: Workload, old: Workload | None, new: Workload | None
) -> list[str]:
    """Updates the view's memory of a Workload, and returns the workers that its change concerns."""
    is_gone = new is None or is_released(new)
    if is_gone and old and is_deleting(old) and _may_have_remote_objects(old):
        view.remember_deleted(uid_of(old))
    placement = _placement_of(new)
    if not (placement and placement.head_start):
        view.head_start_waits.pop(key_of(obj), None)
    workers = {*_workers_named(old), *_workers_in(placement)}
    if workers:
        view.last_change = obj["metadata"]["resourceVersion"]
    if new is None or keys.PLACEMENT_FINALIZER not in finalizers_of(new):
        view.unsent.pop(key_of(obj), None)
        workers.update(_workers_with_state(view, key_of(obj)))
    return sorted(workers)


def on_worker_change(view: DispatchView, worker: str, kind: Kind, old: Any, new: Any) -> Requests:
    """Handles the creation, update or deletion of an object on a worker.

    `old` and `new` are as for `on_manager_change`.
    """
    requests = Requests()
    if kind is LEASE:
        if shows_a_new_restore(old, new):
            requests = on_health_change(view, worker)
        elif new is None or fence.observe_lease(view, view.worker(worker), old, new):
            _add_with_workers(view, requests, active_keys(view))
        elif old and read_report(old) != read_report(new):
            requests.placements += _unplaced_keys(view)
        return requests
    if kind in QUEUE_KINDS:
        # Only a queue's spec matters. Everything is enqueued once a worker's caches have synced.
        edited = (old or {}).get("spec") != (new or {}).get("spec")
        if edited and view.worker(worker).is_synced:
            requests.placements += _unplaced_keys(view, key_of(new or old)[0])
        return requests
    found = {key: None for obj in (old, new) if obj and (key := manager_key_of(obj))}
    if kind is not WORKLOAD and new is None and old is not None:
        # A later submission may be waiting for the name.
        found |= dict.fromkeys(_keys_for_job(view, kind, old))
    for key in found:
        requests.workers.append((worker, key))
        if _concerns_placement(view, worker, key, kind, new or old):
            requests.placements.append(key)
    return requests


def _is_progress_only(view: DispatchView, old: AnyJob | None, new: AnyJob | None) -> bool:
    """Whether a job changed only in its status, and has no result. Its winner need not react."""
    job_kind = view.settings.job_kind_of(new)
    if old is None or new is None or job_kind is None or job_kind.outcome(new):
        return False
    version = new["metadata"]["resourceVersion"]
    before: ObjectMeta = {**old["metadata"], "resourceVersion": version}
    return before == new["metadata"] and bool(old["spec"] == new["spec"])


def _concerns_placement(
    view: DispatchView, worker: str, key: Key, kind: Kind, changed: Object | None
) -> bool:
    """Whether the placement reconciler may react to a change of this object on a worker."""
    workload = view.manager.get(WORKLOAD, *key)
    if workload is None or _is_finalized(workload):
        return False
    if kind is not WORKLOAD or changed is None or keys.MANAGER_ID not in labels_of(changed):
        return True
    # Once there is a winner, the other workers' remote Workloads are only being deleted.
    placement = _placement_of(workload)
    return placement is None or placement.winner is None or worker in _workers_in(placement)


def _is_finalized(workload: Workload) -> bool:
    return is_finished(workload) and keys.PLACEMENT_FINALIZER not in finalizers_of(workload)


def on_forecast_change(view: DispatchView, found: Iterable[Key]) -> Requests:
    """Enqueues racing Workloads whose charge was checked, or for which a worker's hold changed."""
    requests = Requests()
    _add_with_workers(view, requests, list(found))
    return requests


def on_archive_change(view: DispatchView) -> Requests:
    """Enqueues the Workloads that have files, when the archive goes down or comes back."""
    requests = Requests()
    _add_with_workers(view, requests, view.manager.store(WORKLOAD).keys_in(_by_files, "files"))
    return requests


def on_health_change(view: DispatchView, worker: str) -> Requests:
    requests = on_resync(view, worker)
    requests.placements += active_keys(view)
    return requests


def on_resync(view: DispatchView, worker: str) -> Requests:
    """Enqueues every Workload that has objects on the worker, or whose records name the worker."""
    found = keys_on(view, view.worker(worker))
    found.update(view.manager.store(WORKLOAD).keys_in(_by_worker, worker))
    for config_map in view.manager.all(PENDING_CLEANUP):
        cleanup = read_pending_cleanup(config_map)
        if cleanup and any(worker == name for name, _ in cleanup.unconfirmed):
            found.add(cleanup.key)
    return Requests(workers=[(worker, key) for key in sorted(found)])


def on_leading(view: DispatchView) -> Requests:
    """Enqueues everything, as when this replica becomes the leader."""
    cleanups = (
        read_pending_cleanup(config_map) for config_map in view.manager.all(PENDING_CLEANUP)
    )
    requests = Requests([stored.key for stored in view.manager.store(WORKLOAD)])
    requests.placements += [cleanup.key for cleanup in cleanups if cleanup]
    for worker in view.workers:
        requests.workers += on_resync(view, worker).workers
    return requests


def active_keys(view: DispatchView) -> list[Key]:
    """The Workloads that a change to workers, checks or configs can matter to."""
    return view.manager.store(WORKLOAD).keys_in(_by_activity, "active")


def _unplaced_keys(view: DispatchView, namespace: str = "") -> list[Key]:
    """Returns the Workloads that need a worker, in one namespace or in all."""
    found = view.manager.store(WORKLOAD).keys_in(_by_activity, "unplaced")
    return [key for key in found if namespace in ("", key[0])]


def _add_with_workers(view: DispatchView, requests: Requests, found: list[Key]) -> None:
    for key in found:
        requests.add(key, _workers_named(view.manager.get(WORKLOAD, *key)))


def _forgotten_runs_of(view: DispatchView, job: AnyJob, *, is_gone: bool) -> list[tuple[str, Key]]:
    """Finds the runs of an ended or deleted job that belong to a Workload the manager has lost."""
    job_kind = view.settings.job_kind_of(job)
    if job_kind is None or not (is_gone or job_kind.outcome(job)):
        return []
    key = workload_key(job_kind, job)
    unknown = [
        (name, key)
        for name in _workers_with_state(view, key)
        if any(
            state.unknown_since is not None for state in view.workers[name].attempts[key].values()
        )
    ]
    if unknown and not prebuilt_name(job):
        view.remember_deleted(key[1])
    return unknown


def _keys_for_job(view: DispatchView, kind: Kind, job: AnyJob) -> list[Key]:
    return view.manager.store(WORKLOAD).keys_in(by_owner, owner_value(kind.name, *key_of(job)))


def dispatch_fields_of(kind: Kind, obj: Any) -> object:
    """Returns the parts of a queue, check or cluster that dispatch reads. Status is not one."""
    if obj is None:
        return None
    metadata = labels_of(obj), annotations_of(obj)
    if kind is CLUSTER_QUEUE:
        return metadata, check_rules(obj), flavors_of(obj)
    # Dispatch reads only `clusterQueue` from a LocalQueue's spec, and that cannot be edited.
    return metadata if kind is LOCAL_QUEUE else (metadata, obj.get("spec"))


def _placement_of(workload: Workload | None) -> Placement | None:
    if workload is None or find_condition(workload, PLACEMENT) is None:
        return None
    try:
        return peek_placement(workload)
    except UnreadablePlacementError:
        return None


def _workers_named(workload: Workload | None) -> list[str]:
    return _workers_in(_placement_of(workload))


def _workers_in(placement: Placement | None) -> list[str]:
    if placement is None:
        return []
    names = [*placement.nominated, *(name for name, _ in placement.unconfirmed)]
    return [placement.winner.worker, *names] if placement.winner else names


def _workers_with_state(view: DispatchView, key: Key) -> list[str]:
    """Returns the workers with attempt state for this key. Only a remote reconcile clears it."""
    return [name for name, worker in view.workers.items() if key in worker.attempts]


def _may_have_remote_objects(workload: Workload) -> bool:
    return keys.PLACEMENT_FINALIZER in finalizers_of(workload) and bool(_workers_named(workload))


def _by_worker(workload: Workload) -> list[str]:
    return _workers_named(workload) if keys.PLACEMENT_FINALIZER in finalizers_of(workload) else []


def _by_files(workload: Workload) -> tuple[str, ...]:
    return ("files",) if any(plans_of(workload)) and not _is_finalized(workload) else ()


def _by_activity(workload: Workload) -> tuple[str, ...]:
    if _is_finalized(workload):
        return ()
    phase = (find_condition(workload, PLACEMENT) or {}).get("reason")
    if phase in ("Placed", "Stopping"):
        return ("active",)
    waits = (
        phase == "Parked" or is_placed(workload) or (has_quota(workload) and checks_of(workload))
    )
    return ("active", "unplaced") if waits else ()
