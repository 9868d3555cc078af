"""What the webhook checks when a job is submitted or edited."""

from dispatcher.api import keys
from dispatcher.api.formats.findings import Finding
from dispatcher.api.formats.names import is_object_name
from dispatcher.api.formats.slices import pod_set_problems
from dispatcher.api.formats.topology import annotation_problems, request_of, topology_annotations
from dispatcher.api.kinds import POD_JOB
from dispatcher.api.metadata.files import FILE_KEYS
from dispatcher.api.metadata.public_keys import JOB, check_keys
from dispatcher.api.objects import annotations_of, controller_of, labels_of
from dispatcher.api.types import AnyJob, MutableAnyJob, PodSet
from dispatcher.api.validation.unsupported_fields import check_job_keys
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.references import excess, references_of
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.policy import spreading
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload.matching import MAX_EXECUTION_LIMIT, max_execution_seconds
from dispatcher.jobframework.workload.ownership import is_remote, prebuilt_name, queue_name

RESUBMIT_TO_DISPATCH = (
    "The job's queue dispatches to workers, but the job was not created for that, and its "
    "managedBy cannot be changed. Delete the job and resubmit it."
)
RESUBMIT_TO_RUN_HERE = (
    "The job's managedBy leaves it to workers and cannot be changed, but its queue does not "
    "dispatch. Delete the job and resubmit it without managedBy."
)

_NAME_LABELS = (keys.QUEUE_NAME, keys.PRIORITY_CLASS)
_CHOICES = {
    keys.COMPLETIONS_EQUAL_PARALLELISM: ("true", "false"),
}
CHECKED_LABELS = (*_NAME_LABELS, keys.PREBUILT_WORKLOAD, keys.MAX_EXECUTION_SECONDS)
CHECKED_ANNOTATIONS = (
    *_CHOICES,
    keys.PREBUILT_WORKLOAD,
    keys.MIN_PARALLELISM,
    keys.SPREAD,
    *FILE_KEYS,
)

_MAX_PARAMETER = 255
_NAME_FORM = "must be an object's name: lower-case letters, digits, '-' and '.'"


def is_part_of_a_job(settings: Settings, job: AnyJob) -> bool:
    """Its owner is queued as a whole, so it is not queued itself."""
    if (owner := controller_of(job)) is None:
        return False
    owner_kind = kind_of_owner(owner)
    is_queued = owner_kind is not None and owner_kind.framework in settings.frameworks
    return is_queued or settings.is_external(owner)


def needs_no_quota(settings: Settings, job_kind: JobKind, job: AnyJob) -> bool:
    """Whether another job's quota pays for the job's pods."""
    return is_part_of_a_job(settings, job) or job_kind.is_exempt(job)


def submission_problems(job_kind: JobKind, job: AnyJob) -> list[str]:
    labels, annotations = labels_of(job), annotations_of(job)
    problems = [
        f"metadata.labels[{key}]: {_NAME_FORM}"
        for key in (*_NAME_LABELS, keys.PREBUILT_WORKLOAD)
        if key in labels and not is_object_name(labels[key])
    ]
    if not is_object_name(annotations.get(keys.PREBUILT_WORKLOAD, "absent")):
        problems.append(f"metadata.annotations[{keys.PREBUILT_WORKLOAD}]: {_NAME_FORM}")
    if keys.MAX_EXECUTION_SECONDS in labels and max_execution_seconds(job) is None:
        problems.append(
            f"metadata.labels[{keys.MAX_EXECUTION_SECONDS}]: must be a whole number of seconds "
            f'from 1 to {MAX_EXECUTION_LIMIT}, such as "3600"'
        )
    problems += [
        f"metadata.annotations[{key}]: must be one of {', '.join(choices)}"
        for key, choices in _CHOICES.items()
        if key in annotations and annotations[key] not in choices
    ]
    problems += [
        f"metadata.annotations[{key}]: a ProvisioningRequest takes {_MAX_PARAMETER} characters "
        "at most"
        for key, value in annotations.items()
        if key.startswith(keys.PROVISIONING_PARAMETER) and len(value) > _MAX_PARAMETER
    ]
    problems += key_problems(job) + spreading.submission_problems(job_kind, job)
    return problems + (job_kind.problems(job) or _topology_problems(job_kind, job))


