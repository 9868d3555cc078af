"""Keeps a client's credential fresh, whatever its source."""

import asyncio
import base64
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from dispatcher.kube.errors import ApiError
from dispatcher.tasks import backoff, cancel

REREAD_INTERVAL = 60.0
_RENEW_AHEAD = 300.0
_SHORTEST_USE = 1.0


@dataclass(frozen=True, slots=True)
class Credential:
    """An Authorization header, a client certificate or both, valid for `lifetime` seconds."""

    authorization: str = field(default="", repr=False)
    lifetime: float = math.inf
    certificate: bytes = field(default=b"", repr=False)
    key: bytes = field(default=b"", repr=False)


Source: TypeAlias = Callable[[], Awaitable[Credential]]


class Credentials:
    """Keeps a credential fresh.

    A renewal is a task of its own, shared by all requests. They wait for it only if the credential
    has expired or was refused, and their deadlines do not cut it short.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._current = Credential()
        self._expires = self._renew_at = self._next_attempt = -math.inf
        self._failure: ApiError | None = None
        self._failures = 0
        self._renewal: asyncio.Task[None] | None = None

    async def get(self) -> Credential:
        now = time.monotonic()
        if now < self._renew_at:
            return self._current
        if self._renewal is None and now >= self._next_attempt:
            self._renewal = asyncio.create_task(self._renew(), name="renew credentials")
        if now >= self._expires:
            # Do not wait after a failure, or a plugin that hangs would look like a slow server.
            if self._renewal is not None and self._failure is None:
                await asyncio.wait([self._renewal])
            if self._failure is not None:
                raise credentials_error(self._failure.message)
        return self._current

    async def replace(self, refused: Credential) -> bool:
        """Renews a credential that got a 401. Returns whether there is another one to try."""
        if refused is self._current:
            self._expires = self._renew_at = -math.inf
        return await self.get() != refused

    async def close(self) -> None:
        if self._renewal is not None:
            await cancel(self._renewal)

    async def _renew(self) -> None:
        try:
            self._current = await self._source()
        except ApiError as error:
            self._failure = error
            self._failures += 1
            self._next_attempt = time.monotonic() + backoff(self._failures, _SHORTEST_USE, 8.0)
        else:
            now, lifetime = time.monotonic(), self._current.lifetime
            self._failure, self._failures = None, 0
            self._expires = now + lifetime
            self._renew_at = self._expires - min(lifetime / 2, _RENEW_AHEAD)
            self._next_attempt = now + _SHORTEST_USE
        finally:
            self._renewal = None


def credentials_error(message: str) -> ApiError:
    return ApiError(0, "Credentials", message)


async def constant(credential: Credential) -> Credential:
    return credential


def bearer(token: object) -> str:
    """The Authorization header for a token."""
    text = token.strip() if isinstance(token, str) else ""
    if not (text and text.isascii() and text.isprintable()):
        raise credentials_error("the token is empty, or holds a character that a header cannot")
    return f"Bearer {text}"


def basic(username: object, password: object) -> str:
    return f"Basic {base64.b64encode(f'{username}:{password}'.encode()).decode()}"


async def read_token_file(path: Path) -> Credential:
    try:
        token = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise credentials_error(f"cannot read the token file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise credentials_error(
            f"cannot read the token file {path}: it is not UTF-8 text"
        ) from None
    return Credential(bearer(token), 2 * REREAD_INTERVAL)
