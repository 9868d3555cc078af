"""Every way of losing a placement leads to a new attempt, and never to two at once."""

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import CLUSTER_QUEUE, JOB, WORKLOAD, WORKLOAD_PRIORITY_CLASS
from dispatcher.api.objects import key_of, name_of, status_of, uid_of
from dispatcher.api.workloads import has_quota, is_admitted
from tests.e2e.dispatch.steps import (
    cluster_of,
    copy_on,
    edit_workload,
    endings_of,
    events_of,
    job_policy,
    nothing_left,
    preempt_on,
    run_on,
    says,
)
from tests.e2e.support import build, build_job, eventually


@pytest.mark.full
async def test_work_preempted_on_a_worker_moves_after_its_whole_grace(
    fleet, queues, jobs, namespace
):
    [first] = await run_on(fleet, queues, jobs, stop_seconds=1.5)
    first_copy = await copy_on(fleet.workers["on-prem"], namespace)
    await preempt_on(fleet.workers["on-prem"], namespace)
    [second] = await jobs.running("a", cluster="cloud")
    assert first.outcome == "stopped" and first.end <= second.start
    assert second.annotations[keys.ATTEMPT] == "2" and second.annotations[keys.CLUSTER] == "cloud"
    assert name_of(await copy_on(fleet.workers["cloud"], namespace)) != name_of(first_copy)

    jobs.finish("a")
    job = await jobs.complete("a")
    assert cluster_of(job) == "cloud" and "failed" not in job["status"]
    assert endings_of(await jobs.workload("a")) == [("on-prem", "EvictedOnWorker"), ("cloud", None)]
    await nothing_left(fleet, namespace)


async def test_with_no_room_elsewhere_the_manager_shows_that_nothing_runs(
    fleet, queues, jobs, namespace
):
    await run_on(fleet, queues, jobs, spare=0)
    await preempt_on(fleet.workers["on-prem"], namespace)
    workload = await says(jobs, "a", "Waiting for a worker", "on-prem: ", "cloud: ")
    job = await jobs.wait("a", lambda job: is_true(job, "Suspended"))
    assert not is_admitted(workload) and "active" not in job["status"] and not cluster_of(job)

    await fleet.workers["on-prem"].client.delete(WORKLOAD, namespace, "urgent")
    await jobs.running("a", cluster="on-prem")


async def test_preemption_on_the_manager_frees_quota_only_after_the_remote_pods_stop(
    fleet, queues, jobs, namespace
):
    urgent = build(WORKLOAD_PRIORITY_CLASS, namespace, value=100)
    await queues.apply(fleet.manager, WORKLOAD_PRIORITY_CLASS, urgent)
    preemption = {"withinClusterQueue": "LowerPriority"}
    await queues.dispatching({"on-prem": 4, "cloud": 4}, manager=1, preemption=preemption)
    await jobs.submit("low", seconds="forever", stop_seconds=1)
    [victim] = await jobs.running("low")
    await jobs.submit("high", labels={keys.PRIORITY_CLASS: namespace})
    await jobs.complete("high")
    assert victim.end <= jobs.runs("high")[0].start

    await jobs.running("low")
    jobs.finish("low")
    await jobs.complete("low")
    assert not fleet.history.overlaps(namespace)


@pytest.mark.parametrize("pause", ["deactivation", "drained-queue"])
async def test_a_paused_job_stops_and_goes_on_later(fleet, queues, jobs, namespace, pause):
    async def set_paused(paused):
        if pause == "deactivation":
            await edit_workload(jobs, "a", {"spec": {"active": not paused}})
        else:
            patch = {"spec": {"stopPolicy": "HoldAndDrain" if paused else "None"}}
            await fleet.manager.client.patch(CLUSTER_QUEUE, "", queues.full_name(), patch)

    await run_on(fleet, queues, jobs)
    await set_paused(True)
    await jobs.wait_workload("a", lambda workload: not has_quota(workload))
    assert not fleet.history.running(namespace)
    await nothing_left(fleet, namespace)
    await set_paused(False)
    await jobs.running("a")


@pytest.mark.parametrize("meddling", ["job", "job-orphaning-its-pods", "copy", "parallelism"])
async def test_meddling_on_the_worker_leads_to_one_new_attempt(
    fleet, queues, jobs, namespace, meddling
):
    [first] = await run_on(fleet, queues, jobs, stop_seconds=0.7)
    worker = fleet.workers["on-prem"]
    if meddling == "copy":
        await worker.client.delete(WORKLOAD, *key_of(await copy_on(worker, namespace)))
    elif meddling == "parallelism":
        await worker.client.patch(JOB, namespace, "a", {"spec": {"parallelism": 0}})
    else:
        cascade = "background" if meddling == "job" else "orphan"
        await worker.kubectl("delete", "job", "a", "-n", namespace, f"--cascade={cascade}")
    await eventually(lambda: len(jobs.runs("a")) == 2)
    assert first.end <= jobs.runs("a")[1].start
    jobs.finish("a")
    await jobs.complete("a")
    await nothing_left(fleet, namespace)


