"""A queue's default and maximum time limit, and the bound that the forecast takes from a job's."""

import math

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.objects import clone, labels_of
from dispatcher.api.placement import Placement, Winner
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.policy.time_limits import apply_time_limits, stated_limit
from dispatcher.jobframework.workload.ownership import new_workload
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.forecast.jobs import time_limit_of
from dispatcher.webhooks.keys import review_keys
from dispatcher.webhooks.webhook import Refusal, Review
from kfleet.client.submit.drafts import read_submission_info
from kfleet.client.submit.request import draft_sweep
from kfleet.client.submit.sweep import Axis
from kfleet.sandbox.manifests import build, build_job
from kfleet.sandbox.servers.processes import merged
from tests.unit.slurm.support import draft

JOB, PYTORCH = JOB_KINDS["batch/job"], JOB_KINDS["kubeflow.org/pytorchjob"]
LABEL = keys.MAX_EXECUTION_SECONDS
HOUR, GRACE = 3600, 30


def queue(default="1h", maximum="2h"):
    made = build(kinds.CLUSTER_QUEUE, "q")
    stated = {keys.DEFAULT_TIME_LIMIT: default, keys.MAX_TIME_LIMIT: maximum}
    made["metadata"]["annotations"] = {key: text for key, text in stated.items() if text}
    return made


def job(label=None, **spec):
    return build_job("team", "a", "main", labels=label and {LABEL: str(label)}, **spec)


def sbatch(options=""):
    return draft("#!/bin/sh\n", options).job


def sweep(seconds=None, tasks=5, parallelism=0):
    made = job(seconds)
    made["spec"]["template"]["spec"]["containers"][0]["command"] = ["true"]
    return draft_sweep(
        made, [Axis(("N",), tuple((str(n),) for n in range(tasks)))], parallelism
    ).job


def with_pod_deadline(made, seconds):
    return merged(made, {"spec": {"template": {"spec": {"activeDeadlineSeconds": seconds}}}})


def pytorch(deadline):
    spec = {"runPolicy": {"activeDeadlineSeconds": deadline}}
    return build(kinds.PYTORCH_JOB, "a", "team", spec=spec)


@pytest.mark.parametrize(
    ("limits", "seconds"), [(("1h", "2h"), HOUR), (("", "2h"), 7200), (("3h", "2h"), 7200)]
)
@pytest.mark.parametrize("job_kind", JOB_KINDS.values(), ids=JOB_KINDS)
def test_a_job_of_any_kind_gets_the_default_or_else_the_maximum(job_kind, limits, seconds):
    made = job() if job_kind is JOB else build(job_kind.kind, "a", "team", spec={})
    assert apply_time_limits(queue(*limits), job_kind, made, None) == ""
    assert labels_of(made)[LABEL] == str(seconds)


@pytest.mark.parametrize("made", [sbatch(), sbatch("--array=0-99"), sbatch("-N3"), sweep()])
def test_the_default_of_a_numbered_job_is_for_each_task(made):
    for _ in ("the first call", "a reinvocation"):
        assert apply_time_limits(queue(), JOB, made, None) == ""
        assert made["spec"]["template"]["spec"]["activeDeadlineSeconds"] == HOUR
        assert read_submission_info(made).seconds == HOUR
        assert LABEL not in labels_of(made)


@pytest.mark.parametrize(
    "made",
    [
        job(7200),
        job(activeDeadlineSeconds=7200),
        job(7200, activeDeadlineSeconds=99999),
        sbatch("-t 120"),
        sbatch("-t 120 --array=0-99"),
        sweep(7200),
    ],
)
def test_a_limit_up_to_the_maximum_is_left_as_it_is(made):
    before = clone(made)
    assert apply_time_limits(queue(), JOB, made, None) == ""
    assert (made, stated_limit(JOB, made)) == (before, 7200)


@pytest.mark.parametrize(
    ("job_kind", "made", "limit"),
    [
        (JOB, job(7201), "2h1s"),
        (JOB, job(activeDeadlineSeconds=3 * HOUR), "3h"),
        (PYTORCH, pytorch(3 * HOUR), "3h"),
        (JOB, sbatch("-t 121"), "2h1m"),
        (JOB, sbatch("-t UNLIMITED"), "unlimited"),
        (JOB, sweep(3 * HOUR), "3h"),
        (JOB, with_pod_deadline(sbatch("-t 1"), 3 * HOUR), "3h"),
        (JOB, with_pod_deadline(sbatch("-t 180"), None), "3h"),
    ],
)
def test_a_limit_above_the_maximum_is_refused_with_both(job_kind, made, limit):
    refusal = apply_time_limits(queue(), job_kind, made, None)
    assert f"time limit is {limit}, but ClusterQueue q allows at most 2h" in refusal


def test_a_deadline_of_the_wrong_type_is_no_limit():
    assert stated_limit(PYTORCH, pytorch("soon")) is None


def label(value, key=LABEL):
    return {"metadata": {"labels": {key: value}}}


def deadline(seconds):
    return {"spec": {"activeDeadlineSeconds": seconds}}


