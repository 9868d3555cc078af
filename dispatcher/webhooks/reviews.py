"""Answers to the API server's AdmissionReviews and ConversionReviews."""

from base64 import b64encode

import jsonpatch
import orjson
import structlog

from dispatcher.api.objects import Json, clone
from dispatcher.server.process import Convert
from dispatcher.webhooks.webhook import Refusal, Review, Webhook

log = structlog.get_logger()


async def answer_admission(webhook: Webhook, request: Json) -> Json:
    submitted = request.get("object") or request.get("oldObject") or {}
    review = Review(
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
    try:
        converted = [convert(obj, request["desiredAPIVersion"]) for obj in request["objects"]]
    except Exception as error:
        log.exception("a conversion failed", to=request.get("desiredAPIVersion"))
        return {"result": {"status": "Failure", "message": f"kfleet cannot convert: {error}"}}
    return {"result": {"status": "Success"}, "convertedObjects": converted}
