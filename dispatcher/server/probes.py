"""`/healthz`, `/readyz` and, unless it has a port of its own, `/metrics`."""

import asyncio
from collections.abc import Callable

from aiohttp import web
from prometheus_client import Gauge

from dispatcher.server.metrics_server import serve_metrics
from dispatcher.server.shipped_roles import METRICS_PATH

_TASKS = Gauge("kfleet_tasks", "Asyncio tasks in this process.")


def probe_app(why_not_ready: Callable[[], str], *, with_metrics: bool = True) -> web.Application:
    """`why_not_ready` gives an empty text once the process is ready."""

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def readiness(_: web.Request) -> web.Response:
        reason = why_not_ready()
        return web.Response(status=503 if reason else 200, text=reason or "ok")

    loop = asyncio.get_running_loop()
    _TASKS.set_function(lambda: len(asyncio.all_tasks(loop)))
    app = web.Application()
    app.add_routes([web.get("/healthz", health), web.get("/readyz", readiness)])
    if with_metrics:
        app.router.add_get(METRICS_PATH, serve_metrics)
    return app
