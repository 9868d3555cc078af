"""Oversized jobs, the quota of deleted jobs, and edits to dispatched jobs."""

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import key_of, status_of
from dispatcher.api.workloads import is_admitted
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.jobframework.workload.ownership import new_workload
from dispatcher.kube.errors import ApiError
from tests.e2e.dispatch.steps import (
    copy_on,
    edit_workload,
    events_of,
    nothing_left,
    preempt_on,
    waits,
)
from tests.e2e.support import build_job, eventually

QUEUE = "user-queue"
PREEMPTING = {"preemption": {"withinClusterQueue": "LowerPriority"}}


def with_variable(job, value):
    job["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "V", "value": value}]
    return job


async def submit_oversized(cluster, namespace, **spec):
    """Gets past the webhook, to make what an earlier release accepted."""
    job = build_job(namespace, "a", seconds="forever", suspend=True, **spec)
    await cluster.client.create(JOB, with_variable(job, "<" * 255_000))
    labelled = {"metadata": {"labels": {keys.QUEUE_NAME: QUEUE}}}
    job = await cluster.client.patch(JOB, namespace, "a", labelled)
    workload = new_workload(BatchJob(), job, dispatched="managedBy" in spec)
    return await cluster.client.create(WORKLOAD, workload)


async def fill_to_etcds_limit(cluster, workload):
    fits, step = 0, 1 << 15
    while step >= 8:
        padding = {"metadata": {"annotations": {"padding": "a" * (fits + step)}}}
        try:
            await cluster.client.patch(WORKLOAD, *key_of(workload), padding)
            fits += step
        except ApiError as error:
            assert error.is_too_large
        step //= 2
    assert 0 < fits < (1 << 16) - 8


async def test_a_job_that_leaves_no_room_for_status_is_refused(single, queues, jobs, namespace):
    await queues.local(single, 0)
    job = build_job(namespace, "a", QUEUE)
    with pytest.raises(ApiError, match=r"Workload would take 157\d{4} bytes in etcd"):
        await single.client.create(JOB, with_variable(job, "<" * 262_000))

    await single.client.create(JOB, with_variable(job, "a" * 900_000))
    await jobs.wait_workload("a")
    grown = {"spec": {"template": {"metadata": {"annotations": {"more": "<" * 100_000}}}}}
    with pytest.raises(ApiError, match="bytes in etcd"):
        await single.client.patch(JOB, namespace, "a", grown)


@pytest.mark.full
async def test_a_job_at_etcds_limit_can_be_preempted(single, queues, jobs, namespace):
    await queues.local(single, 1, **PREEMPTING)
    workload = await submit_oversized(single, namespace)
    [run] = await jobs.running("a")
    await fill_to_etcds_limit(single, workload)

    await preempt_on(single, namespace)

    await eventually(lambda: single.client.get(WORKLOAD, namespace, "urgent"), is_admitted)
    assert run.outcome == "stopped"
    await events_of(single, namespace, "TooLarge")


@pytest.mark.full
async def test_a_dispatched_job_at_etcds_limit_can_be_deleted(fleet, queues, jobs, namespace):
    cloud = fleet.workers["cloud"]
    await queues.dispatching({"cloud": 1})
    workload = await submit_oversized(fleet.manager, namespace, managedBy=keys.DISPATCH_CONTROLLER)
    [run] = await jobs.running("a")
    await jobs.wait("a", lambda job: status_of(job).get("ready"))
    await fill_to_etcds_limit(fleet.manager, workload)
    await fill_to_etcds_limit(cloud, await copy_on(cloud, namespace))

    await jobs.delete("a")

    await nothing_left(fleet, namespace)
    await eventually(jobs.workloads, lambda left: not left)
    assert run.outcome == "stopped"


@pytest.mark.parametrize("selector", [{}, {"app": "a"}], ids=["generated", "manual"])
async def test_a_deleted_job_holds_its_quota_until_its_pods_are_gone(
    single, queues, jobs, namespace, selector
):
    await queues.local(single, 1)
    job = build_job(namespace, "a", QUEUE, seconds="forever", stop_seconds=0.7)
    if selector:
        job["spec"] |= {"manualSelector": True, "selector": {"matchLabels": selector}}
        job["spec"]["template"]["metadata"]["labels"] = selector
    await single.client.create(JOB, job)
    [first] = await eventually(lambda: single.history.running(namespace))
    await jobs.submit("b", seconds="forever")

    await jobs.delete("a")

    [second] = await jobs.running("b")
    assert first.end <= second.start


@pytest.mark.full
async def test_orphaned_pods_hold_their_quota_until_they_end(single, queues, jobs, namespace):
    await queues.local(single, 1)
    await jobs.submit("a", seconds=2)
    [first] = await jobs.running("a")
    await jobs.submit("b", seconds="forever")

    await single.client.delete(JOB, namespace, "a", propagation="Orphan")

    [second] = await jobs.running("b")
    assert first.outcome == "succeeded" and first.end <= second.start


@pytest.mark.parametrize("deleted_on", ["manager", "worker"])
async def test_a_worker_holds_a_deleted_jobs_quota_until_its_pods_are_gone(
    fleet, queues, jobs, deleted_on
):
    await queues.dispatching({"cloud": 1})
    await jobs.submit("a", seconds="forever", stop_seconds=1)
    [first] = await jobs.running("a")
    on_worker = jobs.on(fleet.workers["cloud"])
    await on_worker.submit("b", seconds="forever")
    await waits(on_worker, "b", "insufficient")

    await (jobs if deleted_on == "manager" else on_worker).delete("a")

    [second] = await on_worker.running("b")
    assert first.end <= second.start


async def test_lowering_completions_is_refused_while_the_job_runs_and_applied_once_it_is_paused(
    fleet, queues, jobs, namespace
):
    def lower():
        return fleet.manager.client.patch(JOB, namespace, "a", {"spec": {"completions": 2}})

    await queues.dispatching({"cloud": 2})
    await jobs.submit("a", pods=2, completions=8, completionMode="Indexed", seconds="forever")
    await jobs.running("a", 2)
    await jobs.wait("a", lambda job: not job["spec"]["suspend"])
    with pytest.raises(ApiError, match=r"spec\.completions: cannot change while the job runs"):
        await lower()

    await edit_workload(jobs, "a", {"spec": {"active": False}})
    await jobs.wait_workload("a", lambda workload: "admission" not in status_of(workload))
    await lower()
    await edit_workload(jobs, "a", {"spec": {"active": True}})
    await jobs.running("a", 2)
    jobs.finish("a")

    await jobs.complete("a")
    assert [run.outcome for run in jobs.runs("a")] == ["stopped"] * 2 + ["succeeded"] * 2
