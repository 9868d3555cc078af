"""The fake kubelet, judged by the real Job controller."""

import time

import pytest

from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import JOB, POD
from kfleet.sandbox.fake_kubelet.kubelet import NODE_NAME
from tests.e2e.support import build_job, consistently, eventually

pytestmark = pytest.mark.usefixtures("plane")


async def pods_of(jobs, name):
    return await jobs.cluster.client.list(POD, jobs.namespace, labels=f"job-name={name}")


async def test_a_pod_runs_for_as_long_as_its_command_sleeps(plane, jobs, namespace):
    job = build_job(namespace, "sleeper")
    job["spec"]["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", "echo; sleep 0.5s"]
    await plane.client.create(JOB, job)
    await jobs.submit("instant", "")
    await jobs.complete("sleeper")
    await jobs.complete("instant")

    [run] = jobs.runs("sleeper")
    assert 0.5 <= run.end - run.start < 5
    assert jobs.ran_once("sleeper") and jobs.ran_once("instant")
    assert (await pods_of(jobs, "sleeper"))[0]["spec"]["nodeName"] == NODE_NAME


async def test_a_pod_may_print_six_thousand_lines(plane, jobs, namespace):
    job = build_job(namespace, "chatty")
    script = "\n".join(f"echo line {number}" for number in range(6000))
    job["spec"]["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", script]
    await plane.client.create(JOB, job)
    await jobs.complete("chatty")
    log = await plane.kubectl("logs", "job/chatty", f"--namespace={namespace}")
    assert log.splitlines() == [f"line {number}" for number in range(6000)]


async def test_the_job_controller_sees_each_index_s_exit_code(jobs):
    rule = {"action": "FailIndex", "onExitCodes": {"operator": "In", "values": [42]}}
    await jobs.submit(
        "indexed",
        "",
        pods=3,
        exit_code="1=42",
        completionMode="Indexed",
        backoffLimitPerIndex=5,
        podFailurePolicy={"rules": [rule]},
    )
    status = (await jobs.failed("indexed"))["status"]

    assert (status["completedIndexes"], status["failedIndexes"]) == ("0,2", "1")
    assert {run.index: run.exit_code for run in jobs.runs("indexed")} == {0: 0, 1: 42, 2: 0}


async def test_a_pod_can_stay_unready_and_runs_until_it_is_told(jobs):
    await jobs.submit(
        "told", "", pods=2, seconds="forever", ready_seconds="0=never", completionMode="Indexed"
    )
    await jobs.wait("told", lambda job: job["status"]["ready"] == 1)
    pods = await pods_of(jobs, "told")
    assert [is_true(pod, "Ready") for pod in pods] == [False, True]

    first, second = await jobs.running("told", 2)
    first.finish(3)
    await jobs.failed("told")
    assert (first.outcome, first.exit_code, second.outcome) == ("failed", 3, "stopped")


async def test_a_deleted_pod_lives_for_its_stop_time_but_not_past_its_grace(plane, jobs, namespace):
    for name, stop_seconds, grace in (("polite", 0.5, 600), ("stubborn", 600, 1)):
        job = build_job(namespace, name, seconds="forever", stop_seconds=stop_seconds)
        job["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = grace
        await plane.client.create(JOB, job)
    [polite], [stubborn] = await jobs.running("polite"), await jobs.running("stubborn")
    deleted = time.monotonic()
    await plane.delete_all(JOB, namespace)
    await eventually(lambda: plane.client.list(POD, namespace), lambda pods: not pods)

    assert (polite.outcome, polite.exit_code) == ("stopped", 143)
    assert (stubborn.outcome, stubborn.exit_code) == ("stopped", 137)
    assert polite.end - deleted >= 0.5 and stubborn.end - deleted >= 1


async def test_a_gated_pod_waits(plane, jobs, namespace):
    job = build_job(namespace, "gated")
    job["spec"]["template"]["spec"]["schedulingGates"] = [{"name": "example.com/gate"}]
    await plane.client.create(JOB, job)
    [pod] = await eventually(lambda: pods_of(jobs, "gated"))
    await consistently(lambda: not jobs.runs("gated"), seconds=0.3)

    opened = {"spec": {"schedulingGates": None}}
    await plane.client.patch(POD, namespace, pod["metadata"]["name"], opened)
    await jobs.complete("gated")


async def test_a_failing_container_restarts_in_place_under_on_failure(plane, jobs, namespace):
    job = build_job(namespace, "again", exit_code=1, backoffLimit=1)
    job["spec"]["template"]["spec"]["restartPolicy"] = "OnFailure"
    await plane.client.create(JOB, job)

    await jobs.failed("again")
    assert len(jobs.runs("again")) == 1


async def test_a_bad_annotation_fails_the_pod_and_says_why(jobs):
    await jobs.submit("typo", "", seconds="soon")
    await jobs.failed("typo")

    [pod] = await pods_of(jobs, "typo")
    message = pod["status"]["containerStatuses"][0]["state"]["terminated"]["message"]
    assert "run-seconds: 'soon' is not a time" in message


@pytest.mark.full
async def test_a_pod_that_ends_while_its_api_server_is_down_is_reported_later(plane, jobs):
    await jobs.submit("patient", "", seconds="forever")
    [run] = await jobs.running("patient")
    await plane.api_server.kill()
    run.finish(0)
    await jobs.stopped("patient")
    await plane.start_api_server()

    await jobs.complete("patient", timeout=90)
    assert jobs.ran_once("patient")
