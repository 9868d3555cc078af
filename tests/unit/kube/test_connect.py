import contextlib
import json
import os
import ssl
import tempfile
import time
from pathlib import Path

import pytest
from aiohttp import web

from dispatcher.api.formats.times import format_time
from dispatcher.kube.client import ApiError
from dispatcher.kube.connect import KubeconfigError, connect, connect_document
from dispatcher.kube.http.tls import Tls, context_for
from dispatcher.multicluster.clusters.credentials.contexts import single_context
from kfleet.sandbox.servers.credentials import write_key_pair
from kfleet.sandbox.waiting import eventually
from tests.unit.kube.server import serving, status
from tests.unit.multicluster.clusters.kubeconfigs import edited, encoded, pem, plugin


async def version(_request):
    return web.json_response({"major": "1", "minor": "34"})


def printing(file, **status):
    """A user whose plugin prints this status, until the file is written again."""
    file.write_text(json.dumps({"kind": "ExecCredential", "status": status}))
    return plugin("cat", str(file))


async def token_sent(server, client):
    server.otherwise = version
    await client.version()
    return server.requests[-1].headers.get("Authorization")


async def test_a_token_file_beside_the_kubeconfig_may_end_in_a_newline(server, tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfabc\r\n")
    text = edited(single_context({"server": server.url}, {"tokenFile": "token"})).decode()
    (tmp_path / "config").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    async with await connect(tmp_path / "config") as client:
        assert await token_sent(server, client) == "Bearer abc"


async def test_the_first_file_in_kubeconfig_wins(server, tmp_path, monkeypatch):
    first = {"users": [{"name": "only", "user": {"username": "a", "password": "b"}}]}
    (tmp_path / "first").write_text(json.dumps(first))
    (tmp_path / "second").write_bytes(
        edited(single_context({"server": server.url}, {"token": "x"}))
    )
    files = [str(tmp_path / name) for name in ("absent", "first", "second")]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(files))
    async with await connect(None) as client:
        assert await token_sent(server, client) == "Basic YTpi"


async def test_a_pod_uses_its_service_account(tmp_path, monkeypatch, key_pair, mutual_tls):
    (tmp_path / "token").write_text("of-the-pod")
    (tmp_path / "namespace").write_text("its-own\n")
    (tmp_path / "ca.crt").write_bytes(key_pair[0].read_bytes())
    monkeypatch.setattr("dispatcher.kube.connect._SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    with pytest.raises(KubeconfigError, match="no kubeconfig found"):
        await connect(None)
    mutual_tls.verify_mode = ssl.CERT_NONE
    async with serving(mutual_tls) as server:
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", server.url.rpartition(":")[2])
        async with await connect(None) as client:
            assert await token_sent(server, client) == "Bearer of-the-pod"
            assert client.namespace == "its-own"
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "::1")
        async with await connect(None) as client:
            assert client.server.startswith("https://[::1]:")
        (tmp_path / "token").write_text("")
        with pytest.raises(KubeconfigError, match="no kubeconfig found"):
            await connect(None)


async def test_the_gcp_auth_provider_gives_its_token(server):
    user = {"auth-provider": {"name": "gcp", "config": {"access-token": "abc"}}}
    async with await server.connect(user) as client:
        assert await token_sent(server, client) == "Bearer abc"


async def test_a_failing_auth_provider_shows_no_value(server):
    user = {"auth-provider": {"name": "gcp", "config": {"cmd-args": "s3cr3t"}}}
    async with await server.connect(user) as client:
        with pytest.raises(ApiError, match=r"^the auth-provider failed \(ValueError\)$"):
            await client.version()


async def test_a_missing_kubeconfig_is_named(tmp_path):
    with pytest.raises(KubeconfigError, match="absent: No such file"):
        await connect(tmp_path / "absent")


