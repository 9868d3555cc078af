"""sbatch of an array of 10,000 tasks, from the start of the command to its exit."""

import os
import statistics
import time

from dispatcher.api.kinds import JOB
from kfleet.sandbox.fleet import MANAGER, temporary_fleet
from kfleet.sandbox.programs import find_programs
from kfleet.sandbox.queues import Queues
from tests.bench.support.figures import Figure
from tests.e2e.support import run_kfleet

TASKS = 10_000


async def run():
    async with temporary_fleet(await find_programs()) as fleet:
        manager = await fleet.start_cluster(MANAGER, "manager")
        return await measure(manager, Queues(fleet, "default"), runs=5)


async def measure(manager, queues, *, runs):
    """The arrays wait in a queue with no quota, so that no pods compete for the cores."""
    await queues.local(manager, 0)
    namespace = queues.namespace
    options = ["--namespace", namespace, "--image", "ubuntu", f"--array=1-{TASKS}", "--wrap=true"]
    seconds, processor = [], []
    for _ in range(runs):
        start, used = time.monotonic(), _used_by_children()
        result = await run_kfleet("sbatch", "--kubeconfig", manager.kubeconfig, *options)
        seconds.append(time.monotonic() - start)
        processor.append(_used_by_children() - used)
        assert result.returncode == 0, result.stderr
    jobs = await manager.client.list(JOB, namespace)
    tasks = min(job["spec"]["completions"] for job in jobs)
    return [
        Figure("Jobs for each array", len(jobs) / runs, at_least=1, at_most=1),
        Figure("Tasks in each Job", tasks, at_least=TASKS),
        Figure("sbatch returns, median", statistics.median(seconds), "s", at_most=1.0),
        Figure("sbatch's CPU time, median", statistics.median(processor), "s"),
    ]


def _used_by_children():
    """Only those that have ended count, so the clusters do not."""
    times = os.times()
    return times.children_user + times.children_system
