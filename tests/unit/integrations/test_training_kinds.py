"""Where JobSets and PyTorchJobs differ from the contract's common ground."""

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import PRIORITY_CLASS
from dispatcher.api.objects import status_of
from dispatcher.integrations.kind import RankLabels
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.workload.ownership import new_workload
from dispatcher.jobframework.workload.priority import follow_job_priority
from tests.training import build_jobset, build_pytorch_job, set_time_to_live
from tests.unit.integrations import states
from tests.unit.jobframework.world import World

JOBSET = JOB_KINDS["jobset.x-k8s.io/jobset"]
PYTORCH = JOB_KINDS["kubeflow.org/pytorchjob"]


def jobset(status=None, **options):
    return build_jobset("team", "a", **options) | {"status": status or {}}


def pytorch(status=None, **options):
    return build_pytorch_job("team", "a", **options) | {"status": status or {}}


def sizes(job_kind, job):
    return {each["name"]: each["count"] for each in job_kind.pod_sets(job)}


def test_a_replicated_job_is_charged_for_the_pods_that_run_at_once_and_ranks_them():
    job = jobset(workers=3, parallelism=4, completions=2)
    assert sizes(JOBSET, job) == {"leader": 2, "workers": 6}
    ranks = RankLabels(keys.COMPLETION_INDEX, "jobset.sigs.k8s.io/job-index", 3)
    assert JOBSET.rank_labels(job, "workers") == ranks
    assert JOBSET.rank_labels(jobset(completionMode="NonIndexed"), "workers") is None


@pytest.mark.parametrize(
    ("policy", "restarts", "spare"),
    [
        ({}, 0, {"workers": 2}),
        ({"maxRestarts": 2}, 1, {}),
        ({"maxRestarts": 2}, 2, {"workers": 2}),
        ({"rules": [{"action": "RestartJobSetAndIgnoreMaxRestarts"}]}, 0, {}),
    ],
)
def test_finished_jobs_give_quota_back_only_if_no_restart_can_need_it(policy, restarts, spare):
    status = states.jobset({"active": 1}, {"succeeded": 1}, restartsCountTowardsMax=restarts)
    assert JOBSET.reclaimable_pods(jobset(status, pods=2, spec={"failurePolicy": policy})) == spare


def test_jobs_that_wait_for_another_to_complete_are_not_awaited_as_ready():
    job = jobset(states.jobset({"active": 1, "ready": 1}, {}))
    workers = job["spec"]["replicatedJobs"][1]
    workers["dependsOn"] = [{"name": "leader", "status": "Ready"}]
    assert not JOBSET.pods_ready(job)
    workers["dependsOn"][0]["status"] = "Complete"
    assert JOBSET.pods_ready(job)
    assert not JOBSET.pods_ready(job | {"status": states.jobset({"succeeded": 1}, {})})


def test_a_jobsets_verdict_is_held_back_until_its_other_jobs_have_stopped():
    remote = jobset(
        states.jobset({"succeeded": 1}, {"active": 2}, "Completed", terminalState="Completed")
    )
    job = jobset()
    JOBSET.mirror_status(job, remote, {}, 0)

    assert JOBSET.is_ending(remote)
    assert JOBSET.outcome(remote) is None
    assert not is_true(job, "Completed")
    assert "terminalState" not in status_of(job)


def test_restarts_add_up_on_a_worker_that_cannot_resume():
    job = jobset()
    JOBSET.mirror_status(job, jobset(states.jobset({}, {}, restarts=1)), {"restarts": 2}, 0)
    assert status_of(job)["restarts"] == 3


def test_a_stop_counts_only_once_the_operator_has_answered_it():
    pending = pytorch(states.pytorch({}, {}))
    PYTORCH.set_suspended(pending, True)
    assert PYTORCH.has_pods(pending)
    pending["status"]["conditions"] = states.conditions("Suspended")
    assert not PYTORCH.has_pods(pending)


