"""Admission by room on workers: 20,000 waiting jobs, 100 full workers and 3,000 running jobs.

A new leader reads all of that and tries every waiting job. Then urgent jobs preempt, a worker
reconnects, and running jobs end one at a time. `support/large_fleet.py` says what is real. Times
are the thread's CPU time, with a process's collector settings.
"""

import asyncio
import statistics
from dataclasses import dataclass

from dispatcher.api.kinds import WORKLOAD
from tests.bench.engine import LONGEST_HOLD_MS, watched
from tests.bench.support.figures import Figure
from tests.bench.support.large_fleet import LargeFleet

BACKLOG, WORKERS = 20_000, 100
SIZES = (10, 400)
"""Each of the ten teams uses them all, which makes about 100 and 4,000 equivalence classes."""
_URGENT_JOBS, _URGENT_SIZE = 10, (16, 16384, 3600)


@dataclass(frozen=True)
class Result:
    """Times are in seconds."""

    running: int
    longest_hold: float
    taking_over: float
    per_preemptor: float
    urgent_started: int
    victims: int
    ends: list[float]
    started_after_ends: int


async def measure(backlog, workers, sizes, ends=40):
    fleet = LargeFleet(workers, sizes)

    async def cost_of_settling():
        await asyncio.sleep(0)
        before = fleet.busy
        await fleet.settle()
        return fleet.busy - before

    async with watched(lambda: 2 * len(fleet.cluster.view.store(WORKLOAD))) as holds:
        await fleet.fill()
        for index in range(backlog):
            fleet.submit()
            if not index % 50:
                await asyncio.sleep(0)
        taking_over = await cost_of_settling()
        running, preempted = len(fleet.running), fleet.preempted
        urgent = [fleet.submit(_URGENT_SIZE, priority=100) for _ in range(_URGENT_JOBS)]
        preempting = await cost_of_settling()
        started, victims = sum(key in fleet.running for key in urgent), fleet.preempted - preempted
        fleet.reconnect("worker-0")
        await fleet.settle()
        before, costs = set(fleet.running), []
        for _ in range(ends):
            fleet.end_a_job()
            costs.append(await cost_of_settling())
    successors = len(fleet.running.keys() - before)
    per_preemptor = preempting / _URGENT_JOBS
    return Result(
        running, holds.longest, taking_over, per_preemptor, started, victims, costs, successors
    )


async def run():
    figures = []
    for sizes in SIZES:
        result = await measure(BACKLOG, WORKERS, sizes)
        hold = result.longest_hold * 1000
        figures += [
            Figure(f"{sizes} sizes: longest hold", hold, "ms", at_most=LONGEST_HOLD_MS),
            Figure("  Running jobs", result.running),
            Figure("  A new leader reads and tries every job", result.taking_over, "s"),
            Figure("  An urgent job preempts and starts", result.per_preemptor * 1000, "ms"),
            Figure("  Urgent jobs that started", result.urgent_started, at_least=_URGENT_JOBS),
            Figure("  Their victims", result.victims),
            Figure.of_runs("  One job's end", [cost * 1000 for cost in result.ends], "ms"),
            Figure("  One job's end, mean", statistics.mean(result.ends) * 1000, "ms"),
            Figure("  Jobs that those ends let start", result.started_after_ends, at_least=1),
        ]
    return figures
