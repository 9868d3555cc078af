"""What the commands add to a Job so that a disruption does not fail it, and what `why` says."""

import pytest

from dispatcher.api import keys
from dispatcher.api.objects import clone
from dispatcher.api.reports.deleted_pods import DeletedPod
from kfleet.client.errors import KfleetError
from kfleet.client.jobs.runs import Run
from kfleet.client.jobs.summary import summarize
from kfleet.client.jobs.why.pod_trouble import deleted_pod_trouble
from kfleet.client.submit.build import build_job
from kfleet.client.submit.disruption import (
    IGNORE_DISRUPTIONS,
    restart_disrupted_pods,
    set_on_disruption,
)
from kfleet.client.submit.options import PodOptions
from tests.unit.client.objects import job as failed_job
from tests.unit.slurm.support import draft

ON_EXIT = {"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}


def job_with(**spec):
    job = build_job(PodOptions(image="busybox"), [])
    job["spec"] |= spec
    return job


def choice_of(job):
    return job["spec"]["template"]["metadata"]["labels"][keys.ON_DISRUPTION]


def test_disruptions_are_ignored_before_the_jobs_own_rules_are_tried():
    job = job_with(podFailurePolicy={"rules": [ON_EXIT]})
    restart_disrupted_pods(job)
    assert job["spec"]["podFailurePolicy"]["rules"] == [IGNORE_DISRUPTIONS, ON_EXIT]
    assert choice_of(job) == keys.RESTART_POD


def test_a_job_that_restarts_its_containers_gets_no_policy_that_kubernetes_would_refuse():
    job = job_with()
    job["spec"]["template"]["spec"]["restartPolicy"] = "OnFailure"
    restart_disrupted_pods(job)
    assert "podFailurePolicy" not in job["spec"]
    assert (choice_of(job), job["spec"]["podReplacementPolicy"]) == (keys.RESTART_POD, "Failed")


def test_a_jobs_own_answer_to_a_disruption_is_kept():
    jobs = [
        job_with(podFailurePolicy={"rules": [IGNORE_DISRUPTIONS | {"action": "FailJob"}]}),
        job_with(podReplacementPolicy="TerminatingOrFailed"),
    ]
    for choice in (keys.RESTART_JOB, "fail"):
        jobs.append(job_with())
        set_on_disruption(jobs[-1], choice)
    for job in jobs:
        given = clone(job)
        restart_disrupted_pods(job)
        assert job == given
    set_on_disruption(job, "restart")
    with pytest.raises(KfleetError, match="restart-pod, restart-job, fail"):
        restart_disrupted_pods(job)


@pytest.mark.parametrize(
    ("options", "choice"),
    [("", keys.RESTART_POD), ("-a 1-3", keys.RESTART_POD), ("-N2", keys.RESTART_JOB)],
)
def test_a_script_on_several_nodes_restarts_as_a_whole(options, choice):
    job = draft("#!/bin/sh\n", options).job
    assert choice_of(job) == choice
    ignores = IGNORE_DISRUPTIONS in job["spec"]["podFailurePolicy"]["rules"]
    assert ignores is (choice == keys.RESTART_POD)


def test_why_gives_the_cause_and_the_exit_code_of_each_deleted_pod():
    run = Run(
        deleted=[
            DeletedPod("a", interrupted=True, reason="DeletionByPodGC", message="node is gone"),
            DeletedPod("b", interrupted=True, container="main", code=143),
            DeletedPod("c", container="main", code=137, oom=True),
        ]
    )
    assert run.exit_code == 137
    assert list(deleted_pod_trouble(run, summarize(failed_job(), None))) == [
        (
            "Pod c failed, and has since been deleted. Container main was killed for using too "
            "much memory, and exited with code 137.",
            "Submit it again with more memory: kfleet resubmit train --memory AMOUNT -n team",
        ),
        ("Pod b was deleted while it ran. Container main exited with code 143.", ""),
        ("Pod a was stopped by its cluster (DeletionByPodGC): node is gone.", ""),
    ]
    archived = Run(pods=[{"name": "b", "kept": True}, {"name": "c"}], deleted=run.deleted)
    told = deleted_pod_trouble(archived, summarize(failed_job(), None))
    assert [what.split()[1] for what, _ in told] == ["b", "a"]
