"""What the controllers rely on in every job kind. A new kind adds a builder and its states here."""

import re

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.config.job_kinds import JobKindDefinition
from dispatcher.api.formats.names import DNS_LABEL
from dispatcher.api.objects import clone, merge_diff, status_of
from dispatcher.integrations.kind import RESUMED
from dispatcher.integrations.registry import BUILT_IN_KINDS, JOB_KINDS, declare_kinds, kind_of_owner
from dispatcher.jobframework.files.places import FilesError
from dispatcher.jobframework.files.plan import read_plan
from dispatcher.jobframework.files.sidecar import add_sidecars
from dispatcher.jobframework.policy.submission import submission_problems
from dispatcher.jobframework.workload.matching import mismatch
from dispatcher.jobframework.workload.ownership import new_workload
from dispatcher.jobframework.workload.templates import as_started, as_submitted
from dispatcher.scheduler.objects.read.pod_requests import pod_requests
from dispatcher.server.rbac.roles import REMOTE_RULES, declared_rules
from kfleet.client.resubmission import change_pods, copy_job
from kfleet.client.submit.options import PodOptions
from tests.training import BUILDERS, SIMULATION, runtime_for, set_time_to_live
from tests.unit.integrations.states import STATES
from tests.unit.jobframework.world import SPOT, World

NOW = 2_000_000.0


@pytest.fixture(params=BUILDERS)
def job_kind(request):
    declare_kinds([JobKindDefinition.model_validate(SIMULATION).to_json()])
    return JOB_KINDS[request.param]


@pytest.fixture
def job(job_kind):
    """Three pods of one CPU."""
    built = BUILDERS[job_kind.framework]("team", "a", "queue")
    built["metadata"] |= {"uid": "uid", "generation": 1}
    return built


@pytest.fixture
def in_state(job_kind, job):
    def in_state(state):
        if state not in STATES[job_kind.framework]:
            pytest.skip(f"no status of a {job_kind.kind.name} shows this")
        return clone(job | {"status": STATES[job_kind.framework][state]})

    return in_state


def test_every_built_in_kind_is_covered():
    assert {job_kind.framework for job_kind in BUILT_IN_KINDS} <= BUILDERS.keys() & STATES.keys()


def test_the_kind_is_found_by_its_objects_and_may_be_made_on_workers(job_kind, job):
    assert kind_of_owner(job) is job_kind
    rules = [*REMOTE_RULES, *declared_rules("create")]
    assert any(rule.kind is job_kind.kind and "create" in rule.verbs for rule in rules)
    assert submission_problems(job_kind, job) == []


def test_pod_sets_count_every_pod_and_leave_the_job_unchanged(job_kind, job):
    before = clone(job)
    pod_sets = job_kind.pod_sets(job)

    assert sum(each["count"] for each in pod_sets) == 3
    assert {each["name"]: each["template"] for each in pod_sets} == job_kind.pod_templates(job)
    for pod_set in pod_sets:
        assert re.fullmatch(DNS_LABEL, pod_set["name"])
    assert job == before


def test_pod_sets_do_not_depend_on_the_order_of_keys_or_on_the_cluster(job_kind, job):
    def reversed_keys(value):
        if isinstance(value, dict):
            return {name: reversed_keys(value[name]) for name in reversed(value)}
        return list(map(reversed_keys, value)) if isinstance(value, list) else value

    remote = reversed_keys(job)
    job_kind.strip_for_worker(remote)
    assert job_kind.pod_sets(remote) == job_kind.pod_sets(job)


def test_a_start_edits_only_what_may_change_and_a_stop_undoes_it(job_kind, job):
    job_kind.set_suspended(job, True)
    workload = new_workload(job_kind, job, dispatched=False)
    assignments = [
        {"name": name, "flavors": {"cpu": "spot"}} for name in job_kind.pod_templates(job)
    ]
    workload["status"] = {"admission": {"clusterQueue": "shared", "podSetAssignments": assignments}}

    started = as_started(World().view, job_kind, job, workload)

    assert not job_kind.is_suspended(started)
    assert not mismatch(job_kind, started, workload)
    for name, template in job_kind.pod_templates(started).items():
        added = merge_diff(job_kind.pod_templates(job)[name], template)
        assert added["spec"] == {"nodeSelector": {"pool": "spot"}, "tolerations": [SPOT]}
        marks = {keys.POD_JOB_UID: "uid"} if job_kind.marks_pods else {}
        queues = {keys.LOCAL_QUEUE_NAME: "queue", keys.CLUSTER_QUEUE_NAME: "shared"}
        assert added["metadata"] == {"labels": marks | queues}
    job_kind.set_suspended(started, True)
    assert as_submitted(job_kind, started) == job


def test_the_workers_job_is_its_operators_and_outlives_its_result(job_kind, job):
    assert job_kind.managed_by(job) is None
    job_kind.set_managed_by(set_time_to_live(job, 0), keys.DISPATCH_CONTROLLER)
    assert job_kind.managed_by(job) == keys.DISPATCH_CONTROLLER

    job_kind.strip_for_worker(job)

    assert job_kind.managed_by(job) is None
    assert "ttlSecondsAfterFinished" not in str(job)


