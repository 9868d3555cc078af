"""Requests that switch protocols: to WebSocket, or to any protocol whose bytes are only relayed."""

import asyncio
import http.client
import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import aiohttp
from yarl import URL

from dispatcher.kube.errors import ApiError, from_answer, malformed

CHUNK = 256 << 10
"""The most that is read or sent at once."""

_SWITCHING_PROTOCOLS = 101
_MAX_ERROR = 64 << 10


@dataclass(frozen=True, slots=True)
class Dial:
    """What it takes to open one connection to an API server, outside the pool."""

    connector: aiohttp.TCPConnector
    url: URL
    headers: Sequence[tuple[str, str]] = field(repr=False)
    proxy: URL | None = field(repr=False)
    server_name: str | None

    def refusal(self, status: int, body: bytes) -> ApiError:
        if secret := dict(self.headers).get("Authorization", "").partition(" ")[2]:
            # A gateway's error page may repeat the request's headers.
            body = body.replace(secret.encode(), b"[hidden]")
        if status < 400:
            return malformed(f"is HTTP {status}, so something on the way does not pass on streams")
        return from_answer(status, body, "")


def _keep_last_bytes(transport: asyncio.BaseTransport | None) -> None:
    """Stops reading from the socket for as long as TLS holds bytes that it has not passed on.

    uvloop drops those bytes when it reads the socket's end, so a slow reader would lose them.
    """
    if set_limits := getattr(transport, "set_read_buffer_limits", None):
        set_limits(1, 0)


async def open_websocket(dial: Dial, method: str, protocol: str) -> aiohttp.ClientWebSocketResponse:
    """Opens a WebSocket, which lasts as long as the dial's connector."""

    async def refuse(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Keeps the server's reason, which aiohttp would drop, and follows no redirect."""
        response = await send(request)
        if response.status != _SWITCHING_PROTOCOLS:
            async with response:
                raise dial.refusal(response.status, await response.content.read(_MAX_ERROR))
        if response.connection:
            _keep_last_bytes(response.connection.transport)
        return response

    async with aiohttp.ClientSession(
        connector=dial.connector,
        connector_owner=False,
        timeout=aiohttp.ClientTimeout(),
        middlewares=(refuse,),
    ) as session:
        socket = await session.ws_connect(
            dial.url,
            method=method,
            protocols=(protocol,),
            headers=dial.headers,
            proxy=dial.proxy,
            server_hostname=dial.server_name,
            autoclose=False,
        )
    if socket.protocol != protocol:
        raise malformed(f"does not offer the protocol {protocol}")
    return socket


class RawConnection(asyncio.StreamReaderProtocol):
    """Takes a connection over from aiohttp, which knows no upgrade to SPDY."""

    def __init__(
        self, transport: asyncio.Transport, on_lost: Callable[[], None] = lambda: None
    ) -> None:
        self.reader = asyncio.StreamReader(CHUNK)
        super().__init__(self.reader)
        self.lost = asyncio.Event()
        self._on_lost = on_lost
        self._former = transport.get_protocol()
        _keep_last_bytes(transport)
        transport.set_protocol(self)
        self.connection_made(transport)
        self.writer = asyncio.StreamWriter(transport, self, self.reader, asyncio.get_running_loop())

    def eof_received(self) -> bool:
        """No stream is ever half closed, so the end of the input closes the connection."""
        super().eof_received()
        return False

    def connection_lost(self, exc: Exception | None) -> None:
        # With the error, the reader would drop what has arrived but is still unread.
        super().connection_lost(None)
        self._former.connection_lost(None)
        self._on_lost()
        self.lost.set()

    async def flush(self) -> None:
        """Waits until all that was written has been sent, or the connection is lost."""
        if not self.writer.is_closing():
            self.writer.transport.set_write_buffer_limits(1, 0)
            with suppress(ConnectionError):
                await self.writer.drain()


@dataclass(frozen=True, slots=True)
class Switched:
    """A connection on which the server has switched protocols."""

    headers: Sequence[tuple[str, str]]
    """The headers of the server's response."""
    connection: RawConnection


async def open_raw(dial: Dial, method: str, headers: Iterable[tuple[str, str]]) -> Switched:
    """Sends an upgrade request with these headers, and leaves the new protocol to the caller."""
    request = aiohttp.ClientRequest(
        method,
        dial.url,
        loop=asyncio.get_running_loop(),
        proxy=dial.proxy,
        server_hostname=dial.server_name,
    )
    held = await dial.connector.connect(request, [], aiohttp.ClientTimeout())
    try:
        if held.transport is None:
            raise ConnectionResetError
        connection = RawConnection(held.transport, held.close)
        fields = [("Host", request.headers["Host"]), *headers, *dial.headers]
        connection.writer.write(render_head(f"{method} {dial.url.raw_path_qs} HTTP/1.1", fields))
        return Switched(await _read_response(dial, connection.reader), connection)
    except BaseException:
        held.close()
        raise


def render_head(first_line: str, headers: Iterable[tuple[str, str]]) -> bytes:
    lines = [first_line, *(f"{name}: {value}" for name, value in headers)]
    if not all(line.isprintable() for line in lines):
        raise ApiError(400, "BadRequest", "a header holds a control character")
    return "\r\n".join([*lines, "", ""]).encode()


async def _read_response(dial: Dial, reader: asyncio.StreamReader) -> list[tuple[str, str]]:
    """Returns the headers of a 101 response, and raises the error that any other one states."""
    try:
        first_line, _, rest = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
        status = int(first_line.partition(b" ")[2][:3])
        headers = http.client.parse_headers(io.BytesIO(rest))
        if status == _SWITCHING_PROTOCOLS:
            return headers.items()
        if "Transfer-Encoding" in headers:
            size = int(await reader.readline(), 16)
        else:
            size = int(headers.get("Content-Length", 0))
        raise dial.refusal(status, await reader.readexactly(min(size, _MAX_ERROR)))
    except asyncio.IncompleteReadError:
        raise ConnectionResetError from None
    except (ValueError, asyncio.LimitOverrunError, http.client.HTTPException):
        raise malformed("is not HTTP") from None
