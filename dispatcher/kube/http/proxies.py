"""Chooses the proxy for a server, by the rules of Go's HTTP client, which kubectl uses."""

import contextlib
from collections.abc import Mapping
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from dispatcher.kube.errors import ApiError

SOCKS_SCHEMES = ("socks5", "socks5h")
"""As in Go, both schemes have the proxy resolve the server's name."""
SOCKS_PORT = 1080


def choose_proxy(server: URL, configured: str | None, environment: Mapping[str, str]) -> URL | None:
    """Returns the proxy, if any. `configured` is `proxy-url`, which overrides NO_PROXY."""
    if configured:
        return _parse_proxy(configured, "proxy-url")

    def variable(name: str) -> str:
        return environment.get(name) or environment.get(name.lower(), "")

    name = f"{server.scheme.upper()}_PROXY"
    if not variable(name) or _is_exempt(server, variable("NO_PROXY")):
        return None
    return _parse_proxy(variable(name), name)


def _parse_proxy(text: str, setting: str) -> URL:
    with contextlib.suppress(ValueError):
        proxy = URL(text.strip() if "://" in text else f"http://{text.strip()}")
        if proxy.host and proxy.scheme in ("http", "https", *SOCKS_SCHEMES):
            return proxy
    # The value is not quoted, because it may hold a password.
    raise ApiError(0, "Proxy", f"{setting} is not HOST:PORT or an http, https or socks5 URL")


def _is_exempt(server: URL, no_proxy: str) -> bool:
    host = (server.raw_host or "").lower()
    address = _as_address(host)
    if host == "localhost" or (address is not None and address.is_loopback):
        return True
    entries = (entry.strip() for entry in no_proxy.lower().split(","))
    return any(_matches(entry, host, address, str(server.port)) for entry in entries)


def _matches(entry: str, host: str, address: IPv4Address | IPv6Address | None, port: str) -> bool:
    if entry == "*":
        return True
    if "/" in entry:
        try:
            return address is not None and address in ip_network(entry, strict=False)
        except ValueError:
            return False
    name, entry_port = _split_port(entry)
    if not name or entry_port not in ("", port):
        return False
    if address is not None:
        return address == _as_address(name)
    if name.startswith((".", "*.")):
        return host.endswith(name.removeprefix("*"))
    return host == name or host.endswith(f".{name}")


def _split_port(entry: str) -> tuple[str, str]:
    """Splits HOST:PORT. An IPv6 address has a port only if it is in brackets."""
    name, _, port = entry.rpartition(":")
    if name.startswith("[") and name.endswith("]"):
        return name[1:-1], port
    return (name, port) if entry.count(":") == 1 else (entry, "")


def _as_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
