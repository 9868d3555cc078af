import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    CLUSTER_QUEUE,
    JOB,
    MULTIKUEUE_CONFIG,
    WORKLOAD_PRIORITY_CLASS,
)
from dispatcher.api.workloads import QUOTA_RESERVED
from tests.e2e.dispatch.steps import (
    cluster_of,
    copy_on,
    fill,
    message_of,
    nothing_left,
    run_on,
    says,
)
from tests.e2e.support import build, eventually


async def set_workers(fleet, queues, *workers):
    patch = {"spec": {"clusters": list(workers)}}
    await fleet.manager.client.patch(MULTIKUEUE_CONFIG, "", queues.full_name(), patch)


async def test_a_config_edit_moves_waiting_work_and_lets_running_work_finish(
    fleet, queues, jobs, namespace
):
    await run_on(fleet, queues, jobs, spare=0)
    await queues.local(fleet.workers["gpu"], 1)
    await jobs.submit("b")
    await says(jobs, "b", "on-prem: ", "cloud: ")
    await set_workers(fleet, queues, "gpu")
    assert cluster_of(await jobs.complete("b")) == "gpu"
    await nothing_left(fleet, namespace, "cloud", "gpu")
    jobs.finish("a")
    assert cluster_of(await jobs.complete("a")) == "on-prem" and jobs.ran_once("a")


async def test_waiting_work_follows_its_check_to_another_config(fleet, queues, jobs, namespace):
    await queues.dispatching({"cloud": 1})
    await fill(fleet.workers["cloud"], namespace)
    await queues.local(fleet.workers["gpu"], 1)
    await jobs.submit("a")
    await says(jobs, "a", "cloud: ")
    other = build(MULTIKUEUE_CONFIG, queues.full_name("other"), spec={"clusters": ["gpu"]})
    await queues.apply(fleet.manager, MULTIKUEUE_CONFIG, other)
    patch = {"spec": {"parameters": {"name": queues.full_name("other")}}}
    await fleet.manager.client.patch(ADMISSION_CHECK, "", queues.full_name(), patch)
    assert cluster_of(await jobs.complete("a")) == "gpu"


async def test_adding_or_removing_the_dispatch_check_says_to_resubmit(
    fleet, queues, jobs, namespace
):
    def says_resubmit(workload):
        reserved = find_condition(workload, QUOTA_RESERVED) or {}
        return "resubmit" in reserved.get("message", "") + message_of(workload)

    await queues.dispatching({"cloud": 1})
    await fill(fleet.workers["cloud"], namespace)
    await queues.local(fleet.manager, 0, name="local")
    await jobs.submit("dispatched")
    await jobs.submit("local", "local")
    await says(jobs, "dispatched", "cloud: ")
    check = {"admissionChecks": [{"name": queues.full_name()}]}
    for queue, strategy in (("user-queue", None), ("local", check)):
        patch = {"spec": {"admissionChecksStrategy": strategy}}
        await fleet.manager.client.patch(CLUSTER_QUEUE, "", queues.full_name(queue), patch)
    for name in ("dispatched", "local"):
        await jobs.wait_workload(name, says_resubmit)
    await nothing_left(fleet, namespace)
    assert jobs.runs() == []


async def test_a_priority_changed_on_the_manager_reaches_the_worker_without_a_restart(
    fleet, queues, jobs, namespace
):
    for name, value in (("low", 1), ("high", 50)):
        priority = build(WORKLOAD_PRIORITY_CLASS, f"{namespace}-{name}", value=value)
        await queues.apply(fleet.manager, WORKLOAD_PRIORITY_CLASS, priority)
    await run_on(fleet, queues, jobs, labels={keys.PRIORITY_CLASS: f"{namespace}-low"})
    worker = fleet.workers["on-prem"]
    assert (await copy_on(worker, namespace))["spec"]["priority"] == 1
    relabel = {"metadata": {"labels": {keys.PRIORITY_CLASS: f"{namespace}-high"}}}
    await fleet.manager.client.patch(JOB, namespace, "a", relabel)
    await eventually(lambda: copy_on(worker, namespace), lambda c: c["spec"]["priority"] == 50)
    jobs.finish("a")
    await jobs.complete("a")
    assert jobs.ran_once("a")


async def test_edits_to_a_running_job_take_effect_and_only_a_resize_restarts_it(
    fleet, queues, jobs, namespace
):
    await run_on(fleet, queues, jobs, pods=2, activeDeadlineSeconds=3600)

    async def edit(**spec):
        await fleet.manager.client.patch(JOB, namespace, "a", {"spec": spec})

    await edit(suspend=True, activeDeadlineSeconds=7200)
    await jobs.wait("a", lambda job: not job["spec"]["suspend"])
    await eventually(
        lambda: fleet.workers["on-prem"].client.get(JOB, namespace, "a"),
        lambda job: job["spec"]["activeDeadlineSeconds"] == 7200,
    )
    assert len(jobs.runs()) == 2
    await jobs.running("a", 2, cluster="on-prem")

    await edit(parallelism=1)
    await eventually(lambda: len(jobs.runs()) == 3)
    await jobs.running("a", 1)
    await edit(activeDeadlineSeconds=1)
    failed = await jobs.wait("a", lambda job: find_condition(job, "Failed"))
    assert find_condition(failed, "Failed")["reason"] == "DeadlineExceeded"


@pytest.mark.full
async def test_edits_to_an_indexed_jobs_size_may_cut_off_a_finished_index(
    fleet, queues, jobs, namespace
):
    runs = await run_on(fleet, queues, jobs, pods=3, completionMode="Indexed")
    next(run for run in runs if run.index == 2).finish(0)
    await jobs.wait("a", lambda job: job["status"].get("completedIndexes") == "2")
    smaller = {"spec": {"parallelism": 2, "completions": 2}}
    await fleet.manager.client.patch(JOB, namespace, "a", smaller)
    await eventually(lambda: len(jobs.runs()) == 5)
    jobs.finish("a")
    assert (await jobs.complete("a"))["status"]["completedIndexes"] == "0,1"
