"""The server's side of keeping the values of `sbatch --export` in a Secret.

A team's member may create Secrets but not read them, and cannot see the manager's rights. So the
command asks, in a dry run, whether a Secret would reach the job. To resubmit a job it asks the
manager for a copy of that job's Secret.
"""

from dataclasses import dataclass
from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, update
from dispatcher.api.formats.names import is_object_name
from dispatcher.api.kinds import JOB, MULTIKUEUE_CLUSTER, OWN_ACCESS_REVIEW, SECRET
from dispatcher.api.metadata.exports import IN_PLACE, SENT, exports_name
from dispatcher.api.objects import Json, Key, annotations_of, clone, key_of, labels_of
from dispatcher.api.queues import cluster_queue_behind, dispatch_check_of
from dispatcher.api.reports.fleet_view import read_view
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.runner import Controller
from dispatcher.jobframework.edits import set_annotation
from dispatcher.jobframework.workload.ownership import queue_name
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.checks import config_name_of
from dispatcher.multicluster.clusters.members import members_of
from dispatcher.multicluster.propagation import resources
from dispatcher.queueing.job_controller import enabled_job_kinds
from dispatcher.server.process import Process
from dispatcher.webhooks.webhook import Review, Webhook

_COPY_REQUEST = keys.EXPORTS_FROM.encode()


def setup(process: Process) -> None:
    if not any(job_kind.kind is JOB for job_kind in enabled_job_kinds(process)):
        return
    if process.role == "manager":
        copies = _Copies(process.cluster)
        process.cluster.watch(JOB).on_change(copies.job_changed)
        process.when_leading(copies.name, copies.run)
    if process.role == "manager" or process.admission:
        process.add_webhook(
            Webhook(
                "secret-check",
                JOB,
                ("CREATE",),
                mutating=True,
                handle=partial(_answer_check, process),
                object_selector={"matchLabels": {keys.SECRET_CHECK: "true"}},
            )
        )


async def _answer_check(process: Process, review: Review) -> None:
    view, job = process.cluster.view, review.obj
    queue = cluster_queue_behind(view, review.namespace, queue_name(job))
    check = queue and process.role == "manager" and dispatch_check_of(view, queue)
    workers = members_of(view, config_name_of(check) or "") if check else []
    if not await _may_read_secrets(process.cluster, review.namespace):
        answer = "the manager may not read this namespace's Secrets" if check else IN_PLACE
    elif workers and not any(_takes_secrets(view, worker) for worker in workers):
        answer = "no worker of this queue may be sent a Secret"
    else:
        answer = SENT if process.role == "manager" else IN_PLACE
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
    job: Json


class _Copies(Controller[Key]):
    """Answers by removing the request, or by emptying it if there is nothing to copy."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__("exported values", cluster, self._decide_job, concurrency=2)

    def job_changed(self, _: Stored | None, new: Stored | None) -> None:
        if new and _COPY_REQUEST in new.raw:
            self.enqueue(new.key)

    def _decide_job(self, key: Key, _now: float) -> list[_Copy]:
        job = self.cluster.view.get(JOB, *key)
        return [_Copy(job)] if job and annotations_of(job).get(keys.EXPORTS_FROM) else []

    async def perform(self, key: Key, action: Action | _Copy) -> None:
        assert isinstance(action, _Copy)
        job, answered = action.job, clone(action.job)
        source = await self._source(job)
        if source:
            metadata = {
                "namespace": key[0],
                "name": exports_name(key[1]),
                "labels": {keys.TRAVEL: "true"},
                "ownerReferences": resources.owned_by(JOB, job),
            }
            header = {"apiVersion": SECRET.api_version, "kind": SECRET.name, "metadata": metadata}
            copy = header | {"immutable": True, "data": source.get("data") or {}}
            try:
                await super().perform(key, Create(SECRET, copy))
            except ApiError as error:
                if error.reason != "AlreadyExists":
                    raise
        set_annotation(answered, keys.EXPORTS_FROM, None if source else "")
        for write in update(JOB, job, answered):
            await super().perform(key, write)

    async def _source(self, job: Json) -> Json | None:
        """Only a Secret that may travel is copied, as the copy may."""
        namespace, name = key_of(job)[0], annotations_of(job)[keys.EXPORTS_FROM]
        if not await _may_read_secrets(self.cluster, namespace) or not is_object_name(name):
            return None
        source = await self.cluster.client.get(SECRET, namespace, name)
        return source if source and labels_of(source).get(keys.TRAVEL) == "true" else None
