"""Installs, upgrades and removes kfleet on the nodes, by the commands that the manual shows."""

import asyncio
import os
import re
from contextlib import asynccontextmanager, suppress

from dispatcher.api import kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.objects import name_of
from dispatcher.api.reports.archive import UPLOAD
from dispatcher.api.reports.runs import RUN
from dispatcher.kube.client import ApiError, path_of
from kfleet.sandbox.waiting import eventually, together
from tests.nodes.harness import images
from tests.nodes.harness.cluster import SLOW, NodeCluster
from tests.nodes.harness.commands import run
from tests.nodes.harness.layout import MANAGER, WORKERS
from tests.reference import REPOSITORY

_BUILT_IN_NAMESPACES = {"default", "kube-node-lease", "kube-public", "kube-system"}


def documented(page, start, tree=REPOSITORY):
    """The commands of the page's first shell example that has one beginning with `start`."""
    (path,) = (tree / "docs").rglob(page)  # A release may keep the page in another folder.
    for block in re.findall(r"```sh\n(.*?)```", path.read_text(), re.DOTALL):
        commands = [line.strip() for line in block.replace("\\\n", "").strip().splitlines()]
        if any(command.startswith(start) for command in commands):
            return commands
    raise LookupError(f"{path} shows no command that begins with {start!r}.")


class NodeFleet:
    def __init__(self):
        self.manager = NodeCluster(MANAGER)
        self.workers = {name: NodeCluster(name) for name in WORKERS}
        self.members = [self.manager, *self.workers.values()]
        self.image = images.kfleet_repository()
        self.installed = False
        """Whether this checkout is installed, with the chart's defaults."""
        self.has_virtual_nodes = False

    async def shell(self, command, *, on=None, tree=REPOSITORY):
        """Runs a line of the manual in a checkout, with that checkout's own `kfleet`."""
        variables = on.variables() if on else dict(os.environ)
        variables |= {"IMAGE": self.image, "PYTHONPATH": str(tree)}
        return await run("bash", "-c", command, cwd=tree, env=variables)

    async def install(self, tree=REPOSITORY):
        """Leaves the fleet ready for a first job, whatever was installed before."""
        for_manager, for_worker = documented("install.md", "helm install", tree)

        async def install_on(cluster):
            command = (
                for_manager if cluster is self.manager else for_worker.replace("gpu", cluster.name)
            )
            if await cluster.has_release():
                command = command.replace("helm install", "helm upgrade --reset-values")
            await self.shell(command, tree=tree)
            await cluster.rolled_out()

        await self.manager.offer_storage()
        await together(*map(install_on, self.members))
        init, add, *_ = documented("administering.md", "kfleet init", tree)
        await self.shell(init, tree=tree)
        for name in self.workers:
            await self.shell(re.sub("gpu(-admin)?", name, add), tree=tree)
        await self.serves_logs()
        if tree == REPOSITORY:
            await self.serves_files()
        self.installed, self.has_virtual_nodes = tree == REPOSITORY, False

    async def serves_files(self):
        async def answers():
            with suppress(ApiError):
                path = path_of(UPLOAD, "default", "limits")
                return await self.manager.client.request("GET", path, retry=False)

        await eventually(answers, timeout=SLOW, what="the archive to answer")

    async def serves_logs(self):
        await eventually(
            lambda: self.manager.client.get(kinds.API_SERVICE, "", f"{RUN.version}.{RUN.group}"),
            lambda service: is_true(service, "Available"),
            timeout=SLOW,
            what="the manager's aggregated API to be available",
        )

    async def upgrade(self, cluster, *flags):
        """With flags, such as `--set`, the next test gets the chart's defaults again."""
        upgrade, *_ = documented("install.md", "helm upgrade")
        self.installed &= not flags
        self.has_virtual_nodes &= not flags
        await self.shell(" ".join([upgrade, *flags]), on=cluster)
        await cluster.rolled_out()

    async def roll_back(self, cluster):
        self.installed = False
        for command in documented("install.md", "helm rollback"):
            await self.shell(command, on=cluster)
        await cluster.rolled_out()

    async def uninstall(self, cluster):
        self.installed = False
        for command in documented("install.md", "helm uninstall"):
            await self.shell(command, on=cluster)

    async def make_bare(self):
        """Removes kfleet, and all that it and the tests have stored."""

        async def clear(cluster):
            if await cluster.has_release():
                await self.uninstall(cluster)
            await cluster.kubectl("delete", "crds", "--all")
            policies = "validatingadmissionpolicies,validatingadmissionpolicybindings"
            await cluster.kubectl("delete", policies, "--all")
            roles = await cluster.kubectl("get", "clusterroles,clusterrolebindings", "-o=name")
            namespaces = {name_of(found) for found in await cluster.client.list(kinds.NAMESPACE)}
            left = [name for name in roles.split() if "kfleet" in name]
            left += [f"namespace/{name}" for name in namespaces - _BUILT_IN_NAMESPACES]
            if left:
                await cluster.kubectl("delete", *left)

        await clear(self.manager)
        await together(*map(clear, self.workers.values()))


@asynccontextmanager
async def connected_fleet():
    """The nodes are Ready and the registry has this checkout's image, but nothing is installed."""
    fleet = NodeFleet()
    await together(
        images.publish_kfleet(REPOSITORY, fleet.image),
        *(cluster.connect() for cluster in fleet.members),
    )
    try:
        yield fleet
    finally:
        await together(*(cluster.client.close() for cluster in fleet.members))


async def main():
    async with connected_fleet() as fleet:
        await fleet.install()


if __name__ == "__main__":
    asyncio.run(main())
