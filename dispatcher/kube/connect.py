"""From a kubeconfig, or a pod's service account, to a client."""

import base64
import os
from functools import partial
from pathlib import Path

from dispatcher.api.objects import Json
from dispatcher.fleet.contexts import (
    Context,
    KubeconfigError,
    current_context,
    entries,
    parse_kubeconfig,
)
from dispatcher.kube import credentials
from dispatcher.kube.client import LOCAL, Client
from dispatcher.kube.credentials import Credential, ExecPlugin, Source
from dispatcher.kube.errors import ApiError
from dispatcher.kube.tls import Pem, Tls
from dispatcher.kube.transport import Endpoint, Transport

__all__ = ["KubeconfigError", "connect", "connect_document", "context_names", "load_kubeconfig"]

EXEC_TIMEOUT = 20.0
_ATTENDED_EXEC_TIMEOUT = 300.0
_LOCAL_CONNECTIONS = 100
_WORKER_CONNECTIONS = 512
"""Above the sum of the limits on log streams, so that they never hold up the race."""
_MAX_FILE = 16 << 20
_SECTIONS = ("cluster", "user", "context")
_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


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
    transport = _open(context, _ATTENDED_EXEC_TIMEOUT, attended=True)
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
    return Client(_open(context, exec_timeout, attended=False), name, context.namespace)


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
    host, port = (os.environ.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
    token, authority, namespace = (
        _SERVICE_ACCOUNT / name for name in ("token", "ca.crt", "namespace")
    )
    if not (host and port and _has_content(token) and _has_content(authority)):
        raise KubeconfigError(
            "no kubeconfig found: pass --kubeconfig, set KUBECONFIG, or run in a pod"
        )
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    source = partial(credentials.read_token_file, token)
    return Client(
        Transport(Endpoint(server, Tls(authority)), source, _LOCAL_CONNECTIONS),
        LOCAL,
        namespace.read_text().strip() if namespace.exists() else "default",
    )


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _open(context: Context, exec_timeout: float, *, attended: bool) -> Transport:
    if context.user.get("as"):
        raise KubeconfigError("the kubeconfig impersonates a user (as), which is not supported")
    connections = _LOCAL_CONNECTIONS if attended else _WORKER_CONNECTIONS
    try:
        return Transport(_endpoint(context), _source(context, exec_timeout, attended), connections)
    except ApiError as error:
        raise KubeconfigError(f"the kubeconfig cannot be used: {error}") from None
    except (OSError, ValueError, TypeError):
        raise KubeconfigError("the kubeconfig's server or certificate data is malformed") from None


def _endpoint(context: Context) -> Endpoint:
    cluster, user = context.cluster, context.user
    server = cluster["server"].strip().rstrip("/")
    pem = partial(_pem, with_files=not server.startswith("http:"))
    tls = Tls(
        pem(cluster, "certificate-authority"),
        pem(user, "client-certificate"),
        pem(user, "client-key"),
        verify=not cluster.get("insecure-skip-tls-verify"),
    )
    return Endpoint(server, tls, cluster.get("tls-server-name"), cluster.get("proxy-url"))


def _pem(entry: Json, key: str, *, with_files: bool) -> Pem:
    if inline := base64.b64decode(entry.get(f"{key}-data", "")):
        return inline
    if not (with_files and key in entry):
        return None
    if not (path := Path(entry[key])).is_file():
        raise KubeconfigError(f"the kubeconfig cannot be used: its {key} {path} does not exist")
    return path


def _source(context: Context, exec_timeout: float, attended: bool) -> Source:
    user = context.user
    if "token" in user:
        return partial(_constant, Credential(credentials.bearer(user["token"])))
    if "tokenFile" in user:
        return partial(credentials.read_token_file, Path(user["tokenFile"]))
    if isinstance(user.get("exec"), dict):
        return ExecPlugin(user["exec"], context.cluster, exec_timeout, attended)
    if "auth-provider" in user:
        return partial(_ask_provider, user)
    if "username" in user and "password" in user:
        return partial(_constant, Credential(credentials.basic(user["username"], user["password"])))
    return partial(_constant, Credential())


async def _constant(credential: Credential) -> Credential:
    return credential


async def _ask_provider(user: Json) -> Credential:
    from dispatcher.kube.auth_provider import ask_provider

    return await ask_provider(user)
