import contextlib
import random
import re

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Delete
from dispatcher.api.conditions import is_true
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    CLUSTER_QUEUE,
    JOB,
    NAMESPACE,
    RESOURCE_FLAVOR,
    WORKLOAD,
)
from dispatcher.api.objects import (
    annotations_of,
    clone,
    finalizers_of,
    is_deleting,
    name_of,
    uid_of,
)
from dispatcher.api.placement import Placement, Winner, write_placement
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.workloads import PLACEMENT, has_quota, is_admitted, is_evicted, is_finished
from dispatcher.jobframework.job.decision import decide_job
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload.ownership import belongs_to
from dispatcher.jobframework.workload.templates import as_submitted
from kfleet.sandbox.manifests import build_job
from tests.unit.jobframework.world import BATCH_JOB, SPOT, StaleWriteError, World, merged

COMPLETE = {"status": {"active": 0, "conditions": [{"type": "Complete", "status": "True"}]}}
PARTIAL = {"pods": 5, "annotations": {keys.MIN_PARALLELISM: "2"}}
DISPATCHED = {"managedBy": keys.DISPATCH_CONTROLLER}


def running(world=None, count=None, **options):
    world = world or World()
    world.submit(**options)
    world.admit(count=count)
    world.pods(active=1)
    assert world.running
    return world


def pod_spec_patch(**fields):
    return {"spec": {"template": {"spec": fields}}}


def test_a_job_costs_four_writes_from_submission_to_its_end():
    world = running()
    world.edit(JOB, COMPLETE)
    assert re.fullmatch("job-a-[0-9a-f]{5}", name_of(world.workload))
    assert world.reason("Finished") == "Succeeded"
    assert finalizers_of(world.workload) == []
    assert len(world.writes) == 4
    assert world.events == ["Started"]


def test_one_write_starts_a_job_with_its_flavor_and_its_granted_size():
    world = World()
    world.submit(**PARTIAL)
    world.writes.clear()
    world.admit(count=3)
    (write,) = world.writes
    assert write.patch["spec"] == {
        "suspend": False,
        "parallelism": 3,
        "template": {
            "metadata": {
                "labels": {keys.LOCAL_QUEUE_NAME: "queue", keys.CLUSTER_QUEUE_NAME: "shared"}
            },
            "spec": {"nodeSelector": {"pool": "spot"}, "tolerations": [SPOT]},
        },
    }
    assert belongs_to(BATCH_JOB, world.job, world.workload)


def test_a_job_resumes_without_its_old_start_time_even_if_its_template_is_unchanged():
    world = World()
    world.edit(RESOURCE_FLAVOR, {"spec": None})
    running(world)
    world.preempt()
    world.pods(active=0)
    world.admit()
    assert world.running
    assert "startTime" not in world.job["status"]


def test_quota_is_held_until_no_pod_is_active_or_terminating():
    world = World()
    world.submit(**PARTIAL)
    submitted = world.job["spec"]
    world.admit(count=3)
    world.pods(active=3)
    world.preempt()
    world.settle()
    assert not world.running
    world.pods(terminating=1)
    assert has_quota(world.workload)
    world.pods()
    assert "admission" not in world.workload["status"]
    assert not is_admitted(world.workload)
    assert is_true(world.workload, "Requeued")
    assert world.job["spec"] == submitted


def test_a_start_still_on_its_way_cannot_land_after_the_release():
    world = World()
    world.submit()
    world.reserve()
    late_start = world.decide_job()
    world.preempt()
    world.settle()
    assert not has_quota(world.workload)
    with pytest.raises(StaleWriteError):
        world.perform(late_start)


def test_quota_is_not_released_on_a_cache_that_has_missed_the_start():
    world = World()
    world.submit()
    before_start = world.job
    world.admit()
    world.preempt()
    with pytest.raises(StaleWriteError):
        world.perform(world.decide_job(world.view_with(JOB, before_start)))
    assert has_quota(world.workload)


