"""Relays a log in bounded memory, and limits how many requests are open at once."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

from aiohttp import web

from dispatcher.kube.errors import ApiError
from dispatcher.tasks import cancel

MAX_PER_USER = 16
MAX_IN_ALL = 128

_HANG_UP_CHECK = 0.5


class RequestLimiter:
    """Limits the open requests of each user, and of all users together."""

    def __init__(self) -> None:
        self._open: Counter[str] = Counter()

    @contextmanager
    def held_by(self, user: str) -> Iterator[None]:
        if self._open[user] >= MAX_PER_USER:
            raise _too_many(f"you have {MAX_PER_USER} logs or requests open, which is the limit")
        if self._open.total() >= MAX_IN_ALL:
            raise _too_many(f"the manager has {MAX_IN_ALL} logs open, which is the limit")
        self._open[user] += 1
        try:
            yield
        finally:
            self._open -= Counter([user])


def _too_many(message: str) -> ApiError:
    return ApiError(429, "TooManyRequests", message)


async def relay(
    request: web.Request,
    chunks: AsyncIterator[bytes],
    *,
    status: int = 200,
    content_type: str = "text/plain",
) -> web.StreamResponse:
    """Streams a log or a file to the client, reading no faster than the client does."""
    response = web.StreamResponse(status=status, headers={"Content-Type": content_type})

    async def copy() -> None:
        await response.prepare(request)
        async for chunk in chunks:
            await response.write(chunk)

    copying = asyncio.create_task(copy())
    try:
        # A quiet log would otherwise hold its slot long after its reader has left.
        while not copying.done() and request.transport and not request.transport.is_closing():
            await asyncio.wait([copying], timeout=_HANG_UP_CHECK)
        if copying.done():
            copying.result()
    except (ApiError, ConnectionError):
        # With no proper end to the answer, the reader knows that the log is not whole.
        if request.transport:
            request.transport.close()
    finally:
        await cancel(copying)
    return response