@pytest.mark.parametrize(
    ("state", "has_pods", "ready", "succeeded"),
    [
        ("new", False, False, None),
        ("starting", True, False, None),
        ("running", True, True, None),
        ("succeeded", False, None, True),
        ("failed", False, None, False),
    ],
)
def test_the_status_is_read_alike_on_the_worker_and_on_the_manager(
    job_kind, job, in_state, state, has_pods, ready, succeeded
):
    remote = in_state(state)
    job_kind.mirror_status(job, remote, {}, NOW)

    assert remote == in_state(state)
    for each in (remote, job):
        outcome = job_kind.outcome(each)
        assert job_kind.has_pods(each) == has_pods
        assert ready in (None, job_kind.pods_ready(each))
        assert (outcome and outcome.succeeded) == succeeded


@pytest.mark.parametrize("state", ["new", "starting", "running", "succeeded", "failed"])
def test_mirroring_again_writes_nothing(job_kind, job, in_state, state):
    offsets = job_kind.counter_offsets(in_state("progressed"))
    job_kind.mirror_status(job, in_state(state), offsets, NOW)
    once = clone(job)
    job_kind.mirror_status(job, in_state(state), offsets, NOW + 60)
    assert job == once


def test_a_job_that_lost_its_worker_shows_no_pods(job_kind, job, in_state):
    job_kind.mirror_status(job, in_state("running"), {}, NOW)
    job_kind.set_suspended(job, True)

    job_kind.mirror_no_pods(job, NOW)

    assert "uspended" in str(status_of(job)) or job_kind not in BUILT_IN_KINDS
    assert not (job_kind.has_pods(job) or job_kind.pods_ready(job) or job_kind.outcome(job))
    once = clone(job)
    job_kind.mirror_no_pods(job, NOW + 60)
    assert job == once


def test_progress_survives_a_move_and_is_counted_once(job_kind, job, in_state):
    job_kind.mirror_status(job, in_state("progressed"), {}, NOW)
    job_kind.mirror_no_pods(job, NOW)
    progress, offsets = job_kind.progress(job), job_kind.counter_offsets(job)
    assert progress == job_kind.progress(in_state("progressed"))

    remote = in_state("new")
    job_kind.mirror_status(job, remote, offsets, NOW)
    assert job_kind.progress(job) == progress
    job_kind.resume(remote, progress, NOW)
    resumed = clone(remote)
    job_kind.resume(remote, progress, NOW + 60)
    job_kind.mirror_status(job, remote, offsets, NOW)

    assert remote == resumed
    assert job_kind.progress(job) == job_kind.progress(remote) == progress
    assert not is_true(job, RESUMED)
    assert "observedGeneration" not in str(status_of(job))


def test_an_upload_reaches_every_pod_of_the_workers_job_and_costs_nothing(job_kind, job):
    charged = [pod_requests(each["template"]["spec"]) for each in job_kind.pod_sets(job)]
    job["metadata"].setdefault("annotations", {})[keys.UPLOAD] = "0" * 64
    assert job_kind.problems(job) == []
    if job_kind.framework == "pod":
        with pytest.raises(FilesError, match="can have no upload"):
            add_sidecars(job_kind, job, "kfleet:1", ())
        return
    for _ in range(2):
        add_sidecars(job_kind, job, "kfleet:1", ())
        job_kind.save_templates(job)
    if job_kind.runtime_kinds:
        job_kind.attach_runtime(job, job_kind.detach_runtime(job, "own"))

    pod_sets = job_kind.pod_sets(job)
    assert [pod_requests(each["template"]["spec"]) for each in pod_sets] == charged
    for pod_set in pod_sets:
        assert read_plan(pod_set["template"]).upload == "0" * 64
        assert len(pod_set["template"]["spec"]["initContainers"]) == 2


def test_a_job_whose_outputs_are_lost_can_be_failed_on_the_manager(job_kind, in_state):
    if job_kind.kind.group == "ray.io":
        pytest.skip("it can have no outputs")
    job = in_state("running")
    job_kind.mark_failed(job, "OutputsNotStored", "lost", NOW)
    outcome = job_kind.outcome(job)
    assert (outcome.succeeded, outcome.message, job_kind.has_pods(job)) == (False, "lost", False)


def test_a_copy_is_submitted_with_the_image_and_the_resources_that_it_was_given(job_kind, job):
    again = copy_job(job_kind, job)
    change_pods(job_kind, again, PodOptions(image="newer", cpu="3"))
    if job_kind.runtime_kinds:
        job_kind.attach_runtime(again, runtime_for(job))

    assert again.keys() == job.keys()
    for template in job_kind.pod_templates(again).values():
        assert template["spec"]["containers"][0]["image"] == "newer"
        assert pod_requests(template["spec"])["cpu"] == 3
