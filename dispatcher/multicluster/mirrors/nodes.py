"""Builds the virtual Node that stands for a worker.

It has room for no pod, so the scheduler binds nothing to it, not even a DaemonSet's pod that
tolerates its taint. Its labels keep load balancers, autoscalers and cloud controllers away.
"""

from ipaddress import ip_address

from dispatcher import __version__
from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.metadata.mirrors import node_name
from dispatcher.api.objects import Json
from dispatcher.api.types import Node

TAINT = {"key": keys.VIRTUAL_NODE, "value": "true", "effect": "NoSchedule"}
LABELS = {
    keys.VIRTUAL_NODE: "true",
    "type": "virtual-kubelet",
    "node-role.kubernetes.io/kfleet-worker": "",
    "node.kubernetes.io/exclude-from-external-load-balancers": "true",
    "node.kubernetes.io/exclude-disruption": "true",
    "kubernetes.azure.com/managed": "false",
}
ANNOTATIONS = {"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}

_NO_ROOM = {"cpu": "0", "memory": "0", "pods": "0"}
_NO_PRESSURE = ("MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable")


def build_node(worker: str, owners: list[Json], status: Json) -> Json:
    metadata = {
        "name": node_name(worker),
        "labels": LABELS,
        "annotations": ANNOTATIONS,
        "ownerReferences": owners,
    }
    return {"metadata": metadata, "spec": {"taints": [TAINT]}, "status": status}


def node_status(present: Node | None, host: str, port: int, now: float) -> Json:
    """It is Ready even while its worker is lost, as cloud controllers delete unready Nodes."""

    def condition(name: str, holds: bool) -> Json:
        before = find_condition(present or {}, name) or {}
        since = before.get("lastTransitionTime") if before.get("status") == str(holds) else None
        return {
            "type": name,
            "status": str(holds),
            "reason": "VirtualNode",
            "lastHeartbeatTime": format_time(now),
            "lastTransitionTime": since or format_time(now),
        }

    return {
        "capacity": _NO_ROOM,
        "allocatable": _NO_ROOM,
        "addresses": [{"type": "InternalIP" if _is_ip(host) else "InternalDNS", "address": host}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        "nodeInfo": {"containerRuntimeVersion": f"kfleet://{__version__}"},
        "conditions": [condition("Ready", True), *(condition(n, False) for n in _NO_PRESSURE)],
    }


def _is_ip(host: str) -> bool:
    try:
        return bool(ip_address(host))
    except ValueError:
        return False
