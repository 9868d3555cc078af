"""Keeping a Workload in step with its job: making or claiming it, edits, and the pods' progress."""

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, delete, update, update_status
from dispatcher.api.arrays.ledger import SPREAD, asks_to_spread
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import annotations_of, editable, finalizers_of, labels_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import MutableWorkload, Workload
from dispatcher.api.workloads import is_active, is_admitted, is_evicted
from dispatcher.jobframework.edits import confirm, set_annotation, untracked
from dispatcher.jobframework.job import run
from dispatcher.jobframework.job.run import QueuedJob
from dispatcher.jobframework.job.spec_edits import is_edited, spec_hash
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload import ownership, priority
from dispatcher.jobframework.workload.matching import (
    charge_differs,
    mismatch,
    tolerations_differ,
    topology_differs,
)
from dispatcher.jobframework.workload.oversized import TOO_LARGE, why_too_large
from dispatcher.jobframework.workload.pods_ready import note_readiness
from dispatcher.jobframework.workload.requeue import holds_quota
from dispatcher.jobframework.workload.templates import (
    admitted_counts,
    as_submitted,
    reclaimed_counts,
)

OUT_OF_SYNC = "OutOfSync"
NO_PRIORITY_CLASS = "PriorityClassNotFound"

_DIFFERS = "The job differs from its prebuilt Workload in"


def create(view: ClusterView, settings: Settings, queued: QueuedJob, *, held: bool) -> list[Action]:
    job_kind, job = queued.job_kind, queued.job
    if not queued.suspended:
        return run.suspend(queued, "The job has no Workload, so it is not admitted")
    if job_kind.has_pods(job):
        if not queued.dispatched:
            return []
        # With its Workload went whatever would have told the job that its pods are gone.
        edited = editable(job)
        job_kind.mirror_no_pods(edited, queued.now)
        return queued.update_status(edited)
    if (restoring := run.restore(queued)) or held:
        return restoring
    if too_large := why_too_large(job_kind, job):
        return [queued.event(TOO_LARGE, f"The job is not queued: {too_large}", warning=True)]
    if queued.dispatched and asks_to_spread(job) and find_condition(job, SPREAD) is None:
        return []  # The array controller has yet to say whether the job runs whole.
    workload = build_workload(view, settings, queued)
    if missing := annotations_of(workload).get(keys.MISSING_PRIORITY_CLASS):
        message = f"The job waits until priority class {missing} exists"
        return [Create(WORKLOAD, workload), queued.event(NO_PRIORITY_CLASS, message, warning=True)]
    return [Create(WORKLOAD, workload)]


def build_workload(view: ClusterView, settings: Settings, queued: QueuedJob) -> MutableWorkload:
    job_kind, job = queued.job_kind, queued.job
    workload = ownership.new_workload(job_kind, job, dispatched=queued.dispatched)
    _record_spec(queued, workload)
    ownership.copy_labels(job, workload, settings.label_keys_to_copy)
    ownership.copy_provisioning_parameters(job, workload)
    priority.follow_job_priority(view, job, workload)
    return workload


def claim(view: ClusterView, queued: QueuedJob, workload: Workload) -> list[Action]:
    """Makes the job the owner of its prebuilt Workload. The start waits for a later decision."""
    if not queued.suspended:
        return run.suspend(queued, "The job has not claimed its prebuilt Workload")
    # Only an admitted Workload is claimed, so `Evicted` on a claimed one means "after the claim".
    ready = is_admitted(workload) and not is_evicted(workload) and is_active(workload)
    if ownership.is_remote(workload) and not ready:
        return []
    if refusing := _refuse_prebuilt(queued, workload):
        return refusing
    job_kind, job = queued.job_kind, queued.job
    if topology_differs(job_kind, job, workload):
        return run.fail(queued, workload, OUT_OF_SYNC, f"{_DIFFERS} the topology that it asks for")
    if ownership.runs_once(workload) and charge_differs(view, job_kind, job, workload):
        return run.fail(queued, workload, OUT_OF_SYNC, f"{_DIFFERS} what its pods are charged")
    edited = editable(workload)
    ownership.take_ownership(job_kind, job, edited, dispatched=queued.dispatched)
    claiming = update(WORKLOAD, workload, edited)
    return untracked(claiming) if ownership.runs_once(workload) else claiming


