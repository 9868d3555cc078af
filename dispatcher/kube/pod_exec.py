"""Runs a command in a pod's container, over WebSocket with the protocol `v5.channel.k8s.io`.

Each message starts with the number of its channel. Both directions have back-pressure, so a
command that reads and writes much must have its input written and its output read at the same time.
"""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial

import aiohttp
import orjson

from dispatcher.api.kinds import POD
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import ApiError, from_status, malformed
from dispatcher.kube.http.upgrades import CHUNK, open_websocket
from dispatcher.tasks import cancel

PROTOCOL = "v5.channel.k8s.io"
STDIN, STDOUT, STDERR, STATUS, RESIZE, CLOSE = 0, 1, 2, 3, 4, 255

_PING_SECONDS = 15.0
_STDERR_KEPT = 4096


async def receive_message(socket: aiohttp.ClientWebSocketResponse) -> bytes:
    """Returns the next message, or no bytes once the connection has ended.

    A quiet connection is pinged, so that load balancers keep it and TCP notices if it is dead. No
    answer is required, because the server reads no ping while the command's input is backed up.
    """
    while True:
        try:
            message = await socket.receive(_PING_SECONDS)
        except TimeoutError:
            with suppress(ConnectionError):
                await socket.ping()
            continue
        if message.type is not aiohttp.WSMsgType.BINARY:
            return b""
        if message.data:
            return bytes(message.data)


class RemoteProcess:
    """A command that runs in a container. Iterating yields `(STDOUT or STDERR, bytes)`.

    The iteration ends when the command has exited. It raises ApiError if the command could not be
    started, or if the connection broke first, so output that ends without an error is whole.
    """

    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self._exit_code: int | None = None
        self.stderr = b""
        """The end of what the command has written to its standard error."""

    async def write(self, data: bytes) -> bool:
        """Sends input. Returns False if the connection has ended; reading then tells why."""
        for start in range(0, len(data), CHUNK):
            if not await self._send(STDIN, data[start : start + CHUNK]):
                return False
        return True

    async def close_stdin(self) -> None:
        await self._send(CLOSE, bytes([STDIN]))

    async def feed(self, chunks: AsyncIterable[bytes]) -> None:
        """Sends all of the input and closes it. Stops early if the command has ended."""
        async for chunk in chunks:
            if not await self.write(chunk):
                return
        await self.close_stdin()

    async def resize(self, columns: int, rows: int) -> None:
        await self._send(RESIZE, orjson.dumps({"Width": columns, "Height": rows}))

    def __aiter__(self) -> "RemoteProcess":
        return self

    async def __anext__(self) -> tuple[int, bytes]:
        while self._exit_code is None:
            message = await receive_message(self._socket)
            if not message:
                raise ApiError(0, "Unreachable", "the connection broke before the command ended")
            channel, data = message[0], message[1:]
            if channel == STDERR:
                self.stderr = (self.stderr + data)[-_STDERR_KEPT:]
            if data and channel == STATUS:
                self._exit_code = _exit_code_of(data)
            elif data and channel in (STDOUT, STDERR):
                return channel, data
        raise StopAsyncIteration

    async def stdout(self) -> AsyncIterator[bytes]:
        async for channel, data in self:
            if channel == STDOUT:
                yield data

    async def wait(self) -> int:
        """Discards the output that is still to come, and returns the exit code."""
        while self._exit_code is None:
            await anext(self, None)
        return self._exit_code

    async def communicate(self, chunks: AsyncIterable[bytes]) -> int:
        """Feeds the input while it discards the output, and returns the exit code."""
        feeding, waiting = asyncio.create_task(self.feed(chunks)), asyncio.create_task(self.wait())
        try:
            await asyncio.wait([feeding, waiting], return_when=asyncio.FIRST_COMPLETED)
            if feeding.done():
                feeding.result()
            return await waiting
        finally:
            await cancel(feeding, waiting)

    async def _send(self, channel: int, data: bytes) -> bool:
        try:
            await self._socket.send_bytes(bytes([channel]) + data)
        except ConnectionError:
            return False
        return True


def _exit_code_of(message: bytes) -> int:
    try:
        status = orjson.loads(message)
    except orjson.JSONDecodeError:
        status = None
    if not isinstance(status, dict):
        raise malformed("has no valid status of the command")
    if status.get("status") == "Success":
        return 0
    error = from_status(status)
    for cause in (error.details or {}).get("causes") or ():
        if cause.get("reason") == "ExitCode" and cause.get("message", "").isdecimal():
            return int(cause["message"])
    raise error


def stream_options(*, stdin: bool, tty: bool) -> list[tuple[str, str]]:
    """The query that asks for the streams. A terminal has no separate standard error."""
    wanted = {"stdin": stdin, "stdout": True, "stderr": not tty, "tty": tty}
    return [(name, "true") for name, is_wanted in wanted.items() if is_wanted]


@asynccontextmanager
async def open_exec(
    client: Client,
    namespace: str,
    pod: str,
    container: str,
    command: Sequence[str],
    *,
    stdin: bool = False,
    tty: bool = False,
) -> AsyncIterator[RemoteProcess]:
    """Starts the command. Leaving the block drops the connection, which may not end the command."""
    query = [
        ("container", container),
        *(("command", word) for word in command),
        *stream_options(stdin=stdin, tty=tty),
    ]
    switch = partial(open_websocket, method="GET", protocol=PROTOCOL)
    path = path_of(POD, namespace, pod, "exec")
    async with client.upgrade(path, query, switch, resource="pods/exec") as socket:
        yield RemoteProcess(socket)
