"""One cluster of the sandbox: a control plane, its kubelet, its link and its kfleet process."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

import yaml

from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import (
    CLUSTER_ROLE,
    NAMESPACE,
    NODE,
    ROLE,
    ROLE_BINDING,
    SERVICE_ACCOUNT,
    Kind,
)
from dispatcher.api.objects import Json
from dispatcher.kube.client import path_of
from dispatcher.kube.tokens import request_token
from dispatcher.server.options import Role
from dispatcher.server.rbac import plain_pods, remote_account, shipped_roles, virtual_nodes
from dispatcher.server.rbac.admission_policies import pod_policy
from dispatcher.server.rbac.roles import (
    REMOTE_ACCOUNT,
    Rule,
    account_objects,
    role_objects,
    subject_of,
)
from dispatcher.webhooks.configurations import CONFIGURATION_KINDS
from dispatcher.webhooks.endpoint import WEBHOOK_NAME
from kfleet.sandbox.autoscaler import Autoscaler
from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.fake_kubelet.history import History
from kfleet.sandbox.fake_kubelet.kubelet import Kubelet
from kfleet.sandbox.manifests import build
from kfleet.sandbox.servers.children import Child
from kfleet.sandbox.servers.control_plane import ControlPlane
from kfleet.sandbox.servers.link import Link
from kfleet.sandbox.servers.processes import KfleetProcess, merged

_TOKEN_SECONDS = 365 * 86400


class SandboxCluster(ControlPlane):
    """A control plane with a fake kubelet and autoscaler, on which kfleet can be installed."""

    kubelet: Kubelet
    autoscaler: Autoscaler
    process: KfleetProcess
    """The manager or the agent, from `install` on."""
    archive: KfleetProcess
    """From `install_archive` on."""

    def __init__(self, name: str, folder: Path, programs: Path, history: History) -> None:
        super().__init__(name, folder, programs)
        self.history = history
        self.link = Link(self.port.number)
        self.processes: list[KfleetProcess] = []
        """Every kfleet process that has been made here, ended ones included."""
        self._numbers = count(2)
        self._collects_workloads = False

    async def start(self) -> None:
        await super().start()
        await self.link.start()
        self.kubelet = Kubelet(self.name, self.client, self.history)
        await self.kubelet.start(self.certificate_file, self.key_file)
        self.autoscaler = Autoscaler(self.client)
        self.autoscaler.start()

    async def stop(self) -> None:
        for process in self.processes:
            await process.close()
        if hasattr(self, "autoscaler"):
            await self.autoscaler.stop()
        if hasattr(self, "kubelet"):
            await self.kubelet.stop()
        self.link.stop()
        await super().stop()

    async def install(self, role: Role, configuration: Json) -> None:
        self.process = await self._new_process(role, role, configuration)
        await self._start_process(self.process)

    async def install_archive(self, configuration: Json) -> None:
        """Starts the archive beside this cluster's manager, with its store in a folder."""
        self.archive = await self.new_archive("archive", configuration)
        await self.archive.start()

    async def new_archive(self, name: str, configuration: Json) -> KfleetProcess:
        """A replica of the archive, with a folder of that name. It is yet to be started."""
        folder = f"--folder={self.folder / name}"
        return await self._new_process(name, "archive", configuration, folder)

    @asynccontextmanager
    async def running(
        self, role: Role, configuration: Json | None = None, *flags: str
    ) -> AsyncIterator[KfleetProcess]:
        """Runs one more kfleet process during the block, which starts once it is ready."""
        name = f"{role}-{next(self._numbers)}"
        process = await self._new_process(name, role, configuration or {}, *flags)
        try:
            await self._start_process(process)
            yield process
        finally:
            await process.stop()
            await process.close()
            if not hasattr(self, "process") and not any(other.running for other in self.processes):
                # The webhooks fail closed, and nothing is left to answer them.
                for kind in CONFIGURATION_KINDS:
                    await self.client.delete(kind, "", WEBHOOK_NAME)

    @asynccontextmanager
    async def replica(self) -> AsyncIterator[KfleetProcess]:
        """Runs a second replica of `process` during the block."""
        first = self.process
        try:
            configuration = merged(first.configuration, first.changes)
            async with self.running(first.role, configuration) as second:
                yield second
        finally:
            # The webhooks may be registered at the address of the replica that has gone.
            await first.restart()

    async def create_namespace(self, name: str, labels: dict[str, str] | None = None) -> None:
        namespace = build(NAMESPACE, name)
        namespace["metadata"]["labels"] = labels or {}
        await self.client.apply(NAMESPACE, namespace)
        if any(process.role == "manager" for process in self.processes):
            binding = shipped_roles.secret_sender_binding(name, SYSTEM_NAMESPACE)
            await self.client.apply(ROLE_BINDING, binding)

    def write_kubeconfig(self, file: Path, token: str) -> Path:
        file.touch(0o600)
        file.write_text(yaml.safe_dump(self.build_kubeconfig(token=token)))
        return file

    async def create_token(self, account: str, rules: list[Rule]) -> str:
        """Creates a service account with exactly these rights, and returns its token."""
        if await self.client.get(NAMESPACE, "", SYSTEM_NAMESPACE) is None:
            await self.create_namespace(SYSTEM_NAMESPACE)
        for kind, body in account_objects(account, rules):
            await self.client.apply(kind, body)
        return await self.token_of(account)

    async def token_of(self, account: str, namespace: str = SYSTEM_NAMESPACE) -> str:
        return await request_token(self.client, namespace, account, _TOKEN_SECONDS)

    async def remote_kubeconfig(self, link: Link | None = None) -> Json:
        """The kubeconfig for a manager: it has the confined account, and goes through a link."""
        return self.build_kubeconfig(token=await self.remote_token(), port=(link or self.link).port)

    async def remote_token(self) -> str:
        """A token of the manager's account, which is confined as by `kfleet cluster add`."""
        token = await self.create_token(REMOTE_ACCOUNT, [])
        subjects = [subject_of(REMOTE_ACCOUNT, SYSTEM_NAMESPACE)]
        for part in (remote_account.restrictions, remote_account.grants):
            for kind, body in part(subjects, SYSTEM_NAMESPACE):
                await self.client.apply(kind, body)
        return token

    async def apply_file(self, file: Path, namespace: str = "") -> None:
        await self.kubectl("apply", "--validate=strict", f"--namespace={namespace}", "-f", file)

    async def delete_all(self, kind: Kind, namespace: str) -> None:
        options = {"propagationPolicy": "Background"}
        await self.client.request("DELETE", path_of(kind, namespace), body=options)

    async def _new_process(
        self, name: str, role: Role, configuration: Json, *flags: str
    ) -> KfleetProcess:
        kubeconfig = self.folder / f"{role}.kubeconfig"
        if not kubeconfig.exists():
            self.write_kubeconfig(kubeconfig, await self._create_account(role))
        self.processes.append(KfleetProcess(name, role, kubeconfig, configuration, *flags))
        return self.processes[-1]

    async def _create_account(self, role: Role) -> str:
        """Creates a process's account, with the chart's roles and those for running outside."""
        if role == "archive":
            rules = shipped_roles.process_rules(role)
            return await self.create_token(shipped_roles.ARCHIVE_ACCOUNT, rules)
        account = shipped_roles.ACCOUNTS[role]
        rules = shipped_roles.process_rules(role)
        rules += shipped_roles.rules_of(shipped_roles.OUTSIDE_A_CLUSTER)
        token = await self.create_token(account, rules)
        for kind, body in (*pod_policy(account, SYSTEM_NAMESPACE), *plain_pods.policies()):
            await self.client.apply(kind, body)
        if role == "manager":
            for name in shipped_roles.CLUSTER_ROLES:
                await self.client.apply(CLUSTER_ROLE, shipped_roles.cluster_role(name))
            await self._allow_virtual_nodes(account)
            reader = build(ROLE_BINDING, account, "kube-system")
            reader["roleRef"] = {"kind": ROLE.name, "name": shipped_roles.FRONT_PROXY_READER}
            reader["subjects"] = [
                {"kind": SERVICE_ACCOUNT.name, "name": account, "namespace": SYSTEM_NAMESPACE}
            ]
            await self.client.apply(ROLE_BINDING, reader)
            await self._grant_public_rights()
        return token

    async def _allow_virtual_nodes(self, account: str) -> None:
        """Grants what the chart does with `virtualNodes.enabled`, and lets the API server call."""
        system, manager = SYSTEM_NAMESPACE, [subject_of(account, SYSTEM_NAMESPACE)]
        api_server, calling = [{"kind": "User", "name": self.name}], [Rule(NODE, ("*",), "proxy")]
        for kind, body in (
            *virtual_nodes.policies(account, system),
            *role_objects(virtual_nodes.NAME, virtual_nodes.MANAGER_RULES, manager, system),
            *role_objects("kubelet-client", calling, api_server, system),
        ):
            await self.client.apply(kind, body)

    async def _grant_public_rights(self) -> None:
        """Lets every user read what the chart lets them read."""
        everyone = [{"kind": "Group", "name": "system:authenticated"}]
        for name, features in (
            ("kfleet-public", shipped_roles.EVERYONE),
            (shipped_roles.HISTORY_READER, shipped_roles.HISTORY_READER_FEATURES),
        ):
            rules = shipped_roles.rules_of(features)
            for kind, body in role_objects(name, rules, everyone, SYSTEM_NAMESPACE):
                await self.client.apply(kind, body)

    async def _start_process(self, process: KfleetProcess) -> None:
        await process.start()
        if not self._collects_workloads:
            await self.restart_controller_manager()
            self._collects_workloads = True


@asynccontextmanager
async def real_scheduler(cluster: SandboxCluster) -> AsyncIterator[Child]:
    """For the length of the block, a pod runs only once kube-scheduler has found it a Node."""
    scheduler = Child("kube-scheduler", cluster.folder)
    program = cluster.programs / scheduler.name
    if not shutil.which(program):
        raise SandboxError(f"{cluster.programs} has no {scheduler.name}.")
    command = [
        str(program),
        f"--kubeconfig={cluster.kubeconfig.name}",
        "--secure-port=0",
        "--leader-elect=false",
        "--profiling=false",
        "--kube-api-qps=1000",
        "--kube-api-burst=1000",
    ]
    cluster.kubelet.binds_pods = False
    try:
        await scheduler.spawn(command, {})
        yield scheduler
    finally:
        await scheduler.kill()
        cluster.kubelet.binds_pods = True
        cluster.kubelet.reconsider()
