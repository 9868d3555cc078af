"""Builders of the objects that the demo, the tests and the benchmarks submit."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from dispatcher.api.keys import QUEUE_NAME
from dispatcher.api.kinds import CLUSTER_QUEUE, JOB, Kind
from dispatcher.api.objects import Json
from kfleet.sandbox import pod_script

Resources: TypeAlias = Mapping[str, str | int] | str | int
"""Amounts by resource name. An amount alone is CPU."""

DEFAULT_FLAVOR = "default-flavor"
GPU = "nvidia.com/gpu"


def amounts(resources: Resources) -> dict[str, str]:
    named = resources if isinstance(resources, Mapping) else {"cpu": resources}
    return {name: str(amount) for name, amount in named.items()}


def build(kind: Kind, name: str, namespace: str = "", **fields: Any) -> Json:
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, **fields}


def resource_groups(quota: Resources, flavor: str = DEFAULT_FLAVOR) -> list[Json]:
    named = amounts(quota)
    resources = [{"name": name, "nominalQuota": amount} for name, amount in named.items()]
    flavors = [{"name": flavor, "resources": resources}]
    return [{"coveredResources": list(named), "flavors": flavors}]


def build_cluster_queue(name: str, quota: Resources, **spec: Any) -> Json:
    defaults = {"namespaceSelector": {}, "resourceGroups": resource_groups(quota)}
    return build(CLUSTER_QUEUE, name, spec=defaults | spec)


def build_job(
    namespace: str,
    name: str,
    queue: str = "",
    *,
    requests: Resources = 1,
    pods: int = 1,
    seconds: float | str | None = None,
    exit_code: int | str | None = None,
    stop_seconds: float | str | None = None,
    ready_seconds: float | str | None = None,
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
    **spec: Any,
) -> Json:
    """A Job whose pods all run at once and are not retried. Further keywords go in its spec."""
    script = {
        pod_script.RUN_SECONDS: seconds,
        pod_script.EXIT_CODE: exit_code,
        pod_script.STOP_SECONDS: stop_seconds,
        pod_script.READY_SECONDS: ready_seconds,
    }
    played = {key: str(value) for key, value in script.items() if value is not None}
    resources = {"requests": amounts(requests)}
    # Kubernetes insists on a limit for an extended resource.
    if limits := {key: value for key, value in amounts(requests).items() if "/" in key}:
        resources["limits"] = limits
    container = {"name": "main", "image": "busybox", "resources": resources}
    template = {
        "metadata": {"annotations": played},
        "spec": {"restartPolicy": "Never", "containers": [container]},
    }
    defaults = {"parallelism": pods, "completions": pods, "template": template}
    if "backoffLimitPerIndex" not in spec:
        defaults["backoffLimit"] = 0
    job = build(JOB, name, namespace, spec=defaults | spec)
    job["metadata"]["labels"] = ({QUEUE_NAME: queue} if queue else {}) | dict(labels or {})
    job["metadata"]["annotations"] = dict(annotations or {})
    return job
