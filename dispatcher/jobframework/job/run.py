"""Starting and stopping a job.

A start is one compare-and-swap on the job. It may still be on its way when the Workload is evicted,
so a job that looks suspended proves nothing. Before quota is released, a write to the job names the
run that is over: that defeats any start decided from an older job, and a start decided from an
older Workload sees the name and holds back.
"""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import Action, Delete, Patch, RequeueAfter, event, update, update_status
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.metadata.progress import decode_progress
from dispatcher.api.objects import (
    annotations_of,
    editable,
    is_deleting,
    status_of,
    uid_of,
)
from dispatcher.api.placement import UnreadablePlacementError, peek_placement
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Workload
from dispatcher.api.workloads import FINISHED, is_admitted, is_evicted, is_placed
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.references import written_storage
from dispatcher.jobframework.edits import confirm, set_annotation, untracked
from dispatcher.jobframework.workload import templates
from dispatcher.jobframework.workload.ownership import (
    belongs_to,
    is_controlled_by,
    is_remote,
    prebuilt_name,
    runs_once,
)
from dispatcher.jobframework.workload.requeue import eviction_count

FAILED_TO_START = "FailedToStart"

_HOW_TO_PAUSE = (
    "The job runs on, as suspend only means queued. To pause it, set spec.active to false on its "
    "Workload"
)

_FIRST_STATUS_TIMEOUT = 1.5
"""From a creation time that is rounded down to the second."""


@dataclass(frozen=True, slots=True)
class QueuedJob:
    """A job as one decision sees it."""

    job_kind: JobKind
    job: AnyJob
    dispatched: bool
    now: float

    @property
    def suspended(self) -> bool:
        return self.job_kind.is_suspended(self.job)

    def may_have_pods(self, workload: Workload | None) -> bool:
        placed = workload is not None and is_placed(workload)
        return placed or not self.suspended or self.job_kind.has_pods(self.job)

    def event(self, reason: str, message: str, *, warning: bool = False) -> Action:
        return event(self.job_kind.kind, self.job, reason, message, warning=warning)

    def update(self, edited: AnyJob) -> list[Action]:
        return update(self.job_kind.kind, self.job, edited)

    def update_status(self, edited: AnyJob) -> list[Action]:
        return update_status(self.job_kind.kind, self.job, edited)


def start(view: ClusterView, queued: QueuedJob, workload: Workload) -> list[Action]:
    job_kind, job = queued.job_kind, queued.job
    if stopped_run(job, workload) > eviction_count(workload) or job_kind.is_ending(job):
        return []
    # From Kubernetes 1.36 a Job that shows pods has a fixed template. A manager's places none.
    placed = not (queued.dispatched and job_kind.kind is JOB and job_kind.has_pods(job))
    try:
        started = templates.as_started(view, job_kind, job, workload, placed=placed)
        if prebuilt_name(job) and (resuming := _resume(queued)):
            return resuming
    except templates.MissingFlavorError as error:
        return [queued.event(FAILED_TO_START, str(error), warning=True)]
    except templates.ConflictError as error:
        return fail(queued, workload, FAILED_TO_START, str(error))
    # New pods would run beside those that are still stopping, in quota that pays for one set.
    if job_kind.has_pods(job) and not queued.dispatched:
        return []
    edits_templates = job_kind.pod_templates(started) != job_kind.pod_templates(job)
    # Up to Kubernetes 1.34.1 the API server refuses every status of a resumed Job that still has
    # its old start time (kubernetes#134521).
    clears_start_time = edits_templates or (job_kind.kind is JOB and not queued.dispatched)
    if clears_start_time and (unlocking := _unlock(queued)):
        return unlocking
    if (edits_templates or runs_once(workload)) and (delay := _until_first_status(queued)) > 0:
        return [RequeueAfter(delay)]
    if queued.dispatched:
        worker = _winner_of(workload)
        set_annotation(started, keys.CLUSTER, worker)
        if worker and written_storage(job_kind.pod_templates(job).values()):
            set_annotation(started, keys.STORAGE_WORKER, f"{uid_of(job)}/{worker}")
    actions = queued.update(started)
    if _was_suspended_by_hand(queued):
        actions.append(queued.event("SuspensionUndone", _HOW_TO_PAUSE, warning=True))
    # Another kind's operator may use server-side apply.
    if runs_once(workload) and job_kind.kind is JOB:
        return untracked(actions)
    if not queued.dispatched and not is_remote(workload):
        queue = workload["status"]["admission"].get("clusterQueue", "")
        actions.append(queued.event("Started", f"Admitted by ClusterQueue {queue}"))
    return actions


def name_worker(queued: QueuedJob, owned: list[Workload], actions: list[Action]) -> list[Action]:
    """Adds the write that sets a dispatched job's `kfleet.io/cluster` to its winner, if needed.

    This controller owns that annotation until the job has a result, and the placement reconciler
    waits for it. The job's start usually sets it, so that it costs no write of its own.
    """
    job_kind, job = queued.job_kind, queued.job
    if not queued.dispatched or job_kind.outcome(job) or is_deleting(job):
        return actions
    if any(
        isinstance(action, Patch | Delete) and action.kind is job_kind.kind for action in actions
    ):
        return actions
    placed = [
        workload for workload in owned if is_placed(workload) and is_controlled_by(workload, job)
    ]
    # A Workload that the job no longer asks for may still be stopping beside the current one.
    latest = max(placed, key=lambda workload: belongs_to(job_kind, job, workload), default=None)
    worker = _winner_of(latest) if latest else None
    if worker in (None, annotations_of(job).get(keys.CLUSTER)):
        return actions
    named = editable(job)
    set_annotation(named, keys.CLUSTER, worker)
    return [*queued.update(named), *actions]


