"""A worker that cannot run a job gives it up, and a job that none can run is parked."""

import time
from contextlib import asynccontextmanager
from functools import partial

import pytest

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import (
    CLUSTER_QUEUE,
    EVENT,
    JOB,
    MULTIKUEUE_CLUSTER,
    NAMESPACE,
    POD,
    PRIORITY_CLASS,
    Kind,
)
from dispatcher.api.objects import name_of, status_of, uid_of
from dispatcher.api.placement import read_placement
from dispatcher.api.reports.fleet_view import read_view
from dispatcher.api.reports.history import read_history
from dispatcher.api.workloads import has_quota
from kfleet.sandbox.cluster import real_scheduler
from kfleet.sandbox.fleet import MANAGER, temporary_fleet
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.programs import KUBERNETES_VERSION, OLDEST_WORKER_VERSION, find_release
from kfleet.sandbox.queues import Queues
from tests.e2e.dispatch.steps import (
    cluster_of,
    endings_of,
    fill,
    job_policy,
    make_room,
    nothing_left,
    phase_of,
    says,
    waits,
)
from tests.e2e.dispatch.test_bare_worker import KUEUES_ROLE
from tests.e2e.support import build, build_job, eventually, run_kfleet, together

RESOURCE_QUOTA = Kind("", "v1", "ResourceQuota", "resourcequotas", True)
ON_PREM_FIRST = {keys.PREFERRED_WORKERS: f"{keys.CLUSTER}=on-prem", keys.SPILL_AFTER: "1h"}
IMPATIENT = {"kfleet": {"placement": {"startTimeout": "3s"}}}
LIMITED = {"requests": {"cpu": "1"}, "limits": {"cpu": "1"}}
NO_SUCH_NODE = {"nodeSelector": {"disk": "none"}}
MAIN = "/spec/template/spec/containers/0"
MIRROR = {"op": "replace", "path": f"{MAIN}/image", "value": "mirror.example.com/busybox"}
THREE_CPUS = {"op": "replace", "path": f"{MAIN}/resources/requests/cpu", "value": "3"}


async def submit(jobs, name, pod=None, resources=None, **options):
    job = build_job(jobs.namespace, name, "user-queue", annotations=ON_PREM_FIRST, **options)
    spec = job["spec"]["template"]["spec"]
    spec |= pod or {}
    spec["containers"][0] |= {"resources": resources} if resources else {}
    await jobs.cluster.client.create(JOB, job)


async def first_cause(jobs, name):
    return read_history(await jobs.workload(name)).attempts[0]["message"]


async def parked(jobs, name):
    return await jobs.wait_workload(name, lambda w: phase_of(w) == "Parked" and not has_quota(w))


async def why(jobs, name):
    flags = ("--kubeconfig", jobs.cluster.kubeconfig, "-n", jobs.namespace)
    return " ".join((await run_kfleet("why", name, *flags)).stdout.split())


async def enforce_pod_security(worker, namespace, level):
    labels = {"pod-security.kubernetes.io/enforce": level}
    await worker.client.patch(NAMESPACE, "", namespace, {"metadata": {"labels": labels}})


async def demand_limits(worker, namespace):
    """The sandbox runs no quota controller, so the status that enforces it is written here."""
    hard = {"hard": {"limits.cpu": "100"}}
    await worker.client.create(RESOURCE_QUOTA, build(RESOURCE_QUOTA, "team", namespace, spec=hard))
    status = {"status": {**hard, "used": {"limits.cpu": "0"}}}
    await worker.client.patch(RESOURCE_QUOTA, namespace, "team", status, subresource="status")


async def reserved_cpus(cluster, queues):
    queue = await cluster.client.get(CLUSTER_QUEUE, "", queues.full_name())
    return [each["resources"][0]["total"] for each in status_of(queue)["flavorsReservation"]]


@asynccontextmanager
async def with_kueues_role(fleet, name):
    """The manager may then list neither pods nor Events there, nor see that an agent admits."""
    worker = fleet.workers[name]

    async def connect(kubeconfig, *, narrow):
        await fleet.register(name, kubeconfig)
        await eventually(
            partial(fleet.manager.client.get, MULTIKUEUE_CLUSTER, "", name),
            lambda found: (view := read_view(found)) and bool(view.missing_permissions) == narrow,
        )
        await fleet.wait_until_active(name)

    token = await worker.create_token("as-for-kueue", KUEUES_ROLE)
    await connect(worker.build_kubeconfig(token=token), narrow=True)
    try:
        yield
    finally:
        await connect(await worker.remote_kubeconfig(), narrow=False)


