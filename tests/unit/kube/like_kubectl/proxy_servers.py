"""An HTTP and a SOCKS5 proxy. Whichever host is asked for, they connect to loopback."""

import asyncio
import base64
import contextlib
import ipaddress
import re

from dispatcher.tasks import cancel


class Proxy:
    def __init__(self, port):
        self.port = port
        self.address = ""
        self.seen = []
        """The host, the port and the login of each connection."""
        self.refuses = False

    async def http(self, reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        host, _, port = head.split()[1].rpartition(":")
        login = re.search(r"Proxy-Authorization: Basic (\S+)", head)
        self.seen.append((host, int(port), base64.b64decode(login[1]).decode() if login else ""))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")

    async def socks5(self, reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await reader.readexactly(1)
        login = ""
        if 2 in await counted():
            writer.write(b"\x05\x02")
            await reader.readexactly(1)
            login = (await counted() + b":" + await counted()).decode()
            writer.write(b"\x01\x00")
        else:
            writer.write(b"\x05\x00")
        is_name = (await reader.readexactly(4))[3] == 3
        raw = await (counted() if is_name else reader.readexactly(4))
        host = raw.decode() if is_name else str(ipaddress.ip_address(raw))
        self.seen.append((host, int.from_bytes(await reader.readexactly(2)), login))
        writer.write(bytes([5, 2 if self.refuses else 0, 0, 1]) + bytes(6))


async def _copy(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)


@contextlib.asynccontextmanager
async def proxying(protocol, server, tls=None):
    proxy, tunnels = Proxy(int(server.url.rpartition(":")[2])), []

    async def tunnel(reader, writer):
        with contextlib.closing(writer):
            await getattr(proxy, protocol)(reader, writer)
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", proxy.port)
            await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    def accept(reader, writer):
        tunnels.append(asyncio.create_task(tunnel(reader, writer)))

    listener = await asyncio.start_server(accept, "127.0.0.1", 0, ssl=tls)
    proxy.address = f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
    try:
        yield proxy
    finally:
        listener.close()
        await cancel(*tunnels)
