"""A manager and its workers, each started when it is first needed."""

import asyncio
import base64
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Self

import yaml

from dispatcher.api.conditions import is_true
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import MULTIKUEUE_CLUSTER, SECRET
from dispatcher.api.objects import Json
from dispatcher.integrations.registry import BUILT_IN_KINDS
from dispatcher.server.options import Role
from dispatcher.tasks import cancel
from kfleet.sandbox.cluster import SandboxCluster
from kfleet.sandbox.fake_kubelet.history import History
from kfleet.sandbox.manifests import build
from kfleet.sandbox.servers.link import Link
from kfleet.sandbox.servers.processes import KfleetProcess
from kfleet.sandbox.waiting import eventually, together

MANAGER = "manager"
WORKERS = ("on-prem", "cloud", "gpu")

SINGLE_REPLICA: Json = {
    "leaderElection": {"leaderElect": False},
    "integrations": {"frameworks": [job_kind.framework for job_kind in BUILT_IN_KINDS]},
}
"""As in the chart, every kind of job is on."""
VIRTUAL_NODES: Json = {"kfleet": {"virtualNodes": {"enabled": True}}}
KEEPING_NOTHING: Json = {**SINGLE_REPLICA, "kfleet": {"keepFinishedFor": "0s"}}
"""A manager that removes a finished job from its worker at once, as MultiKueue does."""


class Fleet:
    """The clusters of one sandbox. Leaving `async with` stops them all."""

    def __init__(
        self,
        folder: Path,
        programs: Path,
        manager_configuration: Json = SINGLE_REPLICA,
        agent_configuration: Json = SINGLE_REPLICA,
        *,
        worker_programs: Path | None = None,
    ) -> None:
        self.folder = folder
        self.programs = programs
        self.worker_programs = worker_programs or programs
        """The programs of every cluster but the manager, which may be of another version."""
        self.history = History()
        self.clusters: dict[str, SandboxCluster] = {}
        """Every cluster that has been asked for."""
        self._configurations = {"manager": manager_configuration, "agent": agent_configuration}
        self._starts: dict[str, asyncio.Task[None]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await cancel(*self._starts.values())
        await together(*(cluster.stop() for cluster in self.clusters.values()))

    @property
    def manager(self) -> SandboxCluster:
        return self.clusters[MANAGER]

    @property
    def archive(self) -> KfleetProcess:
        return self.manager.archive

    @property
    def workers(self) -> dict[str, SandboxCluster]:
        return {name: self.clusters[name] for name in WORKERS}

    @property
    def members(self) -> list[SandboxCluster]:
        return [self.manager, *self.workers.values()]

    async def start(self) -> None:
        """Starts all four clusters, and returns when the manager is connected to every worker."""
        await together(
            self._start_manager(),
            *(self.start_cluster(name, "agent") for name in WORKERS),
        )
        for name, worker in self.workers.items():
            await self.register(name, await worker.remote_kubeconfig())
        await self.wait_until_active(*WORKERS)

    async def start_cluster(
        self,
        name: str,
        role: Role | None = None,
        *,
        front_proxy: bool = True,
        programs: Path | None = None,
    ) -> SandboxCluster:
        """Starts a cluster unless it is running. Without a role, kfleet is not installed on it."""
        if name not in self.clusters:
            programs = programs or (self.programs if name == MANAGER else self.worker_programs)
            cluster = SandboxCluster(name, self.folder / name, programs, self.history)
            cluster.has_front_proxy = front_proxy
            self.clusters[name] = cluster
            self._starts[name] = asyncio.create_task(self._start(cluster, role))
        await asyncio.shield(self._starts[name])
        return self.clusters[name]

    async def create_namespace(self, name: str) -> None:
        await together(*(cluster.create_namespace(name) for cluster in self.members))

    def link(self, worker: str) -> Link:
        return self.clusters[worker].link

    async def register(
        self, name: str, kubeconfig: Json | bytes, manager: SandboxCluster | None = None
    ) -> None:
        """Makes or updates the worker's Secret and MultiKueueCluster, both of this name."""
        text = kubeconfig if isinstance(kubeconfig, bytes) else yaml.safe_dump(kubeconfig).encode()
        secret = build(SECRET, name, SYSTEM_NAMESPACE)
        secret["data"] = {"kubeconfig": base64.b64encode(text).decode()}
        await (manager or self.manager).client.apply(SECRET, secret)
        source = {"kubeConfig": {"locationType": "Secret", "location": name}}
        cluster = build(MULTIKUEUE_CLUSTER, name, spec={"clusterSource": source})
        await (manager or self.manager).client.apply(MULTIKUEUE_CLUSTER, cluster)

    async def unregister(self, name: str, manager: SandboxCluster | None = None) -> None:
        await (manager or self.manager).client.delete(MULTIKUEUE_CLUSTER, "", name)
        await (manager or self.manager).client.delete(SECRET, SYSTEM_NAMESPACE, name)

    async def wait_until_active(self, *workers: str, manager: SandboxCluster | None = None) -> None:
        for name in workers:
            await eventually(
                partial((manager or self.manager).client.get, MULTIKUEUE_CLUSTER, "", name),
                lambda cluster: cluster and is_true(cluster, "Active"),
                timeout=60,
                what=f"worker {name} to be Active",
            )

    async def _start_manager(self) -> None:
        manager = await self.start_cluster(MANAGER, "manager")
        if not hasattr(manager, "archive"):
            await manager.install_archive(self._configurations["manager"] | SINGLE_REPLICA)

    async def _start(self, cluster: SandboxCluster, role: Role | None) -> None:
        await cluster.start()
        if role:
            await cluster.install(role, self._configurations[role])
        else:
            await cluster.restart_controller_manager()


@asynccontextmanager
async def temporary_fleet(
    programs: Path,
    manager_configuration: Json = SINGLE_REPLICA,
    agent_configuration: Json = SINGLE_REPLICA,
) -> AsyncIterator[Fleet]:
    """A fleet that is yet to be started. Its folder is kept only after a failure, for the logs."""
    folder = Path(tempfile.mkdtemp(prefix="kfleet-"))
    failed = False
    try:
        async with Fleet(folder, programs, manager_configuration, agent_configuration) as fleet:
            yield fleet
    except Exception:
        failed = True
        print(f"The clusters' logs are in {folder}", file=sys.stderr)
        raise
    finally:
        if not failed:
            shutil.rmtree(folder, ignore_errors=True)
