"""Set-up on demand, and quota stated once."""

import pytest
import yaml

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import (
    CLUSTER_QUEUE,
    CRD,
    LOCAL_QUEUE,
    MULTIKUEUE_CLUSTER,
    MULTIKUEUE_CONFIG,
    NAMESPACE,
    Kind,
)
from dispatcher.api.objects import annotations_of, labels_of
from dispatcher.multicluster.clusters.stated_quota import AUTOMATION
from tests.e2e.dispatch.steps import annotated, endings_of, says
from tests.e2e.support import build, eventually, reference


async def test_a_new_namespace_runs_its_first_job_with_nothing_done_on_the_worker(
    fleet, queues, jobs, namespace
):
    manager, cloud, gpu = fleet.manager, fleet.workers["cloud"], fleet.workers["gpu"]
    await queues.dispatching({"cloud": 4, "gpu": 4})
    theirs = await cloud.client.get(NAMESPACE, "", namespace)
    team = type(jobs)(manager, f"{namespace}-team")
    await manager.create_namespace(team.namespace)
    spec = {"clusterQueue": queues.full_name()}
    for where, name in ((team.namespace, "user-queue"), (namespace, "second")):
        await queues.apply(manager, LOCAL_QUEUE, build(LOCAL_QUEUE, name, where, spec=spec))

    async with annotated(manager, MULTIKUEUE_CLUSTER, "cloud", {keys.SET_UP_QUEUE: "mistyped"}):
        await team.submit("a")
        await says(team, "a", "no ClusterQueue mistyped")
    opted_in = {keys.SET_UP_QUEUE: queues.full_name()}
    async with annotated(manager, MULTIKUEUE_CLUSTER, "cloud", opted_in):
        await jobs.submit("b", "second")
        await team.complete("a")
        await jobs.complete("b")

    made = await cloud.client.get(LOCAL_QUEUE, team.namespace, "user-queue")
    assert made["spec"]["clusterQueue"] == queues.full_name()
    assert keys.ORIGIN in labels_of(await cloud.client.get(NAMESPACE, "", team.namespace))
    assert await cloud.client.get(NAMESPACE, "", namespace) == theirs
    assert await gpu.client.get(NAMESPACE, "", team.namespace) is None
    await team.delete("a")


async def quota_becomes(fleet, queues, cpu, remark=""):
    def holds(queue):
        [quota] = queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"]
        condition = find_condition(queue, AUTOMATION)
        return str(quota["nominalQuota"]) == cpu and condition and remark in condition["message"]

    return await eventually(
        lambda: fleet.manager.client.get(CLUSTER_QUEUE, "", queues.full_name()),
        holds,
        what=f"a quota of {cpu} CPUs",
    )


async def test_the_managers_quota_follows_the_workers(fleet, queues):
    manager, name = fleet.manager, queues.full_name()
    await queues.dispatching({"cloud": 6, "gpu": 4}, manager=1)

    await manager.client.patch(
        MULTIKUEUE_CONFIG, "", name, {"spec": {"quotaManagement": "Automated"}}
    )
    await quota_becomes(fleet, queues, "10", "cpu 10")
    stated = {keys.QUOTA_SHARE: "30", keys.QUOTA_FACTOR: "1.5"}
    async with annotated(manager, CLUSTER_QUEUE, name, stated):
        await quota_becomes(fleet, queues, "4500m", "30% of 1.5 times")
        await queues.set_quota(fleet.workers["cloud"], 16)
        await quota_becomes(fleet, queues, "9")
        await manager.client.patch(MULTIKUEUE_CONFIG, "", name, {"spec": {"clusters": ["gpu"]}})
        await quota_becomes(fleet, queues, "1800m")


@pytest.mark.parametrize("restart", [False, pytest.param(True, marks=pytest.mark.full)])
async def test_an_outage_shrinks_no_quota_and_evicts_nothing(fleet, queues, jobs, restart):
    await queues.dispatching({"cloud": 2, "gpu": 1}, manager=0)
    async with annotated(
        fleet.manager, CLUSTER_QUEUE, queues.full_name(), {keys.QUOTA_SHARE: "100"}
    ):
        await jobs.submit(
            "a", requests=2, seconds="forever", annotations={keys.ON_WORKER_LOSS: "wait"}
        )
        await jobs.running("a", cluster="cloud")

        fleet.link("cloud").cut()
        if restart:
            await fleet.manager.process.restart()
        await queues.set_quota(fleet.workers["gpu"], 5)

        await quota_becomes(fleet, queues, "7", "Counted as last seen: cloud")
        assert endings_of(await jobs.workload("a")) == [("cloud", None)]
        await jobs.running("a", cluster="cloud")


async def test_kueues_own_crd_keeps_all_that_stated_quota_writes(fleet, queues):
    """That CRD is installed under another group, as the cluster has ours."""
    client, name = fleet.manager.client, queues.full_name()
    text = reference("crds/kueue/kueue.x-k8s.io_clusterqueues.yaml").read_text()
    crd = yaml.load(text, yaml.CSafeLoader)
    theirs = Kind("upstream.example.com", "v1beta2", "ClusterQueue", "clusterqueues", False)
    crd["metadata"] = {"name": f"{theirs.plural}.{theirs.group}"}
    crd["spec"] |= {"group": theirs.group, "conversion": {"strategy": "None"}}
    crd["spec"]["names"].pop("shortNames", None)
    await queues.apply(fleet.manager, CRD, crd)
    await queues.dispatching({"cloud": 6}, manager=0)
    async with annotated(fleet.manager, CLUSTER_QUEUE, name, {keys.QUOTA_SHARE: "25"}):
        ours = await quota_becomes(fleet, queues, "1500m")
    await eventually(
        lambda: client.get(CRD, "", crd["metadata"]["name"]),
        lambda stored: is_true(stored, "Established"),
    )

    body = build(theirs, name, spec=ours["spec"])
    body["metadata"]["annotations"] = annotations_of(ours)
    await client.create(theirs, body)
    status = {"conditions": [find_condition(ours, AUTOMATION)]}
    stored = await client.patch(theirs, "", name, {"status": status}, subresource="status")

    assert stored["spec"]["resourceGroups"] == ours["spec"]["resourceGroups"]
    assert keys.WORKER_QUOTAS in annotations_of(stored)
    assert stored["status"]["conditions"] == status["conditions"]
