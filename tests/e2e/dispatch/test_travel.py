"""What travels with a job, what cannot, and the way back to its storage."""

import base64
from contextlib import asynccontextmanager

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import (
    CLUSTER_ROLE,
    CONFIG_MAP,
    JOB,
    MULTIKUEUE_CLUSTER,
    NAMESPACE,
    PERSISTENT_VOLUME_CLAIM,
    SECRET,
    SERVICE,
    SERVICE_ACCOUNT,
    WORKLOAD,
)
from dispatcher.api.objects import labels_of, name_of, uid_of
from dispatcher.api.workloads import is_active
from dispatcher.kube.errors import ApiError
from tests.e2e.dispatch.steps import annotated, copy_on, endings_of, preempt_on, says
from tests.e2e.support import build, build_job, eventually

TRAVELS = {keys.TRAVEL: "true"}
PREEMPTING = {"preemption": {"withinClusterQueue": "LowerPriority"}}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


async def put(cluster, kind, namespace, name, labels=None, **fields):
    body = build(kind, name, namespace, **fields)
    body["metadata"]["labels"] = labels or {}
    return await cluster.client.create(kind, body)


async def submit(jobs, name, *, volumes=(), container=None, pod=None, **options):
    job = build_job(jobs.namespace, name, "user-queue", **{"seconds": "forever", **options})
    spec = job["spec"]["template"]["spec"]
    spec["volumes"] = [{"name": f"v{index}", **each} for index, each in enumerate(volumes)]
    mounts = [{"name": each["name"], "mountPath": f"/{each['name']}"} for each in spec["volumes"]]
    spec["containers"][0] |= {"volumeMounts": mounts, **(container or {})}
    spec |= pod or {}
    return await jobs.cluster.client.create(JOB, job)


async def pod_spec_on(worker, namespace, name):
    return (await worker.client.get(JOB, namespace, name))["spec"]["template"]["spec"]


async def mounted_on(worker, namespace, name):
    spec = await pod_spec_on(worker, namespace, name)
    return await worker.client.get(CONFIG_MAP, namespace, spec["volumes"][0]["configMap"]["name"])


async def sent_to(worker, namespace):
    kinds = (CONFIG_MAP, SECRET, SERVICE)
    return [
        obj
        for kind in kinds
        for obj in await worker.client.list(kind, namespace, labels=keys.ORIGIN)
    ]


async def all_taken_back(worker, namespace):
    await eventually(lambda: sent_to(worker, namespace), lambda left: not left, what="no copies")


async def test_a_config_map_travels_with_no_setting_and_disturbs_nothing(
    fleet, queues, jobs, namespace
):
    cloud = fleet.workers["cloud"]
    await queues.dispatching({"cloud": 4, "gpu": 0})
    own = await put(cloud, CONFIG_MAP, namespace, "settings", data={"lr": "the worker's"})
    await put(cloud, CONFIG_MAP, namespace, "site", data={"proxy": "near"})
    await put(fleet.manager, CONFIG_MAP, namespace, "settings", data={"lr": "0.1"})
    variable = {"name": "LR", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "lr"}}}
    container = {"env": [variable], "envFrom": [{"configMapRef": {"name": "site"}}]}
    uses = {"volumes": [{"configMap": {"name": "settings"}}], "container": container}

    await submit(jobs, "a", **uses)
    await jobs.running("a", cluster="cloud")
    await fleet.manager.client.patch(CONFIG_MAP, namespace, "settings", {"data": {"lr": "0.2"}})
    await submit(jobs, "b", **uses)
    await jobs.running("b", cluster="cloud")

    first, second = [await mounted_on(cloud, namespace, name) for name in "ab"]
    assert (first["data"], second["data"]) == ({"lr": "0.1"}, {"lr": "0.2"})
    [main] = (await pod_spec_on(cloud, namespace, "a"))["containers"]
    assert main["env"][0]["valueFrom"]["configMapKeyRef"]["name"] == name_of(first)
    assert main["envFrom"] == [{"configMapRef": {"name": "site"}}]
    assert not await sent_to(fleet.workers["gpu"], namespace)

    await cloud.client.delete(CONFIG_MAP, namespace, name_of(second))
    restored = await eventually(lambda: mounted_on(cloud, namespace, "b"), what="it to be put back")
    assert restored["data"] == {"lr": "0.2"}

    jobs.finish("a")
    await eventually(
        lambda: sent_to(cloud, namespace),
        lambda left: list(map(name_of, left)) == [name_of(second)],
        what="only b's copy to be left",
    )
    await jobs.delete("b")
    await all_taken_back(cloud, namespace)
    assert await cloud.client.get(CONFIG_MAP, namespace, "settings") == own


