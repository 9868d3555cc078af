"""The routes of the aggregated API."""

from collections.abc import Awaitable, Callable
from functools import partial

import orjson
from aiohttp import web

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json
from dispatcher.api.reports.estimates import ESTIMATE
from dispatcher.api.reports.runs import POSITION, RUN
from dispatcher.api.reports.visibility import PENDING, VISIBLE_CLUSTER_QUEUE
from dispatcher.kube.errors import ApiError
from manager.apiserver.estimates import Estimates
from manager.apiserver.forwarding import Forwarder, archive_discovery
from manager.apiserver.front_proxy import Authenticator, client_certificate
from manager.apiserver.pod_access.routes import RESOURCES as POD_ACCESS_RESOURCES
from manager.apiserver.positions import Positions
from manager.apiserver.requests import LOG_OPTIONS, checked
from manager.apiserver.runs import Query, Runs
from manager.apiserver.streams import RequestLimiter
from manager.apiserver.visibility import DISCOVERY as VISIBILITY_DISCOVERY
from manager.apiserver.visibility import Visibility

_Handler = Callable[[web.Request, Query], Awaitable[web.StreamResponse]]

_ROOT = f"/apis/{RUN.api_version}"
_ONE_RUN = _ROOT + "/namespaces/{namespace}/runs/{name}"
_ESTIMATES = _ROOT + "/namespaces/{namespace}/estimates"
_ATTEMPT = ("kind", "uid", "attempt")
_DISCOVERY = {
    "kind": "APIResourceList",
    "apiVersion": "v1",
    "groupVersion": RUN.api_version,
    # With nothing to delete or watch, the namespace and garbage collectors pass these by.
    "resources": [
        {"name": name, "singularName": "", "namespaced": True, "kind": kind.name, "verbs": verbs}
        for name, kind, verbs in (
            (RUN.plural, RUN, ["get"]),
            (f"{RUN.plural}/events", RUN, ["get"]),
            (f"{RUN.plural}/log", RUN, ["get"]),
            (POSITION.plural, POSITION, ["list"]),
            (ESTIMATE.plural, ESTIMATE, ["create", "get", "list"]),
            *POD_ACCESS_RESOURCES,
        )
    ]
    + archive_discovery(),
}


class Server:
    """Authenticates, validates and limits each request, and passes it to its handler."""

    def __init__(
        self, authenticator: Authenticator, runs: Runs, positions: Positions, estimates: Estimates
    ) -> None:
        self._authenticator = authenticator
        self._runs = runs
        self._positions = positions
        self._estimates = estimates
        self._limiter = RequestLimiter()

    def routes(self) -> list[web.RouteDef]:
        table: list[tuple[str, _Handler, tuple[str, ...]]] = [
            (_ONE_RUN, self._pods, (*_ATTEMPT, "index", "failedFrom", "archived")),
            (f"{_ONE_RUN}/events", self._events, _ATTEMPT),
            (f"{_ONE_RUN}/log", self._runs.log, (*_ATTEMPT, "pod", "podUID", *LOG_OPTIONS)),
            (f"{_ROOT}/positions", self._list_positions, ()),
            (_ROOT + "/namespaces/{namespace}/positions", self._list_positions, ()),
            (f"{_ROOT}/estimates", self._list_estimates, ()),
            (_ESTIMATES, self._list_estimates, ()),
            (_ESTIMATES + "/{name}", self._get_estimate, ()),
        ]
        return [
            web.get(_ROOT, partial(_discover, _DISCOVERY)),
            web.get("/apis", _absent),
            web.get("/openapi/{rest:.*}", _absent),
            web.post(_ESTIMATES, partial(self._answer, self._estimate_trial, ())),
            *(
                web.get(path, partial(self._answer, handler, allowed), allow_head=False)
                for path, handler, allowed in table
            ),
        ]

    def visibility_routes(self, visibility: Visibility) -> list[web.RouteDef]:
        root = f"/apis/{VISIBLE_CLUSTER_QUEUE.api_version}"

        def route(path: str, summarize: Callable[[Query], Awaitable[Json]]) -> web.RouteDef:
            async def handle(_: web.Request, query: Query) -> web.Response:
                return _json(await summarize(query))

            answer = partial(self._answer, handle, ("offset", "limit"))
            return web.get(f"{root}/{path}/{{name}}/{PENDING}", answer, allow_head=False)

        return [
            web.get(root, partial(_discover, VISIBILITY_DISCOVERY)),
            route("clusterqueues", visibility.of_cluster_queue),
            route("namespaces/{namespace}/localqueues", visibility.of_local_queue),
        ]

    async def _answer(
        self, handler: _Handler, allowed: tuple[str, ...], request: web.Request
    ) -> web.StreamResponse:
        try:
            user = self._authenticator.user_of(request)
            query = checked(request.match_info, request.query, allowed)
            with self._limiter.held_by(user):
                return await handler(request, query)
        except ApiError as error:
            return _failure(request, error)

    async def _pods(self, _: web.Request, query: Query) -> web.Response:
        return _json(await self._runs.pods(query))

    async def _events(self, _: web.Request, query: Query) -> web.Response:
        return _json(await self._runs.events(query))

    async def _list_positions(self, _: web.Request, query: Query) -> web.Response:
        return _list_of(POSITION, self._positions.of(query.get("namespace", "")))

    async def _list_estimates(self, _: web.Request, query: Query) -> web.Response:
        return _list_of(ESTIMATE, await self._estimates.of(query.get("namespace", "")))

    async def _get_estimate(self, _: web.Request, query: Query) -> web.Response:
        return _json(await self._estimates.one(query["namespace"], query["name"]))

    async def _estimate_trial(self, request: web.Request, query: Query) -> web.Response:
        return _json(await self._estimates.trial(query["namespace"], await request.read()))


def archive_routes(forwarder: Forwarder) -> list[web.RouteDef]:
    async def answer(request: web.Request) -> web.StreamResponse:
        try:
            return await forwarder.forward(request)
        except ApiError as error:
            return _failure(request, error)

    return [web.route("*", path, answer) for path in forwarder.paths()]


def _failure(request: web.Request, error: ApiError) -> web.Response:
    status = {"kind": "Status", "apiVersion": "v1", "status": "Failure"}
    details = {"code": error.status, "reason": error.reason, "message": error.message}
    return _once_if_anonymous(request, _json(status | details, error.status))


async def _discover(document: Json, request: web.Request) -> web.Response:
    """Answers discovery for anyone: it holds no secret, and must work while a replica starts."""
    return _once_if_anonymous(request, _json(document))


async def _absent(request: web.Request) -> web.Response:
    """Answers 404 for the optional documents that the API server asks for."""
    return _once_if_anonymous(request, web.Response(status=404))


def _once_if_anonymous(request: web.Request, response: web.Response) -> web.Response:
    """Closes a connection with no client certificate, so that it is not reused for users."""
    if client_certificate(request) is None:
        response.force_close()
    return response


def _list_of(kind: Kind, items: list[Json]) -> web.Response:
    header = {"apiVersion": kind.api_version, "kind": f"{kind.name}List", "metadata": {}}
    return _json(header | {"items": items})


def _json(body: Json, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(body), status=status, content_type="application/json")
