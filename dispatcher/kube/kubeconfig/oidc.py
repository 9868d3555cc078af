"""The `oidc` auth provider of a kubeconfig.

Many identity providers accept a refresh token only once, and return the next one with the ID
token. The kubeconfig is the only place where kubectl can find that next one. So a refresh starts
from what the file holds now, starts only if the file can be written, and is never cut short.
"""

import asyncio
import base64
import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import quote_plus, urlencode

import orjson
from yarl import URL

from dispatcher.api.objects import Json
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError
from dispatcher.kube.http.credentials import Credential, basic, bearer, constant
from dispatcher.kube.http.tls import Pem, Tls
from dispatcher.kube.http.transport import Endpoint, Transport
from dispatcher.kube.kubeconfig.files import lock_file, read_kubeconfig, write_kubeconfig
from dispatcher.kube.warnings import handle_warnings
from dispatcher.multicluster.clusters.credentials.contexts import KubeconfigError, entries

_EXPIRY_MARGIN = 10.0
"""A token counts as expired this much earlier, as in kubectl, in case the clocks differ."""
_REQUEST_TIMEOUT = 10.0
_STALE_REFRESH_LOCK = 4 * _REQUEST_TIMEOUT
_STALE_WRITE_LOCK = 5.0
_OAUTH_ERROR = re.compile(r'"error"\s*:\s*"([a-z_]{1,40})"')


@dataclass
class OidcProvider:
    """A source of credentials that refreshes an expired ID token, and saves the new tokens."""

    settings: Json = field(repr=False)
    """The provider's `config`."""
    file: Path
    """The kubeconfig that defines the user."""
    user: str

    async def __call__(self) -> Credential:
        if _lifetime(self.settings) <= 0:
            try:
                await self._refresh()
            except KubeconfigError as error:
                raise _failed(str(error)) from None
            except OSError as error:
                raise _failed(f"cannot save new tokens in {self.file}: {error.strerror}") from None
        return Credential(bearer(self.settings.get("id-token")), max(_lifetime(self.settings), 0))

    async def _refresh(self) -> None:
        if not self.file.is_file():
            raise _failed(f"cannot save new tokens in {self.file}: it is not a regular file")
        # Not kubectl's own lock: kubectl does not wait for that, and would lose its new token.
        async with lock_file(Path(f"{self.file}.refresh.lock"), _STALE_REFRESH_LOCK):
            self.settings = self._settings_in(read_kubeconfig(self.file))
            if _lifetime(self.settings) > 0:
                return
            self.file.open("r+b").close()
            token_url = await _discover_token_url(self.settings)
            exchange = asyncio.create_task(self._exchange_and_save(token_url))
            try:
                await asyncio.shield(exchange)
            finally:
                await asyncio.gather(exchange, return_exceptions=True)

    async def _exchange_and_save(self, token_url: str) -> None:
        answer = await _exchange(self.settings, token_url)
        tokens = {
            key.replace("_", "-"): answer[key]
            for key in ("id_token", "refresh_token")
            if answer.get(key) and isinstance(answer[key], str)
        }
        self.settings |= tokens
        async with lock_file(Path(f"{self.file}.lock"), _STALE_WRITE_LOCK):
            config = read_kubeconfig(self.file)
            self._settings_in(config).update(tokens)
            write_kubeconfig(self.file, config)
        if "id-token" not in tokens:
            raise _failed("the identity provider returned no id_token; log in with scope openid")

    def _settings_in(self, config: Json) -> Json:
        provider = entries(config, "user").get(self.user, {}).get("auth-provider")
        settings = provider.get("config") if isinstance(provider, dict) else None
        if not isinstance(settings, dict):
            raise _failed(f"the user's auth-provider in {self.file} has no config")
        return settings


def _failed(message: str) -> ApiError:
    return ApiError(0, "Credentials", f"oidc: {message}")


def _lifetime(settings: Json) -> float:
    """Returns for how many more seconds the ID token can be used."""
    if not settings.get("id-token"):
        return 0.0
    try:
        _, payload, _ = str(settings["id-token"]).split(".")
        claims = orjson.loads(base64.urlsafe_b64decode(payload + "=="))
    except ValueError:
        claims = None
    expiry = claims.get("exp", math.inf) if isinstance(claims, dict) else None
    if not isinstance(expiry, int | float):
        raise _failed("the id-token is not a JWT")
    return expiry - time.time() - _EXPIRY_MARGIN


async def _discover_token_url(settings: Json) -> str:
    for key in ("refresh-token", "idp-issuer-url", "client-id"):
        if not settings.get(key):
            raise _failed(f"the id-token is missing or has expired, and there is no {key}")
    issuer = str(settings["idp-issuer-url"]).removesuffix("/")
    try:
        metadata = await _request(settings, f"{issuer}/.well-known/openid-configuration")
    except ApiError as error:
        raise _explain(error) from None
    if not isinstance(token_url := metadata.get("token_endpoint"), str):
        raise _failed("the identity provider names no token_endpoint")
    return token_url


async def _exchange(settings: Json, token_url: str) -> Json:
    """Redeems the refresh token. Like kubectl, tries the client's ID in a header, then the form."""
    client_id, secret = str(settings["client-id"]), str(settings.get("client-secret") or "")
    grant = {"grant_type": "refresh_token", "refresh_token": settings["refresh-token"]}
    in_header = basic(quote_plus(client_id), quote_plus(secret))
    in_form = {"client_id": client_id} | ({"client_secret": secret} if secret else {})
    try:
        try:
            return await _request(settings, token_url, grant, in_header)
        except ApiError as error:
            if error.status == 0:
                raise
        return await _request(settings, token_url, grant | in_form)
    except ApiError as error:
        raise _explain(error) from None


def _explain(error: ApiError) -> ApiError:
    """Rewords a provider's error. Only its OAuth code is shown: the rest may repeat a token."""
    if error.status == 0:
        return _failed(error.message.replace("the API server", "the identity provider"))
    code = found[1] if (found := _OAUTH_ERROR.search(error.message)) else ""
    advice = "; log in again" if code == "invalid_grant" else ""
    return _failed(f"the identity provider answered HTTP {error.status} {code}".strip() + advice)


async def _request(
    settings: Json, address: str, form: Json | None = None, authorization: str = ""
) -> Json:
    try:
        url = URL(address)
        endpoint = Endpoint(str(url.origin()), Tls(_authority(settings)))
    except ValueError:
        problem = "the identity provider's URL or idp-certificate-authority-data is malformed"
        raise ApiError(0, "Credentials", problem) from None
    transport = Transport(endpoint, partial(constant, Credential(authorization)), connections=1)
    async with Client(transport) as client:
        with handle_warnings(None):
            answer = await client.request(
                "POST" if form else "GET",
                url.raw_path_qs,
                body=urlencode(form).encode() if form else None,
                content_type="application/x-www-form-urlencoded",
                timeout=_REQUEST_TIMEOUT,
            )
    with suppress(orjson.JSONDecodeError):
        if isinstance(parsed := orjson.loads(answer), dict):
            return parsed
    raise ApiError(0, "BadAnswer", "the identity provider's answer is not JSON")


def _authority(settings: Json) -> Pem:
    if data := settings.get("idp-certificate-authority-data"):
        return base64.b64decode(str(data))
    file = settings.get("idp-certificate-authority")
    return Path(str(file)) if file else None
