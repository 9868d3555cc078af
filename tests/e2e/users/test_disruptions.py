"""A pod that its cluster takes away is not the job's failure, and `why` says how it ended."""

import asyncio

from dispatcher.api import keys
from dispatcher.api.kinds import POD
from dispatcher.kube.client import path_of
from tests.e2e.support import eventually, together
from tests.e2e.users.conftest import user_api_is_served

FOREVER = "--image=busybox", "--", "sleep", "999"


async def evict(cluster, run):
    """As `kubectl drain` does."""
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": run.pod}}
    path = path_of(POD, run.namespace, run.pod, "eviction")
    await cluster.client.request("POST", path, body=eviction)


async def started(cluster, jobs, name, pods=1):
    await jobs.on(cluster).wait(name, lambda job: job["status"].get("ready") == pods)
    return await jobs.running(name, pods)


async def runs_again(jobs, name, pods=1):
    await eventually(lambda: len(jobs.runs(name)) == 2 * pods, what=f"{name} to run again")
    await jobs.running(name, pods)


async def test_a_dispatched_job_survives_a_drain_and_why_knows_its_deleted_pods(
    fleet, researcher, queues, jobs
):
    await fleet.manager.process.restart({"kfleet": {"keepFinishedFor": "1h"}})
    await together(fleet.wait_until_active("cloud"), user_api_is_served(fleet.manager))
    worker, names = fleet.workers["cloud"], ("drained", "deleted", "collected")
    await queues.dispatching({"cloud": 3})
    for name in names:
        await researcher("submit", f"--name={name}", *FOREVER)
    [drained], [deleted], [collected] = await asyncio.gather(
        *(started(worker, jobs, n) for n in names)
    )

    await evict(worker, drained)
    await worker.client.delete(POD, deleted.namespace, deleted.pod)
    collected.finish(3)

    await runs_again(jobs, "drained")
    why = await researcher.until("why", "drained", shows="exited with code 143")
    assert f"Pod {drained.pod} was stopped by its cluster (EvictionByEvictionAPI)" in why
    jobs.finish("drained")
    assert "failed" not in (await jobs.complete("drained"))["status"]

    await together(jobs.failed("deleted"), jobs.failed("collected"))
    await worker.client.delete(POD, collected.namespace, collected.pod)
    why = await researcher.until("why", "deleted", shows="was deleted while it ran")
    assert "failed on worker cloud, with exit code 143" in why
    why = await researcher.until("why", "collected", shows="has since been deleted")
    assert "Container main exited with code 3" in why
    await researcher("wait", "collected", expect=3)


async def test_on_one_cluster_a_pod_or_the_whole_job_runs_again(
    single, administrator, queues, jobs
):
    await queues.local(single, 3)
    together_label = f"--pod-template-label={keys.ON_DISRUPTION}={keys.RESTART_JOB}"
    slow_to_stop = "--pod-template-annotation=sandbox.kfleet.io/stop-seconds=20"
    await administrator("submit", "--name=saves", slow_to_stop, *FOREVER)
    await administrator("submit", "--name=gang", "--parallelism=2", together_label, *FOREVER)
    [saves], gang = await asyncio.gather(
        started(single, jobs, "saves"), started(single, jobs, "gang", 2)
    )

    await together(evict(single, saves), evict(single, gang[1]))
    await eventually(
        lambda: single.client.get(POD, saves.namespace, saves.pod),
        lambda pod: not pod["metadata"].get("finalizers"),
    )
    saves.finish(0)

    await together(runs_again(jobs, "saves"), runs_again(jobs, "gang", 2))
    await administrator.until("why", "saves", shows="Container main exited with code 0")
    assert (await jobs.workload("gang"))["status"]["schedulingStats"]["evictions"] == [
        {"reason": "PodDisrupted", "underlyingCause": "EvictionByEvictionAPI", "count": 1}
    ]
    jobs.finish("gang")
    assert "failed" not in (await jobs.complete("gang"))["status"]
    await single.client.delete(POD, saves.namespace, (await jobs.running("saves"))[0].pod)
    jobs.finish("saves", 7)
    await administrator.until("why", "saves", shows="deleted while it ran. Container main exited")
    await administrator("wait", "saves", expect=7)
