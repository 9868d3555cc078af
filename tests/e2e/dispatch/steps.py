"""Steps and readings that the dispatch tests share."""

import base64
import ssl
from contextlib import asynccontextmanager, suppress

import orjson
from aiohttp import web

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import EVENT, JOB, MUTATING_WEBHOOKS, POD, WORKLOAD
from dispatcher.api.objects import annotations_of, key_of, labels_of, status_of
from dispatcher.api.placement import read_placement
from dispatcher.api.reports.history import read_history
from dispatcher.api.workloads import QUOTA_RESERVED, checks_of, has_quota
from dispatcher.kube.errors import ApiError
from tests.e2e.support import build, eventually


def message_of(workload):
    return " ".join(check["message"] for check in checks_of(workload))


def phase_of(workload):
    return read_placement(workload).phase


def endings_of(workload):
    return [(each["worker"], each.get("reason")) for each in read_history(workload).attempts]


def cluster_of(job):
    return annotations_of(job).get(keys.CLUSTER)


async def says(jobs, name, *phrases):
    """Waits until the checks' messages hold every phrase."""
    return await jobs.wait_workload(name, lambda w: all(each in message_of(w) for each in phrases))


async def waits(jobs, name, *phrases):
    """Waits until the job has no quota on the manager, for a reason that holds every phrase."""

    def says_so(workload):
        message = (find_condition(workload, QUOTA_RESERVED) or {}).get("message", "")
        return not has_quota(workload) and all(phrase in message for phrase in phrases)

    return await jobs.wait_workload(name, says_so)


async def ours_on(worker, namespace):
    found = [obj for kind in (JOB, WORKLOAD) for obj in await worker.client.list(kind, namespace)]
    pods = await worker.client.list(POD, namespace, labels=keys.WORKLOAD_UID)
    return [key_of(obj) for obj in found if keys.ORIGIN in labels_of(obj)] + list(map(key_of, pods))


async def nothing_left(fleet, namespace, *workers):
    for name in workers or fleet.workers:
        await eventually(
            lambda name=name: ours_on(fleet.workers[name], namespace),
            lambda left: not left,
            what=f"{name} to be clean",
        )


async def copy_on(worker, namespace):
    [copy] = await eventually(
        lambda: worker.client.list(WORKLOAD, namespace, labels=keys.ORIGIN),
        lambda found: len(found) == 1,
        what=f"one copy on {worker.name}",
    )
    return copy


async def events_of(cluster, namespace, reason):
    return await eventually(
        lambda: cluster.client.list(EVENT, namespace, fields=f"reason={reason}"),
        what=f"an Event {reason}",
    )


async def edit_workload(jobs, name, patch):
    workload = await jobs.wait_workload(name)
    await jobs.cluster.client.patch(WORKLOAD, *key_of(workload), patch)


@asynccontextmanager
async def annotated(cluster, kind, name, annotations=None, *, labels=None):
    """Gives a cluster-scoped object these keys for a while."""
    entries = {"annotations": annotations or {}, "labels": labels or {}}
    await cluster.client.patch(kind, "", name, {"metadata": entries})
    try:
        yield
    finally:
        removed = {field: dict.fromkeys(each) for field, each in entries.items()}
        await cluster.client.patch(kind, "", name, {"metadata": removed})


async def run_on(fleet, queues, jobs, name="a", *, spare=4, pods=1, **options):
    """A Job that runs on-premises until it is told to end, with `spare` CPUs free in the cloud."""
    preempting = {"preemption": {"withinClusterQueue": "LowerPriority"}}
    await queues.dispatching({"on-prem": pods, "cloud": 0}, worker_spec=preempting)
    await jobs.submit(name, pods=pods, **{"seconds": "forever", **options})
    runs = await jobs.running(name, pods, cluster="on-prem")
    await jobs.wait(name, lambda job: status_of(job).get("ready") == pods)
    await queues.set_quota(fleet.workers["cloud"], spare or pods)
    if not spare:
        await fill(fleet.workers["cloud"], jobs.namespace, pods)
    return runs


async def preempt_on(worker, namespace, cpu=1):
    """The worker's own urgent Workload takes the quota, and keeps it."""
    container = {"name": "main", "resources": {"requests": {"cpu": str(cpu)}}}
    pod_set = {"name": "main", "count": 1, "template": {"spec": {"containers": [container]}}}
    spec = {"queueName": "user-queue", "priority": 1000, "podSets": [pod_set]}
    await worker.client.create(WORKLOAD, build(WORKLOAD, "urgent", namespace, spec=spec))


async def fill(worker, namespace, cpu=1):
    """Leaves no room on a worker whose quota would fit the job, so that it still races."""
    await preempt_on(worker, namespace, cpu)
    await eventually(lambda: worker.client.get(WORKLOAD, namespace, "urgent"), has_quota)


async def make_room(worker, namespace):
    await worker.client.delete(WORKLOAD, namespace, "urgent")


@asynccontextmanager
async def serving(cluster, handle):
    """A TLS server on loopback with the cluster's own certificate. Yields its port."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(cluster.certificate_file, cluster.key_file)
    runner = web.ServerRunner(web.Server(handle, handler_cancellation=True), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    try:
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


@asynccontextmanager
async def job_policy(worker, namespace, *, patch=None, refusal="", kind=JOB):
    """A webhook of the worker's administrator that edits or refuses the namespace's new jobs."""
    calls = []

    async def handle(request):
        review = await request.json()
        calls.append(review)
        response = {"uid": review["request"]["uid"], "allowed": not refusal}
        if refusal:
            response["status"] = {"code": 403, "message": refusal}
        elif review["request"]["kind"]["kind"] == kind.name:
            encoded = base64.b64encode(orjson.dumps(patch)).decode()
            response |= {"patchType": "JSONPatch", "patch": encoded}
        return web.json_response({**review, "request": None, "response": response})

    async def in_force():
        probe = build(JOB, "probe", namespace, spec={"template": _PROBE_TEMPLATE})
        with suppress(ApiError):
            await worker.client.create(JOB, probe, dry_run=True)
        return calls

    async with serving(worker, handle) as port:
        authority = base64.b64encode(worker.certificate_file.read_bytes()).decode()
        rule = {"apiGroups": ["*"], "apiVersions": ["*"], "resources": [*{"jobs", kind.plural}]}
        webhook = {
            "name": "policy.example.com",
            "clientConfig": {"url": f"https://127.0.0.1:{port}/", "caBundle": authority},
            "rules": [{**rule, "operations": ["CREATE"]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        configuration = build(MUTATING_WEBHOOKS, namespace, webhooks=[webhook])
        await worker.client.create(MUTATING_WEBHOOKS, configuration)
        try:
            await eventually(in_force, what="the policy to be in force")
            yield
        finally:
            await worker.client.delete(MUTATING_WEBHOOKS, "", namespace)


_PROBE_TEMPLATE = {
    "spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox"}]}
}
