"""Reads the versions of the manager, and of each worker's agent and Kubernetes."""

from dataclasses import dataclass

import orjson

from dispatcher.api import kinds
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.session import Session


@dataclass(frozen=True, slots=True)
class Version:
    """The versions of one part of the fleet. None stands for what is not known."""

    name: str
    role: str | None
    version: str | None
    kubernetes: str | None = None
    state: str | None = None


async def read_versions(session: Session) -> list[Version]:
    """The versions that this cluster's kfleet has published: its own, and then its workers'."""
    # Imported late, so that `kfleet version --client` is quick.
    from dispatcher.server.rbac.shipped_roles import VERSIONS
    from kfleet.client.admin.installation import system_namespace

    namespace = system_namespace(session)
    published = await session.client.get(kinds.CONFIG_MAP, namespace, VERSIONS)
    if published is None:
        cause = f'no kfleet has led in namespace "{namespace}" of {session.client.server}'
        raise KfleetError(cause, "Check --context and --namespace.", Exit.NOT_FOUND)
    data = published.get("data") or {}
    kubernetes = "{}.{}".format(*await session.client.version())
    workers = orjson.loads(data.get("workers") or "{}")
    return [
        Version("(this cluster)", data.get("role"), data.get("version"), kubernetes),
        *(
            Version(name, "worker", seen.get("version"), seen.get("kubernetes"), seen.get("state"))
            for name, seen in workers.items()
        ),
    ]
