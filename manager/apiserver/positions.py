"""Each waiting Workload's position in its ClusterQueue.

The leader asks its admission engine. A standby has none, and nor has a manager that leaves
admission to Kueue: they sort by priority and age, which is the order unless past usage counts.
"""

import time

from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, WORKLOAD
from dispatcher.api.objects import Json, Key, is_deleting, key_of, status_of
from dispatcher.api.reports.runs import POSITION
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Workload
from dispatcher.api.workloads import has_quota, is_active, is_finished
from dispatcher.server.process import Process

PendingByQueue = dict[str, list[Key]]

_REUSE_FACTOR = 10
"""An order is reused for this many times as long as it took to compute, to bound the CPU used."""


class Positions:
    """Answers how many Workloads wait ahead of each one, without naming them."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._pending: PendingByQueue = {}
        self._stale_at = 0.0

    def of(self, namespace: str) -> list[Json]:
        """The positions of one namespace's Workloads, or of all if `namespace` is empty."""
        self._refresh()
        return [
            {
                "apiVersion": POSITION.api_version,
                "kind": POSITION.name,
                "metadata": {"namespace": key[0], "name": key[1]},
                "clusterQueue": queue,
                "position": place,
                "total": len(keys),
            }
            for queue, keys in self._pending.items()
            for place, key in enumerate(keys, 1)
            if namespace in ("", key[0])
        ]

    def in_order(self, cluster_queue: str) -> list[Key]:
        """The waiting Workloads of one ClusterQueue. The list is never edited afterwards."""
        self._refresh()
        return self._pending.get(cluster_queue, [])

    def _refresh(self) -> None:
        started = time.monotonic()
        if started >= self._stale_at:
            self._pending = self._order()
            self._stale_at = started + _REUSE_FACTOR * (time.monotonic() - started)

    def _order(self) -> PendingByQueue:
        view, admitter = self._process.cluster.view, self._process.admitter
        if admitter is None:
            return order_by_priority(view)
        pending = admitter.engine.pending
        return {queue.key[1]: [*pending(queue.key[1])] for queue in view.store(CLUSTER_QUEUE)}


def order_by_priority(view: ClusterView) -> PendingByQueue:
    cluster_queues = {
        key_of(local): local["spec"].get("clusterQueue", "") for local in view.all(LOCAL_QUEUE)
    }
    ranked: list[tuple[int, str, Key, str]] = []
    for stored in view.store(WORKLOAD):
        workload = stored.load()
        spec = workload["spec"]
        queue = cluster_queues.get((stored.key[0], spec.get("queueName", "")))
        if queue and _waits(workload):
            created = workload["metadata"]["creationTimestamp"]
            ranked.append((-spec.get("priority", 0), created, stored.key, queue))
    pending: PendingByQueue = {}
    for *_, key, queue in sorted(ranked):
        pending.setdefault(queue, []).append(key)
    return pending


def _waits(workload: Workload) -> bool:
    backs_off = (status_of(workload).get("requeueState") or {}).get("requeueAt")
    over = is_finished(workload) or is_deleting(workload)
    return is_active(workload) and not (has_quota(workload) or over or backs_off)
