"""Kinds that are off, that have just been turned on, or whose operator is too old."""

from functools import partial

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import POD, WORKLOAD
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.errors import SandboxError
from tests.e2e.support import build, consistently, eventually

pytestmark = pytest.mark.full

mpi_job = pytest.mark.parametrize("framework", ["kubeflow.org/mpijob"])


@mpi_job
async def test_a_kind_that_is_off_is_refused_and_what_runs_is_left_alone_once_it_is_on(
    fleet, queues, namespace, job
):
    job.cluster = cluster = fleet.workers["on-prem"]
    await queues.local(cluster, 0)
    await cluster.process.restart({"integrations": {"frameworks": ["batch/job"]}})

    async def refusal():
        try:
            await cluster.client.create(job.job_kind.kind, job.build(), dry_run=True)
        except ApiError as error:
            return error.message
        return ""

    await eventually(refusal, lambda said: "add kubeflow.org/mpijob to integrations" in said)

    # As under a release that did not know the kind, the job runs although it has the label.
    unlabelled = job.build()
    queue = {keys.QUEUE_NAME: unlabelled["metadata"]["labels"].pop(keys.QUEUE_NAME)}
    await job.submit(unlabelled)
    runs = await job.runs()
    await cluster.client.patch(job.job_kind.kind, namespace, "a", {"metadata": {"labels": queue}})
    await cluster.process.restart({})

    await eventually(refusal, lambda said: "integrations" not in said)
    await consistently(partial(cluster.client.list, WORKLOAD, namespace), lambda found: not found)
    assert await job.runs() == runs


async def test_a_queued_deployment_is_refused(single, namespace):
    create = ("create", "-n", namespace, "--dry-run=server", "-f", "-")
    deployment = await single.kubectl(
        "create", "deployment", "web", "--image=web", "--dry-run=client", "-o", "json"
    )
    await single.kubectl(*create, stdin=deployment)
    queued = deployment.replace('"app": "web"', f'"app": "web", "{keys.QUEUE_NAME}": "main"', 1)
    with pytest.raises(SandboxError, match="a Deployment is not queued on this cluster"):
        await single.kubectl(*create, stdin=queued)


@mpi_job
async def test_a_job_is_not_dispatched_while_an_old_operator_would_run_it_too(
    fleet, queues, jobs, namespace, job, administrator
):
    container = {"name": "operator", "image": "mpioperator/mpi-operator:0.5.0"}
    spec = {"containers": [container], "schedulingGates": [{"name": "example.com/never"}]}
    operator = build(POD, "operator", namespace, spec=spec)
    operator["metadata"]["labels"] = {"app.kubernetes.io/name": "mpi-operator"}
    await queues.apply(fleet.manager, POD, operator)
    await queues.dispatching({"cloud": 3})
    await administrator.until("doctor", "-o", "json", shows="OperatorTooOld")

    await job.submit()

    await jobs.wait_workload("a", lambda found: "upgrade the MPI operator to 0.6" in str(found))
    assert not await fleet.workers["cloud"].client.list(WORKLOAD, namespace)
    await fleet.manager.client.delete(POD, namespace, "operator")
    await job.runs(3, "cloud")
