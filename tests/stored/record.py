"""Records what this release stores, for every later one to open: `python -m tests.stored.record`.

Run it once for a release, and never change an older release's file.
"""

import asyncio
import json
import time
from pathlib import Path

from dispatcher import __version__
from dispatcher.api import keys, kinds
from dispatcher.api.objects import status_of
from dispatcher.api.workloads import is_finished
from kfleet.sandbox.fleet import temporary_fleet
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.programs import find_programs
from kfleet.sandbox.queues import Queues
from tests.e2e.dispatch.steps import fill
from tests.e2e.support import eventually, together

NAMESPACE, WORKER = "team-a", "on-prem"
KINDS = (
    kinds.ADMISSION_CHECK,
    kinds.CLUSTER_QUEUE,
    kinds.JOB,
    kinds.LEASE,
    kinds.LOCAL_QUEUE,
    kinds.MULTIKUEUE_CLUSTER,
    kinds.MULTIKUEUE_CONFIG,
    kinds.NAMESPACE,
    kinds.RESOURCE_FLAVOR,
    kinds.WORKLOAD,
)
_SETTLED_SECONDS = 2


async def objects_of(cluster):
    found = {}
    for kind in KINDS:
        namespace = keys.SYSTEM_NAMESPACE if kind is kinds.LEASE else ""
        found[kind.name] = await cluster.client.list(kind, namespace)
        for obj in found[kind.name]:
            obj["metadata"].pop("managedFields", None)
    return found


async def submit_jobs(jobs):
    await jobs.submit("finished")
    await jobs.wait_workload("finished", is_finished)
    for name, policy in (("running", "requeue"), ("fenced", "fence")):
        await jobs.submit(name, seconds="forever", annotations={keys.ON_WORKER_LOSS: policy})
        await jobs.wait(name, lambda job: status_of(job).get("ready"))
    await jobs.submit("racing", requests=3)
    await jobs.wait_workload("racing", lambda found: status_of(found).get("nominatedClusterNames"))
    await jobs.submit("waiting")
    await jobs.wait_workload("waiting", status_of)


async def main():
    async with temporary_fleet(await find_programs()) as fleet:
        manager, worker = await asyncio.gather(
            fleet.start_cluster("manager", "manager"), fleet.start_cluster(WORKER, "agent")
        )
        await together(manager.create_namespace(NAMESPACE), worker.create_namespace(NAMESPACE))
        await fleet.register(WORKER, await worker.remote_kubeconfig())
        await Queues(fleet, NAMESPACE).dispatching({WORKER: 3}, manager=5)
        # A job races, instead of waiting on the manager, only beside a worker's own tenant.
        await fill(worker, NAMESPACE)
        await submit_jobs(Jobs(manager, NAMESPACE))

        async def unchanged():
            before = await manager.client.list(kinds.WORKLOAD)
            await asyncio.sleep(_SETTLED_SECONDS)
            return before == await manager.client.list(kinds.WORKLOAD)

        await eventually(unchanged)
        record = {"manager": await objects_of(manager), "worker": await objects_of(worker)}
        text = json.dumps({"time": time.time(), **record}, indent=1)
        Path(__file__).with_name(f"{__version__}.json").write_text(text + "\n")


if __name__ == "__main__":
    asyncio.run(main())
