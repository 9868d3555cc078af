"""Finds an attempt of a job: its worker, and the labels that its pods carry."""

from collections.abc import Callable
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import annotations_of, key_of, labels_of, uid_of
from dispatcher.api.placement import UnreadablePlacementError, read_placement
from dispatcher.api.reports.history import read_history
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Object, Workload
from dispatcher.api.workloads import by_owner, owner_value
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.workload.ownership import is_controlled_by
from dispatcher.multicluster.core.remote_objects import manager_job_of, run_labels, run_of
from dispatcher.multicluster.core.view import RunId


@dataclass(frozen=True, slots=True)
class Attempt:
    """One run of a job on one worker."""

    worker: str
    run: RunId
    is_current: bool
    """False for an earlier attempt, which the job has left."""

    @property
    def number(self) -> int:
        return self.run[1]

    @property
    def labels(self) -> dict[str, str]:
        return run_labels(self.run)

    def owns(self, obj: Object) -> bool:
        """Whether a pod or a job on the worker belongs to this attempt."""
        return self.labels.items() <= labels_of(obj).items()


def find_attempt(
    manager: ClusterView,
    worker_view: Callable[[str], ClusterView | None],
    job_kind: JobKind,
    job: AnyJob,
    number: int,
) -> Attempt | None:
    """Finds the job's attempt of this number. 0 means the current one, or else the last."""
    owned = manager.find(WORKLOAD, by_owner, owner_value(job_kind.kind.name, *key_of(job)))
    if workload := next((found for found in owned if is_controlled_by(found, job)), None):
        return _on_record(workload, number)
    # A finished job's Workload may be cleaned up long before its pods are.
    worker = annotations_of(job).get(keys.CLUSTER, "")
    view = worker_view(worker)
    remote = view.get(job_kind.kind, *key_of(job)) if view else None
    if remote is None or manager_job_of(manager, job_kind, remote) is None:
        return None
    run = run_of(remote)
    return Attempt(worker, run, True) if run and number in (0, run[1]) else None


def _on_record(workload: Workload, number: int) -> Attempt | None:
    try:
        placement = read_placement(workload)
    except UnreadablePlacementError:
        return None
    uid = uid_of(workload)
    if placement.winner and number in (0, placement.attempt):
        return Attempt(placement.winner.worker, (uid, placement.attempt), True)
    for entry in reversed(read_history(workload).attempts):
        if type(entry.get("attempt")) is int and number in (0, entry["attempt"]):
            return Attempt(str(entry.get("worker")), (uid, entry["attempt"]), False)
    return None
