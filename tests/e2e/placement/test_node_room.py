"""Before the manager preempts, the worker's agent tells whether the job's pod would fit a node."""

from dispatcher.api import keys, kinds
from dispatcher.api.objects import annotations_of
from dispatcher.api.workloads import is_evicted
from kfleet.sandbox.cluster import real_scheduler
from kfleet.sandbox.manifests import NODE_GROUP, build_job, build_racks
from kfleet.sandbox.queues import DEFAULT_QUEUE
from tests.e2e.placement.steps import priority
from tests.e2e.support import consistently, eventually, together


async def submit(jobs, name, cpus, selector, labels=None):
    options = {"requests": cpus, "seconds": "forever", "labels": labels}
    job = build_job(jobs.namespace, name, DEFAULT_QUEUE, **options)
    job["spec"]["template"]["spec"]["nodeSelector"] = selector
    await jobs.cluster.client.create(kinds.JOB, job)


async def test_the_victims_clear_one_node_and_there_are_none_if_no_node_would_do(
    fleet, queues, jobs
):
    worker, group = fleet.workers["on-prem"], {NODE_GROUP: jobs.namespace}
    nodes = build_racks(jobs.namespace, racks=1, resources={"cpu": 2})
    await together(*(queues.apply(worker, kinds.NODE, node) for node in nodes))
    await queues.dispatching({"on-prem": 4}, preemption={"withinClusterQueue": "LowerPriority"})
    # By quota alone the victims would be the two of the lowest priority, one from each node.
    low, middle, high = [await priority(queues, value) for value in (1, 2, 9)]
    hosts = {"a": 0, "b": 1, "c": 0, "d": 1}

    def survivors():
        return {name for name in hosts if fleet.history.running(jobs.namespace, name)}

    async def has_answered():
        leases = await worker.client.list(kinds.LEASE, keys.SYSTEM_NAMESPACE)
        return any('"cpu":3000' in annotations_of(one).get(keys.NODE_ANSWERS, "") for one in leases)

    async with real_scheduler(worker):
        for name, host in hosts.items():
            on_host = {keys.HOSTNAME: nodes[host]["metadata"]["name"]}
            await submit(jobs, name, 1, on_host, low if name in "ab" else middle)
        await together(*map(jobs.running, hosts))

        await submit(jobs, "too-large", 3, group, high)
        await eventually(has_answered, what="the agent's answer")
        await consistently(jobs.workloads, lambda found: not any(map(is_evicted, found)))
        await jobs.delete("too-large")

        await submit(jobs, "large", 2, group, high)
        await jobs.running("large")
        assert survivors() in ({"a", "c"}, {"b", "d"})
