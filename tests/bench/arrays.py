"""An array of 5,000 instant tasks on three workers, beside three plain Indexed Jobs."""

import time
from collections import Counter

from dispatcher.api import keys
from dispatcher.api.kinds import WORKLOAD
from kfleet.sandbox.fleet import WORKERS
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.queues import Queues
from kfleet.sandbox.waiting import eventually, together
from tests.bench.support import contestants
from tests.bench.support.figures import Figure, print_run
from tests.bench.support.meters import api_writes, completions, cpu_by_program

TASKS = 5000
PODS_PER_WORKER = 32

_NAMESPACE = "arrays"
_TIMEOUT = 900
_INDEXED = {"completionMode": "Indexed", "backoffLimitPerIndex": 0}


async def run():
    async with contestants.floor() as arena:
        await arena.create_namespace(_NAMESPACE)
        plain = TASKS / await _seconds(arena, _submit_to_each_worker, len(WORKERS))
        print_run("Plain Jobs", {("Tasks a second", ""): plain})
    # As by default, finished chunks stay on their workers. So do the plain Jobs.
    async with contestants.kfleet({"keepFinishedFor": "1h"}) as arena:
        manager = arena.fleet.manager
        await arena.create_namespace(_NAMESPACE)
        await Queues(arena.fleet, _NAMESPACE).dispatching(dict.fromkeys(WORKERS, PODS_PER_WORKER))
        writes, cpu = await api_writes([manager]), cpu_by_program(arena)
        spread = TASKS / await _seconds(arena, _submit_array, 1)
        writes, cpu = await api_writes([manager]) - writes, cpu_by_program(arena) - cpu
        workloads = await manager.client.list(WORKLOAD, _NAMESPACE)
        starts = Counter(run.index for run in arena.fleet.history.runs(_NAMESPACE))
    own_writes = sum(count for (_, _, resource, _), count in writes.items() if resource != "leases")
    return [
        Figure("Tasks that ran exactly once", list(starts.values()).count(1), at_least=TASKS),
        Figure("Tasks a second, as three plain Jobs", plain),
        Figure("Tasks a second, as one spread array", spread),
        Figure("  Against the plain Jobs", spread / plain, at_least=0.8),
        Figure("Chunks", len(workloads)),
        Figure("Writes to the manager's cluster, for each task", own_writes / TASKS, at_most=0.5),
        Figure("The manager's CPU for each task", 1000 * cpu["manager"] / TASKS, "ms"),
    ]


async def _seconds(arena, submit, jobs):
    async with completions(arena.entrances, _NAMESPACE) as completed:
        start = time.monotonic()
        await submit(arena.fleet)
        await eventually(lambda: len(completed) == jobs, timeout=_TIMEOUT, what="the tasks to end")
    return max(completed.values()) - start


async def _submit_to_each_worker(fleet):
    shares = (len(range(number, TASKS, len(WORKERS))) for number in range(len(WORKERS)))
    await together(
        *(
            Jobs(worker, _NAMESPACE).submit(
                name, "", pods=tasks, parallelism=PODS_PER_WORKER, **_INDEXED
            )
            for (name, worker), tasks in zip(fleet.workers.items(), shares, strict=True)
        )
    )


async def _submit_array(fleet):
    jobs = Jobs(fleet.manager, _NAMESPACE)
    await jobs.submit("array", pods=TASKS, annotations={keys.SPREAD: "true"}, **_INDEXED)
