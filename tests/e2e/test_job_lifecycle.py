"""A Job and its Workload on one cluster, from submission to deletion."""

import orjson
import pytest
import yaml

from dispatcher.api import keys
from dispatcher.api.kinds import (
    CRON_JOB,
    JOB,
    PRIORITY_CLASS,
    RESOURCE_FLAVOR,
    WORKLOAD,
    WORKLOAD_PRIORITY_CLASS,
)
from dispatcher.api.objects import (
    annotations_of,
    finalizers_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    uid_of,
)
from dispatcher.api.store import Stored
from dispatcher.api.workloads import has_quota, is_admitted, is_finished
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.executor import Clock, Context
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.job.decision import decide_job
from dispatcher.jobframework.settings import Settings
from dispatcher.kube.errors import ApiError
from dispatcher.queueing.job_controller import job_controller
from kfleet.sandbox.queues import DEFAULT_QUEUE
from tests.e2e.support import build, build_job, eventually, reference, resource_groups, together
from tests.e2e.support.lifecycle import edit_job, event_reasons, reason, set_active

SPOT = {"key": "spot", "operator": "Exists", "effect": "NoSchedule"}


def pod_spec(job):
    return job["spec"]["template"]["spec"]


async def spot_queue(queues, cluster, quota):
    flavor = queues.full_name("spot")
    spec = {"nodeLabels": {"pool": "spot"}, "tolerations": [SPOT]}
    await queues.apply(cluster, RESOURCE_FLAVOR, build(RESOURCE_FLAVOR, flavor, spec=spec))
    await queues.local(cluster, resourceGroups=resource_groups(quota, flavor))


async def test_a_workload_finishes_as_its_job_does(single, queues, jobs):
    await queues.local(single)
    job = await jobs.submit("a" * 63)
    await jobs.submit("b", exit_code=1)
    for name, ending in (("a" * 63, "Succeeded"), ("b", "Failed")):
        workload = await jobs.wait_workload(name, lambda found: not finalizers_of(found))
        assert is_finished(workload)
        assert reason(workload, "Finished") == ending
    assert labels_of(await jobs.workload("a" * 63))[keys.JOB_UID] == uid_of(job)


async def test_a_paused_job_stops_is_restored_and_resumes(single, queues, jobs):
    await spot_queue(queues, single, 3)
    partial = {keys.MIN_PARALLELISM: "2"}
    await jobs.submit("a", pods=5, seconds="forever", stop_seconds=0.5, annotations=partial)
    await jobs.running("a", 3)
    await jobs.submit("next", seconds="forever")
    started = await jobs.wait("a", lambda job: job["status"].get("active"))
    assert started["spec"]["parallelism"] == 3
    assert pod_spec(started)["nodeSelector"] == {"pool": "spot"}
    assert pod_spec(started)["tolerations"] == [SPOT]

    await set_active(jobs, "a", False)
    (successor,) = await jobs.running("next")
    assert all(run.end <= successor.start for run in jobs.runs("a"))
    assert reason(await jobs.workload("a"), "Evicted") == "Deactivated"
    stopped = await jobs.get("a")
    assert stopped["spec"]["parallelism"] == 5
    assert not {"nodeSelector", "tolerations"} & pod_spec(stopped).keys()

    await set_active(jobs, "a", True)
    await jobs.running("a", 2)
    await eventually(lambda: event_reasons(jobs, "a"), lambda seen: {"Started", "Stopped"} <= seen)


async def test_a_job_unsuspended_by_hand_is_suspended_again(single, queues, jobs):
    await spot_queue(queues, single, 1)
    await jobs.submit("a", requests=2, seconds="forever")
    await jobs.wait_workload("a")
    await edit_job(jobs, "a", {"spec": {"suspend": False}})
    await jobs.wait("a", lambda job: job["spec"]["suspend"])
    groups = resource_groups(2, queues.full_name("spot"))
    await queues.local(single, resourceGroups=groups)
    await jobs.wait("a", lambda job: "nodeSelector" in pod_spec(job) and not job["spec"]["suspend"])


