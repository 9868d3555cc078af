"""A claim of one name on each worker: its home, and how an administrator declares or moves it."""

import asyncio

import orjson
import pytest

from dispatcher.api.kinds import PERSISTENT_VOLUME_CLAIM
from dispatcher.api.objects import status_of
from dispatcher.api.workloads import is_finished
from tests.e2e.dispatch.steps import waits
from tests.e2e.dispatch.test_travel import CLAIM, put, submit
from tests.e2e.support import run_kfleet, together

WRITES = [{"persistentVolumeClaim": {"claimName": "team-data"}}]
READS = [{"persistentVolumeClaim": {"claimName": "team-data", "readOnly": True}}]


@pytest.mark.full
async def test_jobs_go_to_a_claims_home_until_it_is_moved_or_declared(
    fleet, queues, jobs, namespace
):
    async def kfleet(*arguments):
        return await run_kfleet(*arguments, "--kubeconfig", str(fleet.manager.kubeconfig))

    await queues.dispatching({"on-prem": 1, "cloud": 1})
    for name in ("on-prem", "cloud"):
        await put(fleet.workers[name], PERSISTENT_VOLUME_CLAIM, namespace, "team-data", spec=CLAIM)

    await together(*(submit(jobs, name, volumes=WRITES, seconds=0.3) for name in "ab"))
    await together(*map(jobs.complete, "ab"))
    [home] = {run.cluster for run in jobs.runs()}
    [other] = {"on-prem", "cloud"} - {home}

    await submit(jobs, "writer", volumes=WRITES)
    await jobs.running("writer", cluster=home)
    await jobs.wait_workload("writer", lambda workload: status_of(workload).get("clusterName"))
    await submit(jobs, "reader", volumes=READS)
    await waits(jobs, "reader", f"runs only on {home}")
    move = ("claim", "move", "team-data", other, "-n", namespace)
    why, doctor, listed, refused = await asyncio.gather(
        kfleet("why", "reader", "-n", namespace),
        kfleet("doctor"),
        kfleet("claim", "list", "-n", namespace, "-o", "json"),
        kfleet(*move),
    )
    for answer in (why, doctor):
        assert f"kfleet claim declare team-data shared -n {namespace}" in answer.stdout
        assert f"kfleet claim move team-data WORKER -n {namespace}" in answer.stdout
    assert f"claim {namespace}/team-data has its home on {home}" in doctor.stdout
    assert [row["home"] for row in orjson.loads(listed.stdout)["items"]] == [home]
    assert refused.returncode and "job writer is writing to claim team-data" in refused.stderr

    for declared in ("shared", "undeclared"):
        answer = await kfleet("claim", "declare", "team-data", declared, "-n", namespace)
        assert answer.returncode == 0, answer.stderr
        await jobs.running("reader", cluster=other)

    for name in ("writer", "reader"):
        jobs.finish(name)
        await jobs.wait_workload(name, is_finished)
    assert (await kfleet(*move)).returncode == 0
    await submit(jobs, "later", volumes=READS, seconds=0)
    await jobs.complete("later")
    assert [run.cluster for run in jobs.runs("later")] == [other]

    assert (await kfleet("claim", "forget", "team-data", "-n", namespace)).returncode == 0
    assert "No claim has a home" in (await kfleet("claim", "list", "-n", namespace)).stderr
