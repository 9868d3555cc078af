"""From a kubeconfig, or a pod's service account, to a client."""

import base64
import math
import os
from functools import partial
from pathlib import Path

from kubernetes_asyncio.client import Configuration
from kubernetes_asyncio.config import ConfigException, incluster_config
from kubernetes_asyncio.config.kube_config import KubeConfigLoader

from dispatcher.api.objects import Json
from dispatcher.fleet.contexts import (
    Context,
    KubeconfigError,
    current_context,
    entries,
    parse_kubeconfig,
    single_context,
)
from dispatcher.kube import credentials
from dispatcher.kube.client import LOCAL, Client
from dispatcher.kube.credentials import Credential, ExecPlugin, Source
from dispatcher.kube.errors import ApiError
from dispatcher.kube.transport import InlineTls, Transport

__all__ = ["KubeconfigError", "connect", "connect_document", "context_names", "load_kubeconfig"]

EXEC_TIMEOUT = 20.0
_ATTENDED_EXEC_TIMEOUT = 300.0
_WORKER_CONNECTIONS = 512
"""Above the sum of the limits on log streams, so that they never hold up the race."""
_MAX_FILE = 16 << 20
_SECTIONS = ("cluster", "user", "context")
_INLINE = ("certificate-authority-data", "client-certificate-data", "client-key-data")
_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_LOADER_FAILURES = (ConfigException, OSError, ValueError, TypeError, AssertionError)


async def connect(kubeconfig: Path | None, context_name: str | None = None) -> Client:
    """With the user's own credentials. None means $KUBECONFIG, ~/.kube/config or the pod's.

    Raises KubeconfigError, whose message is for the user.
    """
    if not (kubeconfig or _default_paths()):
        return _connect_in_cluster()
    config = load_kubeconfig(kubeconfig)
    context = current_context(
        config | {"current-context": context_name} if context_name else config
    )
    transport = await _open(context, _ATTENDED_EXEC_TIMEOUT, attended=True)
    try:
        # A plugin may wait for a login, which takes longer than any request's deadline.
        await transport.credentials.get()
    except BaseException as error:
        await transport.close()
        if isinstance(error, ApiError):
            raise KubeconfigError(error.message) from None
        raise
    return Client(transport, LOCAL, context.namespace)


async def connect_document(
    config: Json, *, name: str = LOCAL, exec_timeout: float = EXEC_TIMEOUT
) -> Client:
    """From a kubeconfig that has been checked: this trusts it. Nothing is sent or run yet."""
    context = current_context(config)
    return Client(await _open(context, exec_timeout, attended=False), name, context.namespace)


def load_kubeconfig(kubeconfig: Path | None) -> Json:
    """That file, or else the user's files merged. Paths in it are made absolute."""
    return _merge([kubeconfig] if kubeconfig else _default_paths())


def context_names(config: Json) -> list[str]:
    return list(entries(config, "context"))


def _default_paths() -> list[Path]:
    listed = os.environ.get("KUBECONFIG", "")
    if not listed:
        return [path for path in [Path("~/.kube/config").expanduser()] if path.exists()]
    paths = [Path(part).expanduser() for part in listed.split(os.pathsep) if part]
    return [path for path in paths if path.exists()] or paths


def _merge(paths: list[Path]) -> Json:
    """As in kubectl, the first file to set something wins."""
    merged: Json = {f"{section}s": [] for section in _SECTIONS}
    for path in paths:
        config = _read(path)
        merged["current-context"] = merged.get("current-context") or config.get("current-context")
        for section in _SECTIONS:
            for name, entry in entries(config, section).items():
                _resolve_paths(entry, path.absolute().parent)
                merged[f"{section}s"].append({"name": name, section: entry})
    return merged


