"""One kind's store, fed by lists, by a watch and by the answers to our own writes.

The three arrive in any order, and the store must never go back. Resource versions, compared as
integers, order them. A removal that the watch has not reported yet leaves a tombstone, which hides
the older events that are still on its way.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import structlog

from dispatcher.api.formats.selectors import selector_matches
from dispatcher.api.kinds import T_co
from dispatcher.api.objects import (
    Key,
    ReadOnlyJson,
    finalizers_of,
    is_deleting,
    key_of,
    labels_of,
    uid_of,
)
from dispatcher.api.store import Store, Stored
from dispatcher.api.types import LabelRequirement, LabelSelector, Object
from dispatcher.tasks import notify

Handler: TypeAlias = Callable[[Stored[T_co] | None, Stored[T_co] | None], None]

_log = structlog.get_logger()
_MAX_UNSEEN_REMOVALS = 256
_TERM = re.compile(
    r"\s*(?P<absent>!)?\s*(?P<key>[\w./-]+)\s*"
    r"(?:(?P<sign>==?|!=)\s*(?P<value>[\w.-]*)|\s(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?\s*"
)


@dataclass(frozen=True, slots=True)
class _Tombstone:
    version: int
    uid: str
    """Empty if the object only left the selector, and so may come back."""


def parse_selector(text: str) -> LabelSelector:
    """A label selector in a query's syntax, as a LabelSelector."""
    expressions: list[LabelRequirement] = []
    for term in re.split(r",(?![^()]*\))", text) if text else ():
        found = _TERM.fullmatch(term)
        if not found:
            raise ValueError(f"not a label selector: {text!r}")
        if found["sign"] or found["word"]:
            operator = "NotIn" if found["sign"] == "!=" or found["word"] == "notin" else "In"
            values = [part.strip() for part in (found["value"] or found["values"] or "").split(",")]
        else:
            operator, values = "DoesNotExist" if found["absent"] else "Exists", []
        expressions.append({"key": found["key"], "operator": operator, "values": values})
    return {"matchExpressions": expressions}


def version_of(obj: ReadOnlyJson) -> int:
    return int(obj["metadata"]["resourceVersion"])


def is_removed(obj: Object) -> bool:
    """Whether the write that gave this answer let a deletion finish."""
    return (
        is_deleting(obj)
        and not finalizers_of(obj)
        and not obj["metadata"].get("deletionGracePeriodSeconds")
        and not _has_namespace_finalizers(obj)
    )


def _has_namespace_finalizers(obj: ReadOnlyJson) -> bool:
    return obj.get("kind") == "Namespace" and bool(obj.get("spec", {}).get("finalizers"))


def _metadata_of(obj: Object) -> Object:
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": obj["metadata"]}