async def test_an_edited_job_gets_a_workload_that_describes_it(single, queues, jobs):
    await queues.local(single, 2)
    await jobs.submit("a", pods=3, seconds="forever")
    waiting = await jobs.wait_workload("a")
    await edit_job(jobs, "a", {"spec": {"parallelism": 2}})
    await jobs.running("a", 2)
    assert uid_of(await jobs.workload("a")) == uid_of(waiting)

    await edit_job(jobs, "a", {"spec": {"parallelism": 3}})
    replaced = await jobs.wait_workload("a", lambda found: uid_of(found) != uid_of(waiting))
    assert replaced["spec"]["podSets"][0]["count"] == 3
    assert (await jobs.get("a"))["spec"]["suspend"] is True


async def test_a_deleted_workload_stops_its_job_and_is_made_anew(single, queues, jobs):
    await spot_queue(queues, single, 1)
    await jobs.submit("a", seconds="forever")
    (first,) = await jobs.running("a")
    await jobs.wait("a", lambda job: job["status"].get("active"))
    old = await jobs.workload("a")
    await single.client.delete(WORKLOAD, *key_of(old))
    new = await jobs.wait_workload("a", lambda found: uid_of(found) != uid_of(old))
    assert first.outcome == "stopped"
    assert new["spec"]["podSets"] == old["spec"]["podSets"]
    await eventually(lambda: len(jobs.runs("a")) == 2)


async def test_a_foreground_deletion_holds_quota_until_the_pods_are_gone(single, queues, jobs):
    await queues.local(single, 1)
    await jobs.submit("a", seconds="forever", stop_seconds=0.5)
    (first,) = await jobs.running("a")
    await jobs.wait("a", lambda job: job["status"].get("active"))
    await jobs.submit("b", seconds="forever")
    await single.client.delete(JOB, jobs.namespace, "a", propagation="Foreground")
    (second,) = await jobs.running("b")
    assert first.end <= second.start


async def test_a_deleted_jobs_workload_goes_without_a_garbage_collector(single, queues, jobs):
    await queues.local(single)
    await single.controller_manager.stop()
    policies = ("Background", "Foreground", "Orphan")
    for name in (*policies, "again"):
        await jobs.submit(name.lower())
        await jobs.wait_workload(name.lower(), is_admitted)
    await jobs.delete("again")
    again = await jobs.submit("again")
    for policy in policies:
        await single.client.delete(JOB, jobs.namespace, policy.lower(), propagation=policy)
    await eventually(
        jobs.workloads, lambda found: [labels_of(w)[keys.JOB_UID] for w in found] == [uid_of(again)]
    )
    assert is_deleting(await jobs.get("orphan"))


async def test_a_workload_is_not_let_go_because_a_cache_has_missed_its_job(single, jobs):
    await jobs.submit("a")
    workload = await jobs.wait_workload("a", lambda found: reason(found, "QuotaReserved"))
    lagging, batch_job, key = Cluster(single.client), JOB_KINDS["batch/job"], (jobs.namespace, "a")
    lagging.view.store(WORKLOAD).put(Stored(workload))
    controller = job_controller(lagging.view, Settings(), batch_job)
    assert decide_job(lagging.view, Settings(), batch_job, key, 0)
    executor = controller.executor(Context("jobs", lagging, None, Clock()))
    with pytest.raises(ApiError, match="the cache has not seen"):
        await executor.perform(key, controller.decide(key, 0)[0])


