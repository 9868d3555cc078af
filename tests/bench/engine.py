"""Admission with preemption and fair sharing: 50,000 Workloads in 500 queues, and a tenth of that.

All queues are in one tree. Both runs are on an event loop with a process's collector settings:

- The pure engine loads the backlog, has a queue edited, and admits as running Workloads finish.
- The whole admission loop (`support/admission_loop.py`) becomes leader with such a backlog, and
  writes why each Workload waits. Its metrics are then scraped, and its flavor, its namespace and a
  LimitRange are edited.

Times are the thread's CPU time, so that other programs do not count as holds of the loop.
"""

import asyncio
import gc
import sys
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from types import FunctionType, MethodType, ModuleType

from dispatcher.api import kinds
from dispatcher.api.store import ClusterView
from dispatcher.server.memory import short_pauses
from dispatcher.server.metrics.scrape import scrape
from dispatcher.tasks import cancel
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build
from tests.bench.admission import BACKLOG, QUEUES, Load, Scenario
from tests.bench.support.admission_loop import NAMESPACE, Admitting
from tests.bench.support.figures import Figure

LONGEST_HOLD_MS = 100
MOST_TIME_GROWTH = 2
"""Per Workload. A larger heap misses the processor's caches more often."""
MOST_MEMORY_GROWTH = 1.2


@dataclass
class Holds:
    longest: float = 0.0


@asynccontextmanager
async def watched(cached_objects):
    """Measures the longest turn of the event loop, which a webhook might have had to wait for."""
    holds = Holds()

    async def tick():
        while True:
            before = time.thread_time()
            await asyncio.sleep(0)
            holds.longest = max(holds.longest, time.thread_time() - before)

    with short_pauses(cached_objects):
        ticker = asyncio.create_task(tick())
        await asyncio.sleep(0)
        try:
            yield holds
            await asyncio.sleep(0)
        finally:
            await cancel(ticker)


def bytes_held_by(root):
    """Returns the size of all that the object refers to, except code and the informers' caches."""
    seen, total, due = set(), 0, [root]
    while due:
        obj = due.pop()
        shared = isinstance(obj, type | ModuleType | FunctionType | MethodType | ClusterView)
        if not shared and id(obj) not in seen:
            seen.add(id(obj))
            total += sys.getsizeof(obj)
            due += gc.get_referents(obj)
    return total


async def measure_engine(backlog, queues):
    load = Load(Scenario(backlog, queues, admissions=1500, preempts=True))
    async with watched(lambda: len(load.workloads)) as holds:
        await load.fill()
        loading = load.busy
        load.add_queue("queue-0", "cohort-0", weight=2.0)
        await load.settle()
        rate = await load.admissions_per_second()
    assert load.preemptions
    size = len(load.workloads)
    return holds.longest, {
        "load and fill the queues": (loading / size * 1e6, "µs a Workload"),
        "admit": (1e6 / rate, "µs an admission"),
        "memory": (bytes_held_by(load.engine) / size, "bytes a Workload"),
    }


async def measure_loop(backlog, queues):
    admitting = Admitting(queues)
    cluster = admitting.cluster
    async with watched(admitting.cached_objects) as holds:
        for index in range(backlog):
            admitting.submit(admitting.queues[index % queues])
            if not index % 200:
                await asyncio.sleep(0)
        started = time.thread_time()
        async with admitting.leading() as loop:
            await admitting.until(lambda: cluster.running)
            loading = time.thread_time() - started
            await admitting.settled()
            assert b'kueue_pending_workloads{cluster_queue="queue-0"' in await scrape()
            flavor = {"nodeLabels": {"pool": "batch"}}
            cluster.edit(kinds.RESOURCE_FLAVOR, ("", DEFAULT_FLAVOR), spec=flavor)
            cluster.edit(kinds.NAMESPACE, ("", NAMESPACE), metadata={"labels": {"team": "a"}})
            limits = {"limits": [{"type": "Container", "max": {"cpu": "64"}}]}
            cluster.put(kinds.LIMIT_RANGE, build(kinds.LIMIT_RANGE, "max", NAMESPACE, spec=limits))
            await admitting.settled()
    return holds.longest, {
        "from leading to the first admission": (loading / backlog * 1e6, "µs a Workload"),
        "memory": (bytes_held_by(loop.admitter) / backlog, "bytes a Workload"),
    }


async def run():
    figures = []
    for title, measure in (("Engine", measure_engine), ("Admission loop", measure_loop)):
        small_hold, small = await measure(BACKLOG // 10, QUEUES // 10)
        large_hold, large = await measure(BACKLOG, QUEUES)
        for size, hold in (("5,000", small_hold), ("50,000", large_hold)):
            name = f"{title}: longest hold, {size}"
            figures.append(Figure(name, hold * 1000, "ms", at_most=LONGEST_HOLD_MS))
        for name, (value, unit) in large.items():
            bound = MOST_MEMORY_GROWTH if name == "memory" else MOST_TIME_GROWTH
            figures += [
                Figure(f"{title}: {name}, 5,000", small[name][0], unit),
                Figure(f"{title}: {name}, 50,000", value, unit),
                Figure(f"{title}: {name}, growth", value / small[name][0], "times", at_most=bound),
            ]
    return figures
