"""Keeps one kind's cache current: list, then watch from the list's version.

Everything runs on the event loop. A handler is called once the store shows the change, and must
not block.
"""

import asyncio
import math
import random
import time
from collections.abc import AsyncIterator, Callable
from typing import Generic

import orjson
import structlog

from dispatcher.api.kinds import Kind, T_co
from dispatcher.api.objects import Key, key_of
from dispatcher.api.store import Store, Stored
from dispatcher.controller.cache import Cache, Handler, version_of
from dispatcher.kube.api_groups import REFRESH_SECONDS, ApiGroups
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import ApiError, from_status, malformed
from dispatcher.tasks import backoff, cancel, forever, notify

MAX_EVENT = 16 << 20
_TURN = 0.002
_SHORTEST_REST = 0.02
"""How long an informer may work before the other tasks get the loop."""
_LONGEST_PAUSE = 3.0
_LONGEST_RETRY_AFTER = 60.0
_IDENTITY = ("name", "uid")


def _has_metadata(obj: object, fields: tuple[str, ...]) -> bool:
    """Whether the object has a numeric resource version, and these fields as strings."""
    if not (isinstance(obj, dict) and isinstance(metadata := obj.get("metadata"), dict)):
        return False
    for field in fields:
        if not isinstance(metadata.get(field), str):
            return False
    return isinstance(version := metadata.get("resourceVersion"), str) and version.isdecimal()


