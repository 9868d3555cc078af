"""The aggregated API's guards, on a server of the test's own."""

import asyncio
import ssl
from contextlib import ExitStack, asynccontextmanager

import aiohttp
import orjson
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from dispatcher.api.kinds import LOCAL_QUEUE, WORKLOAD
from dispatcher.api.reports.runs import most_telling
from dispatcher.api.store import ClusterView
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.servers.credentials import write_key_pair
from kfleet.sandbox.waiting import eventually
from manager.apiserver import streams
from manager.apiserver.front_proxy import Authenticator, FrontProxy
from manager.apiserver.positions import order_by_priority
from manager.apiserver.requests import LOG_OPTIONS, checked
from tests.unit.client.objects import RESERVED, pod, terminated, workload
from tests.unit.manager.apiserver.test_retention import put


@asynccontextmanager
async def serving(handler, tls=None):
    app = web.Application()
    app.router.add_get("/", handler)
    server = TestServer(app)
    await server.start_server(ssl=tls)
    try:
        async with aiohttp.ClientSession() as session:
            yield session, server.make_url("/")
    finally:
        await server.close()


async def test_only_an_allowed_name_of_a_present_authority_may_name_the_user(tmp_path):
    pairs = {name: (tmp_path / name, tmp_path / f"{name}.key") for name in ("old", "new", "server")}
    for name, pair in pairs.items():
        write_key_pair(*pair, name)
    authenticator, tls = Authenticator(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*pairs["server"])

    def trust(*authorities, names=()):
        data = {
            "requestheader-client-ca-file": "".join(
                pairs[name][0].read_text() for name in authorities
            ),
            "requestheader-allowed-names": orjson.dumps(names).decode(),
            "requestheader-username-headers": '["X-Who"]',
        }
        authenticator.trust(FrontProxy.read({"data": data}), tls)

    async def whoami(request):
        try:
            return web.Response(text=authenticator.user_of(request))
        except ApiError as error:
            return web.Response(text=str(error.status))

    async with serving(whoami, tls) as (session, url):

        async def answers():
            found = []
            for name in ("old", "new"):
                client = ssl.create_default_context(cafile=pairs["server"][0])
                client.load_cert_chain(*pairs[name])
                async with session.get(url, ssl=client, headers={"X-Who": "ann"}) as response:
                    found.append(await response.text())
            return found

        assert await answers() == ["503", "503"]
        trust("old", "new", names=["old"])
        assert await answers() == ["ann", "401"]
        trust("new")
        assert await answers() == ["401", "ann"]
        trust()
        assert await answers() == ["503", "503"]


async def test_a_reader_that_stalls_stops_the_reading_and_one_that_leaves_frees_the_stream():
    read, ended = [], asyncio.Event()

    async def endless():
        while True:
            read.append(1)
            yield b"x" * (1 << 16)

    async def log(request):
        try:
            return await streams.relay(request, endless())
        finally:
            ended.set()

    async with serving(log) as (session, url):
        async with session.get(url):
            counts = []
            await eventually(lambda: counts.append(len(read)) or counts[-3:].count(len(read)) == 3)
            assert len(read) < 512
        await asyncio.wait_for(ended.wait(), 5)


async def test_a_log_that_breaks_off_does_not_look_whole():
    async def broken():
        yield b"start"
        raise ApiError(0, "Unreachable", "gone")

    async def log(request):
        return await streams.relay(request, broken())

    async with serving(log) as (session, url), session.get(url) as response:
        with pytest.raises(aiohttp.ClientPayloadError):
            await response.read()


def test_streams_are_limited_in_all_as_well():
    slots = streams.RequestLimiter()
    with ExitStack() as held:
        for number in range(streams.MAX_IN_ALL):
            held.enter_context(slots.held_by(f"user-{number}"))
        with pytest.raises(ApiError, match="the manager has"):
            held.enter_context(slots.held_by("one more"))
    with slots.held_by("one more"):
        pass


@pytest.mark.parametrize(
    "query",
    [
        {"pod": "../other"},
        {"pod": "a" * 254},
        {"container": "a&follow=true"},
        {"tailLines": "-1"},
        {"follow": "yes"},
        {"sinceTime": "2030-13-01T00:00:00Z"},
        {"fieldSelector": "metadata.name=a"},
        {"watch": "true"},
    ],
)
def test_a_parameter_that_is_malformed_or_unknown_is_refused(query):
    with pytest.raises(ApiError, match=next(iter(query))) as refused:
        checked({"namespace": "team", "name": "a"}, query, ("pod", *LOG_OPTIONS))
    assert refused.value.status == 400


def test_of_too_many_pods_those_in_trouble_are_shown():
    done = [pod(f"done-{n}", terminated(0), index=n, phase="Succeeded") for n in range(5)]
    running = pod("running", {"running": {}}, index=7, phase="Running")
    failed = pod("failed", terminated(1), index=9, phase="Failed")
    shown = most_telling([failed, *done, running], 3)
    assert [each["name"] for each in shown] == ["done-0", "running", "failed"]


def test_a_standby_orders_the_waiting_by_priority_and_then_age():
    view = ClusterView()
    metadata = {"namespace": "team", "name": "research"}
    put(view, LOCAL_QUEUE, {"metadata": metadata, "spec": {"clusterQueue": "shared"}})
    made = {
        "young": workload(),
        "old": workload(),
        "urgent": workload(priority=5),
        "running": workload(RESERVED),
        "paused": workload(active=False),
    }
    made["old"]["metadata"]["creationTimestamp"] = "2001-01-01T00:00:00Z"
    for name, each in made.items():
        put(view, WORKLOAD, each | {"metadata": each["metadata"] | {"name": name}})
    assert order_by_priority(view) == {"shared": [("team", n) for n in ("urgent", "old", "young")]}
