"""Replaces `dispatcher.kube.http.transport`: the same bytes, with no HTTP, TLS or socket."""

import asyncio
from collections import deque

import orjson

from dispatcher.kube.errors import ApiError


class InMemoryTransport:
    def __init__(self, server):
        self.server = f"memory://{server.name}"
        self._server = server

    async def send(self, method, target, body, headers):
        server = self._server
        answer = await server.stand_ins.ask(server.answer, method, target, body, headers)
        if isinstance(answer, ApiError):
            raise answer
        return answer

    async def reset(self):
        """There is no connection to drop."""

    close = reset


class Response:
    """As much of aiohttp's response, and of its content, as the client uses."""

    def __init__(self):
        self.ended = False
        self._chunks = deque()
        self._fed = asyncio.Event()

    @classmethod
    def of(cls, obj):
        response = cls()
        response.feed(orjson.dumps(obj))
        response.close()
        return response

    @property
    def content(self):
        return self

    def feed(self, chunk):
        self._chunks.append(chunk)
        self._fed.set()

    async def readany(self):
        while not (self._chunks or self.ended):
            self._fed.clear()
            await self._fed.wait()
        return self._chunks.popleft() if self._chunks else b""

    def close(self):
        self.ended = True
        self._fed.set()

    release = close
