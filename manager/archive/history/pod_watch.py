"""Follows the jobs' pods on a worker, or on the manager's own cluster.

Usage is the time for which pods really ran, and a pod may be deleted moments after its end. So each
watch's position is stored with what it has seen. After a restart or a cut link the watch resumes
there, and the API server sends what was missed. If it cannot, `pod_replay` reads that from etcd's
old revisions. Both last some minutes; a longer gap is bridged by `pod_ledger.bridge_gap`.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import orjson
import structlog

from dispatcher.api import keys
from dispatcher.api.kinds import POD
from dispatcher.api.objects import labels_of, uid_of
from dispatcher.api.reports.pod_access import POD_METRICS
from dispatcher.api.types import Pod
from dispatcher.controller.informer import split_lines
from dispatcher.integrations.kind import JobKind
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import ApiError, from_status, malformed
from dispatcher.tasks import backoff
from manager.archive.history.database import pod_ledger
from manager.archive.history.database.ledger import Ledger
from manager.archive.history.database.pod_ledger import Cursor
from manager.archive.history.making.pods import PodObservation, Sample, observe_pod, read_sample
from manager.archive.history.pod_replay import replay
from manager.archive.history.writer import Writer

_PATH = path_of(POD)
_WATCH_SECONDS = 30
_SHORTEST_WATCH = 0.5
_SILENCE = _WATCH_SECONDS + 5
_MAX_UNWRITTEN = 500
_UNKNOWN_FOR = 30.0
"""For how long a pod may wait for the record of its attempt. After that it is another manager's."""
_REFUSALS_UNTIL_GAP = 5
_WITHOUT_METRICS = 600.0

_log = structlog.get_logger()


