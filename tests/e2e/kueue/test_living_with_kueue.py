"""The four ways of living with Kueue, on upstream's CRDs and against a real Kueue.

They share three clusters and run in order: `stock` runs Kueue throughout, `ours` runs our agent,
and the manager's cluster changes hands.
"""

from contextlib import asynccontextmanager
from itertools import count

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, WORKLOAD_PRIORITY_CLASS
from dispatcher.api.workloads import has_quota, is_placed
from kfleet.sandbox.fleet import KEEPING_NOTHING, MANAGER, SINGLE_REPLICA, temporary_fleet
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.queues import Queues
from tests.e2e.dispatch.steps import ours_on, preempt_on, says
from tests.e2e.support import build, build_job, eventually, together
from tests.peer import SETTING, Kueue, install_upstream_crds, kueue_program

pytestmark = pytest.mark.skipif(not kueue_program(), reason=f"{SETTING} names no Kueue program")

WORKERS = ("stock", "ours")
PREEMPTING = {"preemption": {"withinClusterQueue": "LowerPriority"}}
NO_MULTIKUEUE = {"featureGates": {"MultiKueue": False}}
QUICK = {
    **SINGLE_REPLICA,
    "multiKueue": {"workerLostTimeout": "8s"},
    "kfleet": {
        "workers": {"probeInterval": "500ms", "probeTimeout": "2s"},
        "fenceMargin": "2s",
        "keepFinishedFor": "0s",
    },
}
_numbers = count(1)


@pytest.fixture(scope="module")
async def mixed(programs):
    async with temporary_fleet(programs, KEEPING_NOTHING) as fleet:
        await together(*(fleet.start_cluster(name) for name in (MANAGER, *WORKERS)))
        await together(*map(install_upstream_crds, fleet.clusters.values()))
        stock = Kueue(fleet.clusters["stock"])
        try:
            await together(stock.start(), fleet.clusters["ours"].install("agent", SINGLE_REPLICA))
            for name in WORKERS:
                await fleet.register(name, await fleet.clusters[name].remote_kubeconfig())
            urgent = build(WORKLOAD_PRIORITY_CLASS, "urgent", value=100)
            for cluster in fleet.clusters.values():
                await cluster.client.apply(WORKLOAD_PRIORITY_CLASS, urgent)
            yield fleet
        finally:
            await stock.kill()


@asynccontextmanager
async def kueue_on(cluster, changes=None):
    kueue = Kueue(cluster)
    try:
        await kueue.start(changes)
        yield kueue
    finally:
        await kueue.uninstall()


async def new_queue(fleet, *workers, manager=2):
    namespace = f"team-{next(_numbers)}"
    await together(*(cluster.create_namespace(namespace) for cluster in fleet.clusters.values()))
    await Queues(fleet, namespace).dispatching(
        dict.fromkeys(workers, 2), manager=manager, worker_spec=PREEMPTING, **PREEMPTING
    )
    return Jobs(fleet.manager, namespace)


async def clean(fleet, jobs):
    for name in WORKERS:
        await eventually(lambda n=name: ours_on(fleet.clusters[n], jobs.namespace), lambda x: not x)


async def run_preempt_delete_and_finish(fleet, worker):
    jobs = await new_queue(fleet, worker)
    await jobs.submit("long", requests=2, seconds="forever")
    await jobs.running("long", cluster=worker)
    await jobs.wait("long", lambda job: job["status"]["ready"])

    await jobs.submit("urgent", labels={keys.PRIORITY_CLASS: "urgent"})
    await jobs.complete("urgent")
    await jobs.running("long")
    await jobs.wait("long", lambda job: job["status"]["ready"])

    await preempt_on(fleet.clusters[worker], jobs.namespace)
    await jobs.stopped("long")
    await jobs.wait("long", lambda job: not job["status"].get("active"))
    await fleet.clusters[worker].kubectl("delete", "workload", "urgent", "-n", jobs.namespace)
    await jobs.running("long")

    await jobs.delete("long")
    await jobs.stopped("long")
    await jobs.submit("last", pods=2)
    await jobs.complete("last")
    await clean(fleet, jobs)
    assert jobs.ran_once("urgent") and jobs.ran_once("last", 2) and len(jobs.runs("long")) == 3


async def test_our_manager_uses_stock_workers_alone_or_beside_our_agents(mixed):
    async with mixed.manager.running("manager", QUICK):
        await run_preempt_delete_and_finish(mixed, "stock")
        jobs = await new_queue(mixed, *WORKERS, manager=4)
        for name in "ab":
            await jobs.submit(name, requests=2, seconds="forever")
        runs = [(await jobs.running(name))[0] for name in "ab"]
        assert {run.cluster for run in runs} == set(WORKERS)
        for name in "ab":
            jobs.finish(name)
            await jobs.complete(name)


