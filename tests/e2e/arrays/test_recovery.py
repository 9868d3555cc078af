"""Each index of a spread array runs once through lost workers, crashes, restores and upgrades."""

import asyncio

import pytest

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import is_spread
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import status_of
from dispatcher.api.placement import read_placement
from kfleet.sandbox.fleet import MANAGER, temporary_fleet
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.queues import Queues
from tests.e2e.arrays.steps import Sweep
from tests.e2e.dispatch.steps import nothing_left
from tests.e2e.dispatch.test_restores import save
from tests.e2e.support import backups, consistently, eventually, run_kfleet, together
from tests.nodes.harness import sources

pytestmark = pytest.mark.full


async def test_a_lost_worker_holds_only_its_own_tasks(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 2, "cloud": 2})
    sweep = await Sweep.submit(jobs, 8, seconds="forever")
    await sweep.shows(active=4)
    fleet.link("cloud").cut()
    await fleet.manager.process.kill()
    await fleet.manager.process.start()

    async def others_succeeded():
        for run in sweep.runs("running"):
            if run.cluster == "on-prem":
                run.finish(0)
        return status_of(await jobs.get("sweep")).get("succeeded") == 6

    await eventually(others_succeeded, timeout=60)
    await consistently(sweep.workers, lambda found: found == {"cloud": 2}, seconds=2)
    fleet.link("cloud").restore()
    await sweep.finish_all()
    assert sweep.indexes() == list(range(8))


async def test_under_requeue_a_lost_workers_tasks_move(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 1, "cloud": 1})
    requeue = {keys.ON_WORKER_LOSS: "requeue"}
    sweep = await Sweep.submit(jobs, 3, seconds="forever", annotations=requeue)
    await sweep.shows(active=2)
    fleet.link("cloud").cut()

    async def has_ended():
        for run in sweep.runs("running"):
            if run.cluster == "on-prem":
                run.finish(0)
        return status_of(await jobs.get("sweep")).get("completionTime")

    await eventually(has_ended, timeout=60)
    assert sweep.indexes("succeeded") == [0, 1, 2]
    fleet.link("cloud").restore()
    await nothing_left(fleet, jobs.namespace)


async def test_a_restored_manager_learns_from_the_chunks_what_has_finished(fleet, queues, jobs):
    manager = fleet.manager
    await queues.dispatching({"on-prem": 2})
    sweep = await Sweep.submit(jobs, 40, seconds="forever")
    await sweep.shows(active=2)
    stamped = await save(fleet, manager)
    for run in sweep.runs("running"):
        run.finish(0)
    await sweep.shows(succeeded=2, active=2)
    await stamped()

    await manager.process.stop()
    await backups.restore(manager)
    await manager.restart_controller_manager()
    await manager.process.start()

    await sweep.shows(succeeded=2, active=2)
    await eventually(
        lambda: manager.client.list(WORKLOAD, jobs.namespace),
        lambda found: any(read_placement(own).is_held_after_restore for own in found),
        timeout=60,
    )
    assert len(sweep.runs()) == 4
    released = await run_kfleet("cluster", "restored", "--yes", "--kubeconfig", manager.kubeconfig)
    assert released.returncode == 0, released.stderr
    await sweep.finish_all(timeout=150)
    assert sweep.indexes() == list(range(40))


@pytest.mark.timeout(400)
async def test_an_array_that_the_last_release_started_finishes_after_an_upgrade(programs):
    assert await sources.has_release(), f"This clone lacks the commit {sources.RELEASE_COMMIT}."
    release = str(await sources.released_tree())
    async with temporary_fleet(programs) as fleet:
        manager, *workers = await asyncio.gather(
            fleet.start_cluster(MANAGER, "manager"),
            *(fleet.start_cluster(name, "agent") for name in ("on-prem", "cloud")),
        )

        async def run(cluster, tree):
            cluster.process.variables = {"PYTHONPATH": tree} if tree else {}
            await cluster.process.restart()

        await together(*(run(cluster, release) for cluster in (manager, *workers)))
        await together(*(cluster.create_namespace("team") for cluster in (manager, *workers)))
        for worker in workers:
            await fleet.register(worker.name, await worker.remote_kubeconfig())
        await Queues(fleet, "team").dispatching({"on-prem": 3, "cloud": 3})
        await fleet.wait_until_active("on-prem", "cloud")
        jobs = Jobs(manager, "team")
        flags = "-n", "team", "--kubeconfig", manager.kubeconfig, "--queue", "user-queue"
        sweep = "--name", "old", "--image", "busybox", "--cpu", "1", "--each", "a=1..6"
        command = "--", "sleep", "1h"
        done = await run_kfleet("submit", *flags, *sweep, *command, env={"PYTHONPATH": release})
        assert done.returncode == 0, done.stderr
        await jobs.running("old-1", 3)
        # A newer command asks for spreading, which that manager does not know.
        asking = await Sweep.submit(jobs, 4, name="asking", seconds="forever")
        await jobs.running("asking", 3)

        await run(manager, None)
        for name, tasks in (("old-1", 6), ("asking", 4)):

            async def has_ended(name=name):
                jobs.finish(name)
                return status_of(await jobs.get(name)).get("completionTime")

            await eventually(has_ended, timeout=60)
            assert jobs.ran_once(name, tasks)
        assert not is_spread(await jobs.get("asking")) and not asking.runs()

        # The agents are still those of the last release, until one is upgraded under its chunks.
        spread = await Sweep.submit(jobs, 20, seconds="forever")
        await spread.running(6)
        await run(workers[0], None)
        await spread.finish_all(timeout=120)
        assert spread.indexes() == list(range(20))
        assert {run.cluster for run in spread.runs() if run.index >= 6} == {"on-prem", "cloud"}
