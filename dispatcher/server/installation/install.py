"""Installs the namespace and the CRDs, or checks for them. Several replicas may do so at once."""

import asyncio

import orjson
import structlog

from dispatcher.api import keys, kinds
from dispatcher.api.objects import Json, labels_of, merge_diff
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError
from dispatcher.server.errors import FatalError

log = structlog.get_logger()

OWNED_CRDS = f"{keys.INSTALLED}=true"
REQUIRED_KINDS: tuple[kinds.Kind, ...] = (
    kinds.ADMISSION_CHECK,
    kinds.CLUSTER_QUEUE,
    kinds.COHORT,
    kinds.LOCAL_QUEUE,
    kinds.RESOURCE_FLAVOR,
    kinds.WORKLOAD,
    kinds.WORKLOAD_PRIORITY_CLASS,
)
MANAGER_KINDS = (kinds.MULTIKUEUE_CLUSTER, kinds.MULTIKUEUE_CONFIG)
_POLL_SECONDS = 0.1


async def ensure_namespace(client: Client, name: str) -> None:
    if await client.get(kinds.NAMESPACE, "", name) is None:
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
        await client.create(kinds.NAMESPACE, namespace)


async def write_whole(
    client: Client, kind: kinds.Kind[Json], present: Json | None, wanted: Json, field: str
) -> Json:
    """Makes one top-level field exactly as wanted, by compare-and-swap.

    Server-side apply would keep whatever another field manager has touched, stale webhooks too.
    """
    if present is None:
        return await client.create(kind, wanted)
    patch = merge_diff({field: present.get(field)}, {field: wanted[field]})
    if not patch:
        return present
    patch["metadata"] = {"resourceVersion": present["metadata"]["resourceVersion"]}
    return await client.patch(kind, "", present["metadata"]["name"], patch)


async def install_crds(client: Client, crds: list[Json]) -> None:
    """Creates or updates the CRDs. One without kfleet's label is Kueue's, and is left alone."""
    foreign = []
    for crd in crds:
        name = crd["metadata"]["name"]
        present = await client.get(kinds.CRD, "", name)
        if present is None or labels_of(present).get(keys.INSTALLED) == "true":
            await write_whole(client, kinds.CRD, present, crd, "spec")
        else:
            foreign.append(name)
    if foreign:
        log.info("running on CRDs that kfleet did not install, and leaving them", crds=foreign)


async def wait_until_served(
    client: Client, wanted: tuple[kinds.Kind, ...], timeout: float, remedy: str
) -> None:
    """Waits until discovery, which needs no permission, lists these kinds as established."""
    deadline = asyncio.get_running_loop().time() + timeout
    while missing := {kind.plural for kind in wanted} - await served_plurals(client):
        if asyncio.get_running_loop().time() > deadline:
            raise FatalError(
                f"the cluster serves no {kinds.KUEUE_GROUP}/{kinds.KUEUE_VERSION} CRD for "
                f"{', '.join(sorted(missing))}: {remedy}"
            )
        await asyncio.sleep(_POLL_SECONDS)


async def served_plurals(client: Client, version: str = kinds.KUEUE_VERSION) -> set[str]:
    try:
        answer = await client.request("GET", f"/apis/{kinds.KUEUE_GROUP}/{version}")
    except ApiError as error:
        if error.status == 404:
            return set()
        raise
    return {resource["name"] for resource in orjson.loads(answer).get("resources") or ()}
