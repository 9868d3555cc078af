"""`ApiError`, the only error that a request raises, and what it tells about the failure."""

import os

import orjson

from dispatcher.api.objects import Json

_MAX_MESSAGE = 4096
_NO_SUCH_PATH = "404 page not found"


class ApiError(Exception):
    """A failed request. Status 0 means no answer, so a write may or may not have been applied."""

    def __init__(
        self,
        status: int,
        reason: str,
        message: str,
        retry_after: float = 0.0,
        details: Json | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.message = message
        self.retry_after = retry_after
        self.details = details
        """The `details` of the API server's Status, which name the object that it is about."""
        self.forbidden_request = ""
        """After a 403, the verb and the resource of the request, as in `get pods/log`."""

    @property
    def is_absent(self) -> bool:
        """Whether an API server said NotFound. A proxy's 404 page does not count."""
        return self.status == 404 and self.reason == "NotFound"

    @property
    def is_unserved(self) -> bool:
        """Whether the API server lacks the whole kind: its NotFound then names no object."""
        return self.is_absent and self.details == {}

    @property
    def is_namespace_missing(self) -> bool:
        """Whether the request failed because a namespace does not exist."""
        return self.is_absent and (self.details or {}).get("kind") == "namespaces"

    @property
    def had_no_effect(self) -> bool:
        """Whether the request was refused or never sent. A 409 may mean an earlier try worked."""
        is_refusal = 400 <= self.status < 500 and self.status not in (408, 409)
        return is_refusal or isinstance(self, NotConnectedError)

    # Kubernetes has no Status reason for the cases below, so only the message tells them apart.

    @property
    def lacks_right(self) -> bool:
        """Whether authorization refused the request, and not a quota or an admission policy."""
        return self.status == 403 and '" cannot ' in self.message

    @property
    def is_admission_refusal(self) -> bool:
        """Whether an admission webhook refused the object."""
        return "denied the request" in self.message

    @property
    def is_webhook_failure(self) -> bool:
        """Whether the API server could not get an answer from an admission webhook."""
        return self.status == 500 and "failed calling webhook" in self.message

    @property
    def is_too_large(self) -> bool:
        """Whether the object is too large. etcd's refusal arrives as an internal error."""
        causes = ("request is too large", "message larger than max")
        return self.status == 413 or (self.status == 500 and any(c in self.message for c in causes))


class NotConnectedError(ApiError):
    """No connection was made, so nothing was sent."""


def from_status(status: Json, code: int = 500, retry_after: float = 0.0) -> ApiError:
    """Builds the error for a Status object. `code` is used if the Status has none."""
    stated = status.get("code")
    code = stated if isinstance(stated, int) and stated else code
    message = str(status.get("message") or f"HTTP {code}")[:_MAX_MESSAGE]
    details = status["details"] if isinstance(status.get("details"), dict) else None
    return ApiError(code, str(status.get("reason") or ""), message, retry_after, details)


def from_answer(code: int, body: bytes, retry_after: str) -> ApiError:
    """Builds the error for an HTTP response, whose body may or may not be a Status."""
    delay = float(retry_after) if retry_after.isdecimal() else 0.0
    try:
        status = orjson.loads(body)
    except orjson.JSONDecodeError:
        status = None
    if isinstance(status, dict) and status.get("kind") == "Status":
        return from_status(status, code, delay)
    text = body[:_MAX_MESSAGE].decode(errors="replace").strip()
    if text == _NO_SUCH_PATH:
        # This is how an API server answers for an API group that it does not serve.
        return ApiError(code, "NotFound", f"HTTP {code}: {text}", delay, details={})
    return ApiError(code, "", f"HTTP {code}: {text}", delay)


def from_failure(error: Exception) -> ApiError:
    """Builds the error for a network failure. aiohttp's text may hold a proxy's password."""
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
    """Builds the error for an answer that makes no sense. `what` completes the sentence."""
    return ApiError(0, "BadAnswer", f"the server's answer {what}")