def _read(path: Path) -> Json:
    try:
        with path.open("rb") as file:
            config = parse_kubeconfig(file.read(_MAX_FILE + 1), limit=_MAX_FILE) or {}
    except OSError as error:
        raise KubeconfigError(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    except KubeconfigError as error:
        raise KubeconfigError(f"{path}: {error}") from None
    if not isinstance(config, dict):
        raise KubeconfigError(f"{path} is not a kubeconfig: it is not a YAML mapping")
    return config


def _resolve_paths(entry: Json, folder: Path) -> None:
    for key in _FILES:
        if entry.get(key):
            entry[key] = str(folder / str(entry[key]))
    plugin = entry.get("exec")
    if isinstance(plugin, dict) and os.sep in str(plugin.get("command")):
        plugin["command"] = str(folder / str(plugin["command"]))


def _connect_in_cluster() -> Client:
    configuration = _new_configuration()
    token = Path(incluster_config.SERVICE_TOKEN_FILENAME)
    loader = incluster_config.InClusterConfigLoader(
        str(token), incluster_config.SERVICE_CERT_FILENAME, try_refresh_token=False
    )
    try:
        loader.load_and_set(configuration)
    except ConfigException:
        raise KubeconfigError(
            "no kubeconfig found: pass --kubeconfig, set KUBECONFIG, or run in a pod"
        ) from None
    namespace = token.with_name("namespace")
    transport = Transport(configuration, InlineTls(), partial(credentials.read_token_file, token))
    return Client(
        transport, LOCAL, namespace.read_text().strip() if namespace.exists() else "default"
    )


def _new_configuration() -> Configuration:
    configuration = Configuration()
    # Python 3.13 refuses some cluster authorities that every Go client accepts.
    configuration.disable_strict_ssl_verification = True
    return configuration


async def _open(context: Context, exec_timeout: float, *, attended: bool) -> Transport:
    """The library never sees inline keys, which it would leave on disk until the process ends."""
    settings = context.cluster | context.user
    if context.user.get("as"):
        raise KubeconfigError("the kubeconfig impersonates a user (as), which is not supported")
    try:
        tls = InlineTls(*(base64.b64decode(settings.get(key, "")) for key in _INLINE))
        files = {key: context.user[key] for key in _FILES[1:3] if key in context.user}
        configuration = await _load(context.cluster, files)
        if not attended:
            configuration.connection_pool_maxsize = _WORKER_CONNECTIONS
        return Transport(configuration, tls, _source(context, exec_timeout, attended))
    except (ApiError, ConfigException) as error:
        raise KubeconfigError(f"the kubeconfig cannot be used: {error}") from None
    except _LOADER_FAILURES:
        raise KubeconfigError("the kubeconfig's server or certificate data is malformed") from None


async def _load(cluster: Json, user: Json) -> Configuration:
    cluster = {key: value for key, value in cluster.items() if key not in _INLINE}
    cluster["server"] = cluster["server"].strip()
    # The library takes an empty mapping for a missing one, and then fails on it.
    document = single_context(cluster, {"extensions": [], **user})
    configuration = _new_configuration()
    await KubeConfigLoader(document).load_and_set(configuration)
    return configuration


def _source(context: Context, exec_timeout: float, attended: bool) -> Source:
    user = context.user
    if "token" in user:
        return partial(_constant, Credential(credentials.bearer(user["token"])))
    if "tokenFile" in user:
        return partial(credentials.read_token_file, Path(user["tokenFile"]))
    if isinstance(user.get("exec"), dict):
        return ExecPlugin(user["exec"], context.cluster, exec_timeout, attended)
    if "auth-provider" in user or "username" in user:
        return partial(_ask_library, context)
    return partial(_constant, Credential())


async def _constant(credential: Credential) -> Credential:
    return credential


async def _ask_library(context: Context) -> Credential:
    """Passwords, and the providers that came before exec plugins."""
    user = {key: value for key, value in context.user.items() if key not in _INLINE}
    try:
        configuration = await _load(context.cluster, user)
    except Exception as error:
        cause = type(error).__name__
        raise ApiError(0, "Credentials", f"the auth-provider failed ({cause})") from None
    lifetime = 2 * credentials.REREAD_INTERVAL if "auth-provider" in user else math.inf
    return Credential(configuration.api_key.get("BearerToken", ""), lifetime)
