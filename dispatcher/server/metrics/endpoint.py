"""Serves `/metrics` to the callers whom the API server allows to `get` that path."""

import hashlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

import orjson
import structlog
from aiohttp import web

from dispatcher.api.kinds import ACCESS_REVIEW, TOKEN_REVIEW, Kind
from dispatcher.api.objects import Json
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import ApiError
from dispatcher.server.metrics.scrape import scrape
from dispatcher.server.rbac.shipped_roles import METRICS_PATH, METRICS_READER

log = structlog.get_logger()

ALLOWED_SECONDS = 60.0
REFUSED_SECONDS = 5.0
MAX_REMEMBERED = 256
MAX_REVIEWS = 8
"""The most token reviews at once, so that callers cannot crowd out the controllers' requests."""

_REVIEW_TIMEOUT = 4.0
_BEARER = re.compile(r"bearer +([!-~]+)", re.IGNORECASE)
_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@dataclass(frozen=True, slots=True)
class Verdict:
    status: HTTPStatus
    reason: str = ""


class TokenAuthorizer:
    """Checks a bearer token with a TokenReview and a SubjectAccessReview, and caches the result."""

    def __init__(self, client: Client, clock: Callable[[], float] = time.monotonic) -> None:
        self._client = client
        self._clock = clock
        self._reviews = 0
        # Kept apart, so that no number of bad tokens pushes out a good one.
        self._allowed: dict[bytes, tuple[Verdict, float]] = {}
        self._refused: dict[bytes, tuple[Verdict, float]] = {}

    async def judge(self, authorization: str) -> Verdict:
        bearer = _BEARER.fullmatch(authorization)
        if bearer is None:
            return Verdict(HTTPStatus.UNAUTHORIZED, "send the header Authorization: Bearer TOKEN")
        digest = hashlib.sha256(bearer[1].encode()).digest()
        for remembered in (self._allowed, self._refused):
            if (known := remembered.get(digest)) and self._clock() < known[1]:
                return known[0]
        if self._reviews >= MAX_REVIEWS:
            return Verdict(HTTPStatus.TOO_MANY_REQUESTS, "too many tokens are being checked")
        self._reviews += 1
        try:
            verdict = await self._review(bearer[1])
        except ApiError as error:
            # The error's message is not logged, because it could quote the token.
            log.warning("cannot check a token for metrics", code=error.status, reason=error.reason)
            reason = f"the API server did not check the token: {error.reason}"
            return Verdict(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        finally:
            self._reviews -= 1
        self._remember(digest, verdict)
        return verdict

    def _remember(self, digest: bytes, verdict: Verdict) -> None:
        remembered, seconds = self._refused, REFUSED_SECONDS
        if verdict.status == HTTPStatus.OK:
            remembered, seconds = self._allowed, ALLOWED_SECONDS
        remembered.pop(digest, None)
        if len(remembered) >= MAX_REMEMBERED:
            del remembered[next(iter(remembered))]
        remembered[digest] = verdict, self._clock() + seconds

    async def _review(self, token: str) -> Verdict:
        identity = await self._ask(TOKEN_REVIEW, {"token": token})
        if not identity.get("authenticated"):
            return Verdict(HTTPStatus.UNAUTHORIZED, "the API server does not accept this token")
        user = identity.get("user") or {}
        question = {
            "user": user.get("username", ""),
            **{key: user[key] for key in ("uid", "groups", "extra") if key in user},
            "nonResourceAttributes": {"verb": "get", "path": METRICS_PATH},
        }
        if (await self._ask(ACCESS_REVIEW, question)).get("allowed"):
            return Verdict(HTTPStatus.OK)
        return Verdict(
            HTTPStatus.FORBIDDEN,
            f"{question['user']} may not get {METRICS_PATH}; grant the ClusterRole "
            f"{METRICS_READER} with a ClusterRoleBinding",
        )

    async def _ask(self, kind: Kind, spec: Json) -> Json:
        answer = await self._client.request(
            "POST",
            path_of(kind, ""),
            body={"apiVersion": kind.api_version, "kind": kind.name, "spec": spec},
            resource=kind.plural,
            timeout=_REVIEW_TIMEOUT,
            retry=False,
        )
        status: Json = orjson.loads(answer).get("status") or {}
        return status


async def serve_metrics(_: web.Request) -> web.Response:
    return web.Response(body=await scrape(), headers={"Content-Type": _CONTENT_TYPE})


def guarded_metrics_app(client: Client) -> web.Application:
    authorizer = TokenAuthorizer(client)

    async def guarded(request: web.Request) -> web.Response:
        verdict = await authorizer.judge(request.headers.get("Authorization", ""))
        if verdict.status == HTTPStatus.OK:
            return await serve_metrics(request)
        unknown = verdict.status == HTTPStatus.UNAUTHORIZED
        headers = {"WWW-Authenticate": "Bearer"} if unknown else None
        return web.Response(status=verdict.status, text=verdict.reason, headers=headers)

    app = web.Application()
    app.router.add_get(METRICS_PATH, guarded)
    return app
