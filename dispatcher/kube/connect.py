"""Makes a client from a kubeconfig, or from a pod's service account."""

import base64
import os
from functools import partial
from pathlib import Path
from urllib.parse import quote

from dispatcher.api.objects import Json
from dispatcher.kube.client import LOCAL, Client
from dispatcher.kube.errors import ApiError
from dispatcher.kube.http import credentials
from dispatcher.kube.http.credentials import Credential, Source, constant
from dispatcher.kube.http.tls import Pem, Tls
from dispatcher.kube.http.transport import Endpoint, Transport
from dispatcher.kube.kubeconfig.exec_plugin import ExecPlugin
from dispatcher.kube.kubeconfig.files import read_kubeconfig
from dispatcher.kube.kubeconfig.oidc import OidcProvider
from dispatcher.multicluster.clusters.credentials.contexts import (
    Context,
    KubeconfigError,
    current_context,
    entries,
)


def impersonation_headers(user: Json) -> tuple[tuple[str, str], ...]:
    """The headers that act as another user, from the `as*` keys of a kubeconfig's user."""
    extra = user.get("as-user-extra") or {}
    if not isinstance(extra, dict):
        raise KubeconfigError("the kubeconfig's as-user-extra must map keys to lists of strings")
    headers = [
        *_headers("User", "as", [user["as"]] if "as" in user else []),
        *_headers("Uid", "as-uid", [user["as-uid"]] if "as-uid" in user else []),
        *_headers("Group", "as-groups", user.get("as-groups") or []),
    ]
    for key, values in extra.items():
        headers += _headers(f"Extra-{quote(str(key), safe='')}", "as-user-extra", values or [])
    if headers and "as" not in user:
        raise KubeconfigError(
            "a group, a UID or extra fields cannot be impersonated without a user: add --as, "
            "or `as` in the kubeconfig"
        )
    return tuple(headers)


def _headers(suffix: str, key: str, values: object) -> list[tuple[str, str]]:
    if not isinstance(values, list):
        raise KubeconfigError(f"the kubeconfig's {key} must hold a list of strings")
    if not all(isinstance(value, str) and value.isprintable() for value in values):
        raise KubeconfigError(f"the name to impersonate ({key}) must be one line of text")
    return [(f"Impersonate-{suffix}", value) for value in values]


__all__ = ["KubeconfigError", "connect", "connect_document", "context_names", "load_kubeconfig"]

EXEC_TIMEOUT = 20.0
_ATTENDED_EXEC_TIMEOUT = 300.0
_LOCAL_CONNECTIONS = 100
_WORKER_CONNECTIONS = 512
"""More than all log streams together may use, so that they never delay dispatch."""
_ORIGIN = "kfleet.io/origin"
"""A key added to each loaded user. It holds the file that defines the user, and its name."""
_SECTIONS = ("cluster", "user", "context")
_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


async def connect(
    kubeconfig: Path | None, context_name: str | None = None, impersonate: Json | None = None
) -> Client:
    """Connects with the user's own credentials, or raises KubeconfigError.

    With no `kubeconfig`, it uses $KUBECONFIG, ~/.kube/config or the pod's service account.
    `impersonate` overrides the `as` keys of the kubeconfig's user.
    """
    if kubeconfig or _default_paths():
        chosen = {"current-context": context_name} if context_name else {}
        context = current_context(load_kubeconfig(kubeconfig) | chosen)
    else:
        context = _in_cluster_context()
    context.user.update(impersonate or {})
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
    """Makes a client from a parsed kubeconfig, which the caller must have checked for safety."""
    context = current_context(config)
    return Client(_open(context, exec_timeout, attended=False), name, context.namespace)


def load_kubeconfig(kubeconfig: Path | None) -> Json:
    """Loads that file, or else merges the user's default files. Paths are made absolute."""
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
    """Merges kubeconfigs. As in kubectl, the first file to set something wins."""
    merged: Json = {f"{section}s": [] for section in _SECTIONS}
    for path in paths:
        config = read_kubeconfig(path)
        merged["current-context"] = merged.get("current-context") or config.get("current-context")
        for section in _SECTIONS:
            for name, entry in entries(config, section).items():
                _resolve_paths(entry, path.absolute().parent)
                if section == "user":
                    entry = entry | {_ORIGIN: (path.absolute(), name)}
                merged[f"{section}s"].append({"name": name, section: entry})
    return merged


def _resolve_paths(entry: Json, folder: Path) -> None:
    for key in _FILES:
        if entry.get(key):
            entry[key] = str(folder / str(entry[key]))
    plugin = entry.get("exec")
    if isinstance(plugin, dict) and os.sep in str(plugin.get("command")):
        plugin["command"] = str(folder / str(plugin["command"]))


def _in_cluster_context() -> Context:
    host, port = (os.environ.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
    token, authority, namespace = (
        _SERVICE_ACCOUNT / name for name in ("token", "ca.crt", "namespace")
    )
    if not (host and port and _has_content(token) and _has_content(authority)):
        raise KubeconfigError(
            "no kubeconfig found: pass --kubeconfig, set KUBECONFIG, or run in a pod"
        )
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Context(
        {"server": server, "certificate-authority": str(authority)},
        {"tokenFile": str(token)},
        namespace.read_text().strip() if namespace.exists() else "default",
    )


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _open(context: Context, exec_timeout: float, *, attended: bool) -> Transport:
    connections = _LOCAL_CONNECTIONS if attended else _WORKER_CONNECTIONS
    try:
        return Transport(_endpoint(context), _source(context, exec_timeout, attended), connections)
    except ApiError as error:
        raise KubeconfigError(f"the kubeconfig cannot be used: {error}") from None
    except (OSError, ValueError):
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
    return Endpoint(
        server,
        tls,
        server_name=cluster.get("tls-server-name"),
        proxy=str(cluster.get("proxy-url") or ""),
        headers=impersonation_headers(user),
    )


def _pem(entry: Json, key: str, *, with_files: bool) -> Pem:
    if inline := base64.b64decode(str(entry.get(f"{key}-data", ""))):
        return inline
    if not (with_files and key in entry):
        return None
    if not (path := Path(str(entry[key]))).is_file():
        raise KubeconfigError(f"the kubeconfig cannot be used: its {key} {path} does not exist")
    return path


def _source(context: Context, exec_timeout: float, attended: bool) -> Source:
    user = context.user
    if "token" in user:
        return partial(constant, Credential(credentials.bearer(user["token"])))
    if "tokenFile" in user:
        return partial(credentials.read_token_file, Path(str(user["tokenFile"])))
    if isinstance(user.get("exec"), dict):
        return ExecPlugin(user["exec"], context.cluster, exec_timeout, attended)
    if "auth-provider" in user:
        return _provider_source(user)
    if "username" in user and "password" in user:
        return partial(constant, Credential(credentials.basic(user["username"], user["password"])))
    return partial(constant, Credential())


def _provider_source(user: Json) -> Source:
    provider = user["auth-provider"]
    if not isinstance(provider, dict) or provider.get("name") != "oidc":
        return partial(_ask_provider, user)
    settings = provider.get("config") or {}
    if not isinstance(settings, dict):
        raise KubeconfigError("the config of the kubeconfig's auth-provider must be a mapping")
    return OidcProvider(dict(settings), *user[_ORIGIN])


async def _ask_provider(user: Json) -> Credential:
    from dispatcher.kube.kubeconfig.gcp import ask_provider

    return await ask_provider(user)
