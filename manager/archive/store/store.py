"""The one way into the store."""

import asyncio
import json
import math
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby

import structlog

from dispatcher.api.config.settings import Archive as ArchiveSettings
from dispatcher.api.reports.archive import BLOCKS_MISSING, DAMAGED
from dispatcher.api.trees import BLOCK_SIZE, Entry, Limits, Tree, TreeError
from dispatcher.api.trees.blocks import cut
from dispatcher.kube.errors import ApiError
from dispatcher.server.errors import FatalError
from dispatcher.tasks import in_order
from manager.archive.store import metrics
from manager.archive.store.backend import Backend
from manager.archive.store.collector import RESUME_SECONDS, Needed, collect
from manager.archive.store.jobs import (
    JobFiles,
    JobRef,
    TreeRef,
    find_jobs,
    read_job_ref,
    read_tree_ref,
)
from manager.archive.store.space import NAMESPACES, Space, invalid
from manager.archive.store.writer import TreeWriter

VERSION = 1

_log = structlog.get_logger()
_FORMAT = "format.json"
_RENEWALS_PER_RETENTION = 30
_FUTILE_SECONDS = 60.0
"""After a collection for room, another is not tried for this long unless something was released."""


async def _nothing_needed(_namespace: str) -> Needed:
    return Needed()


async def _always(_namespace: str) -> float:
    return 0.0


