"""The user who submitted a job, as the API server authenticated them."""

from dispatcher.api import keys
from dispatcher.api.objects import Json, annotations_of
from dispatcher.jobframework.workloads import is_copy


def submitter_of(job: Json) -> str:
    """Empty for a job that kfleet's webhook did not see when it was created."""
    return annotations_of(job).get(keys.SUBMITTER, "")


def record_submitter(job: Json, old: Json | None, user: str) -> None:
    """Edits the job. A remote job keeps the submitter that its manager recorded.

    An edit that drops the annotation, as `kubectl replace` may, gets it back.
    """
    if old is not None:
        submitter = submitter_of(job) or submitter_of(old)
    else:
        submitter = submitter_of(job) if is_copy(job) else user
    if submitter:
        job["metadata"]["annotations"] = {**annotations_of(job), keys.SUBMITTER: submitter}
