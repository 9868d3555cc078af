"""Placement by topology, with real Nodes, Pods and kube-scheduler."""

from functools import partial

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.objects import name_of, status_of
from dispatcher.api.workloads import has_quota, is_admitted
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.cluster import real_scheduler
from kfleet.sandbox.manifests import NODE_GROUP, RACK, build_racks
from kfleet.sandbox.queues import add_node_group
from tests.e2e.support import GPU, build, eventually, reference, resource_groups, together
from tests.e2e.support.topology import (
    ONE_RACK,
    QUOTA,
    hosts_of,
    live_pods,
    nodes_of,
    racked_queue,
    says,
    submit,
)


@pytest.fixture
async def scheduler(single):
    async with real_scheduler(single):
        yield


async def bound_as(jobs, name, hosts):
    await eventually(lambda: nodes_of(jobs, name), hosts.__eq__, what=f"{name} to be on {hosts}")


async def occupy(cluster, namespace, node, gpus):
    """A pod that no queue knows of."""
    container = {"name": "main", "image": "busybox", "resources": {"limits": {GPU: gpus}}}
    spec = {"nodeName": node, "containers": [{**container, "command": ["sleep", "9999"]}]}
    await cluster.client.create(kinds.POD, build(kinds.POD, f"on-{node}", namespace, spec=spec))


async def test_two_racks_of_four_gpus(single, scheduler, queues, jobs):
    at = await racked_queue(queues, single)
    first, second = ([f"{at}-{rack}-h{host}" for host in (1, 1, 2, 2)] for rack in ("r1", "r2"))

    await submit(jobs, "six", 6)
    await jobs.wait_workload("six", says("needs 6 GPUs in one rack; the best has 4"))

    await submit(jobs, "four", 4)
    assert hosts_of(await jobs.wait_workload("four", is_admitted)) == first
    await bound_as(jobs, "four", first)
    for pod, host in zip(await live_pods(jobs, "four"), first, strict=True):
        assert pod["spec"]["nodeSelector"] == {NODE_GROUP: jobs.namespace, keys.HOSTNAME: host}

    await submit(jobs, "spans", 6, {keys.PREFERRED_TOPOLOGY: RACK})
    await jobs.wait_workload("spans", says("needs 6 GPUs; all nodes together have 4"))
    await jobs.running("four", 4)
    jobs.finish("four")
    await bound_as(jobs, "spans", first + second[:2])
    assert not has_quota(await jobs.workload("six"))


@pytest.mark.full
async def test_a_failed_node_is_replaced_in_its_rack_or_the_job_requeued(
    single, scheduler, queues, jobs
):
    at = await racked_queue(queues, single, hosts=3)
    await submit(jobs, "train", 2, gpus=2, backoffLimit=5)
    await bound_as(jobs, "train", [f"{at}-r1-h1", f"{at}-r1-h2"])

    await single.client.delete(kinds.NODE, "", f"{at}-r1-h1")
    moved = [f"{at}-r1-h3", f"{at}-r1-h2"]
    await jobs.wait_workload("train", lambda workload: hosts_of(workload) == moved)
    lost, survivor = await live_pods(jobs, "train")
    # As Kubernetes' pod garbage collector would.
    await single.client.delete(kinds.POD, jobs.namespace, name_of(lost))
    await bound_as(jobs, "train", moved)
    assert name_of((await live_pods(jobs, "train"))[1]) == name_of(survivor)

    down = {"type": "Ready", "status": "Unknown", "lastTransitionTime": "2020-01-01T00:00:00Z"}
    patch = {"status": {"conditions": [down]}}
    await single.client.patch(kinds.NODE, "", f"{at}-r1-h3", patch, subresource="status")
    await bound_as(jobs, "train", [f"{at}-r2-h1", f"{at}-r2-h2"])
    evictions = status_of(await jobs.workload("train"))["schedulingStats"]["evictions"]
    assert [(each["reason"], each["count"]) for each in evictions] == [("NodeFailures", 1)]


async def test_a_job_preempts_for_a_rack_though_quota_is_free(single, queues, jobs):
    policy = {"preemption": {"withinClusterQueue": "LowerPriority"}}
    at = await racked_queue(queues, single, policy)
    urgent = build(kinds.WORKLOAD_PRIORITY_CLASS, jobs.namespace, value=100)
    await queues.apply(single, kinds.WORKLOAD_PRIORITY_CLASS, urgent)
    await submit(jobs, "low", 3)
    await jobs.running("low", 3)
    assert await nodes_of(jobs, "low") == [f"{at}-r1-h1", f"{at}-r1-h1", f"{at}-r1-h2"]
    await single.client.patch(kinds.NODE, "", f"{at}-r2-h1", {"spec": {"unschedulable": True}})

    await submit(jobs, "high", 4, labels={keys.PRIORITY_CLASS: jobs.namespace})

    started = await jobs.running("high", 4)
    assert max(run.end for run in jobs.runs("low")) <= min(run.start for run in started)
    await jobs.wait_workload("low", says("nodes left out: 1 cordoned"))
    template = (await jobs.get("low"))["spec"]["template"]
    assert "schedulingGates" not in template["spec"]
    assert keys.POD_WORKLOAD not in template["metadata"]["annotations"]


