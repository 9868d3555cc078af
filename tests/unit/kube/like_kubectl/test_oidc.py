import asyncio
import base64
import json
import os
import time
from pathlib import Path
from urllib.parse import unquote_plus

import pytest
import yaml
from aiohttp import web

from dispatcher.kube.connect import connect
from dispatcher.multicluster.clusters.credentials.contexts import single_context
from kfleet.sandbox.waiting import eventually
from tests.certificates import INTERMEDIATE
from tests.unit.kube.like_kubectl.conftest import AUTHORITY, kfleet_error
from tests.unit.kube.like_kubectl.proxy_servers import proxying
from tests.unit.kube.server import serving
from tests.unit.multicluster.clusters.kubeconfigs import encoded


def id_token(lifetime):
    claims = json.dumps({"exp": time.time() + lifetime, "name": "???>>>"}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"


class IdentityProvider:
    """It accepts each refresh token once."""

    def __init__(self, server):
        self.server = server
        self.url = server.url
        self.refreshes = 0
        self.secret = ""
        self.login_in = "form"
        self.lifetime = 3600
        self.omitted = ""
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    async def answer(self, request):
        if request.path == "/realm/.well-known/openid-configuration":
            return web.json_response({"token_endpoint": f"{self.url}/token?p=1"})
        form = await request.post()
        login = [form.get("client_id"), form.get("client_secret", "")]
        if self.login_in == "header":
            basic = base64.b64decode(request.headers.get("Authorization", "")[6:])
            login = list(map(unquote_plus, basic.decode().split(":")))
        if login != ["cli", self.secret] or request.raw_path != "/token?p=1":
            return web.json_response({"error": "invalid_client"}, status=401)
        if form["refresh_token"] != f"refresh-{self.refreshes}":
            body = {"error": "invalid_grant", "error_description": form["refresh_token"]}
            return web.json_response(body, status=400)
        self.refreshes += self.omitted != "refresh_token"
        await self.may_answer.wait()
        tokens = {"id_token": id_token(self.lifetime), "refresh_token": f"refresh-{self.refreshes}"}
        tokens.pop(self.omitted, None)
        return web.json_response({"access_token": "unused", **tokens})

    def user(self, **changes):
        settings = {
            "idp-issuer-url": f"{self.url}/realm/",
            "idp-certificate-authority-data": encoded(INTERMEDIATE.pem),
            "client-id": "cli",
            "id-token": id_token(-60),
            "refresh-token": "refresh-0",
        } | {key.replace("_", "-"): value for key, value in changes.items()}
        config = {key: value for key, value in settings.items() if value is not None}
        return {"auth-provider": {"name": "oidc", "config": config}}


@pytest.fixture
async def provider(tls):
    async with serving(tls) as server:
        provider = IdentityProvider(server)
        server.otherwise = provider.answer
        yield provider


def saved(file):
    return yaml.safe_load(file.read_text())["users"][0]["user"]["auth-provider"]["config"]


async def test_kubectl_and_kfleet_take_turns_with_a_rotating_refresh_token(
    kubectl_error, configure, provider
):
    provider.lifetime = 5  # Both clients take this for expired, so each command refreshes it.
    configure(user=provider.user())
    for client_error in (kfleet_error, kubectl_error) * 2:
        before = provider.refreshes
        assert await client_error() == ""
        assert provider.refreshes > before


@pytest.mark.parametrize("login_in", ["header", "form"])
@pytest.mark.parametrize("secret", [None, "s3:cr+t"])
async def test_the_client_secret_is_optional_and_goes_where_the_provider_wants_it(
    client_error, configure, provider, server, tmp_path, login_in, secret
):
    provider.login_in, provider.secret = login_in, secret or ""
    configure(user=provider.user(client_secret=secret, id_token=None))
    assert await client_error() == ""
    tokens = saved(tmp_path / "config")
    assert tokens["refresh-token"] == "refresh-1"
    assert server.requests[0].headers["Authorization"] == f"Bearer {tokens['id-token']}"


async def test_a_valid_token_is_used_as_it_is(client_error, configure, provider, tmp_path):
    configure(user=provider.user(id_token=id_token(60)))
    before = (tmp_path / "config").read_bytes()
    assert await client_error() == ""
    assert (provider.server.requests, (tmp_path / "config").read_bytes()) == ([], before)


async def test_a_refresh_token_that_is_not_rotated_is_kept(
    client_error, configure, provider, tmp_path
):
    provider.omitted = "refresh_token"
    configure(user=provider.user())
    assert await client_error() == ""
    assert saved(tmp_path / "config")["refresh-token"] == "refresh-0"


async def test_the_providers_authority_may_be_a_file_and_its_proxy_is_used(
    client_error, configure, provider, tmp_path, monkeypatch
):
    (file := tmp_path / "idp.crt").write_bytes(INTERMEDIATE.pem)
    provider.url = provider.url.replace("127.0.0.1", "0.0.0.0")
    configure(
        user=provider.user(idp_certificate_authority_data=None, idp_certificate_authority=str(file))
    )
    async with proxying("http", provider.server) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.address)
        assert await client_error() == ""
    assert proxy.seen


