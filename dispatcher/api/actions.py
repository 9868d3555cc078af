"""What a decision asks for, as data.

A controller's actions all go to its own cluster, in order, and stop at the first write that fails.
So an Event placed after a write is recorded only if that write was confirmed.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import (
    Json,
    Key,
    ReadOnlyJson,
    finalizers_of,
    key_of,
    merge_diff,
    set_finalizer,
    uid_of,
)
from dispatcher.api.types import MutableObject, Object

Propagation: TypeAlias = Literal["Background", "Foreground", "Orphan"]


@dataclass(frozen=True, slots=True)
class Create:
    kind: Kind
    body: ReadOnlyJson

    @property
    def key(self) -> Key:
        metadata = self.body["metadata"]
        return metadata.get("namespace", ""), metadata["name"]


@dataclass(frozen=True, slots=True)
class Patch:
    """A JSON merge patch. A `metadata.resourceVersion` in it makes it a compare-and-swap."""

    kind: Kind
    namespace: str
    name: str
    patch: Json
    subresource: str = ""


@dataclass(frozen=True, slots=True)
class Delete:
    kind: Kind
    namespace: str
    name: str
    uid: str
    resource_version: str = ""
    propagation: Propagation = "Background"
    must_exist: bool = False
    """Fail if it has gone already, for what follows relies on how it was deleted."""
    grace_seconds: int | None = None


@dataclass(frozen=True, slots=True)
class RecordEvent:
    """A Kubernetes Event. Best effort: nothing may rest on it."""

    kind: Kind
    namespace: str
    name: str
    uid: str
    reason: str
    message: str
    warning: bool = False


@dataclass(frozen=True, slots=True)
class RequeueAfter:
    """Decide again after this many seconds, even if nothing changes."""

    after: float


Write: TypeAlias = Create | Patch | Delete
Action: TypeAlias = Write | RecordEvent | RequeueAfter


def update(kind: Kind, old: Object, new: Object) -> list[Action]:
    """A compare-and-swap of everything but the status, or nothing if that is unchanged."""
    patch = merge_diff(old, new)
    patch.pop("status", None)
    return _swap(kind, old, patch, "") if patch else []


def update_status(kind: Kind, old: Object, new: Object) -> list[Action]:
    """A compare-and-swap of the status, or nothing if it is unchanged."""
    patch = merge_diff(_status(old), _status(new))
    return _swap(kind, old, {"status": patch}, "status") if patch else []


def update_finalizer(kind: Kind, obj: Object, finalizer: str, present: bool) -> list[Action]:
    """A compare-and-swap that adds or removes a finalizer, or nothing if that is so already."""
    if present == (finalizer in finalizers_of(obj)):
        return []
    patch: MutableObject = {"metadata": {"finalizers": list(finalizers_of(obj))}}
    set_finalizer(patch, finalizer, present)
    return _swap(kind, obj, dict(patch), "")


def _status(obj: ReadOnlyJson) -> ReadOnlyJson:
    return obj.get("status") or {}


def _swap(kind: Kind, old: Object, patch: Json, subresource: str) -> list[Action]:
    version = old["metadata"]["resourceVersion"]
    patch["metadata"] = {**patch.get("metadata", {}), "resourceVersion": version}
    return [Patch(kind, *key_of(old), patch, subresource)]


def delete(
    kind: Kind, obj: Object, *, if_unchanged: bool = False, propagation: Propagation = "Background"
) -> Delete:
    """Deletes this very object, never a later one of the same name."""
    version = obj["metadata"]["resourceVersion"] if if_unchanged else ""
    return Delete(kind, *key_of(obj), uid_of(obj), version, propagation)


def event(
    kind: Kind, obj: Object, reason: str, message: str, *, warning: bool = False
) -> RecordEvent:
    return RecordEvent(kind, *key_of(obj), uid_of(obj), reason, message, warning)
