"""From a queue's name to its ClusterQueue and its admission checks."""

from collections.abc import Sequence

from dispatcher.api import keys
from dispatcher.api.kinds import ADMISSION_CHECK, CLUSTER_QUEUE, LOCAL_QUEUE, Kind
from dispatcher.api.objects import labels_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import (
    AdmissionCheck,
    AdmissionCheckRule,
    ClusterQueue,
    HasMetadata,
    LocalQueue,
)


def cluster_queue_behind(view: ClusterView, namespace: str, queue_name: str) -> ClusterQueue | None:
    """Shared between readers: never edit it."""
    local_queue = view.peek(LOCAL_QUEUE, namespace, queue_name)
    if local_queue is None:
        return None
    return view.peek(CLUSTER_QUEUE, "", local_queue.get("spec", {}).get("clusterQueue", ""))


def by_cluster_queue(local_queue: LocalQueue) -> tuple[str]:
    """Indexes a LocalQueue by the name of its ClusterQueue."""
    return ((local_queue.get("spec") or {}).get("clusterQueue", ""),)


def check_rules(cluster_queue: ClusterQueue) -> Sequence[AdmissionCheckRule]:
    """Each rule has a check's `name`, and `onFlavors` if it is for some flavors only."""
    strategy = cluster_queue.get("spec", {}).get("admissionChecksStrategy") or {}
    return strategy.get("admissionChecks") or []


def is_dispatch_check(check: AdmissionCheck | None) -> bool:
    # Kueue's own CRD allows a check with no spec.
    spec = (check or {}).get("spec") or {}
    return spec.get("controllerName") == keys.DISPATCH_CONTROLLER


def parameters_name(check: AdmissionCheck, kind: Kind) -> str | None:
    """The object that a check's parameters name, provided that it is of this kind."""
    parameters = (check.get("spec") or {}).get("parameters") or {}
    named = (parameters.get("apiGroup"), parameters.get("kind"))
    return parameters.get("name") if named == (kind.group, kind.name) else None


def dispatch_check_of(view: ClusterView, cluster_queue: ClusterQueue) -> AdmissionCheck | None:
    """The AdmissionCheck that makes this queue send its jobs to workers. Never edit it."""
    for rule in check_rules(cluster_queue):
        check = view.peek(ADMISSION_CHECK, "", rule["name"])
        if is_dispatch_check(check):
            return check
    return None


def holds_remainder(cohort: HasMetadata) -> bool:
    """Whether the manager made this Cohort, for what the shares in its parent leave over."""
    return keys.REMAINDER in labels_of(cohort)
