"""A real scheduler and kubelet report that a worker cannot run a job, and the job leaves it."""

import json

import pytest

from dispatcher.api import keys
from kfleet.sandbox.manifests import build_job
from kfleet.sandbox.waiting import together

GPU_FIRST = {keys.PREFERRED_WORKERS: f"{keys.CLUSTER}=gpu", keys.SPILL_AFTER: "1h"}


async def submit(user, name, pod=None, container=None):
    queue = (await user.kubectl("get", "localqueues", "-o=name")).stdout.split()[0].split("/")[1]
    job = build_job(user.namespace, name, queue, requests="50m", annotations=GPU_FIRST)
    spec = job["spec"]["template"]["spec"]
    spec |= pod or {}
    spec["containers"][0] |= {"command": ["true"], **(container or {})}
    await user.kubectl("create", "--filename=-", stdin=json.dumps(job))


async def explained(user, name, *phrases):
    async def explanation():
        return " ".join((await user.why(name)).split())

    def is_complete(said):
        return all(phrase in said for phrase in phrases)

    await user.until(name, explanation, is_complete, what="the explanation")


@pytest.mark.full
async def test_pods_that_cannot_start_move_or_are_parked_with_the_cause(fleet, admin):
    await fleet.upgrade(fleet.manager, "--set", "config.kfleet.placement.startTimeout=6s")
    cloud = fleet.workers["cloud"]
    await cloud.kubectl("label", "nodes", "--all", "disk=fast")
    try:
        claim = {"name": "gpu", "resourceClaimTemplateName": "one-gpu"}
        await together(
            submit(admin, "picky", {"nodeSelector": {"disk": "fast"}}),
            submit(admin, "typo", container={"image": "busybox:no-such-tag"}),
            submit(admin, "claim", {"resourceClaims": [claim]}),
        )
        await admin.succeeded("picky")
    finally:
        await cloud.kubectl("label", "nodes", "--all", "disk-")
    assert await admin.starts("picky") == ["cloud"]
    await explained(admin, "picky", "on gpu", "PodsUnschedulable", "node affinity/selector")
    pull = "it cannot pull the image busybox:no-such-tag"
    await explained(admin, "typo", "is parked", f"gpu: {pull}", f"cloud: {pull}", "name and tag")
    await explained(admin, "claim", "ResourceClaimTemplate one-gpu does not exist")
    assert await admin.starts("typo") == await admin.starts("claim") == []
