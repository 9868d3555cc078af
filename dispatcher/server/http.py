"""Runs a process's HTTP servers, and answers `/healthz` and `/readyz`."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from ssl import SSLContext

from aiohttp import web
from prometheus_client import Gauge

from dispatcher.server.errors import FatalError
from dispatcher.server.metrics.endpoint import serve_metrics
from dispatcher.server.rbac.shipped_roles import METRICS_PATH
from dispatcher.webhooks.endpoint import Address

_DRAIN_SECONDS = 1.0


@asynccontextmanager
async def serving(
    app: web.Application, address: Address, purpose: str, tls: SSLContext | None = None
) -> AsyncIterator[int]:
    """Serves `app` during the block. Yields the port, which the system chooses if it is 0."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_DRAIN_SECONDS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address.host or None, address.port, ssl_context=tls).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
            raise FatalError(f"cannot serve {purpose} at {address}: {cause}") from error
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


_TASKS = Gauge("kfleet_tasks", "Asyncio tasks in this process.")


def probe_app(why_not_ready: Callable[[], str], *, with_metrics: bool = True) -> web.Application:
    """The application for probes. `why_not_ready` returns an empty string once all is ready."""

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
