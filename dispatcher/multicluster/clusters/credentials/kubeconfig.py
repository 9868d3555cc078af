"""Checks a worker's kubeconfig before anything acts on it.

Whoever can edit the Secret must not thereby read the manager's files, run its programs or send
credentials in the clear. Only the current context is checked, and only what was checked is kept.
"""

import base64
import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from dispatcher.api.formats.shapes import has_shape
from dispatcher.api.objects import Json
from dispatcher.multicluster.clusters.credentials.contexts import (
    KubeconfigError,
    current_context,
    parse_kubeconfig,
    single_context,
)
from dispatcher.multicluster.clusters.credentials.exec_rules import ExecRule

MAX_KUBECONFIG = 256 << 10
SECRET_KEY = "kubeconfig"

_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
_HOST = re.compile(r"[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?|[0-9A-Fa-f:.]+")
_EXEC_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
_CLUSTER_KEYS = ("server", "certificate-authority-data", "tls-server-name", "proxy-url")
_USER_KEYS = ("token", "client-certificate-data", "client-key-data", "exec")
_HARMLESS_KEYS = ("extensions", "disable-compression")
_UNSAFE_KEYS = {
    "insecure-skip-tls-verify": "turns off TLS verification; give certificate-authority-data",
    "certificate-authority": "names a local file; use certificate-authority-data",
    "client-certificate": "names a local file; use client-certificate-data",
    "client-key": "names a local file; use client-key-data",
    "tokenFile": "names a local file; use token",
    "auth-provider": "is not allowed; use a token, a client certificate or an exec plugin",
    **dict.fromkeys(("username", "password"), "is not allowed; use a token"),
    **dict.fromkeys(
        ("as", "as-uid", "as-groups", "as-user-extra"), "impersonates a user, which is not allowed"
    ),
}


@dataclass(frozen=True, slots=True)
class KubeconfigPolicy:
    exec_rules: Sequence[ExecRule] = ()
    allowed_proxies: Sequence[str] = ()


def check_kubeconfig(data: bytes, policy: KubeconfigPolicy) -> Json:
    """A kubeconfig of just the current context, safe to load. Raises KubeconfigError."""
    context = current_context(_parse(data))
    cluster = _known_settings(context.cluster, _CLUSTER_KEYS, "cluster")
    user = _known_settings(context.user, _USER_KEYS, "user")
    _check_cluster(cluster, policy)
    _check_user(user, policy)
    return single_context(cluster, user)


def _unsafe(message: str) -> KubeconfigError:
    return KubeconfigError(f"the kubeconfig's {message}", "UnsafeKubeconfig")


def _bad(message: str) -> KubeconfigError:
    return KubeconfigError(f"the kubeconfig's {message}")


def _parse(data: bytes) -> Json:
    config = parse_kubeconfig(data, limit=MAX_KUBECONFIG)
    if config is None:
        raise KubeconfigError("the kubeconfig is empty")
    if isinstance(config, str) and b"clusters" in _from_base64(config).replace(b"\0", b""):
        raise KubeconfigError(
            "the kubeconfig is base64-encoded twice: put the plain file under the Secret's "
            "stringData, or encode it once under data"
        )
    if not isinstance(config, dict):
        raise KubeconfigError("the kubeconfig is not a YAML or JSON mapping")
    return config


def _from_base64(text: str) -> bytes:
    """Empty if it is not base64."""
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        return b""


def _known_settings(entry: Json, known: Collection[str], section: str) -> Json:
    settings = {key: value for key, value in entry.items() if value not in (False, [], {})}
    for key, why in _UNSAFE_KEYS.items():
        if key in settings:
            raise _unsafe(f"{key} {why}")
    for key, value in settings.items():
        if key in _HARMLESS_KEYS:
            continue
        if key not in known:
            # The key is not quoted: a missing space makes a token part of it.
            close = difflib.get_close_matches(key[:64], list(known), n=1)
            hint = f"did you mean {close[0]}?" if close else f"it may have {', '.join(known)}"
            raise _bad(f"{section} has an unknown key; {hint}")
        if key != "exec":
            if not isinstance(value, str):
                raise _bad(f"{key} must be a string")
            settings[key] = value.strip()
    return settings


def _origin(url: str) -> tuple[str, str, int] | None:
    """The scheme, host and port, if `url` is one that every parser reads alike."""
    if not re.fullmatch(r"[A-Za-z0-9._~:/@%\[\]!$&'()*+,;=-]{1,2048}", url):
        return None
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    host = parts.hostname or ""
    if parts.scheme not in _PORTS or not _HOST.fullmatch(host):
        return None
    return parts.scheme, host, port or _PORTS[parts.scheme]


