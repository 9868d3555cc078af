"""A burst of 300 instant Jobs through the manager, then straight to the workers (the floor)."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from kfleet.sandbox.fleet import KEEPING_NOTHING, WORKERS, temporary_fleet
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.programs import find_programs
from kfleet.sandbox.queues import Queues
from kfleet.sandbox.waiting import NeverHappenedError, eventually, together
from tests.bench.figures import Figure
from tests.bench.meters import completions, settled_writes

JOBS = 300

# Enough to grow the API servers' heaps, as the burst does for the floor that follows it.
_WARM_UP_JOBS = 100
_SUBMITTERS = 12
_STALLED_SECONDS = 60


@dataclass(frozen=True)
class Burst:
    """A job is counted when the cluster that it was given to shows it Complete, and it ran once."""

    submitted: int
    counted: int
    seconds: float
    writes: Counter
    cpu_seconds: float

    @property
    def rate(self):
        return self.counted / self.seconds

    @property
    def writes_per_job(self):
        return self.writes.total() / self.submitted


async def run():
    async with temporary_fleet(await find_programs(), KEEPING_NOTHING) as fleet:
        await fleet.start()
        await through_the_manager(fleet, "warm-up", _WARM_UP_JOBS)
        burst = await through_the_manager(fleet, "burst", JOBS)
        memory = fleet.manager.process.memory_mib(peak=True)
        # The floor is Kubernetes alone: no agent is to spend the cores on watching it.
        await together(*(cluster.process.stop() for cluster in fleet.members))
        floor = await straight_to_the_workers(fleet, "floor", JOBS)
    return [
        Figure("Jobs complete, each having run once", burst.counted, at_least=JOBS),
        Figure("The same on the floor", floor.counted, at_least=JOBS),
        Figure("Through the manager", burst.rate, "jobs/s"),
        Figure("The floor", floor.rate, "jobs/s"),
        Figure("Share of the floor", burst.rate / floor.rate if floor.rate else 0, at_least=0.10),
        Figure("API writes per job, all clusters", burst.writes_per_job, at_most=50),
        *_largest_shares(burst),
        Figure("API writes per job on the floor", floor.writes_per_job),
        Figure("Controller CPU per job, four processes", 1000 * burst.cpu_seconds / JOBS, "ms"),
        Figure("The manager's peak memory", memory, "MiB", at_most=150),
    ]


def _largest_shares(burst):
    shares = Counter()
    for (cluster, verb, resource, code), count in burst.writes.items():
        side = "workers" if cluster in WORKERS else "manager"
        refused = "" if code.startswith("2") else f", refused with {code}"
        shares[f"  {side}: {verb} {resource}{refused}"] += count / burst.submitted
    return [Figure(name, share) for name, share in shares.most_common() if share >= 0.25]


async def through_the_manager(fleet, namespace, count):
    await fleet.create_namespace(namespace)
    queue = await Queues(fleet, namespace).dispatching(dict.fromkeys(WORKERS, JOBS))
    return await measure(fleet, [fleet.manager], namespace, queue, count)


async def straight_to_the_workers(fleet, namespace, count):
    await fleet.create_namespace(namespace)
    return await measure(fleet, list(fleet.workers.values()), namespace, "", count)


async def measure(fleet, targets, namespace, queue, count):
    """Submits `count` instant Jobs to the targets in turn."""
    processes = [cluster.process for cluster in fleet.members if cluster.process.running]
    numbers = iter(range(count))

    async def submit():
        for number in numbers:
            await Jobs(targets[number % len(targets)], namespace).submit(f"job-{number}", queue)

    async with completions(targets, namespace) as completed:
        writes_before = await settled_writes(fleet.members)
        cpu_before = sum(process.cpu_seconds() for process in processes)
        start = time.monotonic()
        await together(*(submit() for _ in range(_SUBMITTERS)))
        await _wait_unless_stalled(completed, count)
    end = max(completed.values()) if len(completed) == count else time.monotonic()
    writes = await settled_writes(fleet.members) - writes_before
    cpu_seconds = sum(process.cpu_seconds() for process in processes) - cpu_before
    counted = sum(fleet.history.ran_once(namespace, name) for name in completed)
    return Burst(count, counted, end - start, writes, cpu_seconds)


async def _wait_unless_stalled(completed, count):
    with suppress(NeverHappenedError):
        while (before := len(completed)) < count:
            await eventually(completed.__len__, before.__lt__, timeout=_STALLED_SECONDS)
