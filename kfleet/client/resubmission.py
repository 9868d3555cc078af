"""Submits a job again as a new job: a whole job of any kind, or some tasks of an array."""

import re
from dataclasses import dataclass, field, replace

from dispatcher.api import keys
from dispatcher.api.kinds import CONFIG_MAP, JOB, POD_JOB
from dispatcher.api.metadata.exports import INLINE_EXPORTS, SENT
from dispatcher.api.objects import annotations_of, labels_of
from dispatcher.api.types import AnyJob, Job, MutableAnyJob, MutableJob, Object
from dispatcher.integrations import tasks
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.operated import OperatedKind, read
from dispatcher.jobframework.files.sidecar import has_sidecars, remove_sidecars
from dispatcher.jobframework.workload.templates import as_submitted
from kfleet.client.batch.resizing import resize_draft
from kfleet.client.batch.users import require_owner
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.files.attach import attach_upload
from kfleet.client.history.lookup import find_live_or_recorded, has_manifest
from kfleet.client.history.records import read_files
from kfleet.client.jobs.addresses import indexes_addressed
from kfleet.client.jobs.lookup import require_queued
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session
from kfleet.client.submit import drafts
from kfleet.client.submit.build import GPU, parse_resources
from kfleet.client.submit.create import create_all, prepare
from kfleet.client.submit.manifest import Document
from kfleet.client.submit.numbering import check_secrets, submit_draft
from kfleet.client.submit.options import PodOptions, QueueOptions
from kfleet.client.submit.profiles import set_resources

# These labels and annotations record one run, or a request that applied to it alone.
_NOT_RESUBMITTED = (
    "kubectl.kubernetes.io/last-applied-configuration",
    keys.ATTEMPT,
    keys.BEGIN,
    keys.CANCELLED,
    keys.CANCELLED_INDEXES,
    keys.CLUSTER,
    keys.DELETED_PODS,
    keys.DEPENDENCY,
    keys.DEPENDENCY_STATE,
    keys.EXPORTS_FROM,
    keys.HOLD,
    keys.LEAVE_STORAGE,
    keys.LIMITS,
    keys.PREBUILT_WORKLOAD,
    keys.PROGRESS,
    keys.STORAGE_WORKER,
    keys.SUBMITTER,
)
_MAX_STEM = 40


@dataclass(frozen=True, slots=True)
class Changes:
    """What differs in the new job. Whatever is not set stays as the first job had it."""

    pod: PodOptions = field(default_factory=PodOptions)
    """Only the image and the resources count. They apply to each pod's first container."""
    queueing: QueueOptions = field(default_factory=QueueOptions)
    all_tasks: bool = False
    """Whether the tasks of an array that have succeeded run again too."""


async def resubmit_job(
    session: Session, reference: str, changes: Changes, *, dry_run: bool = False
) -> Object:
    """Returns the new job. `reference` may choose among an array's tasks, as `12_[3,7]` does."""
    first = await find_live_or_recorded(session, reference)
    require_queued(first)
    if first.job_kind.kind is POD_JOB:
        raise usage_error(f"{first.name} stands for plain Pods", "Create the Pods again.")
    if not has_manifest(first):
        raise KfleetError(
            f"job {first.name} was deleted before the archive could keep its manifest"
        )
    if keys.ATTENDED in annotations_of(first.job):
        raise usage_error(f"job {first.name} needs a terminal", "Submit it again as you did.")
    indexes = _tasks_to_run(first, reference.partition("@")[0], changes.all_tasks)
    again = copy_job(first.job_kind, first.job)
    change_pods(first.job_kind, again, changes.pod)
    documents = [Document(first.job_kind.kind, again)]
    is_numbered = first.job_kind.kind is JOB and keys.SUBMISSION in annotations_of(again)
    queueing = replace(changes.queueing, name="", time="") if is_numbered else changes.queueing
    await prepare(session, documents, queueing)
    if queueing.upload is not None or keys.UPLOAD in annotations_of(again):
        await attach_upload(session, again, queueing.upload, dry_run=dry_run)
    if is_numbered:
        draft = await _draft_again(session, first, again, indexes)
        draft = resize_draft(draft, changes.pod, changes.queueing)
        return await submit_draft(session, draft, dry_run=dry_run)
    if service := annotations_of(again).get(keys.SERVICE):
        session.notify(
            f"Warning: the new job has another name, and uses the same Service {service}. "
            "Check that the Service selects its pods, and that they do not dial the old names."
        )
    return (await create_all(session, documents, dry_run=dry_run))[0]


