"""Connections through a SOCKS5 proxy. Imported only when one is used."""

from ssl import SSLContext
from typing import Any

import aiohttp_socks
from aiohttp.connector import Connection
from yarl import URL

from dispatcher.kube.errors import NotConnectedError
from dispatcher.kube.http.proxies import SOCKS_PORT


class SocksConnector(aiohttp_socks.ProxyConnector):
    """Reports the library's errors, which are not aiohttp's, as ApiErrors."""

    def __init__(self, proxy: URL, tls: SSLContext, limit: int) -> None:
        host, port = proxy.host or "", proxy.port or SOCKS_PORT
        super().__init__(
            host, port, username=proxy.user, password=proxy.password, ssl=tls, limit=limit
        )
        self._description = f"the SOCKS proxy {host}:{port}"

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        try:
            return await super().connect(*arguments, **options)
        except (aiohttp_socks.ProxyConnectionError, aiohttp_socks.ProxyTimeoutError):
            raise NotConnectedError(
                0, "Unreachable", f"cannot connect to {self._description}"
            ) from None
        except aiohttp_socks.ProxyError as error:
            raise NotConnectedError(
                0, "Unreachable", f"{self._description} failed: {error}"
            ) from None