async def test_a_retry_sees_the_same_content_after_the_originals_are_gone(
    fleet, queues, jobs, namespace
):
    manager, on_prem, cloud = fleet.manager, fleet.workers["on-prem"], fleet.workers["cloud"]
    await queues.dispatching({"on-prem": 1, "cloud": 0}, worker_spec=PREEMPTING)
    await put(manager, CONFIG_MAP, namespace, "settings", data={"lr": "0.1"})
    login = {".dockerconfigjson": encoded("{}")}
    kind = "kubernetes.io/dockerconfigjson"
    await put(manager, SECRET, namespace, "registry", TRAVELS, data=login, type=kind)
    pod = {"imagePullSecrets": [{"name": "registry"}]}
    await submit(jobs, "a", volumes=[{"configMap": {"name": "settings"}}], pod=pod)
    await jobs.running("a", cluster="on-prem")

    await manager.client.patch(CONFIG_MAP, namespace, "settings", {"data": {"lr": "0.2"}})
    await manager.client.delete(SECRET, namespace, "registry")
    await queues.set_quota(cloud, 1)
    await preempt_on(on_prem, namespace)
    await jobs.running("a", cluster="cloud")

    assert (await mounted_on(cloud, namespace, "a"))["data"] == {"lr": "0.1"}
    [pull] = (await pod_spec_on(cloud, namespace, "a"))["imagePullSecrets"]
    secret = await cloud.client.get(SECRET, namespace, pull["name"])
    assert (secret["type"], secret["data"]) == (kind, login)
    [snapshot] = await manager.client.list(SECRET, namespace)
    assert snapshot["metadata"]["ownerReferences"][0]["uid"] == uid_of(await jobs.workload("a"))
    await all_taken_back(on_prem, namespace)


async def test_a_secret_leaves_only_with_its_label_and_never_for_an_untrusted_worker(
    fleet, queues, jobs, namespace
):
    cloud, gpu = fleet.workers["cloud"], fleet.workers["gpu"]
    await queues.dispatching({"gpu": 4, "cloud": 4})
    await put(fleet.manager, SECRET, namespace, "token", data={"token": encoded("s3cret")})
    async with annotated(fleet.manager, MULTIKUEUE_CLUSTER, "gpu", labels={keys.UNTRUSTED: "true"}):
        await submit(jobs, "a", container={"envFrom": [{"secretRef": {"name": "token"}}]})

        advice = f"kubectl -n {namespace} label secret token {keys.TRAVEL}=true"
        await says(jobs, "a", "cloud: it lacks Secret token", "gpu: it lacks Secret token", advice)
        assert len(await fleet.manager.client.list(SECRET, namespace)) == 1
        for worker in (cloud, gpu):
            assert not await worker.client.list(SECRET, namespace)
            assert not await worker.client.list(WORKLOAD, namespace)

        await fleet.manager.kubectl(*advice.split()[1:])
        await jobs.running("a", cluster="cloud")
        [copy] = await cloud.client.list(SECRET, namespace)
        assert copy["data"] == {"token": encoded("s3cret")}

        await queues.set_quota(cloud, 1)
        await submit(jobs, "b", volumes=[{"secret": {"secretName": "token"}}])
        await says(jobs, "b", "gpu: it lacks Secret token", keys.UNTRUSTED)
        assert not await gpu.client.list(SECRET, namespace)
    assert "s3cret" not in fleet.manager.process.log()
    assert encoded("s3cret") not in fleet.manager.process.log()


