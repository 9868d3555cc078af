"""Decides who may call the kubelet endpoint, as a real kubelet does.

The caller must present a certificate of the cluster's client authority, for a user who may create
`nodes/proxy`. The API server is one, and it has checked the user's rights on the pod by then.
"""

import asyncio
import ssl
import time
from pathlib import Path

import structlog
from aiohttp import web
from cryptography import x509
from cryptography.x509.oid import NameOID

from dispatcher.api.kinds import ACCESS_REVIEW, CONFIG_MAP
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError
from manager.apiserver.front_proxy import (
    AUTHENTICATION,
    Authenticator,
    FrontProxy,
    client_certificate,
)

_REFRESH_SECONDS = 10.0
_VERDICT_SECONDS = 60.0
_log = structlog.get_logger()


class Callers:
    def __init__(self, client: Client, tls: ssl.SSLContext, authority_file: str) -> None:
        self._client = client
        self._tls = tls
        self._authority_file = authority_file
        self._authenticator = Authenticator()
        self._allowed_until: dict[bytes, float] = {}
        self._problem = ""

    async def refresh(self) -> None:
        """Reads the client authority. Until that has worked, every caller is refused."""
        try:
            if self._authority_file:
                pem = await asyncio.to_thread(Path(self._authority_file).read_bytes)
            else:
                published = await self._client.get(CONFIG_MAP, *AUTHENTICATION) or {}
                pem = (published.get("data") or {}).get("client-ca-file", "").encode()
            authorities = tuple(x509.load_pem_x509_certificates(pem))
        except (ApiError, OSError, ValueError) as error:
            if self._problem != str(error):
                _log.warning(
                    "cannot read the authority of the API server's certificate for kubelets",
                    cause=str(error),
                    remedy="set kfleet.virtualNodes.clientCAFile",
                )
            self._problem = str(error)
        else:
            self._authenticator.trust(FrontProxy(authorities, (), ()), self._tls)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_REFRESH_SECONDS)
            await self.refresh()

    async def check(self, request: web.Request) -> None:
        """Raises ApiError unless the caller may call."""
        try:
            self._authenticator.user_of(request)
        except ApiError:
            raise ApiError(401, "Unauthorized", "only the API server may call this port") from None
        presented, now = client_certificate(request) or b"", time.monotonic()
        if self._allowed_until.get(presented, 0.0) > now:
            return
        subject = x509.load_der_x509_certificate(presented).subject
        names, groups = (
            [str(attribute.value) for attribute in subject.get_attributes_for_oid(oid)]
            for oid in (NameOID.COMMON_NAME, NameOID.ORGANIZATION_NAME)
        )
        attributes = {"verb": "create", "resource": "nodes", "subresource": "proxy"}
        spec = {"user": "".join(names[-1:]), "groups": groups, "resourceAttributes": attributes}
        review = await self._client.create(ACCESS_REVIEW, {"metadata": {}, "spec": spec})
        if not review["status"]["allowed"]:
            raise ApiError(403, "Forbidden", f"{spec['user']} may not create nodes/proxy")
        valid = {caller: end for caller, end in self._allowed_until.items() if end > now}
        self._allowed_until = valid | {presented: now + _VERDICT_SECONDS}
