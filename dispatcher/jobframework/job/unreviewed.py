"""Handles a job that kfleet's webhook never saw, as it was created before its kind was queued."""

from dispatcher.api import keys
from dispatcher.api.actions import Action
from dispatcher.api.objects import annotations_of, editable
from dispatcher.api.types import Workload
from dispatcher.jobframework.edits import set_annotation
from dispatcher.jobframework.job.run import QueuedJob
from dispatcher.jobframework.workload.ownership import prebuilt_name

NOT_QUEUED = "NotQueued"

_SEEN = (keys.SUBMITTER, keys.ADDED_AT_START, keys.STOPPED_RUN)


def decide(queued: QueuedJob, workload: Workload | None) -> list[Action] | None:
    """Leaves a running job alone, and prepares a suspended one. None if the usual rules apply."""
    job_kind, job = queued.job_kind, queued.job
    if prebuilt_name(job):
        return None
    annotations = annotations_of(job)
    is_unseen = workload is None and not any(key in annotations for key in _SEEN)
    if is_unseen and not queued.suspended and not queued.dispatched:
        return []
    if job_kind.runtime_kinds and not annotations.get(keys.RUNTIME) and queued.suspended:
        # The webhook answers this edit by putting a snapshot of the runtime in its place.
        asking = editable(job)
        set_annotation(asking, keys.RUNTIME, "")
        return queued.update(asking)
    if workload is None and queued.suspended and (problems := job_kind.problems(job)):
        return [queued.event(NOT_QUEUED, "; ".join(problems), warning=True)]
    return None
