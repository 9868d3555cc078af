"""Asks the archive for a job's pods and their logs."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import orjson
from aiohttp import web

from dispatcher.api.objects import Json
from dispatcher.api.reports.archive import ARCHIVE_UNAVAILABLE
from dispatcher.kube.errors import ApiError
from manager.apiserver.archive_link import ArchiveLink, read_chunks
from manager.apiserver.requests import LOG_OPTIONS
from manager.apiserver.streams import relay

_ANSWER_SECONDS = 20.0


@dataclass(frozen=True, slots=True)
class ArchivedPods:
    attempt: int = 0
    pods: list[Json] = field(default_factory=list)
    """Summaries with `worker` and `archived`, and with `kept` if the pod is known to be gone."""
    count: int = 0
    """How many there are, with those that `pods` leaves out."""
    problem: str = ""
    """Why the archive could not be asked. Empty if it answered, or if the fleet has none."""


class ArchivedLogs:
    def __init__(self, link: ArchiveLink) -> None:
        self._link = link

    async def pods(
        self, namespace: str, name: str, uid: str, attempt: int, index: int | None
    ) -> ArchivedPods:
        """Attempt 0 means the last that had pods, or all pods of a job that has no attempts."""
        if not self._link.installed or self._link.problem:
            return ArchivedPods(problem=self._link.problem if self._link.installed else "")
        params = {"name": name, "attempt": str(attempt)} if attempt else {"name": name}
        params |= {} if index is None else {"index": str(index)}
        try:
            async with (
                asyncio.timeout(_ANSWER_SECONDS),
                self._link.open("GET", _path(namespace, uid), params=params) as response,
            ):
                answer = orjson.loads(await response.read())
        except (ApiError, TimeoutError) as error:
            return ArchivedPods(problem=_as_api_error(error).message)
        pods = [pod | {"archived": True} for pod in answer["pods"]]
        return ArchivedPods(answer["attempt"], pods, answer["count"])

    async def log(
        self, request: web.Request, uid: str, attempt: int, query: Mapping[str, str]
    ) -> web.StreamResponse | ApiError:
        """Streams the log of the pod that `query` names, or returns why the archive does not."""
        if self._link.problem:
            return ApiError(
                503 if self._link.installed else 404, ARCHIVE_UNAVAILABLE, self._link.problem
            )
        params = {name: query[name] for name in ("pod", "podUID", *LOG_OPTIONS) if name in query}
        path = f"{_path(query['namespace'], uid)}/log"
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    opening = self._link.open(
                        "GET", path, params=params | {"attempt": str(attempt)}
                    )
                    response = await stack.enter_async_context(opening)
            except (ApiError, TimeoutError) as error:
                return _as_api_error(error)
            return await relay(request, read_chunks(response))


def _path(namespace: str, uid: str) -> str:
    return f"/namespaces/{namespace}/logs/{uid}"


def _as_api_error(error: ApiError | TimeoutError) -> ApiError:
    if isinstance(error, ApiError):
        return error
    return ApiError(503, ARCHIVE_UNAVAILABLE, "the archive does not answer in time")
