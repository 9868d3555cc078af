"""The provisioning check, on the published ProvisioningRequest CRD with the fake autoscaler."""

from functools import partial

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import Condition, find_condition, set_condition
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    MULTIKUEUE_CLUSTER,
    NODE,
    POD,
    POD_TEMPLATE,
    PROVISIONING_REQUEST,
    PROVISIONING_REQUEST_CONFIG,
    WORKLOAD,
)
from dispatcher.api.objects import annotations_of, key_of, labels_of, name_of
from dispatcher.api.workloads import has_quota, is_active, is_admitted
from kfleet.sandbox.autoscaler import POOL
from kfleet.sandbox.manifests import GPU, RACK, build_job, resource_groups
from kfleet.sandbox.queues import add_node_group
from kfleet.sandbox.waiting import together
from tests.e2e.dispatch.steps import cluster_of, edit_workload, says
from tests.e2e.placement.steps import annotate, configure
from tests.e2e.support import build, eventually
from tests.e2e.support.operators import install_crds
from tests.e2e.support.samples import NAMESPACE, applied, pods_running, submit_sample

CONFIG = PROVISIONING_REQUEST_CONFIG


@pytest.fixture(scope="module")
async def growing(fleet):
    """The two workers that have an autoscaler."""
    workers = [fleet.workers["on-prem"], fleet.workers["cloud"]]
    await together(*(install_crds(worker, PROVISIONING_REQUEST) for worker in workers))
    return workers


async def add_check(queues, cluster, **config):
    """Returns what puts it in a ClusterQueue's spec."""
    name = queues.full_name("nodes")
    config = {"provisioningClassName": "best-effort-atomic-scale-up.autoscaling.x-k8s.io", **config}
    await queues.apply(cluster, CONFIG, build(CONFIG, name, spec=config))
    parameters = {"apiGroup": CONFIG.group, "kind": CONFIG.name, "name": name}
    spec = {"controllerName": keys.PROVISIONING_CONTROLLER, "parameters": parameters}
    await queues.apply(cluster, ADMISSION_CHECK, build(ADMISSION_CHECK, name, spec=spec))
    return {"admissionChecksStrategy": {"admissionChecks": [{"name": name}]}}


async def race_on(queues, workers, **config):
    specs = [await add_check(queues, worker, **config) for worker in workers]
    await queues.dispatching({worker.name: 4 for worker in workers}, worker_spec=specs[0])


def asked(cluster, namespace):
    return [each for each in cluster.autoscaler.seen if key_of(each)[0] == namespace]


async def cleaned_up(cluster, namespace):
    async def left():
        made = [
            await cluster.client.list(k, namespace) for k in (PROVISIONING_REQUEST, POD_TEMPLATE)
        ]
        return [*made[0], *made[1], *await cluster.client.list(NODE, labels=POOL)]

    await eventually(left, lambda found: not found, what=f"{cluster.name} to withdraw its request")


async def test_the_provisioning_sample_runs_unchanged(fleet, growing):
    cluster = growing[0]
    async with applied(cluster, "provisioning/provisioning-setup.yaml") as succeed:
        await submit_sample(cluster, "provisioning/sample-job.yaml")

        runs = await pods_running(cluster, NAMESPACE, 3)

        [request] = await cluster.client.list(PROVISIONING_REQUEST, NAMESPACE)
        assert request["spec"]["parameters"] == {"maxRunDurationSeconds": "600"}
        assert {run.annotations[keys.CONSUMES_REQUEST] for run in runs} == {name_of(request)}
        nodes = await cluster.client.list(NODE, labels=POOL)
        assert [node["status"]["allocatable"][GPU] for node in nodes] == ["1"] * 3
        await succeed(1)
        await cleaned_up(cluster, NAMESPACE)


async def test_failures_are_retried_to_the_limit_and_revoked_capacity_stops_the_job(
    fleet, growing, queues, jobs, namespace
):
    cluster = growing[0]
    jobs = jobs.on(cluster)
    cluster.autoscaler.behave(max_nodes=1)
    strategy = {"backoffLimitCount": 1, "backoffBaseSeconds": 1}
    await queues.local(cluster, 4, **await add_check(queues, cluster, retryStrategy=strategy))
    await jobs.submit("a", pods=2, seconds="forever")

    given_up = await jobs.wait_workload("a", lambda w: not (is_active(w) or has_quota(w)))

    assert "limit of 1; no retry is left of 1" in find_condition(given_up, "Evicted")["message"]
    assert [name_of(each)[-1] for each in asked(cluster, namespace)] == ["1", "2"]
    assert not jobs.runs("a")

    cluster.autoscaler.behave()
    await edit_workload(jobs, "a", {"spec": {"active": True}})
    await jobs.running("a", 2)
    [request] = await cluster.client.list(PROVISIONING_REQUEST, namespace)
    set_condition(request, Condition("CapacityRevoked", True, "Revoked", "time is up"), 0)
    patch = {"status": request["status"]}
    await cluster.client.patch(PROVISIONING_REQUEST, *key_of(request), patch, subresource="status")

    await jobs.stopped("a")
    revoked = await jobs.wait_workload("a", lambda w: not (is_active(w) or has_quota(w)))
    assert "time is up" in find_condition(revoked, "Evicted")["message"]
    await cleaned_up(cluster, namespace)


