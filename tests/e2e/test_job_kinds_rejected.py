"""JobSets and PyTorchJobs leave a worker that creates no pods for them."""

import pytest

from dispatcher.api.kinds import JOBSET, PYTORCH_JOB
from tests.e2e.dispatch.steps import endings_of
from tests.e2e.dispatch.test_rejection import (
    IMPATIENT,
    ON_PREM_FIRST,
    enforce_pod_security,
    first_cause,
)
from tests.e2e.support import together
from tests.e2e.support.operators import fake_operators, install_crds
from tests.training import build_jobset, build_pytorch_job


@pytest.mark.full
async def test_a_job_leaves_a_worker_that_has_no_operator_or_forbids_its_pods(
    fleet, queues, jobs, namespace
):
    manager, worker, cloud = fleet.manager, fleet.workers["on-prem"], fleet.workers["cloud"]
    await together(*(install_crds(each, JOBSET, PYTORCH_JOB) for each in (manager, worker, cloud)))
    await manager.process.restart(IMPATIENT)
    await queues.dispatching({"on-prem": 9, "cloud": 9})

    async def moves(kind, build, name, reason):
        job = build(namespace, name, "user-queue", annotations=ON_PREM_FIRST, seconds="forever")
        await manager.client.create(kind, job)
        moved = [("on-prem", reason), ("cloud", None)]
        await jobs.wait_workload(name, lambda workload: endings_of(workload) == moved, timeout=60)

    try:
        async with fake_operators(cloud):
            await together(
                moves(JOBSET, build_jobset, "set", "NoPodsCreated"),
                moves(PYTORCH_JOB, build_pytorch_job, "torch", "NoPodsCreated"),
            )
            assert await first_cause(jobs, "set") == "no operator has created the JobSet's pods"

            await enforce_pod_security(worker, namespace, "restricted")
            async with fake_operators(worker):
                await moves(JOBSET, build_jobset, "forbidden", "PodsForbidden")
            assert 'violates PodSecurity "restricted:latest"' in await first_cause(
                jobs, "forbidden"
            )
            assert not fleet.history.running(namespace, cluster="on-prem")
    finally:
        for kind in (JOBSET, PYTORCH_JOB):
            await manager.delete_all(kind, namespace)
