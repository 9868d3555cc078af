"""Finding the image that kfleet was installed from, which brings a job its launcher."""

from dispatcher import __version__
from dispatcher.api.kinds import CONFIG_MAP
from dispatcher.kube.client import Client
from kfleet.client.installed import find_published
from kfleet.slurm.manifest import LAUNCHER

GUESSED_IMAGE = f"kfleet:{__version__}"


async def installed_image(client: Client) -> str | None:
    """None if the installation does not say, or not to this user."""
    published = await find_published(client, CONFIG_MAP, LAUNCHER) or {}
    return (published.get("data") or {}).get("image") or None
