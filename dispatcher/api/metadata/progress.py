"""The annotation in which a moved job carries what is done: JSON, packed if that would not fit.

Scattered indexes of a large Job outgrow an object's annotations. The steps between them are small
and alike, so they compress to a few bits each.
"""

import base64
import re
import zlib
from collections.abc import Callable
from itertools import accumulate, pairwise

import orjson

from dispatcher.api import keys
from dispatcher.api.objects import Json, ReadOnlyJson

_ROOM = 248 * 1024
"""Kubernetes allows 256 KiB of annotations, and the worker adds a few."""

_PACKED = "steps+zlib:"
_MAX_UNPACKED = 4 * 1024 * 1024
_NUMBER = re.compile("[0-9]+")


def add_progress(annotations: dict[str, str], progress: ReadOnlyJson) -> None:
    annotations[keys.PROGRESS] = orjson.dumps(progress).decode()
    if sum(len((key + value).encode()) for key, value in annotations.items()) > _ROOM:
        steps = orjson.dumps(_convert_lists(progress, _to_steps))
        annotations[keys.PROGRESS] = _PACKED + base64.b64encode(zlib.compress(steps)).decode()


def decode_progress(text: str) -> Json | None:
    """None if it is unreadable."""
    try:
        if not text.startswith(_PACKED):
            return _as_object(text)
        unpacker = zlib.decompressobj()
        steps = unpacker.decompress(base64.b64decode(text.removeprefix(_PACKED)), _MAX_UNPACKED)
        return _convert_lists(_as_object(steps), _from_steps) if unpacker.eof else None
    except (ValueError, zlib.error):
        return None


def _as_object(text: str | bytes) -> Json:
    value = orjson.loads(text)
    if not isinstance(value, dict):
        raise ValueError("not an object")
    return value


def _convert_lists(progress: ReadOnlyJson, convert: Callable[[str], str]) -> Json:
    return {
        name: convert(value) if isinstance(value, str) else value
        for name, value in progress.items()
    }


def _to_steps(indexes: str) -> str:
    """`3,5-9` becomes `3,2-4`. Kubernetes keeps such a list ascending."""
    numbers = [0, *map(int, _NUMBER.findall(indexes))]
    steps = (later - earlier for earlier, later in pairwise(numbers))
    return _NUMBER.sub(lambda _: str(next(steps)), indexes)


def _from_steps(steps: str) -> str:
    numbers = accumulate(map(int, _NUMBER.findall(steps)))
    return _NUMBER.sub(lambda _: str(next(numbers)), steps)
