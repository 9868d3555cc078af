"""The burst over links with a round trip of 150 ms to every worker, of 15 ms, and of none."""

import asyncio
import statistics
from collections import defaultdict
from itertools import product

from tests.bench.support import contestants
from tests.bench.support.figures import Figure, print_run
from tests.bench.support.load import burst

JOBS = 300
ROUND_TRIPS_MS = (0, 15, 150)

_WARM_UP_JOBS = 100
_UNTIL_PROBED = 8
"""Seconds until the manager has measured the new round trip. The burst waits two more."""


async def run(options):
    results = defaultdict(list)
    async with contestants.kfleet(through_links=True) as arena:
        await burst(arena, "warm-up", _WARM_UP_JOBS)
        for number, delay in product(range(options.runs), ROUND_TRIPS_MS):
            for worker in arena.fleet.workers.values():
                worker.link.slow(delay / 1000)
            await asyncio.sleep(_UNTIL_PROBED)
            results[delay].append(await burst(arena, f"run-{number}-at-{delay}", JOBS))
            print_run(f"{delay} ms", {("Jobs a second", ""): results[delay][-1].rate})
    undelayed = statistics.median(result.rate for result in results[0])
    return [
        figure
        for delay, runs in results.items()
        for figure in (
            Figure(
                f"{delay} ms: complete, each having run once",
                min(result.counted for result in runs),
                at_least=JOBS,
            ),
            Figure.of_runs("  Jobs a second", (result.rate for result in runs)),
            Figure.of_runs(
                "  Against no delay", (result.rate / undelayed for result in runs), at_least=0.8
            ),
            Figure.of_runs("  API writes per job", (result.writes_per_job for result in runs)),
        )
    ]
