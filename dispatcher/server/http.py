"""Serving an aiohttp application for as long as a block runs."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ssl import SSLContext

from aiohttp import web

from dispatcher.server.errors import FatalError
from dispatcher.server.options import Address

_DRAIN_SECONDS = 1.0


@asynccontextmanager
async def serving(
    app: web.Application, address: Address, purpose: str, tls: SSLContext | None = None
) -> AsyncIterator[int]:
    """Yields the port, which the system chooses if that of `address` is 0."""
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
