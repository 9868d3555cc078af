"""Watches the pods that fail or may be disrupted, and runs `lifecycle.disruptions` on them.

The API server filters both watches, so a pod that succeeds and has no `kfleet.io/on-disruption`
label is never sent to this process.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from dispatcher.api import keys
from dispatcher.api.actions import Action
from dispatcher.api.kinds import POD, WORKLOAD
from dispatcher.api.objects import key_of, uid_of
from dispatcher.api.store import Store, Stored
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.informer import Informer
from dispatcher.controller.runner import Controller
from dispatcher.jobframework.pods.disruptions import (
    TRACKING_FINALIZER,
    RemoveTrackingFinalizer,
    decide_disruption,
    deletion_to_record,
    is_uncounted_disruption,
    record_deletion,
)
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from dispatcher.queueing.job_controller import enabled_job_kinds
from dispatcher.server.process import Process

_Step: TypeAlias = Action | RemoveTrackingFinalizer
_Decide: TypeAlias = Callable[[float], Sequence[_Step]]


def setup(process: Process) -> None:
    cluster, view = process.cluster, process.cluster.view
    cluster.watch(WORKLOAD)
    for job_kind in enabled_job_kinds(process):
        cluster.watch(job_kind.kind, optional=job_kind.has_crd)
    disruptions = _PodController("disrupted-pods", cluster, concurrency=8)
    # One at a time, as the pods of a job are recorded in one annotation.
    deletions = _PodController("deleted-pods", cluster, concurrency=1)

    def note_disruption(_: Stored | None, new: Stored | None) -> None:
        if new and b'"DisruptionTarget"' in new.raw and is_uncounted_disruption(pod := new.load()):
            decide = partial(decide_disruption, view, pod, admits=process.admission)
            disruptions.add(new.uid, decide)

    def note_deletion(old: Stored | None, new: Stored | None) -> None:
        if new and b'"deletionTimestamp"' not in new.raw:
            return
        before, after = (stored.load() if stored else None for stored in (old, new))
        if (deleted := deletion_to_record(before, after)) and (pod := after or before):
            deletions.add(uid_of(pod), lambda _: record_deletion(view, pod, deleted))

    labels = f"{keys.ON_DISRUPTION} in ({keys.RESTART_POD},{keys.RESTART_JOB})"
    labelled = Informer(cluster.client, POD, Store(), labels=labels)
    labelled.on_change(note_disruption)
    labelled.on_change(note_deletion)
    failed = Informer(cluster.client, POD, Store(), fields="status.phase=Failed")
    failed.on_change(note_deletion)
    process.when_leading("watch pods that restart", labelled.run)
    process.when_leading("watch failed pods", failed.run)
    for controller in (disruptions, deletions):
        process.when_leading(controller.name, controller.run)


class _PodController(Controller[str]):
    """Keeps a decision about a pod until it has been carried out, as the pod may be gone before."""

    def __init__(self, name: str, cluster: Cluster, *, concurrency: int) -> None:
        super().__init__(name, cluster, self._decide_pod, concurrency=concurrency)
        self._pending: dict[str, _Decide] = {}

    def add(self, uid: str, decide: _Decide) -> None:
        if self._pending.setdefault(uid, decide) is decide:
            self.enqueue(uid)

    def _decide_pod(self, uid: str, now: float) -> list[_Step | None]:
        """The final None says that every step before it has succeeded."""
        return [*self._pending[uid](now), None] if uid in self._pending else []

    async def perform(self, key: str, action: _Step | None) -> None:
        if action is None:
            del self._pending[key]
        elif isinstance(action, RemoveTrackingFinalizer):
            metadata = {"uid": key, "$deleteFromPrimitiveList/finalizers": [TRACKING_FINALIZER]}
            try:
                await self.cluster.client.request(
                    "PATCH",
                    path_of(POD, *key_of(action.pod)),
                    body={"metadata": metadata},
                    content_type="application/strategic-merge-patch+json",
                    resource=POD.plural,
                )
            except ApiError as error:
                if error.status != 404:
                    raise
        else:
            await super().perform(key, action)
