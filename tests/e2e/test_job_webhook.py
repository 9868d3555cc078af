import pytest
import yaml

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, LOCAL_QUEUE, WORKLOAD
from dispatcher.api.objects import uid_of
from dispatcher.api.workloads import has_quota
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.queues import DEFAULT_QUEUE
from tests.e2e.support import build, build_job, eventually
from tests.e2e.support.lifecycle import add_check, edit_job, event_reasons

ALONE = {"leaderElection": {"leaderElect": False}}


async def test_only_a_labelled_job_is_suspended(single, jobs):
    queued = await jobs.submit("queued")
    free = await jobs.submit("free", "")
    assert queued["spec"]["suspend"] is True
    assert "managedBy" not in queued["spec"]
    assert free["spec"]["suspend"] is False


async def test_a_job_that_is_part_of_another_is_left_alone(single, jobs, namespace):
    parent = await jobs.submit("parent")
    child = build_job(namespace, "child", DEFAULT_QUEUE)
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "parent", "uid": uid_of(parent)}
    child["metadata"]["ownerReferences"] = [{**owner, "controller": True}]
    assert (await single.client.create(JOB, child))["spec"]["suspend"] is False
    await eventually(lambda: jobs.runs("child"))
    await jobs.wait_workload("parent")
    assert await jobs.workload("child") is None


async def test_bad_labels_and_annotations_are_refused_with_the_right_form(single, jobs):
    for field, key, value, form in [
        ("labels", keys.MAX_EXECUTION_SECONDS, "1h", "whole number of seconds"),
        ("labels", keys.QUEUE_NAME, "My_Queue", "lower-case"),
        ("annotations", keys.MIN_PARALLELISM, "9", "from 1 to spec.parallelism"),
        ("annotations", keys.ON_WORKER_LOSS, "retry", "requeue, wait, fence"),
        ("annotations", keys.ON_MOVE, "Resume", "resume, restart"),
    ]:
        with pytest.raises(ApiError) as refusal:
            await jobs.submit("bad", **{field: {key: value}})
        assert f"metadata.{field}[{key}]" in refusal.value.message
        assert form in refusal.value.message
    await jobs.submit("good")
    with pytest.raises(ApiError, match="requeue, wait, fence"):
        await edit_job(jobs, "good", {"metadata": {"annotations": {keys.ON_WORKER_LOSS: "x"}}})


async def test_the_queue_can_change_while_a_job_waits_but_not_while_it_runs(single, queues, jobs):
    await queues.local(single)
    await jobs.submit("a", "no-such-queue", seconds="forever")
    await jobs.wait_workload("a")
    await edit_job(jobs, "a", {"metadata": {"labels": {keys.QUEUE_NAME: DEFAULT_QUEUE}}})
    await jobs.running("a")
    for queue in ("another", None):
        with pytest.raises(ApiError, match="cannot change while the job runs"):
            await edit_job(jobs, "a", {"metadata": {"labels": {keys.QUEUE_NAME: queue}}})


async def test_a_missing_queue_draws_a_warning(single, namespace):
    manifest = yaml.safe_dump(build_job(namespace, "a", "absent"))
    with pytest.raises(SandboxError, match="LocalQueue 'absent' does not exist"):
        await single.kubectl("create", "--warnings-as-errors", "-f", "-", stdin=manifest)


async def test_ordinary_updates_and_a_managers_jobs_do_not_call_the_webhook(plane, jobs):
    async with plane.running("agent", ALONE) as agent:
        await jobs.submit("a")
        # The webhook stays registered, so from here on whatever calls it fails.
        await agent.stop()
        await edit_job(jobs, "a", {"metadata": {"annotations": {"note": "x"}}})
        await edit_job(jobs, "a", {"spec": {"suspend": False}})
        await jobs.submit("copy", labels={keys.ORIGIN: "manager"}, suspend=True)
        await jobs.submit("unlabelled", "")
        for options in ({}, {"labels": {keys.ORIGIN: "manager"}}):
            with pytest.raises(ApiError, match="failed calling webhook"):
                await jobs.submit("refused", **options)


@pytest.mark.full
async def test_a_manager_leaves_a_job_to_workers_only_if_its_queue_dispatches(
    plane, queues, jobs, namespace
):
    async with plane.running("manager", ALONE):
        early = await jobs.submit("early")
        check = await add_check(queues, plane, "dispatch", keys.DISPATCH_CONTROLLER)
        strategy = {"admissionChecks": [{"name": check}]}
        await queues.local(plane, wait=False, admissionChecksStrategy=strategy)
        sent = await jobs.submit("sent")
        await queues.local(plane, name="here", wait=False)
        local = await jobs.submit("local", "here")

        assert sent["spec"]["managedBy"] == keys.DISPATCH_CONTROLLER
        assert "managedBy" not in early["spec"]
        assert "managedBy" not in local["spec"]
        finalizers = (await jobs.wait_workload("sent"))["metadata"]["finalizers"]
        assert finalizers == [keys.PLACEMENT_FINALIZER]
        await eventually(lambda: event_reasons(jobs, "early"), lambda r: "CannotDispatch" in r)
        assert not has_quota(await jobs.workload("early"))
        for name in ("early", "sent", "local"):
            await jobs.delete(name)
        await eventually(jobs.workloads, lambda found: not found)

    async with plane.running("manager", ALONE, "--no-admission"):
        queue = build(LOCAL_QUEUE, "late", namespace, spec={"clusterQueue": queues.full_name()})
        await queues.apply(plane, LOCAL_QUEUE, queue)
        job = await jobs.submit("for-kueue", "late")
        assert job["spec"]["managedBy"] == keys.DISPATCH_CONTROLLER
        assert job["spec"]["suspend"] is False
        assert await plane.client.list(WORKLOAD, namespace) == []
