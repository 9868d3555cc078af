"""The manager alone on one core, against in-memory API servers that answer at once.

The manager is the real one, from its client upwards, with the Job webhook's handler. Its cluster
and three scripted workers are stand-ins in the same thread, whose CPU time is measured apart. There
is no HTTP, TLS, `managedFields` or election, so this is a ceiling: `burst` has real API servers.
"""

import asyncio
import gc
import multiprocessing
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import uvloop

from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import name_of
from dispatcher.api.workloads import is_finished
from dispatcher.server.logs import configure_logs
from dispatcher.tasks import cancel
from kfleet.sandbox.waiting import together
from tests.bench.support.figures import Figure
from tests.bench.support.in_memory.fleet import Fleet

JOBS = 1000
SINGLE_JOBS = 200
TARGET = 50

_SUBMITTERS = 12
_PATIENCE = 120
_QUIET_SECONDS = 0.2


@dataclass(frozen=True)
class Result:
    """A job is counted when the manager's Job is Complete, and it was started once."""

    submitted: int
    counted: int
    leftovers: int
    writes: Counter
    cpu_seconds: float
    stand_in_seconds: float

    @property
    def rate(self):
        return self.counted / (self.cpu_seconds - self.stand_in_seconds)

    @property
    def rate_with_stand_ins(self):
        return self.counted / self.cpu_seconds

    @property
    def writes_per_job(self):
        return self.writes.total() / self.submitted


def run():
    # A process of its own has only the manager's heap, and logs as the manager does.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        burst, singly = pool.submit(_measure_both).result()
    return [*_figures(f"{JOBS} at once", burst), *_figures(f"{SINGLE_JOBS} one by one", singly)]


def _figures(load, result):
    return [
        Figure(f"{load}: complete, each having run once", result.counted, "", result.submitted),
        Figure("  Objects left unfinished, or on a worker", result.leftovers, at_most=0),
        Figure("  Per core, stand-ins' CPU time excluded", result.rate, "jobs/s", TARGET),
        Figure("  Per core, stand-ins' CPU time included", result.rate_with_stand_ins, "jobs/s"),
        Figure("  The manager's writes per job", result.writes_per_job),
    ]


def _measure_both():
    configure_logs("warning")
    # As a replica does once it has started.
    gc.collect()
    gc.freeze()
    return uvloop.run(measure(JOBS)), uvloop.run(measure(SINGLE_JOBS, one_by_one=True))


async def measure(count, *, one_by_one=False):
    """From the first submission until the clean-up is done and the writes have stopped."""
    async with Fleet(cpus=count).running() as fleet:
        writes_before, stand_ins = _writes(fleet), fleet.stand_ins
        cpu_before, stand_ins_before = time.process_time(), stand_ins.cpu_seconds
        work = asyncio.create_task(_work_through(fleet, count, one_by_one))
        ends = (work, stand_ins.crash)
        ended, _ = await asyncio.wait(ends, timeout=_PATIENCE, return_when="FIRST_COMPLETED")
        cpu_seconds = time.process_time() - cpu_before
        await cancel(work)
        for completion in ended:
            completion.result()
        runs = sum((worker.runs for worker in fleet.workers.values()), Counter())
        jobs = fleet.manager.all(JOB)
        return Result(
            count,
            sum(is_true(job, "Complete") and runs[name_of(job)] == 1 for job in jobs),
            _leftovers(fleet),
            _writes(fleet) - writes_before,
            cpu_seconds,
            stand_ins.cpu_seconds - stand_ins_before,
        )


async def _work_through(fleet, count, one_by_one):
    numbers, completions = iter(range(count)), []

    async def submit():
        for number in numbers:
            completions.append(await fleet.submit(f"job-{number}"))
            if one_by_one:
                await completions[-1]

    await together(*(submit() for _ in range(1 if one_by_one else _SUBMITTERS)))
    await asyncio.gather(*completions)
    before = None
    while before != (before := _writes(fleet)) or await fleet.stand_ins.ask(_leftovers, fleet):
        await asyncio.sleep(_QUIET_SECONDS)


def _writes(fleet):
    writes = Counter()
    for server in (fleet.manager, *fleet.workers.values()):
        side = "manager" if server is fleet.manager else "workers"
        writes.update({(side, *write): number for write, number in server.writes.items()})
    return writes


def _leftovers(fleet):
    unfinished = sum(not is_finished(workload) for workload in fleet.manager.all(WORKLOAD))
    workers = fleet.workers.values()
    return unfinished + sum(
        len(worker.objects[kind]) for worker in workers for kind in (JOB, WORKLOAD)
    )
