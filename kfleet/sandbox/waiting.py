"""Waiting for conditions, and for several things at once."""

import asyncio
import inspect
import pprint
import signal
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from dispatcher.kube.errors import ApiError
from dispatcher.tasks import cancel
from kfleet.sandbox.errors import SandboxError

_SHOWN_CHARACTERS = 6000
_T = TypeVar("_T")


class NeverHappenedError(SandboxError, AssertionError):
    """A wait ran out of time."""


async def eventually(
    read: Callable[[], Any],
    holds: Callable[[Any], object] = bool,
    *,
    timeout: float = 30.0,
    what: str = "the condition",
) -> Any:
    """Returns the first value of `read`, which may be async, for which `holds` is true.

    A failed assertion, an API error, and a field or object that is missing all mean "not yet".
    """
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        value, problem = None, ""
        try:
            value = await value_of(read)
            if holds(value):
                return value
        except NeverHappenedError:
            raise
        except (AssertionError, ApiError, LookupError, TypeError, AttributeError) as error:
            problem = f"\nLast error: {error!r}"
        if time.monotonic() > deadline:
            raise NeverHappenedError(
                f"Waited {timeout:g} s for {what}.{problem}\nLast value: {describe(value)}"
            )
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, 0.2)


async def value_of(read: Callable[[], Any]) -> Any:
    value = read()
    return await value if inspect.isawaitable(value) else value


def describe(value: object) -> str:
    """Formats a value for a failed wait's message. An object's status comes first."""
    if isinstance(value, list):
        return f"[{', '.join(map(describe, value))}]"[:_SHOWN_CHARACTERS]
    if isinstance(value, dict) and "metadata" in value:
        metadata = {key: item for key, item in value["metadata"].items() if key != "managedFields"}
        value = {"status": value.get("status"), **value, "metadata": metadata}
    return pprint.pformat(value, width=140, compact=True, sort_dicts=False)[:_SHOWN_CHARACTERS]


async def together(*steps: Awaitable[object]) -> None:
    """Runs the steps at once. The first error cancels the rest and is raised as it is."""
    tasks = [asyncio.ensure_future(step) for step in steps]
    try:
        await asyncio.gather(*tasks)
    finally:
        await cancel(*tasks)


def run_until_interrupted(main: Coroutine[Any, Any, _T]) -> _T:
    """Like `asyncio.run`, but SIGTERM and SIGHUP clean up as Ctrl-C does."""

    async def guarded() -> _T:
        task = asyncio.create_task(main)

        def interrupt() -> None:
            # A second signal must not cut the clean-up short.
            if not task.cancelling():
                task.cancel()

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, interrupt)
        return await task

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