async def test_priority_follows_its_class_while_the_job_waits_or_runs(single, queues, jobs):
    async def define(kind, name, value):
        await queues.apply(single, kind, build(kind, name, value=value))

    async def has_priority(value):
        return await jobs.wait_workload("a", lambda found: found["spec"]["priority"] == value)

    await queues.local(single)
    high, pods = queues.full_name("high"), queues.full_name("pods")
    await define(PRIORITY_CLASS, pods, 7)
    job = build_job(jobs.namespace, "a", DEFAULT_QUEUE, seconds="forever")
    pod_spec(job)["priorityClassName"] = pods
    job["metadata"]["labels"][keys.PRIORITY_CLASS] = high
    await single.client.create(JOB, job)
    held = await jobs.wait_workload("a", lambda found: reason(found, "QuotaReserved"))
    assert annotations_of(held)[keys.MISSING_PRIORITY_CLASS] == high
    assert not has_quota(held)

    await define(WORKLOAD_PRIORITY_CLASS, high, 100)
    await jobs.running("a")
    await has_priority(100)
    await define(WORKLOAD_PRIORITY_CLASS, high, 200)
    await has_priority(200)
    await edit_job(jobs, "a", {"metadata": {"labels": {keys.PRIORITY_CLASS: None}}})
    assert uid_of(await has_priority(7)) == uid_of(held)
    assert len(jobs.runs("a")) == 1


async def test_quota_of_pods_that_are_done_goes_to_the_next_job(single, queues, jobs):
    await queues.local(single, 2)
    await jobs.submit("a", pods=2, seconds="forever,0=0", completionMode="Indexed")
    await jobs.wait_workload("a", is_admitted)
    await jobs.submit("b", seconds="forever")
    await jobs.running("b")
    workload = await jobs.workload("a")
    assert workload["status"]["reclaimablePods"] == [{"name": "main", "count": 1}]
    assert not is_finished(workload)


async def test_the_sample_jobs_run_unchanged(single, queues, jobs, namespace):
    async def create(file):
        manifest = yaml.safe_load(reference(f"examples/jobs/{file}").read_text())
        manifest["metadata"]["namespace"] = namespace
        text = orjson.dumps(manifest).decode()
        return name_of(orjson.loads(await single.kubectl("create", "-ojson", "-f-", stdin=text)))

    await queues.local(single, {"cpu": 9, "memory": "36Gi"})
    sample = await create("sample-job.yaml")
    await jobs.running(sample, 3)
    partial = await create("sample-job-partial-admission.yaml")
    started = await jobs.wait(partial, lambda job: not job["spec"]["suspend"])
    assert started["spec"]["parallelism"] == 6
    await jobs.delete(partial)

    cron_job = await create("sample-cronjob.yaml")
    # Without its schedule: `kubectl create job --from` makes the Job that the CronJob would.
    await single.kubectl("create", "job", "now", f"--from=cronjob/{cron_job}", "-n", namespace)
    jobs.finish(sample)
    await together(*(jobs.wait_workload(name, is_finished) for name in ("now", sample)))
    assert jobs.ran_once("now", 3)
    await single.kubectl("delete", "cronjob", cron_job, "-n", namespace)


async def test_the_cron_job_controllers_own_jobs_are_queued(single, queues, jobs, namespace):
    await queues.local(single)
    template = build_job(namespace, "", DEFAULT_QUEUE)
    template = {"metadata": {"labels": labels_of(template)}, "spec": template["spec"]}
    spec = {"schedule": "0 0 1 1 *", "suspend": True, "jobTemplate": template}
    await single.client.create(CRON_JOB, build(CRON_JOB, "yearly", namespace, spec=spec))
    # Having missed a run, it makes a Job as soon as it is resumed.
    missed = {"status": {"lastScheduleTime": "2020-06-01T00:00:00Z"}}
    await single.client.patch(CRON_JOB, namespace, "yearly", missed, subresource="status")
    await single.client.patch(CRON_JOB, namespace, "yearly", {"spec": {"suspend": False}})
    await eventually(jobs.workloads, lambda found: found and is_finished(found[0]))
    await single.client.delete(CRON_JOB, namespace, "yearly")
