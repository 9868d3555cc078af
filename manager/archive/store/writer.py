"""Stores a tree whose files arrive one after another, in bounded memory."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterable, Iterator, Sequence
from contextlib import contextmanager

from dispatcher.api.objects import Json
from dispatcher.api.reports.archive import BLOCKS_MISSING
from dispatcher.api.trees import BLOCK_SIZE, FILE, FOLDER, LINK, Entry, Limits, Tree, TreeError
from dispatcher.api.trees.blocks import SMALL_FILE, block_id, ends_bundle, pack
from dispatcher.api.trees.entries import check_path
from dispatcher.api.trees.listing import encode_tree
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import cancel
from manager.archive.store.jobs import JobFiles, TreeRef
from manager.archive.store.space import Space, block_key, invalid

_WRITES_AT_ONCE = 3
_MOST_NOTES = 100
_PATH_BYTES_PER_FILE = 512


class TreeWriter:
    """Entries may come in any order. A later one replaces an earlier one with the same path."""

    def __init__(self, space: Space, held: set[str], limits: Limits) -> None:
        self._space = space
        self._held = held
        self._limits = limits
        self._entries: dict[str, Entry] = {}
        self._files = self._folders = self._size = 0
        self._room_for_paths = (1 << 20) + limits.files * _PATH_BYTES_PER_FILE
        self._bundle = bytearray()
        self._bundled: list[Entry] = []
        self._borrowed: set[str] = set()
        self._started: set[str] = set()
        self._writes: deque[asyncio.Task[None]] = deque()

    def add_folder(self, path: str, mode: int = 0o755) -> None:
        self._add(Entry(path, FOLDER, mode & 0o777))

    def add_link(self, path: str, target: str) -> None:
        """The commit fails unless `link_stays_inside`."""
        self._add(Entry(path, LINK, 0o777, target=target))

    async def add_file(self, path: str, mode: int, content: AsyncIterable[bytes] | bytes) -> None:
        buffer, hashes, size = bytearray(), list[str](), 0

        async def take(chunk: bytes) -> None:
            nonlocal size
            size += len(chunk)
            self._grow(len(chunk))
            buffer.extend(chunk)
            while len(buffer) >= BLOCK_SIZE:
                hashes.append(await self._store(bytes(memoryview(buffer)[:BLOCK_SIZE])))
                del buffer[:BLOCK_SIZE]

        if isinstance(content, bytes):
            await take(content)
        else:
            async for chunk in content:
                await take(chunk)
        rest = bytes(buffer)
        if 0 < size <= SMALL_FILE:
            entry = Entry(path, FILE, mode & 0o777, size, (block_id(rest),), "", len(self._bundle))
            self._add(entry)
            self._bundled.append(entry)
            self._bundle += rest
            if ends_bundle(path, size, len(self._bundle)):
                await self._end_bundle()
        else:
            hashes += [await self._store(rest)] if rest else []
            self._add(Entry(path, FILE, mode & 0o777, size, tuple(hashes)))

    async def add_entry(self, entry: Entry) -> None:
        """Adds an entry of another tree of this namespace, without copying its content."""
        await self._space.hold(self._held, entry.blocks)
        self._borrowed.update(entry.blocks)
        self._grow(entry.size)
        self._add(entry)

    async def add_copy(self, path: str, original: str) -> bool:
        """Adds a hard link as a copy. Returns False if the original has not been added."""
        entry = self._entries.get(original)
        if entry is None or entry.type != FILE:
            return False
        self._grow(entry.size)
        self._add(copy := entry._replace(path=path))
        if not entry.bundle and 0 < entry.size <= SMALL_FILE and entry in self._bundled:
            self._bundled.append(copy)
        return True

    async def commit(
        self,
        job: JobFiles,
        role: str,
        task: str = "",
        *,
        notes: Sequence[str] = (),
        details: Json | None = None,
    ) -> TreeRef:
        """Makes this the task's tree in that role. Until then, the task keeps its earlier one."""
        assert job.ref.namespace == self._space.namespace
        await self._end_bundle()
        with _tree_errors():
            tree = await asyncio.to_thread(Tree, self._entries.values(), self._limits)
        name, blocks = await asyncio.to_thread(encode_tree, tree)
        for block in blocks.values():
            await self._store(block)
        while self._writes:
            await self._writes[0]
            self._writes.popleft()
        if await self._space.missing(self._held, self._borrowed):
            raise ApiError(409, BLOCKS_MISSING, "files that were to be reused have expired")
        kept = list(notes[:_MOST_NOTES])
        if len(notes) > _MOST_NOTES:
            kept.append(f"There were {len(notes) - _MOST_NOTES:,} more notes like these.")
        ref = TreeRef(name, task, tree.files, tree.size, time.time(), tuple(kept), details or {})
        await job.keep_tree(role, ref)
        return ref

    async def aclose(self) -> None:
        await cancel(*self._writes)
        self._space.released = True

    def _add(self, entry: Entry) -> None:
        with _tree_errors():
            check_path(entry.path)
            while True:
                if entry.path not in self._entries:
                    self._folders += entry.type == FOLDER
                    self._files += entry.type != FOLDER
                self._room_for_paths -= len(entry.path) + len(entry.target)
                if self._room_for_paths < 0:
                    raise TreeError("the paths of the files are too long in all")
                self._limits.check(self._files, self._folders, 0)
                self._entries[entry.path] = entry
                parent = entry.path.rpartition("/")[0]
                if not parent or parent in self._entries:
                    return
                entry = Entry(parent, FOLDER, 0o755)

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > self._limits.size:
            with _tree_errors():
                self._limits.check(0, 0, self._size)

    async def _end_bundle(self) -> None:
        if self._bundled:
            name = await self._store(bytes(self._bundle))
            for entry in self._bundled:
                if self._entries[entry.path] is entry:
                    self._entries[entry.path] = entry._replace(bundle=name)
            self._bundle, self._bundled = bytearray(), []

    async def _store(self, data: bytes) -> str:
        """Starts to write a block, and returns its name."""
        name = await asyncio.to_thread(block_id, data)
        if name not in self._started:
            self._started.add(name)
            if len(self._writes) >= _WRITES_AT_ONCE:
                await self._writes[0]
                self._writes.popleft()
            self._writes.append(asyncio.create_task(self._write(name, data)))
        return name

    async def _write(self, name: str, data: bytes) -> None:
        if await self._space.missing(self._held, [name]):
            await self._space.put(block_key(name), await asyncio.to_thread(pack, data))


@contextmanager
def _tree_errors() -> Iterator[None]:
    try:
        yield
    except TreeError as error:
        raise invalid(error) from None
