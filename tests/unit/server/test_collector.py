import gc
import sys
import weakref

import pytest

from dispatcher.server import collector
from dispatcher.server.collector import MOST_UNFROZEN, short_pauses
from kfleet.sandbox.waiting import eventually


class Knot:
    def __init__(self):
        self.itself = self


def survivors():
    return [[] for _ in range(MOST_UNFROZEN)]


@pytest.fixture
async def running():
    before = gc.get_threshold()
    with short_pauses(lambda: 0) as started:
        yield started
    assert gc.get_threshold() == before


async def test_the_timer_frees_young_cycles_and_freezes_a_large_cache(running, monkeypatch):
    monkeypatch.setattr(collector, "_IDLE_CPU", 0)
    knot, cache = weakref.ref(Knot()), survivors()
    await eventually(lambda: knot() is None, what="the cycle to be freed")
    assert len(gc.get_objects()) < len(cache) // 2


async def test_a_cycle_that_was_frozen_is_freed_only_once_the_heap_is_unexplained(
    running, monkeypatch
):
    knot, caches = Knot(), []
    running.collect()
    assert any(each is knot for each in gc.get_objects()), "a small heap is never frozen"
    caches.append(survivors())
    running.collect()
    knot = weakref.ref(knot)
    caches.append(survivors())
    running.collect()
    assert knot() is not None
    monkeypatch.setattr(sys, "getallocatedblocks", lambda: 10**9)
    caches.append(survivors())
    running.collect()
    assert knot() is None
