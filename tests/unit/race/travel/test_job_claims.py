import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import JOBSET
from dispatcher.jobs.jobset import JobSet
from dispatcher.race.travel.job_claims import Cleanup
from tests.training import build_jobset, with_claim_policy

KIND = JobSet()


def remote_jobset(existing):
    jobset = with_claim_policy(build_jobset("team", "a"))
    jobset["spec"]["volumeClaimPolicies"].append({"templates": [{"metadata": {"name": "logs"}}]})
    assert KIND.generated_claims(jobset) == {"checkpoints-a": False, "logs-a": False}
    KIND.strip_for_worker(jobset)
    KIND.reuse_claims(jobset, existing, {"made-for": "a"})
    return jobset


def volumes(jobset):
    return {name: pod["spec"].get("volumes") for name, pod in KIND.pod_templates(jobset).items()}


def test_the_first_attempt_has_the_operator_make_claims_that_it_does_not_own():
    jobset = remote_jobset([])
    assert KIND.generated_claims(jobset) == {"checkpoints-a": True, "logs-a": True}
    [template] = jobset["spec"]["volumeClaimPolicies"][0]["templates"]
    assert template["metadata"]["labels"] == {"made-for": "a"}
    assert volumes(jobset) == {"leader": None, "workers": None}


def test_a_claim_that_exists_becomes_a_volume_of_the_jobs_that_mount_it():
    jobset = remote_jobset(["checkpoints-a"])
    assert KIND.generated_claims(jobset) == {"logs-a": True}
    volume = {"name": "checkpoints", "persistentVolumeClaim": {"claimName": "checkpoints-a"}}
    assert volumes(jobset) == {"leader": [volume], "workers": None}


def job(uid, *finalizers):
    return {"metadata": {"uid": uid, "finalizers": list(finalizers)}}


def workload(*owners):
    return {"metadata": {"labels": {keys.JOB_UID: "uid"}, "ownerReferences": list(owners)}}


@pytest.mark.parametrize(
    ("its_job", "its_workload", "verdict"),
    [
        (job("uid"), None, "wait"),
        (None, workload({"kind": JOBSET.name, "controller": True}), "wait"),
        (None, None, "delete"),
        (job("a-namesake"), None, "delete"),
        (job("uid", "orphan"), None, "keep"),
        (None, workload(), "keep"),
    ],
)
def test_claims_are_deleted_only_after_their_job_and_its_workload(its_job, its_workload, verdict):
    cleanup = Cleanup(KIND, ("team", "a"), "uid", ("team", "jobset-a"), "w1", ["checkpoints-a"])
    assert cleanup.verdict(its_job, its_workload) == verdict
