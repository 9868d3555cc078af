from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, RESOURCE_FLAVOR, WORKLOAD
from dispatcher.api.objects import key_of
from dispatcher.jobframework.handlers import jobs_to_reconcile, workloads_to_reconcile
from tests.unit.jobframework.world import BATCH_JOB, KEY, World, merged


def test_a_queues_policy_wakes_its_workloads_and_its_status_does_not():
    world = World()
    world.submit()
    for kind in (LOCAL_QUEUE, CLUSTER_QUEUE):
        (queue,) = world.view.all(kind)
        stopped = merged(queue, {"spec": {"stopPolicy": "Hold"}})
        counted = merged(queue, {"status": {"pendingWorkloads": 1}})
        assert workloads_to_reconcile(world.view, kind, queue, stopped) == [key_of(world.workload)]
        assert workloads_to_reconcile(world.view, kind, queue, counted) == []


def test_an_unclaimed_copy_and_its_flavor_wake_the_job_that_waits_for_them():
    world = World()
    world.submit_with_copy()
    assert jobs_to_reconcile(world.view, BATCH_JOB, WORKLOAD, None, world.workload) == [KEY]
    world.settle()
    (flavor,) = world.view.all(RESOURCE_FLAVOR)
    assert jobs_to_reconcile(world.view, BATCH_JOB, RESOURCE_FLAVOR, None, flavor) == [KEY]
