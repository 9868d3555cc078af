"""Edits of the writes to a Workload that add or remove its finalizer. Nothing here does I/O."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.actions import Create, Patch
from dispatcher.api.objects import Json, finalizers_of, is_deleting
from dispatcher.api.types import Workload
from dispatcher.api.workloads import is_finished
from dispatcher.jobframework.job.holds import is_cancelled
from dispatcher.jobframework.workload.ownership import prebuilt_name
from manager.recording.reports import Sighting, save_job

_GUARDS = frozenset((keys.PLACEMENT_FINALIZER, keys.IN_USE_FINALIZER))


def is_guarded(finalizers: Iterable[str]) -> bool:
    """Whether one of these finalizers says that the Workload may still have pods."""
    return not _GUARDS.isdisjoint(finalizers)


def awaits_record(workload: Workload) -> bool:
    finalizers = finalizers_of(workload)
    return keys.RECORD_FINALIZER in finalizers and not is_guarded(finalizers)


def held_from_creation(create: Create, submitter: str) -> Create:
    """The submitter is copied, as the job may be deleted before anyone has recorded it."""
    metadata = dict(create.body["metadata"])
    metadata["finalizers"] = [*metadata["finalizers"], keys.RECORD_FINALIZER]
    if submitter:
        metadata["annotations"] = {**metadata.get("annotations", {}), keys.SUBMITTER: submitter}
    return Create(create.kind, {**create.body, "metadata": metadata})


def finalizers_in(write: Patch) -> Sequence[str] | None:
    """The finalizers that the write leaves, or None if it does not change them."""
    metadata = write.patch.get("metadata", {})
    return (metadata["finalizers"] or ()) if "finalizers" in metadata else None


def ends_workload(stored: Workload, remaining: Sequence[str]) -> bool:
    """Whether kfleet is done with a Workload that is left with these finalizers."""
    removed = set(finalizers_of(stored)) - set(remaining)
    return not _GUARDS.isdisjoint(removed) and keys.PLACEMENT_FINALIZER not in remaining


def with_finalizer(write: Patch, present: bool, **metadata: object) -> Patch:
    others = [name for name in finalizers_in(write) or () if name != keys.RECORD_FINALIZER]
    finalizers = [*others, keys.RECORD_FINALIZER] if present else others
    edited: Json = write.patch["metadata"] | metadata | {"finalizers": finalizers}
    return replace(write, patch=write.patch | {"metadata": edited})


def may_hold(workload: Workload, sighting: Sighting) -> bool:
    """False if a job that is still to run may be waiting for the Workload to go."""
    job, job_kind = sighting.job, sighting.job_kind
    if is_deleting(workload) and keys.RECORD_FINALIZER not in finalizers_of(workload):
        return False  # Kubernetes adds no finalizer to what is being deleted.
    if sighting.gone:
        return not prebuilt_name(job)
    if is_deleting(job) or is_cancelled(job) or job_kind.outcome(job):
        return True
    return is_finished(workload) and not is_deleting(workload)


def holding(write: Patch, workload: Workload, sighting: Sighting, now: float) -> Patch:
    """The same write, leaving a Workload that can be recorded later and lets its job be deleted."""
    metadata: Json = {"annotations": {keys.UNRECORDED_JOB: save_job(sighting.job, now)}}
    if owners := workload["metadata"].get("ownerReferences"):
        metadata["ownerReferences"] = [{**owner, "blockOwnerDeletion": False} for owner in owners]
    return with_finalizer(write, True, **metadata)
