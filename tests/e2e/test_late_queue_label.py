"""Another mutating webhook, called after kfleet's, sets a job's queue label."""

import base64
import json
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, MUTATING_WEBHOOKS
from dispatcher.api.objects import annotations_of, labels_of
from dispatcher.kube.client import ApiError, path_of
from dispatcher.webhooks.endpoint import WEBHOOK_NAME
from kfleet.sandbox.queues import DEFAULT_QUEUE
from tests.certificates import INTERMEDIATE, SERVER
from tests.e2e.support import build, build_job, eventually
from tests.e2e.support.lifecycle import add_check
from tests.unit.kube.server import serving
from tests.unit.multicluster.clusters.kubeconfigs import encoded

ALONE = {"leaderElection": {"leaderElect": False}}
WANTED = "example.com/queue"
"""The annotation that tells the other webhook which label to set."""


async def set_label(request):
    review = await request.json()
    job = review["request"]["object"]
    labels = labels_of(job) | {keys.QUEUE_NAME: annotations_of(job)[WANTED]}
    steps = [{"op": "add", "path": "/metadata/labels", "value": labels}]
    answer = {"uid": review["request"]["uid"], "allowed": True, "patchType": "JSONPatch"}
    answer["patch"] = base64.b64encode(json.dumps(steps).encode()).decode()
    return web.json_response(review | {"request": None, "response": answer})


@asynccontextmanager
async def later_webhook(cluster, namespace, folder):
    """Yields a function that creates a Job through it."""

    async def create(name, queue, label="", *, dry_run=False, **spec):
        job = build_job(namespace, name, label, annotations={WANTED: queue})
        job["spec"] |= spec
        return await cluster.client.create(JOB, job, dry_run=dry_run)

    async with serving(SERVER.server_context(folder, INTERMEDIATE)) as server:
        server.otherwise = set_label
        rule = {"apiGroups": ["batch"], "apiVersions": ["v1"], "resources": ["jobs"]}
        condition = f"object.metadata.?annotations[?'{WANTED}'].hasValue()"
        entry = {
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "name": "policy.example.com",
            "matchConditions": [{"name": "a", "expression": condition}],
            "clientConfig": {"url": server.url, "caBundle": encoded(INTERMEDIATE.pem)},
            "rules": [rule | {"operations": ["CREATE"]}],
        }
        await cluster.client.create(
            MUTATING_WEBHOOKS, build(MUTATING_WEBHOOKS, "policy") | {"webhooks": [entry]}
        )
        try:
            await eventually(
                lambda: create("probe", "probe", dry_run=True),
                lambda job: keys.QUEUE_NAME in labels_of(job),
            )
            yield create
        finally:
            await cluster.client.delete(MUTATING_WEBHOOKS, "", "policy")


async def test_the_job_waits_for_quota_and_then_runs(single, queues, jobs, namespace, tmp_path):
    await queues.local(single)
    async with later_webhook(single, namespace, tmp_path) as create:
        assert (await create("late", DEFAULT_QUEUE))["spec"]["suspend"] is True
        with pytest.raises(ApiError, match="lower-case"):
            await create("bad", "My_Queue")
    await jobs.complete("late")
    assert jobs.ran_once("late")


@pytest.mark.parametrize("flags", [(), pytest.param(("--no-admission",), marks=pytest.mark.full)])
async def test_the_job_is_dispatched_if_its_final_queue_dispatches(
    plane, queues, jobs, namespace, tmp_path, flags
):
    async with (
        plane.running("manager", ALONE, *flags) as manager,
        later_webhook(plane, namespace, tmp_path) as create,
    ):
        check = await add_check(queues, plane, "dispatch", keys.DISPATCH_CONTROLLER)
        strategy = {"admissionChecks": [{"name": check}]}
        await queues.local(plane, name="fleet", wait=False, admissionChecksStrategy=strategy)
        await queues.local(plane, name="here", wait=False)

        async def managed_by(*queue_and_label, **spec):
            job = await create("a", *queue_and_label, dry_run=True, **spec)
            assert flags or job["spec"]["suspend"]
            return job["spec"].get("managedBy")

        dispatched = keys.DISPATCH_CONTROLLER
        assert await managed_by("fleet") == dispatched
        assert await managed_by("fleet", suspend=True) == dispatched
        assert await managed_by("fleet", "here") == dispatched
        assert await managed_by("here") is None
        assert await managed_by("here", "fleet") is None
        assert await managed_by("here", "fleet", managedBy=dispatched) == dispatched

        # As when the mutating webhook's call times out: the job is refused, not stranded.
        async def without_second_call():
            await plane.client.request(
                "PATCH",
                path_of(MUTATING_WEBHOOKS, name=WEBHOOK_NAME),
                body={
                    "webhooks": [
                        {"name": "late-label-jobs.kfleet.io", "reinvocationPolicy": "Never"}
                    ]
                },
                content_type="application/strategic-merge-patch+json",
            )
            try:
                return str(await create("a", "fleet", dry_run=True, suspend=True))
            except ApiError as error:
                return error.message

        await eventually(without_second_call, lambda answer: "too late for kfleet" in answer)

        await manager.stop()
        with pytest.raises(ApiError, match="failed calling webhook"):
            await create("a", "fleet", dry_run=True)
        assert await plane.client.create(JOB, build_job(namespace, "free", ""), dry_run=True)
