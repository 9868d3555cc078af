"""A sweep that is spread over both workers."""

import asyncio

from dispatcher.api import keys, kinds
from dispatcher.api.objects import annotations_of

TASKS = 4


async def test_a_sweep_fills_both_workers_and_runs_each_task_once(fleet, member):
    script = 'echo "task $JOB_COMPLETION_INDEX has a=$a"'
    # Only one task of this size fits on a worker at a time.
    cpu = max([await worker.cpu_quota() for worker in fleet.workers.values()]) // 2 + 10
    await member.submit("sweep", script, f"--each=a=1..{TASKS}", "--wait", cpu=f"{cpu}m")

    async def logs_on(worker):
        pods = await worker.client.list(kinds.POD, member.namespace, labels=keys.ARRAY_UID)
        pods.sort(key=lambda pod: annotations_of(pod)[keys.COMPLETION_INDEX])
        names = (pod["metadata"]["name"] for pod in pods)
        return [await worker.kubectl("logs", f"--namespace={member.namespace}", n) for n in names]

    logs = await asyncio.gather(*map(logs_on, fleet.workers.values()))
    assert all(logs), "a worker ran no task"
    said = sorted(log.strip() for own in logs for log in own)
    assert said == [f"task {index} has a={index + 1}" for index in range(TASKS)]
    assert len(await member.starts("sweep")) == TASKS