def submission_warnings(job: AnyJob) -> list[str]:
    return [
        f"metadata.annotations[{key}] has no effect here: it belongs on the pod template"
        for key in topology_annotations(job)
    ]


def dispatch_problems(job_kind: JobKind, job: AnyJob) -> list[str]:
    too_many = excess(references_of(job_kind.pod_templates(job).values()))
    return [*job_kind.dispatch_problems(job), *([f"spec: {too_many}"] if too_many else [])]


def key_problems(job: AnyJob) -> list[str]:
    return [str(finding) for finding in check_keys(JOB, job) if not finding.warning]


def key_warnings(job: AnyJob, old: AnyJob | None) -> list[str]:
    return [str(finding) for finding in check_keys(JOB, job, old) if finding.warning]


def kueue_key_warnings(job_kind: JobKind, job: AnyJob, old: AnyJob | None) -> list[str]:
    """An edit answers only for the keys that it adds."""

    def check(obj: AnyJob) -> list[Finding]:
        return check_job_keys(obj, {} if job_kind.problems(obj) else job_kind.pod_templates(obj))

    known, found = check(old) if old else [], check(job)
    return [str(problem) for problem in found if problem not in known]


def edit_problems(job_kind: JobKind, old: AnyJob, new: AnyJob) -> list[str]:
    """An edit answers only for the problems that it brings."""
    known = submission_problems(job_kind, old)
    problems = [problem for problem in submission_problems(job_kind, new) if problem not in known]
    problems += spreading.edit_problems(old, new)
    problems += [
        f"metadata.annotations[{key}]: cannot change, as a job's files are fixed when it is "
        "submitted. Submit it again"
        for key in FILE_KEYS
        if annotations_of(old).get(key) != annotations_of(new).get(key)
    ]
    if job_kind.is_suspended(old) or job_kind.outcome(old):
        return problems
    fixed = {
        keys.QUEUE_NAME: queue_name,
        keys.PREBUILT_WORKLOAD: prebuilt_name,
        keys.MAX_EXECUTION_SECONDS: max_execution_seconds,
    }
    return problems + [
        f"{key}: cannot change while the job runs; pause the job first, by setting spec.active "
        "to false on its Workload"
        for key, read in fixed.items()
        if read(old) != read(new)
    ]


def _topology_problems(job_kind: JobKind, job: AnyJob) -> list[str]:
    templates = job_kind.pod_templates(job)
    if not any(map(topology_annotations, templates.values())):
        return []
    requesting: list[PodSet] = [
        {**pod_set, "topologyRequest": request_of(pod_set["template"])}
        for pod_set in job_kind.pod_sets(job)
    ]
    return [
        f"pod set {name}: {problem}"
        for name, template in templates.items()
        for problem in annotation_problems(template)
    ] or list(pod_set_problems(requesting))


def submitter_of(job: AnyJob) -> str:
    """Empty for a job that kfleet's webhook did not see when it was created."""
    return annotations_of(job).get(keys.SUBMITTER, "")


def record_submitter(job: MutableAnyJob, old: AnyJob | None, user: str) -> None:
    """Edits the job. A remote job keeps the submitter that its manager recorded.

    An edit that drops the annotation, as `kubectl replace` may, gets it back.
    """
    if old is not None:
        submitter = submitter_of(job) or submitter_of(old)
    else:
        submitter = submitter_of(job) if is_remote(job) else user
        if job.get("kind") == POD_JOB.name:
            # kfleet creates it for the user who created its Pod.
            submitter = submitter_of(job) or submitter
    if submitter:
        job["metadata"]["annotations"] = {**annotations_of(job), keys.SUBMITTER: submitter}
