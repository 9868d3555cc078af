"""What is installed on a cluster, and how to install what is not."""

import shlex

from dispatcher.api import keys, kinds
from dispatcher.api.objects import Json, uid_of
from dispatcher.kube.client import Client
from dispatcher.server.installation.install import MANAGER_KINDS, REQUIRED_KINDS, served_plurals
from kfleet.client.admin.manifests import FLEET
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.session import Session

MANAGER_NEEDS = (*REQUIRED_KINDS, *MANAGER_KINDS)
WORKER_NEEDS = (kinds.CLUSTER_QUEUE, kinds.LOCAL_QUEUE, kinds.RESOURCE_FLAVOR, kinds.WORKLOAD)


def install_command(role: str, context: str = "", namespace: str = keys.SYSTEM_NAMESPACE) -> str:
    """To be run in a checkout of kfleet; docs/operators/install.md says how to build the image."""
    where = f" --kube-context {shlex.quote(context)}" if context else ""
    return (
        f"helm upgrade --install kfleet deploy/chart{where} --namespace {namespace} "
        f"--create-namespace --set role={role} --set image.repository=IMAGE"
    )


def system_namespace(session: Session) -> str:
    """Where the manager runs. A context's own namespace is for jobs, so only -n changes it."""
    return session.namespace if session.namespace_given else keys.SYSTEM_NAMESPACE


async def unserved(client: Client, needed: tuple[kinds.Kind, ...]) -> list[str]:
    served = await served_plurals(client)
    return [kind.plural for kind in needed if kind.plural not in served]


async def require_manager(session: Session) -> None:
    if await unserved(session.client, MANAGER_NEEDS):
        raise KfleetError(
            f"kfleet is not installed on {session.client.server}",
            f"Choose the manager's context, or install it there: {install_command('manager')}",
            Exit.NOT_FOUND,
        )


async def require_fleet(session: Session) -> Json:
    """The MultiKueueConfig that `init` made."""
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
    """The same however the cluster is reached."""
    namespace = await client.get(kinds.NAMESPACE, "", "kube-system")
    return uid_of(namespace) if namespace else ""
