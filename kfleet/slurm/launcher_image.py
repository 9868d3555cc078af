"""Finding the image that kfleet was installed from, which brings a job its launcher."""

from dispatcher import __version__
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import CONFIG_MAP, MUTATING_WEBHOOKS, Kind
from dispatcher.api.objects import Json
from dispatcher.kube.client import ApiError, Client
from kfleet.slurm.manifest import LAUNCHER

GUESSED_IMAGE = f"kfleet:{__version__}"
WEBHOOKS = "kfleet-webhook"


async def installed_image(client: Client) -> str | None:
    """None if the installation does not say, or not to this user."""
    if image := await _published_in(client, SYSTEM_NAMESPACE):
        return image
    # Never a search of all namespaces: any team may make a ConfigMap of this name.
    registered = await _read(client, MUTATING_WEBHOOKS, "", WEBHOOKS)
    for webhook in registered.get("webhooks") or ():
        if service := webhook["clientConfig"].get("service"):
            return await _published_in(client, service["namespace"])
    return None


async def _published_in(client: Client, namespace: str) -> str | None:
    data: dict[str, str] = (await _read(client, CONFIG_MAP, namespace, LAUNCHER)).get("data") or {}
    return data.get("image") or None


async def _read(client: Client, kind: Kind, namespace: str, name: str) -> Json:
    try:
        return await client.get(kind, namespace, name) or {}
    except ApiError as error:
        if error.status != 403:
            raise
        return {}
