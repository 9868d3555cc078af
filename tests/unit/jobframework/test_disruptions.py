from itertools import pairwise

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import JOB, POD
from dispatcher.api.objects import owner_reference
from dispatcher.api.reports.deleted_pods import MAX_RECORDED, DeletedPod, read_deleted_pods
from dispatcher.api.workloads import has_quota, is_evicted
from dispatcher.jobframework.pods.disruptions import (
    TRACKING_FINALIZER,
    RemoveTrackingFinalizer,
    decide_disruption,
    deletion_to_record,
    is_uncounted_disruption,
    record_deletion,
)
from kfleet.sandbox.manifests import build
from tests.unit.jobframework.test_job_decision import running
from tests.unit.jobframework.world import merged

DRAINED = {
    "type": "DisruptionTarget",
    "status": "True",
    "reason": "EvictionByEvictionAPI",
    "message": "Eviction API: evicting",
}
DISRUPTED = {"status": {"conditions": [DRAINED]}}
DELETED = {"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}
COUNTED = {"metadata": {"finalizers": []}}


def ended(code, reason="Error"):
    state = {"terminated": {"exitCode": code, "reason": reason}}
    phase = "Failed" if code else "Succeeded"
    return {"status": {"phase": phase, "containerStatuses": [{"name": "main", "state": state}]}}


def pod_of(job, *changes, name="a-1", choice=keys.RESTART_POD):
    pod = build(POD, name, "team", spec={"containers": [{"name": "main"}]})
    pod["metadata"] |= {
        "uid": name,
        "labels": {keys.ON_DISRUPTION: choice},
        "finalizers": [TRACKING_FINALIZER],
        "ownerReferences": [owner_reference(JOB, job)],
    }
    for change in ({"status": {"phase": "Running"}}, *changes):
        pod = merged(pod, change)
    return pod


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ((DISRUPTED, DELETED), True),
        ((DISRUPTED, ended(137)), True),
        ((DISRUPTED,), False),
        ((DELETED,), False),
        ((ended(0), DISRUPTED, DELETED), False),
        ((DISRUPTED, ended(137), COUNTED), False),
    ],
)
def test_only_a_pod_that_its_cluster_really_stops_is_disrupted(changes, expected):
    assert is_uncounted_disruption(pod_of(running().job, *changes)) is expected


def test_a_disrupted_pod_is_replaced_and_its_job_keeps_its_quota():
    world = running()
    pod = pod_of(world.job, DISRUPTED, DELETED)
    actions = decide_disruption(world.view, pod, world.now, admits=True)
    assert actions == [RemoveTrackingFinalizer(pod)]


def test_a_job_whose_pods_work_together_is_evicted_once_and_queues_again():
    world = running()
    pod = pod_of(world.job, DISRUPTED, DELETED, choice=keys.RESTART_JOB)
    assert decide_disruption(world.view, pod, world.now, admits=False) == []
    *eviction, last = decide_disruption(world.view, pod, world.now, admits=True)
    world.perform(eviction)
    assert last == RemoveTrackingFinalizer(pod)
    assert is_evicted(world.workload)
    assert "a-1 was stopped" in find_condition(world.workload, "Evicted")["message"]
    assert decide_disruption(world.view, pod, world.now, admits=True) == [last]
    world.settle()
    world.pods(active=0)
    assert not (world.running or has_quota(world.workload))
    assert find_condition(world.workload, "Requeued")["status"] == "True"


def test_a_disruption_does_not_undo_a_failure_or_touch_the_pod_of_another_job():
    world = running()
    stranger = merged(world.job, {"metadata": {"uid": "earlier"}})
    pod = pod_of(stranger, DISRUPTED, DELETED)
    assert decide_disruption(world.view, pod, world.now, admits=True) == []
    world.edit(JOB, {"status": {"conditions": [{"type": "FailureTarget", "status": "True"}]}})
    pod = pod_of(world.job, DISRUPTED, DELETED, choice=keys.RESTART_JOB)
    assert decide_disruption(world.view, pod, world.now, admits=True) == []


def watch(world, *changes, name="a-1"):
    """Plays each change of a pod in turn, and then its removal."""
    steps = range(len(changes) + 1)
    states = [None, *(pod_of(world.job, *changes[:step], name=name) for step in steps), None]
    for old, new in pairwise(states):
        if deleted := deletion_to_record(old, new):
            world.perform(record_deletion(world.view, new or old, deleted))
    return read_deleted_pods(world.job)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ((ended(0), DELETED), None),
        ((ended(0), DISRUPTED, DELETED), None),
        ((ended(3),), {"code": 3}),
        ((ended(137, "OOMKilled"), DELETED), {"code": 137, "oom": True}),
        ((DELETED, ended(143)), {"code": 143, "interrupted": True}),
        (
            (DISRUPTED, DELETED, ended(0)),
            {"interrupted": True, "reason": DRAINED["reason"], "message": DRAINED["message"]},
        ),
    ],
)
def test_how_a_deleted_pod_ended_is_recorded_in_one_write(changes, expected):
    world = running()
    world.writes.clear()
    wanted = [DeletedPod("a-1", container="main", **expected)] if expected else []
    assert watch(world, *changes) == wanted
    assert len(world.writes) == len(wanted)


def test_the_pod_that_failed_outlasts_the_many_that_were_stopped_for_it():
    world = running()
    watch(world, ended(3), name="a-0")
    for number in range(1, 20):
        recorded = watch(world, DELETED, ended(143), name=f"a-{number}")
    assert [pod.code for pod in recorded] == [143] * (MAX_RECORDED - 1) + [3]


def test_the_pods_of_an_evicted_job_cost_no_write():
    world = running()
    world.preempt()
    world.settle()
    assert watch(world, DELETED, ended(143)) == []


@pytest.mark.parametrize("text", ["", "[]", "7", '{"other": [{}]}', '{"UID": 3}', '{"UID": [3]}'])
def test_a_record_that_someone_has_edited_or_copied_is_ignored(text):
    assert (
        read_deleted_pods({"metadata": {"uid": "UID", "annotations": {keys.DELETED_PODS: text}}})
        == []
    )
