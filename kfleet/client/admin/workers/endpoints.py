"""Chooses the address and the certificate authority by which the manager reaches a worker."""

import base64
from dataclasses import dataclass
from pathlib import Path

from dispatcher.api.objects import Json
from dispatcher.api.types import Secret
from dispatcher.multicluster.clusters.credentials.contexts import (
    KubeconfigError,
    current_context,
    parse_kubeconfig,
)
from dispatcher.multicluster.clusters.credentials.kubeconfig import (
    MAX_KUBECONFIG,
    KubeconfigPolicy,
    check_kubeconfig,
)
from dispatcher.multicluster.clusters.credentials.tokens import kubeconfig_in, secret_data
from kfleet.client.errors import usage_error

AUTHORITY = "certificate-authority-data"
_SERVER_NAME = "tls-server-name"


@dataclass(frozen=True, slots=True)
class Route:
    """How the manager reaches a worker, where that differs from how the administrator does."""

    address: str = ""
    tls_server_name: str = ""
    authority: Path | None = None
    """A file with the certificate authority."""


def endpoint_of(kubeconfig: Json, context: str) -> Json:
    """The context's cluster entry, without the user's proxy and with its authority inline."""
    cluster = current_context(kubeconfig | {"current-context": context}).cluster
    kept = ("server", AUTHORITY, _SERVER_NAME, "insecure-skip-tls-verify")
    endpoint = {key: cluster[key] for key in kept if cluster.get(key)}
    if AUTHORITY not in endpoint and "certificate-authority" in cluster:
        endpoint[AUTHORITY] = _read_authority(Path(cluster["certificate-authority"]))
    return endpoint


def stored_endpoint(secret: Secret | None) -> Json | None:
    """The cluster entry of the kubeconfig in a worker's Secret, if that can be read."""
    try:
        kubeconfig = parse_kubeconfig(kubeconfig_in(secret or {}), limit=MAX_KUBECONFIG)
        return current_context(kubeconfig).cluster if isinstance(kubeconfig, dict) else None
    except KubeconfigError:
        return None


def choose_endpoint(own: Json, stored: Json | None, route: Route) -> Json:
    """A repeated `cluster add` keeps the route that the manager has, unless it names an address."""
    endpoint = dict(own if route.address or stored is None else stored)
    if route.address:
        endpoint["server"] = route.address if "://" in route.address else f"https://{route.address}"
    if route.tls_server_name:
        endpoint[_SERVER_NAME] = route.tls_server_name
    if route.authority:
        endpoint[AUTHORITY] = _read_authority(route.authority)
    if endpoint.pop("insecure-skip-tls-verify", False) and AUTHORITY not in endpoint:
        raise usage_error(
            "the worker's context skips TLS verification, which the manager never does",
            "Name the worker's authority with --certificate-authority.",
        )
    # A proxy can only be one that an administrator has stored, and the manager will judge that.
    policy = KubeconfigPolicy(allowed_proxies=[endpoint.get("proxy-url", "")])
    trial: Secret = {"data": secret_data(build_kubeconfig("trial", endpoint, "trial"))}
    try:
        check_kubeconfig(kubeconfig_in(trial), policy)
    except KubeconfigError as error:
        cause = str(error).replace("the kubeconfig's", "the worker's")
        raise usage_error(cause, "Check --address and --certificate-authority.") from None
    return endpoint


def build_kubeconfig(name: str, endpoint: Json, token: str) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{"name": name, "cluster": endpoint}],
        "users": [{"name": name, "user": {"token": token}}],
    }


def _read_authority(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            pem = opened.read(MAX_KUBECONFIG)
    except OSError as error:
        raise usage_error(f"cannot read the authority {file}: {error.strerror}") from None
    if b"PRIVATE KEY" in pem:
        raise usage_error(f"{file} holds a private key", "Name a file with only certificates.")
    return base64.b64encode(pem).decode()
