"""The manager passes on to the archive only what RBAC has judged, and is not held up by it."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from yarl import URL

from dispatcher.api.reports.archive import ROOT, Caller
from manager.apiserver import forwarding
from manager.apiserver.server import archive_routes
from manager.apiserver.streams import MAX_PER_USER


@pytest.fixture
async def client(monkeypatch):
    @asynccontextmanager
    async def never_answers(*_, **__):
        yield await asyncio.Event().wait()

    monkeypatch.setattr(forwarding, "_ANSWER_SECONDS", 0.001)
    authenticator = SimpleNamespace(caller_of=lambda _: Caller("ada"))
    app = web.Application()
    app.add_routes(
        archive_routes(forwarding.Forwarder(authenticator, SimpleNamespace(open=never_answers)))
    )
    async with TestClient(TestServer(app)) as opened:
        yield opened


async def status_of(client, path):
    async with client.session.get(URL(f"{client.make_url(ROOT)}{path}", encoded=True)) as response:
        return response.status


async def test_a_silent_archive_does_not_use_up_a_users_requests(client):
    for _ in range(MAX_PER_USER + 1):
        assert await status_of(client, "/namespaces/a/uploads/limits") == 504


@pytest.mark.parametrize(
    "path",
    [
        "/ping",
        "/namespaces/a/ping",
        "/namespaces/a/uploads/x/y",
        "/namespaces/a/uploads/..",
        "/namespaces/a/uploads/%2E%2E%2F%2E%2E%2Fb%2Fuploads",
        "/namespaces/a%2Fuploads%2Fx/uploads",
    ],
)
async def test_a_path_that_could_be_read_in_two_ways_is_not_passed_on(client, path):
    assert await status_of(client, path) in (400, 404)


def test_discovery_offers_nothing_that_deleting_a_namespace_would_wait_for():
    verbs = {verb for resource in forwarding.archive_discovery() for verb in resource["verbs"]}
    assert not verbs & {"delete", "deletecollection", "watch"}
