"""The command-line options of the manager and the agent."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Literal, TypeAlias

from dispatcher.server.errors import FatalError
from dispatcher.webhooks.endpoint import Address

Role: TypeAlias = Literal["manager", "agent", "archive"]

WEBHOOK_PORT = 9443
USER_API_PORT = 9444
"""The aggregated API's default port in a pod. The Service always exposes it on this port."""

_ADDRESS = re.compile(r"(?:\[([0-9a-fA-F:.]+)\]|([A-Za-z0-9._-]{0,253})):([0-9]{1,5})")


@dataclass(frozen=True)
class Options:
    role: Role
    listen: Address
    kubeconfig: Path | None = None
    config: Path | None = None
    install: bool = False
    webhook_address: Address | None = None
    admission: bool = True
    webhook_port: int | None = None
    user_api_port: int | None = None

    def __post_init__(self) -> None:
        if self.webhook_address and self.webhook_port:
            raise FatalError("--webhook-url already names a port; leave out --webhook-port")
        if self.user_api_port and self.role != "manager":
            raise FatalError("only the manager serves the user API; leave out --user-api-port")

    @property
    def webhook_listen(self) -> Address:
        return self.webhook_address or Address("", self.webhook_port or WEBHOOK_PORT)

    @property
    def user_api_listen(self) -> Address:
        """Where the aggregated API listens. Outside a cluster, the default is any free port."""
        default = 0 if self.webhook_address else USER_API_PORT
        return Address(self.webhook_listen.host, self.user_api_port or default)


def parse_listen(text: str, setting: str = "--listen") -> Address:
    address = _parse_address(text)
    if address is None:
        raise FatalError(f"{setting} must be HOST:PORT, such as 127.0.0.1:8081, not {text[:80]!r}")
    return address


def parse_host(text: str, setting: str) -> str:
    """A name or an IP address that another process can call."""
    address = _parse_address(str(Address(text, 1)))
    if address is None or not address.host or _is_wildcard(address.host):
        raise FatalError(f"{setting} must be a host that others can call, not {text[:80]!r}")
    return address.host


def parse_webhook_url(text: str) -> Address:
    scheme, _, rest = text.partition("://")
    address = _parse_address(rest.removesuffix("/")) if scheme.lower() == "https" else None
    if address is None or not address.host:
        raise FatalError(
            "--webhook-url must be https://HOST:PORT with no path, such as https://127.0.0.1:9443"
        )
    if _is_wildcard(address.host):
        raise FatalError(
            f"--webhook-url needs an address that the API server can call, not {address.host}"
        )
    return address


def _parse_address(text: str) -> Address | None:
    match = _ADDRESS.fullmatch(text)
    if match is None or not 0 < int(match[3]) < 65536:
        return None
    return Address((match[1] or match[2]).lower(), int(match[3]))


def _is_wildcard(host: str) -> bool:
    try:
        return ip_address(host).is_unspecified
    except ValueError:
        return False
