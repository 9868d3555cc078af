"""Tells which API groups a cluster serves, so that absent kinds share one request between them."""

import asyncio
import math
import time

import orjson

from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError

REFRESH_SECONDS = 2.0


class ApiGroups:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = asyncio.Lock()
        self._read_at = -math.inf
        self._versions: set[str] | None = None

    async def lacks(self, api_version: str) -> bool:
        """Whether the group's version is known to be absent. Raises ApiError with no answer."""
        await self.refresh()
        return self._versions is not None and api_version not in self._versions

    async def refresh(self) -> None:
        """Asks the cluster, unless its last answer is recent."""
        async with self._lock:
            if time.monotonic() - self._read_at >= REFRESH_SECONDS:
                self._versions = await self._read()
                self._read_at = time.monotonic()

    async def _read(self) -> set[str] | None:
        try:
            answer = orjson.loads(await self._client.request("GET", "/apis", resource="apis"))
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            return None
        if not isinstance(answer, dict) or "groups" not in answer:
            return None
        return {
            version["groupVersion"] for group in answer["groups"] for version in group["versions"]
        }
