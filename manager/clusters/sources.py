"""Reads the kubeconfig that a MultiKueueCluster points to."""

import asyncio
import base64
import os
import stat
from pathlib import Path

from dispatcher.api.kinds import SECRET
from dispatcher.api.objects import ReadOnlyJson
from dispatcher.api.store import ClusterView
from dispatcher.api.types import MultiKueueCluster
from dispatcher.multicluster.clusters.credentials.contexts import KubeconfigError
from dispatcher.multicluster.clusters.credentials.kubeconfig import MAX_KUBECONFIG, SECRET_KEY


def _location(cluster: MultiKueueCluster) -> ReadOnlyJson:
    source = cluster.get("spec", {}).get("clusterSource") or {}
    return source.get("kubeConfig") or {}


def is_in_file(cluster: MultiKueueCluster) -> bool:
    return _location(cluster).get("locationType") == "Path"


def by_secret(cluster: MultiKueueCluster) -> list[str]:
    """Indexes a MultiKueueCluster by the name of the Secret that holds its kubeconfig."""
    return [] if is_in_file(cluster) else [_location(cluster).get("location", "")]


async def read_kubeconfig(
    cluster: MultiKueueCluster, view: ClusterView, namespace: str, folder: Path
) -> bytes:
    """Returns the kubeconfig's bytes from its Secret or its file, or raises KubeconfigError."""
    location = _location(cluster).get("location")
    if not location:
        raise KubeconfigError(
            "clusterProfileRef is not supported: set spec.clusterSource.kubeConfig",
            "UnsupportedSource",
        )
    if is_in_file(cluster):
        return await asyncio.to_thread(read_file, folder, location)
    secret, name = view.get(SECRET, namespace, location), f"Secret {namespace}/{location}"
    if secret is None:
        raise KubeconfigError(f"{name} does not exist", "MissingKubeconfig")
    encoded = (secret.get("data") or {}).get(SECRET_KEY)
    if encoded is None:
        raise KubeconfigError(f"{name} has no key named {SECRET_KEY}", "MissingKubeconfig")
    return base64.b64decode(encoded)


def read_file(folder: Path, location: str) -> bytes:
    """Reads a file inside `folder`. It follows links, which a mounted Secret is made of."""
    try:
        path = Path(os.path.realpath(folder / location))
        if not path.is_relative_to(os.path.realpath(folder)):
            raise KubeconfigError(
                f"the file {location} is outside the allowed folder {folder} "
                "(kfleet.workers.kubeconfigFolder)",
                "UnsafeKubeconfig",
            )
        with open(path, "rb", opener=_open_without_waiting) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise KubeconfigError(f"{location} is not a regular file", "MissingKubeconfig")
            return file.read(MAX_KUBECONFIG + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "it is not a path")
        raise KubeconfigError(f"cannot read {location}: {cause}", "MissingKubeconfig") from None


def _open_without_waiting(path: str, flags: int) -> int:
    """Opens without blocking on a named pipe, or following a link made since the check."""
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW)
