"""What fake pods print, served to their API server as a kubelet serves it."""

import asyncio
import re
import ssl
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from aiohttp import web

from dispatcher.api.formats.times import parse_time
from kfleet.sandbox.servers.children import LOOPBACK, ReservedPort


class PodLog:
    def __init__(self) -> None:
        self.lines: list[tuple[float, str, str]] = []
        """The time, the container and the text, which ends with a newline if its line does."""
        self.first_served = 0
        self.ended = False
        self.changed = asyncio.Event()

    def write(self, container: str, text: str) -> None:
        parts = re.findall("[^\n]*\n|[^\n]+", text)
        self.lines += [(time.time(), container, part) for part in parts]
        self._notify()

    def rotate(self) -> None:
        """As after a kubelet's rotation, only open streams get what was written until now."""
        self.first_served = len(self.lines)

    def end(self) -> None:
        self.ended = True
        self._notify()

    def _notify(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()


class LogServer:
    """The kubelet's log endpoint. It answers only a client with the control plane's own key."""

    def __init__(
        self, find: Callable[[str, str], PodLog | None], other_routes: Iterable[web.RouteDef] = ()
    ) -> None:
        self.port = ReservedPort()
        self._find = find
        app = web.Application()
        app.router.add_get("/containerLogs/{namespace}/{pod}/{container}", self._serve)
        app.add_routes(other_routes)
        self._runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True
        )

    async def start(self, certificate_file: Path, key_file: Path) -> None:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate_file)
        tls.verify_mode = ssl.CERT_REQUIRED
        tls.load_cert_chain(certificate_file, key_file)
        await self._runner.setup()
        await web.TCPSite(self._runner, LOOPBACK, self.port.number, ssl_context=tls).start()

    async def stop(self) -> None:
        await self._runner.cleanup()
        self.port.release()

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        path, query = request.match_info, request.query
        log = self._find(path["namespace"], path["pod"])
        if log is None:
            raise web.HTTPBadRequest(text=f'container "{path["container"]}" is waiting to start')
        since = parse_time(query["sinceTime"]) if "sinceTime" in query else 0.0
        starts_line = True

        def rendered(start: int) -> list[bytes]:
            nonlocal starts_line
            parts = []
            for moment, container, text in log.lines[start:]:
                if container == path["container"]:
                    is_stamped = starts_line and query.get("timestamps") == "true"
                    if moment >= since:
                        parts.append(_render(moment if is_stamped else None, text))
                    starts_line = text.endswith("\n")
            return parts

        lines, seen = rendered(log.first_served), len(log.lines)
        lines = lines[max(0, len(lines) - int(query.get("tailLines", len(lines)))) :]
        response = web.StreamResponse()
        with suppress(ConnectionError):
            await response.prepare(request)
            await response.write(b"".join(lines))
            while query.get("follow") == "true" and (seen < len(log.lines) or not log.ended):
                if seen == len(log.lines):
                    await log.changed.wait()
                lines, seen = rendered(seen), len(log.lines)
                await response.write(b"".join(lines))
        return response


def _render(moment: float | None, text: str) -> bytes:
    stamp = f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%S.%f}000Z " if moment else ""
    return f"{stamp}{text}".encode()