async def test_ours_only_a_workers_own_job_of_the_same_name_is_untouched(
    fleet, queues, jobs, namespace
):
    worker = fleet.workers["on-prem"]
    await queues.dispatching({"on-prem": 4, "cloud": 0})
    foreign = await worker.client.create(JOB, build_job(namespace, "a", seconds="forever"))
    [theirs] = await jobs.running("a")
    await jobs.submit("a")
    await says(jobs, "a", "on-prem: backed off")
    assert ("on-prem", "NameClash") in endings_of(await jobs.workload("a"))

    await queues.set_quota(fleet.workers["cloud"], 1)
    assert cluster_of(await jobs.complete("a")) == "cloud"
    await nothing_left(fleet, namespace)
    await jobs.delete("a")
    await eventually(jobs.workloads, lambda left: not left)
    assert uid_of(await worker.client.get(JOB, namespace, "a")) == uid_of(foreign)
    assert theirs.outcome == "running"


PODS = {"op": "replace", "path": "/spec/parallelism", "value": 0}


@pytest.mark.parametrize(
    ("policy", "cause"),
    [({"patch": [PODS]}, "OutOfSync"), ({"refusal": "no busybox here"}, "no busybox here")],
    ids=["edits", "refuses"],
)
async def test_a_worker_whose_policy_spoils_the_job_is_named_and_passed_over(
    fleet, queues, jobs, namespace, policy, cause
):
    await queues.dispatching({"on-prem": 4, "cloud": 0})
    async with job_policy(fleet.workers["on-prem"], namespace, **policy):
        await jobs.submit("a")
        warning, *_ = await events_of(fleet.manager, namespace, "RemoteRefused")
        assert warning["type"] == "Warning"
        assert "on-prem" in warning["message"] and cause in warning["message"]
        await queues.set_quota(fleet.workers["cloud"], 1)
        assert cluster_of(await jobs.complete("a")) == "cloud"
    assert jobs.ran_once("a")


async def move_half_done(fleet, queues, jobs, **options):
    """Six indexes, of which 0, 1 and 4 finish on-premises before the Job is preempted there."""
    runs = await run_on(fleet, queues, jobs, pods=6, spare=6, completionMode="Indexed", **options)
    for run in runs:
        if run.index in (0, 1, 4):
            run.finish(0)
    await jobs.wait("a", lambda job: status_of(job).get("succeeded") == 3)
    await preempt_on(fleet.workers["on-prem"], jobs.namespace, cpu=6)


async def test_a_moved_job_runs_no_finished_index_again(fleet, queues, jobs):
    refused = await fleet.manager.process.metric("kfleet_api_requests_total", code="422")
    await move_half_done(fleet, queues, jobs)
    runs = await jobs.running("a", 3, cluster="cloud")
    assert sorted(run.index for run in runs) == [2, 3, 5]
    jobs.finish("a")
    status = (await jobs.complete("a"))["status"]
    assert (status["succeeded"], status["completedIndexes"]) == (6, "0-5")
    assert sorted(run.index for run in jobs.runs("a") if run.outcome == "succeeded") == [*range(6)]
    assert await fleet.manager.process.metric("kfleet_api_requests_total", code="422") == refused


@pytest.mark.full
async def test_a_move_keeps_more_scattered_indexes_than_an_annotation_can_spell(
    fleet, queues, jobs, namespace
):
    await run_on(fleet, queues, jobs, completions=100_000, completionMode="Indexed")
    done = {"succeeded": 50_000, "completedIndexes": ",".join(map(str, range(1, 100_000, 2)))}
    assert len(done["completedIndexes"]) > 256 * 1024
    await fleet.workers["on-prem"].client.patch(
        JOB, namespace, "a", {"status": done}, subresource="status"
    )
    await jobs.wait("a", lambda job: status_of(job).get("succeeded") == 50_000)
    await preempt_on(fleet.workers["on-prem"], namespace)
    (run,) = await jobs.running("a", cluster="cloud")
    run.finish(0)
    job = await jobs.wait("a", lambda job: status_of(job)["succeeded"] > 50_000)
    assert job["status"]["completedIndexes"][3:] == done["completedIndexes"][1:]
    assert [run.index for run in await jobs.running("a", cluster="cloud")] == [2]


@pytest.mark.full
async def test_a_job_that_asks_to_restart_runs_all_again_and_its_ending_is_true(
    fleet, queues, jobs
):
    await move_half_done(fleet, queues, jobs, annotations={keys.ON_MOVE: "restart"})
    runs = await jobs.running("a", 6, cluster="cloud")
    job = await jobs.wait("a", lambda job: status_of(job).get("ready") == 6)
    assert job["status"]["succeeded"] == 3 and "completedIndexes" not in job["status"]
    runs[0].finish(1)
    assert (await jobs.failed("a"))["status"]["succeeded"] == 3