async def test_only_the_tokens_change_in_the_file_that_defines_the_user(
    client_error, kubectl, provider, server, tmp_path, monkeypatch
):
    config = single_context({"server": server.url, **AUTHORITY}, provider.user())
    users = config.pop("users")
    other = {"name": "y", "user": {"client-key": "relative.key", "token": "1e3", "as": "no"}}
    files = {"first": config, "target": {"users": [*users, other]}, "shadowed": {"users": users}}
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    (target := tmp_path / "target").chmod(0o640)
    (tmp_path / "link").symlink_to(target)
    paths = (str(tmp_path / name) for name in ("first", "link", "shadowed"))
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(paths))

    assert await client_error() == ""

    viewed = await kubectl("config", "view", "--raw", "--output=json", f"--kubeconfig={target}")
    own, kept = json.loads(viewed.stdout)["users"]
    assert own["user"]["auth-provider"]["config"]["refresh-token"] == "refresh-1"
    assert (list(own["user"]), kept) == (["auth-provider"], other)
    for name in ("first", "shadowed"):
        assert json.loads((tmp_path / name).read_text()) == files[name]
    assert (tmp_path / "link").is_symlink()
    assert target.stat().st_mode & 0o777 == 0o640
    assert not list(tmp_path.glob("*.lock"))


async def test_commands_that_start_together_refresh_once(configure, provider):
    configure(user=provider.user())
    assert await asyncio.gather(*(kfleet_error() for _ in range(5))) == [""] * 5
    assert provider.refreshes == 1


async def test_a_long_command_picks_up_what_kubectl_has_saved_meanwhile(
    kubectl_error, configure, provider, server, tmp_path
):
    provider.lifetime = 5
    configure(user=provider.user())
    async with await connect(None) as client:
        provider.lifetime = 3600
        assert await kubectl_error() == ""

        async def token_sent():
            await client.version()
            return server.requests[-1].headers["Authorization"].removeprefix("Bearer ")

        await eventually(token_sent, saved(tmp_path / "config")["id-token"].__eq__, timeout=10)
    assert provider.refreshes == 2


async def test_an_interrupted_command_still_saves_the_new_token(configure, provider, tmp_path):
    configure(user=provider.user())
    provider.may_answer.clear()
    command = asyncio.create_task(connect(None))
    await eventually(lambda: provider.refreshes)
    command.cancel()
    asyncio.get_running_loop().call_later(0.1, provider.may_answer.set)
    with pytest.raises(asyncio.CancelledError):
        await command
    assert saved(tmp_path / "config")["refresh-token"] == "refresh-1"


async def test_locks_that_a_killed_command_left_are_taken_over(configure, provider, tmp_path):
    configure(user=provider.user())
    for name in ("config.lock", "config.refresh.lock"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    assert await kfleet_error() == ""
    assert not list(tmp_path.glob("*.lock"))


async def test_no_refresh_token_is_spent_if_the_next_cannot_be_saved(
    configure, provider, monkeypatch
):
    def read_only(path, mode="r", open_file=Path.open, **options):
        if mode == "r+b":
            raise PermissionError(13, "Permission denied")
        return open_file(path, mode, **options)

    configure(user=provider.user())
    # A file's mode would not stop root.
    monkeypatch.setattr(Path, "open", read_only)
    assert "config: Permission denied" in await kfleet_error()
    assert not provider.server.requests


async def test_a_rotated_token_is_saved_even_without_an_id_token(configure, provider, tmp_path):
    provider.omitted = "id_token"
    configure(user=provider.user())
    assert "returned no id_token" in await kfleet_error()
    assert saved(tmp_path / "config")["refresh-token"] == "refresh-1"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"refresh_token": "s3cr3t"}, "answered HTTP 400 invalid_grant; log in again"),
        ({"client_secret": "s3cr3t"}, "answered HTTP 401 invalid_client"),
        ({"refresh_token": None}, "there is no refresh-token"),
        ({"id_token": "s3cr3t"}, "the id-token is not a JWT"),
        ({"idp_issuer_url": "s3cr3t"}, "URL or idp-certificate-authority-data is malformed"),
        ({"idp_certificate_authority_data": None}, "identity provider's certificate was refused"),
    ],
)
async def test_a_failure_is_explained_without_any_token(
    kubectl_error, configure, provider, changes, cause
):
    configure(user=provider.user(**changes))
    error = await kfleet_error()
    assert cause in error
    assert "s3cr3t" not in error
    assert await kubectl_error()
