"""Tells the user about crashes in the background tasks of a command that keeps running."""

import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

import structlog
from structlog.typing import EventDict


def report_crashes(notify: Callable[[str], None]) -> None:
    """Sends each logged exception to `notify` once, and drops the rest of this process's log.

    Caches and supervised tasks write a log that is meant for a server. A command reports lasting
    API errors by itself, but an exception is a bug, and its task restarts with no other sign.
    """
    reported: set[tuple[object, ...]] = set()

    def report(_logger: object, _level: str, entry: EventDict) -> NoReturn:
        logged = entry.get("exc_info")
        error = logged if isinstance(logged, BaseException) else logged and sys.exception()
        if error:
            frames = traceback.extract_tb(error.__traceback__)
            where = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
            name = entry.get("task") or entry.get("handler")
            what = f"{entry['event']} ({name})" if name else entry["event"]
            # The error's text is no part of the key, as it may differ on every restart.
            if (key := (what, type(error), where)) not in reported:
                reported.add(key)
                notify(f"Warning: {what}, due to a bug in kfleet: {error!r}{where}")
        raise structlog.DropEvent

    structlog.configure(processors=[report])
