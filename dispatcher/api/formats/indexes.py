"""Sets of numbers written as ranges: a Job's `1,3-5`, and Slurm's `0-99:3` with a step."""

import re
from collections.abc import Iterable

MAX_INDEXES = 100_000

_RANGE = re.compile("([0-9]{1,9})(?:-([0-9]{1,9})(?::([0-9]{1,9}))?)?")


def parse_indexes(text: str, limit: int = MAX_INDEXES) -> list[int]:
    """Ascending, each once. Raises ValueError, before it has spelt out more than `limit`."""
    numbers: set[int] = set()
    spelt = 0
    for part in text.split(",") if text else ():
        found = _RANGE.fullmatch(part)
        if found is None:
            raise ValueError(f"{part[:40]!r} is not a number or a range such as 1-10 or 0-99:3")
        first, last, step = int(found[1]), int(found[2] or found[1]), int(found[3] or 1)
        if last < first or step == 0:
            raise ValueError(f"the range {part} must run upwards, in steps of at least 1")
        span = range(first, last + 1, step)
        if (spelt := spelt + len(span)) > limit:
            raise ValueError(f"it lists more than the limit of {limit} tasks")
        numbers.update(span)
    return sorted(numbers)


def format_indexes(numbers: Iterable[int], *, steps: bool = False) -> str:
    ordered, parts, start = sorted(set(numbers)), [], 0
    while start < len(ordered):
        step = ordered[start + 1] - ordered[start] if steps and start + 1 < len(ordered) else 1
        end = start
        while end + 1 < len(ordered) and ordered[end + 1] - ordered[end] == step:
            end += 1
        if end == start or (step > 1 and end == start + 1):
            parts.append(str(ordered[start]))
            start += 1
        else:
            parts.append(f"{ordered[start]}-{ordered[end]}" + (f":{step}" if step > 1 else ""))
            start = end + 1
    return ",".join(parts)
