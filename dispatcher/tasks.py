"""Named background tasks that are started again when they crash."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterable
from typing import Any, ParamSpec, TypeVar

_P = ParamSpec("_P")
_A = TypeVar("_A")
_R = TypeVar("_R")


def backoff(failures: int, first: float, longest: float) -> float:
    """The delay after this many failures in a row: `first`, doubling up to `longest`."""
    return min(first * 2.0 ** min(failures - 1, 32), longest)


def _log_exception(event: str, **fields: str) -> None:
    # Every command imports this module, and structlog would add a tenth to its time.
    import structlog

    structlog.get_logger().exception(event, **fields)


def notify(handlers: Iterable[Callable[_P, None]], *args: _P.args, **kwargs: _P.kwargs) -> None:
    """Calls every handler, even if one fails."""
    for handler in handlers:
        try:
            handler(*args, **kwargs)
        except Exception:
            _log_exception("a handler failed", handler=getattr(handler, "__qualname__", ""))


async def supervise(name: str, run: Callable[[], Awaitable[None]]) -> None:
    """Runs `run` until it returns. A crash is logged, and followed by a new start."""
    clock = asyncio.get_running_loop().time
    failures = 0
    while True:
        started = clock()
        try:
            return await run()
        except Exception:
            failures = 1 if clock() - started > 60 else failures + 1
            _log_exception("a task crashed and will start again", task=name)
        await asyncio.sleep(backoff(failures, 0.1, 30.0))


async def cancel(*tasks: asyncio.Task[Any]) -> None:
    """Cancels the tasks and waits until they have ended."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


class Tasks:
    """Supervised tasks that end together: on `stop()`, or on leaving `async with`."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def spawn(self, name: str, run: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        task = asyncio.create_task(supervise(name, run), name=name)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def stop(self) -> None:
        while running := [task for task in self._running if not task.done()]:
            await cancel(*running)

    async def __aenter__(self) -> "Tasks":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()


async def forever() -> None:
    """Waits until it is cancelled."""
    await asyncio.Event().wait()


async def in_order(
    work: Callable[[_A], Coroutine[object, object, _R]], items: Iterable[_A], at_once: int
) -> AsyncGenerator[_R, None]:
    """Yields `work(item)` for each item. At most `at_once` results are in memory."""
    running: deque[asyncio.Task[_R]] = deque()
    try:
        for item in items:
            running.append(asyncio.create_task(work(item)))
            if len(running) >= at_once:
                yield await running.popleft()
        while running:
            yield await running.popleft()
    finally:
        await cancel(*running)


async def all_in_order(
    work: Callable[[_A], Coroutine[object, object, _R]], items: Iterable[_A], at_once: int = 16
) -> list[_R]:
    return [result async for result in in_order(work, items, at_once)]
