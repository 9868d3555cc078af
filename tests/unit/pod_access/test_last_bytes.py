"""A slow reader gets the end of a stream over TLS, on the event loop that the servers use."""

import asyncio
import base64
import hashlib
import re
import socket
from contextlib import suppress

import aiohttp
import pytest
import uvloop
from yarl import URL

from dispatcher.kube.http.upgrades import Dial, open_raw, open_websocket
from dispatcher.kube.pod_exec import PROTOCOL, RemoteProcess
from tests.certificates import SERVER

OUTPUT = b"\x82\x7e\x80\x01\x01" + bytes(32 << 10)
SUCCESS = b'\x82\x15\x03{"status":"Success"}'
GUID = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


def send_and_close(listener, tls, frames):
    with tls.wrap_socket(listener.accept()[0], server_side=True) as stream:
        key = re.search(rb"Sec-WebSocket-Key: (\S+)", stream.recv(4096), re.IGNORECASE)[1]
        accept = base64.b64encode(hashlib.sha1(key + GUID, usedforsecurity=False).digest())
        stream.sendall(
            b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            b"Sec-WebSocket-Accept: %s\r\nSec-WebSocket-Protocol: %s\r\n\r\n%s"
            % (accept, PROTOCOL.encode(), frames)
        )
        stream.setblocking(False)
        with suppress(OSError):
            stream.unwrap()


async def over_websocket(dial):
    process = RemoteProcess(await open_websocket(dial, "GET", PROTOCOL))
    async for _ in process:
        await asyncio.sleep(0.0005)
    return await process.wait() == 0


async def relayed(dial):
    switched, received = await open_raw(dial, "GET", [("Sec-WebSocket-Key", "a")]), bytearray()
    while data := await switched.connection.reader.read(32 << 10):
        received += data
        await asyncio.sleep(0.0005)
    return received.endswith(SUCCESS)


@pytest.mark.parametrize("read", [over_websocket, relayed])
def test_what_came_just_before_the_server_closed_is_not_lost(read, tmp_path):
    tls = SERVER.server_context(tmp_path)

    async def reads_to_the_end(frames):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.settimeout(20)
            url = URL(f"https://127.0.0.1:{listener.getsockname()[1]}/")
            async with aiohttp.TCPConnector(ssl=False) as connector, asyncio.timeout(20):
                sending = asyncio.to_thread(send_and_close, listener, tls, frames)
                reading = read(Dial(connector, url, [], None, None))
                return (await asyncio.gather(sending, reading))[1]

    for count in range(40, 72, 4):
        assert uvloop.run(reads_to_the_end(OUTPUT * count + SUCCESS))
