"""Each worker's health, for Prometheus."""

from prometheus_client import Gauge

from dispatcher.kube.client import forget_metrics
from dispatcher.multicluster.clusters.health import Health

_HEALTHY = Gauge("kfleet_worker_healthy", "1 while the worker can be used.", ["cluster"])
_SINCE = Gauge(
    "kfleet_worker_state_since_seconds",
    "When the worker last became healthy, lost or connecting, in Unix time.",
    ["cluster"],
)


def observe(name: str, health: Health) -> None:
    _HEALTHY.labels(name).set(health.state == "healthy")
    _SINCE.labels(name).set(health.since)


def forget(name: str) -> None:
    for gauge in (_HEALTHY, _SINCE):
        # Older clients refuse to remove a series that was never there.
        gauge.labels(name)
        gauge.remove(name)
    forget_metrics(name)