async def test_a_plugins_token_is_renewed_before_it_expires(server, tmp_path):
    expires = int(time.time()) + 4
    user = printing(tmp_path / "out", token="old", expirationTimestamp=format_time(expires))
    async with await server.connect(user) as client:
        assert await token_sent(server, client) == "Bearer old"
        printing(tmp_path / "out", token="new")
        await eventually(lambda: token_sent(server, client), lambda sent: sent == "Bearer new")
    assert time.time() < expires


async def test_a_refused_token_does_not_run_the_plugin_for_each_request(server, tmp_path):
    async def refuse(_request):
        return status(401)

    printing(tmp_path / "out", token="wrong")
    server.otherwise, started = refuse, time.monotonic()
    user = plugin("sh", "-c", f"echo >> {tmp_path}/runs; cat {tmp_path}/out")
    async with await server.connect(user) as client:
        for _ in range(20):
            with pytest.raises(ApiError, match="401"):
                await client.version()
    assert len((tmp_path / "runs").read_text()) <= 1 + time.monotonic() - started


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        (plugin("kfleet-no-such-plugin"), "could not be started"),
        (plugin("sh", "-c", "echo s3cr3t; echo s3cr3t >&2; exit 3"), "exited with code 3"),
        (plugin("echo", "s3cr3t"), "did not print a valid ExecCredential"),
        (plugin("yes", "s3cr3t"), "printed more than 1 MiB"),
    ],
)
async def test_a_failing_plugin_is_explained_without_its_output(server, user, cause, capfd):
    async with await server.connect(user) as client:
        with pytest.raises(ApiError, match=cause) as failed:
            await client.version()
    assert "s3cr3t" not in f"{failed.value}{capfd.readouterr()}"


async def test_a_hanging_plugin_is_killed(server, tmp_path):
    user = plugin("sh", "-c", f"echo $$ > {tmp_path}/pid; sleep 60")
    async with await server.connect(user, exec_timeout=0.5) as client:
        with pytest.raises(ApiError, match="did not finish within"):
            await client.version()
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.fixture
def key_pair(tmp_path):
    write_key_pair(tmp_path / "crt", tmp_path / "key", "test")
    return tmp_path / "crt", tmp_path / "key"


@pytest.fixture
def mutual_tls(key_pair):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=key_pair[0])
    tls.load_cert_chain(*key_pair)
    tls.verify_mode = ssl.CERT_REQUIRED
    return tls


@pytest.mark.parametrize("source", ["inline", "plugin"])
async def test_a_client_certificate_leaves_no_file_or_descriptor(
    source, key_pair, mutual_tls, tmp_path, monkeypatch
):
    certificate, key = (file.read_bytes() for file in key_pair)
    user = {"client-certificate-data": encoded(certificate), "client-key-data": encoded(key)}
    if source == "plugin":
        pair = {"clientCertificateData": certificate.decode(), "clientKeyData": key.decode()}
        user = printing(tmp_path / "out", **pair)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    async with serving(mutual_tls) as server:
        server.otherwise = version
        descriptors = len(list(Path("/dev/fd").iterdir()))
        cluster = {"server": server.url, "certificate-authority-data": encoded(certificate)}
        async with await connect_document(single_context(cluster, user)) as client:
            assert await client.version() == (1, 34)
            await client.reset_connections()
            assert await client.version() == (1, 34)
            assert not list(scratch.iterdir())
        await eventually(lambda: len(list(Path("/dev/fd").iterdir())) <= descriptors, timeout=5)


async def test_certificate_files_are_read_again_at_a_reset(key_pair, mutual_tls, tmp_path):
    write_key_pair(tmp_path / "user.crt", tmp_path / "user.key", "stranger")
    user = {"client-certificate": "user.crt", "client-key": "user.key"}
    async with serving(mutual_tls) as server:
        server.otherwise = version
        cluster = {"server": f" {server.url}/ ", "certificate-authority": "crt"}
        (tmp_path / "config").write_text(json.dumps(single_context(cluster, user)))
        async with await connect(tmp_path / "config") as client:
            with pytest.raises(ApiError):
                await client.version(retry=False)
            for file in key_pair:
                (tmp_path / f"user.{file.name}").write_bytes(file.read_bytes())
            await client.reset_connections()
            assert await client.version() == (1, 34)
    assert server.requests[-1].path == "/version"
    (tmp_path / "user.key").unlink()
    with pytest.raises(KubeconfigError, match=r"client-key .*user\.key does not exist"):
        await connect(tmp_path / "config")


