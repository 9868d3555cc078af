"""The shared fleet notices a loss in about 2 s, and has a `workerLostTimeout` of 6 s."""

import asyncio
import time

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import CLUSTER_QUEUE, JOB, MULTIKUEUE_CLUSTER, SERVICE_ACCOUNT
from dispatcher.api.objects import annotations_of, status_of, uid_of
from dispatcher.api.placement import read_placement
from dispatcher.server.rbac.roles import REMOTE_ACCOUNT
from kfleet.sandbox.manifests import build_job
from tests.e2e.dispatch.steps import (
    cluster_of,
    edit_workload,
    endings_of,
    nothing_left,
    phase_of,
    run_on,
    says,
)
from tests.e2e.support import consistently, eventually, run_kfleet


async def submit_with_policy(fleet, namespace, name, policy, queue="user-queue"):
    annotations = {keys.ON_WORKER_LOSS: policy} if policy else {}
    body = build_job(namespace, name, queue, seconds="forever", annotations=annotations)
    body["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 1
    await fleet.manager.client.create(JOB, body)


@pytest.mark.full
async def test_each_policy_keeps_its_promise_when_a_worker_is_cut_off(
    fleet, queues, jobs, namespace
):
    await queues.dispatching({"on-prem": 9, "cloud": 0})
    await queues.dispatching({"on-prem": 9, "cloud": 0}, name="eager")
    await queues.dispatching({"on-prem": 9, "cloud": 0}, name="nowhere-else")
    requeue = {"metadata": {"annotations": {keys.ON_WORKER_LOSS: "requeue"}}}
    await fleet.manager.client.patch(CLUSTER_QUEUE, "", queues.full_name("eager"), requeue)
    submissions = {
        "requeue": ("", "eager"),
        "fence": ("fence", "user-queue"),
        "orphaned": ("fence", "user-queue"),
        "wait": ("", "user-queue"),
        "released": ("wait", "eager"),
        "stays": ("requeue", "nowhere-else"),
        "ends-unseen": ("requeue", "nowhere-else"),
    }
    for name, (policy, queue) in submissions.items():
        await submit_with_policy(fleet, namespace, name, policy, queue)
    first = {name: (await jobs.running(name, cluster="on-prem"))[0] for name in submissions}
    for queue in ("user-queue", "eager"):
        await queues.set_quota(fleet.workers["cloud"], 9, name=queue)

    fleet.link("on-prem").silence()
    cut_at = time.monotonic()
    on_prem = fleet.workers["on-prem"]
    await on_prem.kubectl("delete", "job", "orphaned", "-n", namespace, "--cascade=orphan")
    await says(jobs, "released", "Worker on-prem is lost", "kfleet cluster lost on-prem")
    await edit_workload(jobs, "released", {"metadata": {"annotations": {keys.RELEASE: "on-prem"}}})
    await jobs.running("released", cluster="cloud")
    assert keys.RELEASE not in annotations_of(await jobs.workload("released"))
    first["ends-unseen"].finish(0)

    [moved] = await jobs.running("requeue", cluster="cloud")
    assert moved.start - cut_at > 6 and first["requeue"].outcome == "running"
    for name in ("fence", "orphaned"):
        await jobs.running(name, cluster="cloud")
        assert not fleet.history.overlaps(namespace, name)
    for name in ("stays", "ends-unseen"):
        await says(jobs, name, "stays there unless another takes it", "cloud: ")
    await says(jobs, "wait", "The policy is `wait`")

    fleet.link("on-prem").restore()
    for name in ("requeue", "released"):
        await jobs.stopped(name, cluster="on-prem")
    await jobs.complete("ends-unseen")
    for name in ("stays", "wait"):
        await jobs.wait_workload(name, lambda w: status_of(w).get("clusterName") == "on-prem")
        assert jobs.runs(name) == [first[name]] and first[name].outcome == "running"
    for name in submissions:
        jobs.finish(name)
        await jobs.complete(name)
    await nothing_left(fleet, namespace)
    assert [run.cluster for run in jobs.runs("fence")] == ["on-prem", "cloud"]
    assert all(jobs.ran_once(name) for name in ("stays", "wait", "ends-unseen"))
    assert cluster_of(await jobs.get("requeue")) == "cloud"


async def test_cluster_lost_releases_every_job_and_one_that_was_never_sent_needs_no_release(
    fleet, queues, jobs, namespace
):
    def kfleet(*words):
        return run_kfleet(*words, "--kubeconfig", fleet.manager.kubeconfig)

    await queues.dispatching({"on-prem": 3, "cloud": 0})
    on_prem = fleet.workers["on-prem"]
    for name in ("a", "deleted", "unsent"):
        await submit_with_policy(fleet, namespace, name, "")
        await jobs.running(name, cluster="on-prem")
    # The worker cannot take the second `unsent` while it still has the first.
    await on_prem.client.patch(JOB, namespace, "unsent", {"metadata": {"finalizers": ["a.io/b"]}})
    await jobs.delete("unsent")
    await jobs.stopped("unsent")
    await queues.set_quota(on_prem, 4)
    try:
        second = await fleet.manager.client.create(
            JOB, build_job(namespace, "unsent", "user-queue")
        )
        await jobs.wait("unsent", lambda job: cluster_of(job) == "on-prem")
        await queues.set_quota(fleet.workers["cloud"], 3)
        fleet.link("on-prem").cut()
        assert uid_of(await jobs.complete("unsent")) == uid_of(second)
    finally:
        await on_prem.client.patch(JOB, namespace, "unsent", {"metadata": {"finalizers": None}})
    assert fleet.history.clusters(namespace, "unsent") == ["on-prem", "cloud"]

    await jobs.delete("deleted")
    await says(jobs, "a", "The policy is `wait`", "kfleet cluster lost on-prem")
    assert await fleet.manager.process.metric("kfleet_jobs_on_lost_worker", cluster="on-prem") == 3
    doctor, why, unasked, active = await asyncio.gather(
        kfleet("doctor"),
        kfleet("why", "a", "-n", namespace),
        kfleet("cluster", "lost", "on-prem"),
        kfleet("cluster", "lost", "cloud", "--yes"),
    )
    assert all("kfleet cluster lost on-prem" in each.stdout for each in (doctor, why))
    assert unasked.returncode == 2 and "Pass --yes" in unasked.stderr
    assert "job/a " in unasked.stdout and "job/deleted (deleted)" in unasked.stdout
    assert active.returncode == 1 and "cloud is Active" in active.stderr
    assert len(jobs.runs("a")) == 1

    released = await kfleet("cluster", "lost", "on-prem", "--yes")
    assert released.returncode == 0 and "Released 3 jobs." in released.stdout
    await jobs.running("a", cluster="cloud")
    await eventually(lambda: jobs.workload("deleted"), lambda found: found is None)
    fleet.link("on-prem").restore()
    await nothing_left(fleet, namespace, "on-prem")


@pytest.mark.full
async def test_a_short_outage_and_a_restart_in_it_disturb_nothing(fleet, queues, jobs):
    [run] = await run_on(fleet, queues, jobs)
    fleet.link("on-prem").drop_connections()
    fleet.link("on-prem").cut()
    await fleet.manager.process.restart()
    fleet.link("on-prem").restore()
    await fleet.wait_until_active("on-prem")
    await ends_undisturbed(jobs, run)


@pytest.mark.full
async def test_a_run_older_than_the_timeout_outlives_dropped_watches_and_new_connections(
    fleet, queues, jobs
):
    [run] = await run_on(fleet, queues, jobs)
    await eventually(
        lambda: time.monotonic() - run.start > 6, what="the run to outlast the timeout"
    )
    worker = fleet.workers["on-prem"]
    for number in range(8):
        await jobs.submit(f"load-{number}")
        worker.link.drop_connections()
        await fleet.register("on-prem", await worker.remote_kubeconfig())
    for number in range(8):
        await jobs.complete(f"load-{number}")
        assert jobs.ran_once(f"load-{number}")
    await ends_undisturbed(jobs, run)


@pytest.mark.full
async def test_a_token_that_stops_working_is_named_and_its_replacement_finds_the_job_running(
    fleet, queues, jobs
):
    [run] = await run_on(fleet, queues, jobs, spare=0)
    worker = fleet.workers["on-prem"]
    try:
        # Its tokens die with the account.
        await worker.client.delete(SERVICE_ACCOUNT, keys.SYSTEM_NAMESPACE, REMOTE_ACCOUNT)
        await eventually(
            lambda: fleet.manager.client.get(MULTIKUEUE_CLUSTER, "", "on-prem"),
            lambda cluster: find_condition(cluster, "Active")["reason"] == "Unauthorized",
        )
    finally:
        await fleet.register("on-prem", await worker.remote_kubeconfig())
    await fleet.wait_until_active("on-prem")
    await ends_undisturbed(jobs, run)


async def ends_undisturbed(jobs, run):
    run.finish(0)
    await jobs.complete("a")
    assert jobs.ran_once("a")
    assert endings_of(await jobs.workload("a")) == [("on-prem", None)]


@pytest.mark.full
async def test_the_time_of_a_loss_survives_a_restart_whatever_its_cause(fleet, queues, jobs):
    await run_on(fleet, queues, jobs, spare=0, annotations={keys.ON_WORKER_LOSS: "requeue"})
    try:
        await fleet.register("on-prem", b"not: [a kubeconfig")
        lost = await jobs.wait_workload("a", lambda workload: phase_of(workload) == "WorkerLost")
        await fleet.manager.process.restart()
        later = await says(jobs, "a", "stays there unless another takes it")
        assert read_placement(later).winner.lost_at == read_placement(lost).winner.lost_at
    finally:
        await fleet.register("on-prem", await fleet.workers["on-prem"].remote_kubeconfig())
    await jobs.wait_workload("a", lambda workload: phase_of(workload) == "Placed")
    jobs.finish("a")
    await jobs.complete("a")
    assert jobs.ran_once("a")


async def test_work_submitted_while_every_worker_is_down_starts_when_one_returns(
    fleet, queues, jobs
):
    await queues.dispatching({"on-prem": 1, "cloud": 1})
    for name in ("on-prem", "cloud"):
        fleet.link(name).cut()
    await jobs.submit("a")
    await eventually(
        lambda: fleet.manager.client.get(MULTIKUEUE_CLUSTER, "", "cloud"),
        lambda cluster: not is_true(cluster, "Active"),
    )
    fleet.link("cloud").restore()
    assert cluster_of(await jobs.complete("a")) == "cloud"


@pytest.mark.full
async def test_a_fence_job_outlives_a_restart_of_its_agent_and_needs_one(
    fleet, queues, jobs, namespace
):
    await fleet.manager.process.restart({"multiKueue": {"workerLostTimeout": "60s"}})
    await queues.dispatching({"on-prem": 2})
    await submit_with_policy(fleet, namespace, "a", "fence")
    [run] = await jobs.running("a")
    agent = fleet.workers["on-prem"].process
    await agent.restart()
    await submit_with_policy(fleet, namespace, "b", "fence")
    await jobs.running("b")
    assert run.outcome == "running"

    await agent.stop()
    await fleet.manager.process.restart({"multiKueue": {"workerLostTimeout": "60s"}})
    await submit_with_policy(fleet, namespace, "c", "fence")
    await says(jobs, "c", "on-prem: has no live kfleet agent")


@pytest.mark.full
async def test_by_default_a_silent_worker_is_noticed_and_used_again_within_ten_seconds(
    fleet, queues, jobs
):
    await fleet.manager.process.restart({"kfleet": {"workers": None}})
    await queues.dispatching({"cloud": 1})
    fleet.link("cloud").silence()
    await eventually(
        lambda: fleet.manager.client.get(MULTIKUEUE_CLUSTER, "", "cloud"),
        lambda cluster: not is_true(cluster, "Active"),
        timeout=10,
    )
    await jobs.submit("a")
    await consistently(lambda: jobs.runs("a"), lambda runs: not runs, seconds=20)
    fleet.link("cloud").restore()
    await jobs.complete("a", timeout=10)