async def test_a_headless_service_goes_with_its_job_under_its_own_name(
    fleet, queues, jobs, namespace
):
    cloud = fleet.workers["cloud"]
    await queues.dispatching({"cloud": 4})
    await submit(jobs, "a", pod={"subdomain": "peers"}, annotations={keys.SERVICE: "peers"})
    await says(jobs, "a", "lacks Service peers")
    spec = {"clusterIP": "None", "selector": {"job-name": "a"}, "publishNotReadyAddresses": True}
    await put(fleet.manager, SERVICE, namespace, "peers", spec=spec)
    await jobs.running("a", cluster="cloud")

    service = (await cloud.client.get(SERVICE, namespace, "peers"))["spec"]
    assert (service["clusterIP"], service["publishNotReadyAddresses"]) == ("None", True)
    template = (await cloud.client.get(JOB, namespace, "a"))["spec"]["template"]
    assert service["selector"].items() <= labels_of(template).items()

    jobs.finish("a")
    await all_taken_back(cloud, namespace)


async def test_a_winner_that_has_lost_what_cannot_travel_gives_the_job_up(
    fleet, queues, jobs, namespace
):
    on_prem, cloud = fleet.workers["on-prem"], fleet.workers["cloud"]
    await queues.dispatching({"on-prem": 1, "cloud": 1})
    await preempt_on(on_prem, namespace)
    await put(on_prem, SERVICE_ACCOUNT, namespace, "trainer")
    await submit(jobs, "a", pod={"serviceAccountName": "trainer"})
    await says(jobs, "a", "cloud: it lacks ServiceAccount trainer, which cannot be propagated")
    await copy_on(on_prem, namespace)

    await on_prem.client.delete(SERVICE_ACCOUNT, namespace, "trainer")
    await on_prem.client.delete(WORKLOAD, namespace, "urgent")
    await jobs.wait_workload("a", lambda w: endings_of(w) == [("on-prem", "MissingOnWorker")])
    await put(cloud, SERVICE_ACCOUNT, namespace, "trainer")

    await jobs.running("a", cluster="cloud")
    assert len(jobs.runs("a")) == 1


async def test_a_preempted_job_with_a_claim_waits_for_its_own_worker_although_another_is_free(
    fleet, queues, jobs, namespace
):
    on_prem, cloud = fleet.workers["on-prem"], fleet.workers["cloud"]
    await queues.dispatching({"on-prem": 1, "cloud": 0}, worker_spec=PREEMPTING)
    for worker in (on_prem, cloud):
        await put(worker, PERSISTENT_VOLUME_CLAIM, namespace, "checkpoints", spec=CLAIM)
    await submit(jobs, "a", volumes=[{"persistentVolumeClaim": {"claimName": "checkpoints"}}])
    await jobs.running("a", cluster="on-prem")
    await queues.set_quota(cloud, 4)

    advice = f"kubectl -n {namespace} annotate --overwrite job a {keys.LEAVE_STORAGE}=on-prem"
    await preempt_on(on_prem, namespace)
    await says(jobs, "a", "runs only on on-prem, which holds its storage (checkpoints)", advice)
    assert not await cloud.client.list(WORKLOAD, namespace)
    await on_prem.client.delete(WORKLOAD, namespace, "urgent")
    await jobs.running("a", cluster="on-prem")

    await preempt_on(on_prem, namespace)
    await says(jobs, "a", advice)
    await fleet.manager.kubectl(*advice.split()[1:])
    await jobs.running("a", cluster="cloud")
    assert [run.cluster for run in jobs.runs("a")] == ["on-prem", "on-prem", "cloud"]


