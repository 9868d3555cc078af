"""Finding a job's pods, and telling them apart."""

from collections.abc import Mapping

from dispatcher.api import keys
from dispatcher.api.objects import status_of
from dispatcher.api.types import AnyJob, Pod
from dispatcher.integrations.kind import JobKind


def index_label(job_kind: JobKind, job: AnyJob) -> str:
    """The label that numbers the job's pods."""
    ranks = (job_kind.rank_labels(job, name) for name in job_kind.pod_templates(job))
    return next((rank.index for rank in ranks if rank), keys.COMPLETION_INDEX)


def selector_text(labels: Mapping[str, str]) -> str:
    return ",".join(f"{name}={value}" for name, value in labels.items())


def is_live(pod: Pod) -> bool:
    return status_of(pod).get("phase") not in ("Succeeded", "Failed")
