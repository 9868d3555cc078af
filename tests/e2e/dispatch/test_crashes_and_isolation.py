import asyncio
import time
from contextlib import asynccontextmanager

import orjson
import pytest
from aiohttp import web

from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import JOB
from tests.e2e.dispatch.steps import fill, nothing_left, serving
from tests.e2e.support import eventually, together


@pytest.mark.full
async def test_sixty_jobs_run_once_though_the_manager_is_killed_five_times(
    fleet, queues, jobs, namespace
):
    await queues.dispatching({"on-prem": 2, "cloud": 2, "gpu": 2})
    names = [f"job-{number}" for number in range(60)]
    for kill in range(5):
        await together(*(jobs.submit(name, seconds=0.1) for name in names[kill * 12 :][:12]))
        # Each kill comes at another point of the batch's progress.
        await eventually(lambda kill=kill: len(jobs.runs()) >= kill * 13)
        await fleet.manager.process.kill()
        await fleet.manager.process.start()
    await eventually(
        lambda: fleet.manager.client.list(JOB, namespace),
        lambda found: all(is_true(job, "Complete") for job in found),
        timeout=90,
    )
    await nothing_left(fleet, namespace)
    assert [name for name in names if not jobs.ran_once(name)] == []


async def seconds_to_start(jobs, count):
    began = time.monotonic()
    await together(*(jobs.submit(f"job-{number}", seconds="forever") for number in range(count)))
    await eventually(lambda: len(jobs.runs()) == count)
    return max(run.start for run in jobs.runs()) - began


async def test_isolation_twenty_jobs_start_at_once_beside_a_silent_worker(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 20, "cloud": 20})
    fleet.link("on-prem").silence()
    assert await seconds_to_start(jobs, 20) < 5


@asynccontextmanager
async def misbehaving_workers(fleet):
    """Stand-ins that look healthy, but hang on writes, answer them with 429, or flood events."""
    flooded = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Workload", "spec": {}}

    async def flood(stream):
        for batch in range(2_000):
            lines = []
            for number in range(50):
                version = str(2 + batch * 50 + number)
                metadata = {"namespace": "x", "name": "x", "uid": "x", "resourceVersion": version}
                event = {"type": "MODIFIED", "object": {**flooded, "metadata": metadata}}
                lines.append(orjson.dumps(event) + b"\n")
            await stream.write(b"".join(lines))
            await asyncio.sleep(0.005)

    async def handle(request):
        manner = request.headers["Authorization"].removeprefix("Bearer ")
        if request.path.startswith("/version"):
            return web.json_response({"major": "1", "minor": "34", "gitVersion": "v1.34.0"})
        if request.method != "GET" and manner == "throttles":
            return web.Response(status=429, text="Too many", headers={"Retry-After": "30"})
        if request.method == "GET" and "watch" not in request.query:
            return web.json_response({"metadata": {"resourceVersion": "1"}, "items": []})
        if request.method == "GET":
            stream = web.StreamResponse()
            await stream.prepare(request)
            if manner == "floods" and request.path.endswith("/workloads"):
                await flood(stream)
        return await asyncio.Event().wait()

    host, manners = fleet.workers["gpu"], ("hangs", "throttles", "floods")
    async with serving(host, handle) as port:
        try:
            for manner in manners:
                await fleet.register(manner, host.build_kubeconfig(token=manner, port=port))
            await fleet.wait_until_active(*manners)
            yield manners
        finally:
            for manner in manners:
                await fleet.unregister(manner)


@pytest.mark.full
async def test_isolation_workers_that_hang_crawl_throttle_or_flood_cost_the_others_nothing(
    fleet, queues, jobs
):
    async with misbehaving_workers(fleet) as bad:
        await queues.dispatching({**dict.fromkeys(bad), "on-prem": 1, "cloud": 20})
        await fill(fleet.workers["on-prem"], jobs.namespace)
        fleet.link("on-prem").slow(0.7)
        assert await seconds_to_start(jobs, 20) < 5


@pytest.mark.full
async def test_watches_that_are_closed_or_cut_when_idle_lose_no_event(fleet, queues, jobs):
    await queues.dispatching({"cloud": 2})
    link = fleet.link("cloud")
    link.limit_idle(0.3)
    link.drop_connections()
    await jobs.submit("a", seconds=1)
    await jobs.complete("a")
    assert jobs.ran_once("a")


@pytest.mark.full
async def test_a_standby_takes_over_running_work_without_restarting_it(fleet, queues, jobs):
    await queues.dispatching({"cloud": 2})
    await jobs.submit("a", seconds="forever")
    await jobs.running("a")
    async with fleet.manager.replica() as standby:
        await fleet.manager.process.stop()
        await eventually(lambda: standby.metric("kfleet_leader"), timeout=3)
        jobs.finish("a")
        await jobs.complete("a")
    assert jobs.ran_once("a")
