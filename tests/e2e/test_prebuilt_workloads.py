"""A worker's side of a dispatch, with the test in the manager's place."""

import orjson

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, LOCAL_QUEUE, WORKLOAD
from dispatcher.api.objects import controller_of, finalizers_of, labels_of, uid_of
from dispatcher.api.workloads import is_active, is_admitted, is_finished
from dispatcher.integrations.registry import JOB_KINDS
from kfleet.sandbox.queues import DEFAULT_QUEUE
from tests.e2e.support import build, build_job, consistently, eventually
from tests.e2e.support.lifecycle import event_reasons, is_released, reason

ORIGIN = {keys.ORIGIN: "by-hand", keys.MANAGER_ID: "id"}


async def create_copy(jobs, name, **options):
    """Returns it once admitted. A dry run gives the template the server's defaults."""
    client = jobs.cluster.client
    job = await client.create(JOB, build_job(jobs.namespace, name, **options), dry_run=True)
    spec = {"queueName": DEFAULT_QUEUE, "podSets": JOB_KINDS["batch/job"].pod_sets(job)}
    copy = build(WORKLOAD, name, jobs.namespace, spec=spec)
    copy["metadata"]["labels"] = ORIGIN
    await client.create(WORKLOAD, copy)
    return await eventually(lambda: client.get(WORKLOAD, jobs.namespace, name), is_admitted)


async def submit_for(jobs, name, copy_name, annotations, **options):
    annotations = {keys.PREBUILT_WORKLOAD: copy_name, **annotations}
    return await jobs.submit(name, labels=ORIGIN, annotations=annotations, suspend=True, **options)


async def test_a_job_claims_its_copy_and_runs_only_what_is_left(single, queues, jobs):
    await queues.local(single)
    options = {"pods": 4, "completionMode": "Indexed"}
    copy = await create_copy(jobs, "a", **options)
    progress = orjson.dumps({"succeeded": 2, "completedIndexes": "0,2"}).decode()
    annotations = {keys.COPY_UID: uid_of(copy), keys.PROGRESS: progress}
    job = await submit_for(jobs, "a", "a", annotations, **options)
    claimed = await jobs.wait_workload("a", is_finished)
    assert uid_of(claimed) == uid_of(copy)
    assert controller_of(claimed)["uid"] == labels_of(claimed)[keys.JOB_UID] == uid_of(job)
    assert finalizers_of(claimed) == []
    assert sorted(run.index for run in jobs.runs("a")) == [1, 3]


async def test_a_job_without_its_own_copy_never_starts(single, queues, jobs, namespace):
    await queues.local(single)
    for name in ("taken", "newer", "other"):
        await create_copy(jobs, name)
    await submit_for(jobs, "first", "taken", {}, seconds="forever")
    await jobs.running("first")
    await submit_for(jobs, "second", "taken", {})
    await submit_for(jobs, "missing", "absent", {})
    await submit_for(jobs, "late", "newer", {keys.COPY_UID: "an-earlier-copy"})
    await submit_for(jobs, "altered", "other", {}, requests=2)

    refused = await eventually(lambda: single.client.get(WORKLOAD, namespace, "other"), is_finished)
    assert reason(refused, "Finished") == "OutOfSync"
    await consistently(lambda: {run.job for run in jobs.runs()} == {"first"}, seconds=0.3)
    assert len(await jobs.workloads()) == 3

    await single.client.delete(WORKLOAD, namespace, "taken")
    await jobs.stopped("first")


async def test_a_write_that_the_api_server_refuses_shows_on_the_job(single, queues, jobs):
    await queues.local(single)
    await create_copy(jobs, "a")
    await submit_for(jobs, "a", "a", {keys.PROGRESS: '{"failed": -1}'})
    await eventually(lambda: event_reasons(jobs, "a"), lambda seen: "WriteRefused" in seen)
    assert jobs.runs("a") == []


async def test_an_evicted_copy_queues_again_only_if_unclaimed(single, queues, jobs, namespace):
    async def set_policy(policy):
        patch = {"spec": {"stopPolicy": policy}}
        await single.client.patch(LOCAL_QUEUE, namespace, DEFAULT_QUEUE, patch)

    def unclaimed():
        return single.client.get(WORKLOAD, namespace, "unclaimed")

    await queues.local(single)
    for name in ("claimed", "unclaimed"):
        await create_copy(jobs, name)
    await submit_for(jobs, "a", "claimed", {}, seconds="forever")
    await jobs.running("a")

    await set_policy("HoldAndDrain")
    await eventually(unclaimed, is_released)
    await jobs.wait_workload("a", is_released)
    await set_policy("None")
    await eventually(unclaimed, is_admitted)
    claimed = await jobs.workload("a")
    assert not is_active(claimed)
    assert reason(claimed, "Evicted") == "LocalQueueStopped"
    await jobs.stopped("a")
    assert len(jobs.runs("a")) == 1