async def test_pods_are_placed_by_topology_on_nodes_that_did_not_exist(
    fleet, growing, queues, jobs, namespace
):
    cluster = growing[0]
    jobs = jobs.on(cluster)
    await add_node_group(queues, cluster, namespace, [])
    updates = {"nodeSelector": [{"key": POOL, "valueFromProvisioningClassDetail": "pool"}]}
    check = await add_check(queues, cluster, podSetUpdates=updates)
    await queues.local(cluster, resourceGroups=resource_groups(2, namespace), **check)
    template = build_job(namespace, "a", seconds="forever")["spec"]["template"]
    annotations_of(template)[keys.REQUIRED_TOPOLOGY] = RACK
    await jobs.submit("a", pods=2, template=template)

    await jobs.running("a", 2)

    nodes = await cluster.client.list(NODE, labels=POOL)
    pods = await cluster.client.list(POD, namespace)
    assert {(pod["spec"]["nodeName"], pod["spec"]["nodeSelector"][POOL]) for pod in pods} == {
        (name_of(node), labels_of(node)[POOL]) for node in nodes
    }
    await jobs.delete("a")
    await cleaned_up(cluster, namespace)


async def test_a_worker_that_is_still_provisioning_has_not_won_and_withdraws_when_it_loses(
    fleet, growing, queues, jobs, namespace
):
    slow, quick = growing
    for worker in growing:
        worker.autoscaler.behave(paused=True)
    await race_on(queues, growing)
    parameter = {f"{keys.PROVISIONING_PARAMETER}ValidUntilSeconds": "60"}
    await jobs.submit("a", pods=2, seconds="forever", annotations=parameter)

    waits = [f"{worker.name}: has quota, and waits for admission check" for worker in growing]
    waiting = await says(jobs, "a", *waits, "waiting for 2 nodes")
    assert not (is_admitted(waiting) or jobs.runs("a"))
    assert asked(slow, namespace)[0]["spec"]["parameters"] == {"ValidUntilSeconds": "60"}

    quick.autoscaler.behave()

    runs = await jobs.running("a", 2, cluster=quick.name)
    assert {run.annotations[keys.CONSUMES_REQUEST] for run in runs} == {
        name_of(each) for each in asked(quick, namespace)
    }
    await cleaned_up(slow, namespace)
    jobs.finish("a")
    assert cluster_of(await jobs.complete("a")) == quick.name
    await cleaned_up(quick, namespace)


async def test_a_worker_whose_autoscaler_gives_up_tells_the_manager_why(
    fleet, growing, queues, jobs
):
    growing[0].autoscaler.behave(max_nodes=0)
    await race_on(queues, growing[:1], retryStrategy={"backoffLimitCount": 0})
    await jobs.submit("a")

    await says(jobs, "a", "would pass the limit of 0")

    growing[0].autoscaler.behave()
    await jobs.complete("a")


async def test_a_check_is_inactive_where_there_is_no_autoscaler(fleet, queues):
    cluster = fleet.workers["gpu"]
    await add_check(queues, cluster)
    await eventually(
        partial(cluster.client.get, ADMISSION_CHECK, "", queues.full_name("nodes")),
        lambda check: find_condition(check, "Active")["reason"] == "NotServed",
    )


async def test_under_cheapest_first_a_dearer_worker_asks_for_no_nodes_until_its_turn(
    fleet, growing, queues, jobs, namespace
):
    dear, cheap = growing
    cheap.autoscaler.behave(paused=True)
    price = partial(annotate, fleet.manager, MULTIKUEUE_CLUSTER)
    try:
        await price(cheap.name, {keys.PRICES: "cpu=1"})
        await price(dear.name, {keys.PRICES: "cpu=5"})
        await race_on(queues, growing)
        await configure(queues, {keys.STRATEGY: "cheapest-first", keys.STRATEGY_WAIT: "1h"})
        await jobs.submit("a", seconds="forever")

        await says(jobs, "a", "waiting for 1 nodes", f"{dear.name}: costs more")
        assert not await dear.client.list(WORKLOAD, namespace)
        assert not asked(dear, namespace)

        await configure(queues, {keys.STRATEGY_WAIT: "1s"})

        await jobs.running("a", cluster=dear.name)
        assert len(asked(dear, namespace)) == 1
        await cleaned_up(cheap, namespace)
    finally:
        await together(*(price(worker.name, {keys.PRICES: None}) for worker in growing))