async def test_more_than_may_travel_is_refused(fleet, queues, jobs, namespace):
    await queues.dispatching({"cloud": 4})
    volumes = [{"configMap": {"name": f"part-{index}"}} for index in range(33)]
    with pytest.raises(ApiError, match=r"33 ConfigMaps and Secrets.* 32 at most"):
        await submit(jobs, "many", volumes=volumes)

    for index in range(5):
        await put(fleet.manager, CONFIG_MAP, namespace, f"part-{index}", data={"a": "x" * 900_000})
    await submit(jobs, "large", volumes=volumes[:5])

    workload = await jobs.wait_workload("large", lambda w: not is_active(w))
    await jobs.wait_workload(
        "large", lambda w: "at most 4 MiB may be propagated" in str(w["status"])
    )
    snapshots = f"{keys.WORKLOAD_UID}={uid_of(workload)}"
    assert not await fleet.manager.client.list(CONFIG_MAP, namespace, labels=snapshots)


@asynccontextmanager
async def denied(worker, *plurals):
    rules = (await worker.client.get(CLUSTER_ROLE, "", keys.REMOTE_JOBS_ROLE))["rules"]
    fewer = [rule | {"resources": [*set(rule["resources"]) - set(plurals)]} for rule in rules]
    fewer = [rule for rule in fewer if rule["resources"]]
    await worker.client.patch(CLUSTER_ROLE, "", keys.REMOTE_JOBS_ROLE, {"rules": fewer})
    try:
        yield
    finally:
        await worker.client.patch(CLUSTER_ROLE, "", keys.REMOTE_JOBS_ROLE, {"rules": rules})


async def test_a_missing_permission_is_named(fleet, queues, jobs, namespace):
    async with denied(fleet.workers["cloud"], "services", "serviceaccounts"):
        await queues.dispatching({"cloud": 4})
        spec = {"clusterIP": "None", "selector": {"job-name": "a"}}
        await put(fleet.manager, SERVICE, namespace, "peers", spec=spec)
        await submit(jobs, "a", annotations={keys.SERVICE: "peers"})
        await submit(jobs, "b", pod={"serviceAccountName": "trainer"})

        await says(jobs, "a", "Service peers cannot be sent", "may not get services")
        await says(jobs, "b", "Placed on worker cloud", "may not get serviceaccounts")
    await jobs.running("a", cluster="cloud")


async def test_with_no_right_to_config_maps_a_job_runs_with_the_workers_own(
    fleet, queues, jobs, namespace
):
    cloud = fleet.workers["cloud"]
    async with denied(cloud, "configmaps"):
        await queues.dispatching({"cloud": 4})
        await put(fleet.manager, CONFIG_MAP, namespace, "settings", data={"lr": "0.1"})
        own = await put(cloud, CONFIG_MAP, namespace, "settings", data={"lr": "the worker's"})
        await submit(jobs, "a", volumes=[{"configMap": {"name": "settings"}}])

        await jobs.running("a", cluster="cloud")
        await says(jobs, "a", "Placed on worker cloud", "may not get configmaps")
        assert await mounted_on(cloud, namespace, "a") == own


@pytest.mark.full
async def test_the_sweep_removes_a_copy_that_no_workload_accounts_for(
    fleet, queues, jobs, namespace
):
    cloud = fleet.workers["cloud"]
    await queues.dispatching({"cloud": 4})
    await jobs.submit("a")
    await jobs.complete("a")
    system = await fleet.manager.client.get(NAMESPACE, "", "kube-system")
    ours = {keys.ORIGIN: "multikueue", keys.MANAGER_ID: uid_of(system)}
    for name, identity in (("foreign", ours | {keys.MANAGER_ID: "other"}), ("late", ours)):
        body = build(SECRET, name, namespace)
        body["metadata"] |= {
            "labels": identity | {keys.WORKLOAD_UID: "gone", keys.ATTEMPT: "1"},
            "annotations": {keys.WORKLOAD_NAME: "job-gone"},
        }
        await cloud.client.create(SECRET, body)
    await fleet.manager.process.restart()

    await eventually(
        lambda: cloud.client.list(SECRET, namespace),
        lambda left: list(map(name_of, left)) == ["foreign"],
        what="only the other manager's Secret to be left",
    )
