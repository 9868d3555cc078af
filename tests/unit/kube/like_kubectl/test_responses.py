"""Warnings, throttling, redirects and impersonation."""

import asyncio

import pytest
from aiohttp import web

from dispatcher.api.kinds import JOB
from dispatcher.kube.connect import connect
from dispatcher.kube.errors import ApiError
from dispatcher.kube.warnings import handle_warnings
from kfleet.cli.options import Connection
from tests.unit.kube.like_kubectl.conftest import kfleet_error, version
from tests.unit.kube.server import job, serving, status, streaming


def throttled(seconds):
    return web.Response(status=429, text="Too many requests", headers={"Retry-After": str(seconds)})


def redirect(location, code=307):
    return web.Response(status=code, headers={"Location": location})


@pytest.mark.parametrize("code", [200, 403])
async def test_a_command_prints_the_warnings_that_kubectl_prints(
    kubectl, configure, server, capsys, code
):
    warnings = [
        r'299 - "a \"quoted\" word, and a \\"',
        '299 - "first", 299 agent "second" "Sat, 25 Aug 2012 23:34:45 GMT"',
        '299 - "first"',
        '110 cache "Response is stale"',
        "malformed",
        f'299 - "{"é" * 4096}"',
        *(f'299 - "number {number}"' for number in range(200)),
    ]

    async def warning(_request):
        return web.Response(status=code, text="{}", headers=[("Warning", w) for w in warnings])

    server.otherwise = warning
    printed = (await kubectl("version")).stderr.splitlines()
    async with Connection().open() as session:
        await asyncio.gather(session.client.request("GET", "/version"), return_exceptions=True)
    expected = [line for line in printed if line.startswith("Warning: ") and "skew" not in line]
    assert len(expected) == 204
    assert capsys.readouterr().err.splitlines() == expected


async def test_ten_429s_are_survived_and_eleven_are_not(
    client_error, configure, server, monkeypatch
):
    monkeypatch.setattr("dispatcher.kube.http.retries.backoff", lambda *_: 0)
    server.script = [throttled(0) for _ in range(10)]
    assert await client_error() == ""
    server.script = [throttled(0) for _ in range(11)]
    assert await client_error()
    assert len(server.requests) == 22


async def test_a_command_waits_as_long_as_it_is_asked_to_and_says_so(
    configure, server, monkeypatch
):
    monkeypatch.setattr("dispatcher.kube.http.retries._NOTICEABLE_WAIT", 0.5)
    server.script = [throttled(1), web.json_response(job("a", 1)), throttled(1), streaming(b"line")]
    told = []
    async with Connection().open() as session:
        session.client.timeout = 0.9
        with handle_warnings(told.append):
            assert await session.create(JOB, job("a", 1)) == job("a", 1)
        async with session.client.stream("/log") as chunks:
            assert await anext(chunks) == b"line"
    assert told == ["the API server is busy and has asked kfleet to wait"]


@pytest.mark.parametrize("code", [301, 302, 303, 307, 308])
async def test_a_read_follows_a_redirect(client_error, configure, server, code):
    server.script = [redirect("/cluster%2F1/version?a=b%26c", code)]
    assert await client_error() == ""
    assert server.requests[1].raw_path == "/cluster%2F1/version?a=b%26c"
    assert server.requests[1].headers["Authorization"] == "Bearer s3cr3t"


async def test_a_redirect_leads_to_another_host_of_the_clusters_authority(
    client_error, configure, server, tls
):
    async with serving(tls) as other:
        other.otherwise = version
        server.script = [redirect(f"{other.url.replace('127.0.0.1', 'localhost')}/version")]
        assert await client_error() == ""
    assert other.requests[0].headers["Authorization"] == "Bearer s3cr3t"


async def test_a_write_follows_a_redirect_that_keeps_its_method(kubectl, configure, server):
    server.script = [redirect("/new"), version, redirect("/new", 308), version]
    assert (await kubectl("delete", "--raw=/old")).returncode == 0
    async with await connect(None) as client:
        await client.request("POST", "/old", body={})
        followed = [(each.method, each.path, await each.read()) for each in server.requests[1::2]]
        assert followed == [("DELETE", "/new", b""), ("POST", "/new", b"{}")]

        # kubectl would send a GET here, and report the write as done.
        server.script = [redirect("/new", 302)]
        with pytest.raises(ApiError, match="would turn this write into a read"):
            await client.request("POST", "/old", body={})


@pytest.mark.parametrize(
    ("secure", "cause"), [(False, "would be sent unencrypted"), (True, "another host")]
)
async def test_credentials_do_not_follow_a_redirect_to_a_stranger(
    configure, server, tls, secure, cause
):
    configure({"certificate-authority-data": "", "insecure-skip-tls-verify": True})
    async with serving(tls if secure else None) as other:
        server.script = [redirect(f"{other.url.replace('127.0.0.1', 'localhost')}/?t=s3cr3t")]
        error = await kfleet_error()
    assert cause in error
    assert "s3cr3t" not in error
    assert not other.requests


@pytest.mark.parametrize(
    ("location", "cause"),
    [("/version", "more than 10 times"), ("", "no valid address"), ("//a:b", "no valid address")],
)
async def test_a_redirect_that_leads_nowhere_is_explained(configure, server, location, cause):
    server.script = [redirect(location) for _ in range(11)]
    assert cause in await kfleet_error()


async def test_a_404_after_a_redirect_counts_only_for_the_same_object(configure, server):
    async with await connect(None) as client:
        server.script = [
            redirect("/new/apis/batch/v1/namespaces/ns/jobs/a"),
            status(404, "NotFound"),
        ]
        assert await client.get(JOB, "ns", "a") is None
        server.script = [redirect("/login", 302), status(404, "NotFound")]
        with pytest.raises(ApiError, match="/login, which is missing"):
            await client.get(JOB, "ns", "a")


@pytest.mark.parametrize("flags", [False, True])
async def test_impersonation_sends_the_headers_that_kubectl_sends(
    kubectl, configure, server, flags
):
    extra = {"example.com/project": ["a", "b"], "50%": ["c"]}
    user = {"as": "zoë", "as-uid": "7", "as-groups": ["x", "y"], "as-user-extra": extra}
    configure(user={"token": "s3cr3t", **user})
    await kubectl("get", "--raw=/version", *(["--as=bob", "--as-group=z"] if flags else []))
    connection = Connection(as_user="bob", as_groups=["z"]) if flags else Connection()
    async with connection.open() as session:
        await session.client.version()
    of_kubectl, of_kfleet = (
        sorted((k.lower(), v) for k, v in each.headers.items() if k.startswith("Impersonate-"))
        for each in server.requests
    )
    assert of_kfleet == of_kubectl
    assert ("impersonate-user", "bob" if flags else "zoë") in of_kfleet


@pytest.mark.parametrize(
    "user",
    [{"as-groups": ["x"]}, {"as": "a\nb"}, {"as": "a", "as-groups": "x"}, {"as-user-extra": [1]}],
)
async def test_malformed_impersonation_sends_nothing(client_error, configure, server, user):
    configure(user={"token": "s3cr3t", **user})
    assert await client_error()
    assert not server.requests
