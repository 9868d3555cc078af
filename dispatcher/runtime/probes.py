"""`/healthz`, `/readyz` and, unless it has a port of its own, `/metrics`."""

from collections.abc import Callable

from aiohttp import web

from dispatcher.runtime.metrics_server import serve_metrics
from dispatcher.runtime.shipped_roles import METRICS_PATH


def probe_app(why_not_ready: Callable[[], str], *, with_metrics: bool = True) -> web.Application:
    """`why_not_ready` gives an empty text once the process is ready."""

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def readiness(_: web.Request) -> web.Response:
        reason = why_not_ready()
        return web.Response(status=503 if reason else 200, text=reason or "ok")

    app = web.Application()
    app.add_routes([web.get("/healthz", health), web.get("/readyz", readiness)])
    if with_metrics:
        app.router.add_get(METRICS_PATH, serve_metrics)
    return app
