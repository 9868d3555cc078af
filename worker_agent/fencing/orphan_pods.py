"""Deletes fenced pods that have outlived their job, which suspending the job cannot stop.

Pods are listed on demand, because an epoch ends too seldom to pay for a cache of every pod.
"""

from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import Action
from dispatcher.api.kinds import LEASE, POD, Kind
from dispatcher.api.types import Object
from dispatcher.controller.declaration import (
    Controller,
)
from dispatcher.controller.executor import Context, Executor, Operation
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.fencing.fence import lease_name
from dispatcher.multicluster.fencing.fence_agent import (
    by_fencing_manager,
    decide_orphan_pods,
    may_leave_orphan_pods,
)
from worker_agent.fencing.leases import Fence

_KEY = POD.plural


class _StopOrphanPods:
    """The action that lists the fenced pods, and deletes those whose epoch has ended."""


def orphan_pods_controller(fence: Fence) -> Controller[str]:
    def changed(kind: Kind, old: Object | None, new: Object | None) -> list[str]:
        return [_KEY] if may_leave_orphan_pods(fence.current_view(), kind, old, new) else []

    return Controller(
        "stray-pods",
        lambda _key, _now: [_StopOrphanPods()],
        fence.watch_fenced(changed),
        executor=partial(_OrphanPodExecutor, fence),
        on_start=lambda: [_KEY],
        concurrency=1,
    )


class _OrphanPodExecutor(Executor[str]):
    def __init__(self, fence: Fence, context: Context[str]) -> None:
        super().__init__(context)
        self._fence = fence

    async def perform(self, key: str, action: Operation | _StopOrphanPods) -> None:
        client, view = self.cluster.client, self._fence.current_view()
        pods = await client.list(POD, "", labels=keys.FENCE_EPOCH)
        stops: list[Action] = []
        for manager in sorted({manager for pod in pods for manager in by_fencing_manager(pod)}):
            lease = await client.get(LEASE, view.namespace, lease_name(manager))
            stops += decide_orphan_pods(view, manager, lease, pods)
        refused: ApiError | None = None
        for stop in stops:
            try:
                await super().perform(key, stop)
            except ApiError as error:
                # One pod that cannot be deleted must not keep the others running.
                refused = error
        if refused:
            raise refused
