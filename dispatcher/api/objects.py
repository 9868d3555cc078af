"""Reading and diffing Kubernetes objects as plain JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypeVar, cast

import orjson

from dispatcher.api.kinds import Kind
from dispatcher.api.types import (
    Editable,
    HasMetadata,
    HasMutableMetadata,
    HasStatus,
    MutableOwnerReference,
    OwnerReference,
)

Json: TypeAlias = dict[str, Any]
"""JSON that has no type in `dispatcher.api.types`, such as a patch."""
ReadOnlyJson: TypeAlias = Mapping[str, Any]
"""Any JSON object that is only read. Every typed object is accepted as one."""
Key: TypeAlias = tuple[str, str]
"""Namespace and name. The namespace of a cluster-scoped object is empty."""

_T = TypeVar("_T")


def editable(obj: Editable[_T]) -> _T:
    """A deep copy that may be edited: a `MutableWorkload` for a `Workload`, and so on."""
    return cast(_T, clone(obj))


def editable_part(obj: Editable[_T], part: Literal["metadata", "status"]) -> _T:
    """A cheaper copy, of which only this part may be edited. It shares the rest with `obj`."""
    whole = dict(cast(Json, obj))
    if part in whole:
        whole[part] = _copy(whole[part])
    return cast(_T, whole)


def _copy(value: Any) -> Any:
    if type(value) is dict:
        return {name: item if type(item) is str else _copy(item) for name, item in value.items()}
    return list(map(_copy, value)) if type(value) is list else value


def clone(value: _T) -> _T:
    """A deep copy of any JSON value, with the same type."""
    copied: _T = orjson.loads(orjson.dumps(value))
    return copied


def key_of(obj: HasMetadata) -> Key:
    metadata = obj["metadata"]
    return metadata.get("namespace", ""), metadata["name"]


def name_of(obj: HasMetadata) -> str:
    return obj["metadata"]["name"]


def uid_of(obj: HasMetadata) -> str:
    return obj["metadata"]["uid"]


def labels_of(obj: HasMetadata) -> Mapping[str, str]:
    return (obj.get("metadata") or {}).get("labels") or {}


def annotations_of(obj: HasMetadata) -> Mapping[str, str]:
    return (obj.get("metadata") or {}).get("annotations") or {}


def finalizers_of(obj: HasMetadata) -> Sequence[str]:
    return obj["metadata"].get("finalizers") or []


def set_finalizer(obj: HasMutableMetadata, finalizer: str, present: bool) -> None:
    """Adds or removes a finalizer in place. `actions.update_finalizer` makes the write too."""
    if present != (finalizer in finalizers_of(obj)):
        others = [name for name in finalizers_of(obj) if name != finalizer]
        obj["metadata"]["finalizers"] = [*others, finalizer] if present else others


def status_of(obj: HasStatus[_T]) -> _T:
    """The object's status, or an empty one that is not part of the object."""
    return obj.get("status") or cast(_T, {})


def is_deleting(obj: HasMetadata) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def controller_of(obj: HasMetadata) -> OwnerReference | None:
    """The owner reference that controls the object, if there is one."""
    for reference in obj["metadata"].get("ownerReferences") or ():
        if reference.get("controller"):
            return reference
    return None


def owner_reference(kind: Kind, owner: HasMetadata) -> MutableOwnerReference:
    """Makes `owner` the controller of whatever lists it."""
    return {
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "name": name_of(owner),
        "uid": uid_of(owner),
        "controller": True,
    }


def merge_diff(old: ReadOnlyJson, new: ReadOnlyJson) -> Json:
    """The JSON merge patch that turns `old` into `new`; empty when they are the same."""
    if old == new:
        return {}
    patch: Json = {
        name: None for name, value in old.items() if name not in new and value is not None
    }
    for name, value in new.items():
        before = old.get(name)
        if value == before:
            continue
        if isinstance(value, dict) and isinstance(before, dict):
            if nested := merge_diff(before, value):
                patch[name] = nested
        else:
            patch[name] = value
    return patch


MAX_STORED_BYTES = 1 << 20
"""For everything but the status, which needs the rest of etcd's limit."""

# The API server stores a custom resource as JSON, with each of these as an escape such as \u003c.
_ESCAPED = tuple(character.encode() for character in "<>&\u2028\u2029")
_ESCAPE_BYTES = 6


def stored_size(obj: ReadOnlyJson, *, custom_resource: bool = True) -> int:
    """Leaves out the status, and `managedFields`, which the API server drops to make room.

    A built-in kind is stored as protobuf, which is no longer than its unescaped JSON.
    """
    metadata = {**obj.get("metadata", {}), "managedFields": None}
    text = orjson.dumps({**obj, "metadata": metadata, "status": None})
    escaped = _ESCAPED if custom_resource else ()
    return len(text) + sum(
        text.count(character) * (_ESCAPE_BYTES - len(character)) for character in escaped
    )


def size_problem(subject: str, size: int) -> str:
    """Empty if the size is within the limit."""
    if size <= MAX_STORED_BYTES:
        return ""
    return (
        f"{subject} would take {size} bytes in etcd, and the limit is {MAX_STORED_BYTES} so that "
        "there is room for its status. Each <, > and & counts as 6 bytes. Move large values to a "
        "ConfigMap or a volume"
    )