def _check_cluster(cluster: Json, policy: KubeconfigPolicy) -> None:
    origin = _origin(cluster["server"])
    if origin is None or origin[0] not in ("http", "https"):
        raise _bad("server is not a URL like https://host:port")
    if origin[0] != "https":
        raise _unsafe("server uses plain HTTP; it must be https")
    if "@" in urlsplit(cluster["server"]).netloc:
        raise _unsafe("server holds a user name or password; use a token")
    if not _HOST.fullmatch(cluster.get("tls-server-name", origin[1])):
        raise _bad("tls-server-name is not a host name")
    if "proxy-url" in cluster:
        proxy = _origin(cluster["proxy-url"])
        if proxy is None:
            raise _unsafe("proxy-url is not an http, https or socks5 URL")
        if proxy not in map(_origin, policy.allowed_proxies):
            raise _unsafe("proxy-url is not allowed: it is not in kfleet.workers.allowedProxies")
    _check_pem(cluster, "certificate-authority-data", b"CERTIFICATE")


def _check_pem(entry: Json, key: str, label: bytes) -> None:
    if key not in entry:
        return
    pem = _from_base64(entry[key])
    if label + b"-----" not in pem:
        if label + b"-----" in _from_base64(pem.decode(errors="replace")):
            raise _bad(f"{key} is base64-encoded twice")
        raise _bad(f"{key} is not a base64-encoded PEM {label.decode().lower()}")
    # OpenSSL would ask for the passphrase on the terminal, and block the whole process.
    if b"ENCRYPTED" in pem:
        raise _bad(f"{key} is protected by a passphrase")


def _check_user(user: Json, policy: KubeconfigPolicy) -> None:
    if "exec" in user:
        user["exec"] = _checked_exec(user["exec"], policy.exec_rules)
    if "token" in user:
        if not re.fullmatch(r"[!-~]{1,65536}", user["token"]):
            raise _bad("token is blank, too long, or holds a space or a character outside ASCII")
        if re.match(rb"eyJ[\w-]+\.[\w-]+\.", _from_base64(user["token"])):
            raise _bad("token is still base64-encoded, as in its Secret; decode it")
    if ("client-certificate-data" in user) != ("client-key-data" in user):
        raise _bad("user needs both client-certificate-data and client-key-data")
    _check_pem(user, "client-certificate-data", b"CERTIFICATE")
    _check_pem(user, "client-key-data", b"PRIVATE KEY")
    if user.keys().isdisjoint(_USER_KEYS):
        raise _bad("current context has no token, client certificate or exec plugin")


def _checked_exec(plugin: Json, rules: Sequence[ExecRule]) -> Json:
    command = plugin.get("command") if isinstance(plugin, dict) else None
    if not isinstance(command, str):
        raise _bad("exec has no command")
    setting = "kfleet.workers.allowedExecCommands"
    rules = [rule for rule in rules if rule.command == command]
    if not rules:
        shown = f" {command}" if re.fullmatch(r"[\w./-]{1,100}", command) else ""
        raise _unsafe(f"exec command{shown} is not allowed: it is not in {setting}")
    args, env = _args_and_env(plugin)
    matches = [(rule, found) for rule in rules if (found := rule.allowed_args(args)) is not None]
    if not matches:
        raise _unsafe(f"exec args are not allowed: they match no line for {command} in {setting}")
    allowed = [found for rule, found in matches if rule.allows_env(env)]
    if not allowed:
        raise _unsafe(f"exec env is not allowed: it matches no line for {command} in {setting}")
    if plugin.get("apiVersion") not in _EXEC_VERSIONS:
        raise _bad(f"exec apiVersion must be {' or '.join(_EXEC_VERSIONS)}")
    if plugin.get("interactiveMode") == "Always":
        raise _bad("exec plugin needs a terminal (interactiveMode: Always)")
    return {
        "apiVersion": plugin["apiVersion"],
        "command": command,
        "args": allowed[0],
        "env": [{"name": name, "value": value} for name, value in env.items()],
        "provideClusterInfo": plugin.get("provideClusterInfo") is True,
    }


def _args_and_env(plugin: Json) -> tuple[list[str], dict[str, str]]:
    args, env = plugin.get("args") or [], plugin.get("env") or []
    if not isinstance(args, list) or not all(type(arg) in (str, int) for arg in args):
        raise _bad("exec args must be a list of strings")
    if not (has_shape(env, [dict]) and all(item.keys() >= {"name", "value"} for item in env)):
        raise _bad("exec env must be a list of names and values")
    return list(map(str, args)), {str(item["name"]): str(item["value"]) for item in env}
