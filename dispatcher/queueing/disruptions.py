"""Watches the pods that fail or may be disrupted, and decides by `jobframework.pods.disruptions`.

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
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.declaration import (
    Controller,
    Watch,
)
from dispatcher.controller.executor import (
    Context,
    Executor,
    Operation,
)
from dispatcher.integrations.deadlines import REQUEUE_EXIT_CODE
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.pods.disruptions import (
    TRACKING_FINALIZER,
    RemoveTrackingFinalizer,
    decide_disruption,
    deletion_to_record,
    is_uncounted_disruption,
    record_deletion,
)
from dispatcher.jobframework.pods.requeues import asks_for_requeue, decide_requeue
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError

_REQUEUE_CODE = b'"exitCode":%d' % REQUEUE_EXIT_CODE

_Step: TypeAlias = Action | RemoveTrackingFinalizer
_Decide: TypeAlias = Callable[[float], Sequence[_Step]]
_Pending: TypeAlias = dict[str, _Decide]
"""The decisions still to carry out, by pod UID. Each holds its pod, which may be gone by then."""


class _Done:
    """The last action for a pod. It drops the pending decision."""


def disruption_controllers(
    view: ClusterView, job_kinds: Sequence[JobKind], *, admits: bool
) -> list[Controller[str]]:
    """A key is a pod's UID. `admits` is false when a stock Kueue admits this cluster's jobs."""
    disruptions: _Pending = {}
    deletions: _Pending = {}

    def pod_disrupted(_: Stored | None, new: Stored | None) -> list[str]:
        if new and b'"DisruptionTarget"' in new.raw and is_uncounted_disruption(pod := new.load()):
            return _add(disruptions, new.uid, partial(decide_disruption, view, pod, admits=admits))
        if admits and new and _REQUEUE_CODE in new.raw and asks_for_requeue(pod := new.load()):
            return _add(disruptions, new.uid, partial(decide_requeue, view, pod))
        return []

    def pod_deleted(old: Stored | None, new: Stored | None) -> list[str]:
        if new and b'"deletionTimestamp"' not in new.raw:
            return []
        before, after = (stored.load() if stored else None for stored in (old, new))
        if (deleted := deletion_to_record(before, after)) and (pod := after or before):
            return _add(deletions, uid_of(pod), lambda _: record_deletion(view, pod, deleted))
        return []

    restarting = f"{keys.ON_DISRUPTION} in ({keys.RESTART_POD},{keys.RESTART_JOB})"
    owners: list[Watch[str]] = [
        Watch(WORKLOAD),
        *(Watch(job_kind.kind, optional=job_kind.has_crd) for job_kind in job_kinds),
    ]
    return [
        Controller(
            "disrupted-pods",
            partial(_decide, disruptions),
            [Watch(POD, pod_disrupted, labels=restarting, separate=True), *owners],
            executor=partial(_PodExecutor, disruptions),
        ),
        Controller(
            "deleted-pods",
            partial(_decide, deletions),
            [
                Watch(POD, pod_deleted, labels=restarting, separate=True),
                Watch(POD, pod_deleted, fields="status.phase=Failed", separate=True),
                *owners,
            ],
            executor=partial(_PodExecutor, deletions),
            # One at a time, as the pods of a job are recorded in one annotation.
            concurrency=1,
        ),
    ]


def _add(pending: _Pending, uid: str, decide: _Decide) -> list[str]:
    return [uid] if pending.setdefault(uid, decide) is decide else []


def _decide(pending: _Pending, uid: str, now: float) -> list[_Step | _Done]:
    return [*pending[uid](now), _Done()] if uid in pending else []


class _PodExecutor(Executor[str]):
    def __init__(self, pending: _Pending, context: Context[str]) -> None:
        super().__init__(context)
        self._pending = pending

    async def perform(self, key: str, action: Operation | RemoveTrackingFinalizer | _Done) -> None:
        if isinstance(action, _Done):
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
