"""Publishes the fleet view: in each MultiKueueCluster's status, and as metrics.

A busy worker's figures change all the time, so they are read on a timer and never on a change.
"""

from prometheus_client import Gauge

from dispatcher.api.actions import Action, RequeueAfter
from dispatcher.api.kinds import MULTIKUEUE_CLUSTER
from dispatcher.api.objects import annotations_of
from dispatcher.api.reports.fleet_view import WorkerView
from dispatcher.api.store import Stored
from dispatcher.controller.declaration import Controller, Watch
from dispatcher.multicluster.cluster_status import cluster_status, publish
from dispatcher.server.process import Process
from manager.clusters.registry import Workers
from manager.dispatch.dispatcher import Dispatcher

_FLAVOR_RESOURCE = ["cluster", "flavor", "resource"]
_INFO = Gauge(
    "kfleet_worker_info",
    "Always 1; the labels describe the worker.",
    ["cluster", "kubernetes", "runs", "job_kinds", "state"],
)
_QUOTA = Gauge("kfleet_worker_quota", "Nominal quota of all the worker's queues.", _FLAVOR_RESOURCE)
_USAGE = Gauge(
    "kfleet_worker_usage", "Quota reserved in all the worker's queues.", _FLAVOR_RESOURCE
)
_JOBS = Gauge("kfleet_worker_jobs", "This manager's jobs that are placed there.", ["cluster"])

_Series = dict[tuple[Gauge, tuple[str, ...]], float]


class FleetView:
    def __init__(self, process: Process, workers: Workers, dispatch: Dispatcher) -> None:
        self._interval = process.configuration.kfleet.workers.view_interval
        self._workers = workers
        self._dispatch = dispatch
        self._exported: dict[str, _Series] = {}

    def controller(self) -> Controller[str]:
        """A key is a worker's name."""
        return Controller(
            "fleet view",
            self._decide,
            [Watch(MULTIKUEUE_CLUSTER, _annotations_changed), self._dispatch.worker_changes],
            on_stop=self._remove_metrics,
        )

    def _remove_metrics(self) -> None:
        for name in list(self._exported):
            self._export(name, {})

    def _decide(self, name: str, now: float) -> list[Action]:
        view = self._dispatch.current_view()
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


def _annotations_changed(old: Stored | None, new: Stored | None) -> list[str]:
    stored = new or old
    same = old and new and annotations_of(old.load()) == annotations_of(new.load())
    return [stored.key[1]] if stored and not same else []


def _series(name: str, found: WorkerView) -> _Series:
    info = (name, found.kubernetes, found.runs, ",".join(found.job_kinds), found.state)
    series: _Series = {(_INFO, info): 1, (_JOBS, (name,)): found.jobs}
    for flavor, shares in found.flavors.items():
        for resource, share in shares.items():
            unit = 1000 if resource == "cpu" else 1
            series[_QUOTA, (name, flavor, resource)] = share.quota / unit
            series[_USAGE, (name, flavor, resource)] = share.used / unit
    return series
