"""The network between the manager and one worker: a TCP proxy that can be made to misbehave."""

import asyncio
import math
import time
from collections import deque
from typing import cast

from kfleet.sandbox.servers.children import LOOPBACK

_HELD_BYTES = 4 << 20


class Link:
    """A TCP proxy on loopback that can delay, hold or drop the traffic to `target_port`."""

    def __init__(self, target_port: int) -> None:
        self.target_port = target_port
        self.port = 0
        self.accepted = 0
        """How many connections have been attempted in all."""
        self._delay = 0.0
        self._is_cut = False
        self._holds_requests = False
        self._holds_answers = False
        self._idle_limit = math.inf
        self._idle_resets = False
        self._connections: set[_Connection] = set()
        self._server: asyncio.Server | None = None

    @property
    def open_connections(self) -> int:
        """The number of connections that the client has not closed."""
        return sum(not connection.near.closed for connection in self._connections)

    async def start(self) -> None:
        loop = asyncio.get_running_loop()
        self._server = await loop.create_server(lambda: _Connection(self).near, LOOPBACK, 0)
        self.port = self._server.sockets[0].getsockname()[1]

    def stop(self) -> None:
        if self._server:
            self._server.close()
        self.drop_connections()

    def slow(self, round_trip: float) -> None:
        """Adds this many seconds to every round trip."""
        self._delay = round_trip / 2

    def cut(self) -> None:
        """Ends every connection, and every new one at once."""
        self._is_cut = True
        self.drop_connections()

    def silence(self, *, answers_only: bool = False) -> None:
        """Passes nothing and reports nothing. As with TCP, what was sent arrives on `restore`."""
        self._holds_requests = not answers_only
        self._holds_answers = True

    def limit_idle(self, seconds: float, *, reset: bool = False) -> None:
        """Forgets a connection that is idle for so long, as a NAT gateway does.

        Both ends then hear nothing more; with `reset`, it is closed as by a load balancer.
        """
        self._idle_limit, self._idle_resets = seconds, reset
        for connection in list(self._connections):
            connection.check_idle()

    def drop_connections(self) -> None:
        """Ends the present connections, with whatever they hold. New ones are not affected."""
        for connection in list(self._connections):
            connection.abort()

    def restore(self) -> None:
        """Undoes every fault. Connections that were forgotten are closed."""
        self._delay, self._idle_limit = 0.0, math.inf
        self._is_cut = self._holds_requests = self._holds_answers = False
        for connection in list(self._connections):
            if connection.forgotten:
                connection.abort()
            else:
                connection.near.forward()
                connection.far.forward()


class _Connection:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.near = _End(self)
        self.far = _End(self)
        self.forgotten = False
        self.last_used = time.monotonic()
        self._dialing: asyncio.Task[None] | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    def open(self) -> None:
        self.link.accepted += 1
        if self.link._is_cut:
            self.abort()
            return
        self.link._connections.add(self)
        self._dialing = asyncio.create_task(self._dial())
        self.check_idle()

    async def _dial(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            await loop.create_connection(lambda: self.far, LOOPBACK, self.link.target_port)
        except OSError:
            self.far.connection_lost(None)
        self.near.forward()

    def check_idle(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        left = self.last_used + self.link._idle_limit - time.monotonic()
        if 0 < left < math.inf:
            self._idle_timer = asyncio.get_running_loop().call_later(left, self.check_idle)
        elif left <= 0 and self.link._idle_resets:
            self.abort()
        elif left <= 0:
            self.forgotten = True

    def abort(self) -> None:
        for end in (self.near, self.far):
            if end.transport and not end.closed:
                end.transport.abort()
        self.discard()

    def discard(self) -> None:
        self.link._connections.discard(self)
        for pending in (self._dialing, self._idle_timer):
            if pending:
                pending.cancel()


class _End(asyncio.Protocol):
    """One socket of a connection, and what it has received that the other has yet to send."""

    def __init__(self, connection: _Connection) -> None:
        self.transport: asyncio.Transport | None = None
        self.closed = False
        self._connection = connection
        self._held: deque[tuple[float, bytes]] = deque()
        self._held_bytes = 0
        self._congested = False
        self._timer: asyncio.TimerHandle | None = None

    @property
    def _other(self) -> "_End":
        return self._connection.far if self is self._connection.near else self._connection.near

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        if self is self._connection.near:
            self._connection.open()

    def data_received(self, data: bytes) -> None:
        """Queues data. Empty data marks the end of the stream, and is delayed like any other."""
        self._connection.last_used = now = time.monotonic()
        self._held.append((now + self._connection.link._delay, data))
        self._held_bytes += len(data)
        self.forward()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed = True
        if self._other.closed or (self._connection.forgotten and self._connection.near.closed):
            self._connection.abort()
        else:
            self.data_received(b"")

    def pause_writing(self) -> None:
        self._congested = True

    def resume_writing(self) -> None:
        self._congested = False
        self._other.forward()

    def forward(self) -> None:
        connection, other = self._connection, self._other
        link = connection.link
        silent = link._holds_requests if self is connection.near else link._holds_answers
        if self._timer:
            self._timer.cancel()
        while self._held and other.transport and not other.closed:
            if silent or connection.forgotten or other._congested:
                break
            if (wait := self._held[0][0] - time.monotonic()) > 0:
                self._timer = asyncio.get_running_loop().call_later(wait, self.forward)
                break
            _, data = self._held.popleft()
            self._held_bytes -= len(data)
            if data:
                other.transport.write(data)
            else:
                other.transport.close()
        if self.transport and not self.closed:
            if self._held_bytes > _HELD_BYTES:
                self.transport.pause_reading()
            else:
                self.transport.resume_reading()
