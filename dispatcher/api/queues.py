"""From a queue's name to its ClusterQueue and its admission checks."""

from dispatcher.api import keys
from dispatcher.api.kinds import ADMISSION_CHECK, CLUSTER_QUEUE, LOCAL_QUEUE, Kind
from dispatcher.api.objects import Json
from dispatcher.api.store import ClusterView


def cluster_queue_behind(view: ClusterView, namespace: str, queue_name: str) -> Json | None:
    """Shared between readers: never edit it."""
    local_queue = view.peek(LOCAL_QUEUE, namespace, queue_name)
    if local_queue is None:
        return None
    return view.peek(CLUSTER_QUEUE, "", local_queue.get("spec", {}).get("clusterQueue", ""))


def check_rules(cluster_queue: Json) -> list[Json]:
    """Each rule has a check's `name`, and `onFlavors` if it is for some flavors only."""
    strategy = cluster_queue.get("spec", {}).get("admissionChecksStrategy") or {}
    return strategy.get("admissionChecks") or []


def is_dispatch_check(check: Json | None) -> bool:
    # Kueue's own CRD allows a check with no spec.
    spec = (check or {}).get("spec") or {}
    return spec.get("controllerName") == keys.DISPATCH_CONTROLLER


def parameters_name(check: Json, kind: Kind) -> str | None:
    """The object that a check's parameters name, provided that it is of this kind."""
    parameters = (check.get("spec") or {}).get("parameters") or {}
    named = (parameters.get("apiGroup"), parameters.get("kind"))
    return parameters.get("name") if named == (kind.group, kind.name) else None


def dispatch_check_of(view: ClusterView, cluster_queue: Json) -> Json | None:
    """The AdmissionCheck that makes this queue send its jobs to workers. Never edit it."""
    for rule in check_rules(cluster_queue):
        check = view.peek(ADMISSION_CHECK, "", rule["name"])
        if is_dispatch_check(check):
            return check
    return None
