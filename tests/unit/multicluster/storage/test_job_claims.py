import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Create
from dispatcher.api.kinds import JOBSET
from dispatcher.api.objects import clone
from dispatcher.api.placement import Placement
from dispatcher.api.store import ClusterView, Stored
from dispatcher.integrations.jobset import JobSet
from dispatcher.multicluster.core.creation import Creation, run_stages
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.remote_objects import Remote
from dispatcher.multicluster.core.settings import DispatchSettings
from dispatcher.multicluster.core.steps import Found, RemoteCreate
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.storage.job_claims import (
    CLAIM_CLEANUP,
    Cleanup,
    record_cleanup,
    reuse_claims,
)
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
    cleanup = Cleanup(
        KIND.framework, ("team", "a"), "uid", ("team", "jobset-a"), "w1", ["checkpoints-a"]
    )
    assert cleanup.verdict(its_job, its_workload) == verdict


def offering(claim, *, when_deleted="Delete", attempt=1, pending=False):
    """What the JobSet's winner is sent, or else what is noted, if it has this claim."""
    jobset = with_claim_policy(build_jobset("team", "a"), whenDeleted=when_deleted)
    jobset["metadata"]["uid"] = "earlier"
    placement = Placement(attempt=attempt, home=("w1", 1))
    dispatch = Dispatch(("team", "jobset-a"), "w", {}, placement, None, KIND, "a", jobset)
    view = DispatchView(ClusterView(), DispatchSettings((KIND,), manager_id="manager"))
    if pending:
        [create] = record_cleanup(view, dispatch, "w1")
        create.body["metadata"] |= {"uid": "record", "resourceVersion": "1"}
        view.manager.store(CLAIM_CLEANUP).put(Stored(create.body))
    jobset["metadata"]["uid"] = "uid"
    offer = RemoteCreate(Create(JOBSET, clone(jobset)), dispatch.key, dispatch.run)
    creation = Creation(view, dispatch, view.worker("w1"), Remote(), offer, offer.create.body, 0.0)
    [lookup] = run_stages([reuse_claims], creation)
    [read] = lookup.reads
    step, *_ = lookup.then(
        Found(forbidden=[read]) if claim == "forbidden" else Found({read: claim})
    )
    if step is offer:
        return "generates" if KIND.generated_claims(offer.create.body) else "mounts"
    return step.state.fault.reason if step.state.fault else "waits"


def made_for(uid):
    return {"metadata": {"labels": {keys.JOB_UID: uid}}}


@pytest.mark.parametrize(
    ("claim", "options", "outcome"),
    [
        (None, {"attempt": 2}, "generates"),
        (made_for("uid"), {}, "mounts"),
        (made_for("earlier"), {"pending": True}, "waits"),
        (made_for("earlier"), {"when_deleted": "Retain"}, "mounts"),
        (made_for("earlier"), {}, "NameClash"),
        ({"metadata": {"name": "from-an-earlier-release"}}, {"attempt": 2}, "mounts"),
        ("forbidden", {}, "generates"),
        ("forbidden", {"attempt": 2}, "mounts"),
    ],
)
def test_a_jobset_mounts_its_own_claim_and_another_only_on_request(claim, options, outcome):
    assert offering(claim, **options) == outcome
