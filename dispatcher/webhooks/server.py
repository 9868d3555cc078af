"""Serves the API server's AdmissionReviews and ConversionReviews over HTTP."""

import asyncio
from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeAlias

import jsonpatch
import orjson
import structlog
from aiohttp import web

from dispatcher.api.objects import Json, clone
from dispatcher.webhooks.webhook import TIMEOUT_SECONDS, Refusal, Review, Webhook

log = structlog.get_logger()

Convert: TypeAlias = Callable[[Json, str], Json]
"""Converts an object to the given apiVersion."""


async def answer_admission(webhook: Webhook, request: Json) -> Json:
    """Runs the webhook's handler, and returns the `response` of the AdmissionReview."""
    submitted = request.get("object") or request.get("oldObject") or {}
    review: Review[Any] = Review(
        operation=request.get("operation", ""),
        obj=clone(submitted) if webhook.mutating else submitted,
        old=request.get("oldObject"),
        namespace=request.get("namespace", ""),
        user=(request.get("userInfo") or {}).get("username", ""),
        dry_run=bool(request.get("dryRun")),
    )
    answer: Json = {"allowed": False}
    try:
        await webhook.handle(review)
    except Refusal as refusal:
        answer["status"] = {"code": 403, "reason": "Forbidden", "message": str(refusal)}
    except Exception as error:
        log.exception("a webhook failed", webhook=webhook.name, namespace=review.namespace)
        message = f"kfleet could not check this object ({type(error).__name__}); see its log"
        answer["status"] = {"code": 500, "reason": "InternalError", "message": message}
    else:
        answer["allowed"] = True
        if review.obj != submitted:
            patch = jsonpatch.make_patch(submitted, review.obj).patch
            answer.update(patchType="JSONPatch", patch=b64encode(orjson.dumps(patch)).decode())
    if review.warnings:
        # The API server drops a warning that has a line break.
        answer["warnings"] = [" ".join(warning.split()) for warning in review.warnings]
    return answer


def answer_conversion(convert: Convert, request: Json) -> Json:
    """Converts the request's objects, and returns the `response` of the ConversionReview."""
    try:
        converted = [convert(obj, request["desiredAPIVersion"]) for obj in request["objects"]]
    except Exception as error:
        log.exception("a conversion failed", to=request.get("desiredAPIVersion"))
        return {"result": {"status": "Failure", "message": f"kfleet cannot convert: {error}"}}
    return {"result": {"status": "Success"}, "convertedObjects": converted}


CONVERSION_PATH = "/convert"
MAX_ADMISSION_BYTES = 16 * 2**20
"""An update carries two objects of up to 3 MiB each, which grow when they are escaped."""
MAX_CONVERSION_BYTES = 64 * 2**20
"""A conversion request can carry all the objects of a list."""


def webhook_app(
    webhooks: Iterable[Webhook], convert: Convert | None, synced: asyncio.Event
) -> web.Application:
    app = web.Application(client_max_size=MAX_CONVERSION_BYTES)
    for webhook in webhooks:
        app.router.add_post(webhook.path, partial(_admit, webhook, synced))
    if convert is not None:
        # Never waits for the caches: filling them may itself need conversions.
        app.router.add_post(CONVERSION_PATH, partial(_convert, convert))
    app.router.add_get("/apis/{rest:.*}", _try_another_replica)
    return app


async def _try_another_replica(_: web.Request) -> web.Response:
    """During an upgrade, a leader of release 0.1.0 still registers the user API at this port."""
    response = web.Response(status=503, text="kfleet is upgrading", headers={"Retry-After": "1"})
    response.force_close()
    return response


async def _admit(webhook: Webhook, synced: asyncio.Event, request: web.Request) -> web.Response:
    review = await _read_review(request, MAX_ADMISSION_BYTES)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS - 2):
            await synced.wait()
    except TimeoutError:
        raise web.HTTPServiceUnavailable(text="kfleet is still starting") from None
    return _reply(review, await answer_admission(webhook, review["request"]))


async def _convert(convert: Convert, request: web.Request) -> web.Response:
    review = await _read_review(request, MAX_CONVERSION_BYTES)
    return _reply(review, answer_conversion(convert, review["request"]))


async def _read_review(request: web.Request, limit: int) -> Json:
    if (request.content_length or 0) > limit:
        raise web.HTTPRequestEntityTooLarge(limit, request.content_length or 0)
    try:
        review = orjson.loads(await request.clone(client_max_size=limit).read())
    except orjson.JSONDecodeError:
        review = None
    match review:
        case {"apiVersion": str(), "kind": str(), "request": {"uid": str(uid)}} if uid:
            return dict(review)
    raise web.HTTPBadRequest(text="expected an AdmissionReview or a ConversionReview")


def _reply(review: Json, answer: Json) -> web.Response:
    body = {
        "apiVersion": review["apiVersion"],
        "kind": review["kind"],
        "response": {"uid": review["request"]["uid"], **answer},
    }
    return web.Response(body=orjson.dumps(body), content_type="application/json")
