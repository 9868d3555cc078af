"""The Kubernetes API client. Each request has a deadline, which includes its retries."""

import asyncio
import builtins
import contextlib
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import TypeAlias, TypeVar, cast
from urllib.parse import quote, urlencode

import aiohttp
import orjson
from prometheus_client import Counter

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, ReadOnlyJson
from dispatcher.kube.errors import ApiError, from_failure, malformed
from dispatcher.kube.http.retries import is_transient, with_retries
from dispatcher.kube.http.transport import Transport, read_body, read_chunk
from dispatcher.kube.http.upgrades import Dial

__all__ = ["LOCAL", "ApiError", "Client", "forget_metrics", "may_write", "path_of"]

_T = TypeVar("_T")

Params: TypeAlias = Mapping[str, str]

LOCAL = "(local)"
"""The name of the process's own cluster in logs and metrics. No worker can have it."""
FIELD_MANAGER = "kfleet"
PAGE_SIZE = 500
REQUEST_TIMEOUT = 20.0

may_write: ContextVar[Callable[[], bool] | None] = ContextVar("may_write", default=None)
"""A check made just before each write. Leader election sets it for the leader's tasks."""

_JSON = "application/json"
_NO_WARNINGS = {"fieldValidation": "Ignore"}
"""Saves the API server from parsing a body twice to warn of fields that it drops anyway."""
_NETWORK_FAILURES = (aiohttp.ClientError, OSError)
_VERBS = {"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
_REQUESTS = Counter(
    "kfleet_api_requests",
    "Requests to API servers. The code is the HTTP status of a failure, 0 for no answer, or ok.",
    ["cluster", "verb", "resource", "code"],
)


def path_of(kind: Kind, namespace: str = "", name: str = "", subresource: str = "") -> str:
    path = f"/apis/{kind.api_version}" if kind.group else f"/api/{kind.version}"
    if namespace and kind.namespaced:
        path += f"/namespaces/{_segment(namespace)}"
    path += f"/{kind.plural}"
    if name:
        path += f"/{_segment(name)}"
    return f"{path}/{subresource}" if subresource else path


def _segment(name: str) -> str:
    if name in (".", ".."):
        raise ApiError(400, "BadRequest", f"{name!r} is not a valid name")
    return quote(name, safe="")


def _object_path(kind: Kind, namespace: str, name: str, subresource: str = "") -> str:
    """The path of one object. Refuses an empty name, which would address the whole collection."""
    if not name:
        raise ApiError(400, "BadRequest", f"the {kind.name}'s name is empty")
    return path_of(kind, namespace, name, subresource)


def forget_metrics(cluster: str) -> None:
    """Removes the request counters of a cluster that has left the fleet."""
    for sample in [sample for family in _REQUESTS.collect() for sample in family.samples]:
        labels = sample.labels
        if labels["cluster"] == cluster and sample.name.endswith("_total"):
            _REQUESTS.remove(cluster, labels["verb"], labels["resource"], labels["code"])


class Client:
    """Sends requests to one API server. Objects are plain JSON, so unknown fields are kept."""

    def __init__(self, transport: Transport, name: str = LOCAL, namespace: str = "default") -> None:
        self.name = name
        self.namespace = namespace
        """The kubeconfig's default namespace. Callers pass it on; no request assumes it."""
        self.server = transport.server
        self.timeout = REQUEST_TIMEOUT
        self.waits_when_throttled = False
        """Commands set this to honour every Retry-After, as kubectl does, even past `timeout`."""
        self.on_denied: Callable[[str, str, str], None] | None = None
        """Is called with the verb, the resource and the message when RBAC refuses a request."""
        self._transport = transport

    async def get(self, kind: Kind[_T], namespace: str, name: str) -> _T | None:
        request = self.request("GET", _object_path(kind, namespace, name), resource=kind.plural)
        return cast(_T | None, await _unless_absent(request))

    async def list(
        self, kind: Kind[_T], namespace: str = "", *, labels: str = "", fields: str = ""
    ) -> builtins.list[_T]:
        pages = self.pages(kind, namespace, labels=labels, fields=fields)
        return [item async for page in pages for item in page["items"]]

    async def pages(
        self,
        kind: Kind,
        namespace: str = "",
        *,
        labels: str = "",
        fields: str = "",
        accept: str = _JSON,
    ) -> AsyncIterator[Json]:
        """Yields the pages of one consistent list. After a 410, the caller must start again."""
        path = path_of(kind, namespace)
        params = {"labelSelector": labels, "fieldSelector": fields, "limit": str(PAGE_SIZE)}
        while True:
            page = _parse(
                await self.request(
                    "GET", path, params=params, accept=accept, verb="list", resource=kind.plural
                )
            )
            if "items" not in page or not isinstance(page.get("metadata"), dict):
                raise malformed(f"is not a list of {kind.plural}")
            identity = {"apiVersion": kind.api_version, "kind": kind.name}
            page["items"] = [identity | item for item in page["items"] or () if type(item) is dict]
            yield page
            params["continue"] = page["metadata"].get("continue")
            if not params["continue"]:
                return

    async def create(self, kind: Kind[_T], body: ReadOnlyJson, *, dry_run: bool = False) -> _T:
        answer = await self.request(
            "POST",
            path_of(kind, body["metadata"].get("namespace", "")),
            params={"dryRun": "All"} if dry_run else _NO_WARNINGS,
            body={"apiVersion": kind.api_version, "kind": kind.name, **body},
            resource=kind.plural,
        )
        return cast(_T, _parse(answer))

    async def patch(
        self,
        kind: Kind[_T],
        namespace: str,
        name: str,
        patch: ReadOnlyJson,
        *,
        subresource: str = "",
    ) -> _T:
        answer = await self.request(
            "PATCH",
            _object_path(kind, namespace, name, subresource),
            params=_NO_WARNINGS,
            body=patch,
            content_type="application/merge-patch+json",
            resource=f"{kind.plural}/{subresource}" if subresource else kind.plural,
        )
        return cast(_T, _parse(answer))

    async def apply(self, kind: Kind[_T], body: ReadOnlyJson) -> _T:
        answer = await self.request(
            "PATCH",
            _object_path(kind, body["metadata"].get("namespace", ""), body["metadata"]["name"]),
            params={"fieldManager": FIELD_MANAGER, "force": "true"},
            body={"apiVersion": kind.api_version, "kind": kind.name, **body},
            content_type="application/apply-patch+yaml",
            resource=kind.plural,
        )
        return cast(_T, _parse(answer))

    async def delete(
        self,
        kind: Kind,
        namespace: str,
        name: str,
        *,
        uid: str = "",
        resource_version: str = "",
        propagation: str = "Background",
        grace_seconds: int | None = None,
    ) -> Json | None:
        """Returns the object or a Status, as the server chooses; None if it was absent."""
        wanted = {"uid": uid, "resourceVersion": resource_version}
        options = {
            "propagationPolicy": propagation,
            "preconditions": {key: value for key, value in wanted.items() if value},
            **({} if grace_seconds is None else {"gracePeriodSeconds": grace_seconds}),
        }
        path = _object_path(kind, namespace, name)
        return await _unless_absent(
            self.request("DELETE", path, body=options, resource=kind.plural)
        )

    async def version(self, *, timeout: float | None = None, retry: bool = True) -> tuple[int, int]:
        answer = _parse(await self.request("GET", "/version", timeout=timeout, retry=retry))
        # Managed clouds report minors such as "32+".
        found = re.match(r"(\d{1,4})\.(\d{1,4})", f"{answer.get('major')}.{answer.get('minor')}")
        found = found or re.match(r"v(\d{1,4})\.(\d{1,4})", str(answer.get("gitVersion")))
        if not found:
            raise malformed("names no Kubernetes version")
        return int(found[1]), int(found[2])

    async def request(
        self,
        method: str,
        path: str,
        *,
        params: Params | None = None,
        body: ReadOnlyJson | builtins.list[Json] | bytes | None = None,
        content_type: str = _JSON,
        accept: str = _JSON,
        timeout: float | None = None,
        retry: bool = True,
        verb: str = "",
        resource: str = "",
    ) -> bytes:
        """Sends any request, and returns the response's body.

        `path` is already quoted (see `path_of`). `verb` and `resource` label metrics and errors.
        """
        headers = {"Accept": accept}
        if body is not None:
            headers["Content-Type"] = content_type
        data = body if body is None or isinstance(body, bytes) else orjson.dumps(body)

        async def attempt(deadline: float) -> bytes:
            if method != "GET" and (allowed := may_write.get()) and not allowed():
                raise ApiError(0, "NotLeading", "this replica no longer leads")
            with _Outcome(self, verb or _VERBS.get(method, method), resource):
                async with asyncio.timeout_at(deadline):
                    target = _target(path, params)
                    return await read_body(
                        await self._transport.send(method, target, data, headers)
                    )

        waits = self.waits_when_throttled and timeout is None

        def should_retry(error: ApiError) -> bool:
            return is_transient(method, error) and (retry or (waits and error.retry_after > 0))

        return await with_retries(
            attempt, should_retry, timeout or self.timeout, extend_timeout=waits
        )

    @contextlib.asynccontextmanager
    async def stream(
        self,
        path: str,
        *,
        params: Params | None = None,
        accept: str = _JSON,
        verb: str = "get",
        resource: str = "",
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        """Opens a watch or a log, to be read in chunks. Only opening it has a deadline."""
        target, headers = _target(path, params), {"Accept": f"{accept}, */*"}

        async def attempt(deadline: float) -> aiohttp.ClientResponse:
            with _Outcome(self, verb, resource):
                async with asyncio.timeout_at(deadline):
                    return await self._transport.send("GET", target, None, headers)

        response = await with_retries(
            attempt,
            lambda error: self.waits_when_throttled and error.retry_after > 0,
            self.timeout,
            extend_timeout=True,
        )
        try:
            yield _Chunks(response)
        finally:
            response.close()

    @contextlib.asynccontextmanager
    async def upgrade(
        self,
        path: str,
        query: Sequence[tuple[str, str]],
        switch: Callable[[Dial], Awaitable[_T]],
        *,
        resource: str,
    ) -> AsyncIterator[_T]:
        """Opens a stream with a function of `http/upgrades.py`. Only opening it has a deadline."""
        opening = self._transport.upgrade(
            f"{path}?{urlencode(query, errors='surrogateescape')}", switch
        )
        async with contextlib.AsyncExitStack() as stack:
            with _Outcome(self, "connect", resource):
                async with asyncio.timeout(self.timeout):
                    opened = await stack.enter_async_context(opening)
            yield opened

    async def reset_connections(self) -> None:
        """Drops every connection. Open requests and watches fail, and later ones reconnect."""
        await self._transport.reset()

    async def close(self) -> None:
        await self._transport.close()

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _Chunks:
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    def __aiter__(self) -> "_Chunks":
        return self

    async def __anext__(self) -> bytes:
        try:
            chunk = await read_chunk(self._response)
        except _NETWORK_FAILURES as error:
            raise from_failure(error) from None
        if not chunk:
            raise StopAsyncIteration
        return chunk


class _Outcome:
    """Counts one attempt, and turns whatever went wrong with it into an ApiError."""

    def __init__(self, client: Client, verb: str, resource: str) -> None:
        self._labels = (client.name, verb, resource)
        self._on_denied = client.on_denied

    def __enter__(self) -> None:
        return None

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            _REQUESTS.labels(*self._labels, "ok").inc()
            return
        if isinstance(error, _NETWORK_FAILURES):
            error = from_failure(error)
        if not isinstance(error, ApiError):
            return
        _REQUESTS.labels(*self._labels, str(error.status)).inc()
        _, verb, resource = self._labels
        if error.lacks_right and self._on_denied:
            self._on_denied(verb, resource, error.message)
        if error.status == 403 and resource:
            message = f"may not {verb} {resource}: {error.message}"
            error = ApiError(403, error.reason, message, details=error.details)
            error.forbidden_request = f"{verb} {resource}"
        raise error from None


def _target(path: str, params: Params | None) -> str:
    query = params and urlencode({key: value for key, value in params.items() if value})
    return f"{path}?{query}" if query else path


def _parse(answer: bytes) -> Json:
    with contextlib.suppress(orjson.JSONDecodeError):
        if isinstance(parsed := orjson.loads(answer), dict):
            return parsed
    raise malformed("is not a JSON object")


async def _unless_absent(request: Awaitable[bytes]) -> Json | None:
    try:
        return _parse(await request)
    except ApiError as error:
        if error.is_absent:
            return None
        raise
