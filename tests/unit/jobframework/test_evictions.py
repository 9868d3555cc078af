import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, WORKLOAD
from dispatcher.api.workloads import checks_of, has_quota, is_active, is_admitted, is_evicted
from dispatcher.jobframework.settings import PodsReadySettings
from dispatcher.jobframework.workload.pods_ready import backoff
from tests.unit.jobframework.world import World


def admitted(world=None, checks=(), **options):
    world = world or World()
    world.submit(**options)
    world.admit(checks=checks)
    return world


def answer(world, name, state, **fields):
    checks = [
        {**check, "state": state, **fields} if check["name"] == name else check
        for check in checks_of(world.workload)
    ]
    world.edit(WORKLOAD, {"status": {"admissionChecks": checks}})


def test_a_workload_is_admitted_when_its_last_check_is_ready():
    world = admitted(checks=["one", "two"])
    answer(world, "one", "Ready")
    assert not is_admitted(world.workload)
    answer(world, "two", "Ready", podSetUpdates=[{"name": "main", "annotations": {"seat": "7"}}])
    assert world.running
    assert world.job["spec"]["template"]["metadata"]["annotations"] == {"seat": "7"}


def test_a_retry_waits_as_long_as_the_check_asks():
    world = admitted(checks=["one"])
    answer(world, "one", "Retry", requeueAfterSeconds=30)
    assert (world.reason("Evicted"), world.wakes) == ("AdmissionCheck", [30])
    assert not is_true(world.workload, "Requeued")
    assert checks_of(world.workload)[0]["state"] == "Pending"
    world.wait(30)
    assert world.reason("Requeued") == "BackoffFinished"
    assert "requeueAt" not in world.workload["status"]["requeueState"]


def test_a_rejection_deactivates_until_someone_reactivates():
    world = admitted(checks=["one"])
    answer(world, "one", "Rejected", message="over budget")
    assert not is_active(world.workload)
    assert not has_quota(world.workload)
    assert "over budget" in find_condition(world.workload, "Evicted")["message"]
    world.edit(WORKLOAD, {"spec": {"active": True}})
    assert is_active(world.workload)
    assert world.reason("Requeued") == "Reactivated"


def test_a_stock_manager_can_stop_a_copy_through_its_status():
    world = World()
    world.submit_with_copy()
    world.settle()
    world.set_condition("DeactivationTarget", True, "EvictedOnManagerCluster")
    assert not world.running
    assert world.reason("Evicted") == "DeactivatedDueToEvictedOnManagerCluster"
    assert world.reason("DeactivationTarget") is None


@pytest.mark.parametrize("kind", [LOCAL_QUEUE, CLUSTER_QUEUE])
@pytest.mark.parametrize(
    ("policy", "checks", "evicted"),
    [("Hold", [], False), ("Hold", ["pending"], True), ("HoldAndDrain", [], True)],
)
def test_a_stopped_queue_ends_reservations_and_only_a_drain_ends_runs(
    kind, policy, checks, evicted
):
    world = admitted(checks=checks)
    world.edit(kind, {"spec": {"stopPolicy": policy}})
    assert has_quota(world.workload) != evicted
    assert not is_true(world.workload, "Requeued")
    world.edit(kind, {"spec": {"stopPolicy": "None"}})
    assert world.reason("Requeued") == (f"{kind.name}Restarted" if evicted else None)


def test_a_deleted_local_queue_leaves_running_work_alone():
    world = admitted()
    world.delete(LOCAL_QUEUE)
    assert world.running


def test_execution_time_adds_up_over_runs_and_starts_afresh_on_reactivation():
    world = admitted(labels={keys.MAX_EXECUTION_SECONDS: "100"})
    world.wait(70)
    world.preempt()
    world.settle()
    world.wait(1000)
    world.admit()
    assert world.wakes == [30]
    world.wait(30)
    assert not world.running
    assert world.reason("Evicted") == "DeactivatedDueToMaximumExecutionTimeExceeded"
    world.edit(WORKLOAD, {"spec": {"active": True}})
    world.admit()
    assert world.wakes == [100]


def test_pods_that_are_not_ready_back_off_and_then_give_up():
    settings = PodsReadySettings(timeout=10, backoff_base=100, backoff_max=150, backoff_limit=2)
    world = admitted(World(pods_ready=settings))
    for shortest, longest in ((100, 101), (150, 150)):
        assert world.reason("PodsReady") == "WaitForStart"
        world.wait(10)
        assert world.reason("Evicted") == "PodsReadyTimeout"
        (wait,) = world.wakes
        assert shortest <= wait <= longest
        world.wait(wait)
        world.admit()
    world.wait(10)
    assert world.reason("Evicted") == "DeactivatedDueToRequeuingLimitExceeded"
    assert "requeueState" not in world.workload["status"]


@pytest.mark.parametrize("recovery_timeout", [5, None])
def test_a_job_that_loses_a_pod_has_the_recovery_timeout(recovery_timeout):
    settings = PodsReadySettings(timeout=10, recovery_timeout=recovery_timeout)
    world = admitted(World(pods_ready=settings), pods=2)
    world.pods(active=2, ready=2)
    world.wait(1000)
    world.pods(active=2, ready=1)
    world.wait(4)
    world.pods(active=2, ready=2)
    assert world.reason("PodsReady") == "Recovered"
    world.pods(active=2, ready=1)
    world.wait(5)
    assert is_evicted(world.workload) == (recovery_timeout is not None)


def test_a_dispatched_jobs_pods_are_not_timed_on_the_manager():
    world = World(manager=True, pods_ready=PodsReadySettings(timeout=10))
    admitted(world, managedBy=keys.DISPATCH_CONTROLLER)
    world.wait(1000)
    assert (world.running, world.reason("PodsReady")) == (True, None)


def test_the_jitter_differs_between_workloads_and_a_huge_count_is_capped():
    settings = PodsReadySettings(backoff_base=1000)
    one, two = ({"metadata": {"uid": uid}} for uid in "12")
    assert backoff(one, 1, settings) == backoff(one, 1, settings) != backoff(two, 1, settings)
    assert backoff(one, 2**31, settings) == settings.backoff_max
