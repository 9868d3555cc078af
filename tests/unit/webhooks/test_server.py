import asyncio
import base64
import io
import json

import pytest
from aiohttp.test_utils import TestClient, TestServer

from dispatcher.api import kinds
from dispatcher.api.config import Configuration
from dispatcher.webhooks.configurations import build_configuration, probe_for
from dispatcher.webhooks.endpoint import Endpoint
from dispatcher.webhooks.server import MAX_ADMISSION_BYTES, webhook_app
from dispatcher.webhooks.webhook import Refusal, Webhook


async def handle(review):
    review.warnings.append("two\nlines")
    if review.obj["spec"].get("refuse"):
        raise Refusal(f"not for {review.user}")
    review.obj["spec"]["suspend"] = True


def convert(obj, version):
    return obj | {"apiVersion": version, "kind": obj["kind"]}


WEBHOOK = Webhook("job", kinds.JOB, ("CREATE",), True, handle, match_conditions=("true",))


@pytest.fixture
def synced():
    return asyncio.Event()


@pytest.fixture
async def server(synced):
    async with TestClient(TestServer(webhook_app([WEBHOOK], convert, synced))) as client:
        yield client


async def ask(server, path, **request):
    review = {"apiVersion": "v1", "kind": "Review", "request": {"uid": "7", **request}}
    response = await server.post(path, data=io.BytesIO(json.dumps(review).encode()))
    answer = (await response.json())["response"]
    assert answer["uid"] == "7"
    return answer


async def test_an_edit_becomes_a_patch_even_for_the_largest_objects(server, synced):
    synced.set()
    job = {"spec": {}, "filler": "x" * 3 * 2**20}
    answer = await ask(server, WEBHOOK.path, object=job, oldObject=job)
    assert (answer["allowed"], answer["warnings"]) == (True, ["two lines"])
    patch = json.loads(base64.b64decode(answer["patch"]))
    assert patch == [{"op": "add", "path": "/spec/suspend", "value": True}]


async def test_a_refusal_and_a_crash_both_deny(server, synced):
    synced.set()
    refused = await ask(
        server, WEBHOOK.path, object={"spec": {"refuse": 1}}, userInfo={"username": "someone"}
    )
    assert (refused["allowed"], refused["status"]["message"]) == (False, "not for someone")
    crashed = await ask(server, WEBHOOK.path, object={"no": "spec"})
    assert (crashed["allowed"], crashed["status"]["code"]) == (False, 500)


async def test_conversion_is_served_while_admission_waits_for_the_caches(server, synced):
    admission = asyncio.create_task(ask(server, WEBHOOK.path, object={"spec": {}}))
    answer = await ask(server, "/convert", objects=[{"kind": "A"}], desiredAPIVersion="g/v2")
    assert answer["convertedObjects"] == [{"kind": "A", "apiVersion": "g/v2"}]
    failed = await ask(server, "/convert", objects=[{}], desiredAPIVersion="g/v2")
    assert failed["result"]["status"] == "Failure"
    assert not admission.done()
    synced.set()
    assert (await admission)["allowed"]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"{}", b'{"request": 3}', b"[" * 5000])
async def test_what_is_no_review_is_a_bad_request(server, body):
    assert (await server.post(WEBHOOK.path, data=body)).status == 400


async def test_a_body_past_the_limit_is_refused(server):
    response = await server.post(WEBHOOK.path, data=io.BytesIO(b" " * (MAX_ADMISSION_BYTES + 1)))
    assert response.status == 413


def test_in_a_cluster_webhooks_sit_behind_a_service_fail_closed_and_spare_the_system():
    arguments = ([WEBHOOK], Configuration(namespace="ours"), Endpoint("ours"), "Q0E=")
    assert build_configuration(kinds.VALIDATING_WEBHOOKS, *arguments) is None
    configuration = build_configuration(kinds.MUTATING_WEBHOOKS, *arguments)
    [entry] = configuration["webhooks"]
    service = entry["clientConfig"]["service"]
    assert Endpoint("ours").host == f"{service['name']}.{service['namespace']}.svc"
    assert (service["path"], entry["failurePolicy"]) == ("/mutate/job", "Fail")
    [exclusion] = entry["namespaceSelector"]["matchExpressions"]
    assert (exclusion["operator"], exclusion["values"]) == ("NotIn", ["kube-system", "ours"])
    assert probe_for(configuration) is None