class PodWatch:
    """The watch of one cluster. `worker` is empty for the manager's."""

    def __init__(
        self,
        worker: str,
        cursor: Cursor | None,
        client: Callable[[], Client | None],
        writer: Writer,
        job_kinds: Sequence[JobKind],
    ) -> None:
        self.worker = worker
        self._cursor = cursor
        self._client = client
        self._writer = writer
        self._job_kinds = job_kinds
        self._labels = keys.WORKLOAD_UID if worker else f"!{keys.MIRROR}"
        self._running: dict[str, str] = {}
        """The namespace of each pod whose start has been passed on, by its UID."""
        self._ended: set[str] = set()
        """The pods whose end has been passed on, until they are deleted."""
        self._unwritten: dict[str, tuple[PodObservation, float]] = {}
        """By UID, each with the time until which it may wait for its attempt."""
        self._has_news = asyncio.Event()
        self._has_room = asyncio.Event()
        self._has_expired = False
        """Whether the API server no longer has the events that follow the cursor."""
        self._gap: tuple[frozenset[str], float] | None = None

    async def follow(self) -> None:
        failures, is_resuming = 0, True
        while True:
            earliest_again = time.monotonic() + _SHORTEST_WATCH
            try:
                await self._follow_once(is_resuming=is_resuming or failures > 0)
                failures, is_resuming = 0, False
                await asyncio.sleep(earliest_again - time.monotonic())
            except ApiError as error:
                failures += 1
                # An API server that has just started refuses everything for a moment.
                is_refused = error.status == 403 and failures >= _REFUSALS_UNTIL_GAP
                self._has_expired |= error.status == 410
                if self._cursor and (error.status == 400 or is_refused):
                    self._cursor = replace(self._cursor, version="")
                if failures == _REFUSALS_UNTIL_GAP:
                    _log.warning("cannot follow pods", worker=self.worker, cause=error.message)
                await asyncio.sleep(backoff(failures, 0.05, 30.0 if is_refused else 2.0))

    async def _follow_once(self, *, is_resuming: bool) -> None:
        client = self._client()
        if client is None:
            raise ApiError(0, "NotConnected", "the worker is not connected")
        if self._cursor and self._cursor.version and is_resuming:
            self._cursor = await self._resume(client, self._cursor)
        if self._cursor is None or not self._cursor.version:
            self._cursor = await self._list(client)
            self._has_news.set()
        params = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "labelSelector": self._labels,
            "resourceVersion": self._cursor.version,
            "timeoutSeconds": str(_WATCH_SECONDS),
        }
        try:
            async with (
                asyncio.timeout(_SILENCE),
                client.stream(_PATH, params=params, verb="watch", resource="pods") as chunks,
            ):
                async for line in split_lines(chunks):
                    self._cursor = self._take_event(self._cursor, line)
                    if len(self._unwritten) >= _MAX_UNWRITTEN:
                        self._has_room.clear()
                        await self._has_room.wait()
        except TimeoutError:
            raise ApiError(0, "Timeout", "the watch of pods went silent") from None

    async def _resume(self, client: Client, cursor: Cursor) -> Cursor:
        """Returns where the watch is to go on. That has no version if the pods must be listed."""
        params = {"limit": "1", "labelSelector": self._labels}
        page = orjson.loads(await client.request("GET", _PATH, params=params, retry=False))
        stored, present = int(cursor.version), int(page["metadata"]["resourceVersion"])
        if present < stored:
            # The cluster was restored from a backup, and a watch would wait for ever.
            return replace(cursor, version="")
        if not self._has_expired:
            return cursor
        self._has_expired = False
        try:
            await replay(client, self._labels, stored, present, self._take)
        except ApiError as error:
            if error.status not in (400, 410, 422):
                raise
            return replace(cursor, version="")
        finally:
            self._has_news.set()
        return replace(cursor, version=str(present), heard=time.time())

    async def _list(self, client: Client) -> Cursor:
        began, present, version = time.time(), set(), ""
        self._has_expired = False
        async for page in client.pages(POD, labels=self._labels):
            version = page["metadata"]["resourceVersion"]
            for pod in page["items"]:
                present.add(uid_of(pod))
                self._take(pod, gone=False)
        self._running = {uid: where for uid, where in self._running.items() if uid in present}
        self._ended &= present
        heard = self._cursor.heard if self._cursor else began
        self._gap = frozenset(present), min(heard, self._gap[1]) if self._gap else heard
        return Cursor(self.worker, version, began, began)

    def _take_event(self, cursor: Cursor, line: bytes) -> Cursor:
        try:
            event = orjson.loads(line)
        except orjson.JSONDecodeError:
            raise malformed("has a line that is not a watch event") from None
        match event:
            case {"type": "ERROR", "object": dict(status)}:
                raise from_status(status)
            case {"type": str(kind), "object": {"metadata": {"resourceVersion": str(version)}}}:
                if kind != "BOOKMARK":
                    self._take(event["object"], gone=kind == "DELETED")
                self._has_news.set()
                return replace(cursor, version=version, heard=time.time())
        raise malformed("has a line that is not a watch event")

    def _take(self, pod: Pod, gone: bool) -> None:
        uid, now = uid_of(pod), time.time()
        if uid in self._ended:
            if gone:
                self._ended.remove(uid)
            return
        try:
            seen = observe_pod(pod, self.worker, self._job_uids(pod), now, gone=gone)
        except ValueError as error:
            _log.warning("a pod cannot be read", worker=self.worker, uid=uid, cause=str(error))
            return
        if seen is None or (uid in self._running and seen.pod.ended is None):
            return
        self._running.pop(uid, None)
        if seen.pod.ended is None:
            self._running[uid] = seen.namespace
        elif not gone:
            self._ended.add(uid)
        if earlier := self._unwritten.get(uid):
            seen = replace(seen, pod=replace(seen.pod, started=earlier[0].pod.started))
        self._unwritten[uid] = seen, now + _UNKNOWN_FOR

    def _job_uids(self, pod: Pod) -> tuple[str, ...]:
        if self.worker or keys.MIRROR in labels_of(pod):
            return ()
        return tuple({uid: None for kind in self._job_kinds if (uid := kind.job_uid_of(pod))})

    async def write(self) -> None:
        """Stores the pods that were seen, and in the same transaction the watch's position."""
        waiting: dict[str, tuple[PodObservation, float]] = {}
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), 3.0 if waiting else None)
            self._has_news.clear()
            batch, self._unwritten = waiting | self._unwritten, {}
            gap, self._gap = self._gap, None
            self._has_room.set()
            unknown: set[str] = set()
            pods = [seen for seen, _ in batch.values()]
            await self._writer.submit(partial(self._store, pods, self._cursor, gap, unknown))
            now = time.time()
            waiting = {uid: batch[uid] for uid in unknown if batch[uid][1] > now}

    def _store(
        self,
        pods: Sequence[PodObservation],
        cursor: Cursor | None,
        gap: tuple[frozenset[str], float] | None,
        unknown: set[str],
        ledger: Ledger,
    ) -> None:
        unknown.clear()
        unknown.update(seen.pod.uid for seen in pods if not pod_ledger.record_pod(ledger, seen))
        if gap:
            present = gap[0] | {seen.pod.uid for seen in pods}
            pod_ledger.bridge_gap(ledger, self.worker, present, gap[1])
        if cursor:
            pod_ledger.put_cursor(ledger, cursor)

    async def sample(self, interval: float) -> None:
        """Records what the running pods use, where the cluster serves the resource metrics API."""
        skipped: dict[str, float] = {}
        while True:
            await asyncio.sleep(interval)
            skipped = {name: until for name, until in skipped.items() if until > time.time()}
            client, samples = self._client(), list[Sample]()
            for namespace in set(self._running.values()) - skipped.keys():
                try:
                    found = await client.list(POD_METRICS, namespace) if client else []
                    samples += map(read_sample, found)
                except ApiError as error:
                    if error.status in (403, 404):
                        skipped[namespace] = time.time() + _WITHOUT_METRICS
                except ValueError as error:
                    _log.warning("metrics cannot be read", worker=self.worker, cause=str(error))
            if samples:
                record = partial(pod_ledger.record_samples, worker=self.worker, samples=samples)
                await self._writer.submit(record)
