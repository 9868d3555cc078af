"""`/healthz`, `/readyz` and `/metrics`."""

from collections.abc import Callable

from aiohttp import web
from prometheus_client import generate_latest


def probe_app(why_not_ready: Callable[[], str]) -> web.Application:
    """`why_not_ready` gives an empty text once the process is ready."""

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def readiness(_: web.Request) -> web.Response:
        reason = why_not_ready()
        return web.Response(status=503 if reason else 200, text=reason or "ok")

    async def metrics(_: web.Request) -> web.Response:
        content_type = "text/plain; version=0.0.4; charset=utf-8"
        return web.Response(body=generate_latest(), headers={"Content-Type": content_type})

    app = web.Application()
    app.add_routes(
        [web.get("/healthz", health), web.get("/readyz", readiness), web.get("/metrics", metrics)]
    )
    return app
