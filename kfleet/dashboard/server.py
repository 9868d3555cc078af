"""The page's files and its one WebSocket, behind a token and a check of the Host header.

The token is the first part of every path. A cookie would also be sent to every other port.
"""

import os
import re
import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import PurePath

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from kfleet.client.errors import KfleetError
from kfleet.dashboard.board import Board
from kfleet.dashboard.viewer import Source, Viewer

_LOOPBACK = "127.0.0.1"
# Checking the name stops DNS rebinding. Any port is allowed, as an SSH tunnel may change it.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
_MAX_REQUEST = 4096
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@asynccontextmanager
async def serving(
    board: Board, source: Source, port: int = 0, routes: Iterable[web.RouteDef] = ()
) -> AsyncIterator[str]:
    """Serves the page on loopback, and yields the address to open, which holds the token."""
    token = secrets.token_urlsafe(24)
    runner = web.AppRunner(
        _application(board, source, token, routes),
        access_log=None,
        shutdown_timeout=0.1,
        handler_cancellation=True,
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, _LOOPBACK, port).start()
        except OSError as error:
            # asyncio's own wording differs between Python versions.
            reason = os.strerror(error.errno).lower() if error.errno else error
            cause = f"cannot listen on port {port}: {reason}"
            raise KfleetError(cause, "Choose another with --port, or leave it out.") from None
        yield f"http://{_LOOPBACK}:{runner.addresses[0][1]}/{token}/"
    finally:
        await runner.cleanup()


def _application(
    board: Board, source: Source, token: str, routes: Iterable[web.RouteDef]
) -> web.Application:
    folder = files("kfleet.dashboard") / "static"
    static = {
        entry.name: (entry.read_bytes(), _TYPES[suffix])
        for entry in folder.iterdir()
        if (suffix := PurePath(entry.name).suffix) in _TYPES
    }

    async def file(request: web.Request) -> web.Response:
        name = request.match_info["name"] or "index.html"
        if name not in static:
            raise web.HTTPNotFound
        body, content_type = static[name]
        return web.Response(body=body, content_type=content_type, charset="utf-8")

    async def live(request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(max_msg_size=_MAX_REQUEST, compress=False)
        await socket.prepare(request)
        await Viewer(board, source, socket).run()
        return socket

    async def add_slash(_: web.Request) -> web.Response:
        raise web.HTTPFound(f"/{token}/")

    app = web.Application(middlewares=[_guard(token)])
    app.on_response_prepare.append(_add_headers)
    app.router.add_get("/{token}", add_slash)
    app.router.add_get("/{token}/live", live)
    app.add_routes(routes)
    app.router.add_get("/{token}/{name:.*}", file)
    return app


def _guard(token: str) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not _OWN_HOST.fullmatch(host):
            raise web.HTTPForbidden(text="This page answers only as 127.0.0.1 or localhost.\n")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="This page answers no other site.\n")
        given = request.path.removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that kfleet dashboard printed.\n")
        return await handler(request)

    return guard


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
