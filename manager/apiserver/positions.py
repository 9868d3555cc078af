"""Each waiting Workload's place in its ClusterQueue.

The leader asks its admission engine. A standby has none, and nor has a manager that leaves
admission to Kueue: they sort by priority and age, which is the order unless past usage counts.
"""

import time

from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, WORKLOAD
from dispatcher.api.objects import Json, Key, is_deleting, key_of, status_of
from dispatcher.api.reports.runs import POSITION
from dispatcher.api.store import ClusterView
from dispatcher.api.workloads import has_quota, is_active, is_finished
from dispatcher.server.process import Process

Lines = dict[str, list[Key]]

_REST_FACTOR = 10
"""An order is reused for so many times as long as it took, so that asking cannot hog the loop."""


class Positions:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._lines: Lines = {}
        self._stale_at = 0.0

    def of(self, namespace: str) -> list[Json]:
        """Of one namespace, or of all. They say how many are ahead, but not whose."""
        started = time.monotonic()
        if started >= self._stale_at:
            self._lines = self._order()
            self._stale_at = started + _REST_FACTOR * (time.monotonic() - started)
        return [
            {
                "apiVersion": POSITION.api_version,
                "kind": POSITION.name,
                "metadata": {"namespace": key[0], "name": key[1]},
                "clusterQueue": queue,
                "position": place,
                "total": len(line),
            }
            for queue, line in self._lines.items()
            for place, key in enumerate(line, 1)
            if namespace in ("", key[0])
        ]

    def _order(self) -> Lines:
        view, pending = self._process.cluster.view, self._process.pending
        if pending is None:
            return order_by_priority(view)
        return {each.key[1]: [*pending(each.key[1])] for each in view.store(CLUSTER_QUEUE)}


def order_by_priority(view: ClusterView) -> Lines:
    behind = {key_of(each): each["spec"].get("clusterQueue", "") for each in view.all(LOCAL_QUEUE)}
    ranked: list[tuple[int, str, Key, str]] = []
    for stored in view.store(WORKLOAD):
        workload = stored.load()
        spec = workload["spec"]
        queue = behind.get((stored.key[0], spec.get("queueName", "")))
        if queue and _waits(workload):
            created = workload["metadata"]["creationTimestamp"]
            ranked.append((-spec.get("priority", 0), created, stored.key, queue))
    lines: Lines = {}
    for *_, key, queue in sorted(ranked):
        lines.setdefault(queue, []).append(key)
    return lines


def _waits(workload: Json) -> bool:
    backs_off = (status_of(workload).get("requeueState") or {}).get("requeueAt")
    over = is_finished(workload) or is_deleting(workload)
    return is_active(workload) and not (has_quota(workload) or over or backs_off)
