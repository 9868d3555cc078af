"""The manager's connection to the archive, and whether the archive answers."""

import asyncio
import json
import ssl
from base64 import b64decode
from collections.abc import AsyncIterable, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass, field

import aiohttp
import structlog
from prometheus_client import Gauge
from yarl import URL

from dispatcher.api.kinds import SECRET
from dispatcher.api.reports.archive import (
    ARCHIVE_SECRET,
    ARCHIVE_UNAVAILABLE,
    CALLER_HEADER,
    NO_ARCHIVE,
    ROOT,
    Caller,
)
from dispatcher.api.store import Stored
from dispatcher.api.types import Secret
from dispatcher.kube.errors import ApiError, from_answer
from dispatcher.kube.http.transport import read_body, read_chunk
from dispatcher.server.process import Process
from dispatcher.tasks import notify

_log = structlog.get_logger()
_NOT_INSTALLED = "this fleet has no archive, or its archive has never started"
_CONNECT_SECONDS = 5.0
_MAX_ERROR = 1 << 20
_UP = Gauge("kfleet_archive_up", "1 while the archive answers the manager.", ["archive"])


@dataclass(frozen=True, slots=True)
class _Endpoint:
    url: URL
    tls: ssl.SSLContext
    token: str = field(repr=False)


class ArchiveLink:
    """Follows the Secret in which the leading archive says where it is. Every replica has one."""

    def __init__(self, process: Process) -> None:
        self.problem = _NOT_INSTALLED
        """Why the archive cannot be used. It is empty while the archive answers."""
        self._settings = process.configuration.kfleet.workers
        self._endpoint: _Endpoint | None = None
        self._session: aiohttp.ClientSession | None = None
        self._handlers: list[Callable[[], None]] = []
        self._moved = asyncio.Event()
        process.cluster.watch(SECRET, namespace=process.namespace).on_change(self._secret_changed)
        process.always("the archive's health", self._run)

    @property
    def installed(self) -> bool:
        """Whether an archive has started in this fleet, even if it is down now."""
        return self._endpoint is not None

    def on_change(self, handler: Callable[[], None]) -> None:
        """Calls `handler` whenever `problem` has changed."""
        self._handlers.append(handler)

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str] | None = None,
        body: AsyncIterable[bytes] | bytes | None = None,
        caller: Caller | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Yields a successful response, or raises ApiError. `path` is below the API's root.

        Only connecting has a deadline.
        """
        endpoint, session = self._endpoint, self._session
        if endpoint is None:
            raise ApiError(503, NO_ARCHIVE, _NOT_INSTALLED)
        if session is None or session.closed:
            raise _unavailable("this replica of the manager is starting or stopping")
        headers = {
            "Authorization": f"Bearer {endpoint.token}",
            CALLER_HEADER: json.dumps(asdict(caller or Caller())),
        }
        try:
            async with session.request(
                method,
                endpoint.url.with_path(ROOT + path.removeprefix(ROOT)),
                params=params,
                data=body,
                headers=headers,
                ssl=endpoint.tls,
                server_hostname=ARCHIVE_SECRET,
                allow_redirects=False,
            ) as response:
                if response.status == 401:
                    raise _unavailable("it does not accept the token in its Secret")
                if response.status >= 300:
                    raise from_answer(response.status, await read_body(response, _MAX_ERROR), "")
                yield response
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise _unavailable("the manager cannot connect to it") from None
        except aiohttp.ClientError:
            raise _unavailable("the connection to it broke") from None

    def _secret_changed(self, old: Stored[Secret] | None, new: Stored[Secret] | None) -> None:
        if (changed := new or old) and changed.key[1] == ARCHIVE_SECRET:
            self._endpoint = _read_endpoint(new.load()) if new else None
            self._moved.set()

    async def _run(self) -> None:
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
        ) as self._session:
            while True:
                self._moved.clear()
                self._report(await self._probe())
                with suppress(TimeoutError):
                    interval = self._settings.probe_interval if self.installed else None
                    await asyncio.wait_for(self._moved.wait(), interval)

    async def _probe(self) -> str:
        try:
            async with asyncio.timeout(_CONNECT_SECONDS), self.open("GET", "/ping") as response:
                await response.read()
        except TimeoutError:
            return _unavailable("it does not answer in time").message
        except ApiError as error:
            return error.message
        return ""

    def _report(self, problem: str) -> None:
        if self.installed:
            _UP.labels(ARCHIVE_SECRET).set(not problem)
        else:
            _UP.clear()
        if problem != self.problem:
            self.problem = problem
            (_log.warning if problem else _log.info)(problem or "the archive answers")
            notify(self._handlers)


async def read_chunks(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """The body of the archive's response. Raises ApiError if it is cut short."""
    try:
        while chunk := await read_chunk(response):
            yield chunk
    except (aiohttp.ClientError, OSError):
        raise _unavailable("the connection to it broke") from None


def _read_endpoint(secret: Secret) -> _Endpoint | None:
    data = secret.get("data") or {}
    try:
        address, token, authority = (
            b64decode(data.get(key, "")).decode() for key in ("address", "token", "ca.crt")
        )
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.load_verify_locations(cadata=authority)
        return _Endpoint(URL(f"https://{address}"), tls, token)
    except (ValueError, ssl.SSLError):
        _log.warning(f"the Secret {ARCHIVE_SECRET} is not one that an archive has written")
        return None


def _unavailable(cause: str) -> ApiError:
    return ApiError(503, ARCHIVE_UNAVAILABLE, f"the archive is not available: {cause}")
