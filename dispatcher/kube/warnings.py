"""The `Warning` headers of an API server's responses, such as those of admission webhooks."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# RFC 7234: a code, an agent, a quoted text and an optional date. A proxy may join several.
_WARNING = re.compile(r'(?:^|,)\s*(\d{3}) \S+ "((?:[^"\\]|\\.)*)"')
_KUBERNETES_CODE = "299"

_handler: ContextVar[Callable[[str], None] | None] = ContextVar("warning_handler", default=None)


@contextmanager
def handle_warnings(handler: Callable[[str], None] | None) -> Iterator[None]:
    """Passes the warnings of the requests made in this block to `handler`. None drops them.

    Tasks started in the block inherit the handler, and an inner block replaces it.
    """
    token = _handler.set(handler)
    try:
        yield
    finally:
        _handler.reset(token)


def warn(text: str) -> None:
    """Passes a warning to the current handler, if there is one."""
    if handler := _handler.get():
        handler(text)


def parse_warnings(headers: Iterable[str]) -> list[str]:
    """Returns the texts of the warnings with code 299. Other codes come from HTTP caches."""
    return [
        re.sub(r"\\(.)", r"\1", text)
        for header in headers
        for code, text in _WARNING.findall(header)
        if code == _KUBERNETES_CODE and text
    ]