async def test_a_request_that_cannot_be_met_says_why(single, queues, jobs):
    await racked_queue(queues, single)
    for asks, cause in (
        (ONE_RACK | {keys.PREFERRED_TOPOLOGY: RACK}, "contradict each other"),
        ({"kueue.x-k8s.io/podset-slice-size": "2"}, "a slice needs both a level and a size"),
    ):
        with pytest.raises(ApiError, match=cause):
            await submit(jobs, "refused", 1, asks)

    await submit(jobs, "lost", 1, {keys.REQUIRED_TOPOLOGY: "example.com/row"})
    await jobs.wait_workload("lost", says("lacks the topology level example.com/row"))
    mended = {"spec": {"template": {"metadata": {"annotations": ONE_RACK}}}}
    await single.client.patch(kinds.JOB, jobs.namespace, "lost", mended)
    await jobs.running("lost")


async def test_kueues_sample_runs_unchanged(single, scheduler, queues, jobs):
    samples = reference("examples/tas")
    nodes = build_racks("tas-group", resources={"cpu": 5, "memory": "8Gi"})
    await together(*(queues.apply(single, kinds.NODE, node) for node in nodes))
    await single.kubectl("apply", "-f", samples / "sample-queues.yaml")
    try:
        job = await single.kubectl("create", "-f", samples / "sample-job-required.yaml", "-o=name")
        jobs.namespace, name = "default", job.strip().partition("/")[2]
        await jobs.wait_workload(name, is_admitted)
        await eventually(lambda: jobs.runs(name), lambda runs: len(runs) == 10)
        pods = await single.client.list(kinds.POD, "default", labels=f"job-name={name}")
        expected = ["tas-group-b1-r1-h1"] * 5 + ["tas-group-b1-r1-h2"] * 5
        assert sorted(pod["spec"]["nodeName"] for pod in pods) == expected
    finally:
        await single.delete_all(kinds.JOB, "default")
        await single.kubectl("delete", "--wait=false", "-f", samples / "sample-queues.yaml")


async def test_scattered_gpus_lose_the_race_to_a_whole_rack(fleet, queues, jobs):
    group, manager = jobs.namespace, fleet.manager
    scattered, whole = fleet.workers["on-prem"], fleet.workers["gpu"]
    await add_node_group(queues, scattered, group, build_racks(group, racks=3))
    await add_node_group(queues, whole, group, build_racks(group, racks=1))
    for rack in (1, 2, 3):
        await occupy(scattered, group, f"{group}-b1-r{rack}-h1", 1)
    # The manager has neither the Topology nor any Node of the flavor.
    spec = {"nodeLabels": {NODE_GROUP: group}, "topologyName": group}
    await queues.apply(
        manager, kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, group, spec=spec)
    )
    groups = {"resourceGroups": resource_groups(QUOTA, group)}
    await queues.dispatching({"on-prem": QUOTA, "gpu": QUOTA}, worker_spec=groups, **groups)

    await submit(jobs, "first", 4)

    await jobs.running("first", 4, cluster="gpu")
    hosts = [f"{group}-b1-r1-h{host}" for host in (1, 1, 2, 2)]
    assert await nodes_of(jobs.on(whole), "first") == hosts
    (placed,) = status_of(await jobs.wait_workload("first", is_admitted))["admission"][
        "podSetAssignments"
    ]
    assert (placed["delayedTopologyRequest"], "topologyAssignment" in placed) == ("Ready", False)

    await submit(jobs, "second", 4)
    waiting = await jobs.wait_workload(
        "second", lambda workload: "in one rack; the best has 3" in str(status_of(workload))
    )
    (unplaced,) = status_of(waiting)["admission"]["podSetAssignments"]
    assert unplaced["delayedTopologyRequest"] == "Pending"
    await scattered.client.delete(kinds.POD, group, f"on-{group}-b1-r2-h1")
    await jobs.running("second", 4, cluster="on-prem")
    for name in ("first", "second"):
        jobs.finish(name)
        await jobs.complete(name)


async def test_each_slice_of_ranks_stays_in_one_rack(single, queues, jobs):
    at = await racked_queue(queues, single)
    removals = "kueue_pod_scheduling_gate_removal_seconds_count"

    await submit(jobs, "train", 6, {keys.SLICE_TOPOLOGY: RACK, keys.SLICE_SIZE: "3"})

    await jobs.running("train", 6)
    hosts = [pod["spec"]["nodeSelector"][keys.HOSTNAME] for pod in await live_pods(jobs, "train")]
    racks = [host.rpartition("-")[0] for host in hosts]
    assert sorted([racks[:3], racks[3:]]) == [[f"{at}-r1"] * 3, [f"{at}-r2"] * 3]
    counted = partial(single.process.metric, removals, cluster_queue=queues.full_name())
    await eventually(counted, lambda number: number == 6)