def _winner_of(workload: Workload) -> str | None:
    try:
        winner = peek_placement(workload).winner
    except UnreadablePlacementError:
        return None
    return winner.worker if winner else None


def suspend(queued: QueuedJob, why: str) -> list[Action]:
    if queued.suspended:
        return []
    edited = editable(queued.job)
    queued.job_kind.set_suspended(edited, True)
    return [*queued.update(edited), queued.event("Stopped", why)]


def end_run(queued: QueuedJob, workload: Workload, why: str) -> list[Action]:
    """Suspends the job of an evicted or deleted Workload, and defeats any start on its way."""
    # A stale cache must not stop a later run. A remote Workload never has one.
    guard = [] if queued.suspended or is_remote(workload) else [confirm(WORKLOAD, workload)]
    if not is_admitted(workload):
        return [*guard, *suspend(queued, why)]
    run = eviction_count(workload) + (0 if is_evicted(workload) else 1)
    edited = editable(queued.job)
    queued.job_kind.set_suspended(edited, True)
    set_annotation(edited, keys.STOPPED_RUN, f"{uid_of(workload)}/{run}")
    if queued.suspended:
        return queued.update(edited)
    templates.record_foreign_start(queued.job_kind, edited, workload)
    return [*guard, *queued.update(edited), queued.event("Stopped", why)]


def stopped_run(job: AnyJob, workload: Workload) -> int:
    """The number of the eviction for which the job was last stopped, or 0."""
    uid, _, run = annotations_of(job).get(keys.STOPPED_RUN, "").partition("/")
    valid = uid == uid_of(workload) and run.isascii() and run.isdigit() and len(run) < 10
    return int(run) if valid else 0


def storage_worker(job: AnyJob) -> str:
    """The worker on which a job that writes to storage last started, under any of its Workloads."""
    uid, _, worker = annotations_of(job).get(keys.STORAGE_WORKER, "").partition("/")
    return worker if uid == uid_of(job) else ""


def restore(queued: QueuedJob) -> list[Action]:
    """The next write that turns a stopped job back into what was submitted; none once it is."""
    job_kind, job = queued.job_kind, queued.job
    annotations = annotations_of(job)
    shows_cluster = queued.dispatched and keys.CLUSTER in annotations
    if job_kind.is_ending(job) or not (keys.ADDED_AT_START in annotations or shows_cluster):
        return []
    restored = templates.as_submitted(job_kind, job)
    set_annotation(restored, keys.STOPPED_RUN, annotations.get(keys.STOPPED_RUN))
    if shows_cluster:
        set_annotation(restored, keys.CLUSTER, None)
    return _unlock(queued) or queued.update(restored)


def allow_ending(queued: QueuedJob) -> list[Action]:
    """An outcome can be decided while a job is suspended, as when it resumes with all done."""
    if queued.dispatched or not queued.suspended or not queued.job_kind.is_ending(queued.job):
        return []
    edited = editable(queued.job)
    queued.job_kind.allow_ending(edited, queued.now)
    return queued.update_status(edited)


def finish(workload: Workload, reason: str, message: str, now: float) -> list[Action]:
    edited = editable(workload)
    set_condition(edited, Condition(FINISHED, True, reason, message), now)
    return update_status(WORKLOAD, workload, edited)


def fail(queued: QueuedJob, workload: Workload, reason: str, message: str) -> list[Action]:
    """Finishes a Workload that can never serve its job, once the job has no pods."""
    if queued.may_have_pods(None):
        return suspend(queued, message)
    warning = queued.event(reason, message, warning=True)
    return [*finish(workload, reason, message, queued.now), warning]


def _was_suspended_by_hand(queued: QueuedJob) -> bool:
    """A dispatched job that we stop is marked as stopped, and then ceases to name its worker."""
    annotations = annotations_of(queued.job)
    return queued.dispatched and keys.CLUSTER in annotations and keys.STOPPED_RUN not in annotations


def _until_first_status(queued: QueuedJob) -> float:
    """The Job controller marks a new Job as suspended at once.

    That write would defeat a start on its way, and Kubernetes 1.36 may fix the template until then.
    """
    job = queued.job
    if queued.job_kind.kind is not JOB or status_of(job) or queued.job_kind.managed_by(job):
        return 0.0
    age = queued.now - parse_time(job["metadata"]["creationTimestamp"])
    return _FIRST_STATUS_TIMEOUT - age if age > -1 else 0.0


def _unlock(queued: QueuedJob) -> list[Action]:
    edited = editable(queued.job)
    queued.job_kind.unlock_templates(edited)
    if queued.dispatched and queued.job_kind.kind is JOB and not queued.job_kind.has_pods(edited):
        queued.job_kind.mirror_no_pods(edited, queued.now)
    return queued.update_status(edited)


def _resume(queued: QueuedJob) -> list[Action]:
    text = annotations_of(queued.job).get(keys.PROGRESS)
    if text is None:
        return []
    if (progress := decode_progress(text)) is None:
        raise templates.ConflictError(f"The annotation {keys.PROGRESS} cannot be read")
    edited = editable(queued.job)
    queued.job_kind.resume(edited, progress, queued.now)
    return queued.update_status(edited)
