"""Marks the pods of a job that asks for mirrors, as the job is sent to its worker."""

from dispatcher.api import keys
from dispatcher.api.kinds import LOCAL_QUEUE, NAMESPACE
from dispatcher.api.objects import annotations_of, name_of, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, MutableAnyJob, MutableObjectMeta, Workload
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.multicluster.core.creation import Creation, Proceed
from dispatcher.multicluster.core.steps import Step


def wants_mirrors(manager: ClusterView, job: AnyJob, workload: Workload) -> bool:
    """The job's annotation comes first, then its LocalQueue's, and then its namespace's."""
    namespace = workload["metadata"]["namespace"]
    for source in (
        job,
        manager.peek(LOCAL_QUEUE, namespace, workload["spec"].get("queueName", "")),
        manager.peek(NAMESPACE, "", namespace),
    ):
        if (chosen := annotations_of(source or {}).get(keys.MIRROR_PODS)) is not None:
            return chosen == "true"
    return False


def mark(metadata: MutableObjectMeta, job: AnyJob) -> None:
    """Names the manager's job in the metadata of a pod or a pod template."""
    metadata["labels"] = {**(metadata.get("labels") or {}), keys.MIRROR_OF: uid_of(job)}
    reference = {keys.MIRROR_OF: f"{job['kind']}/{name_of(job)}"}
    metadata["annotations"] = {**(metadata.get("annotations") or {}), **reference}


def mark_pods(creation: Creation[MutableAnyJob], proceed: Proceed[MutableAnyJob]) -> list[Step]:
    """A stage of sending a job."""
    dispatch, job_kind = creation.dispatch, kind_of_owner(creation.body)
    job = dispatch.job
    if job is None or job_kind is None:
        return proceed(creation)
    # A plain Pod is its own mirror, so its copy is always watched.
    if not job_kind.has_mirrors or wants_mirrors(creation.view.manager, job, dispatch.workload):
        for template in job_kind.editable_templates(creation.body).values():
            mark(template.setdefault("metadata", {}), job)
        job_kind.save_templates(creation.body)
    return proceed(creation)
