"""Formats ages and lists, and orders names, as kubectl's users expect."""

import re
from collections.abc import Sequence
from itertools import pairwise

from dispatcher.api.objects import name_of
from dispatcher.api.types import Object

_UNITS = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))


def format_age(seconds: float) -> str:
    """Like kubectl's ages: 45s, 3m20s, 17m, 5h12m, 9d."""
    whole = max(0, int(seconds))
    for (unit, size), (finer_unit, finer_size) in pairwise(_UNITS):
        count, rest = divmod(whole, size)
        if count >= 2:
            finer = rest // finer_size if count < 8 else 0
            return f"{count}{unit}{finer}{finer_unit}" if finer else f"{count}{unit}"
    return f"{whole}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def natural(value: object) -> str:
    """A sort key under which 9 comes before 10."""
    return re.sub("[0-9]+", lambda found: found[0].zfill(20), str(value))


def qualified_name(obj: Object) -> str:
    """The object's name as kubectl takes it, such as job.batch/train."""
    group = obj["apiVersion"].rpartition("/")[0]
    return f"{obj['kind'].lower()}{'.' if group else ''}{group}/{name_of(obj)}"
