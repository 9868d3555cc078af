"""What a job must be like in order to ask that its tasks be spread over several workers."""

from collections.abc import Iterator

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import MAX_TASKS, asks_to_spread
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import annotations_of, labels_of
from dispatcher.api.types import AnyJob, Job
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.workload.ownership import prebuilt_name

_ANNOTATION = f"metadata.annotations[{keys.SPREAD}]"
_SPREAD = f"a job with {keys.SPREAD}"


def submission_problems(job_kind: JobKind, job: AnyJob) -> list[str]:
    if not asks_to_spread(job):
        return []
    if job_kind.kind is not JOB:
        return [f"{_ANNOTATION}: only an Indexed batch/v1 Job can be spread"]
    return spread_problems(job)


def edit_problems(old: AnyJob, new: AnyJob) -> list[str]:
    if asks_to_spread(old) != asks_to_spread(new):
        return [f"{_ANNOTATION}: cannot change; submit the job again"]
    if asks_to_spread(old) and old["spec"].get("completions") != new["spec"].get("completions"):
        return [f"spec.completions: cannot change in {_SPREAD}"]
    return []


def spread_problems(job: Job) -> list[str]:
    """Returns what could not be honoured if the Job were spread, each naming its field."""
    return [*_in_spec(job), *_in_metadata(job)]


def _in_spec(job: Job) -> Iterator[str]:
    spec, template = job["spec"], job["spec"]["template"]
    if spec.get("completionMode") != "Indexed":
        yield f"spec.completionMode: must be Indexed in {_SPREAD}"
    if spec.get("completions", 0) > MAX_TASKS:
        yield f"spec.completions: {_SPREAD} may have at most {MAX_TASKS} tasks"
    if spec.get("manualSelector"):
        yield f"spec.manualSelector: the chunks of {_SPREAD} would select each other's pods"
    if template["spec"].get("restartPolicy") == "OnFailure":
        yield (
            f"spec.template.spec.restartPolicy: must be Never in {_SPREAD}, as restarts on "
            "different workers cannot be counted against backoffLimit"
        )
    if labels_of(template).get(keys.ON_DISRUPTION) == keys.RESTART_JOB:
        yield (
            f"spec.template.metadata.labels[{keys.ON_DISRUPTION}]: the tasks of {_SPREAD} are "
            f"independent, so use {keys.RESTART_POD}"
        )
    if keys.REQUIRED_TOPOLOGY in annotations_of(template):
        yield (
            f"spec.template.metadata.annotations[{keys.REQUIRED_TOPOLOGY}]: the pods of {_SPREAD} "
            "cannot be kept in one domain"
        )


def _in_metadata(job: Job) -> Iterator[str]:
    annotations = annotations_of(job)
    for key, is_refused, why in (
        (
            keys.ON_MOVE,
            annotations.get(keys.ON_MOVE) == "restart",
            "never runs a finished task again",
        ),
        (keys.SERVICE, keys.SERVICE in annotations, "has pods that cannot reach each other"),
        (keys.PREBUILT_WORKLOAD, bool(prebuilt_name(job)), "has a Workload for each chunk"),
        (
            keys.MIN_PARALLELISM,
            annotations.get(keys.MIN_PARALLELISM, "1") != "1",
            "runs as soon as there is room for one task",
        ),
        (
            keys.COMPLETIONS_EQUAL_PARALLELISM,
            annotations.get(keys.COMPLETIONS_EQUAL_PARALLELISM) == "true",
            "runs all of its tasks, however few fit at once",
        ),
    ):
        if is_refused:
            yield f"metadata.annotations[{key}]: {_SPREAD} {why}"
