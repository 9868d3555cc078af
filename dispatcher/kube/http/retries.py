"""Decides when a failed request is sent again."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from dispatcher.kube.errors import ApiError
from dispatcher.kube.warnings import warn
from dispatcher.tasks import backoff

_T = TypeVar("_T")

_RETRIES = 4
_RETRIES_WHEN_THROTTLED = 10
"""kubectl retries a throttled request as often."""
_LONGEST_RETRY_AFTER = 60.0
_NOTICEABLE_WAIT = 5.0


def is_transient(method: str, error: ApiError) -> bool:
    """Whether a retry is safe and may help. A write is retried only after a 429."""
    if error.status == 429:
        return True
    return method == "GET" and (error.status >= 500 or error.reason == "Unreachable")


async def with_retries(
    attempt: Callable[[float], Awaitable[_T]],
    should_retry: Callable[[ApiError], bool],
    timeout: float,
    *,
    extend_timeout: bool,
) -> _T:
    """Calls `attempt` with its deadline, in the event loop's time, until it succeeds.

    With `extend_timeout`, the waits that the server asks for do not count against `timeout`.
    """
    now = asyncio.get_running_loop().time
    started, failures = now(), 0
    deadline = started + timeout
    while True:
        try:
            return await attempt(deadline)
        except ApiError as error:
            failures += 1
            is_throttled = error.status == 429 or error.retry_after > 0
            limit = _RETRIES_WHEN_THROTTLED if is_throttled else _RETRIES
            if failures > limit or not should_retry(error):
                raise
            pause = max(error.retry_after, backoff(failures, 0.05, 1.0)) * random.uniform(1.0, 1.2)
            if extend_timeout and 0 < error.retry_after <= _LONGEST_RETRY_AFTER:
                deadline += pause
            if now() + pause >= deadline:
                raise
            if is_throttled and now() + pause - started > _NOTICEABLE_WAIT:
                warn("the API server is busy and has asked kfleet to wait")
        await asyncio.sleep(pause)
