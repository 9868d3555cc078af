"""Passes users' requests for the archive's resources on to the archive.

Bodies are streamed in both directions and never parsed, so a transfer holds little of the manager's
memory, and takes the event loop only for short steps.
"""

import asyncio
import re
from contextlib import AsyncExitStack

from aiohttp import web

from dispatcher.api.formats.names import DNS_LABEL
from dispatcher.api.objects import Json
from dispatcher.api.reports.archive import RESOURCES, ROOT, ArchiveResource
from dispatcher.kube.errors import ApiError
from manager.apiserver.archive_link import ArchiveLink, read_chunks
from manager.apiserver.front_proxy import Authenticator
from manager.apiserver.requests import bad_request
from manager.apiserver.streams import RequestLimiter, relay

_ANSWER_SECONDS = 60.0
"""The API server gives up on a request after this long."""
_PLAIN_PATH = re.compile("(/[A-Za-z0-9][A-Za-z0-9._:-]{0,252})+")


def archive_discovery() -> list[Json]:
    """Leaves out `delete`, or else deleting a namespace would wait for the archive."""
    return [
        {
            "name": f"{resource.kind.plural}/{resource.subresource}".rstrip("/"),
            "singularName": "",
            "namespaced": resource.kind.namespaced,
            "kind": resource.kind.name,
            "verbs": [verb for verb in resource.verbs if verb != "delete"],
        }
        for resource in RESOURCES
    ]


def _paths(resource: ArchiveResource) -> list[str]:
    plural, subresource = resource.kind.plural, resource.subresource
    scope = f"{ROOT}/namespaces/{{namespace:{DNS_LABEL}}}" if resource.kind.namespaced else ROOT
    if subresource:
        return [f"{scope}/{plural}/{{name}}/{subresource}"]
    return [*{f"{ROOT}/{plural}", f"{scope}/{plural}"}, f"{scope}/{plural}/{{name}}"]


class Forwarder:
    def __init__(self, authenticator: Authenticator, link: ArchiveLink) -> None:
        self._authenticator = authenticator
        self._link = link
        # Its own limiter, so that transfers and logs never use up each other's share.
        self._limiter = RequestLimiter()

    @staticmethod
    def paths() -> list[str]:
        return [path for resource in RESOURCES for path in _paths(resource)]

    async def forward(self, request: web.Request) -> web.StreamResponse:
        """Raises ApiError."""
        caller = self._authenticator.caller_of(request)
        # The archive must read the path exactly as the API server did when it applied RBAC.
        if not _PLAIN_PATH.fullmatch(request.rel_url.raw_path):
            raise bad_request("the path has a character that no name may have")
        body = request.content.iter_any() if request.body_exists else None
        opening = self._link.open(
            request.method, request.path, params=request.query, body=body, caller=caller
        )
        async with AsyncExitStack() as stack:
            stack.enter_context(self._limiter.held_by(caller.name))
            try:
                # If the archive's node dies, nothing else would ever free the user's place.
                async with asyncio.timeout(_ANSWER_SECONDS):
                    response = await stack.enter_async_context(opening)
            except TimeoutError:
                raise ApiError(504, "Timeout", "the archive did not answer in time") from None
            content_type = response.headers.get("Content-Type", "application/json")
            chunks = read_chunks(response)
            return await relay(request, chunks, status=response.status, content_type=content_type)
