"""Reading and diffing Kubernetes objects as plain JSON."""

from typing import Any, TypeAlias, TypeVar

import orjson

from dispatcher.api.kinds import Kind

Json: TypeAlias = dict[str, Any]
Key: TypeAlias = tuple[str, str]
"""Namespace and name. The namespace of a cluster-scoped object is empty."""

_T = TypeVar("_T")


def clone(value: _T) -> _T:
    copied: _T = orjson.loads(orjson.dumps(value))
    return copied


def key_of(obj: Json) -> Key:
    metadata = obj["metadata"]
    return metadata.get("namespace", ""), metadata["name"]


def name_of(obj: Json) -> str:
    name: str = obj["metadata"]["name"]
    return name


def uid_of(obj: Json) -> str:
    uid: str = obj["metadata"]["uid"]
    return uid


def labels_of(obj: Json) -> dict[str, str]:
    return (obj.get("metadata") or {}).get("labels") or {}


def annotations_of(obj: Json) -> dict[str, str]:
    return (obj.get("metadata") or {}).get("annotations") or {}


def finalizers_of(obj: Json) -> list[str]:
    return obj["metadata"].get("finalizers") or []


def status_of(obj: Json) -> Json:
    return obj.get("status") or {}


def is_deleting(obj: Json) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def controller_of(obj: Json) -> Json | None:
    """The owner reference that controls the object, if there is one."""
    references: list[Json] = obj["metadata"].get("ownerReferences") or []
    for reference in references:
        if reference.get("controller"):
            return reference
    return None


def owner_reference(kind: Kind, owner: Json) -> Json:
    """Makes `owner` the controller of whatever lists it."""
    identity = {"apiVersion": kind.api_version, "kind": kind.name}
    return identity | {"name": name_of(owner), "uid": uid_of(owner), "controller": True}


def merge_diff(old: Json, new: Json) -> Json:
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
