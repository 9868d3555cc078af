"""Thirty minutes at two Jobs a second, with each Job deleted ten seconds after its end."""

import asyncio
import statistics
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import aiohttp

from dispatcher.tasks import cancel
from kfleet.sandbox.jobs import Jobs
from tests.bench.support import contestants
from tests.bench.support.figures import Figure
from tests.bench.support.load import wait_unless_stalled
from tests.bench.support.meters import completions

SECONDS = 1800
RATE = 2

_NAMESPACE = "soak"
_SAMPLES = 180
_UNITS = {"memory": "MiB", "tasks": "", "sockets": ""}
_LEVEL = {"memory": 1.05, "tasks": 1.1, "sockets": 1.25}
"""Idle connections close and new ones open, so their number swings the most."""


async def run():
    count, samples = SECONDS * RATE, defaultdict(list)
    async with contestants.kfleet() as arena:
        queue, jobs = await arena.open_queue(_NAMESPACE), Jobs(arena.fleet.manager, _NAMESPACE)
        async with completions([arena.fleet.manager], _NAMESPACE) as completed:
            sampling, start = asyncio.create_task(_sample(arena, samples)), time.monotonic()
            for number in range(count):
                await asyncio.sleep(start + number / RATE - time.monotonic())
                await jobs.submit(f"job-{number}", queue, seconds=5, ttlSecondsAfterFinished=10)
            assert not sampling.done(), sampling.exception()
            await cancel(sampling)
            await wait_unless_stalled(completed, count)
        counted = sum(map(jobs.ran_once, completed))
        exits = sum(len(process.unasked_exits) for process in arena.controllers.values())
    return [
        Figure("Jobs complete, each having run once", counted, at_least=count),
        Figure("Processes that ended unasked", exits, at_most=0),
        *(figure for key, values in samples.items() for figure in _figures(*key, values)),
    ]


def _figures(process, what, values):
    """Each figure is the median over a tenth of the run."""
    size, unit = len(values) // 10, _UNITS[what]
    first, middle, last = (statistics.median(values[n * size :][:size]) for n in (0, 4, 9))
    return [
        Figure(f"{process}: {what} in the first tenth", first, unit),
        Figure("  In the last", last, unit),
        Figure("  Growth over the second half", last / middle, "x", at_most=_LEVEL[what]),
    ]


async def _sample(arena, samples):
    while True:
        await asyncio.sleep(SECONDS / _SAMPLES)
        for label, name in (("The manager", "manager"), ("An agent", "cloud")):
            process = arena.controllers[name]
            # A process that is down has its own figure.
            with suppress(OSError, IndexError, aiohttp.ClientError):
                samples[label, "tasks"].append(await process.metric("kfleet_tasks"))
                samples[label, "memory"].append(process.memory_mib())
                samples[label, "sockets"].append(_sockets(process.pid))


def _sockets(pid):
    count = 0
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            count += descriptor.readlink().name.startswith("socket:")
    return count
