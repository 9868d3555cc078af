"""A worker that is cut off stops a `fence` job's container before the job starts elsewhere."""

import pytest

from tests.nodes.harness.user import UNTIL_FINISHED

pytestmark = pytest.mark.full


async def test_a_cut_off_worker_stops_a_fenced_job_and_keeps_one_that_waits(fleet, member):
    gpu, cloud = fleet.workers.values()
    await fleet.upgrade(
        fleet.manager,
        "--set=config.multiKueue.workerLostTimeout=20s",
        "--set=config.kfleet.fenceMargin=3s",
    )
    await fleet.shell("kfleet cluster cordon cloud")
    try:
        await member.submit("fenced", UNTIL_FINISHED, "--on-worker-loss=fence", "--grace=2s")
        await member.submit("held")
        for name in ("fenced", "held"):
            assert [worker for worker, _ in await member.running(name)] == [gpu]
    finally:
        await fleet.shell("kfleet cluster uncordon cloud")

    async def workers_of_fenced():
        return [worker for worker, _ in await member.running_pods("fenced")]

    async with gpu.cut_off_from_the_manager():
        seen = await member.until(
            "fenced", workers_of_fenced, lambda workers: cloud in workers, what="the second run"
        )
        assert seen == [cloud]
        assert (await member.summary("held"))["state"] == "WorkerLost"
        assert [worker for worker, _ in await member.running_pods("held")] == [gpu]

    for name in ("fenced", "held"):
        await member.finish(name)
        await member.succeeded(name)
    assert await member.starts("fenced") == ["cloud", "gpu"]
    assert await member.starts("held") == ["gpu"]
