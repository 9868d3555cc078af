"""Sets up the queues of one namespace across the sandbox's clusters."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from dispatcher.api.conditions import is_true
from dispatcher.api.keys import ALLOW_JOBS, DISPATCH_CONTROLLER
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    CLUSTER_QUEUE,
    LOCAL_QUEUE,
    MULTIKUEUE_CONFIG,
    NAMESPACE,
    NODE,
    RESOURCE_FLAVOR,
    TOPOLOGY,
    Kind,
)
from dispatcher.api.objects import Json
from kfleet.sandbox.cluster import SandboxCluster
from kfleet.sandbox.fleet import Fleet
from kfleet.sandbox.manifests import (
    DEFAULT_FLAVOR,
    LEVELS,
    Resources,
    amounts,
    build,
    build_cluster_queue,
    build_topology,
    build_topology_flavor,
    resource_groups,
)
from kfleet.sandbox.waiting import eventually, together

DEFAULT_QUEUE = "user-queue"

_AMPLE = "1E"
_T = TypeVar("_T")


class Queues:
    """Creates queues for one namespace, and deletes them again."""

    def __init__(self, fleet: Fleet, namespace: str) -> None:
        self.fleet = fleet
        self.namespace = namespace
        self._made: list[tuple[SandboxCluster, Kind, Json]] = []

    def full_name(self, name: str = DEFAULT_QUEUE) -> str:
        """The name of a LocalQueue's ClusterQueue, AdmissionCheck and MultiKueueConfig."""
        return f"{self.namespace}-{name}"

    async def apply(self, cluster: SandboxCluster, kind: Kind[_T], body: Json) -> _T:
        """Applies any object, and notes it for `delete`."""
        self._made.append((cluster, kind, body))
        return await cluster.client.apply(kind, body)

    async def local(
        self,
        cluster: SandboxCluster,
        quota: Resources = 100,
        *,
        name: str = DEFAULT_QUEUE,
        wait: bool = True,
        **spec: Any,
    ) -> str:
        """Creates a queue on one cluster, and returns its name. Keywords go in the ClusterQueue."""
        full_name = self.full_name(name)
        await cluster.client.apply(RESOURCE_FLAVOR, build(RESOURCE_FLAVOR, DEFAULT_FLAVOR))
        await self.apply(cluster, CLUSTER_QUEUE, build_cluster_queue(full_name, quota, **spec))
        queue = build(LOCAL_QUEUE, name, self.namespace, spec={"clusterQueue": full_name})
        await self.apply(cluster, LOCAL_QUEUE, queue)
        if wait:
            await eventually(
                partial(cluster.client.get, LOCAL_QUEUE, self.namespace, name),
                lambda stored: is_true(stored, "Active"),
                what=f"queue {name} to be Active on {cluster.name}",
            )
        return name

    async def dispatching(
        self,
        workers: Mapping[str, Resources | None],
        *,
        manager: Resources | None = None,
        name: str = DEFAULT_QUEUE,
        wait: bool = True,
        worker_spec: Json | None = None,
        **spec: Any,
    ) -> str:
        """Creates a queue that races `workers`, each with its quota, or no queue for None.

        Unless it is given, the manager's quota is ample. Keywords go in its ClusterQueue.
        """
        quotas = {worker: quota for worker, quota in workers.items() if quota is not None}
        if manager is None:
            names = ["cpu", *(resource for quota in quotas.values() for resource in amounts(quota))]
            manager = dict.fromkeys(names, _AMPLE) | {"cpu": "1P"}
        await self._add_dispatch_check(self.full_name(name), list(workers))
        spec.setdefault(
            "admissionChecksStrategy", {"admissionChecks": [{"name": self.full_name(name)}]}
        )
        await together(*(self._allow_jobs(self.fleet.clusters[worker]) for worker in quotas))
        on = partial(self.local, name=name, wait=wait)
        await together(
            on(self.fleet.manager, manager, **spec),
            *(
                on(self.fleet.clusters[worker], quota, **(worker_spec or {}))
                for worker, quota in quotas.items()
            ),
        )
        return name

    async def set_quota(
        self, cluster: SandboxCluster, quota: Resources, *, name: str = DEFAULT_QUEUE
    ) -> None:
        patch = {"spec": {"resourceGroups": resource_groups(quota)}}
        await cluster.client.patch(CLUSTER_QUEUE, "", self.full_name(name), patch)

    async def delete(self) -> None:
        while self._made:
            cluster, kind, body = self._made.pop()
            metadata = body["metadata"]
            await cluster.client.delete(kind, metadata.get("namespace", ""), metadata["name"])

    async def _allow_jobs(self, worker: SandboxCluster) -> None:
        """Labels the namespace. A LocalQueue alone is not enough for 30 s after a restart."""
        label = {"metadata": {"labels": {ALLOW_JOBS: "true"}}}
        await worker.client.patch(NAMESPACE, "", self.namespace, label)

    async def _add_dispatch_check(self, name: str, workers: list[str]) -> None:
        config = build(MULTIKUEUE_CONFIG, name, spec={"clusters": workers})
        await self.apply(self.fleet.manager, MULTIKUEUE_CONFIG, config)
        parameters = {"apiGroup": MULTIKUEUE_CONFIG.group, "kind": config["kind"], "name": name}
        spec = {"controllerName": DISPATCH_CONTROLLER, "parameters": parameters}
        check = build(ADMISSION_CHECK, name, spec=spec)
        await self.apply(self.fleet.manager, ADMISSION_CHECK, check)


async def add_node_group(
    queues: Queues,
    cluster: SandboxCluster,
    group: str,
    nodes: Sequence[Json],
    levels: tuple[str, ...] = LEVELS,
) -> None:
    """Creates the Nodes, and a Topology and a flavor named after their group."""
    await together(
        queues.apply(cluster, TOPOLOGY, build_topology(group, levels)),
        queues.apply(cluster, RESOURCE_FLAVOR, build_topology_flavor(group, group)),
        *(queues.apply(cluster, NODE, node) for node in nodes),
    )