@pytest.mark.full
async def test_forbidden_pods_run_on_another_worker_within_a_minute(fleet, queues, jobs, namespace):
    worker = fleet.workers["on-prem"]
    await queues.dispatching({"on-prem": 4, "cloud": 4})
    for cluster in (fleet.manager, fleet.workers["cloud"]):
        await queues.apply(cluster, PRIORITY_CLASS, build(PRIORITY_CLASS, namespace, value=1))
    await enforce_pod_security(worker, namespace, "baseline")
    await demand_limits(worker, namespace)
    submitted = time.monotonic()
    await submit(jobs, "class", {"priorityClassName": namespace}, LIMITED)
    await submit(jobs, "limits")
    await submit(jobs, "host", {"hostNetwork": True}, LIMITED)

    for name, cause in (
        ("class", f"no PriorityClass with name {namespace} was found"),
        ("limits", "failed quota: team: must specify limits.cpu"),
        ("host", 'violates PodSecurity "baseline:latest"'),
    ):
        await jobs.complete(name, timeout=submitted + 60 - time.monotonic())
        workload = await jobs.workload(name)
        assert endings_of(workload) == [("on-prem", "PodsForbidden"), ("cloud", None)]
        assert cause in await first_cause(jobs, name) and jobs.ran_once(name)
    await nothing_left(fleet, namespace)


@pytest.mark.full
async def test_unschedulable_pods_move_once_there_is_room_and_no_scale_up(
    fleet, queues, jobs, namespace
):
    worker, cloud = fleet.workers["on-prem"], fleet.workers["cloud"]
    await fleet.manager.process.restart(IMPATIENT)
    await queues.dispatching({"on-prem": 4, "cloud": 1})
    await fill(cloud, namespace)

    async def autoscaler_says(reason, pod, seconds_ago):
        about = {"kind": "Pod", "namespace": namespace, "name": name_of(pod), "uid": uid_of(pod)}
        fields = {"reason": reason, "lastTimestamp": format_time(time.time() - seconds_ago)}
        event = build(EVENT, reason.lower(), namespace, involvedObject=about, **fields)
        await worker.client.create(EVENT, event)

    async with real_scheduler(worker):
        await submit(jobs, "a", NO_SUCH_NODE)
        await says(jobs, "a", "didn't match Pod's node affinity", "no other worker shows room")
        [pod] = await worker.client.list(POD, namespace)
        await autoscaler_says("TriggeredScaleUp", pod, 10)
        await make_room(cloud, namespace)
        await says(jobs, "a", "a scale-up is under way")
        assert "a scale-up is under way" in await why(jobs, "a")
        await autoscaler_says("NotTriggerScaleUp", pod, 0)
        job = await jobs.complete("a")
    assert cluster_of(job) == "cloud" and "failed" not in job["status"] and jobs.ran_once("a")
    assert endings_of(await jobs.workload("a"))[0] == ("on-prem", "PodsUnschedulable")


async def test_a_rewritten_job_runs_and_is_charged_for_what_really_runs(
    fleet, queues, jobs, namespace
):
    worker = fleet.workers["on-prem"]
    await queues.dispatching({"on-prem": 6})
    async with job_policy(worker, namespace, patch=[MIRROR]):
        await submit(jobs, "image")
        await jobs.complete("image")
    assert endings_of(await jobs.workload("image")) == [("on-prem", None)]

    async with job_policy(worker, namespace, patch=[MIRROR, THREE_CPUS]):
        for name in ("first", "second"):
            await submit(jobs, name, seconds="forever")
            await jobs.running(name)
        assert endings_of(await jobs.workload("first"))[0] == ("on-prem", "Rewritten")
        assert endings_of(await jobs.workload("second")) == [("on-prem", None)]
        for cluster in (worker, fleet.manager):
            await eventually(partial(reserved_cpus, cluster, queues), ["6"].__eq__)

        await submit(jobs, "third")
        await waits(jobs, "third", "enough free room")
        jobs.finish("first")
        await jobs.complete("third")
    assert all(map(jobs.ran_once, ("image", "first", "third")))


@pytest.mark.full
async def test_a_job_that_no_worker_can_run_is_parked_and_tried_again(
    fleet, queues, jobs, namespace
):
    retry = {"rejectionBackoffBase": "6s"}
    await fleet.manager.process.restart({"kfleet": {**IMPATIENT["kfleet"], "retry": retry}})
    await queues.dispatching({"on-prem": 1, "cloud": 1})
    await enforce_pod_security(fleet.workers["on-prem"], namespace, "restricted")
    await demand_limits(fleet.workers["cloud"], namespace)
    await submit(jobs, "a")
    await parked(jobs, "a")
    explanation = await why(jobs, "a")
    for said in (
        "No worker can run job a",
        "tried again",
        "on-prem: it forbids the job's pods: violates PodSecurity",
        "cloud: it forbids the job's pods: failed quota: team",
        "meet the Pod Security level restricted",
        "limits that ResourceQuota team demands",
    ):
        assert said in explanation
    await nothing_left(fleet, namespace)
    for cluster in (fleet.manager, fleet.workers["on-prem"], fleet.workers["cloud"]):
        await eventually(partial(reserved_cpus, cluster, queues), ["0"].__eq__)

    await enforce_pod_security(fleet.workers["on-prem"], namespace, "baseline")
    assert cluster_of(await jobs.complete("a")) == "on-prem" and jobs.ran_once("a")


