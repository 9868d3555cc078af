"""Caches of objects, and the read-only view that decisions get of them.

An object is kept as its JSON bytes, which take a fifth of the memory of the dicts. A new version is
read many times within moments and then hardly at all, so the latest few hundred versions are also
kept parsed. What a read returns is therefore shared between readers and must never be edited:
`objects.editable` makes a copy that may be.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeAlias, TypeVar

import orjson

from dispatcher.api.kinds import Kind, T_co
from dispatcher.api.objects import Key, key_of
from dispatcher.api.types import HasMetadata

Index: TypeAlias = Callable[[T_co], Iterable[str]]
"""A function that gives the values under which an object is indexed.

The function itself identifies the index, so it must be defined once, at module level.
"""

_T = TypeVar("_T")
_Reading = TypeVar("_Reading")

_LARGE_BYTES = 16 * 1024


class _ParsedVersions:
    """The versions that are kept parsed. The oldest makes room for each new one.

    Each is in a list of one item, which is emptied then. Nothing here keeps a `Stored` alive.
    """

    def __init__(self) -> None:
        # An ordinary Job or Workload takes 2 to 4 KiB, but etcd allows 1.5 MiB. Large objects have
        # a shorter list of their own, so that they cannot fill the memory.
        self.small: deque[list[Any]] = deque(maxlen=512)
        self.large: deque[list[Any]] = deque(maxlen=8)
        self.parses = 0

    def add(self, obj: Any, size: int) -> list[Any]:
        kept = self.small if size <= _LARGE_BYTES else self.large
        if len(kept) == kept.maxlen:
            kept[0].clear()
        kept.append(parsed := [obj])
        return parsed

    def clear(self) -> None:
        for kept in (self.small, self.large):
            while kept:
                kept.pop().clear()
        self.parses = 0


_recent = _ParsedVersions()


def count_parses() -> int:
    """How many times this process has parsed a cached object since `forget_parsed`."""
    return _recent.parses


def forget_parsed() -> None:
    _recent.clear()


class Stored(Generic[T_co]):
    """One version of one object."""

    __slots__ = ("_parsed", "_readings", "key", "raw", "resource_version", "uid")

    def __init__(self, obj: Any, *, keep_parsed: bool = False) -> None:
        """With `keep_parsed`, readers get `obj` itself, so the caller may no longer edit it."""
        metadata = obj["metadata"]
        metadata.pop("managedFields", None)
        self.key = key_of(obj)
        self.uid: str = metadata["uid"]
        self.resource_version: str = metadata["resourceVersion"]
        # orjson's result keeps its whole working buffer; a copy is only as long as the text.
        self.raw = bytes(memoryview(orjson.dumps(obj)))
        self._readings: dict[object, Any] | None = None
        self._parsed = _recent.add(obj, len(self.raw)) if keep_parsed else None

    def read(self, reader: Callable[[T_co], _T]) -> _T:
        """Calls a pure, module-level `reader` once for this version. Never edit its result."""
        if self._readings is None:
            self._readings = {}
        if reader not in self._readings:
            self._readings[reader] = reader(self.load())
        reading: _T = self._readings[reader]
        return reading

    def load(self) -> T_co:
        """The parsed object, which other readers share."""
        if not self._parsed:
            _recent.parses += 1
            self._parsed = _recent.add(orjson.loads(self.raw), len(self.raw))
        obj: T_co = self._parsed[0]
        return obj


class Store(Generic[T_co]):
    """The objects of one kind. An index is built when first used, then kept up to date."""

    __slots__ = ("_indexes", "_objects", "synced")

    def __init__(self) -> None:
        self.synced = False
        self._objects: dict[Key, Stored] = {}
        self._indexes: dict[Index, dict[str, dict[Key, None]]] = {}

    def __len__(self) -> int:
        return len(self._objects)

    def __iter__(self) -> Iterator[Stored[T_co]]:
        return iter(self._objects.values())

    def get(self, key: Key) -> Stored[T_co] | None:
        return self._objects.get(key)

    def put(self, stored: Stored) -> Stored[T_co] | None:
        """Returns the version that it replaced."""
        old = self.remove(stored.key)
        self._objects[stored.key] = stored
        if self._indexes:
            obj = stored.load()
            for index, entries in self._indexes.items():
                for value in index(obj):
                    entries.setdefault(value, {})[stored.key] = None
        return old

    def remove(self, key: Key) -> Stored[T_co] | None:
        old = self._objects.pop(key, None)
        if old is not None and self._indexes:
            obj = old.load()
            for index, entries in self._indexes.items():
                for value in set(index(obj)):
                    del entries[value][key]
                    if not entries[value]:
                        del entries[value]
        return old

    def keys_in(self, index: Index[T_co], value: str) -> list[Key]:
        return list(self._entries(index).get(value, ()))

    def find(self, index: Index[T_co], value: str) -> list[T_co]:
        keys = self._objects and self._entries(index).get(value)
        return [self._objects[key].load() for key in keys] if keys else []

    def _entries(self, index: Index) -> dict[str, dict[Key, None]]:
        entries = self._indexes.get(index)
        if entries is None:
            entries = self._indexes[index] = {}
            for stored in self:
                for found in index(stored.load()):
                    entries.setdefault(found, {})[stored.key] = None
        return entries


class ClusterView:
    """What one process has seen of one cluster. An unwatched kind is empty and unsynced."""

    __slots__ = ("_stores",)

    def __init__(self) -> None:
        self._stores: defaultdict[Kind, Store] = defaultdict(Store)

    def store(self, kind: Kind[_T]) -> Store[_T]:
        return self._stores[kind]

    def synced(self, kind: Kind) -> bool:
        return self._stores[kind].synced

    def get(self, kind: Kind[_T], namespace: str, name: str) -> _T | None:
        stored = self._stores[kind].get((namespace, name))
        return None if stored is None else stored.load()

    def read(
        self, kind: Kind[_T], namespace: str, name: str, reader: Callable[[_T], _Reading]
    ) -> _Reading | None:
        """What `reader` makes of the object, computed once for each version of it."""
        stored = self._stores[kind].get((namespace, name))
        return None if stored is None else stored.read(reader)

    def peek(self, kind: Kind[_T], namespace: str, name: str) -> _T | None:
        """As `get`, but the object stays parsed. For the few that every decision looks at."""
        stored = self._stores[kind].get((namespace, name))
        return None if stored is None else stored.read(_whole)

    def all(self, kind: Kind[_T]) -> list[_T]:
        return [stored.load() for stored in self._stores[kind]]

    def find(self, kind: Kind[_T], index: Index[_T], value: str) -> list[_T]:
        return self._stores[kind].find(index, value)

    def find_among(self, kinds: Iterable[Kind], index: Index, value: str) -> list[tuple[Kind, Any]]:
        """As `find`, for several kinds. One that has no objects costs next to nothing."""
        return [
            (kind, obj)
            for kind in kinds
            if (store := self._stores[kind])._objects
            for obj in store.find(index, value)
        ]


def _whole(obj: _T) -> _T:
    return obj


def by_namespace(obj: HasMetadata) -> tuple[str]:
    return (obj["metadata"].get("namespace", ""),)
