"""20,000 waiting Jobs on a real API server, and a tenth of that."""

import asyncio
import statistics
import time

from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.queues import Queues
from tests.bench.support import contestants
from tests.bench.support.figures import Figure
from tests.bench.support.meters import api_writes
from tests.bench.support.waiting_jobs import backlog_of

JOBS = 20_000

_IDLE_SECONDS = 20
_SMALL_JOBS = 5


async def run():
    """The machine's speed drifts, so the tenth is measured before the whole and after it."""
    before, whole, after = [await _measure(count) for count in (JOBS // 10, JOBS, JOBS // 10)]
    growth = [
        Figure(
            f"Growth for ten times the Jobs: {name}",
            whole[name].value / statistics.mean((before[name].value, after[name].value)),
            "x",
            at_most=10,
        )
        for name in ("time", "work", "memory", "restart")
    ]
    return [*before.values(), *whole.values(), *after.values(), *growth]


async def _measure(count):
    async with backlog_of(contestants.kfleet) as backlog:
        at_start = backlog.controller.cpu_seconds()
        filling = await backlog.fill(count)
        work = backlog.controller.cpu_seconds() - at_start
        writes, cpu = await _while_idle(backlog)
        slowest = await _start_elsewhere(backlog.cluster)
        memory = backlog.controller.memory_mib(peak=True)
        restart = await backlog.restart()
        memory = max(memory, backlog.controller.memory_mib(peak=True))
    return {
        "time": Figure(f"{count}: until each has its Workload and a reason", filling, "s"),
        "work": Figure("  The manager's CPU for that", work, "s"),
        "memory": Figure("  Peak memory, restart included", memory, "MiB", at_most=600),
        "start": Figure("  A Job in another queue starts, slowest", slowest, "s", at_most=1),
        "writes": Figure(f"  Writes but Leases in {_IDLE_SECONDS} idle seconds", writes, at_most=0),
        "cpu": Figure("  The manager's CPU meanwhile", 100 * cpu, "% of a core", at_most=2),
        "restart": Figure("  From a restart to the next admission", restart, "s"),
    }


async def _while_idle(backlog):
    before, cpu = await api_writes([backlog.cluster]), backlog.controller.cpu_seconds()
    await asyncio.sleep(_IDLE_SECONDS)
    cpu = backlog.controller.cpu_seconds() - cpu
    writes = await api_writes([backlog.cluster]) - before
    counted = sum(count for (_, _, resource, _), count in writes.items() if resource != "leases")
    return counted, cpu / _IDLE_SECONDS


async def _start_elsewhere(cluster):
    await cluster.create_namespace("other")
    queue, jobs, delays = await Queues(None, "other").local(cluster), Jobs(cluster, "other"), []
    for number in range(_SMALL_JOBS):
        start = time.monotonic()
        await jobs.submit(f"small-{number}", queue, seconds="forever")
        (run,) = await jobs.running(f"small-{number}")
        delays.append(run.start - start)
    return max(delays)