def test_a_cache_that_has_missed_the_eviction_does_not_restart_the_job():
    world = running()
    admitted = world.workload
    world.preempt()
    world.pods()
    assert world.decide_job(world.view_with(WORKLOAD, admitted)) == []
    world.admit()
    assert world.running


def test_a_cache_that_has_missed_the_admission_does_not_stop_the_job():
    world = World()
    world.submit()
    waiting = world.workload
    world.admit()
    with pytest.raises(StaleWriteError):
        world.perform(world.decide_job(world.view_with(WORKLOAD, waiting)))
    assert world.running


@pytest.mark.parametrize("seed", range(60))
def test_no_job_runs_without_quota_whatever_is_stale_or_late(seed):
    chance, world = random.Random(seed), World()
    world.submit(**PARTIAL)
    submitted, past, late = world.job["spec"], [], []
    for _ in range(120):
        past += [(JOB, world.job), (WORKLOAD, world.workload)]
        step = chance.randrange(5)
        if step == 0 and not has_quota(world.workload):
            world.reserve(count=chance.choice((2, 5)))
        elif step == 1 and has_quota(world.workload) and not is_evicted(world.workload):
            world.preempt()
        elif step == 2:
            status = {"active": 1, "startTime": "t"} if world.running else {"active": 0}
            world.put(JOB, merged(world.job, {"status": status}))
        else:
            late.append(world.decide_job(world.view_with(*chance.choice(past[-12:]))))
            with contextlib.suppress(StaleWriteError):
                world.perform(late.pop(chance.randrange(len(late))) if step == 3 else late[-1])
        if world.running or BATCH_JOB.has_pods(world.job):
            assert has_quota(world.workload)
        assert as_submitted(BATCH_JOB, world.job)["spec"] | {"suspend": True} == submitted


def test_a_job_that_stock_kueue_started_is_kept_running_and_later_restored():
    world = running(count=3, **PARTIAL)
    world.edit(JOB, {"metadata": {"annotations": {keys.ADDED_AT_START: None}}})
    assert world.running
    world.preempt()
    world.pods()
    assert world.job["spec"]["parallelism"] == 5
    assert "nodeSelector" not in world.job["spec"]["template"]["spec"]


@pytest.mark.parametrize(
    "record", ["", "[1]", '{"other":{}}', '{"main":{"count":[-1,1]}}', '{"main":{"labels":3}}']
)
def test_a_senseless_record_of_a_start_is_dropped(record):
    world = World()
    world.submit(annotations={keys.ADDED_AT_START: record})
    assert keys.ADDED_AT_START not in annotations_of(world.job)
    assert world.workload["spec"]["podSets"][0]["count"] == 1


def test_a_partly_admitted_job_cannot_grow_past_what_it_was_granted():
    world = running(count=3, **PARTIAL)
    world.edit(JOB, {"spec": {"parallelism": 5}})
    assert not world.running


def test_a_conflicting_node_selector_fails_the_start_until_the_job_is_edited():
    world = World()
    world.submit()
    world.edit(JOB, pod_spec_patch(nodeSelector={"pool": "reserved"}))
    world.admit()
    assert world.reason("Finished") == "FailedToStart"
    assert not world.running
    world.edit(JOB, pod_spec_patch(nodeSelector=None))
    assert not is_finished(world.workload)


def test_a_job_waits_for_a_flavor_that_is_missing():
    world = World()
    world.submit()
    world.delete(RESOURCE_FLAVOR)
    world.admit()
    assert not world.running
    assert world.events == ["FailedToStart"]


def test_an_edit_updates_a_waiting_workload_and_replaces_one_with_quota():
    world = World()
    world.submit(pods=3)
    first = uid_of(world.workload)
    world.edit(JOB, {"spec": {"parallelism": 2}})
    assert (uid_of(world.workload), world.workload["spec"]["podSets"][0]["count"]) == (first, 2)
    world.admit()
    world.pods(active=2)
    world.edit(JOB, {"spec": {"parallelism": 3}})
    assert not world.running
    assert has_quota(world.workload)
    world.pods()
    assert uid_of(world.workload) != first
    assert "nodeSelector" not in world.workload["spec"]["podSets"][0]["template"]["spec"]


