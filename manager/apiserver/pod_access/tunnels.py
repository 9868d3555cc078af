"""Relays a stream between a client and a worker's API server, without reading its protocol.

Clients speak WebSocket or SPDY, in several versions each. The worker's API server knows them all,
so the handshake is passed on to it, and from then on only bytes are.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from aiohttp import web
from prometheus_client import Counter as CounterMetric
from prometheus_client import Gauge

from dispatcher.api.kinds import POD
from dispatcher.api.objects import key_of
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from dispatcher.kube.http.upgrades import CHUNK, RawConnection, open_raw, render_head
from dispatcher.tasks import cancel
from manager.apiserver.pod_access.targets import Target, access_errors
from manager.apiserver.requests import bad_request

MAX_PER_USER = 64
MAX_IN_ALL = 256
BYTES_PER_SECOND = 32 << 20
"""The limit on all streams of one replica together, which leaves the event loop to dispatch."""

_LEAST_COST = 16 << 10
"""A small read takes as much time as one of this size, so it is counted as one."""
_BURST_SECONDS = 0.01
_LAST_BYTES_SECONDS = 10.0
_HANDSHAKE = frozenset(
    {
        "connection",
        "upgrade",
        "sec-websocket-accept",
        "sec-websocket-key",
        "sec-websocket-protocol",
        "sec-websocket-version",
        "x-stream-protocol-version",
    }
)
_OPEN = Gauge("kfleet_pod_streams", "Open streams to pods: exec, attach, cp and port-forward.")
_BYTES = CounterMetric("kfleet_pod_stream_bytes", "Bytes relayed in streams to and from pods.")


class Tunnels:
    """The open streams of one replica, and their limits."""

    def __init__(self) -> None:
        self._open: Counter[str] = Counter()
        self._busy_until = 0.0

    async def relay(
        self,
        request: web.Request,
        user: str,
        target: Target,
        subresource: str,
        query: Sequence[tuple[str, str]],
        on_open: Callable[[], None],
    ) -> web.Response:
        """Returns when the stream has ended. Raises ApiError if it cannot be opened."""
        upgrade = request.headers.get("Upgrade", "").lower()
        if upgrade not in ("websocket", "spdy/3.1"):
            raise bad_request("this request must upgrade its connection to WebSocket or SPDY")
        method = "GET" if upgrade == "websocket" else "POST"
        headers = [*_handshake(list(request.headers.items())), ("Content-Length", "0")]
        opening = target.client.upgrade(
            path_of(POD, *key_of(target.pod), subresource),
            query,
            lambda dial: open_raw(dial, method, headers),
            resource=f"pods/{subresource}",
        )
        with self.held_by(user), access_errors(target.worker, subresource):
            async with opening as switched:
                on_open()
                head = render_head("HTTP/1.1 101 Switching Protocols", _handshake(switched.headers))
                if request.transport is not None:
                    client = RawConnection(request.transport)
                    client.writer.write(head)
                    await self._join(client, switched.connection)
        # The connection is closed by now, so this is never sent.
        return web.Response()

    @contextmanager
    def held_by(self, user: str) -> Iterator[None]:
        if self._open[user] >= MAX_PER_USER:
            raise _too_many(f"{user} has {MAX_PER_USER} streams to pods open")
        if self._open.total() >= MAX_IN_ALL:
            raise _too_many(f"the manager has {MAX_IN_ALL} streams to pods open")
        self._open[user] += 1
        try:
            with _OPEN.track_inprogress():
                yield
        finally:
            self._open -= Counter([user])

    async def _join(self, client: RawConnection, worker: RawConnection) -> None:
        upward = asyncio.create_task(self._copy(client, worker))
        downward = asyncio.create_task(self._copy(worker, client))
        left = asyncio.create_task(client.lost.wait())
        try:
            await asyncio.wait([downward, left], return_when=asyncio.FIRST_COMPLETED)
            if left.done():
                # A command that reads no input must not keep the stream of a client that has gone.
                await asyncio.wait([upward], timeout=_LAST_BYTES_SECONDS)
        finally:
            client.writer.close()
            await cancel(upward, downward, left)

    async def _copy(self, source: RawConnection, sink: RawConnection) -> None:
        """Reads no faster than the sink takes it. Once the sink has gone, the rest is dropped."""
        while data := await source.reader.read(CHUNK):
            if not sink.writer.is_closing():
                sink.writer.write(data)
                _BYTES.inc(len(data))
                with suppress(ConnectionError):
                    await sink.writer.drain()
            await asyncio.sleep(self._charge(len(data)))
        await sink.flush()

    def _charge(self, size: int) -> float:
        """Counts bytes against the limit, and returns for how long their stream must pause."""
        now = time.monotonic()
        cost = max(size, _LEAST_COST) / BYTES_PER_SECOND
        self._busy_until = max(self._busy_until, now) + cost
        return max(0.0, self._busy_until - now - _BURST_SECONDS)


def _handshake(headers: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """The headers that choose the protocol. No other header of a client reaches a worker."""
    return [(name, value) for name, value in headers if name.lower() in _HANDSHAKE]


def _too_many(cause: str) -> ApiError:
    return ApiError(429, "TooManyRequests", f"{cause}, which is the limit")
