"""The guards that go before the life cycle's writes: reads from the API server that can stop them.

`guard_quota` keeps quota reserved until the pods that it pays for are gone. Pods are listed only
when quota is about to be released, which happens too seldom to pay for a cache of every pod.
`stale_cache_guards` prevents the writes that would be wrong if a cache were behind.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias, cast

from dispatcher.api.actions import Action, Create, Delete, Patch
from dispatcher.api.kinds import POD, WORKLOAD
from dispatcher.api.objects import Key, controller_of, is_deleting, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Object, Workload
from dispatcher.controller.executor import Confirm, Executor, Operation
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.pods.remaining import JobPods, pods_of
from dispatcher.jobframework.workload.ownership import (
    is_controlled_by,
    prebuilt_name,
    workload_name,
)
from dispatcher.kube.errors import ApiError

_TERMINATING = "PodsTerminating"
_RUNNING = "PodsRunning"
_CHECK_INTERVAL = 0.5


@dataclass(frozen=True, slots=True)
class ConfirmPodsGone:
    """A guard that holds once none of a job's pods is left."""

    pods: JobPods


@dataclass(frozen=True, slots=True)
class OnRetry:
    """A guard that is checked only after an earlier try has failed, so it usually costs nothing."""

    guard: Confirm


Guarded: TypeAlias = Operation | ConfirmPodsGone | OnRetry


def guard_quota(view: ClusterView, actions: Sequence[Action]) -> list[Guarded]:
    """Puts a `ConfirmPodsGone` before each write that releases a Workload's quota."""
    guarded: list[Guarded] = []
    for action in actions:
        if isinstance(action, Patch) and action.kind is WORKLOAD:
            pods = view.read(WORKLOAD, action.namespace, action.name, pods_of)
            if pods and pods.are_released_by(action):
                guarded.append(ConfirmPodsGone(pods))
        guarded.append(action)
    return guarded


class QuotaExecutor(Executor[Key]):
    """Performs this module's guards, and tries again for as long as pods remain."""

    async def perform(self, key: Key, action: Guarded) -> None:
        if isinstance(action, OnRetry):
            return await super().perform(key, action.guard) if self.queue.failures(key) else None
        if not isinstance(action, ConfirmPodsGone):
            return await super().perform(key, action)
        pods = action.pods
        selected = await self.cluster.client.list(POD, pods.namespace, labels=pods.selector)
        if remaining := pods.remaining(selected):
            reason = _TERMINATING if any(map(is_deleting, remaining)) else _RUNNING
            raise ApiError(409, reason, f"{len(remaining)} pods still use the quota")
        return None

    def on_failure(self, key: Key, error: ApiError) -> None:
        if error.reason == _TERMINATING:
            self.queue.add(key, _CHECK_INTERVAL)
        elif error.reason == _RUNNING:
            # Orphaned pods can run for days, so these checks back off.
            self.queue.retry(key)
        else:
            super().on_failure(key, error)


def stale_cache_guards(
    view: ClusterView, job_kind: JobKind, key: Key, actions: Sequence[Action]
) -> list[Guarded]:
    """Returns the guards for a job's actions. They check the decision's premises, so they go first.

    With them, no Workload is created or released, and no job is stopped, merely because a cache
    lacks an object.
    """
    guards: dict[str, Confirm] = {}
    for action in actions:
        guard = None
        if isinstance(action, Patch | Delete) and action.kind is WORKLOAD:
            guard = _confirm_owner_is_gone(view, job_kind, key, action.name)
        elif isinstance(action, Create) and action.kind is WORKLOAD:
            guard = _confirm_job_exists(job_kind, key, cast(Workload, action.body))
        elif isinstance(action, Patch) and not action.subresource:
            guard = _confirm_job_has_no_workload(view, job_kind, key)
        if guard:
            guards.setdefault(guard.otherwise, guard)
    return [*guards.values(), *_confirm_result(view, job_kind, key, actions)]


def _confirm_result(
    view: ClusterView, job_kind: JobKind, key: Key, actions: Sequence[Action]
) -> list[OnRetry]:
    """A write that failed may be retried after a restore of etcd, which has undone the result."""
    writes = any(isinstance(action, Patch) and action.kind is WORKLOAD for action in actions)
    cached = view.get(job_kind.kind, *key) if writes else None
    if cached is None or not job_kind.outcome(cached):
        return []

    def holds(job: AnyJob | None) -> bool:
        return job is None or uid_of(job) != uid_of(cached) or bool(job_kind.outcome(job))

    message = f"{job_kind.kind.name} {key[1]} has no result"
    return [OnRetry(Confirm(job_kind.kind, key, holds, message))]


def _confirm_job_exists(job_kind: JobKind, key: Key, workload: Workload) -> Confirm:
    """A job that has ended and been deleted must not run again from a stale cache."""

    def holds(job: AnyJob | None) -> bool:
        return job is not None and not is_deleting(job) and is_controlled_by(workload, job)

    return Confirm(job_kind.kind, key, holds, f"{job_kind.kind.name} {key[1]} has been deleted")


def _confirm_owner_is_gone(
    view: ClusterView, job_kind: JobKind, key: Key, workload_name: str
) -> Confirm | None:
    """A Workload must not be treated as an orphan when the cache has yet to see its job."""
    owner = view.read(WORKLOAD, key[0], workload_name, controller_of)
    cached = view.store(job_kind.kind).get(key)
    if owner is None or (cached is not None and cached.uid == owner["uid"]):
        return None
    message = f"the cache has not seen {job_kind.kind.name} {key[1]} of Workload {workload_name}"
    return Confirm(job_kind.kind, key, partial(_is_not, owner["uid"]), message)


def _confirm_job_has_no_workload(view: ClusterView, job_kind: JobKind, key: Key) -> Confirm | None:
    """A job that another replica has rightly started must not be stopped for having no Workload."""
    job = view.get(job_kind.kind, *key)
    if job is None or job_kind.is_suspended(job):
        return None
    name = prebuilt_name(job) or workload_name(job_kind, job)

    def is_not_its_own(workload: Workload | None) -> bool:
        return workload is None or not is_controlled_by(workload, job)

    if not is_not_its_own(view.get(WORKLOAD, key[0], name)):
        return None
    message = f"the cache has not seen Workload {name}"
    return Confirm(WORKLOAD, (key[0], name), is_not_its_own, message)


def _is_not(uid: str, obj: Object | None) -> bool:
    return obj is None or uid_of(obj) != uid
