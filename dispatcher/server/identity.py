"""The name under which a replica holds its Lease, and the account that owns the Lease."""

import socket
import uuid
from hashlib import sha256
from pathlib import Path

from dispatcher.api.kinds import SELF_REVIEW, SERVICE_ACCOUNT
from dispatcher.api.objects import Json
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError
from dispatcher.server.options import Address


def replica_identity(listen: Address) -> str:
    """The same for a process that replaces a crashed one, which then leads again without a wait.

    A replica holds its `--listen` port for as long as it runs. So no two live processes share a
    running kernel, a network namespace and that address.
    """
    try:
        kernel = Path("/proc/sys/kernel/random/boot_id").read_text()
        place = f"{kernel} {Path('/proc/self/ns/net').readlink()} {listen}"
    except OSError:
        place = str(uuid.uuid4())
    return f"{socket.gethostname()}_{sha256(place.encode()).hexdigest()[:16]}"


async def lease_owners(client: Client, namespace: str) -> list[Json]:
    """A reference to the process's own service account, if that is in the Lease's namespace.

    Uninstalling deletes the account and its roles before the pods have stopped, so the leader can
    no longer release its Lease. The garbage collector then deletes the Lease with its owner.
    """
    try:
        user = (await client.create(SELF_REVIEW, {"metadata": {}}))["status"]["userInfo"]
    except ApiError:
        # A Lease without an owner works as well, and expires after an uninstall.
        return []
    prefix, _, name = user["username"].rpartition(":")
    if prefix != f"system:serviceaccount:{namespace}" or "uid" not in user:
        return []
    return [{"apiVersion": "v1", "kind": SERVICE_ACCOUNT.name, "name": name, "uid": user["uid"]}]
