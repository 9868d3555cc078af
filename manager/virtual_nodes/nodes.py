"""Keeps a virtual Node for each worker, which points at the leader's kubelet endpoint."""

from collections.abc import Sequence
from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, Patch, RequeueAfter, delete, update
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import CLUSTER_ROLE, MULTIKUEUE_CLUSTER
from dispatcher.api.metadata.mirrors import NODE_SUFFIX, node_name
from dispatcher.api.objects import Json, ReadOnlyJson, annotations_of, editable, labels_of, name_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import Node
from dispatcher.controller.declaration import Channel, Controller, Watch
from dispatcher.controller.executor import Get, Operation
from dispatcher.multicluster.mirrors.nodes import (
    ANNOTATIONS,
    LABELS,
    TAINT,
    build_node,
    node_status,
)
from dispatcher.server.rbac.virtual_nodes import NAME
from dispatcher.webhooks.endpoint import Address
from manager.virtual_nodes.caches import MIRROR, VIRTUAL_NODE, by_worker

HEARTBEAT_SECONDS = 15.0
"""The node controller waits 40 s or more for a heartbeat."""


class VirtualNodes:
    """A key is a worker's name."""

    def __init__(self, view: ClusterView) -> None:
        self._view = view
        self._kubelet: Address | None = None
        self._announced: Channel[str] = Channel()

    def announce(self, kubelet: Address) -> None:
        """Points every Node at this address, once it is served."""
        self._kubelet = kubelet
        for kind in (MULTIKUEUE_CLUSTER, VIRTUAL_NODE):
            for stored in self._view.store(kind):
                self._announced.send(stored.key[1].removesuffix(NODE_SUFFIX))

    def controller(self) -> Controller[str]:
        watches: list[Watch[str]] = [
            Watch(MULTIKUEUE_CLUSTER, _worker_named),
            Watch(VIRTUAL_NODE, _worker_named, labels=keys.VIRTUAL_NODE),
            Watch(MIRROR, labels=keys.MIRROR),
        ]
        return Controller("virtual-nodes", self._decide, [*watches, self._announced], concurrency=2)

    def _decide(self, worker: str, now: float) -> Sequence[Operation]:
        view, key = self._view, ("", node_name(worker))
        node = view.get(VIRTUAL_NODE, *key)
        is_registered = view.store(MULTIKUEUE_CLUSTER).get(("", worker)) is not None
        # Without their Node, finished mirrors would be collected before their jobs.
        if not (is_registered or (node and view.store(MIRROR).keys_in(by_worker, worker))):
            return [delete(VIRTUAL_NODE, node)] if node else []
        if self._kubelet is None:
            return []
        keep = partial(_keep, worker, self._kubelet, now)
        # A Node whose label was removed is not in the cache.
        return keep(node) if node else [Get(VIRTUAL_NODE, key, keep)]


def _keep(worker: str, kubelet: Address, now: float, node: Node | None) -> Sequence[Operation]:
    status = node_status(node, kubelet.host, kubelet.port, now)
    if node is None:
        return [Get(CLUSTER_ROLE, ("", NAME), partial(_create, worker, status))]
    edited = editable(node)
    edited["metadata"]["labels"] = {**labels_of(node), **LABELS}
    edited["metadata"]["annotations"] = {**annotations_of(node), **ANNOTATIONS}
    taints = edited.setdefault("spec", {}).setdefault("taints", [])
    if not any(taint["key"] == TAINT["key"] for taint in taints):
        taints.append({"key": TAINT["key"], "value": TAINT["value"], "effect": TAINT["effect"]})
    if repair := update(VIRTUAL_NODE, node, edited):
        return repair
    if (left := _until_heartbeat(node, status, now)) > 0:
        return [RequeueAfter(left)]
    heartbeat = Patch(VIRTUAL_NODE, "", name_of(node), {"status": status}, "status")
    return [heartbeat, RequeueAfter(HEARTBEAT_SECONDS)]


def _until_heartbeat(node: Node, wanted: Json, now: float) -> float:
    present: ReadOnlyJson = node.get("status") or {}
    ready: ReadOnlyJson = find_condition(node, "Ready") or {}
    is_right = all(
        present.get(field) == wanted[field] for field in ("addresses", "daemonEndpoints")
    )
    if not (is_right and ready.get("status") == "True" and ready.get("lastHeartbeatTime")):
        return 0.0
    age = now - parse_time(ready["lastHeartbeatTime"])
    return HEARTBEAT_SECONDS - age if age >= 0 else 0.0


def _create(worker: str, status: Json, role: Json | None) -> list[Action]:
    """The role owns the Nodes, so they go with an uninstall or when the feature is turned off."""
    owner = {"apiVersion": CLUSTER_ROLE.api_version, "kind": CLUSTER_ROLE.name, "name": NAME}
    owners = [{**owner, "uid": role["metadata"]["uid"]}] if role else []
    return [Create(VIRTUAL_NODE, build_node(worker, owners, status))]


def _worker_named(old: Stored | None, new: Stored | None) -> list[str]:
    return [stored.key[1].removesuffix(NODE_SUFFIX) for stored in (new or old,) if stored]