class Store:
    def __init__(self, backend: Backend, settings: ArchiveSettings) -> None:
        self.settings = settings
        self.upload_limits = Limits(settings.max_files, settings.max_upload_size)
        self.output_limits = Limits(settings.max_files, settings.max_output_size)
        self.needed: Callable[[str], Awaitable[Needed]] = _nothing_needed
        """Says what a namespace's unfinished jobs need. None of that expires."""
        self.quota: Callable[[str], int] = lambda _namespace: settings.quota
        self.visible_since: Callable[[str], Awaitable[float]] = _always
        """Older jobs and uploads are an earlier namespace's. They are kept, but are not found."""
        self._backend = backend
        self._spaces: dict[str, Space] = {}
        self._collecting: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._made_room: dict[str, float] = {}
        self._parsing = asyncio.Semaphore(2)
        self._renewal_gap = settings.retention / _RENEWALS_PER_RETENTION

    async def open(self) -> None:
        """Checks the layout's version, or records it in a new store."""
        self._backend.remove_partial_writes()
        metrics.ROOM.set_function(self._backend.room)
        stated = await self._backend.get(_FORMAT)
        wanted = json.dumps({"version": VERSION}).encode()
        if stated is None:
            await self._backend.put(_FORMAT, wanted)
        elif stated != wanted:
            raise FatalError(
                f"the store's {_FORMAT} says {stated[:100].decode(errors='replace')}, and this "
                f"release knows only version {VERSION}: run the release that wrote it"
            )

    def disk_is_full(self) -> bool:
        return self._backend.room() < BLOCK_SIZE

    def space(self, namespace: str) -> Space:
        if namespace not in self._spaces:
            self._spaces[namespace] = Space(
                self._backend, namespace, lambda: self.quota(namespace), self.make_room
            )
        return self._spaces[namespace]

    # Jobs.

    def job(self, ref: JobRef) -> JobFiles:
        return JobFiles(self.space(ref.namespace), ref)

    async def find_jobs(self, namespace: str, text: str) -> list[JobRef]:
        """The jobs with this UID, name or number for which anything is stored, newest first."""
        found = await find_jobs(self.space(namespace), text)
        since = await self.visible_since(namespace)
        return [job for job in found if not job.is_older_than(since)]

    async def hides_job(self, namespace: str, uid: str) -> bool:
        job = await read_job_ref(self.space(namespace), uid)
        return job is not None and job.is_older_than(await self.visible_since(namespace))

    @asynccontextmanager
    async def writer(self, namespace: str) -> AsyncIterator[TreeWriter]:
        space = self.space(namespace)
        with space.holding() as held:
            async with aclosing(TreeWriter(space, held, self.output_limits)) as writer:
                yield writer

    # Trees.

    async def read_tree(self, namespace: str, tree: str) -> Tree:
        async with self._parsing:
            return await self.space(namespace).tree(tree)

    async def contents(
        self, namespace: str, entries: Sequence[Entry]
    ) -> AsyncGenerator[tuple[Entry, bytes], None]:
        """Yields each entry with its verified content: a large file once for each piece."""
        space = self.space(namespace)
        wanted = [name for name, _ in groupby(name for e in entries for name in e.blocks)]
        with space.holding() as held:
            await space.hold(held, wanted)
            async with aclosing(in_order(space.block, wanted, 3)) as blocks:
                name, block = "", b""
                for entry in entries:
                    if not entry.hashes:
                        yield entry, b""
                    for piece in entry.pieces():
                        if piece.block != name:
                            name, block = piece.block, await anext(blocks)
                        try:
                            data = cut(block, piece)
                        except TreeError as error:
                            raise ApiError(500, DAMAGED, f"{entry.path!r}: {error}") from None
                        yield entry, data

    # Uploads.

    async def commit_upload(self, namespace: str, name: str) -> TreeRef:
        """Checks a tree whose blocks a user has sent, and keeps it."""
        space = self.space(namespace)
        with space.holding() as held:

            async def require(blocks: Sequence[str] | set[str]) -> None:
                if missing := await space.missing(held, blocks):
                    message = f"{len(missing):,} blocks of the upload have not been sent"
                    raise ApiError(409, BLOCKS_MISSING, message)

            await require([name])
            # The archive's clock may be behind the API server's.
            stored = max(time.time(), await self.visible_since(namespace))
            try:
                await require(await space.listings(name))
            except TreeError as error:
                raise invalid(error) from None
            async with self._parsing:
                tree = await space.tree(name, self.upload_limits)
                ref, blocks = TreeRef(name, "", tree.files, tree.size, stored), tree.blocks()
                del tree
            await require(blocks)
            await space.put(f"uploads/{name}", ref.encode(), past_quota=True)
        return ref

    async def find_upload(self, namespace: str, name: str) -> TreeRef:
        ref = await read_tree_ref(self.space(namespace), f"uploads/{name}")
        if ref is None or ref.stored < await self.visible_since(namespace):
            message = f"namespace {namespace} has no upload {name}; it may have expired"
            raise ApiError(404, "NotFound", message)
        return ref

    async def renew_upload(self, namespace: str, name: str) -> TreeRef:
        """Starts the upload's time of retention anew."""
        space = self.space(namespace)
        with space.holding() as held:
            await space.hold(held, [f"uploads/{name}"])
            ref = await self.find_upload(namespace, name)
            if time.time() - ref.stored > self._renewal_gap:
                ref = replace(ref, stored=time.time())
                await space.put(f"uploads/{name}", ref.encode(), past_quota=True)
        return ref

    async def read_upload(self, namespace: str, name: str) -> Tree:
        await self.renew_upload(namespace, name)
        return await self.read_tree(namespace, name)

    # Garbage collection.

    async def collect_garbage(self, now: float) -> None:
        """One pass over every namespace. A failure in one does not stop the others."""
        for namespace in await self._backend.folders(NAMESPACES):
            try:
                async with self._collecting[namespace]:
                    needed, latest = await self._collect(namespace, now, now - RESUME_SECONDS)
                await self._renew(namespace, needed, latest, now)
            except ApiError as error:
                _log.warning("cannot collect garbage", namespace=namespace, cause=error.message)

    async def make_room(self, namespace: str) -> None:
        """Frees whatever can be freed now: in this namespace, or else in all."""
        for name in [namespace] if namespace else await self._backend.folders(NAMESPACES):
            async with self._collecting[name]:
                since = time.monotonic() - self._made_room.get(name, -math.inf)
                if self.space(name).released or since > _FUTILE_SECONDS:
                    await self._collect(name, time.time(), math.inf)
                    self._made_room[name] = time.monotonic()

    async def _collect(
        self, namespace: str, now: float, unused_before: float
    ) -> tuple[Needed, dict[str, float]]:
        needed = await self.needed(namespace)
        # What a job needs was last renewed a while before the job ended.
        slack = self._renewal_gap + self.settings.collection_interval
        expired_before = now - self.settings.retention - slack
        return needed, await collect(self.space(namespace), needed, expired_before, unused_before)

    async def _renew(
        self, namespace: str, needed: Needed, latest: dict[str, float], now: float
    ) -> None:
        """Rewrites what unfinished jobs need, so that retention counts from their end."""
        is_due = partial(_is_due, latest, now - self._renewal_gap)
        for uid in filter(is_due, needed.jobs):
            if ref := await read_job_ref(self.space(namespace), uid):
                await self.job(ref).describe()
        for name in needed.uploads:
            if is_due(f"uploads/{name}"):
                try:
                    await self.renew_upload(namespace, name)
                except ApiError as error:
                    # A job may name an upload that is hidden from it.
                    if error.status != 404:
                        raise


def _is_due(latest: dict[str, float], before: float, unit: str) -> bool:
    return latest.get(unit, math.inf) < before
