"""The kinds of job that kfleet can queue."""

from dispatcher.api.objects import ReadOnlyJson, labels_of, name_of
from dispatcher.api.types import AnyJob, Object
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.integrations.jobset import JobSet
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.pytorch_job import PyTorchJob

JOB_KINDS: dict[str, JobKind] = {
    job_kind.framework: job_kind for job_kind in (BatchJob(), JobSet(), PyTorchJob())
}

_BY_GROUP_AND_NAME = {
    (job_kind.kind.group, job_kind.kind.name): job_kind for job_kind in JOB_KINDS.values()
}


def kind_of_owner(reference: ReadOnlyJson | None) -> JobKind | None:
    """The job kind that an owner reference, or an object itself, names."""
    if reference is None:
        return None
    group = reference["apiVersion"].rpartition("/")[0]
    return _BY_GROUP_AND_NAME.get((group, reference["kind"]))


def is_marked_as_part(obj: Object) -> bool:
    """Whether a Job, or a pod's Job, was made as part of a larger job. It may have outlived it."""
    return any(job_kind.part_label in labels_of(obj) for job_kind in JOB_KINDS.values())


def is_named_as_part(job: AnyJob) -> bool:
    """A copy that someone made of a part has its labels, but another name."""
    labels = labels_of(job)
    return any(
        job_kind.part_label in labels and job_kind.part_name(labels) == name_of(job)
        for job_kind in JOB_KINDS.values()
    )
