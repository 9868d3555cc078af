"""Converts Nodes and Pods for topology assignment."""

from dispatcher.api import keys, types
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.quantity import MAX_AMOUNT, parse_amount, to_amount
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import (
    annotations_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    status_of,
)
from dispatcher.scheduler.model import PODS, Key
from dispatcher.scheduler.objects.read.pod_requests import pod_requests
from dispatcher.scheduler.topology.model import Node, Pod
from dispatcher.scheduler.topology.requests import as_requests


def read_node(node: types.Node) -> Node:
    spec = node.get("spec") or {}
    allocatable = status_of(node).get("allocatable") or {}
    taints = spec.get("taints") or ()
    return Node(
        name_of(node),
        labels_of(node),
        {PODS: MAX_AMOUNT} | {name: parse_amount(name, n) for name, n in allocatable.items()},
        tuple(taint for taint in taints if taint.get("effect") in ("NoSchedule", "NoExecute")),
        cordoned=bool(spec.get("unschedulable")) or is_deleting(node),
        unready_since=_unready_since(node),
    )


def read_pod(pod: types.Pod) -> Pod | None:
    """Returns None for a pod that neither uses a node nor waits for an assigned topology slot."""
    node, workload = pod["spec"].get("nodeName", ""), workload_of(pod)
    if has_ended(pod) or not (node or (workload and not is_deleting(pod))):
        return None
    requests = pod_requests(pod["spec"]) if node else {}
    return Pod(
        node,
        as_requests({name: to_amount(name, value) for name, value in requests.items()}),
        workload,
        labels_of(pod).get(keys.POD_SET, "") if workload else "",
        is_deleting(pod),
    )


def workload_of(pod: types.Pod) -> Key | None:
    """Returns the Workload whose topology assignment the pod belongs to, if any."""
    name = annotations_of(pod).get(keys.POD_WORKLOAD)
    return Key(key_of(pod)[0], name) if name else None


def has_ended(pod: types.Pod) -> bool:
    return status_of(pod).get("phase") in ("Succeeded", "Failed")


def _unready_since(node: types.Node) -> float | None:
    ready = find_condition(node, "Ready") or {}
    if ready.get("status") == "True":
        return None
    return parse_time(ready.get("lastTransitionTime") or node["metadata"]["creationTimestamp"])
