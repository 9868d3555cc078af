"""The archive's HTTP server. It answers the manager alone, which says for which user it asks."""

import hmac
import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import structlog
from aiohttp import web
from prometheus_client import Counter
from pydantic import TypeAdapter

from dispatcher.api.objects import Json
from dispatcher.api.reports.archive import CALLER_HEADER, ROOT, Caller
from dispatcher.api.trees.blocks import MAX_BATCH_BYTES
from dispatcher.kube.errors import ApiError

_log = structlog.get_logger()
_ADDED_BY_KUBECTL = ("timeout", "limit")
_MAX_HEADER = 1 << 20
"""A user may be in thousands of groups."""
_CALLER = TypeAdapter(Caller)
_REQUESTS = Counter(
    "kfleet_archive_requests", "Requests that the archive has answered.", ["route", "code"]
)


@dataclass(frozen=True, slots=True)
class Call:
    """One request. The API server has checked that the user may do what its path names."""

    request: web.Request
    user: Caller

    @property
    def path(self) -> Mapping[str, str]:
        return self.request.match_info

    @property
    def query(self) -> Mapping[str, str]:
        return self.request.query

    @property
    def namespace(self) -> str:
        """Empty if the request is for all namespaces."""
        return self.path.get("namespace", "")


Handler = Callable[[Call], Awaitable[web.StreamResponse]]


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    path: str
    handler: Handler
    params: tuple[str, ...] = ()


def json_response(body: Json, status: int = 200) -> web.Response:
    # orjson refuses the surrogates that a file's name may have.
    return web.Response(text=json.dumps(body), status=status, content_type="application/json")


def build_app(routes: Iterable[Route], token: str) -> web.Application:
    app = web.Application(
        client_max_size=MAX_BATCH_BYTES + 1,
        handler_args={"max_field_size": _MAX_HEADER, "auto_decompress": False},
    )
    for route in (*routes, Route("GET", "/ping", _ping), Route("*", "/{rest:.*}", _unknown)):
        app.router.add_route(route.method, ROOT + route.path, partial(_answer, route, token))
    return app


async def _answer(route: Route, token: str, request: web.Request) -> web.StreamResponse:
    try:
        response = await route.handler(_checked(route, token, request))
    except ApiError as error:
        response = _failure(request, error)
    except web.HTTPRequestEntityTooLarge:
        message = f"a request may have at most {MAX_BATCH_BYTES} bytes"
        response = _failure(request, ApiError(413, "RequestEntityTooLarge", message))
    except (ConnectionError, web.RequestPayloadError):
        response = _failure(request, ApiError(400, "BadRequest", "the request was cut short"))
    except Exception:
        _log.exception("a request crashed", route=route.path)
        message = "the archive failed; its log has the cause"
        response = _failure(request, ApiError(500, "InternalError", message))
    if route.handler is not _ping:
        _REQUESTS.labels(f"{route.method} {route.path}", response.status).inc()
    return response


def _checked(route: Route, token: str, request: web.Request) -> Call:
    presented = request.headers.get("Authorization", "").encode(errors="replace")
    if not hmac.compare_digest(presented, f"Bearer {token}".encode()):
        raise ApiError(401, "Unauthorized", "only the manager may call the archive")
    # RBAC may have allowed the request only as narrowed by a parameter, such as a field selector.
    for name in request.query:
        if name not in (*route.params, *_ADDED_BY_KUBECTL) and route.handler is not _unknown:
            known = ", ".join(route.params) or "none"
            message = f"there is no parameter {name[:63]!r}; this takes {known}"
            raise ApiError(400, "BadRequest", message)
    return Call(request, _CALLER.validate_json(request.headers.get(CALLER_HEADER, "{}")))


def _failure(request: web.Request, error: ApiError) -> web.Response:
    if request.writer.output_size and request.transport:
        # With no proper end to an answer that has begun, its reader knows that it is not whole.
        request.transport.close()
    code = error.status or 503
    status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code}
    return json_response(status | {"reason": error.reason, "message": error.message}, code)


async def _ping(_: Call) -> web.Response:
    return json_response({})


async def _unknown(call: Call) -> web.Response:
    message = f"the archive does not serve {call.request.method} at this path"
    raise ApiError(405, "MethodNotAllowed", message)