def follow_edits(queued: QueuedJob, workload: Workload) -> list[Action] | None:
    """None if the Workload describes the job; otherwise the next step, which may be to wait."""
    job_kind, job = queued.job_kind, queued.job
    if ownership.prebuilt_name(job):
        return _refuse_prebuilt(queued, workload)
    difference = mismatch(job_kind, job, workload, placement=queued.suspended)
    if ownership.queue_name(job) != workload["spec"].get("queueName", ""):
        difference = "the queue"
    elif not difference and queued.suspended and is_edited(job_kind, job, workload):
        difference = "its spec"
    if not difference:
        return None
    if holds_quota(workload):
        replaced = queued.event("Edited", f"Queueing the job afresh, as {difference} changed")
        return [confirm(job_kind.kind, job), delete(WORKLOAD, workload), replaced]
    if queued.may_have_pods(workload):
        return run.suspend(queued, "The job is not admitted")
    if why_too_large(job_kind, job):
        return [confirm(job_kind.kind, job), delete(WORKLOAD, workload)]
    edited = editable(workload)
    ownership.describe(job_kind, job, edited)
    _record_spec(queued, edited)
    return run.restore(queued) or update(WORKLOAD, workload, edited)


def _record_spec(queued: QueuedJob, workload: MutableWorkload) -> None:
    if queued.dispatched:
        set_annotation(workload, keys.JOB_SPEC, spec_hash(queued.job_kind, queued.job))


def follow_metadata(view: ClusterView, queued: QueuedJob, workload: Workload) -> list[Action]:
    """Priority, flavor, parameters, and the placement's finalizer, which stock Kueue omits."""
    if ownership.is_remote(workload):
        return []
    edited = editable(workload)
    ownership.follow_flavor(queued.job, edited)
    if queued.dispatched and keys.PLACEMENT_FINALIZER not in finalizers_of(workload):
        ownership.take_ownership(queued.job_kind, queued.job, edited, dispatched=True)
    if not ownership.prebuilt_name(queued.job):
        ownership.copy_provisioning_parameters(queued.job, edited)
    if ownership.prebuilt_name(queued.job) and keys.PRIORITY_CLASS not in labels_of(queued.job):
        priority.follow_own_class(view, edited)
    else:
        priority.follow_job_priority(view, queued.job, edited)
    return update(WORKLOAD, workload, edited)


def follow_pods(settings: Settings, queued: QueuedJob, workload: Workload) -> list[Action]:
    """Reports which pods are ready and which are no longer needed."""
    if queued.dispatched:
        return []
    job_kind, job = queued.job_kind, queued.job
    edited = editable(workload)
    before = reclaimed_counts(workload)
    spare = job_kind.reclaimable_pods(job)
    if admitted_counts(workload) and keys.ADDED_AT_START in annotations_of(job):
        # The Workload counts from the size that was asked for, not from the one that was granted.
        spare = job_kind.reclaimable_pods(as_submitted(job_kind, job))
    if holds_quota(workload):
        # What has been given back may already be someone else's.
        spare = before | {name: max(count, before.get(name, 0)) for name, count in spare.items()}
    if spare != before:
        edited.setdefault("status", {})["reclaimablePods"] = [
            {"name": name, "count": count} for name, count in spare.items()
        ]
    if settings.pods_ready and not queued.suspended and not job_kind.is_ending(job):
        note_readiness(edited, job_kind.pods_ready(job), queued.now)
    return update_status(WORKLOAD, workload, edited)


def _refuse_prebuilt(queued: QueuedJob, workload: Workload) -> list[Action] | None:
    job_kind, job = queued.job_kind, queued.job
    # This cluster's own webhooks may have rewritten a job that a kfleet manager sent.
    difference = mismatch(job_kind, job, workload, rewritable=ownership.runs_once(workload))
    untouched = not is_admitted(workload) and keys.ADDED_AT_START not in annotations_of(job)
    if not difference and untouched and tolerations_differ(job_kind, job, workload):
        difference = "its tolerations"
    if not difference:
        return None
    return run.fail(queued, workload, OUT_OF_SYNC, f"{_DIFFERS} {difference}")
