"""Checks that kfleet is installed on a cluster, and gives the command that installs it."""

import shlex

from dispatcher.api import keys, kinds
from dispatcher.api.objects import uid_of
from dispatcher.api.types import MultiKueueConfig
from dispatcher.kube.client import Client
from dispatcher.server.installation.install import MANAGER_KINDS, REQUIRED_KINDS, served_plurals
from kfleet.client.admin.manifests import FLEET
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.session import Session

MANAGER_NEEDS = (*REQUIRED_KINDS, *MANAGER_KINDS)
WORKER_NEEDS = (kinds.CLUSTER_QUEUE, kinds.LOCAL_QUEUE, kinds.RESOURCE_FLAVOR, kinds.WORKLOAD)


def install_command(role: str, context: str = "", namespace: str = keys.SYSTEM_NAMESPACE) -> str:
    """The Helm command, for a checkout of kfleet. docs/operators/install.md explains IMAGE."""
    where = f" --kube-context {shlex.quote(context)}" if context else ""
    return (
        f"helm upgrade --install kfleet deploy/chart{where} --namespace {namespace} "
        f"--create-namespace --set role={role} --set image.repository=IMAGE"
    )


def system_namespace(session: Session) -> str:
    """Where the manager runs. A context's own namespace is for jobs, so only -n changes it."""
    return session.namespace if session.namespace_given else keys.SYSTEM_NAMESPACE


async def unserved(client: Client, needed: tuple[kinds.Kind, ...]) -> list[str]:
    """The plural names of the needed kinds that the cluster does not serve."""
    served = await served_plurals(client)
    return [kind.plural for kind in needed if kind.plural not in served]


async def require_manager(session: Session) -> None:
    if await unserved(session.client, MANAGER_NEEDS):
        raise KfleetError(
            f"kfleet is not installed on {session.client.server}",
            f"Choose the manager's context, or install it there: {install_command('manager')}",
            Exit.NOT_FOUND,
        )


async def require_fleet(session: Session) -> MultiKueueConfig:
    """Returns the MultiKueueConfig that `kfleet init` created, or raises if there is none."""
    await require_manager(session)
    config = await session.client.get(kinds.MULTIKUEUE_CONFIG, "", FLEET)
    if config is None:
        raise KfleetError(
            f'{session.client.server} has no MultiKueueConfig "{FLEET}"',
            "If that is the manager, run kfleet init first.",
            Exit.NOT_FOUND,
        )
    return config


async def cluster_identity(client: Client) -> str:
    """The UID of kube-system, which identifies a cluster whatever address it is reached at."""
    namespace = await client.get(kinds.NAMESPACE, "", "kube-system")
    return uid_of(namespace) if namespace else ""
