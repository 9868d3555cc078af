"""Fences the pods that no job's suspension reaches."""

from typing import Any

from dispatcher.api import keys
from dispatcher.api.kinds import POD
from dispatcher.kube.cluster import Cluster
from dispatcher.kube.controller import Controller
from dispatcher.kube.errors import ApiError
from dispatcher.race.fence_agent import FenceView, decide_strays

_LIST = "list"


class StrayPods(Controller[str]):
    """Asks, as an epoch closes too seldom to pay for a cache of every pod."""

    def __init__(self, cluster: Cluster, view: FenceView) -> None:
        super().__init__("stray-pods", cluster, lambda *_: [_LIST], concurrency=1)
        self._view = view

    def look(self) -> None:
        self.enqueue(POD.plural)

    async def perform(self, key: str, action: Any) -> None:
        pods = await self.cluster.client.list(POD, "", labels=keys.FENCE_EPOCH)
        refused: ApiError | None = None
        for stop in decide_strays(self._view, pods):
            try:
                await super().perform(key, stop)
            except ApiError as error:
                # One pod that cannot be deleted must not shield the others.
                refused = error
        if refused:
            raise refused
