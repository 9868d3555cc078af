"""One namespace's part of the store: its objects, its quota, and what is in use right now.

Garbage collection runs beside readers and writers. They *hold* a block before they look for it or
write it, and the collector deletes nothing that was held at any moment of its pass.
"""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from functools import partial

from dispatcher.api.formats.names import DNS_LABEL
from dispatcher.api.formats.sizes import format_size
from dispatcher.api.reports.archive import DAMAGED, DISK_FULL, QUOTA_EXCEEDED
from dispatcher.api.trees import Limits, Tree, TreeError
from dispatcher.api.trees.blocks import unpack
from dispatcher.api.trees.entries import LARGEST, is_id
from dispatcher.api.trees.listing import TreeReader, read_root
from dispatcher.kube.client import may_write
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import all_in_order, in_order
from manager.archive.store import metrics
from manager.archive.store.backend import SMALL_OBJECT, Backend, Listed

NAMESPACES = "namespaces"
USER_HOLD_SECONDS = 3600.0
"""A user's blocks are held for this long after that user's last request."""

_SEGMENT = "[A-Za-z0-9_][A-Za-z0-9._-]{0,252}"
_KEY = re.compile(f"{_SEGMENT}(/{_SEGMENT})*")
_DELETE_BATCH = 500
_MOST_HELD_BY_USER = 500_000
"""More than the largest upload has. Asking about made-up names must not fill the memory."""


def invalid(error: TreeError) -> ApiError:
    return ApiError(422, "Invalid", str(error))


def charge(size: int) -> int:
    """What an object counts against the quota. A tiny one still takes a page and an inode."""
    return max(size, SMALL_OBJECT)


def block_key(name: str) -> str:
    if not is_id(name):
        raise ApiError(400, "BadRequest", "a block or a tree is named by 64 hexadecimal digits")
    return f"blocks/{name[:2]}/{name}"


def unit_of(key: str) -> str:
    """What is held and deleted as one: a block's name, a job's UID, or an upload's key."""
    parts = key.split("/")
    if parts[0] == "jobs":
        return parts[1]
    return key if parts[0] == "uploads" else parts[-1]


