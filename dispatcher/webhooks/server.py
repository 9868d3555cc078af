"""The HTTP side of the admission and conversion webhooks."""

import asyncio
from collections.abc import Iterable
from functools import partial

import orjson
from aiohttp import web

from dispatcher.api.objects import Json
from dispatcher.server.process import Convert
from dispatcher.webhooks.reviews import answer_admission, answer_conversion
from dispatcher.webhooks.webhook import Webhook

CONVERSION_PATH = "/convert"
TIMEOUT_SECONDS = 10
MAX_ADMISSION_BYTES = 16 * 2**20
"""An update carries two objects of up to 3 MiB each, which grow when they are escaped."""
MAX_CONVERSION_BYTES = 64 * 2**20
"""A conversion carries a whole list."""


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
        review: Json = orjson.loads(await request.clone(client_max_size=limit).read())
        if review["request"]["uid"] and review["apiVersion"] and review["kind"]:
            return review
    except (orjson.JSONDecodeError, KeyError, TypeError):
        pass
    raise web.HTTPBadRequest(text="expected an AdmissionReview or a ConversionReview")


def _reply(review: Json, answer: Json) -> web.Response:
    body = {
        "apiVersion": review["apiVersion"],
        "kind": review["kind"],
        "response": {"uid": review["request"]["uid"], **answer},
    }
    return web.Response(body=orjson.dumps(body), content_type="application/json")