@pytest.mark.parametrize(
    ("settings", "is_trusted"),
    [
        ({}, False),
        ({"insecure-skip-tls-verify": False}, False),
        ({"insecure-skip-tls-verify": True}, True),
        ({"certificate-authority": "crt", "tls-server-name": "localhost"}, True),
        ({"certificate-authority": "crt", "tls-server-name": "another.test"}, False),
    ],
)
async def test_a_server_is_verified_as_the_kubeconfig_says(
    settings, is_trusted, mutual_tls, tmp_path
):
    mutual_tls.verify_mode = ssl.CERT_NONE
    async with serving(mutual_tls) as server:
        server.otherwise = version
        config = single_context({"server": server.url, **settings}, {})
        (tmp_path / "config").write_text(json.dumps(config))
        async with await connect(tmp_path / "config") as client:
            refusal = pytest.raises(ApiError, match="certificate was refused")
            with contextlib.nullcontext() if is_trusted else refusal:
                await client.version(retry=False)
    assert len(server.requests) == is_trusted


def test_no_connection_has_its_own_copy_of_the_systems_authorities(key_pair):
    assert context_for(Tls(key_pair[0].read_bytes())).cert_store_stats()["x509"] == 1
    assert context_for(Tls()) is context_for(Tls())


async def test_a_certificate_that_openssl_refuses_is_a_bad_kubeconfig(server):
    cluster = {"server": server.url, "certificate-authority-data": pem("CERTIFICATE")}
    with pytest.raises(KubeconfigError, match="certificate or key cannot be loaded"):
        await connect_document(single_context(cluster, {}))


async def test_a_proxy_is_used_and_its_password_never_shown(server):
    server.script = [web.Response(status=407)]
    proxy = server.url.replace("//", "//user:s3cr3t@")
    cluster = {"server": server.url.replace("http", "https"), "proxy-url": proxy}
    async with await connect_document(single_context(cluster, {"token": "abc"})) as client:
        with pytest.raises(ApiError, match=r"^the proxy answered HTTP 407$"):
            await client.version(retry=False)
    [request] = server.requests
    assert request.method == "CONNECT"
    assert "Authorization" not in request.headers


async def test_a_token_file_that_is_not_utf_8_is_refused_with_the_cause(server, tmp_path):
    (tmp_path / "token").write_text("abc", encoding="utf-16")
    config = single_context({"server": server.url}, {"tokenFile": "token"})
    (tmp_path / "config").write_bytes(edited(config))
    with pytest.raises(KubeconfigError, match="token: it is not UTF-8 text"):
        await connect(tmp_path / "config")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"args": ["a"]}, "malformed command"),
        ({"command": "echo", "args": 5}, "malformed command"),
        ({"command": "echo", "env": [{"name": "A"}]}, "malformed command"),
        ({"command": "echo", "env": {"A": "b"}}, "malformed command"),
        ({"command": "echo", "args": ["[]"]}, "valid ExecCredential"),
        ({"command": "echo", "args": ['{"status": {"clientKeyData": 1}}']}, "valid ExecCredential"),
        (
            {"command": "echo", "args": ['{"status": {"token": "a", "expirationTimestamp": 1}}']},
            "valid ExecCredential",
        ),
    ],
)
async def test_a_malformed_plugin_or_output_is_named(server, settings, cause):
    async with await server.connect({"exec": settings}) as client:
        with pytest.raises(ApiError, match=cause):
            await client.version()
