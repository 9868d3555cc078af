"""One cluster's pool of connections, and the credentials that go with each request."""

import asyncio
import contextlib
import ipaddress
import os
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import aiohttp
from kubernetes_asyncio.client.rest import RESTClientObject
from yarl import URL

from dispatcher.kube.credentials import Credential, Credentials, Source
from dispatcher.kube.errors import ApiError, from_answer, malformed

if TYPE_CHECKING:
    from kubernetes_asyncio.client import Configuration

MAX_ANSWER = 128 << 20
_MAX_ERROR = 1 << 20


@dataclass(frozen=True, slots=True)
class InlineTls:
    """PEM data that takes the place of the configuration's files."""

    authority: bytes = b""
    certificate: bytes = b""
    key: bytes = field(default=b"", repr=False)


class Transport:
    def __init__(self, configuration: "Configuration", tls: InlineTls, source: Source) -> None:
        self.server = str(configuration.host)
        self.credentials = Credentials(source)
        self._configuration = configuration
        self._tls = tls
        self._proxy = configuration.proxy or _proxy_from_environment(self.server)
        self._session = self._open(tls)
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
                server_hostname=self._configuration.tls_server_name,
            )
        except asyncio.CancelledError:
            # Closing a pool cancels the requests that wait for a place in it, not their tasks.
            if (task := asyncio.current_task()) and not task.cancelling():
                raise ApiError(0, "Unreachable", "the connection was reset") from None
            raise
        if response.status < 300:
            return response
        answer = await read_body(response, _MAX_ERROR)
        if secret := credential.authorization.partition(" ")[2]:
            # A gateway's error page may repeat the request's headers.
            answer = answer.replace(f" {secret}".encode(), b" [hidden]")
        raise from_answer(response.status, answer, response.headers.get("Retry-After", ""))

    async def _renew_pool(self, tls: InlineTls) -> None:
        """Requests under way finish on the old pool, which is closed at the next renewal."""
        older, session = self._retired, self._open(tls)
        self._retired, self._session, self._tls = self._session, session, tls
        if older is not None:
            await older.close()

    async def _close_retired(self) -> None:
        if self._retired is not None:
            await self._retired.close()

    def _open(self, tls: InlineTls) -> aiohttp.ClientSession:
        inline = {"ssl_ca_cert": tls.authority, "cert_file": tls.certificate, "key_file": tls.key}
        try:
            with contextlib.ExitStack() as files:
                for setting, pem in inline.items():
                    if pem:
                        setattr(self._configuration, setting, files.enter_context(_as_file(pem)))
                pool = RESTClientObject(self._configuration).pool_manager
        except OSError as error:
            cause = getattr(error, "reason", None) or error.strerror
            raise ApiError(0, "TLS", f"a certificate or key cannot be loaded: {cause}") from None
        # The library's own session looks up .netrc and proxy variables, in a thread, per request.
        connector = pool.connector
        pool.detach()
        return aiohttp.ClientSession(
            connector=connector,
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "kfleet"},
        )


async def read_body(response: aiohttp.ClientResponse, limit: int = MAX_ANSWER) -> bytes:
    chunks, size = [], 0
    try:
        while chunk := await response.content.readany():
            chunks.append(chunk)
            size += len(chunk)
            if size > limit:
                raise malformed(f"is larger than {limit >> 20} MiB")
    finally:
        response.release()
    return b"".join(chunks)


@contextlib.contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    """OpenSSL loads keys only from files. On Linux this one never touches a disk."""
    if sys.platform == "linux" and hasattr(os, "memfd_create"):
        with os.fdopen(os.memfd_create("pem"), "wb") as file:
            file.write(content)
            file.flush()
            yield f"/proc/self/fd/{file.fileno()}"
    else:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pem")
            path.write_bytes(content)
            yield str(path)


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