@pytest.mark.parametrize(
    ("old", "patch", "outcome"),
    [
        (job(60, suspend=True), label("7200"), 7200),
        (job(60, suspend=True), label("7201"), "is 2h1s"),
        (job(60, suspend=True), label(None), HOUR),
        (job(HOUR), label(None), HOUR),
        (job(60), label(None), "must have a time limit"),
        (job(activeDeadlineSeconds=60), deadline(9000), "is 2h30m"),
        (job(activeDeadlineSeconds=60), deadline(None), "must have a time limit"),
        (sbatch("-t 5"), {"spec": {"backoffLimit": 9}}, "must have a time limit"),
        (job(activeDeadlineSeconds=9000), deadline(8000), 8000),
        (job(), deadline(9000), 9000),
        (job(suspend=True), label("other", keys.QUEUE_NAME), HOUR),
        (job(9000, suspend=True), label("other", keys.QUEUE_NAME), "is 2h30m"),
        (sbatch(), label("other", keys.QUEUE_NAME), "must have a time limit"),
    ],
)
def test_an_edit_answers_for_the_limit_that_it_raises_removes_or_moves(old, patch, outcome):
    new = merged(clone(old), patch)
    refusal = apply_time_limits(queue(), JOB, new, old)
    if isinstance(outcome, str):
        assert outcome in refusal
    else:
        assert (refusal, stated_limit(JOB, new)) == ("", outcome)


def test_a_job_that_must_match_its_workload_gets_no_label():
    remote, prebuilt = (merged(job(), label("x", k)) for k in (keys.ORIGIN, keys.PREBUILT_WORKLOAD))
    assert apply_time_limits(queue(), JOB, remote, None) == ""
    assert "must have a time limit" in apply_time_limits(queue(), JOB, prebuilt, None)
    assert LABEL not in labels_of(remote) | labels_of(prebuilt)


def test_a_maximum_that_cannot_be_read_lets_no_job_in():
    refusal = apply_time_limits(queue(maximum="2 days"), JOB, job(60), None)
    assert f"{keys.MAX_TIME_LIMIT} must be a duration" in refusal


@pytest.mark.parametrize(
    ("key", "text", "words"),
    [
        (keys.MIN_RUN_TIME, "10", "must be a duration with a unit"),
        (keys.MIN_RUN_TIME, "-1m", "must not be negative"),
        (keys.MAX_TIME_LIMIT, "0", "must be more than 0s"),
        (keys.MAX_TIME_LIMIT, "999999h", "less than 68 years"),
        (keys.DEFAULT_TIME_LIMIT, "3h", f"3h is above {keys.MAX_TIME_LIMIT}, 2h"),
    ],
)
async def test_the_webhook_refuses_a_bad_value_on_a_queue(key, text, words):
    edited = merged(queue(), {"metadata": {"annotations": {key: text}}})
    with pytest.raises(Refusal, match=f"{key}.*{words}"):
        await review_keys("ClusterQueue", Review("UPDATE", edited, queue()))


def bound(made, *, reserved=None, admitted=None, used=0):
    made = merged(made, {"metadata": {"name": "a", "uid": "u"}})
    workload, placement = new_workload(JOB, made, dispatched=True), Placement()
    workload["status"] = {"accumulatedPastExecutionTimeSeconds": used}
    if reserved:
        workload["status"]["admission"] = {"podSetAssignments": [{"count": reserved}]}
    if admitted:
        counts = {"main": admitted} if admitted < reserved else {}
        placement.winner = Winner("w", "remote", 5.0, counts=counts)
    return time_limit_of(Dispatch(("team", "a"), "u", workload, placement, None, JOB, "a", made))


IGNORE_CODE = {"action": "Ignore", "onExitCodes": {"operator": "In", "values": [143]}}
TASK = 60 + GRACE + 10


@pytest.mark.parametrize(
    ("made", "state", "seconds"),
    [
        (job(), {}, math.inf),
        (job(100), {"used": 40}, 60 + GRACE),
        (job(activeDeadlineSeconds=100), {"used": 40}, 100 + GRACE),
        (job(100, activeDeadlineSeconds=50), {}, 50 + GRACE),
        (sbatch(), {}, math.inf),
        (sbatch("-t UNLIMITED"), {}, math.inf),
        (sbatch("-t 1 -N4"), {}, 600 + TASK),
        (sbatch("-t 1 --array=0-9"), {"reserved": 10, "admitted": 10}, 600 + TASK),
        (sweep(60), {}, 5 * TASK),
        (sweep(60), {"reserved": 5}, 5 * TASK),
        (sweep(60), {"reserved": 5, "admitted": 2}, 3 * TASK),
        (sweep(60, parallelism=4), {"reserved": 4, "admitted": 4}, 2 * TASK),
        (with_pod_deadline(job(pods=2, completions=6), 60), {}, 3 * TASK),
        (with_pod_deadline(job(backoffLimit=1), 60), {}, math.inf),
        (with_pod_deadline(job(podFailurePolicy={"rules": [IGNORE_CODE]}), 60), {}, math.inf),
    ],
)
def test_the_forecast_knows_every_kind_of_limit(made, state, seconds):
    assert bound(made, **state) == seconds
