"""What streams to pods cost the manager's event loop, with TLS on both sides and no API server."""

import asyncio
import multiprocessing
import socket
import ssl
import time
from contextlib import suppress
from types import SimpleNamespace

import uvloop
from aiohttp import web
from prometheus_client import REGISTRY

from dispatcher.kube.connect import connect_document
from dispatcher.server.http import serving
from dispatcher.webhooks.endpoint import Address
from manager.apiserver.pod_access.tunnels import BYTES_PER_SECOND, Tunnels
from manager.virtual_nodes.certificate import self_signed
from tests.bench.support.figures import Figure

STREAMS = (1, 64)
SECONDS = 4

_UNTIL_STEADY = 1
_HOST, _MIB = "127.0.0.1", 1 << 20
_UPGRADE = b"Connection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n"


def run():
    return [figure for count in STREAMS for figure in uvloop.run(_measure(count))]


async def _measure(count):
    """This process only relays. Another is both the worker and the clients, at full speed."""
    listener, tunnels = socket.create_server((_HOST, 0)), Tunnels()
    cluster = {"server": f"https://{_HOST}:{listener.getsockname()[1]}"}
    kubeconfig = {
        "current-context": "a",
        "clusters": [{"name": "a", "cluster": cluster | {"insecure-skip-tls-verify": True}}],
        "users": [{"name": "a", "user": {}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
    }
    opened = asyncio.Semaphore(0)

    async def handle(request):
        pod = {"metadata": {"namespace": "team", "name": "a"}}
        target = SimpleNamespace(client=client, worker="gpu", pod=pod)
        return await tunnels.relay(request, "me", target, "exec", [], opened.release)

    app = web.Application()
    app.router.add_post("/", handle)
    async with (
        await connect_document(kubeconfig) as client,
        serving(app, Address(_HOST, 0), "the relay", self_signed(_HOST)) as port,
    ):
        peers = multiprocessing.get_context("spawn").Process(
            target=_run_peers, args=(listener, port, count)
        )
        peers.start()
        try:
            for _ in range(count):
                await asyncio.wait_for(opened.acquire(), 60)
            await asyncio.sleep(_UNTIL_STEADY)
            before, turns = _now(), []
            while (started := _now())[0] < before[0] + SECONDS:
                await asyncio.sleep(0)
                turns.append(time.process_time() - started[1])
                await asyncio.sleep(0.005)
            seconds, cpu, relayed = (b - a for a, b in zip(before, _now(), strict=True))
        finally:
            peers.kill()
            listener.close()
    at_the_limit = cpu / relayed * BYTES_PER_SECOND
    return [
        Figure(f"{count} at once: relayed", relayed / seconds / _MIB, "MiB/s"),
        Figure("  Share of one core at the limit", 100 * at_the_limit, "%", at_most=25),
        Figure("  CPU time of the longest turn of the loop", 1000 * max(turns), "ms", at_most=20),
    ]


def _now():
    relayed = REGISTRY.get_sample_value("kfleet_pod_stream_bytes_total")
    return time.monotonic(), time.process_time(), relayed


def _run_peers(listener, port, count):
    async def worker(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 101 Switching Protocols\r\n" + _UPGRADE)
        with suppress(ConnectionError):
            while True:
                writer.write(bytes(_MIB // 4))
                await writer.drain()
                await asyncio.sleep(0)

    async def client():
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        reader, writer = await asyncio.open_connection(_HOST, port, ssl=tls, limit=_MIB)
        writer.write(b"POST / HTTP/1.1\r\nHost: manager\r\n" + _UPGRADE)
        while await reader.read(_MIB):
            pass

    async def main():
        await asyncio.start_server(worker, sock=listener, ssl=self_signed(_HOST))
        await asyncio.gather(*(client() for _ in range(count)))

    uvloop.run(main())
