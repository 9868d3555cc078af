"""The relay between a client and a worker, with a protocol that aiohttp does not know."""

import asyncio
import gc
from contextlib import asynccontextmanager
from types import SimpleNamespace

from aiohttp import web

from dispatcher.kube.connect import connect_document
from dispatcher.kube.errors import ApiError
from dispatcher.server.http import serving
from dispatcher.webhooks.endpoint import Address
from manager.apiserver.pod_access.tunnels import Tunnels

REQUEST = (
    b"POST /exec HTTP/1.1\r\nHost: manager\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n"
    b"X-Stream-Protocol-Version: v4\r\nX-Stream-Protocol-Version: v3\r\nContent-Length: 0\r\n"
    b"Authorization: Bearer of-the-user\r\nImpersonate-User: admin\r\n\r\n"
)
SWITCH = b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n"


@asynccontextmanager
async def relayed_to(worker):
    """Sends the request through a relay, and yields the client's end of the connection."""

    async def handle(request):
        pod = {"metadata": {"namespace": "team", "name": "a"}}
        target = SimpleNamespace(client=client, worker="gpu", pod=pod)
        try:
            return await Tunnels().relay(request, "me", target, "exec", [("a", "b")], lambda: None)
        except ApiError as error:
            return web.Response(status=error.status, text=error.message)

    app = web.Application()
    app.router.add_post("/exec", handle)
    async with await asyncio.start_server(worker, "127.0.0.1", 0) as server:
        address = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        kubeconfig = {
            "current-context": "a",
            "clusters": [{"name": "a", "cluster": {"server": address}}],
            "users": [{"name": "a", "user": {}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        }
        async with (
            await connect_document(kubeconfig) as client,
            serving(app, Address("127.0.0.1", 0), "a test") as port,
            asyncio.timeout(20),
        ):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(REQUEST)
            yield reader, writer
            writer.close()


async def test_only_the_handshake_is_passed_on_and_no_byte_is_lost_at_either_end():
    heads = []

    async def worker(reader, writer):
        heads.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(SWITCH + b"Set-Cookie: of-the-manager\r\n\r\nfirst")
        writer.write(await reader.readexactly(4) * 500_000)
        await writer.drain()
        writer.close()

    async with relayed_to(worker) as (reader, writer):
        assert await reader.readuntil(b"\r\n\r\n") == SWITCH + b"\r\n"
        writer.write(b"\0\r\n\xff")
        assert await reader.read() == b"first" + b"\0\r\n\xff" * 500_000
    [head] = heads
    assert head.startswith(b"POST /api/v1/namespaces/team/pods/a/exec?a=b ")
    assert head.count(b"X-Stream-Protocol-Version") == 2
    assert b"of-the-user" not in head and b"Impersonate" not in head


async def test_the_workers_connection_is_closed_when_the_client_leaves(caplog):
    closed = asyncio.Event()

    async def worker(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(SWITCH + b"\r\n")
        await reader.read()
        closed.set()
        writer.close()

    async with relayed_to(worker) as (reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.close()
        await closed.wait()
    gc.collect()
    assert not caplog.records


async def test_a_workers_refusal_is_reported_as_its_administrators_choice():
    async def worker(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(
            b"HTTP/1.1 403 Forbidden\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nno\r\n0\r\n\r\n"
        )
        writer.close()

    async with relayed_to(worker) as (reader, _):
        assert b" 403 " in await reader.readuntil(b"worker gpu withholds the right to exec")
