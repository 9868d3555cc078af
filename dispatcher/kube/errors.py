"""The one error that a request can end in."""

import os

import orjson

from dispatcher.api.objects import Json

_MAX_MESSAGE = 4096
_NO_SUCH_PATH = "404 page not found"


class ApiError(Exception):
    """Status 0 means that no answer came, so a write may or may not have been applied."""

    def __init__(self, status: int, reason: str, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.message = message
        self.retry_after = retry_after

    @property
    def is_absent(self) -> bool:
        """An API server said so. A 404 page from something in between proves nothing."""
        return self.status == 404 and self.reason == "NotFound"

    @property
    def had_no_effect(self) -> bool:
        """Whether the request was refused, or never left this process. 409 may follow a repeat."""
        is_refusal = 400 <= self.status < 500 and self.status not in (408, 409)
        return is_refusal or isinstance(self, NotConnectedError)

    @property
    def is_too_large(self) -> bool:
        """The API server passes etcd's refusal on as an internal error."""
        causes = ("request is too large", "message larger than max")
        return self.status == 413 or (self.status == 500 and any(c in self.message for c in causes))


class NotConnectedError(ApiError):
    """No connection was made, so nothing was sent."""


def from_status(status: Json, code: int = 500, retry_after: float = 0.0) -> ApiError:
    """From a Status object, whose own code counts if it has one."""
    stated = status.get("code")
    code = stated if isinstance(stated, int) and stated else code
    message = str(status.get("message") or f"HTTP {code}")[:_MAX_MESSAGE]
    return ApiError(code, str(status.get("reason") or ""), message, retry_after)


def from_answer(code: int, body: bytes, retry_after: str) -> ApiError:
    delay = float(retry_after) if retry_after.isdecimal() else 0.0
    try:
        status = orjson.loads(body)
    except orjson.JSONDecodeError:
        status = None
    if isinstance(status, dict) and status.get("kind") == "Status":
        return from_status(status, code, delay)
    text = body[:_MAX_MESSAGE].decode(errors="replace").strip()
    reason = "NotFound" if text == _NO_SUCH_PATH else ""
    return ApiError(code, reason, f"HTTP {code}: {text}", delay)


def from_failure(error: Exception) -> ApiError:
    """In our own words, because aiohttp's can include a proxy's password."""
    # Imported late, so that the command line can name ApiError and still start quickly.
    import ssl

    import aiohttp

    if isinstance(error, TimeoutError):
        return ApiError(0, "Timeout", "the API server did not answer in time")
    # aiohttp wraps OpenSSL's error in several ways, depending on the kind of proxy.
    tls_error = error.__cause__ if isinstance(error.__cause__, ssl.SSLError) else error
    if isinstance(tls_error, ssl.SSLCertVerificationError):
        cause = getattr(tls_error, "verify_message", "it is not trusted")
        return NotConnectedError(0, "TLS", f"the API server's certificate was refused: {cause}")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return NotConnectedError(0, "Unreachable", f"the proxy answered HTTP {error.status}")
    if isinstance(error, aiohttp.ClientConnectorError):
        if isinstance(error.os_error, ssl.SSLError):
            cause = f"the TLS handshake failed: {error.os_error.reason}"
            return NotConnectedError(0, "TLS", cause)
        cause = os.strerror(error.errno) if (error.errno or 0) > 0 and error.errno else ""
        cause = cause or error.strerror or "the connection was closed"
        message = f"cannot connect to {error.host}:{error.port}: {cause}"
        return NotConnectedError(0, "Unreachable", message)
    return ApiError(0, "Unreachable", f"the connection broke ({type(error).__name__})")


def malformed(what: str) -> ApiError:
    return ApiError(0, "BadAnswer", f"the server's answer {what}")
