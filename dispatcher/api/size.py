"""The size of an object in etcd, which refuses any write past 1.5 MiB."""

import orjson

from dispatcher.api.objects import Json

MAX_STORED_BYTES = 1 << 20
"""For everything but the status, which needs the rest of etcd's limit."""

# The API server stores a custom resource as JSON, with each of these as an escape such as \u003c.
_ESCAPED = tuple(character.encode() for character in "<>&\u2028\u2029")
_ESCAPE_BYTES = 6


def stored_size(obj: Json, *, custom_resource: bool = True) -> int:
    """Leaves out the status, and `managedFields`, which the API server drops to make room.

    A built-in kind is stored as protobuf, which is no longer than its unescaped JSON.
    """
    metadata = {**obj.get("metadata", {}), "managedFields": None}
    text = orjson.dumps({**obj, "metadata": metadata, "status": None})
    escaped = _ESCAPED if custom_resource else ()
    return len(text) + sum(text.count(each) * (_ESCAPE_BYTES - len(each)) for each in escaped)


def size_problem(subject: str, size: int) -> str:
    """Empty if the size is within the limit."""
    if size <= MAX_STORED_BYTES:
        return ""
    return (
        f"{subject} would take {size} bytes in etcd, and the limit is {MAX_STORED_BYTES} so that "
        "there is room for its status. Each <, > and & counts as 6 bytes. Move large values to a "
        "ConfigMap or a volume"
    )
