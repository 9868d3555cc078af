"""Authenticates requests. Identity headers count only with the front proxy's certificate.

The API server has applied RBAC before it forwards a request, so that certificate is also the proof
that the user may read what the path names.
"""

import ssl
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

import orjson
from aiohttp import web
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import NameOID

from dispatcher.api.reports.archive import Caller
from dispatcher.api.types import ConfigMap
from dispatcher.kube.errors import ApiError

AUTHENTICATION = ("kube-system", "extension-apiserver-authentication")
"""The ConfigMap in which an API server publishes its front proxy's settings."""


@dataclass(frozen=True)
class FrontProxy:
    """How to recognise the API server when it forwards a user's request."""

    authorities: tuple[x509.Certificate, ...]
    allowed_names: tuple[str, ...]
    """The allowed common names. If empty, any certificate of those authorities is allowed."""
    username_headers: tuple[str, ...]
    group_headers: tuple[str, ...] = ()
    extra_prefixes: tuple[str, ...] = ()

    @classmethod
    def read(cls, config_map: ConfigMap | None) -> Self | None:
        """None if the API server has no front proxy, or its settings cannot be understood."""
        data = (config_map or {}).get("data") or {}
        pem = data.get("requestheader-client-ca-file", "").encode()
        try:
            authorities = x509.load_pem_x509_certificates(pem)
            names, groups, prefixes = (
                orjson.loads(data.get(f"requestheader-{key}") or "[]") or []
                for key in ("allowed-names", "group-headers", "extra-headers-prefix")
            )
            headers = orjson.loads(data.get("requestheader-username-headers", ""))
        except ValueError:
            return None
        if not all(isinstance(value, list) for value in (names, headers, groups, prefixes)):
            return None
        return cls(tuple(authorities), tuple(names), tuple(headers), tuple(groups), tuple(prefixes))


class Authenticator:
    """Finds the user of a request that the API server has forwarded, and refuses any other."""

    def __init__(self) -> None:
        self._proxy: FrontProxy | None = None
        self._loaded: set[x509.Certificate] = set()

    def trust(self, proxy: FrontProxy | None, tls: ssl.SSLContext) -> None:
        """Trusts this front proxy, and has `tls` ask clients for an optional certificate."""
        self._proxy = proxy
        if proxy and not self._loaded.issuperset(proxy.authorities):
            pem = b"".join(authority.public_bytes(Encoding.PEM) for authority in proxy.authorities)
            tls.load_verify_locations(cadata=pem.decode())
            tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            tls.verify_mode = ssl.CERT_OPTIONAL
            self._loaded.update(proxy.authorities)

    def user_of(self, request: web.Request) -> str:
        """Returns the user's name, which is empty for the API server's own health checks."""
        proxy, presented = self._proxy, client_certificate(request)
        if proxy is None:
            raise ApiError(503, "ServiceUnavailable", "no front proxy is known yet")
        if not (presented and self._is_front_proxy(proxy, presented)):
            raise ApiError(401, "Unauthorized", "only the API server's front proxy may call this")
        names = (request.headers.get(header) for header in proxy.username_headers)
        return next(filter(None, names), "")

    def caller_of(self, request: web.Request) -> Caller:
        """As `user_of`, with all else that an access review needs to know of the user."""
        name, proxy = self.user_of(request), self._proxy
        assert proxy is not None
        groups = (
            group for header in proxy.group_headers for group in request.headers.getall(header, ())
        )
        extra = (
            (unquote(header[len(prefix) :].lower()), value)
            for prefix in proxy.extra_prefixes
            for header, value in request.headers.items()
            if header.lower().startswith(prefix.lower())
        )
        return Caller(name, tuple(groups), tuple(extra))

    def _is_front_proxy(self, proxy: FrontProxy, presented: bytes) -> bool:
        """Checks the name, and the issuer too, as OpenSSL still accepts a retired authority."""
        certificate = x509.load_der_x509_certificate(presented)
        names = certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
        if proxy.allowed_names and not (names and names[-1].value in proxy.allowed_names):
            return False
        return self._loaded.issubset(proxy.authorities) or any(
            _has_issued(authority, certificate) for authority in proxy.authorities
        )


def client_certificate(request: web.Request) -> bytes | None:
    connection = request.transport and request.transport.get_extra_info("ssl_object")
    return connection.getpeercert(True) if connection else None


def _has_issued(authority: x509.Certificate, certificate: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(authority)
    except (InvalidSignature, TypeError, ValueError):
        return False
    return True
