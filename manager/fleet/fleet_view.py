"""Publishes the fleet view: in each MultiKueueCluster's status, and as metrics.

A busy worker's figures change all the time, so they are read on a timer and never on a change.
"""

from collections.abc import Callable

from prometheus_client import Gauge

from dispatcher.api.actions import Action, RequeueAfter
from dispatcher.api.kinds import MULTIKUEUE_CLUSTER
from dispatcher.api.objects import annotations_of
from dispatcher.api.reports.fleet_view import WorkerView
from dispatcher.api.store import Stored
from dispatcher.controller.runner import Controller
from dispatcher.multicluster.cluster_status import cluster_status, publish
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.server.process import Process
from manager.clusters.registry import Workers

_CELL = ["cluster", "flavor", "resource"]
_INFO = Gauge(
    "kfleet_worker_info",
    "Always 1; the labels describe the worker.",
    ["cluster", "kubernetes", "runs", "job_kinds", "state"],
)
_QUOTA = Gauge("kfleet_worker_quota", "Nominal quota of all the worker's queues.", _CELL)
_USAGE = Gauge("kfleet_worker_usage", "Quota reserved in all the worker's queues.", _CELL)
_JOBS = Gauge("kfleet_worker_jobs", "This manager's jobs that are placed there.", ["cluster"])

_Series = dict[tuple[Gauge, tuple[str, ...]], float]


class FleetView:
    def __init__(
        self, process: Process, workers: Workers, view: Callable[[], DispatchView]
    ) -> None:
        self._interval = process.configuration.kfleet.workers.view_interval
        self._workers = workers
        self._view = view
        self._exported: dict[str, _Series] = {}
        self._controller = Controller[str]("fleet view", process.cluster, self._decide)
        process.cluster.watch(MULTIKUEUE_CLUSTER).on_change(self._cluster_changed)
        self.refresh = self._controller.enqueue

    async def run(self) -> None:
        try:
            await self._controller.run()
        finally:
            for name in list(self._exported):
                self._export(name, {})

    def _cluster_changed(self, old: Stored | None, new: Stored | None) -> None:
        same = old and new and annotations_of(old.load()) == annotations_of(new.load())
        if not same and (stored := new or old):
            self._controller.enqueue(stored.key[1])

    def _decide(self, name: str, now: float) -> list[Action]:
        view = self._view()
        cluster = view.manager.get(MULTIKUEUE_CLUSTER, "", name)
        if cluster is None:
            self._export(name, {})
            return []
        worker = self._workers.get(name)
        version = "{}.{}".format(*worker.version) if worker and worker.version else ""
        found = cluster_status(view, cluster, version, now)
        self._export(name, _series(name, found))
        return [RequeueAfter(self._interval), *publish(cluster, found, now)]

    def _export(self, name: str, series: _Series) -> None:
        for gauge, labels in self._exported.pop(name, {}).keys() - series.keys():
            gauge.remove(*labels)
        for (gauge, labels), value in series.items():
            gauge.labels(*labels).set(value)
        if series:
            self._exported[name] = series


def _series(name: str, found: WorkerView) -> _Series:
    info = (name, found.kubernetes, found.runs, ",".join(found.job_kinds), found.state)
    series: _Series = {(_INFO, info): 1, (_JOBS, (name,)): found.jobs}
    for flavor, shares in found.flavors.items():
        for resource, share in shares.items():
            unit = 1000 if resource == "cpu" else 1
            series[_QUOTA, (name, flavor, resource)] = share.quota / unit
            series[_USAGE, (name, flavor, resource)] = share.used / unit
    return series