@pytest.mark.full
async def test_a_job_with_one_started_pod_stays_though_the_other_cannot_start(
    fleet, queues, jobs, namespace
):
    worker = fleet.workers["on-prem"]
    await fleet.manager.process.restart(IMPATIENT)
    await queues.dispatching({"on-prem": 4, "cloud": 4})
    hard = {"hard": {"pods": "1"}}
    await worker.client.create(RESOURCE_QUOTA, build(RESOURCE_QUOTA, "one", namespace, spec=hard))
    status = {"status": {**hard, "used": {"pods": "0"}}}
    await worker.client.patch(RESOURCE_QUOTA, namespace, "one", status, subresource="status")
    await submit(jobs, "half", pods=2, seconds="forever", ready_seconds="never")
    [started] = await jobs.running("half", cluster="on-prem")

    # A job that is submitted later has time to be judged, moved and run.
    await submit(jobs, "later")
    assert cluster_of(await jobs.complete("later")) == "cloud"
    assert started.outcome == "running"
    assert endings_of(await jobs.workload("half")) == [("on-prem", None)]


@pytest.mark.full
async def test_a_worker_whose_wait_for_pods_runs_out_does_not_win_again(
    fleet, queues, jobs, namespace
):
    worker = fleet.workers["on-prem"]
    await worker.process.restart({"waitForPodsReady": {"timeout": "2s"}})
    await queues.dispatching({"on-prem": 1, "cloud": 1})
    await enforce_pod_security(worker, namespace, "restricted")
    await submit(jobs, "a")
    await jobs.complete("a")
    assert endings_of(await jobs.workload("a")) == [("on-prem", "PodsNotReady"), ("cloud", None)]


@pytest.mark.full
async def test_a_worker_that_grants_only_kueues_role_gives_jobs_up_too(
    fleet, queues, jobs, namespace
):
    worker = fleet.workers["on-prem"]
    await fleet.manager.process.restart(IMPATIENT)
    async with with_kueues_role(fleet, "on-prem"):
        await queues.dispatching({"on-prem": 4, "cloud": 4})
        async with job_policy(worker, namespace, patch=[THREE_CPUS]):
            await submit(jobs, "rewritten", {"terminationGracePeriodSeconds": 0})
            assert cluster_of(await jobs.complete("rewritten")) == "cloud"
        cause = await first_cause(jobs, "rewritten")
        assert "(resources of container main), and only a kfleet agent admits" in cause

        await enforce_pod_security(worker, namespace, "restricted")
        await submit(jobs, "forbidden")
        assert cluster_of(await jobs.complete("forbidden")) == "cloud"
        assert "may not list Events there" in await first_cause(jobs, "forbidden")


@pytest.mark.full
async def test_an_older_worker_that_drops_a_field_is_passed_over(programs):
    async with temporary_fleet(await find_release(KUBERNETES_VERSION)) as fleet:
        old = await find_release(OLDEST_WORKER_VERSION)
        await together(
            fleet.start_cluster(MANAGER, "manager"),
            fleet.start_cluster("on-prem", "agent", programs=old),
            fleet.start_cluster("cloud", "agent"),
        )
        for cluster in fleet.clusters.values():
            await cluster.create_namespace("team")
            if cluster is not fleet.manager:
                await fleet.register(cluster.name, await cluster.remote_kubeconfig())
        queues, jobs = Queues(fleet, "team"), Jobs(fleet.manager, "team")
        await queues.dispatching({"on-prem": 1, "cloud": 0})

        await submit(jobs, "plain")
        assert cluster_of(await jobs.complete("plain")) == "on-prem"
        await submit(jobs, "isolated", {"hostUsers": False}, seconds="forever")
        workload = await parked(jobs, "isolated")
        assert read_placement(workload).attempt == 1
        explanation = await why(jobs, "isolated")
        assert "on-prem: it would run the job without spec.template.spec.hostUsers" in explanation
        assert "upgrade the worker" in explanation

        await queues.set_quota(fleet.clusters["cloud"], 1)
        [run] = await jobs.running("isolated", cluster="cloud")
        [pod] = await fleet.clusters["cloud"].client.list(POD, "team")
        assert uid_of(pod) == run.uid and pod["spec"]["hostUsers"] is False
        assert await fleet.clusters["on-prem"].client.get(JOB, "team", "isolated") is None
