"""Each cause, with the state that `list` shows for it and what `why` must say."""

import pytest

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.placement import Placement
from dispatcher.api.reasons import Code
from dispatcher.api.reports.history import History
from kfleet.client.jobs.runs import Run
from kfleet.client.jobs.summary import Position, State, summarize, summarize_all
from kfleet.client.jobs.why.explain import Evidence, explain
from tests.unit.client.objects import (
    NOW,
    RESERVED,
    job,
    placed,
    pod,
    racing,
    terminated,
    waiting,
    workload,
)

SHORT = (
    "insufficient unused quota for nvidia.com/gpu in flavor a100, 2 more needed for pod set main"
)
TOO_SMALL = Code.WORKER_TOO_SMALL(offered="4 cpu in small", needed="9 cpu")
STARTED = job(suspend=False, active=1)
FAILED = job(suspend=False, ended="Failed", message="Job has reached the specified backoff limit")
UNSCHEDULABLE = {
    "type": "PodScheduled",
    "status": "False",
    "reason": "Unschedulable",
    "message": "0/3 nodes are available: 3 Insufficient nvidia.com/gpu.",
}


def case(its_job, its_workload, *pods, position=None, **more):
    run = Run(1, "gpu", list(pods)) if pods else None
    return Evidence(summarize(its_job, its_workload, position), run, **more)


def edited(obj, section, **fields):
    obj[section] |= fields
    return obj


def annotated(obj, annotations):
    obj["metadata"]["annotations"] = annotations
    return obj


