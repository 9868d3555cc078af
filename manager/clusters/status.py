"""The leader's controllers for the `Active` conditions of clusters and dispatch checks."""

from collections.abc import Callable
from functools import partial

from prometheus_client import Gauge

from dispatcher.api.kinds import ADMISSION_CHECK, MULTIKUEUE_CLUSTER, MULTIKUEUE_CONFIG
from dispatcher.api.store import ClusterView
from dispatcher.controller.declaration import (
    Controller,
    Watch,
    WorkerHealth,
    own_name,
)
from dispatcher.kube.client import forget_metrics
from dispatcher.multicluster.clusters.checks import decide_check, decide_cluster
from dispatcher.multicluster.clusters.health import Health


def worker_status_controller(
    view: ClusterView, health_of: Callable[[str], Health]
) -> Controller[str]:
    """Writes each MultiKueueCluster's `Active` condition."""
    return Controller(
        "worker status",
        lambda name, now: decide_cluster(view, name, health_of(name), now),
        [Watch(MULTIKUEUE_CLUSTER, own_name), WorkerHealth(lambda name: [name])],
    )


def check_status_controller(view: ClusterView) -> Controller[str]:
    """Writes the `Active` condition of each AdmissionCheck that dispatches to workers."""

    def all_checks(*_: object) -> list[str]:
        return [check.key[1] for check in view.store(ADMISSION_CHECK)]

    kinds = (ADMISSION_CHECK, MULTIKUEUE_CONFIG, MULTIKUEUE_CLUSTER)
    watches = [Watch(kind, all_checks) for kind in kinds]
    return Controller("dispatch check status", partial(decide_check, view), watches)


_HEALTHY = Gauge("kfleet_worker_healthy", "1 while the worker can be used.", ["cluster"])
_SINCE = Gauge(
    "kfleet_worker_state_since_seconds",
    "When the worker last became healthy, lost or connecting, in Unix time.",
    ["cluster"],
)


def observe(name: str, health: Health) -> None:
    """Sets a worker's health gauges."""
    _HEALTHY.labels(name).set(health.state == "healthy")
    _SINCE.labels(name).set(health.since)


def forget(name: str) -> None:
    """Removes the metrics of a worker that has left the fleet."""
    for gauge in (_HEALTHY, _SINCE):
        # prometheus-client 0.21 raises on removing a series that does not exist.
        gauge.labels(name)
        gauge.remove(name)
    forget_metrics(name)
