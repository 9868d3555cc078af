"""A worker's health against answers that a real API server cannot be made to give."""

import gc
import weakref

import pytest
from aiohttp import web

from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.store import Stored
from kfleet.sandbox.waiting import eventually
from manager.clusters.worker import Worker
from tests.unit.kube.server import job, listing, serving, status, streaming


def api(minor="34", failures=None):
    """`failures` maps the end of a path to a status code."""

    async def answer(request):
        for end, code in (failures or {}).items():
            if request.path.endswith(end):
                return status(code, "NotFound" if code == 404 else "")
        if request.path == "/version":
            return web.json_response({"major": "1", "minor": minor})
        return await streaming()(request) if "watch" in request.query else listing(1)

    return answer


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (api(minor="30"), "UnsupportedVersion"),
        (api(failures={"": 429}), "Throttled"),
        (api(failures={"jobs": 404}), "MissingAPI"),
        (api(failures={"jobs": 410}), "WatchFailing"),
        (api(failures={"workloads": 404}), "Active"),
    ],
)
async def test_the_verdict_names_the_cause_and_follows_a_repair(answer, reason):
    async with serving() as server:
        server.otherwise = answer
        worker = Worker(await server.connect(name="scripted"), 0.1, 0.3, lambda: None)
        worker.cluster.watch(JOB)
        worker.cluster.watch(WORKLOAD, optional=True)
        worker.start()
        try:
            await eventually(lambda: worker.health.reason, reason.__eq__)
            server.otherwise = api()
            await eventually(lambda: worker.health.state == "healthy")
            assert worker.version == (1, 34)
        finally:
            await worker.close()


async def test_a_closed_connection_frees_its_caches_with_no_collection_of_cycles():
    class Tracked(dict):
        pass

    async with serving() as server:
        server.otherwise = api()
        worker = Worker(await server.connect(name="scripted"), 0.1, 0.3, lambda: None)
        worker.cluster.watch(JOB)
        worker.start()
        await eventually(lambda: worker.health.state == "healthy")
        stored = Stored(job("a", 2))
        reading = weakref.ref(stored.read(Tracked))
        worker.cluster.view.store(JOB).put(stored)
        del stored
        gc.freeze()
        try:
            await worker.close()
            assert reading() is None
        finally:
            gc.unfreeze()