CAUSES = {
    "quota is in use, and others are ahead": (
        case(job(), waiting(SHORT), position=Position("shared", 4, 9), ahead=["first"]),
        State.QUEUED,
        "has waited 5m in queue research for quota",
        "nvidia.com/gpu in flavor a100, 2 more needed",
        "number 4 of 9 in ClusterQueue shared",
        "Ahead of it: first, 2 of other namespaces.",
        "kfleet priority train CLASS -n team",
    ),
    "it is larger than the quota": (
        case(job(), waiting("insufficient quota for cpu in flavor small: pod set main needs 9")),
        State.QUEUED,
        "Ask for less cpu",
    ),
    "its queue is mistyped": (
        case(job(), waiting("LocalQueue research doesn't exist"), queues=["researchers", "x"]),
        State.QUEUED,
        'Did you mean "researchers"?',
    ),
    "its queue is stopped": (
        case(job(), waiting(Code.LOCAL_QUEUE_STOPPED(queue="research"))),
        State.QUEUED,
        "Ask an administrator about LocalQueue research",
    ),
    "it is behind the head of a strict queue": (
        case(job(), waiting(Code.BEHIND_HEAD(queue="q"))),
        State.QUEUED,
        "Wait for the job at the head",
    ),
    "its priority class is missing": (
        case(
            job(), edited(workload(), "metadata", annotations={keys.MISSING_PRIORITY_CLASS: "vip"})
        ),
        State.QUEUED,
        "Its priority class vip does not exist.",
        "Choose another",
    ),
    "it backs off after its pods were late": (
        case(
            job(),
            edited(
                workload(("Evicted", True, "PodsReadyTimeout", "Not all pods were ready")),
                "status",
                requeueState={"requeueAt": format_time(NOW + 90)},
            ),
        ),
        State.QUEUED,
        "put back in the queue: Not all pods were ready.",
        "tried again in 90s",
    ),
    "an admission check has not passed": (
        case(job(), workload(RESERVED, checks=[("nodes", "Pending", "scaling up")])),
        State.QUEUED,
        "Check nodes is Pending: Scaling up.",
    ),
    "nothing has made its Workload": (
        case(job(), None),
        State.QUEUED,
        "no Workload that you can see",
        "whether kfleet runs",
    ),
    "each worker has its own reason": (
        case(
            job(),
            racing(
                gpu=SHORT,
                cloud=Code.WORKER_INACTIVE(reason="Unreachable", detail="refused"),
                lab=Code.CORDONED(maintenance="cordoned: fire"),
            ),
        ),
        State.RACING,
        f"  gpu: {SHORT}",
        "  cloud: inactive (Unreachable): refused",
        "free nvidia.com/gpu",
        "workers that are inactive",
        "cordoned workers",
    ),
    "it fits no worker": (
        case(
            job(),
            workload(
                placement=Placement(parked=True),
                history=History({"gpu": TOO_SMALL}),
            ),
        ),
        State.PARKED,
        "fits no worker",
        "gpu: offers at most 4 cpu in small, and the job needs 9 cpu",
        "Ask for no more than one worker offers",
    ),
    "every worker has rejected it": (
        case(
            job(),
            workload(
                placement=Placement(parked=True, rejections={"gpu": "", "cloud": ""}),
                history=History(
                    {
                        "gpu": "it forbids the job's pods: exceeded quota: team, requested: cpu=1",
                        "cloud": Code.IMAGE_UNAVAILABLE(image="train:v2", detail="not found"),
                        "small": TOO_SMALL,
                    }
                ),
            ),
        ),
        State.PARKED,
        "No worker can run job",
        "holds no quota, and is tried again",
        "cloud: it cannot pull the image train:v2",
        "raise ResourceQuota team on the worker",
        "Check the image's name and tag",
        "Ask for no more than one worker offers",
    ),
    "it is held after a restore": (
        case(job(), workload(placement=Placement(parked=True, unknown_fate="worker gpu"))),
        State.PARKED,
        "is held, because worker gpu was restored from a backup",
        "kfleet cluster restored",
    ),
    "its pods cannot be scheduled": (
        case(STARTED, placed(), *(pod(name, conditions=[UNSCHEDULABLE]) for name in "abc")),
        State.STARTING,
        "Pod a (and 2 more) cannot be scheduled: 0/3 nodes are available",
        "Ask for less per pod",
    ),
    "its image cannot be pulled": (
        case(
            STARTED, placed(), pod(state={"waiting": {"reason": "ErrImagePull", "message": "404"}})
        ),
        State.STARTING,
        "cannot pull the image repo/train:v9: 404.",
        "Check the image's name",
    ),
    "it keeps being killed for memory": (
        case(
            STARTED,
            placed(),
            pod(
                state={"waiting": {"reason": "CrashLoopBackOff"}}, last=terminated(137, "OOMKilled")
            ),
        ),
        State.STARTING,
        "more memory than container main may (4Gi), and has restarted 3 times",
        "kfleet resubmit train --memory AMOUNT",
    ),
    "a Secret is missing": (
        case(
            STARTED,
            placed(),
            pod(state={"waiting": {"reason": "ConfigError", "message": 'secret "key" not found'}}),
        ),
        State.STARTING,
        "Create the secret key",
    ),
    "its pods are refused": (
        case(
            STARTED,
            placed(),
            events=[
                {
                    "type": "Warning",
                    "reason": "FailedCreate",
                    "object": "job/train",
                    "message": "exceeded quota: pods-limit, requested: pods=1",
                }
            ],
        ),
        State.STARTING,
        "Warning FailedCreate on job/train",
        "raise ResourceQuota pods-limit",
    ),
    "its pods cannot be seen": (
        case(STARTED, placed(), pods_error="nothing serves them"),
        State.STARTING,
        "is starting on worker gpu",
        "could not be looked at: nothing serves them",
    ),
    "it runs": (
        case(job(suspend=False, ready=1), placed(), pod(state={"running": {}})),
        State.RUNNING,
        "is running on worker gpu, where it was placed 60s ago.",
    ),
    "it is being preempted": (
        case(
            STARTED,
            placed(earlier=[("gpu", "Preempted", "evicted to make room")], stopping_since=NOW),
        ),
        State.STOPPING,
        "Evicted to make room.",
    ),
    "its worker is lost": (
        case(STARTED, placed(message="The policy is `wait`", lost_at=NOW - 600)),
        State.WORKER_LOST,
        "out of reach for 10m",
        "The policy is `wait`",
        "kfleet cluster lost gpu",
    ),
    "it is held by a dependency": (
        case(annotated(job(), {keys.DEPENDENCY: "afterok:3"}), None),
        State.QUEUED,
        "The job waits for afterok:3",
    ),
    "it was cancelled": (
        case(annotated(job(), {keys.CANCELLED: "2030-01-01T00:00:00Z"}), None),
        State.CANCELLED,
        "was cancelled",
    ),
    "it is paused": (
        case(job(), workload(active=False)),
        State.PAUSED,
        "ask an administrator to run: kfleet resume workload job-train-",
    ),
    "it ran out of time": (
        case(
            job(),
            workload(
                (
                    "Evicted",
                    True,
                    "DeactivatedDueToX",
                    "exceeding the maximum execution time of 5 s",
                ),
                active=False,
            ),
        ),
        State.DEACTIVATED,
        "a longer --time",
    ),
    "it failed on its second attempt": (
        case(
            FAILED,
            placed(attempt=2, earlier=[("cloud", "EvictedOnWorker", "preempted there")]),
            pod(state=terminated(42), phase="Failed"),
            exit_codes={1: 143},
        ),
        State.FAILED,
        "failed on worker gpu, with exit code 42.",
        "1: on cloud from 2030-03-17T17:43:20Z to 2030-03-17T17:45:00Z, exit code 143, EvictedOn",
        "2: on gpu from 2030-03-17T17:45:40Z, failed",
        "kfleet logs train -n team",
    ),
    "its node evicted it": (
        case(FAILED, placed(), pod(phase="Failed", reason="Evicted", message="low on disk")),
        State.FAILED,
        "was stopped by its cluster (Evicted): low on disk.",
    ),
    "it succeeded, and its Workload is gone": (
        case(job(ended="Complete", worker="gpu"), None),
        State.SUCCEEDED,
        "succeeded on worker gpu, with exit code 0.",
    ),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_why_names_the_cause_and_what_would_help(cause):
    evidence, state, *phrases = CAUSES[cause]
    text = "\n".join(explain(evidence, NOW).lines())
    assert evidence.job.state is state
    assert [phrase for phrase in phrases if phrase not in text] == [], text


def test_every_state_has_a_cause_here():
    assert {state for _, state, *_ in CAUSES.values()} == set(State)


@pytest.mark.parametrize(
    ("status", "state"),
    [
        ({"active": 4}, State.STARTING),
        ({"active": 4, "ready": 3}, State.STARTING),
        ({"active": 4, "ready": 4}, State.RUNNING),
        ({"active": 4, "ready": 1, "succeeded": 1}, State.RUNNING),
    ],
)
def test_a_job_runs_only_once_its_pods_are_up(status, state):
    assert summarize(job(suspend=False, pods=4, **status), placed()).state is state


def test_only_queued_jobs_are_listed_each_with_its_own_workload():
    unqueued, part, again = job("plain"), job("part"), job()
    unqueued["metadata"]["labels"] = {}
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "x", "controller": True}
    part["metadata"]["ownerReferences"] = [owner]
    again["metadata"]["uid"] = "another"

    [listed] = summarize_all([unqueued, part, again], [placed()], {})

    assert (listed.name, listed.workload, listed.state) == ("train", None, State.QUEUED)
