import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import annotations_of, clone, uid_of
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.job.spec_edits import spec_hash, why_refused
from kfleet.sandbox.manifests import build_job
from tests.training import BUILDERS
from tests.unit.jobframework.world import BATCH_JOB, KEY, World

JOBSET, PYTORCH = "jobset.x-k8s.io/jobset", "kubeflow.org/pytorchjob"
WORKER = "pytorchReplicaSpecs.Worker"


def refusal(framework, path, value, *, has_agent=True):
    old = BUILDERS[framework](*KEY, "queue")
    old["spec"] |= {"completions": 8} if framework == "batch/job" else {}
    holder = new = clone(old)
    *parents, field = f"spec.{path}".split(".")
    for name in parents:
        holder = holder[int(name)] if name.isdigit() else holder.setdefault(name, {})
    holder[field] = value
    return why_refused(JOB_KINDS[framework], old, new, has_agent=has_agent)


@pytest.mark.parametrize(
    ("framework", "path", "value", "named"),
    [
        ("batch/job", "completions", 3, "spec.completions"),
        ("batch/job", "podReplacementPolicy", "Failed", "spec.podReplacementPolicy"),
        (JOBSET, "coordinator", {"replicatedJob": "leader"}, "spec.coordinator"),
        (
            JOBSET,
            "replicatedJobs.1.template.spec.completions",
            5,
            "spec.replicatedJobs[1].template.spec.completions",
        ),
        (PYTORCH, "nprocPerNode", "2", "spec.nprocPerNode"),
        (PYTORCH, f"{WORKER}.template.spec.volumes", [{}], f"spec.{WORKER}.template.spec.volumes"),
    ],
)
def test_an_edit_that_cannot_reach_the_worker_is_refused_by_name(framework, path, value, named):
    assert refusal(framework, path, value).startswith(f"{named}: cannot change while")


@pytest.mark.parametrize(
    ("framework", "path", "value"),
    [
        ("batch/job", "parallelism", 1),
        ("batch/job", "ttlSecondsAfterFinished", 5),
        ("batch/job", "activeDeadlineSeconds", 5),
        (JOBSET, "ttlSecondsAfterFinished", 5),
        (PYTORCH, "runPolicy.backoffLimit", 5),
        (PYTORCH, f"{WORKER}.replicas", 5),
        (PYTORCH, f"{WORKER}.template.spec.containers.0.image", "other"),
    ],
)
def test_an_edit_that_takes_effect_is_allowed(framework, path, value):
    assert refusal(framework, path, value) == ""


def test_a_limit_is_refused_where_no_agent_would_apply_it():
    assert "no kfleet agent" in refusal("batch/job", "backoffLimit", 5, has_agent=False)


def dispatched():
    world = World(manager=True)
    world.submit(managedBy=keys.DISPATCH_CONTROLLER, completions=8)
    return world


def test_any_edit_to_a_waiting_jobs_template_reaches_its_workload():
    world = dispatched()
    before = uid_of(world.workload)
    world.edit(JOB, {"spec": {"template": {"metadata": {"labels": {"edited": "yes"}}}}})
    assert uid_of(world.workload) == before
    labels = world.workload["spec"]["podSets"][0]["template"]["metadata"]["labels"]
    assert labels == {"edited": "yes"}


@pytest.mark.parametrize(("edit", "replaced"), [("completions", True), ("backoffLimit", False)])
def test_an_edit_during_the_race_has_the_job_dispatched_afresh(edit, replaced):
    world = dispatched()
    world.admit(checks=["dispatch"])
    world.edit(JOB, {"spec": {edit: 1}})
    assert ("deletionTimestamp" in world.workload["metadata"]) == replaced


def test_a_start_and_a_stop_are_not_taken_for_an_edit():
    world = World(manager=True)
    job = build_job(*KEY, "queue", pods=4, parallelism=9, annotations={keys.MIN_PARALLELISM: "1"})
    job["spec"] |= {"suspend": True, "managedBy": keys.DISPATCH_CONTROLLER}
    job["spec"]["template"]["spec"]["tolerations"] = []
    world.put(JOB, job)
    world.settle()
    recorded = annotations_of(world.workload)[keys.JOB_SPEC]
    world.admit(count=2)
    assert world.running

    world.preempt()
    world.settle()

    assert spec_hash(BATCH_JOB, world.job) == recorded
