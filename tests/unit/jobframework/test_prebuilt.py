import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import controller_of, finalizers_of, uid_of
from dispatcher.api.workloads import has_quota, is_active
from dispatcher.jobframework.settings import PodsReadySettings
from tests.unit.jobframework.world import StaleWriteError, World, merged

STRANGER = {"apiVersion": "batch/v1", "kind": "Job", "name": "b", "uid": "b", "controller": True}
UNUSABLE = {
    "inactive": {"spec": {"active": False}},
    "gone": {"metadata": {"deletionTimestamp": "now"}},
    "deleting": {"metadata": {"deletionTimestamp": "now", "finalizers": ["example.com/hold"]}},
    "finished": {"status": {"conditions": [{"type": "Finished", "status": "True"}]}},
    "taken": {"metadata": {"ownerReferences": [STRANGER]}},
}


def test_the_claim_is_confirmed_before_the_job_starts():
    world = World()
    world.submit_with_copy()
    (claim,) = world.decide_job()
    assert claim.kind is WORKLOAD
    world.settle()
    assert world.running
    assert controller_of(world.workload)["uid"] == uid_of(world.job)
    assert (finalizers_of(world.workload), world.events, len(world.writes)) == ([], [], 2)


@pytest.mark.parametrize(("age", "starts"), [(0.5, False), (1.5, True), (-3600, True)])
def test_a_start_briefly_awaits_the_job_controllers_first_write(age, starts):
    world = World()
    world.submit_with_copy()
    created = int(world.now) - int(age)
    world.now = created + age
    world.edit(JOB, {"metadata": {"creationTimestamp": format_time(created)}, "status": None})
    assert world.running == starts
    world.edit(JOB, {"status": {"conditions": [{"type": "Suspended", "status": "True"}]}})
    assert world.running


def test_a_claim_loses_to_the_managers_withdrawal():
    world = World()
    world.submit_with_copy()
    claim = world.decide_job()
    world.put(WORKLOAD, merged(world.workload, UNUSABLE["inactive"]))
    with pytest.raises(StaleWriteError):
        world.perform(claim)


@pytest.mark.parametrize("started", [False, True])
@pytest.mark.parametrize("state", UNUSABLE)
def test_a_job_does_not_run_on_a_copy_that_is(state, started):
    world = World()
    world.submit_with_copy()
    if started:
        world.settle()
    world.edit(WORKLOAD, UNUSABLE[state])
    assert not world.running
    assert (world.workload is None) == (state == "gone")
    world.edit(JOB, {"spec": {"suspend": False}})
    assert not world.running


def test_a_job_made_for_an_earlier_copy_leaves_the_present_one_alone():
    world = World()
    world.submit_with_copy({keys.COPY_UID: "earlier"}, requests=2)
    world.settle()
    assert world.writes == []


@pytest.mark.parametrize(("requests", "ending"), [("1000m", None), ("2", "OutOfSync")])
def test_containers_are_compared_by_meaning(requests, ending):
    world = World()
    world.submit_with_copy(requests=requests)
    world.settle()
    assert world.reason("Finished") == ending
    assert world.running == (ending is None)


def test_progress_is_written_before_the_start():
    world = World()
    world.submit_with_copy({keys.PROGRESS: '{"failed": 2}'})
    world.settle()
    assert [(write.kind, write.subresource) for write in world.writes] == [
        (WORKLOAD, ""),
        (JOB, "status"),
        (JOB, ""),
    ]
    assert world.job["status"]["failed"] == 2


def test_unreadable_progress_never_runs_finished_work_again():
    world = World()
    world.submit_with_copy({keys.PROGRESS: "{"})
    world.settle()
    assert (world.running, world.reason("Finished")) == (False, "FailedToStart")


def test_a_claimed_copy_that_is_evicted_never_starts_here_again():
    world = World()
    world.submit_with_copy()
    world.settle()
    world.preempt()
    while has_quota(world.workload):
        world.perform(world.decide_job())
        assert not is_active(world.workload)
    world.settle()
    assert find_condition(world.workload, "Evicted")["message"] == "Made room"
    assert world.reason("Evicted") == "Preempted"

    world.put(WORKLOAD, merged(world.workload, {"spec": {"active": True}}))
    world.admit()
    assert not world.running
    assert not has_quota(world.workload)


def test_a_copy_evicted_before_the_claim_queues_again():
    world = World()
    world.submit_with_copy()
    world.preempt()
    world.settle()
    assert is_active(world.workload)
    assert not has_quota(world.workload)
    world.admit()
    assert world.running


def test_a_copys_pods_are_timed_only_from_the_start():
    world = World(pods_ready=PodsReadySettings(timeout=10))
    world.submit_with_copy()
    world.now += 100
    assert world.decide_workloads() == []
    world.settle()
    assert (world.running, world.wakes) == (True, [10])
    world.wait(10)
    assert world.reason("Evicted") == "PodsReadyTimeout"


def test_a_copy_keeps_the_priority_that_its_manager_gave_it():
    world = World()
    world.submit_with_copy()
    world.edit(WORKLOAD, {"spec": {"priority": 9}})
    world.edit(JOB, {"metadata": {"labels": {keys.PRIORITY_CLASS: "only-on-the-manager"}}})
    assert world.workload["spec"]["priority"] == 9
    assert "annotations" not in world.workload["metadata"]
