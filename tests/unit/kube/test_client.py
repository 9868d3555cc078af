import asyncio
import time

import pytest
from aiohttp import web
from prometheus_client import REGISTRY

from dispatcher.api.kinds import JOB
from dispatcher.kube.client import ApiError, forget_metrics, may_write
from dispatcher.kube.connect import _WORKER_CONNECTIONS
from kfleet.sandbox.waiting import eventually
from tests.unit.kube.server import job, listing, status, streaming


async def test_a_read_is_retried_through_server_errors(server, client):
    server.script = [status(500), status(503), web.json_response(job("a", 1))]
    assert await client.get(JOB, "ns", "a") == job("a", 1)


async def test_a_write_that_may_have_been_applied_is_not_sent_again(server, client):
    server.script = [status(500)]
    with pytest.raises(ApiError, match="500"):
        await client.create(JOB, job("a", 1))
    assert len(server.requests) == 1


async def test_a_throttled_write_is_sent_again_after_the_time_asked_for(server, client):
    throttled = web.Response(status=429, text="Too many requests", headers={"Retry-After": "1"})
    server.script = [throttled, web.json_response(job("a", 1))]
    started = time.monotonic()
    assert await client.create(JOB, job("a", 1)) == job("a", 1)
    assert time.monotonic() - started >= 1


async def test_a_wait_past_the_deadline_is_left_to_the_caller(server, client):
    server.script = [status(429, **{"Retry-After": "32"})]
    with pytest.raises(ApiError) as failed:
        await client.get(JOB, "ns", "a")
    assert (failed.value.status, failed.value.retry_after, len(server.requests)) == (429, 32, 1)


@pytest.mark.parametrize("script", [[], [streaming(b'{"half":')]], ids=["headers", "body"])
async def test_a_request_that_is_not_answered_ends_at_its_deadline(server, client, script):
    server.script, client.timeout = script, 0.1
    with pytest.raises(ApiError) as failed:
        await client.get(JOB, "ns", "a")
    assert (failed.value.status, failed.value.reason) == (0, "Timeout")


async def test_a_reset_fails_requests_in_flight_and_those_waiting_for_a_connection(server, client):
    writes = asyncio.gather(
        *(client.create(JOB, job("a", 1)) for _ in range(_WORKER_CONNECTIONS + 10)),
        return_exceptions=True,
    )
    await eventually(lambda: len(server.requests) == _WORKER_CONNECTIONS)
    await client.reset_connections()
    assert {type(result) for result in await writes} == {ApiError}
    server.script = [web.json_response(job("a", 1))]
    assert await client.get(JOB, "ns", "a")


async def test_a_reset_fails_a_stream_whose_reader_was_busy(server, client):
    server.script = [streaming(b"first")]
    async with client.stream("/watch") as chunks:
        assert await anext(chunks) == b"first"
        await client.reset_connections()
        with pytest.raises(ApiError, match="the connection broke"):
            await anext(chunks)


async def test_names_and_selectors_stay_text(server, client):
    server.script = [status(404, "NotFound"), listing(1)]
    assert await client.get(JOB, "a/b", "../c?d=#") is None
    await client.list(JOB, labels="a=b&watch=true")
    assert server.requests[0].raw_path == "/apis/batch/v1/namespaces/a%2Fb/jobs/..%2Fc%3Fd%3D%23"
    assert dict(server.requests[1].query) == {"labelSelector": "a=b&watch=true", "limit": "500"}


@pytest.mark.parametrize("name", ["", ".", ".."])
async def test_a_name_that_would_address_the_collection_is_refused(server, client, name):
    with pytest.raises(ApiError, match="name"):
        await client.delete(JOB, "ns", name)
    assert not server.requests


async def test_a_gateways_404_does_not_prove_that_an_object_is_gone(server, client):
    server.script = [web.Response(status=404, text="<html>no backend</html>")]
    with pytest.raises(ApiError, match="no backend"):
        await client.delete(JOB, "ns", "a")


async def test_an_error_page_that_repeats_the_token_is_not_passed_on(server):
    server.script = [web.Response(status=400, text="Authorization: Bearer s3cr3t")]
    async with await server.connect({"token": "s3cr3t"}) as client:
        with pytest.raises(ApiError, match=r"Bearer \[hidden\]$"):
            await client.version()


async def test_an_empty_page_does_not_end_a_list(server, client):
    more = {"continue": "next"}
    server.script = [listing(5, job("a", 1), **more), listing(5, **more), listing(5, job("b", 2))]
    assert [item["apiVersion"] for item in await client.list(JOB)] == ["batch/v1"] * 2


async def test_a_managed_clouds_version_is_understood(server, client):
    server.script = [web.json_response({"major": "1", "minor": "32+"})]
    assert await client.version() == (1, 32)


async def test_a_former_leader_may_read_but_not_write(server, client):
    async def as_former_leader():
        may_write.set(lambda: False)
        await client.get(JOB, "ns", "a")
        await client.patch(JOB, "ns", "a", {})

    server.script = [status(404, "NotFound")]
    with pytest.raises(ApiError, match="no longer leads"):
        await asyncio.create_task(as_former_leader())
    assert [request.method for request in server.requests] == ["GET"]


async def test_requests_are_counted_by_cluster_until_it_is_forgotten(server):
    labels = {"cluster": "counted", "verb": "patch", "resource": "jobs/status", "code": "403"}
    server.script = [status(403)]
    async with await server.connect(name="counted") as client:
        with pytest.raises(ApiError, match="may not patch jobs/status"):
            await client.patch(JOB, "ns", "a", {}, subresource="status")
    assert REGISTRY.get_sample_value("kfleet_api_requests_total", labels) == 1
    forget_metrics("counted")
    assert REGISTRY.get_sample_value("kfleet_api_requests_total", labels) is None
