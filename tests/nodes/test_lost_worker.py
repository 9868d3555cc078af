"""A job on a worker that is cut off runs elsewhere only once an administrator has released it."""

import pytest

pytestmark = pytest.mark.full


async def test_a_released_job_starts_elsewhere_and_its_old_container_stops_on_return(fleet, member):
    gpu, cloud = fleet.workers.values()
    await fleet.shell("kfleet cluster cordon cloud")
    try:
        await member.submit("a")
        await member.running("a")
    finally:
        await fleet.shell("kfleet cluster uncordon cloud")

    async with gpu.cut_off_from_the_manager():
        await member.until(
            "a",
            lambda: member.why("a"),
            lambda why: "kfleet cluster lost gpu" in why,
            what="the loss of the worker",
        )
        assert await member.starts("a") == ["gpu"]
        assert "Released 1 job." in await fleet.shell("kfleet cluster lost gpu --yes")
        await member.running("a", 2)

    assert [worker for worker, _ in await member.running("a")] == [cloud]
    await member.finish("a")
    await member.succeeded("a")