def _tasks_to_run(first: Summary, reference: str, all_tasks: bool) -> list[int]:
    """Returns the indexes of an array's tasks. Refuses to repeat what may still be running."""
    job, has_ended = first.job, first.state.has_ended
    is_array = first.job_kind.kind is JOB and bool(tasks.task_ids(job))
    if not has_ended and not is_array:
        raise KfleetError(
            f"job {first.name} has not ended, so it would run twice",
            f"Wait for it: {first.hint('wait')}",
        )
    if not is_array:
        return []
    named = indexes_addressed(reference, job)
    chosen = set(range(job["spec"]["completions"]) if named is None else named)
    completed = tasks.completed_indexes(job)
    unsuccessful = chosen - completed if has_ended else chosen & tasks.failed_indexes(job)
    if not all_tasks:
        if not unsuccessful:
            next_step = "To run the tasks that succeeded again, add --all." if has_ended else ""
            raise KfleetError(f"no task of job {reference} has failed", next_step)
        return sorted(unsuccessful)
    if chosen - completed - unsuccessful:
        raise KfleetError(
            f"some tasks of job {reference} have not ended, so they would run twice",
            "Wait for them, or leave out --all.",
        )
    return sorted(chosen)


def copy_job(job_kind: JobKind, job: AnyJob) -> MutableAnyJob:
    """Returns the job as it was submitted, with a name that the API server completes."""
    again = as_submitted(job_kind, job)
    again.pop("status", None)
    if has_sidecars(job_kind, again):
        remove_sidecars(job_kind, again)  # The webhook adds them again, for the new resources.
    if isinstance(job_kind, OperatedKind):
        *holder, name = job_kind.managed_by_path
        read(again, *holder).pop(name, None)
    elif job_kind.kind is JOB:
        controls = again["spec"]
        if controls.get("manualSelector"):
            raise usage_error(
                "the job selects its pods by labels of its own, which a copy would share",
                "Give its manifest other labels, and submit that.",
            )
        ttl = controls.get("ttlSecondsAfterFinished")
        job_kind.strip_for_worker(again)
        controls |= {} if ttl is None else {"ttlSecondsAfterFinished": ttl}
    job_kind.set_suspended(again, True)
    metadata = job["metadata"]
    stem = metadata.get("generateName") or metadata["name"][:_MAX_STEM].rstrip("-.") + "-"
    labels, annotations = (
        {key: value for key, value in entries.items() if key not in _NOT_RESUBMITTED}
        for entries in (labels_of(again), annotations_of(again))
    )
    again["metadata"] = {
        "namespace": metadata["namespace"],
        "generateName": stem,
        "labels": labels,
        "annotations": annotations,
    }
    return again


def change_pods(job_kind: JobKind, job: MutableAnyJob, options: PodOptions) -> None:
    """Sets the image and the resources of the first container of each pod template, in place."""
    model, resources = parse_resources(options)
    if not (options.cpu or "cpu" in options.requests):
        del resources["requests"]["cpu"]
    for template in job_kind.editable_templates(job).values():
        container = template["spec"]["containers"][0]
        if options.image:
            container["image"] = options.image
        if resources["requests"]:
            set_resources(container, resources)
        if re.fullmatch("0+", options.gpu):
            own = container.get("resources") or {}
            for amounts in (own.get("requests"), own.get("limits")):
                (amounts or {}).pop(GPU, None)
            job["metadata"]["annotations"].pop(keys.FLAVOR, None)
    job_kind.save_for_submission(job)
    if model:
        job["metadata"]["annotations"][keys.FLAVOR] = model


async def _draft_again(
    session: Session, first: Summary, again: MutableJob, indexes: list[int]
) -> drafts.Draft:
    """Drafts a numbered job with the same files. An array's tasks keep their ids."""
    job: Job = first.job
    if first.is_gone:
        config_map = await read_files(session, first)
    else:
        config_map = await session.client.get(CONFIG_MAP, session.namespace, drafts.files_name(job))
    if config_map is None:
        raise KfleetError(f"the job's ConfigMap {drafts.files_name(job)} has been deleted")
    if ids := tasks.task_ids(job):
        spec = again["spec"]
        throttle = spec["parallelism"] if spec["parallelism"] < spec["completions"] else 0
        drafts.set_tasks(again, [ids[index] for index in indexes], throttle)
    drafts.disconnect_nodes(again, job)
    draft = drafts.Draft(again, drafts.files_of(config_map))
    if first.is_gone and draft.files.get("environment") == INLINE_EXPORTS:
        raise KfleetError(
            f"the values of --export were in the ConfigMap {drafts.files_name(job)}, which went "
            "with the job",
            "The history does not keep them. Submit the job again with sbatch.",
        )
    if secret := drafts.exports_secret_of(job):
        if first.is_gone:
            raise KfleetError(
                f"the values of --export were in the Secret {secret}, which went with the job",
                "The history keeps no Secrets. Submit the job again with sbatch.",
            )
        await require_owner(session, job)
        if await check_secrets(session, draft) == SENT:
            again["metadata"]["annotations"][keys.EXPORTS_FROM] = secret
        else:
            session.notify(
                f"The new job reads the Secret {secret}, which is deleted with the original job."
            )
    return draft
