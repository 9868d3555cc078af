"""The controller of plain Pods and their PodJobs. `dispatcher.jobframework.plain_pods` decides."""

from collections.abc import Sequence
from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import event
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import POD_JOB, QUEUED_POD, WORKLOAD
from dispatcher.api.metadata.mirrors import worker_of
from dispatcher.api.objects import Key, is_deleting, key_of, status_of, uid_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import AnyJob, Object, Pod
from dispatcher.api.workloads import EVICTED, by_owner, owner_value
from dispatcher.controller.declaration import Controller, Watch, changed_key
from dispatcher.controller.executor import REFUSED, Confirm, Context, Executor, Operation
from dispatcher.integrations.pod_job import PodJob
from dispatcher.integrations.pods import is_live
from dispatcher.jobframework.plain_pods.grouping import (
    adopter_of,
    by_pod_job,
    decide_grouping,
    pod_job_name,
)
from dispatcher.jobframework.plain_pods.operating import (
    UNFINISHED,
    ConfirmPodGone,
    operate,
    terminate,
)
from dispatcher.jobframework.workload.ownership import is_remote
from dispatcher.kube.errors import ApiError

QUEUED = f"{keys.MANAGED}=true"
"""Selects the pods that the webhook has gated, and their copies on workers."""

_KIND = PodJob()
_GATHER_PODS = 0.02
_CANCELLED = "Its PodJob was deleted"


def plain_pods_controller(view: ClusterView) -> Controller[Key]:
    """A key is a PodJob's, whether or not that exists."""
    removed: dict[Key, dict[str, Pod]] = {}

    def pod_changed(old: Stored[Pod] | None, new: Stored[Pod] | None) -> list[Key]:
        pods = [stored.load() for stored in (old, new) if stored]
        jobs = [(key_of(pod)[0], pod_job_name(pod)) for pod in pods]
        if old and new is None and not is_live(pods[0]):
            removed.setdefault(jobs[0], {})[old.uid] = pods[0]
        return jobs

    def decide(key: Key, now: float) -> Sequence[Operation]:
        job = view.get(POD_JOB, *key)
        records = status_of(job).get("pods") or () if job else ()
        open_uids = {record["uid"] for record in records if record["phase"] in UNFINISHED}
        if unreported := {
            uid: pod for uid, pod in removed.pop(key, {}).items() if uid in open_uids
        }:
            removed[key] = unreported
        return _decide(view, key, job, unreported, now) if view.synced(POD_JOB) else []

    def all_keys(_: object) -> list[Key]:
        return [key for stored in view.store(QUEUED_POD) for key in pod_changed(None, stored)]

    return Controller(
        "plain-pods",
        decide,
        [
            Watch(QUEUED_POD, pod_changed, labels=QUEUED, delay=_GATHER_PODS),
            Watch(POD_JOB, changed_key, optional=True, on_state=all_keys),
        ],
        executor=partial(_PodExecutor, view),
    )


def _decide(
    view: ClusterView, key: Key, job: AnyJob | None, removed: dict[str, Pod], now: float
) -> Sequence[Operation]:
    pods = view.find(QUEUED_POD, by_pod_job, "/".join(key))
    uid = uid_of(job) if job else ""
    actions: list[Operation] = []
    for pod in pods:
        if adopter_of(pod) not in ("", uid) and (
            stop := terminate(pod, "Cancelled", _CANCELLED, now)
        ):
            actions += [
                Confirm(POD_JOB, key, partial(_is_not, adopter_of(pod)), "it exists"),
                *stop,
            ]
    members = [pod for pod in pods if job and adopter_of(pod) == uid]
    if job and _KIND.managed_by(job) is None:
        actions += [
            Confirm(QUEUED_POD, step.key, partial(_is_not, step.uid), "the pod exists")
            if isinstance(step, ConfirmPodGone)
            else step
            for step in operate(job, members, removed, _why_stopped(view, job), now)
        ]
    elif job and _KIND.outcome(job):
        # Those that were sent to a worker end as their copies do.
        for pod in members:
            if not worker_of(pod):
                actions += terminate(pod, "GroupEnded", "Its PodJob has ended", now)
    return actions or ([] if job and is_remote(job) else decide_grouping(job, pods))


def _why_stopped(view: ClusterView, job: AnyJob) -> str:
    if is_deleting(job):
        return _CANCELLED
    owned = view.find(WORKLOAD, by_owner, owner_value(POD_JOB.name, *key_of(job)))
    messages = ((find_condition(workload, EVICTED) or {}).get("message") for workload in owned)
    return next(filter(None, messages), "It lost its quota")


def _is_not(uid: str, obj: Object | None) -> bool:
    return obj is None or uid_of(obj) != uid


class _PodExecutor(Executor[Key]):
    """Tells the owner of the pods that still wait when their PodJob is refused."""

    def __init__(self, view: ClusterView, context: Context[Key]) -> None:
        super().__init__(context)
        self._view = view

    def on_failure(self, key: Key, error: ApiError) -> None:
        super().on_failure(key, error)
        if error.status in REFUSED:
            for pod in self._view.find(QUEUED_POD, by_pod_job, "/".join(key)):
                if not pod["spec"].get("nodeName"):
                    refusal = event(QUEUED_POD, pod, "WriteRefused", error.message, warning=True)
                    self.cluster.record(refusal)
