"""Submits instant Jobs, and measures what becomes of them."""

import asyncio
import statistics
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.waiting import NeverHappenedError, eventually, together
from tests.bench.support.meters import completions, cpu_by_program, settled_writes

_SUBMITTERS = 12
_STALLED_SECONDS = 60
_QUIET_SECONDS = 0.3


@dataclass(frozen=True)
class Burst:
    """A job is counted when the cluster that it was given to shows it Complete, and it ran once."""

    submitted: int
    counted: int
    seconds: float
    writes: Counter
    cpu_seconds: Counter
    """By program, clean-up included."""

    @property
    def rate(self):
        return self.counted / self.seconds

    @property
    def writes_per_job(self):
        return self.writes.total() / self.submitted

    def cpu_ms_per_job(self, *programs):
        return 1000 * sum(self.cpu_seconds[program] for program in programs) / self.submitted


@dataclass(frozen=True)
class Delays:
    to_start: list
    """From before the Job's create until a worker's kubelet starts its pod."""
    to_show_finish: list
    """From a watch of the worker showing the Job Complete until one of the manager does."""


async def submit_all(targets, namespace, queue, count, options_for=lambda _: {}):
    """Submits the Jobs to the targets in turn."""
    numbers = iter(range(count))

    async def submit():
        for number in numbers:
            jobs = Jobs(targets[number % len(targets)], namespace)
            await jobs.submit(f"job-{number}", queue, **options_for(number))

    await together(*(submit() for _ in range(_SUBMITTERS)))


async def burst(arena, namespace, count, queue=None):
    queue = queue or await arena.open_queue(namespace)
    async with completions(arena.entrances, namespace) as completed:
        writes_before = await settled_writes(arena.clusters)
        cpu_before, start = cpu_by_program(arena), time.monotonic()
        await submit_all(arena.entrances, namespace, queue, count)
        await wait_unless_stalled(completed, count)
    end = max(completed.values(), default=time.monotonic())
    writes = await settled_writes(arena.clusters) - writes_before
    counted = sum(arena.fleet.history.ran_once(namespace, name) for name in completed)
    return Burst(count, counted, end - start, writes, cpu_by_program(arena) - cpu_before)


async def one_at_a_time(arena, namespace, count):
    """Times single Jobs on an idle fleet, first to their start and later to their completion."""
    queue, fleet = await arena.open_queue(namespace), arena.fleet
    jobs, delays = Jobs(fleet.manager, namespace), Delays([], [])
    names = [f"job-{number}" for number in range(count)]
    for name in names:
        await asyncio.sleep(_QUIET_SECONDS)
        start = time.monotonic()
        await jobs.submit(name, queue, seconds="forever")
        (run,) = await jobs.running(name)
        delays.to_start.append(run.start - start)
    async with (
        completions(fleet.workers.values(), namespace) as there,
        completions([fleet.manager], namespace) as here,
    ):
        for name in names:
            await asyncio.sleep(_QUIET_SECONDS)
            jobs.finish(name)
        await eventually(lambda: len(here) == len(there) == count, what="every Job to complete")
    delays.to_show_finish.extend(here[name] - there[name] for name in names)
    return delays


async def wait_unless_stalled(seen, count):
    with suppress(NeverHappenedError):
        while (before := len(seen)) < count:
            await eventually(seen.__len__, before.__lt__, timeout=_STALLED_SECONDS)


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]
