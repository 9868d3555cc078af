"""The server's side of keeping the values of `sbatch --export` in a Secret.

A team's member may create Secrets but not read them, and cannot see the manager's rights. So the
command asks, in a dry run, whether a Secret would reach the job. To resubmit a job it asks the
manager for a copy of that job's Secret.
"""

from dataclasses import dataclass
from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import Create, update
from dispatcher.api.formats.names import is_object_name
from dispatcher.api.kinds import JOB, MULTIKUEUE_CLUSTER, OWN_ACCESS_REVIEW, SECRET
from dispatcher.api.metadata.exports import IN_PLACE, SENT, exports_name
from dispatcher.api.objects import Key, annotations_of, editable, key_of, labels_of
from dispatcher.api.queues import cluster_queue_behind, dispatch_check_of
from dispatcher.api.reports.fleet_view import read_view
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import Job, MutableJob, ObjectMeta, Secret
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.declaration import (
    Controller,
    Watch,
)
from dispatcher.controller.executor import (
    Executor,
    Operation,
)
from dispatcher.jobframework.edits import set_annotation
from dispatcher.jobframework.workload.ownership import queue_name
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.checks import config_name_of
from dispatcher.multicluster.clusters.members import members_of
from dispatcher.multicluster.propagation import resources
from dispatcher.webhooks.webhook import Review, Webhook

_COPY_REQUEST = keys.EXPORTS_FROM.encode()


def secret_check_webhook(cluster: Cluster, *, is_manager: bool) -> Webhook:
    """Answers, in an annotation of a dry run, whether a Secret would reach the job."""
    return Webhook(
        "secret-check",
        JOB,
        ("CREATE",),
        mutating=True,
        handle=partial(_answer_check, cluster, is_manager),
        object_selector={"matchLabels": {keys.SECRET_CHECK: "true"}},
    )


def exported_values_controller(view: ClusterView) -> Controller[Key]:
    """Copies an earlier job's Secret for a job whose annotation asks for it.

    It answers by removing the annotation, or by emptying it if there is nothing to copy.
    """

    def job_changed(_: Stored | None, new: Stored | None) -> list[Key]:
        return [new.key] if new and _COPY_REQUEST in new.raw else []

    def decide(key: Key, _now: float) -> list[_Copy]:
        job = view.get(JOB, *key)
        return [_Copy(job)] if job and annotations_of(job).get(keys.EXPORTS_FROM) else []

    watches = [Watch(JOB, job_changed)]
    return Controller("exported values", decide, watches, executor=_CopyExecutor, concurrency=2)


async def _answer_check(cluster: Cluster, is_manager: bool, review: Review[MutableJob]) -> None:
    view, job = cluster.view, review.obj
    queue = cluster_queue_behind(view, review.namespace, queue_name(job))
    check = dispatch_check_of(view, queue) if queue and is_manager else None
    workers = members_of(view, config_name_of(check) or "") if check else []
    if not await _may_read_secrets(cluster, review.namespace):
        answer = "the manager may not read this namespace's Secrets" if check else IN_PLACE
    elif workers and not any(_takes_secrets(view, worker) for worker in workers):
        answer = "no worker of this queue may be sent a Secret"
    else:
        answer = SENT if is_manager else IN_PLACE
    set_annotation(job, keys.SECRET_CHECK, answer)


def _takes_secrets(view: ClusterView, worker: str) -> bool:
    cluster = view.get(MULTIKUEUE_CLUSTER, "", worker)
    status = read_view(cluster) if cluster else None
    denied = status.missing_permissions if status else ()
    return resources.is_trusted(cluster) and not any(SECRET.plural in right for right in denied)


async def _may_read_secrets(cluster: Cluster, namespace: str) -> bool:
    attributes = {"resource": SECRET.plural, "verb": "get", "namespace": namespace}
    review = {"metadata": {}, "spec": {"resourceAttributes": attributes}}
    return bool((await cluster.client.create(OWN_ACCESS_REVIEW, review))["status"]["allowed"])


@dataclass(frozen=True, slots=True)
class _Copy:
    """The action that copies the Secret for this job, and answers its request."""

    job: Job


class _CopyExecutor(Executor[Key]):
    async def perform(self, key: Key, action: Operation | _Copy) -> None:
        assert isinstance(action, _Copy)
        job, answered = action.job, editable(action.job)
        source = await self._source(job)
        if source:
            metadata: ObjectMeta = {
                "namespace": key[0],
                "name": exports_name(key[1]),
                "labels": {keys.TRAVEL: "true"},
                "ownerReferences": resources.owned_by(JOB, job),
            }
            copy: Secret = {
                "apiVersion": SECRET.api_version,
                "kind": SECRET.name,
                "metadata": metadata,
                "immutable": True,
                "data": source.get("data") or {},
            }
            try:
                await super().perform(key, Create(SECRET, copy))
            except ApiError as error:
                if error.reason != "AlreadyExists":
                    raise
        set_annotation(answered, keys.EXPORTS_FROM, None if source else "")
        for write in update(JOB, job, answered):
            await super().perform(key, write)

    async def _source(self, job: Job) -> Secret | None:
        """Only a Secret labelled for propagation is copied, because the copy gets that label."""
        namespace, name = key_of(job)[0], annotations_of(job)[keys.EXPORTS_FROM]
        if not await _may_read_secrets(self.cluster, namespace) or not is_object_name(name):
            return None
        source = await self.cluster.client.get(SECRET, namespace, name)
        return source if source and labels_of(source).get(keys.TRAVEL) == "true" else None