class Informer(Generic[T_co]):
    watch_seconds = 30
    """The server ends each watch after one to one and a half times this, with a bookmark."""
    idle_margin = 5.0
    """A watch that outlives its end by this long is on a dead connection."""
    events_per_second = math.inf
    """A watch that sends more is read no faster, after a second's worth at once."""

    def __init__(
        self,
        client: Client,
        kind: Kind[T_co],
        store: Store[T_co],
        *,
        labels: str = "",
        namespace: str = "",
        fields: str = "",
        optional: bool = False,
        metadata_only: bool = False,
        groups: ApiGroups | None = None,
    ) -> None:
        self.kind = kind
        self.store = store
        self.labels = labels
        self.namespace = namespace
        self.optional = optional
        self.cache = Cache(store, labels, namespace, metadata_only)
        self.watching = False
        """The list is in and a watch is open, or is being renewed after a clean end."""
        self.problem: ApiError | None = None
        """Why it is not: 404 if the kind is not installed, 403 if it is forbidden."""
        self.on_restore: Callable[[], None] | None = None
        """If set, it is called when the cluster has gone back in time, and the cache is frozen."""
        self._client = client
        self._fields = fields
        self._groups = groups if kind.add_on else None
        self._log = structlog.get_logger(cluster=client.name, kind=kind.name)
        self._state_handlers: list[Callable[[], None]] = []
        self._restart = asyncio.Event()
        self._turn_ends = 0.0
        self._logged_status: int | None = None

    def on_change(self, handler: Handler[T_co]) -> None:
        """Calls `handler(old, new)` for what is cached now, and for each later change."""
        self.cache.handlers.append(handler)
        for stored in list(self.store):
            notify([handler], None, stored)

    def on_state(self, handler: Callable[[], None]) -> None:
        """Calls `handler` when `store.synced`, `watching` or `problem` may have changed."""
        self._state_handlers.append(handler)

    def restart(self) -> None:
        """Drops the watch and lists again, at once. The cache stays readable meanwhile."""
        self._restart.set()
        self._set_state(False, None)

    def forget(self) -> None:
        self.store, self.problem = Store(), None
        self.cache = Cache(self.store)
        self._state_handlers.clear()
        self.on_restore = None

    async def run(self) -> None:
        while True:
            self._restart.clear()
            self.watching = False
            following = asyncio.create_task(self._follow(), name=f"follow {self.kind.plural}")
            try:
                await self._restart.wait()
            finally:
                await cancel(following)

    async def _follow(self) -> None:
        must_list, failures = True, 0
        while True:
            started, asked = time.monotonic(), 0.0
            try:
                if must_list:
                    await self._list()
                    must_list = False
                await self._watch()
            except Exception as error:
                problem = self._report(error)
                asked = min(problem.retry_after, _LONGEST_RETRY_AFTER)
                # A server that was away may be back from a backup, and then never reaches our
                # version. One broken connection, or a busy server, is no reason to list.
                resumable = problem.status == 429 or (problem.status == 0 and self.watching)
                must_list = must_list or not resumable or problem.reason == "BadAnswer"
                if self.optional and problem.is_absent:
                    self.store.synced = False
                went_well = self.watching and time.monotonic() - started > 1.0
                self._set_state(False, problem)
            else:
                went_well = time.monotonic() - started > 0.5
            failures = 0 if went_well else failures + 1
            pause = backoff(failures, 0.05, _LONGEST_PAUSE) if failures else 0.0
            await asyncio.sleep(max(asked, pause * random.uniform(0.8, 1.0)))

    def _report(self, error: Exception) -> ApiError:
        if not isinstance(error, ApiError):
            self._log.error("an answer could not be read", exc_info=error)
            return malformed("could not be read")
        expected = error.status == 410 or (self.optional and error.status in (403, 404))
        # One broken watch is routine. What goes on failing is logged once, until its cause changes.
        if self.watching:
            self._logged_status = None
        elif not expected and error.status != self._logged_status:
            self._logged_status = error.status
            self._log.warning("cannot list or watch", cause=error.message)
        return error

    def _set_state(self, watching: bool, problem: ApiError | None) -> None:
        self.watching, self.problem = watching, problem
        notify(self._state_handlers)

    def _accept(self, partial_kind: str) -> str:
        as_partial = f";as={partial_kind};g=meta.k8s.io;v=v1" if self.cache.metadata_only else ""
        return f"application/json{as_partial}"

    async def _wait_for_group(self, groups: ApiGroups) -> None:
        while self.optional and await groups.lacks(self.kind.api_version):
            if self.problem is None or self.problem.status != 404:
                self.store.synced = False
                absent = ApiError(404, "NotFound", f"{self.kind.api_version} is not served")
                self._set_state(False, absent)
            await asyncio.sleep(REFRESH_SECONDS)

    async def _list(self) -> None:
        if self._groups:
            await self._wait_for_group(self._groups)
        self.cache.begin_list()
        listed: dict[Key, Stored] = {}
        version = 0
        accept = self._accept("PartialObjectMetadataList")
        async for page in self._client.pages(
            self.kind, self.namespace, labels=self.labels, fields=self._fields, accept=accept
        ):
            version = version_of(page)
            for item in page["items"]:
                if _has_metadata(item, _IDENTITY):
                    listed[key_of(item)] = Stored(item)
                else:
                    self._log.warning("skipped a listed object with malformed metadata")
                if time.monotonic() > self._turn_ends:
                    await self._give_way()
        if self.on_restore and self.cache.is_contradicted_by(listed, version):
            self.on_restore()
            await forever()
        self.cache.finish_list(listed, version)
        notify(self._state_handlers)

    async def _watch(self) -> None:
        seconds = random.randint(self.watch_seconds, self.watch_seconds * 3 // 2)
        params = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "labelSelector": self.labels,
            "fieldSelector": self._fields,
            "resourceVersion": str(self.cache.position),
            "timeoutSeconds": str(seconds),
        }
        path, resource = path_of(self.kind, self.namespace), self.kind.plural
        async with self._client.stream(
            path,
            params=params,
            accept=self._accept("PartialObjectMetadata"),
            verb="watch",
            resource=resource,
        ) as body:
            if not (self.watching or self._restart.is_set()):
                self._set_state(True, None)
            try:
                async with asyncio.timeout(seconds + self.idle_margin):
                    await self._read_events(body)
            except TimeoutError:
                raise ApiError(0, "Timeout", f"the watch of {resource} went silent") from None

    async def _read_events(self, chunks: AsyncIterator[bytes]) -> None:
        due = 0.0
        async for line in split_lines(chunks):
            self._take_event(line)
            now = time.monotonic()
            due = max(due, now - 1) + 1 / self.events_per_second
            if due > now + _SHORTEST_REST:
                await asyncio.sleep(due - now)
            elif now > self._turn_ends:
                await self._give_way()

    def _take_event(self, line: bytes) -> None:
        try:
            event = orjson.loads(line)
        except orjson.JSONDecodeError:
            event = None
        if not (isinstance(event, dict) and "type" in event and "object" in event):
            # It may have been a deletion: only a new list can tell.
            raise malformed("has a line that is not a watch event")
        event_type, obj = event["type"], event["object"]
        if event_type == "ERROR":
            raise from_status(obj)
        if _has_metadata(obj, () if event_type == "BOOKMARK" else _IDENTITY):
            self.cache.watched(event_type, obj)
        else:
            self._log.warning("skipped a watched object with malformed metadata")

    async def _give_way(self) -> None:
        await asyncio.sleep(0)
        self._turn_ends = time.monotonic() + _TURN


async def split_lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """A watch's events. aiohttp's own reader has a limit below that of an object."""
    unfinished = bytearray()
    async for chunk in chunks:
        *lines, rest = chunk.split(b"\n")
        if lines and unfinished:
            lines[0] = bytes(unfinished) + lines[0]
            unfinished.clear()
        unfinished += rest
        if len(unfinished) > MAX_EVENT:
            raise malformed(f"has an event larger than {MAX_EVENT >> 20} MiB")
        for line in lines:
            if line and not line.isspace():
                yield line
