"""Converts an object without loss.

Where translating some fields there and back would not give them again, the originals go into an
annotation. On the way back they are restored only if they still translate to what the object now
says, so an edit made in between always wins.

Anyone who may edit the object may edit that annotation, and one object that fails to convert fails
every list of its kind. So what the annotation holds is validated, and ignored if it is wrong.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import orjson
from pydantic import ValidationError

from dispatcher.api import keys
from dispatcher.api.conversion.differences import DIFFERENCES, Difference, Translate
from dispatcher.api.crds.base import Model
from dispatcher.api.kinds import KUEUE_GROUP, KUEUE_VERSION
from dispatcher.api.objects import Json, ReadOnlyJson, clone

V1BETA1 = f"{KUEUE_GROUP}/v1beta1"
V1BETA2 = f"{KUEUE_GROUP}/{KUEUE_VERSION}"

_ANNOTATIONS = {V1BETA1: keys.V1BETA1_FIELDS, V1BETA2: keys.V1BETA2_FIELDS}
_MAX_ANNOTATIONS_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class _Side:
    model: type[Model]
    fields: tuple[str, ...]
    translate: Translate
    """To the other side."""


def convert(obj: ReadOnlyJson, to_api_version: str) -> Json:
    """Returns a new object. Raises ValueError for a version that is not served."""
    from_api_version = obj["apiVersion"]
    if not {from_api_version, to_api_version} <= _ANNOTATIONS.keys():
        raise ValueError(f"cannot convert {from_api_version} to {to_api_version}")
    converted = clone(dict(obj))
    if from_api_version == to_api_version:
        return converted
    converted["apiVersion"] = to_api_version
    metadata = converted.setdefault("metadata", {})
    annotations = metadata.pop("annotations", None) or {}
    annotations.pop(_ANNOTATIONS[from_api_version], None)
    remembered = _parse(annotations.pop(_ANNOTATIONS[to_api_version], "{}"))
    if lost := _translate(converted, remembered):
        _remember(annotations, _ANNOTATIONS[from_api_version], lost)
    if annotations:
        metadata["annotations"] = annotations
    return converted


def _translate(obj: Json, remembered: Json) -> Json:
    """Edits `obj` into the version that it names. Returns the fields that this loses, by path."""
    lost: Json = {}
    for difference in DIFFERENCES.get(obj["kind"], ()):
        source, target = _sides(difference, obj["apiVersion"])
        for path, parent in _parents(obj, difference.parent.split("."), ""):
            key = path + (difference.new_field or difference.old_fields[0])
            fields = {name: parent.pop(name) for name in source.fields if name in parent}
            result = remembered.get(key, {})
            if key not in remembered or not _is_current(result, target, fields):
                result = source.translate(fields)
                if target.translate(result) != fields:
                    lost[key] = fields
            parent.update(result)
    return lost


def _sides(difference: Difference, to_api_version: str) -> tuple[_Side, _Side]:
    old = _Side(difference.old, difference.old_fields, difference.upgrade)
    new = _Side(difference.new, difference.new_fields, difference.downgrade)
    return (old, new) if to_api_version == V1BETA2 else (new, old)


def _parents(node: Json, steps: list[str], path: str) -> Iterator[tuple[str, Json]]:
    if not steps:
        yield path, node
        return
    name = steps[0].removesuffix("[]")
    child = node.get(name)
    if isinstance(child, dict):
        yield from _parents(child, steps[1:], f"{path}{name}.")
    elif isinstance(child, list):
        for entry in child:
            yield from _parents(entry, steps[1:], f"{path}{name}[{entry.get('name', 'main')}].")


def _is_current(remembered: object, side: _Side, present: Json) -> bool:
    if not isinstance(remembered, dict) or not remembered.keys() <= set(side.fields):
        return False
    if _has_null(remembered):
        return False
    try:
        side.model.model_validate_json(orjson.dumps(remembered), strict=True)
    except ValidationError as error:
        # The model may be of the whole parent, whose other fields are not here.
        if any(not found["loc"] or found["loc"][0] in side.fields for found in error.errors()):
            return False
    return side.translate(remembered) == present


def _has_null(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(_has_null, value)) if isinstance(value, list) else value is None


def _parse(text: str) -> Json:
    try:
        remembered = orjson.loads(text)
        orjson.dumps(remembered)  # Refuses deep nesting, which loading allows.
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return {}
    return remembered if isinstance(remembered, dict) else {}


def _remember(annotations: dict[str, str], key: str, lost: Json) -> None:
    """Gives up the largest entries rather than exceed what the API server allows."""
    used = sum(len(name) + len(value.encode()) for name, value in annotations.items()) + len(key)
    while lost:
        text = orjson.dumps(lost, option=orjson.OPT_SORT_KEYS)
        if used + len(text) <= _MAX_ANNOTATIONS_BYTES:
            annotations[key] = text.decode()
            return
        del lost[max(lost, key=lambda path: len(orjson.dumps(lost[path])))]
