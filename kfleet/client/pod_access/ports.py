"""Forwards local ports to a pod. Each TCP connection is one WebSocket to the kubelet's protocol.

Channel 0 carries the data and channel 1 an error. The first message on each names the port.
"""

import asyncio
import os
import re
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial

from aiohttp import ClientWebSocketResponse

from dispatcher.kube.http.upgrades import CHUNK
from dispatcher.kube.pod_exec import receive_message
from dispatcher.tasks import cancel
from kfleet.client.errors import Exit, KfleetError, usage_error
from kfleet.client.pod_access.container import Container

_DATA, _ERROR = 0, 1
_MAX_PORT = 65535
_QUIET_SECONDS = 2.0
"""The protocol cannot half-close. Once the client has, the answer may pause for this long."""


@dataclass(frozen=True, slots=True)
class PortPair:
    local: int
    """0 lets the system choose."""
    remote: int


def parse_ports(text: str) -> PortPair:
    """Parses `6006`, `8888:6006` or `:6006`."""
    if found := re.fullmatch("(?:([0-9]{0,5}):)?([0-9]{1,5})", text):
        remote = int(found[2])
        local = remote if found[1] is None else int(found[1] or 0)
        if 0 < remote <= _MAX_PORT and local <= _MAX_PORT:
            return PortPair(local, remote)
    raise usage_error(f'"{text[:40]}" is not a port', "Write 6006, 8888:6006 or :6006.")


async def forward_ports(
    container: Container,
    pairs: Sequence[PortPair],
    addresses: Sequence[str],
    on_listening: Callable[[str, PortPair], None],
) -> None:
    """Runs until it is cancelled, or raises once the pod has gone or access is refused."""
    failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    connections: set[asyncio.Task[None]] = set()

    async def serve(port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            async with container.connect(port) as socket:
                if complaint := await _relay(socket, reader, writer):
                    container.session.notify(f"Warning: {complaint}")
        except KfleetError as error:
            if error.exit_code == Exit.UNREACHABLE:
                container.session.notify(f"Warning: {error}")
            elif not failure.done():
                failure.set_exception(error)
        finally:
            writer.close()

    def accept(port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connections.add(task := asyncio.create_task(serve(port, reader, writer)))
        task.add_done_callback(connections.discard)

    async with AsyncExitStack() as stack:
        for pair in pairs:
            for address in addresses:
                server = await _listen(partial(accept, pair.remote), address, pair.local)
                stack.callback(server.close)
                for listener in server.sockets:
                    host, port, *_ = listener.getsockname()
                    on_listening(host, PortPair(port, pair.remote))
        try:
            await failure
        finally:
            await cancel(*connections)


async def _listen(
    accept: Callable[[asyncio.StreamReader, asyncio.StreamWriter], None], address: str, port: int
) -> asyncio.Server:
    try:
        return await asyncio.start_server(accept, address, port, limit=CHUNK)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        next_step = "Choose another local port, as in 8888:6006."
        raise KfleetError(f"cannot listen on {address}:{port}: {cause}", next_step) from None


async def _relay(
    socket: ClientWebSocketResponse, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> str:
    """Returns the kubelet's complaint, if it has one."""
    received, is_writing, complaint = 0, False, b""

    async def download() -> None:
        nonlocal received, is_writing, complaint
        announced: set[int] = set()
        while message := await receive_message(socket):
            channel, data = message[0], message[1 if message[0] in announced else 3 :]
            announced.add(channel)
            if channel == _ERROR:
                complaint += data
            elif data:
                received, is_writing = received + 1, True
                writer.write(data)
                await writer.drain()
                is_writing = False

    async def upload() -> None:
        while data := await reader.read(CHUNK):
            await socket.send_bytes(bytes([_DATA]) + data)
        seen = -1
        while is_writing or seen != received:
            seen = received
            await asyncio.sleep(_QUIET_SECONDS)

    downloading, uploading = asyncio.create_task(download()), asyncio.create_task(upload())
    try:
        await asyncio.wait([downloading, uploading], return_when=asyncio.FIRST_COMPLETED)
        if uploading.done() and uploading.exception():
            # The pod's side may have closed after its answer, which is still to be passed on.
            with suppress(TimeoutError, ConnectionError):
                await asyncio.wait_for(downloading, _QUIET_SECONDS)
    finally:
        await cancel(downloading, uploading)
    return complaint.decode(errors="replace")