class Space:
    def __init__(
        self,
        backend: Backend,
        namespace: str,
        quota: Callable[[], int],
        make_room: Callable[[str], Awaitable[None]],
    ) -> None:
        """`make_room` collects garbage in the namespace that it is given, or else in all."""
        if len(namespace) > 63 or not re.fullmatch(DNS_LABEL, namespace):
            raise ApiError(400, "BadRequest", "the namespace's name is not valid")
        self.namespace = namespace
        self.quota = quota
        self.released = False
        """Whether anything may have become garbage since the last collection began."""
        self.described: set[str] = set()
        """The jobs whose names are known to be stored."""
        self._backend = backend
        self._root = f"{NAMESPACES}/{namespace}/"
        self._make_room = make_room
        self._used: int | None = None
        self._charged = 0
        self._counting = asyncio.Lock()
        self._deleting = asyncio.Lock()
        self._holds: dict[object, set[str]] = {}
        self._users_seen: dict[str, float] = {}
        self._spared: set[str] | None = None

    # Objects, by their key within the namespace.

    async def get(self, key: str, start: int = 0, end: int | None = None) -> bytes | None:
        return await self._backend.get(self._full(key), start, end)

    async def list(self, folder: str = "") -> AsyncIterator[Listed]:
        async for found in self._backend.list(self._full(folder) if folder else self._root):
            yield found._replace(key=found.key.removeprefix(self._root))

    async def put(
        self, key: str, data: bytes, *, past_quota: bool = False, replaces: int | None = None
    ) -> None:
        """`past_quota` is for the small objects that keep what is stored already."""
        full, size = self._full(key), charge(len(data))
        size -= 0 if replaces is None else charge(replaces)
        with self.holding() as held:
            await self.hold(held, [unit_of(key)])
            await self.used()
            if not past_quota and size > 0:
                await self._check_quota(size)
            self._count(size)
            try:
                await self._write(full, data)
            except ApiError:
                self._count(-size)
                raise
        metrics.WRITTEN.inc(len(data))

    async def delete(self, keys: Sequence[str]) -> None:
        _check_leading()
        if keys:
            await self._backend.delete([self._full(key) for key in keys])
            self.released = True

    # Blocks and trees.

    async def missing(self, held: set[str], names: Iterable[str]) -> Sequence[str]:
        """Holds the blocks, and returns those that are not stored."""
        keys = {name: self._full(block_key(name)) for name in names}
        await self.hold(held, keys)
        present = await all_in_order(self._backend.exists, keys.values(), 32)
        return [name for name, exists in zip(keys, present, strict=True) if not exists]

    async def packed_block(self, name: str) -> bytes:
        packed = await self.get(block_key(name))
        if packed is None:
            raise ApiError(404, "NotFound", f"namespace {self.namespace} has no block {name}")
        metrics.READ.inc(len(packed))
        return packed

    async def block(self, name: str) -> bytes:
        """The verified content. A damaged block is removed, so the next upload replaces it."""
        packed = await self.packed_block(name)
        try:
            return await asyncio.to_thread(unpack, name, packed)
        except TreeError as error:
            metrics.DAMAGED.inc()
            await self.delete([block_key(name)])
            raise ApiError(500, DAMAGED, f"a stored file is damaged: {error}") from None

    async def listings(self, tree: str) -> Sequence[str]:
        """Raises TreeError too."""
        return read_root(await self.block(tree))

    async def tree(self, name: str, limits: Limits = LARGEST) -> Tree:
        reader = TreeReader(limits)
        try:
            async with aclosing(in_order(self.block, await self.listings(name), 8)) as listings:
                async for listing in listings:
                    reader.add(listing)
            return await asyncio.to_thread(reader.finish)
        except TreeError as error:
            raise invalid(error) from None

    # What is in use.

    @contextmanager
    def holding(self) -> Iterator[set[str]]:
        """A set for `hold`, which lasts as long as the block."""
        owner = object()
        try:
            yield self._holds.setdefault(owner, set())
        finally:
            del self._holds[owner]

    def held_by_user(self, user: str) -> set[str]:
        """A set for `hold` that lasts across a user's requests."""
        if len(self._holds.get(user, ())) > _MOST_HELD_BY_USER:
            self.release_user(user)
        self._users_seen[user] = time.monotonic()
        return self._holds.setdefault(user, set())

    def release_user(self, user: str) -> None:
        self._holds.pop(user, None)
        self._users_seen.pop(user, None)
        self.released = True

    async def hold(self, held: set[str], units: Iterable[str]) -> None:
        """Once this returns, whatever of these units exists will stay."""
        added = set(units)
        held |= added
        if self._spared is not None:
            self._spared |= added
        async with self._deleting:
            pass

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """One pass of the collector, during which it may call `delete_unless_held`."""
        for user, seen in list(self._users_seen.items()):
            if time.monotonic() - seen > USER_HOLD_SECONDS:
                self.release_user(user)
        self._spared = set().union(*self._holds.values())
        self.released = False
        try:
            yield
        finally:
            self._spared = None

    async def delete_unless_held(self, objects: Sequence[Listed]) -> set[str]:
        """Returns the keys that it deleted."""
        assert self._spared is not None
        deleted: set[str] = set()
        for start in range(0, len(objects), _DELETE_BATCH):
            async with self._deleting:
                batch = objects[start : start + _DELETE_BATCH]
                batch = [found for found in batch if unit_of(found.key) not in self._spared]
                if batch:
                    _check_leading()
                    self.described.difference_update(unit_of(found.key) for found in batch)
                    await self._backend.delete([self._root + found.key for found in batch])
            deleted.update(found.key for found in batch)
            freed = sum(charge(found.size) for found in batch)
            self._count(-freed)
            metrics.COLLECTED.inc(freed)
        return deleted

    # The quota.

    async def used(self) -> int:
        """Replaced and deleted objects go on counting until the next `inventory`."""
        if self._used is None:
            async with self._counting:
                if self._used is None:
                    await self.inventory()
        return self._used or 0

    async def inventory(self) -> Sequence[Listed]:
        """Lists every object, and counts them anew."""
        before = self._charged
        objects = [found async for found in self.list()]
        self._used = sum(charge(found.size) for found in objects) + max(self._charged - before, 0)
        self._count(0)
        return objects

    def _count(self, size: int) -> None:
        self._charged += size
        self._used = (self._used or 0) + size
        metrics.USED.labels(self.namespace).set(self._used)
        metrics.QUOTA.labels(self.namespace).set(self.quota())

    async def _check_quota(self, size: int) -> None:
        if await self.used() + size > self.quota():
            await self._make_room(self.namespace)
        if await self.used() + size > self.quota():
            metrics.REFUSED.labels(QUOTA_EXCEEDED).inc()
            raise ApiError(
                507,
                QUOTA_EXCEEDED,
                f"namespace {self.namespace} has filled its quota of "
                f"{format_size(self.quota())} in the archive",
            )

    async def _write(self, key: str, data: bytes) -> None:
        write = partial(self._backend.put, key, data)
        _check_leading()
        try:
            return await write()
        except ApiError as error:
            if error.reason != DISK_FULL:
                raise
        await self._make_room("")
        try:
            return await write()
        except ApiError as error:
            metrics.REFUSED.labels(error.reason).inc()
            raise

    def _full(self, key: str) -> str:
        if not _KEY.fullmatch(key):
            raise ApiError(400, "BadRequest", f"{key[:200]!r} cannot name anything in the archive")
        return self._root + key


def _check_leading() -> None:
    if (allowed := may_write.get()) and not allowed():
        raise ApiError(503, "NotLeading", "this replica of the archive no longer leads")
