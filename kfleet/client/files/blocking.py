"""Runs long work on local files in a thread that stops when its task is cancelled."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")


async def in_thread(work: Callable[[Callable[[], None]], _T]) -> _T:
    """`work` is given a function to call often, which raises once the task has been cancelled.

    So Ctrl-C ends a command at once, and not when the thread is through.
    """
    is_wanted = True

    def check() -> None:
        if not is_wanted:
            raise asyncio.CancelledError

    try:
        return await asyncio.to_thread(work, check)
    finally:
        is_wanted = False
