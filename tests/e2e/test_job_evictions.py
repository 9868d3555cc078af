"""Each cause of an eviction on one cluster, and the way back into the queue."""

import time

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, WORKLOAD, WORKLOAD_PRIORITY_CLASS
from dispatcher.api.objects import labels_of
from dispatcher.api.workloads import has_quota, is_active, is_admitted, is_evicted
from dispatcher.integrations.registry import JOB_KINDS
from kfleet.sandbox.queues import DEFAULT_QUEUE
from tests.e2e.support import build, build_job, eventually, together
from tests.e2e.support.lifecycle import add_check, answer_check, is_released, reason


async def test_a_victims_quota_is_given_away_only_after_its_pods_stop(single, queues, jobs):
    high = queues.full_name("high")
    priority_class = build(WORKLOAD_PRIORITY_CLASS, high, value=10)
    await queues.apply(single, WORKLOAD_PRIORITY_CLASS, priority_class)
    await queues.local(single, 1, preemption={"withinClusterQueue": "LowerPriority"})
    await jobs.submit("victim", seconds="forever", stop_seconds=0.5)
    (victim,) = await jobs.running("victim")
    await jobs.wait("victim", lambda job: job["status"].get("active"))
    await jobs.submit("urgent", seconds="forever", labels={keys.PRIORITY_CLASS: high})
    (urgent,) = await jobs.running("urgent")
    assert victim.end <= urgent.start
    workload = await jobs.workload("victim")
    assert reason(workload, "Evicted") == "Preempted"
    assert is_true(workload, "Requeued")
    await jobs.delete("urgent")
    await jobs.running("victim")


async def test_the_status_of_a_resumed_job_goes_on_to_its_end(single, queues, jobs, namespace):
    """Up to Kubernetes 1.34.1 it freezes if the Job keeps its start time: see make test-oldest."""

    async def set_active(active):
        name = (await jobs.workload("a"))["metadata"]["name"]
        await single.client.patch(WORKLOAD, namespace, name, {"spec": {"active": active}})

    await queues.local(single)
    await jobs.submit("a", seconds="forever")
    first = await jobs.wait("a", lambda job: job["status"].get("ready"))
    started = parse_time(first["status"]["startTime"])
    await set_active(False)
    await jobs.wait_workload("a", is_released)
    await eventually(lambda: time.time() > started + 1, what="a later start time")
    await set_active(True)
    await jobs.running("a")
    jobs.finish("a")
    assert parse_time((await jobs.complete("a"))["status"]["startTime"]) > started


async def test_hold_keeps_a_job_running_and_a_drain_stops_it(single, queues, jobs, namespace):
    async def exercise(kind, name, key):
        async def set_policy(policy):
            await single.client.patch(kind, *key, {"spec": {"stopPolicy": policy}})

        await queues.local(single, name=name)
        await jobs.submit(name, name, seconds="forever")
        await jobs.running(name)
        await set_policy("Hold")
        await eventually(lambda: single.client.get(kind, *key), lambda q: not is_true(q, "Active"))
        assert not is_evicted(await jobs.workload(name))
        await set_policy("HoldAndDrain")
        drained = await jobs.wait_workload(name, is_released)
        assert reason(drained, "Evicted") == f"{kind.name}Stopped"
        await jobs.stopped(name)
        await set_policy("None")
        await jobs.running(name)

    await together(
        exercise(LOCAL_QUEUE, "local", (namespace, "local")),
        exercise(CLUSTER_QUEUE, "cluster", ("", queues.full_name("cluster"))),
    )


