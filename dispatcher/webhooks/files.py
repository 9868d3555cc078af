"""The part of the job webhook that prepares the pods of a job with files."""

from dispatcher import __version__
from dispatcher.api import keys
from dispatcher.api.kinds import CONFIG_MAP, JOB
from dispatcher.api.metadata.files import Input, has_files, has_outputs, parse_inputs
from dispatcher.api.objects import annotations_of, name_of, uid_of
from dispatcher.api.types import AnyJob, MutableAnyJob
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import JOB_KINDS, kind_of_owner
from dispatcher.jobframework.files.places import FilesError
from dispatcher.jobframework.files.plan import Source
from dispatcher.jobframework.files.sidecar import add_sidecars, has_sidecars, remove_sidecars
from dispatcher.jobframework.job.holds import is_cancelled
from dispatcher.jobframework.workload.ownership import is_remote
from dispatcher.webhooks.webhook import Refusal, Review

_PUBLISHED_IMAGE = "kfleet-launcher"


async def prepare_pods(
    cluster: Cluster, system_namespace: str, job_kind: JobKind, review: Review[MutableAnyJob]
) -> None:
    """Edits a new job. One that a manager sent was prepared there."""
    job = review.obj
    if is_remote(job) or job_kind.problems(job):
        return
    if keys.CHECKPOINT_EVERY in annotations_of(job) and keys.CHECKPOINT not in annotations_of(job):
        raise Refusal(f"{keys.CHECKPOINT_EVERY} is given, and no checkpoint to save")
    try:
        if has_files(job):
            text = annotations_of(job).get(keys.INPUTS)
            wanted = parse_inputs(text) if text else []
            inputs = [await _find_source(cluster, review.namespace, one) for one in wanted]
            add_sidecars(job_kind, job, await _own_image(cluster, system_namespace), inputs)
        elif job_kind.holds_sidecar and has_sidecars(job_kind, job):
            remove_sidecars(job_kind, job)
        else:
            return
    except FilesError as error:
        raise Refusal(str(error)) from None
    job_kind.save_templates(job)


def refuse_unless_dispatched(job_kind: JobKind, job: AnyJob) -> None:
    """The archive moves files only for the pods that a manager has placed on a worker."""
    is_dispatched = job_kind.managed_by(job) == keys.DISPATCH_CONTROLLER
    if has_files(job) and not (is_dispatched or is_remote(job)):
        raise Refusal(
            "an upload, outputs, a checkpoint and inputs are only for jobs that run on workers, "
            "and this job's queue does not exist or does not dispatch. Choose another queue"
        )


async def _own_image(cluster: Cluster, namespace: str) -> str:
    """The chart publishes the image. A manager that runs outside a pod may have none."""
    published = await cluster.client.get(CONFIG_MAP, namespace, _PUBLISHED_IMAGE) or {}
    return (published.get("data") or {}).get("image") or f"kfleet:{__version__}"


async def _find_source(cluster: Cluster, namespace: str, wanted: Input) -> Source:
    """Fixes which job is meant. One that was deleted is left to the archive to find."""
    job = await _find_job(cluster, namespace, wanted.job)
    job_kind = kind_of_owner(job)
    if job is None or job_kind is None:
        return Source(*wanted)
    if not has_outputs(job):
        raise Refusal(f"job {wanted.job} has no outputs, so it cannot be an input")
    has_ended = job_kind.outcome(job) is not None or is_cancelled(job)
    return Source(*wanted, name_of(job), uid_of(job), awaited=not has_ended)


async def _find_job(cluster: Cluster, namespace: str, text: str) -> AnyJob | None:
    """The cache may lack a job that was submitted a moment ago, or show an earlier namesake."""
    watched = [found.kind for found in JOB_KINDS.values() if cluster.view.synced(found.kind)]
    for kind in sorted(watched, key=lambda kind: cluster.view.get(kind, namespace, text) is None):
        job: AnyJob | None = await cluster.client.get(kind, namespace, text)
        if job:
            return job
    if not (text.isdigit() and len(text) < 20):
        return None
    numbered = await cluster.client.list(JOB, namespace, labels=f"{keys.JOB_NUMBER}={text}")
    return {**numbered[0], "apiVersion": JOB.api_version, "kind": JOB.name} if numbered else None
