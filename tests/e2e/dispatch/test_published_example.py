import pytest

from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import LOCAL_QUEUE, MULTIKUEUE_CLUSTER
from kfleet.sandbox.jobs import Jobs
from tests.e2e.dispatch.steps import cluster_of
from tests.e2e.support import eventually, reference


@pytest.mark.full
async def test_kueues_own_multikueue_example_works_unchanged(fleet):
    """It also shows that a cluster registered under two names does not lose its jobs."""
    manager, worker = fleet.manager, fleet.workers["cloud"]
    files = {
        manager: reference("examples/multikueue/multikueue-setup.yaml"),
        worker: reference("examples/admin/single-clusterqueue-setup.yaml"),
    }
    jobs = Jobs(manager, "default")
    await fleet.register("worker1-secret", await worker.remote_kubeconfig())
    await manager.client.delete(MULTIKUEUE_CLUSTER, "", "worker1-secret")
    try:
        for cluster, file in files.items():
            await cluster.apply_file(file)
        await eventually(
            lambda: manager.client.get(LOCAL_QUEUE, "default", "user-queue"),
            lambda queue: is_true(queue, "Active"),
        )
        await jobs.submit("published")
        assert cluster_of(await jobs.complete("published")) == "multikueue-test-worker1"
    finally:
        await jobs.delete("published")
        await fleet.unregister("worker1-secret")
        for kind, name in (("localqueue", "user-queue"), ("clusterqueue", "cluster-queue")):
            for cluster in files:
                await cluster.kubectl("delete", kind, name, "--ignore-not-found")
        await manager.client.delete(MULTIKUEUE_CLUSTER, "", "multikueue-test-worker1")
