"""The `gcp` auth provider, which came before exec plugins.

kubernetes-asyncio implements it. That library loads a model of every Kubernetes type, which would
double a command's start-up time, so this module is imported on first use.
"""

from kubernetes_asyncio.client import Configuration
from kubernetes_asyncio.config.kube_config import KubeConfigLoader

from dispatcher.api.objects import Json
from dispatcher.kube.errors import ApiError
from dispatcher.kube.http.credentials import REREAD_INTERVAL, Credential
from dispatcher.multicluster.clusters.credentials.contexts import single_context

_UNDERSTOOD = ("auth-provider", "username", "password")


async def ask_provider(user: Json) -> Credential:
    """Gets a token from the user's auth provider."""
    # The library is given no inline keys, which it would leave on disk until the process ends.
    wanted = {key: value for key, value in user.items() if key in _UNDERSTOOD}
    configuration = Configuration()
    try:
        # The loader takes an empty mapping for a missing one, and then fails on it.
        loader = KubeConfigLoader(single_context({"extensions": []}, wanted))
        await loader.load_and_set(configuration)
    except Exception as error:
        cause = type(error).__name__
        raise ApiError(0, "Credentials", f"the auth-provider failed ({cause})") from None
    return Credential(configuration.api_key.get("BearerToken", ""), 2 * REREAD_INTERVAL)
