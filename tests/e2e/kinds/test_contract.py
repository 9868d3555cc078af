"""What must hold for every kind of job, on its published CRD and with a fake operator."""

from functools import partial

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import CONFIG_MAP, JOB, POD, RAY_CLUSTER, RESOURCE_FLAVOR, WORKLOAD
from dispatcher.api.objects import controller_of, name_of
from dispatcher.api.workloads import FINISHED, has_quota, is_admitted, is_finished
from dispatcher.integrations.registry import BUILT_IN_KINDS
from kfleet.sandbox.manifests import resource_groups
from tests.e2e.dispatch.steps import (
    cluster_of,
    edit_workload,
    endings_of,
    nothing_left,
    preempt_on,
)
from tests.e2e.kinds.conftest import MADE_UP
from tests.e2e.support import build, eventually
from tests.e2e.support.samples import finish_pods
from tests.e2e.users.conftest import user_api_is_served
from tests.training import editing_templates

FRAMEWORKS = [*(each.framework for each in BUILT_IN_KINDS if each.kind.add_on), MADE_UP]
PREEMPTING = {"preemption": {"withinClusterQueue": "LowerPriority"}}


def each_kind(*by_default, without=()):
    return pytest.mark.parametrize(
        "framework",
        [
            pytest.param(name, id=short, marks=() if short in by_default else pytest.mark.full)
            for name in FRAMEWORKS
            if (short := name.partition("/")[2]) not in without
        ],
    )


@each_kind("mpijob")
async def test_a_job_is_dispatched_evicted_moved_and_finished(
    fleet, queues, jobs, namespace, job, administrator
):
    on_prem, cloud, job_kind = fleet.workers["on-prem"], fleet.workers["cloud"], job.job_kind
    await queues.dispatching({"on-prem": 3, "cloud": 0}, worker_spec=PREEMPTING)
    settings = build(CONFIG_MAP, "settings", namespace, data={"lr": "0.1"})
    await fleet.manager.client.create(CONFIG_MAP, settings)
    built = job.build(stop_seconds=0.5)
    with editing_templates(built) as templates:
        for template in templates:
            template["spec"]["containers"][0]["envFrom"] = [{"configMapRef": {"name": "settings"}}]

    created = await job.submit(built)

    assert job_kind.is_suspended(created)
    assert job_kind.managed_by(created) == keys.DISPATCH_CONTROLLER
    first = await job.runs(3, "on-prem")
    await job.shows(lambda it: job_kind.pods_ready(it) and cluster_of(it) == "on-prem", "its pods")
    for cluster in (fleet.manager, on_prem):
        [workload] = await cluster.client.list(WORKLOAD, namespace)
        assert controller_of(workload)["kind"] == job_kind.kind.name
    assert not await fleet.manager.client.list(JOB, namespace)
    assert not await fleet.manager.client.list(POD, namespace)
    [sent] = await on_prem.client.list(CONFIG_MAP, namespace, labels=keys.WORKLOAD_UID)
    for pod in await on_prem.client.list(POD, namespace):
        assert pod["spec"]["containers"][0]["envFrom"] == [
            {"configMapRef": {"name": name_of(sent)}}
        ]
    await administrator.until("list", shows="Running")
    await administrator.until("why", f"{job_kind.kind.name}/a", shows="on-prem")
    await user_api_is_served(fleet.manager)
    for run in first:
        run.say("step 1")
    await administrator.until("logs", "a", shows="step 1")

    await preempt_on(on_prem, namespace, cpu=3)
    urgent = partial(on_prem.client.get, WORKLOAD, namespace, "urgent")
    await eventually(urgent, is_admitted, what="the preemptor to be admitted")
    assert {run.outcome for run in first} == {"stopped"}
    await job.shows(lambda it: not job_kind.has_pods(it) and not cluster_of(it), "nothing running")

    await queues.set_quota(cloud, 3)
    second = await job.runs(3, "cloud")
    assert max(run.end for run in first) <= min(run.start for run in second)
    await job.shows(job_kind.pods_ready, "running again")
    assert endings_of(await jobs.wait_workload("a"))[0] == ("on-prem", "EvictedOnWorker")
    if job_kind.kind is RAY_CLUSTER:
        await job.delete()
    else:
        finish_pods(cloud, namespace)
        ended = await job.shows(job_kind.outcome, "the result")
        assert job_kind.outcome(ended).succeeded and not job_kind.has_pods(ended)
        assert cluster_of(ended) == "cloud"
        await jobs.wait_workload("a", is_finished)
    await nothing_left(fleet, namespace)
    assert len(fleet.history.runs(namespace)) == 6


@each_kind(without=["raycluster"])
async def test_a_job_that_fails_is_not_run_again(fleet, queues, jobs, namespace, job):
    await queues.dispatching({"on-prem": 3, "cloud": 3})
    await job.submit()
    runs = await job.runs()
    await job.shows(job.job_kind.pods_ready, "its pods")

    for run in runs:
        run.finish(1)

    ended = await job.shows(job.job_kind.outcome, "the result")
    assert not job.job_kind.outcome(ended).succeeded
    workload = await jobs.wait_workload("a", is_finished)
    assert find_condition(workload, FINISHED)["reason"] == "Failed"
    await nothing_left(fleet, namespace)
    assert len({run.cluster for run in fleet.history.runs(namespace)}) == 1


@each_kind()
async def test_a_deleted_job_holds_its_quota_until_its_pods_are_gone(queues, jobs, job):
    await queues.dispatching({"on-prem": 3})
    await job.submit(stop_seconds=0.7)
    first = await job.runs(3, "on-prem")
    await jobs.submit("b", seconds="forever")

    await job.delete()

    [second] = await jobs.running("b")
    assert max(run.end for run in first) <= second.start


@each_kind()
async def test_on_one_cluster_a_job_gets_its_flavor_and_holds_quota_until_it_has_stopped(
    fleet, queues, jobs, namespace, job
):
    job.cluster = cluster = fleet.workers["on-prem"]
    jobs, job_kind = jobs.on(cluster), job.job_kind
    flavor = build(RESOURCE_FLAVOR, namespace, spec={"nodeLabels": {"pool": "spot"}})
    await queues.apply(cluster, RESOURCE_FLAVOR, flavor)
    await queues.local(cluster, resourceGroups=resource_groups(3, namespace))
    await job.submit(stop_seconds=0.7)
    first = await job.runs()
    pods = await cluster.client.list(POD, namespace)
    assert [pod["spec"]["nodeSelector"] for pod in pods] == [{"pool": "spot"}] * 3

    await edit_workload(jobs, "a", {"spec": {"active": False}})
    await jobs.wait_workload("a", lambda workload: not has_quota(workload))
    assert {run.outcome for run in first} == {"stopped"}
    stopped = await job.shows(job_kind.is_suspended, "the stop")
    templates = job_kind.pod_templates(stopped).values()
    assert not any("nodeSelector" in template["spec"] for template in templates)

    await edit_workload(jobs, "a", {"spec": {"active": True}})
    second = await job.runs()
    assert len(await jobs.workloads()) == 1
    await jobs.submit("b", seconds="forever")
    await job.delete()
    [later] = await jobs.running("b")
    assert max(run.end for run in second) <= later.start
