"""What a user with the shipped roles can do on the sandbox, and what they cannot."""

from contextlib import asynccontextmanager

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.objects import controller_of, key_of, owner_reference
from dispatcher.api.workloads import has_quota
from dispatcher.kube.connect import connect
from dispatcher.kube.errors import ApiError
from dispatcher.server.rbac import shipped_roles as roles
from kfleet.client.installed import WEBHOOKS
from kfleet.sandbox.queues import DEFAULT_QUEUE
from tests.e2e.dispatch.steps import events_of, says
from tests.e2e.support import build, build_job, consistently, eventually, resource_groups

pytestmark = pytest.mark.full


@asynccontextmanager
async def acting_as(role, cluster, namespace):
    """Bound as the docs say. The service account has the namespace's name."""
    subject = {"kind": "ServiceAccount", "name": namespace, "namespace": namespace}
    await cluster.client.apply(
        kinds.SERVICE_ACCOUNT, build(kinds.SERVICE_ACCOUNT, *[namespace] * 2)
    )
    everywhere = role == roles.BATCH_ADMIN
    for name, where in ((roles.BATCH_VIEWER, ""), (role, "" if everywhere else namespace)):
        await cluster.client.apply(kinds.CLUSTER_ROLE, roles.cluster_role(name))
        kind = kinds.ROLE_BINDING if where else kinds.CLUSTER_ROLE_BINDING
        fields = {"roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [subject]}
        await cluster.client.apply(kind, build(kind, f"{namespace}-{name}", where, **fields))
    token = await cluster.token_of(namespace, namespace)
    async with await connect(cluster.write_kubeconfig(cluster.folder / namespace, token)) as client:

        async def bound():
            try:
                return await client.list(kinds.JOB, namespace) is not None
            except ApiError:
                return False

        await eventually(bound, what="the binding to take effect")
        yield client


async def refused(request, words=" cannot "):
    with pytest.raises(ApiError) as refusal:
        await request
    assert words in refusal.value.message


def queued(namespace, name, **options):
    return build_job(namespace, name, DEFAULT_QUEUE, **{"seconds": "forever", **options})


async def test_a_batch_user_runs_jobs_but_writes_no_quota_or_placement(
    fleet, queues, jobs, namespace
):
    await queues.dispatching({"cloud": 9}, manager=1)
    async with acting_as(roles.BATCH_USER, fleet.manager, namespace) as user:
        await user.create(kinds.JOB, queued(namespace, "a"))
        await jobs.running("a", cluster="cloud")
        [workload] = await user.list(kinds.WORKLOAD, namespace)
        assert await user.get(kinds.CLUSTER_QUEUE, "", queues.full_name())
        assert await user.get(kinds.MUTATING_WEBHOOKS, "", WEBHOOKS)

        more = {"spec": {"resourceGroups": resource_groups(99)}}
        await refused(user.patch(kinds.CLUSTER_QUEUE, "", queues.full_name(), more))
        await refused(user.create(kinds.LOCAL_QUEUE, build(kinds.LOCAL_QUEUE, "b", namespace)))
        await refused(user.patch(kinds.NAMESPACE, "", namespace, {}))
        await refused(user.create(kinds.WORKLOAD, build(kinds.WORKLOAD, "b", namespace)))
        await refused(user.delete(kinds.WORKLOAD, *key_of(workload)))
        for subresource in ("", "status"):
            await refused(
                user.patch(kinds.WORKLOAD, *key_of(workload), {}, subresource=subresource)
            )
        await refused(user.patch(kinds.JOB, namespace, "a", {}, subresource="status"))
        await refused(user.create(kinds.JOB, queued("default", "a")))
        await refused(user.list(kinds.SECRET, keys.SYSTEM_NAMESPACE))

        # What they may write on a job gets them neither more pods nor another's place.
        prebuilt = {keys.PREBUILT_WORKLOAD: workload["metadata"]["name"]}
        await user.create(kinds.JOB, queued(namespace, "squats", annotations=prebuilt))
        await user.create(kinds.JOB, queued(namespace, "b", annotations={keys.RELEASE: "cloud"}))
        await user.patch(kinds.JOB, namespace, "b", {"spec": {"suspend": False}})
        await jobs.wait("b", lambda job: job["spec"]["suspend"])
        await consistently(jobs.runs, lambda runs: len(runs) == 1, seconds=0.5)
        await user.delete(kinds.JOB, namespace, "a")
        await jobs.running("b", cluster="cloud")
        assert not jobs.runs("squats")


async def test_a_batch_user_cannot_keep_a_dispatched_job_on_the_manager(
    fleet, queues, jobs, namespace
):
    await queues.dispatching({"cloud": 9})
    async with acting_as(roles.BATCH_USER, fleet.manager, namespace) as user:
        body = queued(namespace, "a", managedBy="kubernetes.io/job-controller")
        await user.create(kinds.JOB, body)
        await jobs.wait_workload("a")
        await consistently(
            jobs.runs, lambda runs: "manager" not in [run.cluster for run in runs], seconds=0.5
        )


async def test_a_batch_user_cannot_write_kfleets_own_keys(single, queues, jobs, namespace):
    await queues.local(single, 0)
    async with acting_as(roles.BATCH_USER, single, namespace) as user:
        await user.create(kinds.JOB, queued(namespace, "a"))
        for field, key in [
            ("labels", keys.ORIGIN),
            ("labels", keys.FENCE_EPOCH),
            ("labels", keys.WORKLOAD_UID),
            ("annotations", keys.ADDED_AT_START),
            ("annotations", keys.CLUSTER),
            ("annotations", keys.PROGRESS),
        ]:
            forged, words = {field: {key: "1"}}, f"metadata.{field}[{key}]: only kfleet"
            body = queued(namespace, "b", suspend=True, **forged)
            await refused(user.create(kinds.JOB, body), words)
            await refused(user.patch(kinds.JOB, namespace, "a", {"metadata": forged}), words)
        unqueued = build_job(namespace, "b", annotations={keys.SUBMITTER: "someone-else"})
        await refused(user.create(kinds.JOB, unqueued), f"[{keys.SUBMITTER}]: only kfleet")
        await user.patch(kinds.JOB, namespace, "a", {"metadata": {"labels": {"mine": "yes"}}})


async def test_a_workers_own_user_cannot_take_the_quota_that_a_copy_has_won(
    single, queues, jobs, namespace
):
    await queues.local(single, 1)
    body = queued(namespace, "a", annotations={keys.PREBUILT_WORKLOAD: "copy"})
    template = (await single.client.create(kinds.JOB, body, dry_run=True))["spec"]["template"]
    spec = {"queueName": DEFAULT_QUEUE, "podSets": [{"name": "main", "template": template}]}
    copy = build(kinds.WORKLOAD, "copy", namespace, spec=spec)
    copy["metadata"]["labels"] = {keys.ORIGIN: "a-manager"}
    await single.client.create(kinds.WORKLOAD, copy)
    await eventually(lambda: single.client.get(kinds.WORKLOAD, namespace, "copy"), has_quota)
    async with acting_as(roles.BATCH_USER, single, namespace) as user:
        await user.create(kinds.JOB, body)
    await events_of(single, namespace, "WorkloadUnavailable")
    assert controller_of(await single.client.get(kinds.WORKLOAD, namespace, "copy")) is None


async def test_where_every_job_is_queued_none_can_pass_for_part_of_another(plane, jobs, namespace):
    async with (
        plane.running("agent", {"manageJobsWithoutQueueName": True}),
        acting_as(roles.BATCH_USER, plane, namespace) as user,
    ):
        parent = await user.create(kinds.JOB, build_job(namespace, "parent"))
        assert parent["spec"]["suspend"]
        child = build_job(namespace, "child")
        child["metadata"]["ownerReferences"] = [owner_reference(kinds.JOB, parent)]
        await refused(user.create(kinds.JOB, child), "only its controller")


async def test_kfleets_keys_are_guarded_beside_a_stock_kueue_too(plane, namespace):
    async with (
        plane.running("agent", {}, "--no-admission"),
        acting_as(roles.BATCH_USER, plane, namespace) as user,
    ):
        forged = queued(namespace, "a", labels={keys.FENCE_EPOCH: "1"})
        await refused(user.create(kinds.JOB, forged), "only kfleet")


async def test_a_job_gets_no_secret_of_a_namespace_that_was_not_granted(
    fleet, queues, jobs, namespace
):
    await queues.dispatching({"cloud": 9})
    await fleet.manager.client.delete(kinds.ROLE_BINDING, namespace, roles.SECRET_SENDER)
    async with acting_as(roles.BATCH_USER, fleet.manager, namespace) as user:
        secret = build(kinds.SECRET, "own", namespace)
        secret["metadata"]["labels"] = {keys.TRAVEL: "true"}
        await user.create(kinds.SECRET, secret)
        for name, source in {"a": "own", "b": f"../../{keys.SYSTEM_NAMESPACE}/secrets/gpu"}.items():
            body = queued(namespace, name)
            body["spec"]["template"]["spec"]["volumes"] = [
                {"name": "secret", "secret": {"secretName": source}}
            ]
            await user.create(kinds.JOB, body)
    await says(jobs, "a", roles.SECRET_SENDER)
    await says(jobs, "b", "it lacks Secret")
    assert not await fleet.workers["cloud"].client.list(kinds.SECRET, namespace)
    assert any(each.startswith("get secrets: ") for each in fleet.manager.process.missing_rights())


async def test_a_batch_administrator_sets_quota_and_pauses_but_reads_no_credential(
    single, queues, jobs, namespace
):
    await queues.local(single, 0)
    await jobs.submit("a", seconds="forever")
    async with acting_as(roles.BATCH_ADMIN, single, namespace) as admin:
        more = {"spec": {"resourceGroups": resource_groups(1)}}
        await admin.patch(kinds.CLUSTER_QUEUE, "", queues.full_name(), more)
        await jobs.running("a")
        key = key_of(await jobs.workload("a"))
        await admin.patch(kinds.WORKLOAD, *key, {"spec": {"active": False}})
        await jobs.stopped("a")
        await refused(admin.patch(kinds.WORKLOAD, *key, {}, subresource="status"))
        await refused(admin.list(kinds.SECRET, keys.SYSTEM_NAMESPACE))
