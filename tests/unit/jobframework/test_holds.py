import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Delete, RequeueAfter
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB
from dispatcher.jobframework.job import cancellation
from dispatcher.jobframework.job.holds import SUBMITTING, holds_beside_kueue
from tests.unit.jobframework.world import BATCH_JOB, World


def annotate(world, key, value):
    world.edit(JOB, {"metadata": {"annotations": {key: value}}})
    world.settle()


@pytest.mark.parametrize("key", [keys.HOLD, keys.DEPENDENCY])
def test_a_held_job_has_no_workload_until_it_is_released(key):
    world = World()
    world.submit(annotations={key: "afterok:1"})
    world.settle()
    assert world.workload is None
    assert holds_beside_kueue(world.job)
    annotate(world, key, None)
    assert world.workload is not None


def test_a_cancelled_job_keeps_its_quota_until_its_pods_are_gone():
    world = World()
    world.submit()
    world.settle()
    world.admit()
    world.settle()
    world.pods(active=1)
    annotate(world, keys.CANCELLED, format_time(world.now))
    assert not world.running
    assert world.workload is not None
    world.pods(active=0)
    world.settle()
    assert world.workload is None


def test_abandoned_and_cancelled_jobs_expire():
    world = World()
    world.submit(annotations={keys.HOLD: SUBMITTING}, ttlSecondsAfterFinished=50)
    world.edit(JOB, {"metadata": {"creationTimestamp": format_time(world.now)}})

    def after(seconds, holds_work=True):
        [action] = cancellation.expire(world.job, world.now + seconds, holds_work=holds_work)
        return action

    assert after(0) == RequeueAfter(cancellation.ABANDONED_AFTER)
    assert isinstance(after(cancellation.ABANDONED_AFTER), Delete)
    annotate(world, keys.CANCELLED, format_time(world.now))
    assert after(20) == RequeueAfter(30)
    assert isinstance(after(50), Delete)
    assert isinstance(after(0, holds_work=False), Delete)


def test_a_cancelled_task_is_stopped_or_skipped_but_a_finished_one_is_left_alone():
    world = World()
    world.submit(pods=5, backoffLimitPerIndex=0, annotations={keys.CANCELLED_INDEXES: "0,2-3,9"})
    world.edit(JOB, {"status": {"completedIndexes": "0", "failedIndexes": "1"}})
    pods = [
        {"metadata": {"name": f"p{i}", "uid": "u", "annotations": {keys.COMPLETION_INDEX: str(i)}}}
        for i in (2, 4)
    ]
    indexes = cancellation.indexes_to_cancel(world.view, world.job)
    assert [each.name for each in cancellation.stop_pods(pods, indexes)] == ["p2"]
    [write] = cancellation.skip_indexes(world.job, pods, indexes)
    assert write.patch["status"] == {"failedIndexes": "1,3"}
    assert BATCH_JOB.progress(world.job)["failedIndexes"] == "1-3"


def test_an_array_is_ready_without_the_tasks_that_have_failed():
    world = World()
    world.submit(pods=3, backoffLimitPerIndex=0)
    world.edit(JOB, {"status": {"ready": 2, "failedIndexes": "1"}})
    assert BATCH_JOB.pods_ready(world.job)
