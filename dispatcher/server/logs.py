"""Logs go to standard error: one JSON object a line, or plain lines on a terminal."""

import logging
import sys
from typing import Any

import orjson
import structlog
from structlog.typing import Processor

MISSING_RIGHT = "this process's role lacks a right"


def log_denial(told: set[tuple[str, str]], verb: str, resource: str, message: str) -> None:
    """Logs a missing right once for each verb and resource, as refused requests are retried."""
    if (verb, resource) not in told:
        told.add((verb, resource))
        structlog.get_logger().warning(MISSING_RIGHT, verb=verb, resource=resource, cause=message)


def configure_logs(level: str) -> None:
    details: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        # Plain tracebacks only: richer ones print local variables, credentials among them.
        structlog.processors.format_exc_info,
    ]
    renderer: Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer(_dumps)
    )
    structlog.configure(
        processors=[structlog.contextvars.merge_contextvars, *details, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.add_logger_name, *details],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, renderer],
        )
    )
    # Libraries log only warnings, because the Kubernetes client's debug output holds Secrets.
    handler.setLevel(logging.WARNING)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def _dumps(entry: Any, **_: Any) -> str:
    try:
        return orjson.dumps(entry, default=str, option=orjson.OPT_NON_STR_KEYS).decode()
    except TypeError:
        # A lone surrogate or a huge integer must not make a call to the log raise.
        return orjson.dumps({key: ascii(value) for key, value in entry.items()}).decode()
