"""Kueue's visibility API: the pending Workloads of a queue, in order. `kueuectl` reads it."""

import asyncio
from collections import Counter
from collections.abc import Mapping

from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, WORKLOAD
from dispatcher.api.objects import Json, Key
from dispatcher.api.reports.visibility import PENDING, VISIBLE_CLUSTER_QUEUE, VISIBLE_LOCAL_QUEUE
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Workload
from manager.apiserver.positions import Positions
from manager.apiserver.requests import not_found

DEFAULT_LIMIT = 1000
MAX_LIMIT = 100_000
SUMMARY = "PendingWorkloadsSummary"
DISCOVERY = {
    "kind": "APIResourceList",
    "apiVersion": "v1",
    "groupVersion": VISIBLE_CLUSTER_QUEUE.api_version,
    "resources": [
        {
            "name": name,
            "singularName": "",
            "namespaced": kind.namespaced,
            "kind": of,
            "verbs": verbs,
        }
        for kind in (VISIBLE_CLUSTER_QUEUE, VISIBLE_LOCAL_QUEUE)
        for name, of, verbs in (
            (kind.plural, kind.name, []),
            (f"{kind.plural}/{PENDING}", SUMMARY, ["get"]),
        )
    ],
}

_READS_PER_TURN = 200
_OWNER_FIELDS = ("apiVersion", "kind", "name", "uid")


class Visibility:
    def __init__(self, view: ClusterView, positions: Positions) -> None:
        self._view = view
        self._positions = positions

    async def of_cluster_queue(self, query: Mapping[str, str]) -> Json:
        if self._view.store(CLUSTER_QUEUE).get(("", query["name"])) is None:
            raise not_found(f'ClusterQueue "{query["name"]}" does not exist')
        return await self._summary(query["name"], None, query)

    async def of_local_queue(self, query: Mapping[str, str]) -> Json:
        key = query["namespace"], query["name"]
        queue = self._view.get(LOCAL_QUEUE, *key)
        if queue is None:
            raise not_found(f'LocalQueue "{key[1]}" does not exist in namespace "{key[0]}"')
        return await self._summary(queue["spec"].get("clusterQueue", ""), key, query)

    async def _summary(
        self, cluster_queue: str, only: Key | None, query: Mapping[str, str]
    ) -> Json:
        """Positions count from 0. `only` is the LocalQueue whose Workloads to show."""
        skipped = int(query.get("offset", 0))
        limit = min(int(query.get("limit", 0)) or DEFAULT_LIMIT, MAX_LIMIT)
        items: list[Json] = []
        seen: Counter[Key] = Counter()
        for position, key in enumerate(self._positions.in_order(cluster_queue)):
            if len(items) == limit:
                break
            if position % _READS_PER_TURN == _READS_PER_TURN - 1:
                await asyncio.sleep(0)
            is_wanted = only is None or key[0] == only[0]
            workload = self._view.get(WORKLOAD, *key) if is_wanted else None
            if workload is None:
                continue
            local_queue = key[0], workload["spec"].get("queueName", "")
            seen[local_queue] += 1
            if only in (None, local_queue) and (skipped := skipped - 1) < 0:
                items.append(_item(workload, position, seen[local_queue] - 1))
        header = {"apiVersion": VISIBLE_CLUSTER_QUEUE.api_version, "kind": SUMMARY}
        return {**header, "metadata": {}, "items": items}


def _item(workload: Workload, in_cluster_queue: int, in_local_queue: int) -> Json:
    metadata = workload["metadata"]
    owners = [
        {field: owner.get(field) for field in _OWNER_FIELDS}
        for owner in metadata.get("ownerReferences") or ()
    ]
    return {
        "metadata": {
            "name": metadata["name"],
            "namespace": metadata["namespace"],
            "creationTimestamp": metadata["creationTimestamp"],
            "ownerReferences": owners,
        },
        "priority": workload["spec"].get("priority", 0),
        "localQueueName": workload["spec"].get("queueName", ""),
        "positionInClusterQueue": in_cluster_queue,
        "positionInLocalQueue": in_local_queue,
    }