def test_a_job_is_restored_even_if_its_workload_is_removed_by_force():
    world = running()
    podsets = world.workload["spec"]["podSets"]
    world.edit(WORKLOAD, {"metadata": {"finalizers": [], "deletionTimestamp": "now"}})
    assert (world.running, world.workload) == (False, None)
    world.pods()
    assert world.workload["spec"]["podSets"] == podsets


@pytest.mark.parametrize(
    ("finalizers", "held"), [([], False), (["orphan"], False), (["foregroundDeletion"], True)]
)
def test_a_deleted_jobs_workload_goes(finalizers, held):
    world = running()
    world.edit(JOB, {"metadata": {"finalizers": finalizers, "deletionTimestamp": "now"}})
    assert (world.workload is not None) == held
    if held:
        world.pods()
    assert world.workload is None


@pytest.mark.parametrize(
    ("name", "sent_by_a_manager", "on_a_manager", "deleted"),
    [
        ("whole-workers-0", True, False, True),
        ("whole-workers-0", False, False, False),
        ("whole-workers-0", True, True, False),
        ("whole-workers-0-debug", True, False, False),
    ],
)
def test_only_an_orphaned_part_of_a_managers_job_is_deleted(
    name, sent_by_a_manager, on_a_manager, deleted
):
    labels = {"jobset-name": "whole", "replicatedjob-name": "workers", "job-index": "0"}
    job = build_job("team", name, labels={f"jobset.sigs.k8s.io/{k}": v for k, v in labels.items()})
    job["metadata"] |= {"uid": "u", "resourceVersion": "1"}
    if sent_by_a_manager:
        job["spec"]["template"]["metadata"] = {"labels": {keys.WORKLOAD_UID: "w"}}
    view = ClusterView()
    view.store(JOB).put(Stored(job))
    actions = decide_job(view, Settings(manager=on_a_manager), BATCH_JOB, ("team", name), 0.0)
    assert (Delete(JOB, "team", name, "u") in actions) == deleted


def test_a_workload_stripped_of_its_owner_goes():
    world = running()
    world.view.store(JOB).remove(("team", "a"))
    world.edit(WORKLOAD, {"metadata": {"ownerReferences": None}})
    assert world.workload is None


def test_an_unlabelled_job_is_queued_only_in_a_selected_namespace():
    world = World(unlabelled_namespaces={"matchLabels": {"batch": "yes"}})
    world.add(NAMESPACE, "team")
    world.submit("")
    assert world.workload is None
    world.edit(NAMESPACE, {"metadata": {"labels": {"batch": "yes"}}})
    assert "queueName" not in world.workload["spec"]


def test_reclaimed_pods_are_never_taken_back_while_quota_is_held():
    world = running(pods=4)
    for succeeded in (2, 1):
        world.pods(active=2, succeeded=succeeded)
        assert world.workload["status"]["reclaimablePods"] == [{"name": "main", "count": 2}]


def test_a_partly_admitted_job_gives_quota_back_and_is_not_cut_for_the_work_it_has_done():
    world = running(count=3, **PARTIAL)
    world.pods(active=2, succeeded=3)
    assert world.workload["status"]["reclaimablePods"] == [{"name": "main", "count": 3}]
    assert world.running
    world.preempt()
    world.pods()
    world.admit(count=2)
    assert (world.running, world.job["spec"]["parallelism"]) == (True, 5)


def place_on_cloud(world):
    """Records the winner with no reconcile, as it comes in the same write as the admission."""
    placed = clone(world.workload)
    write_placement(placed, Placement(winner=Winner("cloud", "uid", 1.0)), 1.0)
    world.put(WORKLOAD, placed)


