"""Fences the pods that no job's suspension reaches."""

from typing import Any

from dispatcher.api import keys
from dispatcher.api.actions import Action
from dispatcher.api.kinds import LEASE, POD
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.runner import Controller
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.fencing.fence import lease_name
from dispatcher.multicluster.fencing.fence_agent import (
    FenceView,
    by_fencing_manager,
    decide_orphan_pods,
)

_LIST = "list"


class StrayPods(Controller[str]):
    """Asks, as an epoch closes too seldom to pay for a cache of every pod."""

    def __init__(self, cluster: Cluster, view: FenceView) -> None:
        super().__init__("stray-pods", cluster, lambda *_: [_LIST], concurrency=1)
        self._view = view

    def look(self) -> None:
        self.enqueue(POD.plural)

    async def perform(self, key: str, action: Any) -> None:
        client = self.cluster.client
        pods = await client.list(POD, "", labels=keys.FENCE_EPOCH)
        stops: list[Action] = []
        for manager in sorted({manager for pod in pods for manager in by_fencing_manager(pod)}):
            lease = await client.get(LEASE, self._view.namespace, lease_name(manager))
            stops += decide_orphan_pods(self._view, manager, lease, pods)
        refused: ApiError | None = None
        for stop in stops:
            try:
                await super().perform(key, stop)
            except ApiError as error:
                # One pod that cannot be deleted must not shield the others.
                refused = error
        if refused:
            raise refused
