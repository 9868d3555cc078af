"""The leader's controllers for the `Active` conditions of clusters and dispatch checks."""

from collections.abc import Callable

from prometheus_client import Gauge

from dispatcher.api.kinds import ADMISSION_CHECK, MULTIKUEUE_CLUSTER, MULTIKUEUE_CONFIG
from dispatcher.api.store import Stored
from dispatcher.controller.runner import Controller
from dispatcher.kube.client import forget_metrics
from dispatcher.multicluster.clusters.checks import decide_check, decide_cluster
from dispatcher.multicluster.clusters.health import Health
from dispatcher.server.process import Process


def report_status(process: Process, health_of: Callable[[str], Health]) -> Callable[[str], None]:
    """Returns what to call with a worker's name when its health changes."""
    cluster, view = process.cluster, process.cluster.view
    clusters = Controller[str](
        "worker status", cluster, lambda name, now: decide_cluster(view, name, health_of(name), now)
    )
    checks = Controller[str](
        "dispatch check status", cluster, lambda name, now: decide_check(view, name, now)
    )

    def enqueue_checks(_old: Stored | None, _new: Stored | None) -> None:
        for check in view.store(ADMISSION_CHECK):
            checks.enqueue(check.key[1])

    def enqueue_cluster(_old: Stored | None, new: Stored | None) -> None:
        if new:
            clusters.enqueue(new.key[1])

    cluster.watch(MULTIKUEUE_CLUSTER).on_change(enqueue_cluster)
    for kind in (ADMISSION_CHECK, MULTIKUEUE_CONFIG, MULTIKUEUE_CLUSTER):
        cluster.watch(kind).on_change(enqueue_checks)
    for controller in (clusters, checks):
        process.when_leading(controller.name, controller.run)
    return clusters.enqueue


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
