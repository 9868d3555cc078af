"""Checks the shape of the JSON that kfleet stores in annotations and conditions.

Anyone who may edit an object may edit that JSON, so it is checked before it is used. The command
reads it too, and importing pydantic would slow its start.

A shape is written like the value that it describes:

    int                     a value of exactly this type
    [str]                   a list of strings
    (str, int)              a list with just these entries
    {str: int}              a map with any keys
    {"name": str}           an object; a field may be absent, and other fields may be present
"""

from typing import Any

import orjson


def parse_json(text: str, shape: object) -> Any:
    """The value, or None if the text is not JSON of this shape."""
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
    return value if has_shape(value, shape) else None


def has_shape(value: object, shape: object) -> bool:
    match value, shape:
        case list(items), list([item_shape]):
            return all(has_shape(item, item_shape) for item in items)
        case list(items), tuple(shapes):
            return len(items) == len(shapes) and all(map(has_shape, items, shapes))
        case dict(fields), dict(shapes):
            expected = (
                (field, shapes.get(name, shapes.get(str))) for name, field in fields.items()
            )
            return all(wanted is None or has_shape(field, wanted) for field, wanted in expected)
    return type(value) is shape
