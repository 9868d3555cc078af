"""Builds an SSL context from a kubeconfig's certificates."""

import contextlib
import functools
import os
import ssl
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from dispatcher.kube.errors import ApiError

Pem: TypeAlias = bytes | Path | None
"""PEM data, or a file of it, which is read again for each new context."""


@dataclass(frozen=True, slots=True)
class Tls:
    """A client's TLS settings."""

    authority: Pem = None
    """The certificate authority to trust. None means the system's authorities."""
    certificate: Pem = None
    key: Pem = field(default=None, repr=False)
    verify: bool = True


class _Context(ssl.SSLContext):
    server_name: str | None = None

    def wrap_bio(self, *arguments: Any, **options: Any) -> ssl.SSLObject:
        if self.server_name:
            options["server_hostname"] = self.server_name
        return super().wrap_bio(*arguments, **options)


def context_for(tls: Tls, server_name: str | None = None) -> ssl.SSLContext:
    """Builds the context. With `server_name`, it expects that name whatever the host is."""
    try:
        is_shared = tls == Tls() and not server_name
        return _system_context() if is_shared else _new_context(tls, server_name)
    except OSError as error:
        cause = getattr(error, "reason", None) or error.strerror
        raise ApiError(0, "TLS", f"a certificate or key cannot be loaded: {cause}") from None


@functools.cache
def _system_context() -> ssl.SSLContext:
    """One shared context, because each copy of the system's authorities takes about 1 MiB."""
    return _new_context(Tls(), None)


def _new_context(tls: Tls, server_name: str | None) -> ssl.SSLContext:
    context = _Context(ssl.PROTOCOL_TLS_CLIENT)
    context.server_name = server_name
    # Like Go, trust any certificate that is named as an authority, even if it is not a root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if not tls.verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif tls.authority is None:
        context.load_default_certs()
    else:
        with _as_file(tls.authority) as authority:
            context.load_verify_locations(authority)
    with _as_file(tls.certificate) as certificate, _as_file(tls.key) as key:
        if certificate:
            context.load_cert_chain(certificate, key)
    return context


@contextlib.contextmanager
def _as_file(pem: Pem) -> Iterator[Path | None]:
    """Presents PEM data as a file, which OpenSSL needs. On Linux it never touches a disk."""
    if not isinstance(pem, bytes):
        yield pem
    elif sys.platform == "linux" and hasattr(os, "memfd_create"):
        with os.fdopen(os.memfd_create("pem"), "wb") as file:
            file.write(pem)
            file.flush()
            yield Path(f"/proc/self/fd/{file.fileno()}")
    else:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pem")
            path.write_bytes(pem)
            yield path
