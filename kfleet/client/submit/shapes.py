"""Checks the structure of a user's manifest or template before code walks through it."""


def has_shape(value: object, shape: object) -> bool:
    """Whether a JSON value has the structure that `shape` describes.

    A shape is a type such as `str`, a list that holds the shape of every item, or a dict that holds
    the shapes of some fields. A field whose name ends in `?` may be missing or null.
    """
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(
            _has_field(value.get(name.removesuffix("?")), part, is_optional=name.endswith("?"))
            for name, part in shape.items()
        )
    if isinstance(shape, list):
        return isinstance(value, list) and all(has_shape(item, shape[0]) for item in value)
    return isinstance(shape, type) and isinstance(value, shape)


def _has_field(value: object, shape: object, *, is_optional: bool) -> bool:
    return is_optional if value is None else has_shape(value, shape)
