"""Reading what kfleet publishes for every user, in whichever namespace it is installed."""

from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import MUTATING_WEBHOOKS, Kind
from dispatcher.api.objects import Json
from dispatcher.kube.client import ApiError, Client

WEBHOOKS = "kfleet-webhook"


async def find_published(client: Client, kind: Kind, name: str) -> Json | None:
    """None if there is no such object, or this user may not read it."""
    if found := await get_if_allowed(client, kind, SYSTEM_NAMESPACE, name):
        return found
    # Never a search of all namespaces: any team may make an object of this name.
    registered = await get_if_allowed(client, MUTATING_WEBHOOKS, "", WEBHOOKS) or {}
    for webhook in registered.get("webhooks") or ():
        if service := webhook["clientConfig"].get("service"):
            return await get_if_allowed(client, kind, service["namespace"], name)
    return None


async def get_if_allowed(client: Client, kind: Kind, namespace: str, name: str) -> Json | None:
    try:
        return await client.get(kind, namespace, name)
    except ApiError as error:
        if error.status != 403:
            raise
        return None