@pytest.mark.parametrize(("verdict", "workers"), [("Succeeded", {"succeeded": 2}), ("Failed", {})])
def test_an_ended_pytorch_job_shows_no_active_pod_on_the_manager(verdict, workers):
    job = pytorch()
    PYTORCH.mirror_status(job, pytorch(states.pytorch({}, {"active": 2}, verdict)), {}, 0)
    assert status_of(job)["replicaStatuses"]["Worker"] == workers


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"minReplicas": 1, "maxReplicas": 8}, None),
        ({"minReplicas": 1, "maxReplicas": 2, "metrics": []}, None),
        ({"metrics": []}, None),
        ({"maxReplicas": 8, "metrics": []}, "beyond its quota, from 2 to 8"),
        ({"minReplicas": 3, "metrics": []}, "beyond its quota, from 2 to 3"),
        ({"maxReplicas": 1, "metrics": []}, "scale itself down"),
        ({"maxReplicas": "8", "metrics": []}, "maxReplicas: must be a whole number"),
    ],
)
def test_a_pytorch_job_may_scale_itself_only_within_its_quota(policy, cause):
    problems = PYTORCH.problems(pytorch(spec={"elasticPolicy": policy}))
    assert [cause in problem for problem in problems] == ([True] if cause else [])


@pytest.mark.parametrize(
    ("asked", "given"), [(None, "Running"), ("None", "Running"), ("All", "All")]
)
def test_an_ended_pytorch_job_leaves_no_pod_running_on_a_worker(asked, given):
    job = pytorch(spec={"runPolicy": {"cleanPodPolicy": asked}})
    PYTORCH.strip_for_worker(job)
    assert job["spec"]["runPolicy"] == {"cleanPodPolicy": given}


def test_a_pytorch_job_that_has_scaled_itself_down_keeps_its_quota():
    job = pytorch(workers=1, spec={"elasticPolicy": {"maxReplicas": 4, "metrics": []}})
    assert sizes(PYTORCH, job) == {"master": 1, "worker": 4}


def test_a_pytorch_jobs_own_priority_class_comes_before_its_pods():
    world = World()
    world.add(PRIORITY_CLASS, "gang", value=7)
    job = pytorch(spec={"runPolicy": {"schedulingPolicy": {"priorityClass": "gang"}}})
    job["metadata"]["uid"] = "uid"
    PYTORCH.pod_templates(job)["master"]["spec"]["priorityClassName"] = "other"
    workload = new_workload(PYTORCH, job, dispatched=False)

    follow_job_priority(world.view, job, workload)

    assert workload["spec"]["priority"] == 7


@pytest.mark.parametrize(
    ("job_kind", "spec", "cause"),
    [
        (JOBSET, None, "spec.replicatedJobs: must list"),
        (JOBSET, {"replicatedJobs": ["a"]}, "spec.replicatedJobs: must list"),
        (JOBSET, {"replicatedJobs": [{"name": "a"}]}, "containers: must list"),
        (JOBSET, {"replicatedJobs": [{"name": "A"}]}, "[0].name: must be"),
        (JOBSET, jobset(workers=-1)["spec"], "[1].replicas: must be"),
        (JOBSET, jobset(workers=2**30, pods=2)["spec"], "[1]: has more than"),
        (PYTORCH, None, "must have at least one of Master"),
        (PYTORCH, {"pytorchReplicaSpecs": {"Chief": {}}}, "the only roles"),
        (PYTORCH, {"pytorchReplicaSpecs": {"Worker": 3}}, "Worker.template.spec.containers"),
    ],
)
def test_a_malformed_job_is_refused_by_its_field(job_kind, spec, cause):
    job = {"metadata": {"name": "a"}, "spec": spec}
    assert cause in "; ".join(job_kind.problems(job))
    assert job_kind.managed_by(job) is None


def test_the_time_to_live_runs_from_the_verdict():
    ended = pytorch(states.pytorch({}, {}, "Failed"))
    assert PYTORCH.expires_at(ended) is None
    assert PYTORCH.expires_at(set_time_to_live(ended, 5)) == parse_time(states.STAMP) + 5
    assert PYTORCH.expires_at(set_time_to_live(pytorch(), 5)) is None