class Cache:
    def __init__(
        self, store: Store, labels: str = "", namespace: str = "", metadata_only: bool = False
    ) -> None:
        self.store = store
        self.metadata_only = metadata_only
        self.position = 0
        """The version up to which the list and the watch have reported everything."""
        self.handlers: list[Handler] = []
        self._selector = parse_selector(labels)
        self._namespace = namespace
        self._tombstones: dict[Key, _Tombstone] = {}
        # Removed while not cached. The watch may have reported that already, so no event is sure
        # to clear these: only the latest are kept.
        self._unseen_removals: dict[str, None] = {}
        self._written_while_listing: set[Key] | None = None

    def begin_list(self) -> None:
        """The list will reflect every write that has been answered so far."""
        self._written_while_listing = set()

    def is_contradicted_by(self, listed: dict[Key, Stored], version: int) -> bool:
        """Whether this list rewrites what has been reported, as only a restore of etcd can.

        A restore may raise the current revision, but each object keeps its old version.
        """
        written = self._written_while_listing or ()
        for key, new in listed.items():
            old, its_version = self.store.get(key), int(new.resource_version)
            if its_version > self.position or (
                old and old.resource_version == new.resource_version
            ):
                continue
            if key not in written and not self._is_hidden(key, new.uid, its_version):
                return True
        return version < self.position

    def finish_list(self, listed: dict[Key, Stored], version: int) -> None:
        """Swaps the list in whole. Handlers hear of the differences once the store is complete."""
        written = self._written_while_listing
        if written is None:
            written = set()
        self._tombstones = {
            key: tombstone
            for key, tombstone in self._tombstones.items()
            if key in written and (key in listed or tombstone.version > version)
        }
        for key in written:
            cached, found = self.store.get(key), listed.get(key)
            if cached and int(cached.resource_version) > version:
                listed[key] = cached
            elif found and self._is_hidden(key, found.uid, int(found.resource_version)):
                del listed[key]
        changes: list[tuple[Stored | None, Stored | None]] = [
            (old, None) for old in self.store if old.key not in listed
        ]
        for new in listed.values():
            old = self.store.get(new.key)
            if not old or (old.uid, old.resource_version) != (new.uid, new.resource_version):
                changes.append((old, new))
        for change in changes:
            self._store(*change)
        self._written_while_listing = None
        self.position, self.store.synced = version, True
        for change in changes:
            self._announce(*change)

    def watched(self, event_type: str, obj: Object) -> None:
        version = version_of(obj)
        self.position = max(self.position, version)
        if event_type == "BOOKMARK":
            return
        key, uid = key_of(obj), uid_of(obj)
        cached = self.store.get(key)
        if event_type != "DELETED":
            self._offer(cached, obj, version)
            return
        tombstone = self._tombstones.get(key)
        if tombstone and version >= tombstone.version and tombstone.uid in (uid, ""):
            del self._tombstones[key]
        if cached and int(cached.resource_version) <= version:
            self._change(cached, None)

    def written(self, obj: Object) -> None:
        """Takes the answer to a write."""
        key, version = key_of(obj), version_of(obj)
        if is_removed(obj):
            self.removed(key, uid_of(obj))
            return
        if version <= self.position or self._namespace not in ("", key[0]):
            return
        self._note_write(key)
        cached = self.store.get(key)
        if selector_matches(self._selector, labels_of(obj)):
            self._offer(cached, _metadata_of(obj) if self.metadata_only else obj, version)
        elif cached and int(cached.resource_version) < version:
            self._tombstones[key] = _Tombstone(version, "")
            self._change(cached, None)

    def removed(self, key: Key, uid: str) -> None:
        """Takes the server's word that this object is gone."""
        self._note_write(key)
        cached = self.store.get(key)
        if cached and cached.uid == uid:
            self._tombstones[key] = _Tombstone(int(cached.resource_version), uid)
            self._change(cached, None)
        else:
            self._unseen_removals[uid] = None
            if len(self._unseen_removals) > _MAX_UNSEEN_REMOVALS:
                del self._unseen_removals[next(iter(self._unseen_removals))]

    def _note_write(self, key: Key) -> None:
        if self._written_while_listing is not None:
            self._written_while_listing.add(key)

    def _offer(self, cached: Stored | None, obj: Object, version: int) -> None:
        if cached and int(cached.resource_version) >= version:
            return
        key, uid = key_of(obj), uid_of(obj)
        if not self._is_hidden(key, uid, version):
            self._change(cached, Stored(obj, keep_parsed=True))
        elif key not in self._tombstones or self._tombstones[key].version < version:
            # It is gone, and so is every earlier object of its name.
            self._tombstones[key] = _Tombstone(version, uid)
            if cached:
                self._change(cached, None)

    def _is_hidden(self, key: Key, uid: str, version: int) -> bool:
        tombstone = self._tombstones.get(key)
        if tombstone and (uid == tombstone.uid or version <= tombstone.version):
            return True
        return uid in self._unseen_removals

    def _change(self, old: Stored | None, new: Stored | None) -> None:
        self._store(old, new)
        self._announce(old, new)

    def _store(self, old: Stored | None, new: Stored | None) -> None:
        try:
            if new:
                self.store.put(new)
            elif old:
                self.store.remove(old.key)
        except Exception:
            _log.exception("an index failed on an object")

    def _announce(self, old: Stored | None, new: Stored | None) -> None:
        if old and new and old.uid != new.uid:
            notify(self.handlers, old, None)
            old = None
        notify(self.handlers, old, new)