def test_a_placed_job_that_cannot_start_is_still_given_its_workers_name():
    world = World(manager=True)
    world.submit(**DISPATCHED)
    place_on_cloud(world)
    world.settle()
    assert (world.running, annotations_of(world.job)[keys.CLUSTER]) == (False, "cloud")


def test_a_dispatched_job_names_its_worker_and_keeps_its_quota_while_placed():
    world = World(manager=True)
    world.submit(pods=2, **DISPATCHED)
    assert finalizers_of(world.workload) == [keys.PLACEMENT_FINALIZER]
    world.edit(JOB, {"status": {"conditions": [{"type": "Suspended", "status": "True"}]}})
    place_on_cloud(world)
    world.writes.clear()
    world.admit()
    assert (len(world.writes), world.events) == (1, [])
    assert annotations_of(world.job)[keys.CLUSTER] == "cloud"
    world.pods(active=1, succeeded=1)
    assert "reclaimablePods" not in world.workload["status"]

    world.preempt()
    world.pods()
    assert has_quota(world.workload)
    world.set_condition(PLACEMENT, False)
    assert not has_quota(world.workload)
    assert keys.CLUSTER not in annotations_of(world.job)

    world.delete(JOB)
    assert is_deleting(world.workload)
    assert finalizers_of(world.workload) == [keys.PLACEMENT_FINALIZER]


def test_suspending_a_dispatched_job_by_hand_is_undone_with_advice():
    world = World(manager=True)
    world.submit(**DISPATCHED)
    place_on_cloud(world)
    world.admit()
    assert (world.running, world.events) == (True, [])
    world.edit(JOB, {"spec": {"suspend": True}})
    assert (world.running, world.events) == (True, ["SuspensionUndone"])


def test_a_job_without_managed_by_never_starts_through_a_dispatching_queue():
    world = World(manager=True)
    world.submit()
    world.add(ADMISSION_CHECK, "dispatch", spec={"controllerName": keys.DISPATCH_CONTROLLER})
    strategy = {"admissionChecks": [{"name": "dispatch"}]}
    world.edit(CLUSTER_QUEUE, {"spec": {"admissionChecksStrategy": strategy}})
    world.admit(checks=["dispatch"])
    world.edit(WORKLOAD, {"status": {"admissionChecks": [{"name": "dispatch", "state": "Ready"}]}})
    assert is_admitted(world.workload)
    assert not world.running
    assert "CannotDispatch" in world.events


@pytest.mark.parametrize(
    "forgery",
    [
        {"metadata": {"name": "another"}},
        {"metadata": {"ownerReferences": [{"uid": "another", "controller": True}]}},
        {"spec": {"podSets": [{"name": "main", "count": 1, "template": {}}]}},
        {"spec": {"maximumExecutionTimeSeconds": 5}},
    ],
)
def test_only_a_jobs_own_workload_belongs_to_it(forgery):
    world = World()
    world.submit()
    assert belongs_to(BATCH_JOB, world.job, world.workload)
    assert not belongs_to(BATCH_JOB, world.job, merged(world.workload, forgery))


@pytest.mark.parametrize("active", [0, 1])
def test_a_managers_job_starts_within_the_template_rules_of_kubernetes_1_36(active):
    world = World(manager=True)
    world.submit(managedBy=keys.DISPATCH_CONTROLLER)
    world.edit(JOB, {"status": {"active": active}} if active else {})
    world.reserve()
    for _ in range(3):
        before = world.job
        world.perform(world.decide_job())
        if world.job["spec"]["template"] != before["spec"]["template"]:
            assert is_true(before, "Suspended") and not before["status"].get("active")
    assert world.running
    assert ("nodeSelector" in world.job["spec"]["template"]["spec"]) == (not active)


def test_a_new_jobs_template_is_edited_only_once_its_controller_has_marked_it_suspended():
    world = World()
    world.submit()
    world.edit(JOB, {"metadata": {"creationTimestamp": format_time(world.now)}})
    world.admit()
    assert not world.running
    world.edit(JOB, {"status": {"conditions": [{"type": "Suspended", "status": "True"}]}})
    assert world.running
