"""The burst over links with a round trip of 150 ms to every worker, of 15 ms, and of none."""

import asyncio

from tests.bench import contestants
from tests.bench.figures import Figure
from tests.bench.load import burst

JOBS = 300
ROUND_TRIPS_MS = (0, 15, 150)

_WARM_UP_JOBS = 100
_UNTIL_PROBED = 10
"""Seconds until the manager has measured the new round trip."""


async def run():
    results = {}
    async with contestants.kfleet(through_links=True) as arena:
        await burst(arena, "warm-up", _WARM_UP_JOBS)
        for delay in ROUND_TRIPS_MS:
            for worker in arena.fleet.workers.values():
                worker.link.slow(delay / 1000)
            await asyncio.sleep(_UNTIL_PROBED)
            results[delay] = await burst(arena, f"at-{delay}", JOBS)
    return [
        figure
        for delay, result in results.items()
        for figure in (
            Figure(f"{delay} ms: complete, each having run once", result.counted, at_least=JOBS),
            Figure("  Jobs a second", result.rate),
            Figure("  Against no delay", result.rate / results[0].rate, at_least=0.8),
            Figure("  API writes per job", result.writes_per_job),
        )
    ]
