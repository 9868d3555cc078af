"""One cluster's pool of connections, and the credentials that go with each request."""

import asyncio
import contextlib
import ipaddress
import urllib.request
from dataclasses import dataclass, field, replace

import aiohttp
from yarl import URL

from dispatcher.kube.credentials import Credential, Credentials, Source
from dispatcher.kube.errors import ApiError, from_answer, malformed
from dispatcher.kube.tls import Tls, context_for
from dispatcher.kube.warnings import parse_warnings, warn

MAX_ANSWER = 128 << 20
_MAX_ERROR = 1 << 20


@dataclass(frozen=True, slots=True)
class Endpoint:
    server: str
    tls: Tls
    server_name: str | None = None
    """The name in the server's certificate, if it is not the one in the address."""
    proxy: str | None = field(default=None, repr=False)


class Transport:
    def __init__(self, endpoint: Endpoint, source: Source, connections: int) -> None:
        self.server = endpoint.server
        self.credentials = Credentials(source)
        self._server_name = endpoint.server_name
        self._connections = connections
        self._tls = endpoint.tls
        self._proxy = endpoint.proxy or _proxy_from_environment(self.server)
        self._session = self._open(self._tls)
        self._retired: aiohttp.ClientSession | None = None

    async def send(
        self, method: str, target: str, body: bytes | None, headers: dict[str, str]
    ) -> aiohttp.ClientResponse:
        """The successful response, still to be read and released. `target` is already quoted."""
        credential = await self.credentials.get()
        try:
            return await self._send(method, target, body, headers, credential)
        except ApiError as error:
            if error.status != 401 or not await self.credentials.replace(credential):
                raise
        return await self._send(method, target, body, headers, await self.credentials.get())

    async def reset(self) -> None:
        """Drops every connection: after an outage they may be dead without knowing it."""
        if not self._session.closed:
            await self._renew_pool(self._tls)
            await self._close_retired()

    async def close(self) -> None:
        await self.credentials.close()
        await self._session.close()
        await self._close_retired()

    async def _send(
        self,
        method: str,
        target: str,
        body: bytes | None,
        headers: dict[str, str],
        credential: Credential,
    ) -> aiohttp.ClientResponse:
        if self._session.closed:
            raise ApiError(0, "Closed", "the connection to this cluster has been closed")
        if credential.certificate and credential.certificate != self._tls.certificate:
            await self._renew_pool(
                replace(self._tls, certificate=credential.certificate, key=credential.key)
            )
        if credential.authorization:
            headers = {**headers, "Authorization": credential.authorization}
        try:
            response = await self._session.request(
                method,
                URL(self.server + target, encoded=True),
                data=body,
                headers=headers,
                allow_redirects=False,
                proxy=self._proxy,
                server_hostname=self._server_name,
            )
        except asyncio.CancelledError:
            # Closing a pool cancels the requests that wait for a place in it, not their tasks.
            if (task := asyncio.current_task()) and not task.cancelling():
                raise ApiError(0, "Unreachable", "the connection was reset") from None
            raise
        for warning in parse_warnings(response.headers.getall("Warning", ())):
            warn(warning)
        if response.status < 300:
            return response
        answer = await read_body(response, _MAX_ERROR)
        if secret := credential.authorization.partition(" ")[2]:
            # A gateway's error page may repeat the request's headers.
            answer = answer.replace(f" {secret}".encode(), b" [hidden]")
        raise from_answer(response.status, answer, response.headers.get("Retry-After", ""))

    async def _renew_pool(self, tls: Tls) -> None:
        """Requests under way finish on the old pool, which is closed at the next renewal."""
        older, session = self._retired, self._open(tls)
        self._retired, self._session, self._tls = self._session, session, tls
        if older is not None:
            await older.close()

    async def _close_retired(self) -> None:
        if self._retired is not None:
            await self._retired.close()

    def _open(self, tls: Tls) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=self._connections, ssl=context_for(tls)),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "kfleet"},
        )


async def read_chunk(response: aiohttp.ClientResponse) -> bytes:
    """Empty at the end of the body."""
    try:
        return await response.content.readany()
    except RuntimeError:
        # How aiohttp tells a reader who was not waiting when the pool was closed.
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


def _proxy_from_environment(server: str) -> str | None:
    """HTTPS_PROXY and NO_PROXY, address ranges included, as kubectl reads them."""
    url = URL(server)
    host, proxies = url.host or "", urllib.request.getproxies()
    if host == "localhost" or urllib.request.proxy_bypass(host):
        return None
    for exempt in ("127.0.0.0/8", "::1", *proxies.get("no", "").split(",")):
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(exempt.strip(), strict=False):
                return None
    return proxies.get(url.scheme)