async def test_a_stock_worker_restarts_a_moved_job_and_our_agent_gives_it_the_fence(mixed):
    stock = mixed.clusters["stock"]
    async with mixed.manager.running("manager", QUICK):
        jobs = await new_queue(mixed, "stock")
        await jobs.submit("half", pods=2, seconds="forever,0=0", completionMode="Indexed")
        await jobs.wait("half", lambda job: job["status"]["succeeded"])
        await preempt_on(stock, jobs.namespace, cpu=2)
        await says(jobs, "half", "Waiting for a worker")
        await stock.kubectl("delete", "workload", "urgent", "-n", jobs.namespace)
        await says(jobs, "half", "starts over")
        await jobs.delete("half")

        fenced = {keys.ON_WORKER_LOSS: "fence"}
        await jobs.submit("fenced", seconds="forever", annotations=fenced)
        await says(jobs, "fenced", "no live kfleet agent")
        async with stock.running("agent", SINGLE_REPLICA, "--no-admission"):
            await jobs.running("fenced")
            stock.link.cut()
            await jobs.stopped("fenced")
            stock.link.restore()
            await jobs.running("fenced")
            await jobs.delete("fenced")
            await clean(mixed, jobs)


async def test_our_manager_dispatches_while_a_stock_kueue_admits(mixed):
    async with (
        kueue_on(mixed.manager, NO_MULTIKUEUE),
        mixed.manager.running("manager", QUICK, "--no-admission") as manager,
    ):
        await run_preempt_delete_and_finish(mixed, "ours")
        assert await manager.metric("kfleet_standing_down") == 0


async def test_a_stock_manager_uses_our_agent_and_is_then_taken_over(mixed):
    async with kueue_on(mixed.manager) as kueue:
        await run_preempt_delete_and_finish(mixed, "ours")
        queues = [await new_queue(mixed, worker, manager=4) for worker in WORKERS]
        for jobs in queues:
            await jobs.submit("running", requests=2, seconds="forever")
            await jobs.wait("running", lambda job: job["status"]["ready"])
            await jobs.submit("racing", requests=2)
            await jobs.wait_workload("racing", lambda w: w["status"]["nominatedClusterNames"])
            await jobs.submit("waiting", requests=2)
            await jobs.wait_workload("waiting", lambda w: w["status"] and not has_quota(w))

        adopted = await new_queue(mixed, "stock")
        for name in ("preempted", "deleted"):
            await adopted.submit(name, seconds="forever")
            await adopted.wait(name, lambda job: job["status"]["ready"])

        async with mixed.manager.running("manager", QUICK, "--no-admission") as beside:
            await eventually(lambda: "featureGates.MultiKueue: false" in beside.log())
        async with mixed.manager.running("manager", QUICK) as manager:
            await eventually(lambda: "--no-admission" in manager.log())
            assert await manager.metric("kfleet_standing_down") == 1
            await kueue.uninstall()
            for jobs in queues:
                await jobs.wait_workload("running", is_placed)
                jobs.finish("running")
            for jobs in queues:
                for name in ("running", "racing", "waiting"):
                    await jobs.complete(name)
                    assert jobs.ran_once(name)
                await clean(mixed, jobs)

            await adopted.delete("deleted")
            await adopted.stopped("deleted")
            await adopted.submit("urgent", requests=2, labels={keys.PRIORITY_CLASS: "urgent"})
            await adopted.complete("urgent")
            await adopted.running("preempted")
            adopted.finish("preempted")
            await adopted.complete("preempted")
            await clean(mixed, adopted)
            assert [run.outcome for run in adopted.runs("preempted")] == ["stopped", "succeeded"]


async def test_the_way_back_keeps_a_first_attempt_running(mixed):
    async with mixed.manager.running("manager", QUICK):
        jobs = await new_queue(mixed, "stock")
        await jobs.submit("running", requests=2, seconds="forever")
        await jobs.wait("running", lambda job: job["status"]["ready"])
        await jobs.submit("waiting")
        await jobs.wait_workload("waiting")
    async with kueue_on(mixed.manager):
        later = build_job(jobs.namespace, "later", "user-queue")
        await eventually(
            lambda: mixed.manager.client.create(JOB, later, dry_run=True),
            lambda job: job["spec"]["managedBy"],
        )
        await jobs.submit("later")
        await jobs.wait_workload("later")
        jobs.finish("running")
        for name in ("running", "waiting", "later"):
            await jobs.complete(name)
    assert jobs.ran_once("waiting") and jobs.ran_once("running")
