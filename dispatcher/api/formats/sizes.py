"""Numbers of bytes, as people write and read them."""

from dispatcher.api.formats.quantity import parse_quantity


def parse_size(value: object) -> int:
    """The bytes in a Kubernetes quantity."""
    try:
        size = parse_quantity(str(value))
    except ValueError:
        size = None
    if size is None or size < 0 or size.denominator != 1:
        raise ValueError("must be a size, such as 500Mi or 50Gi")
    return int(size)


def format_size(size: float) -> str:
    """As in 512 B, 1.5 KiB and 10 GiB."""
    for unit in ("B", "KiB", "MiB", "GiB"):
        if round(size, 1) < 1024:
            return f"{round(size, 1):g} {unit}"
        size /= 1024
    return f"{round(size, 1):g} TiB"
