"""The manager admits and preempts knowing on which worker a job will run."""

from collections import Counter

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.objects import status_of
from dispatcher.api.workloads import has_quota
from kfleet.sandbox.manifests import build_job
from kfleet.sandbox.waiting import together
from tests.e2e.dispatch.steps import annotated, fill, waits
from tests.e2e.support import build, consistently, eventually

RECLAIMS = {"preemption": {"reclaimWithinCohort": "Any"}}


async def two_teams(fleet, queues, workers, share):
    """The queues `a` and `b` share a cohort on the manager, and one ClusterQueue on each worker."""
    spec = {"manager": share, "cohortName": queues.namespace, **RECLAIMS}
    await queues.dispatching(workers, name="a", **spec)
    await queues.dispatching(dict.fromkeys(workers), name="b", **spec)
    for name in workers:
        to_a = {"clusterQueue": queues.full_name("a")}
        local = build(kinds.LOCAL_QUEUE, "b", queues.namespace, spec=to_a)
        await queues.apply(fleet.workers[name], kinds.LOCAL_QUEUE, local)


async def charged(fleet, queues, cpus, name="user-queue"):
    def total(queue):
        return status_of(queue)["flavorsReservation"][0]["resources"][0]["total"]

    await eventually(
        lambda: fleet.manager.client.get(kinds.CLUSTER_QUEUE, "", queues.full_name(name)),
        lambda queue: str(total(queue)) == str(cpus),
        what=f"a charge of {cpus} CPUs",
    )


async def test_all_victims_die_on_the_one_worker_where_the_preemptor_runs(fleet, queues, jobs):
    await two_teams(fleet, queues, {"on-prem": 4, "cloud": 4}, share=4)
    names = [f"a{number}" for number in range(8)]
    for number, name in enumerate(names):
        only = {keys.REQUIRED_WORKERS: f"{keys.CLUSTER}={('on-prem', 'cloud')[number % 2]}"}
        await jobs.submit(name, "a", seconds="forever", annotations=only)
    await together(*map(jobs.running, names))

    await jobs.submit("large", "b", requests=4, seconds="forever")

    [run] = await jobs.running("large")
    survivors = [live for name in names for live in fleet.history.running(jobs.namespace, name)]
    other = "cloud" if run.cluster == "on-prem" else "on-prem"
    assert Counter(live.cluster for live in survivors) == {other: 4}
    assert all(len(jobs.runs(name)) == 1 for name in names)


async def test_a_job_that_waits_for_room_holds_no_quota(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 8, "cloud": 4, "gpu": 4}, manager=16)
    await jobs.submit("first", requests=8, seconds="forever")
    await jobs.running("first")
    await jobs.submit("second", requests=8, seconds=0)
    await waits(jobs, "second", "no worker that may run it has enough free room")

    await jobs.submit("small", seconds="forever")

    await jobs.running("small")
    await charged(fleet, queues, 9)
    jobs.finish("first")
    await jobs.complete("second")


async def test_a_job_that_may_shrink_is_charged_for_its_width_on_the_worker(fleet, queues, jobs):
    await two_teams(fleet, queues, {"on-prem": 4, "cloud": 4}, share=4)
    shrinks = {keys.MIN_PARALLELISM: "1"}
    await jobs.submit("tasks", "a", pods=20, seconds="forever", annotations=shrinks)
    await jobs.running("tasks", 4)
    await charged(fleet, queues, 4, "a")

    await jobs.submit("other", "b", seconds=0)

    await jobs.complete("other")
    assert len(jobs.runs("tasks")) == len(fleet.history.running(jobs.namespace, "tasks")) == 4


async def test_the_charge_falls_when_the_winner_admits_fewer_pods(fleet, queues, jobs):
    # The worker may preempt its tenant, so the manager cannot tell how many pods it will take.
    preempting = {"preemption": {"withinClusterQueue": "LowerPriority"}}
    await queues.dispatching({"on-prem": 6}, manager=6, worker_spec=preempting)
    await fill(fleet.workers["on-prem"], jobs.namespace, 4)
    shrinks = {keys.MIN_PARALLELISM: "1"}

    await jobs.submit("tasks", pods=6, seconds="forever", annotations=shrinks)

    await jobs.running("tasks", 2)
    await charged(fleet, queues, 2)


async def test_a_default_that_only_the_worker_has_is_charged(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 8}, manager=2)
    overhead = {"podFixed": {"cpu": "1500m"}}
    heavy = build(kinds.RUNTIME_CLASS, jobs.namespace, handler="heavy", overhead=overhead)
    await queues.apply(fleet.workers["on-prem"], kinds.RUNTIME_CLASS, heavy)
    names = ["a", "b", "c"]
    for name, cpu in (*((name, "500m") for name in names), ("never", "1")):
        job = build_job(jobs.namespace, name, "user-queue", requests=cpu, seconds="forever")
        job["spec"]["template"]["spec"]["runtimeClassName"] = jobs.namespace
        await fleet.manager.client.create(kinds.JOB, job)

    def running():
        return [name for name in names if fleet.history.running(jobs.namespace, name)]

    while names:
        [name] = await eventually(running)
        await charged(fleet, queues, 2)
        assert running() == [name]
        jobs.finish(name)
        await jobs.complete(name)
        names.remove(name)
    await waits(jobs, "never", "with its defaults the job needs 2500m cpu")


@pytest.mark.parametrize("strategy", ["StrictFIFO", "BestEffortFIFO"])
async def test_later_jobs_do_not_pass_a_gang(fleet, queues, jobs, strategy):
    await queues.dispatching({"on-prem": 4}, queueingStrategy=strategy)
    await jobs.submit("running", seconds="forever")
    await jobs.running("running")
    await jobs.submit("gang", pods=4, seconds="forever")
    await waits(jobs, "gang", "room")
    later = [f"later-{number}" for number in range(3)]
    for name in later:
        await jobs.submit(name, seconds=0)
    await waits(jobs, later[-1], "StrictFIFO" if strategy == "StrictFIFO" else "held for a job")

    jobs.finish("running")

    await jobs.running("gang", 4)
    assert not any(map(jobs.runs, later))
    jobs.finish("gang")
    await together(*map(jobs.complete, later))


async def test_a_job_goes_to_the_cloud_only_when_the_premises_are_full(fleet, queues, jobs):
    await queues.dispatching({"cloud": 2, "on-prem": 8})
    async with annotated(fleet.manager, kinds.MULTIKUEUE_CLUSTER, "cloud", {keys.PRICES: "cpu=1"}):
        # The premises answer later than the usual head start lasts.
        fleet.link("on-prem").slow(0.4)
        for name, cpus, worker in (("a", 2, "on-prem"), ("b", 6, "on-prem"), ("c", 2, "cloud")):
            await jobs.submit(name, requests=cpus, seconds="forever")
            await jobs.running(name, cluster=worker)


@pytest.mark.full
async def test_a_job_that_queues_beside_tenants_gives_its_quota_to_another(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 4, "cloud": 1}, manager=4)
    await fill(fleet.workers["on-prem"], jobs.namespace, 4)
    await jobs.submit("large", requests=4, seconds=0)
    await jobs.wait_workload("large", has_quota)

    await jobs.submit("small", seconds="forever")

    await jobs.running("small", cluster="cloud")
    await consistently(lambda: jobs.workload("large"), lambda found: not has_quota(found))
    await fleet.workers["on-prem"].client.delete(kinds.WORKLOAD, jobs.namespace, "urgent")
    jobs.finish("small")
    await jobs.complete("large")
