"""The fake cluster autoscaler: it answers a ProvisioningRequest with one new Node for each pod.

It does so whatever the request's class, and removes the Nodes when the request goes. It is idle
until the ProvisioningRequest CRD is installed.
"""

import asyncio
import math
from functools import partial

from dispatcher.api.actions import Action, Create, delete, update_status
from dispatcher.api.conditions import Condition, is_true, set_condition
from dispatcher.api.kinds import NODE, POD_TEMPLATE, PROVISIONING_REQUEST
from dispatcher.api.objects import (
    Json,
    Key,
    annotations_of,
    editable,
    labels_of,
    name_of,
    uid_of,
)
from dispatcher.api.store import Stored
from dispatcher.api.types import MutableProvisioningRequest, Node, PodTemplate, ProvisioningRequest
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.declaration import Controller
from dispatcher.controller.runner import Runner
from dispatcher.jobframework.provisioning.requests import template_names
from dispatcher.kube.client import Client
from dispatcher.scheduler.objects.read.pod_requests import pod_requests
from dispatcher.tasks import cancel
from kfleet.sandbox.manifests import BLOCK, RACK, build_node

POOL = "sandbox.kfleet.io/pool"
"""The label of one request's Nodes. The request's detail `pool` has its value."""
MAX_NODES = 100
_REQUEST = "sandbox.kfleet.io/request"


class Autoscaler:
    def __init__(self, client: Client) -> None:
        self.seen: list[ProvisioningRequest] = []
        """Every ProvisioningRequest that was made, as it was when first seen."""
        self._paused = False
        self._max_nodes = MAX_NODES
        self._cluster = Cluster(client)
        self._controller: Runner[Key] = Runner(
            Controller("autoscaler", self._decide), self._cluster
        )
        self._tasks: list[asyncio.Task[None]] = []

    def start(self) -> None:
        cluster = self._cluster
        cluster.watch(NODE, labels=POOL).on_change(self._node_changed)
        cluster.watch(POD_TEMPLATE).on_change(lambda old, new: self._reconsider())
        cluster.watch(PROVISIONING_REQUEST, optional=True).on_change(self._request_changed)
        self._tasks = [asyncio.create_task(part.run()) for part in (cluster, self._controller)]

    async def stop(self) -> None:
        await cancel(*self._tasks)

    def behave(self, *, paused: bool = False, max_nodes: int = MAX_NODES) -> None:
        """While paused it only accepts requests. One that would pass `max_nodes` fails."""
        self._paused, self._max_nodes = paused, max_nodes
        self._reconsider()

    def _reconsider(self) -> None:
        for stored in self._cluster.view.store(PROVISIONING_REQUEST):
            self._controller.enqueue(stored.key)

    def _request_changed(self, old: Stored | None, new: Stored | None) -> None:
        if new and not old:
            self.seen.append(new.load())
        for stored in filter(None, (old, new)):
            self._controller.enqueue(stored.key)

    def _node_changed(self, old: Stored | None, new: Stored | None) -> None:
        if new and not old:
            namespace, _, name = _by_request(new.load())[0].partition("/")
            self._controller.enqueue((namespace, name))

    def _decide(self, key: Key, now: float) -> list[Action]:
        view = self._cluster.view
        request = view.get(PROVISIONING_REQUEST, *key)
        nodes = view.find(NODE, _by_request, "/".join(key))
        pool = _pool_of(request) if request else None
        if unused := [delete(NODE, node) for node in nodes if labels_of(node)[POOL] != pool]:
            return [*unused]
        if request is None or is_true(request, "Provisioned") or is_true(request, "Failed"):
            return []
        templates = [view.get(POD_TEMPLATE, key[0], name) for name in template_names(request)]
        if not all(templates):
            return []
        edited = editable(request)
        say = partial(_say, edited, now)
        say("Accepted", True, "the request is understood")
        count, creations = sum(pod_set["count"] for pod_set in request["spec"]["podSets"]), []
        if self._paused:
            say("Provisioned", False, f"waiting for {count} nodes")
        elif len(view.store(NODE)) - len(nodes) + count > self._max_nodes:
            say("Failed", True, f"{count} more nodes would pass the limit of {self._max_nodes}")
        else:
            made = set(map(name_of, nodes))
            wanted = _nodes_for(request, list(filter(None, templates)))
            creations = [
                Create(NODE, node) for node in wanted if node["metadata"]["name"] not in made
            ]
            say("Provisioned", True, f"added {count} nodes")
            edited["status"]["provisioningClassDetails"] = {"pool": _pool_of(request)}
        return [*creations, *update_status(PROVISIONING_REQUEST, request, edited)]


def _say(
    request: MutableProvisioningRequest, now: float, name: str, holds: bool, message: str
) -> None:
    set_condition(request, Condition(name, holds, name, message), now)


def _pool_of(request: ProvisioningRequest) -> str:
    return f"pool-{uid_of(request)[:8]}"


def _by_request(node: Node) -> tuple[str]:
    return (annotations_of(node).get(_REQUEST, ""),)


def _nodes_for(request: ProvisioningRequest, templates: list[PodTemplate]) -> list[Json]:
    """Builds one Node for each pod, just large enough and with its labels, in one new rack."""
    pool, metadata = _pool_of(request), request["metadata"]
    nodes: list[Json] = []
    for pod_set, template in zip(request["spec"]["podSets"], templates, strict=True):
        spec = template["template"]["spec"]
        labels = {BLOCK: pool, RACK: pool, **spec.get("nodeSelector", {}), POOL: pool}
        room = {name: math.ceil(amount) for name, amount in pod_requests(spec).items()}
        for _ in range(pod_set["count"]):
            node = build_node(f"{pool}-{len(nodes) + 1}", labels, room)
            node["metadata"]["annotations"] = {
                _REQUEST: f"{metadata['namespace']}/{metadata['name']}"
            }
            nodes.append(node)
    return nodes
