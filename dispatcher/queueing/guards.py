"""Keeps quota reserved until the pods that it pays for are gone.

Pods are listed when quota is about to be released. That happens too seldom to pay for a cache of
every pod.
"""

from collections.abc import Callable

from dispatcher.api.actions import Action, Patch
from dispatcher.api.kinds import POD, WORKLOAD
from dispatcher.api.objects import Json, Key, is_deleting, key_of
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.runner import Controller
from dispatcher.jobframework.pods.remaining import JobPods, pods_of
from dispatcher.kube.errors import ApiError
from dispatcher.scheduler.objects.admitter import Admitter

_TERMINATING = "PodsTerminating"
_RUNNING = "PodsRunning"
_CHECK_INTERVAL = 0.5


class QuotaGuard(Controller[Key]):
    """A controller that postpones any write that releases quota while its pods remain."""

    async def perform(self, key: Key, action: Action) -> None:
        if isinstance(action, Patch) and action.kind is WORKLOAD:
            workload = self.cluster.view.get(WORKLOAD, action.namespace, action.name)
            if workload and (pods := pods_of(workload)) and pods.are_released_by(action):
                await self._require_gone(pods)
        await super().perform(key, action)

    def write_failed(self, key: Key, action: Action, error: ApiError) -> None:
        if error.reason == _TERMINATING:
            self.enqueue(key, _CHECK_INTERVAL)
        elif error.reason == _RUNNING:
            # Orphaned pods can run for days, so these checks back off.
            self.queue.retry(key)
        else:
            super().write_failed(key, action, error)

    async def _require_gone(self, pods: JobPods) -> None:
        selected = await self.cluster.client.list(POD, pods.namespace, labels=pods.selector)
        if remaining := pods.remaining(selected):
            reason = _TERMINATING if any(map(is_deleting, remaining)) else _RUNNING
            raise ApiError(409, reason, f"{len(remaining)} pods still use the quota")


class RemovedWorkloads(QuotaGuard):
    """Has admission go on charging for a Workload that was removed before its pods.

    A remote Workload has no finalizer, which would cost every job a write. So the garbage collector
    removes it at once when someone deletes its job on the worker.
    """

    def __init__(self, cluster: Cluster, admitter: Admitter, wake: Callable[[], None]) -> None:
        super().__init__("removed-workloads", cluster, self._pods_to_await)
        self._admitter = admitter
        self._wake_admission = wake

    def removed(self, workload: Json) -> None:
        if pods_of(workload):
            self._admitter.keep_charging(workload)
            self.enqueue(key_of(workload))

    def _pods_to_await(self, key: Key, now: float) -> list[JobPods]:
        workload = self._admitter.removed.get(key)
        return [pods] if workload and (pods := pods_of(workload)) else []

    async def perform(self, key: Key, action: Action | JobPods) -> None:
        assert isinstance(action, JobPods)
        await self._require_gone(action)
        self._admitter.stop_charging(key)
        self._wake_admission()
