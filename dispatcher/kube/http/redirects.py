"""Follows redirects, as far as that is safe for a request that carries credentials."""

from collections.abc import Awaitable, Callable

from aiohttp import ClientResponse
from yarl import URL

from dispatcher.kube.errors import ApiError
from dispatcher.kube.http.tls import Tls

_MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_KEEP_THE_METHOD = (307, 308)


async def follow_redirects(
    send: Callable[[URL], Awaitable[ClientResponse]], url: URL, tls: Tls
) -> ClientResponse:
    """Returns the first response that is not a redirect. An unsafe redirect raises ApiError."""
    response = await send(url)
    target, redirects = url, 0
    while response.status in _REDIRECTS:
        response.release()
        if (redirects := redirects + 1) > _MAX_REDIRECTS:
            raise ApiError(0, "Redirect", f"the server redirected more than {_MAX_REDIRECTS} times")
        location = response.headers.get("Location", "")
        target = _next_url(response.method, target, response.status, location, tls)
        response = await send(target)
    if response.status == 404 and not target.raw_path.endswith(url.raw_path):
        # A missing login page, say, must not pass for proof that the object is gone.
        response.release()
        raise ApiError(0, "Redirect", f"the server redirects to {_shown(target)}, which is missing")
    return response


def _next_url(method: str, url: URL, status: int, location: str, tls: Tls) -> URL:
    try:
        target = url.join(URL(location, encoded=True))
        if not (location and target.host and target.port and target.scheme in ("http", "https")):
            raise ValueError
    except ValueError:
        raise _refusal(status, "no valid address") from None
    shown = _shown(target)
    if url.scheme == "https" and target.scheme != "https":
        raise _refusal(status, f"{shown}, where credentials would be sent unencrypted")
    # Only the cluster's own authority can vouch that another host belongs to the cluster.
    is_vouched_for = target.scheme == "https" and tls.verify and tls.authority is not None
    if target.host != url.host and not is_vouched_for:
        advice = "if that is the API server, name it in the kubeconfig"
        raise _refusal(status, f"another host, {shown}; {advice}")
    if method != "GET" and status not in _KEEP_THE_METHOD:
        raise _refusal(status, f"{shown}, which would turn this write into a read")
    return target.with_user(None)


def _shown(url: URL) -> str:
    """The URL for a message. The query is left out, because it may hold a token."""
    return f"{url.origin()}{url.raw_path[:200]}"


def _refusal(status: int, destination: str) -> ApiError:
    return ApiError(0, "Redirect", f"HTTP {status} redirects to {destination}")
