"""A worker that grants only the role that Kueue documents, and may run no controller manager."""

import pytest

from dispatcher.api.kinds import CLUSTER_QUEUE, JOB, LOCAL_QUEUE, MULTIKUEUE_CLUSTER, WORKLOAD
from dispatcher.api.reports.fleet_view import read_view
from dispatcher.api.workloads import has_quota
from dispatcher.server.rbac.roles import Rule
from tests.e2e.dispatch.steps import edit_workload, nothing_left, says
from tests.e2e.support import build_job, eventually

READ = ("get", "list", "watch")
KUEUES_ROLE = [
    Rule(JOB, ("create", "delete", *READ)),
    Rule(JOB, ("get",), "status"),
    Rule(WORKLOAD, ("create", "delete", *READ, "update", "patch")),
    Rule(WORKLOAD, ("get", "patch", "update"), "status"),
    Rule(CLUSTER_QUEUE, READ),
    Rule(LOCAL_QUEUE, READ),
]


@pytest.fixture
async def worker(fleet, queues):
    cloud = fleet.workers["cloud"]

    async def connect(kubeconfig, *, narrow):
        await fleet.register("cloud", kubeconfig)
        await eventually(
            lambda: fleet.manager.client.get(MULTIKUEUE_CLUSTER, "", "cloud"),
            lambda found: (view := read_view(found)) and bool(view.missing_permissions) == narrow,
        )
        await fleet.wait_until_active("cloud")

    token = await cloud.create_token("as-for-kueue", KUEUES_ROLE)
    await connect(cloud.build_kubeconfig(token=token), narrow=True)
    await queues.dispatching({"cloud": 2})
    yield cloud
    await connect(await cloud.remote_kubeconfig(), narrow=False)


async def test_a_name_clash_waits_for_no_pods_as_it_had_none(fleet, worker, jobs, namespace):
    await worker.client.create(JOB, build_job(namespace, "a", suspend=True))
    job = build_job(namespace, "a", "user-queue")
    job["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 3600
    await fleet.manager.client.create(JOB, job)
    await says(jobs, "a", "cloud: backed off")
    await worker.client.delete(JOB, namespace, "a")
    await jobs.complete("a")
    await nothing_left(fleet, namespace)


@pytest.mark.full
async def test_a_job_is_withdrawn_though_nothing_collects_garbage(fleet, worker, jobs, namespace):
    await worker.controller_manager.kill()
    try:
        await jobs.submit("a")
        await eventually(
            lambda: worker.client.get(JOB, namespace, "a"),
            lambda job: job and not job["spec"]["suspend"],
        )
        await edit_workload(jobs, "a", {"spec": {"active": False}})
        await jobs.wait_workload("a", lambda workload: not has_quota(workload))
        await nothing_left(fleet, namespace)
    finally:
        await worker.restart_controller_manager()
    await edit_workload(jobs, "a", {"spec": {"active": True}})
    await jobs.complete("a")
    assert jobs.ran_once("a")
