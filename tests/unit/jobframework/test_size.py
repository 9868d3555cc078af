import json
import random

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Delete, Patch, delete, update, update_status
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.kinds import JOB, JOBSET, WORKLOAD
from dispatcher.api.objects import MAX_STORED_BYTES, clone, stored_size
from dispatcher.api.validation.workloads import check_workload
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.workload.oversized import make_room, why_too_large
from dispatcher.jobframework.workload.ownership import new_workload
from kfleet.sandbox.manifests import build_job
from tests.training import BUILDERS, build_jobset
from tests.unit.jobframework.world import BATCH_JOB, KEY, World


def with_variable(job_kind, job, value):
    template = next(iter(job_kind.editable_templates(job).values()))
    template["spec"]["containers"][0]["env"] = [{"name": "V", "value": value}]
    job_kind.save_templates(job)
    return job


def running_oversized():
    """As an earlier release left it."""
    world = World()
    job = with_variable(BATCH_JOB, build_job(*KEY, "queue", suspend=True), "<" * 262_000)
    job["spec"]["template"]["spec"]["nodeSelector"] = {"pool": "spot"}
    world.put(JOB, job)
    world.put(WORKLOAD, new_workload(BATCH_JOB, job, dispatched=False))
    world.admit()
    world.pods(active=1)
    return world


def reporting(world, condition_type):
    edited = world.workload
    set_condition(edited, Condition(condition_type, True, "Because", ""), world.now)
    return update_status(WORKLOAD, world.workload, edited)[0]


@pytest.mark.parametrize("seed", range(20))
def test_the_size_is_that_of_gos_json(seed):
    text = "".join(random.Random(seed).choices('a<>&"\\\n\x01é\u2028\u2029😀', k=200))
    obj = {"metadata": {"managedFields": None}, "spec": {text: text}, "status": None}
    encoded = json.dumps(obj, ensure_ascii=False, separators=(",", ":"))
    for character in "<>&\u2028\u2029":
        encoded = encoded.replace(character, f"\\u{ord(character):04x}")
    assert stored_size(obj) == len(encoded.encode())


@pytest.mark.parametrize("framework", JOB_KINDS)
@pytest.mark.parametrize(
    ("value", "refused"),
    [("<" * 262_000, True), ("a" * 262_000, False), ("a" * MAX_STORED_BYTES, True)],
    ids=["escaped", "plain", "long"],
)
def test_every_kind_is_measured_as_stored(framework, value, refused):
    job_kind = JOB_KINDS[framework]
    job = with_variable(job_kind, BUILDERS[framework](*KEY, "queue"), value)
    assert ("bytes in etcd" in why_too_large(job_kind, job)) == refused


def test_a_workload_written_by_hand_has_the_same_limit():
    assert "bytes in etcd" in str(next(iter(check_workload(running_oversized().workload))))


def test_a_job_that_slipped_past_the_webhook_gets_no_workload():
    world = World()
    world.put(JOB, with_variable(BATCH_JOB, build_job(*KEY, "queue", suspend=True), "&" * 200_000))
    world.settle()
    assert (world.workload, world.events) == (None, ["TooLarge"])


def test_a_workload_with_no_room_for_its_eviction_is_stopped_by_a_write_that_shrinks_it():
    world = running_oversized()
    submitted = clone(world.job["spec"]["template"]["spec"]["containers"])

    world.perform(make_room(world.view, reporting(world, "Evicted")))
    world.settle()

    assert stored_size(world.workload) < 2000
    assert not world.running and "admission" in world.workload["status"]
    world.pods()
    assert world.workload is None and world.events[-1] == "TooLarge"
    pod = world.job["spec"]["template"]["spec"]
    assert (pod["containers"], pod["nodeSelector"]) == (submitted, {"pool": "spot"})


def test_a_running_job_is_not_stopped_to_make_room_for_a_report():
    world = running_oversized()
    assert make_room(world.view, reporting(world, "PodsReady")) == []
    assert make_room(world.view, delete(WORKLOAD, world.workload))


def test_a_job_with_no_room_is_suspended_and_deleted_without_growing():
    world = World()
    job = world.put(JOBSET, build_jobset(*KEY, "queue", spec={"suspend": False}))
    stopped = clone(job)
    stopped["spec"]["suspend"] = True
    stopped["metadata"]["annotations"][keys.STOPPED_RUN] = "uid/1"

    match make_room(world.view, update(JOBSET, job, stopped)[0]):
        case [Patch(patch={"spec": {"suspend": True}, "metadata": metadata})]:
            assert list(metadata) == ["resourceVersion"]
        case other:
            pytest.fail(str(other))
    deletion = make_room(world.view, delete(JOBSET, job, propagation="Foreground"))
    assert deletion == [Delete(JOBSET, *KEY, job["metadata"]["uid"])]
