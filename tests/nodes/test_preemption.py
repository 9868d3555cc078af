"""The agent describes a real node to a confined manager, which preempts only if that will help."""

import json

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.formats.quantity import parse_amount
from dispatcher.api.objects import annotations_of
from kfleet.sandbox.manifests import build_job
from tests.e2e.support import consistently
from tests.nodes.harness.user import UNTIL_FINISHED

ON_GPU = {keys.REQUIRED_WORKERS: f"{keys.CLUSTER}=gpu"}


async def submit(user, name, millicpus, **pod):
    requests = {"cpu": f"{int(millicpus)}m", "memory": "16Mi"}
    job = build_job(user.namespace, name, requests=requests, annotations=ON_GPU)
    spec = job["spec"]["template"]["spec"]
    spec |= pod
    spec["containers"][0]["command"] = ["sh", "-c", UNTIL_FINISHED]
    await user.kubectl("create", "--filename=-", stdin=json.dumps(job))


async def cpu_quota(worker):
    [queue] = await worker.client.list(kinds.CLUSTER_QUEUE)
    resources = queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"]
    return next(parse_amount("cpu", r["nominalQuota"]) for r in resources if r["name"] == "cpu")


@pytest.mark.full
async def test_quota_is_reclaimed_only_once_a_node_would_take_the_pod(fleet, member, neighbour):
    gpu = fleet.workers["gpu"]
    quota = await cpu_quota(gpu)
    # A team's share is 40% of two workers, so a team that fills one of them borrows.
    await submit(neighbour, "borrower", 0.98 * quota)
    await neighbour.running("borrower")

    async def answers():
        leases = await gpu.client.list(kinds.LEASE, keys.SYSTEM_NAMESPACE)
        return [lease for lease in leases if keys.NODE_ANSWERS in annotations_of(lease)]

    await submit(member, "picky", 0.3 * quota, nodeSelector={"disk": "fast"})
    await member.until("picky", answers, what="the agent's answer about the nodes")
    await consistently(lambda: neighbour.running_pods("borrower"), bool, seconds=3)

    await gpu.kubectl("label", "nodes", "--all", "disk=fast")
    try:
        await member.running("picky")
    finally:
        await gpu.kubectl("label", "nodes", "--all", "disk-")
    assert not await neighbour.running_pods("borrower")
