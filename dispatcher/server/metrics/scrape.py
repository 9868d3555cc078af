"""The text of `/metrics`, made in slices: 500 queues have tens of thousands of samples."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import TypeAlias

from prometheus_client import REGISTRY, Metric, generate_latest
from prometheus_client.registry import Collector

Source: TypeAlias = Callable[[], Awaitable[Iterable[Metric]]]
"""Like a collector's `collect`, but free to let other tasks run."""

_SAMPLES_PER_SLICE = 500
_HEADER = re.compile(rb"^(# HELP .*\n# TYPE .*\n)", re.MULTILINE)
_sources: list[Source] = []


@contextmanager
def scraped(source: Source) -> Iterator[None]:
    _sources.append(source)
    try:
        yield
    finally:
        _sources.remove(source)


async def scrape() -> bytes:
    parts = [await _render(family) for family in REGISTRY.collect()]
    for source in list(_sources):
        parts += [await _render(family) for family in await source()]
    return b"".join(parts)


@dataclass
class _Slice(Collector):
    family: Metric

    def collect(self) -> list[Metric]:
        return [self.family]


async def _render(family: Metric) -> bytes:
    # A family's `_created` samples are written under a header of their own.
    sections: dict[bytes, list[bytes]] = {}
    for start in range(0, len(family.samples) or 1, _SAMPLES_PER_SLICE):
        part = copy(family)
        part.samples = family.samples[start : start + _SAMPLES_PER_SLICE]
        _, *pieces = _HEADER.split(generate_latest(_Slice(part)))
        for header, lines in zip(pieces[::2], pieces[1::2], strict=True):
            sections.setdefault(header, [header]).append(lines)
        if len(part.samples) == _SAMPLES_PER_SLICE:
            await asyncio.sleep(0)
    return b"".join(lines for section in sections.values() for lines in section)
