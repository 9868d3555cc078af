import gc
import platform
import subprocess
import sys
import weakref

import pytest

from dispatcher.server import memory
from dispatcher.server.memory import MOST_UNFROZEN, short_pauses
from kfleet.sandbox.waiting import eventually
from tests.reference import REPOSITORY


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
    monkeypatch.setattr(memory, "_IDLE_CPU", 0)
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


PROGRAM = """
from dispatcher.server.memory import release_free_memory

def resident_mib():
    return int(open("/proc/self/statm").read().split()[1]) // 256

buffers = [b"x" * (100_000 + number) for number in range(500)]
del buffers[:-1]
before = resident_mib()
release_free_memory()
print(before - resident_mib())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is asked")
def test_holes_in_the_heap_go_back_to_the_system():
    released = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=REPOSITORY)
    assert int(released) > 30
