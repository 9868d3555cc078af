"""The manager's real wiring takes jobs from its webhook to their end, on in-memory clusters."""

import asyncio

import pytest

from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import key_of
from kfleet.sandbox.manifests import build, build_job
from kfleet.sandbox.waiting import eventually
from tests.bench.alone import measure
from tests.bench.support.in_memory.fleet import Fleet
from tests.simulation.manifests import BATCH_JOB, NAMESPACE


@pytest.mark.parametrize("one_by_one", [False, True])
async def test_every_job_runs_once_and_leaves_nothing_behind(one_by_one):
    result = await measure(5, one_by_one=one_by_one)

    assert (result.counted, result.leftovers) == (5, 0)
    assert result.writes["workers", "POST", "jobs", 200] == 5
    assert not [write for write in result.writes if write[-1] not in (200, 404, 409)]
    assert 0 < result.stand_in_seconds < result.cpu_seconds


async def test_jobs_that_have_come_and_gone_leave_nothing_in_the_managers_memory():
    async with Fleet(cpus=8).running() as fleet:
        await asyncio.gather(*[await fleet.submit(f"job-{number}") for number in range(6)])
        for number in range(6):
            spec = {"queueName": "none", "podSets": BATCH_JOB.pod_sets(build_job(NAMESPACE, "a"))}
            ordinary = build(WORKLOAD, f"ordinary-{number}", NAMESPACE, spec=spec)
            await fleet.stand_ins.ask(fleet.manager.create, WORKLOAD, ordinary)
        race = fleet.process.record_restore.__self__.current_view()
        await eventually(lambda: len(race.manager.store(WORKLOAD)) == 12)

        def delete_everything():
            for kind in (WORKLOAD, JOB):
                for obj in fleet.manager.all(kind):
                    fleet.manager.delete(kind, *key_of(obj))

        def remembered():
            views = (race.manager, *(worker.cluster for worker in race.workers.values()))
            stores = [view.store(kind) for view in views for kind in (WORKLOAD, JOB)]
            indexes = [index for store in stores for index in store._indexes.values()]
            notes = [worker.attempts for worker in race.workers.values()]
            return [
                each for each in (*stores, *indexes, *notes, race.head_start_waits) if len(each)
            ]

        await fleet.stand_ins.ask(delete_everything)
        await eventually(remembered, lambda left: not left)
