"""One cluster's pool of connections, and the credentials that go with each request."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import aiohttp
from yarl import URL

from dispatcher.kube.errors import ApiError, from_answer, malformed
from dispatcher.kube.http.credentials import Credential, Credentials, Source
from dispatcher.kube.http.proxies import SOCKS_SCHEMES, choose_proxy
from dispatcher.kube.http.redirects import follow_redirects
from dispatcher.kube.http.tls import Tls, context_for
from dispatcher.kube.http.upgrades import Dial
from dispatcher.kube.warnings import parse_warnings, warn

_T = TypeVar("_T")

MAX_ANSWER = 128 << 20
_MAX_ERROR = 1 << 20
# Each warning is a header, and an API server may send more or longer ones than aiohttp expects.
_MAX_HEADERS = 1024
_MAX_HEADER_SIZE = 32 << 10


@dataclass(frozen=True, slots=True)
class Endpoint:
    """An API server's address, and how to connect to it."""

    server: str
    tls: Tls
    server_name: str | None = None
    """The name in the server's certificate, if it is not the one in the address."""
    proxy: str | None = field(default=None, repr=False)
    headers: tuple[tuple[str, str], ...] = ()
    """Headers that are sent with every request."""


class Transport:
    """Sends HTTP requests to one API server. After a 401 it tries once with new credentials."""

    def __init__(self, endpoint: Endpoint, source: Source, connections: int) -> None:
        self.server = endpoint.server
        self.credentials = Credentials(source)
        self._server_name = endpoint.server_name
        self._connections = connections
        self._tls = endpoint.tls
        self._headers = endpoint.headers
        proxy = choose_proxy(URL(self.server), endpoint.proxy, os.environ)
        is_socks = proxy is not None and proxy.scheme in SOCKS_SCHEMES
        self._socks_proxy = proxy if is_socks else None
        self._http_proxy = None if is_socks else proxy
        self._session = self._open(self._tls)
        self._retired: aiohttp.ClientSession | None = None
        self._upgraded: set[aiohttp.TCPConnector] = set()

    async def send(
        self, method: str, target: str, body: bytes | None, headers: dict[str, str]
    ) -> aiohttp.ClientResponse:
        """Returns a successful response, which the caller must release. `target` is quoted."""
        credential = await self.credentials.get()
        try:
            return await self._send(method, target, body, headers, credential)
        except ApiError as error:
            if error.status != 401 or not await self.credentials.replace(credential):
                raise
        return await self._send(method, target, body, headers, await self.credentials.get())

    @asynccontextmanager
    async def upgrade(
        self, target: str, switch: Callable[[Dial], Awaitable[_T]]
    ) -> AsyncIterator[_T]:
        """Lets `switch` open a connection of its own, which takes no place in the pool."""

        async def attempt(credential: Credential) -> _T:
            if self._session.closed:
                raise ApiError(0, "Closed", "the connection to this cluster has been closed")
            tls, headers = self._tls, [("User-Agent", "kfleet"), *self._headers]
            if credential.certificate:
                tls = replace(tls, certificate=credential.certificate, key=credential.key)
            if credential.authorization:
                headers.append(("Authorization", credential.authorization))
            await stack.enter_async_context(connector := self._connector(tls))
            self._upgraded.add(connector)
            stack.callback(self._upgraded.discard, connector)
            url = URL(self.server + target, encoded=True)
            return await switch(Dial(connector, url, headers, self._http_proxy, self._server_name))

        async with AsyncExitStack() as stack:
            credential = await self.credentials.get()
            try:
                opened = await attempt(credential)
            except ApiError as error:
                if error.status != 401 or not await self.credentials.replace(credential):
                    raise
                opened = await attempt(await self.credentials.get())
            yield opened

    async def reset(self) -> None:
        """Drops every connection, because after an outage they may be dead but still look open."""
        if not self._session.closed:
            await self._renew_pool(self._tls)
            await self._close_retired()
            await self._close_upgraded()

    async def close(self) -> None:
        await self.credentials.close()
        await self._session.close()
        await self._close_retired()
        await self._close_upgraded()

    async def _send(
        self,
        method: str,
        target: str,
        body: bytes | None,
        headers: dict[str, str],
        credential: Credential,
    ) -> aiohttp.ClientResponse:
        if credential.authorization:
            headers = {**headers, "Authorization": credential.authorization}
        url = URL(self.server + target, encoded=True)
        send = partial(self._request, method, body, headers, credential)
        response = await follow_redirects(send, url, self._tls)
        for warning in parse_warnings(response.headers.getall("Warning", ())):
            warn(warning)
        if response.status < 300:
            return response
        answer = await read_body(response, _MAX_ERROR)
        if secret := credential.authorization.partition(" ")[2]:
            # A gateway's error page may repeat the request's headers.
            answer = answer.replace(f" {secret}".encode(), b" [hidden]")
        raise from_answer(response.status, answer, response.headers.get("Retry-After", ""))

    async def _request(
        self,
        method: str,
        body: bytes | None,
        headers: dict[str, str],
        credential: Credential,
        url: URL,
    ) -> aiohttp.ClientResponse:
        if self._session.closed:
            raise ApiError(0, "Closed", "the connection to this cluster has been closed")
        if credential.certificate and credential.certificate != self._tls.certificate:
            await self._renew_pool(
                replace(self._tls, certificate=credential.certificate, key=credential.key)
            )
        try:
            return await self._session.request(
                method,
                url,
                data=body,
                headers=[*headers.items(), *self._headers],
                allow_redirects=False,
                proxy=self._http_proxy,
                server_hostname=self._server_name,
            )
        except asyncio.CancelledError:
            # Closing a pool cancels the requests that wait for a place in it, not their tasks.
            if (task := asyncio.current_task()) and not task.cancelling():
                raise ApiError(0, "Unreachable", "the connection was reset") from None
            raise

    async def _renew_pool(self, tls: Tls) -> None:
        """Opens a new pool. The old one finishes its requests, and closes at the next renewal."""
        older, session = self._retired, self._open(tls)
        self._retired, self._session, self._tls = self._session, session, tls
        if older is not None:
            await older.close()

    async def _close_retired(self) -> None:
        if self._retired is not None:
            await self._retired.close()

    async def _close_upgraded(self) -> None:
        for connector in list(self._upgraded):
            await connector.close()

    def _open(self, tls: Tls) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=self._connector(tls),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "kfleet"},
            max_headers=_MAX_HEADERS,
            max_field_size=_MAX_HEADER_SIZE,
        )

    def _connector(self, tls: Tls) -> aiohttp.TCPConnector:
        if self._socks_proxy is None:
            return aiohttp.TCPConnector(limit=self._connections, ssl=context_for(tls))
        from dispatcher.kube.http.socks import SocksConnector

        # This connector ignores a request's server_hostname, so the context has to carry it.
        context = context_for(tls, self._server_name)
        return SocksConnector(self._socks_proxy, context, self._connections)


async def read_chunk(response: aiohttp.ClientResponse) -> bytes:
    """Returns the next part of the body, or no bytes at its end."""
    try:
        return await response.content.readany()
    except RuntimeError:
        # aiohttp raises this if the pool was closed between two reads.
        raise aiohttp.ClientConnectionError from None


async def read_body(response: aiohttp.ClientResponse, limit: int = MAX_ANSWER) -> bytes:
    chunks, size = [], 0
    try:
        while chunk := await read_chunk(response):
            chunks.append(chunk)
            size += len(chunk)
            if size > limit:
                raise malformed(f"is larger than {limit >> 20} MiB")
    finally:
        response.release()
    return b"".join(chunks)
