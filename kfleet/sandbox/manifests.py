"""Builders of the objects that the demo, the tests and the benchmarks submit."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from dispatcher.api.keys import HOSTNAME, QUEUE_NAME
from dispatcher.api.kinds import CLUSTER_QUEUE, JOB, NODE, RESOURCE_FLAVOR, TOPOLOGY, Kind
from dispatcher.api.objects import Json
from kfleet.sandbox.fake_kubelet import pod_script
from kfleet.sandbox.servers.children import LOOPBACK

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
    script_annotations = {key: str(value) for key, value in script.items() if value is not None}
    resources = {"requests": amounts(requests)}
    # Kubernetes insists on a limit for an extended resource.
    if limits := {key: value for key, value in amounts(requests).items() if "/" in key}:
        resources["limits"] = limits
    container = {"name": "main", "image": "busybox", "resources": resources}
    template = {
        "metadata": {"annotations": script_annotations},
        "spec": {"restartPolicy": "Never", "containers": [container]},
    }
    defaults = {"parallelism": pods, "completions": pods, "template": template}
    if "backoffLimitPerIndex" not in spec:
        defaults["backoffLimit"] = 0
    job = build(JOB, name, namespace, spec=defaults | spec)
    job["metadata"]["labels"] = ({QUEUE_NAME: queue} if queue else {}) | dict(labels or {})
    job["metadata"]["annotations"] = dict(annotations or {})
    return job


BLOCK = "cloud.provider.com/topology-block"
RACK = "cloud.provider.com/topology-rack"
NODE_GROUP = "cloud.provider.com/node-group"
LEVELS = (BLOCK, RACK, HOSTNAME)

GPU_HOST: Resources = {"cpu": 8, "memory": "64Gi", GPU: 2}


def build_node(name: str, labels: Mapping[str, str], resources: Resources = GPU_HOST) -> Json:
    """A Node that is ready. The fake kubelet runs the pods of every Node."""
    capacity = {"pods": "110"} | amounts(resources)
    status = {
        "capacity": capacity,
        "allocatable": capacity,
        "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
        "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
    }
    node = build(NODE, name, status=status)
    node["metadata"]["labels"] = {HOSTNAME: name, **labels}
    return node


def build_racks(
    group: str, *, blocks: int = 1, racks: int = 2, hosts: int = 2, resources: Resources = GPU_HOST
) -> list[Json]:
    """Nodes named like `<group>-b1-r2-h1`, with `racks` in each block and `hosts` in each rack."""
    return [
        build_node(
            f"{group}-b{block}-r{rack}-h{host}",
            {NODE_GROUP: group, BLOCK: f"b{block}", RACK: f"b{block}-r{rack}"},
            resources,
        )
        for block in range(1, blocks + 1)
        for rack in range(1, racks + 1)
        for host in range(1, hosts + 1)
    ]


def build_topology(name: str, levels: tuple[str, ...] = LEVELS) -> Json:
    return build(TOPOLOGY, name, spec={"levels": [{"nodeLabel": level} for level in levels]})


def build_topology_flavor(group: str, topology: str) -> Json:
    """The flavor of a group's Nodes, which has the group's name."""
    spec = {"nodeLabels": {NODE_GROUP: group}, "topologyName": topology}
    return build(RESOURCE_FLAVOR, group, spec=spec)