async def test_an_admission_check_admits_retries_or_rejects(single, queues, jobs):
    check = await add_check(queues, single, "check")
    await queues.local(single, admissionChecksStrategy={"admissionChecks": [{"name": check}]})
    for name in ("ready", "retried", "rejected"):
        await jobs.submit(name, seconds="forever")

    asked = time.time()
    await answer_check(
        jobs, "retried", "Retry", requeueAfterSeconds=2, lastTransitionTime=format_time(asked)
    )
    await answer_check(jobs, "rejected", "Rejected", message="over budget")
    updates = [{"name": "main", "labels": {"ticket": "7"}, "nodeSelector": {"rack": "r1"}}]
    await answer_check(jobs, "ready", "Ready", podSetUpdates=updates)

    (run,) = await jobs.running("ready")
    assert run.labels["ticket"] == "7"
    assert (await jobs.get("ready"))["spec"]["template"]["spec"]["nodeSelector"] == {"rack": "r1"}

    rejected = await jobs.wait_workload("rejected", is_released)
    assert not is_active(rejected)
    assert reason(rejected, "Evicted") == "DeactivatedDueToAdmissionCheck"
    assert "over budget" in find_condition(rejected, "Evicted")["message"]

    retried = await jobs.wait_workload("retried", lambda w: reason(w, "Requeued") and has_quota(w))
    reserved = parse_time(find_condition(retried, "QuotaReserved")["lastTransitionTime"])
    assert reserved >= int(asked) + 2
    assert retried["status"]["admissionChecks"][0]["retryCount"] == 1
    assert jobs.runs("retried") == jobs.runs("rejected") == []


async def test_a_job_is_deactivated_when_its_time_is_up(single, queues, jobs):
    await queues.local(single)
    await jobs.submit("a", seconds="forever", labels={keys.MAX_EXECUTION_SECONDS: "1"})
    workload = await jobs.wait_workload("a", is_released)
    assert reason(workload, "Evicted") == "DeactivatedDueToMaximumExecutionTimeExceeded"
    assert not is_active(workload)
    await jobs.stopped("a")


async def test_a_workload_without_a_job_gives_up_its_quota_at_once(single, queues, namespace):
    await queues.local(single)
    pod_sets = JOB_KINDS["batch/job"].pod_sets(build_job(namespace, "model"))
    spec = {"queueName": DEFAULT_QUEUE, "podSets": pod_sets}
    await single.client.create(WORKLOAD, build(WORKLOAD, "by-hand", namespace, spec=spec))

    def read():
        return single.client.get(WORKLOAD, namespace, "by-hand")

    await eventually(read, is_admitted)
    await single.client.patch(WORKLOAD, namespace, "by-hand", {"spec": {"active": False}})
    assert "admission" not in (await eventually(read, is_evicted))["status"]


@pytest.mark.full
async def test_the_settings_for_unlabelled_jobs_and_for_pods_that_are_not_ready(
    single, queues, jobs, namespace
):
    """These share one test because each change of configuration costs two restarts."""
    await single.process.restart(
        {
            "manageJobsWithoutQueueName": True,
            "managedJobsNamespaceSelector": {
                "matchLabels": {"kubernetes.io/metadata.name": namespace}
            },
            "integrations": {"labelKeysToCopy": ["team"]},
            "waitForPodsReady": {
                "timeout": "3s",
                "blockAdmission": True,
                "requeuingStrategy": {"backoffBaseSeconds": 1, "backoffLimitCount": 1},
            },
            "kfleet": {"defaultLocalQueue": True},
        }
    )
    elsewhere = build_job("default", "elsewhere")
    outside = await single.client.create(JOB_KINDS["batch/job"].kind, elsewhere, dry_run=True)
    assert outside["spec"]["suspend"] is False

    assert (await jobs.submit("no-queue", "", labels={"team": "blue"}))["spec"]["suspend"] is True
    workload = await jobs.wait_workload("no-queue")
    assert labels_of(workload)["team"] == "blue"
    assert not has_quota(workload)

    await queues.local(single, name="default")
    gang = await jobs.submit("gang", "", pods=2, seconds="forever", ready_seconds="never")
    assert labels_of(gang)[keys.QUEUE_NAME] == "default"
    await jobs.running("gang", 2)
    await jobs.submit("behind", "", seconds="forever")
    (behind,) = await jobs.running("behind")
    timed_out = await jobs.workload("gang")
    assert reason(timed_out, "Evicted") == "PodsReadyTimeout"
    assert timed_out["status"]["requeueState"]["count"] == 1
    assert behind.start > jobs.runs("gang")[0].start + 1

    gave_up = await jobs.wait_workload("gang", lambda w: not is_active(w) and is_evicted(w))
    assert reason(gave_up, "Evicted") == "DeactivatedDueToRequeuingLimitExceeded"
    assert len(jobs.runs("gang")) == 4
    assert is_true(await jobs.workload("behind"), "PodsReady")
