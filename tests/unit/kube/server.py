"""A scripted API server on loopback, for the misbehaviour that a real one cannot be asked for."""

import asyncio
import contextlib

import orjson
from aiohttp import web

from dispatcher.kube.connect import connect_document
from dispatcher.multicluster.clusters.credentials.contexts import single_context


def job(name, version, uid="", **metadata):
    identity = {"namespace": "ns", "name": name, "uid": uid or name}
    return {"kind": "Job", "metadata": {**identity, "resourceVersion": str(version), **metadata}}


def listing(version, *items, **metadata):
    page = {"metadata": {"resourceVersion": str(version), **metadata}, "items": list(items)}
    return web.json_response(page)


def status(code, reason="", **headers):
    body = {"kind": "Status", "code": code, "reason": reason, "message": f"refused with {code}"}
    return web.json_response(body, status=code, headers=headers)


def line(event_type, obj):
    return orjson.dumps({"type": event_type, "object": obj}) + b"\n"


async def hang(_request=None):
    await asyncio.Event().wait()


def streaming(*chunks, then_hang=True):
    async def answer(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for chunk in chunks:
            await response.write(chunk)
        if then_hang:
            await hang()
        return response

    return answer


class Server:
    """Gives the answers in `script` in order, and then those of `otherwise`."""

    def __init__(self):
        self.script = []
        self.otherwise = hang
        self.requests = []
        self.url = ""

    async def answer(self, request):
        await request.read()
        self.requests.append(request)
        answer = self.script.pop(0) if self.script else self.otherwise
        return await answer(request) if callable(answer) else answer

    async def connect(self, user=None, **options):
        return await connect_document(single_context({"server": self.url}, user or {}), **options)


@contextlib.asynccontextmanager
async def serving(tls=None):
    server = Server()
    runner = web.ServerRunner(
        web.Server(server.answer, handler_cancellation=True), shutdown_timeout=0.01
    )
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    server.url = f"{'https' if tls else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield server
    finally:
        await runner.cleanup()
