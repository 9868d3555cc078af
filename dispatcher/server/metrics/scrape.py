"""Renders the text of `/metrics` without holding up the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from prometheus_client import REGISTRY, Metric, generate_latest
from prometheus_client.registry import Collector

Source: TypeAlias = Callable[[], Awaitable[Iterable[Metric]]]
"""Returns metrics as a collector's `collect` does, but may let other tasks run meanwhile."""

_sources: list[Source] = []
_withheld: set[str] = set()


def withhold(*names: str) -> None:
    """Leaves these metrics out of every scrape of this process."""
    _withheld.update(names)


@contextmanager
def scraped(source: Source) -> Iterator[None]:
    """Adds the source's metrics to every scrape made during the block."""
    _sources.append(source)
    try:
        yield
    finally:
        _sources.remove(source)


async def scrape() -> bytes:
    """Collects on the event loop, which owns the state, and renders in a thread.

    500 queues have tens of thousands of samples, and rendering those would delay the webhooks.
    """
    families = []
    for family in REGISTRY.collect():
        if family.name not in _withheld:
            families.append(family)
        await asyncio.sleep(0)
    for source in list(_sources):
        families += await source()
    return await asyncio.to_thread(generate_latest, _Collected(families))


@dataclass
class _Collected(Collector):
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families
