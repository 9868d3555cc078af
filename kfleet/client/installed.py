"""Reads the objects that kfleet publishes for every user, whichever namespace it runs in."""

from typing import TypeVar

from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import MUTATING_WEBHOOKS, Kind
from dispatcher.kube.client import ApiError, Client

_T = TypeVar("_T")
WEBHOOKS = "kfleet-webhook"


async def find_published(client: Client, kind: Kind[_T], name: str) -> _T | None:
    """Gets an object in kfleet's namespace. Returns None if it is absent or may not be read."""
    if found := await get_if_allowed(client, kind, SYSTEM_NAMESPACE, name):
        return found
    # The webhook names kfleet's namespace. Searching all namespaces could find a forged object.
    registered = await get_if_allowed(client, MUTATING_WEBHOOKS, "", WEBHOOKS) or {}
    for webhook in registered.get("webhooks") or ():
        if service := webhook["clientConfig"].get("service"):
            return await get_if_allowed(client, kind, service["namespace"], name)
    return None


async def get_if_allowed(client: Client, kind: Kind[_T], namespace: str, name: str) -> _T | None:
    try:
        return await client.get(kind, namespace, name)
    except ApiError as error:
        if error.status != 403:
            raise
        return None
