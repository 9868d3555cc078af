"""JobSets and PyTorchJobs, on the published CRDs with fake operators."""

from contextlib import AsyncExitStack
from functools import partial

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import (
    CONFIG_MAP,
    CRD,
    JOB,
    JOBSET,
    MULTIKUEUE_CLUSTER,
    PERSISTENT_VOLUME_CLAIM,
    POD,
    PYTORCH_JOB,
    RESOURCE_FLAVOR,
    WORKLOAD,
)
from dispatcher.api.objects import controller_of, is_deleting, status_of, uid_of
from dispatcher.api.workloads import has_quota, is_admitted, is_finished
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.storage.job_claims import CLAIM_CLEANUP, CLEANUP_LABEL
from kfleet.sandbox.manifests import GPU, RACK, build_racks, resource_groups
from kfleet.sandbox.queues import add_node_group
from kfleet.sandbox.waiting import together
from tests.e2e.dispatch.steps import (
    cluster_of,
    edit_workload,
    endings_of,
    job_policy,
    make_room,
    nothing_left,
    preempt_on,
    says,
)
from tests.e2e.support import build, eventually
from tests.e2e.support.operators import fake_operators, install_crds
from tests.e2e.support.samples import applied, finish_pods, pods_running, submit_sample
from tests.training import (
    BUILDERS,
    build_jobset,
    build_pytorch_job,
    set_time_to_live,
    with_claim_policy,
)

QUEUE = "user-queue"
PREEMPTING = {"preemption": {"withinClusterQueue": "LowerPriority"}}
each_kind = pytest.mark.parametrize(
    "job_kind",
    [each for each in JOB_KINDS.values() if each.kind in (JOBSET, PYTORCH_JOB)],
    ids=lambda each: each.kind.name,
)


@pytest.fixture(scope="module")
async def operators(fleet):
    """The `gpu` worker is left without the CRDs. The others gain them while kfleet runs."""
    equipped = [fleet.manager, fleet.workers["on-prem"], fleet.workers["cloud"]]
    await together(*(install_crds(cluster, JOBSET, PYTORCH_JOB) for cluster in equipped))
    async with AsyncExitStack() as stack:
        for cluster in fleet.members:
            await stack.enter_async_context(fake_operators(cluster))
        yield


@pytest.fixture
async def training(fleet, operators, namespace):
    yield Training(fleet.manager, namespace)
    for cluster in (fleet.manager, fleet.workers["on-prem"]):
        for kind in (JOBSET, PYTORCH_JOB):
            await cluster.delete_all(kind, namespace)


class Training:
    """The one job of a test, which is called `a`."""

    def __init__(self, cluster, namespace):
        self.cluster, self.namespace = cluster, namespace

    async def submit(self, job):
        self.kind = JOBSET if job["kind"] == JOBSET.name else PYTORCH_JOB
        return await self.cluster.client.create(self.kind, job)

    async def shows(self, holds, what):
        read = partial(self.cluster.client.get, self.kind, self.namespace, "a")
        return await eventually(read, holds, what=what)

    async def runs(self, pods, cluster=""):
        return await pods_running(self.cluster, self.namespace, pods, cluster)


def counts(job, state):
    status = status_of(job)
    rows = status.get("replicatedJobsStatus") or status.get("replicaStatuses", {}).values()
    return sum(row.get(state, 0) for row in rows)


def at_rest(job):
    return is_true(job, "Suspended") and counts(job, "active") == counts(job, "ready") == 0


@each_kind
async def test_a_job_is_dispatched_evicted_moved_and_finished(
    fleet, queues, jobs, namespace, training, job_kind
):
    on_prem, cloud = fleet.workers["on-prem"], fleet.workers["cloud"]
    await queues.dispatching({"on-prem": 3, "cloud": 0}, worker_spec=PREEMPTING)
    job = BUILDERS[job_kind.framework](namespace, "a", QUEUE, seconds="forever", stop_seconds=0.5)

    created = await training.submit(set_time_to_live(job, 2))

    assert job_kind.is_suspended(created)
    assert job_kind.managed_by(created) == keys.DISPATCH_CONTROLLER
    first = await training.runs(3, "on-prem")
    await training.shows(
        lambda job: counts(job, "active") == 3 and cluster_of(job) == "on-prem", "three active"
    )
    for cluster in (fleet.manager, on_prem):
        [workload] = await cluster.client.list(WORKLOAD, namespace)
        assert controller_of(workload)["kind"] == job_kind.kind.name
    assert not await fleet.manager.client.list(JOB, namespace)
    assert not await fleet.manager.client.list(POD, namespace)

    await preempt_on(on_prem, namespace, cpu=3)
    urgent = partial(on_prem.client.get, WORKLOAD, namespace, "urgent")
    await eventually(urgent, is_admitted, what="the preemptor to be admitted")
    assert {run.outcome for run in first} == {"stopped"}
    await training.shows(lambda job: at_rest(job) and not cluster_of(job), "nothing running")
    await jobs.wait_workload("a", lambda workload: not is_admitted(workload))

    await queues.set_quota(cloud, 3)
    await training.runs(3, "cloud")
    await training.shows(
        lambda job: job_kind.pods_ready(job) and not is_true(job, "Suspended"), "running again"
    )
    finish_pods(cloud, namespace)

    ended = await training.shows(job_kind.outcome, "the result")
    assert job_kind.outcome(ended).succeeded
    assert (counts(ended, "succeeded"), counts(ended, "active")) == (3, 0)
    assert cluster_of(ended) == "cloud"
    workload = await jobs.wait_workload("a", is_finished)
    assert endings_of(workload)[0] == ("on-prem", "EvictedOnWorker")
    await nothing_left(fleet, namespace)
    await training.shows(lambda job: job is None, "its time to live to end")
    assert len(fleet.history.runs(namespace)) == 6


@pytest.mark.full
@pytest.mark.parametrize("cut_off", [False, True], ids=["reachable", "fenced"])
async def test_the_jobs_that_a_jobset_leaves_behind_stop_before_it_runs_elsewhere(
    fleet, queues, namespace, training, cut_off
):
    on_prem = fleet.workers["on-prem"]
    await queues.dispatching({"on-prem": 3, "cloud": 0})
    job = build_jobset(namespace, "a", QUEUE, seconds="forever")
    job["metadata"]["annotations"] = {keys.ON_WORKER_LOSS: "fence"}
    for template in JOB_KINDS["jobset.x-k8s.io/jobset"].pod_templates(job).values():
        template["spec"]["terminationGracePeriodSeconds"] = 1
    await training.submit(job)
    first = await training.runs(3, "on-prem")
    await together(queues.set_quota(on_prem, 0), queues.set_quota(fleet.workers["cloud"], 3))

    if cut_off:
        fleet.link("on-prem").silence()
    await on_prem.kubectl("delete", "jobset", "a", "-n", namespace, "--cascade=orphan")

    second = await training.runs(3, "cloud")
    assert max(run.end for run in first) <= min(run.start for run in second)
    assert not await on_prem.client.list(JOB, namespace)
    assert not fleet.history.running(namespace, cluster="on-prem")


@pytest.mark.full
async def test_an_agent_beside_kueue_fences_a_kind_that_its_settings_do_not_name(plane, namespace):
    job = build_jobset(namespace, "a", QUEUE, seconds="forever")
    job["metadata"]["labels"] |= {keys.MANAGER_ID: "gone", keys.FENCE_EPOCH: "1"}
    async with plane.running("agent", {"leaderElection": {"leaderElect": False}}, "--no-admission"):
        await install_crds(plane, JOBSET)
        try:
            training = Training(plane, namespace)
            assert not (await training.submit(job))["spec"].get("suspend")
            await training.shows(lambda found: found["spec"].get("suspend"), "its suspension")
        finally:
            await plane.kubectl("delete", "crd", f"{JOBSET.plural}.{JOBSET.group}")


@pytest.mark.full
async def test_a_jobset_keeps_its_order_and_its_restarts_over_a_move(
    fleet, queues, jobs, namespace, training
):
    on_prem, cloud = fleet.workers["on-prem"], fleet.workers["cloud"]
    await queues.dispatching({"on-prem": 2, "cloud": 0})
    spec = {"failurePolicy": {"maxRestarts": 1}, "startupPolicy": {"startupPolicyOrder": "InOrder"}}
    await training.submit(
        build_jobset(
            namespace, "a", QUEUE, workers=1, spec=spec, seconds="forever", ready_seconds=0.3
        )
    )
    leader, worker = await training.runs(2, "on-prem")
    assert leader.job == "a-leader-0"
    assert worker.start >= leader.start + 0.3

    worker.finish(1)
    await training.shows(lambda job: status_of(job)["restarts"] == 1, "one restart")
    await edit_workload(jobs, "a", {"spec": {"active": False}})
    paused = await training.shows(at_rest, "no active and no ready Job")
    assert status_of(paused)["restarts"] == 1
    await together(queues.set_quota(on_prem, 0), queues.set_quota(cloud, 2))
    await edit_workload(jobs, "a", {"spec": {"active": True}})
    _, worker = await training.runs(2, "cloud")
    worker.finish(1)

    failed = await training.shows(lambda job: is_true(job, "Failed"), "the restarts to be used up")
    assert (status_of(failed)["restarts"], status_of(failed)["terminalState"]) == (1, "Failed")
    assert counts(failed, "active") == 0
    assert len(fleet.history.runs(namespace, cluster="cloud")) == 2
    workload = await jobs.wait_workload("a", is_finished)
    assert find_condition(workload, "Finished")["reason"] == "Failed"


@each_kind
async def test_on_one_cluster_a_job_holds_its_quota_until_its_pods_have_stopped(
    fleet, queues, jobs, namespace, training, job_kind
):
    training.cluster = cluster = fleet.workers["on-prem"]
    jobs = jobs.on(cluster)
    flavor = build(RESOURCE_FLAVOR, namespace, spec={"nodeLabels": {"pool": "spot"}})
    await queues.apply(cluster, RESOURCE_FLAVOR, flavor)
    await queues.local(cluster, resourceGroups=resource_groups(2, namespace))
    build_kind = BUILDERS[job_kind.framework]
    await training.submit(
        build_kind(namespace, "a", QUEUE, workers=1, seconds="forever", stop_seconds=1)
    )
    first = await training.runs(2)
    pods = await cluster.client.list(POD, namespace)
    assert [pod["spec"]["nodeSelector"] for pod in pods] == [{"pool": "spot"}] * 2

    await edit_workload(jobs, "a", {"spec": {"active": False}})
    await jobs.wait_workload("a", lambda workload: not has_quota(workload))
    assert {run.outcome for run in first} == {"stopped"}
    stopped = await training.shows(at_rest, "the stop")
    templates = job_kind.pod_templates(stopped).values()
    assert not any("nodeSelector" in template["spec"] for template in templates)

    await edit_workload(jobs, "a", {"spec": {"active": True}})
    await training.runs(2)
    finish_pods(cluster, namespace)
    await jobs.wait_workload("a", is_finished)
    assert len(await jobs.workloads()) == 1


async def test_a_worker_without_the_crd_runs_other_kinds_and_joins_when_it_appears(
    fleet, queues, jobs, namespace, training
):
    gpu = fleet.workers["gpu"]
    assert await gpu.client.get(CRD, "", "pytorchjobs.kubeflow.org") is None
    await queues.dispatching({"gpu": 4})
    await training.submit(build_pytorch_job(namespace, "a", QUEUE))
    await jobs.submit("plain")

    await says(jobs, "a", "gpu: does not serve pytorchjobs")
    await jobs.complete("plain")
    assert is_true(await fleet.manager.client.get(MULTIKUEUE_CLUSTER, "", "gpu"), "Active")

    await install_crds(gpu, PYTORCH_JOB)

    ended = await training.shows(lambda job: is_true(job, "Succeeded"), "the result")
    assert cluster_of(ended) == "gpu"


async def test_what_could_never_run_within_its_quota_is_refused_with_the_cause(namespace, training):
    crowded = build_jobset(namespace, "a", QUEUE)
    leader = crowded["spec"]["replicatedJobs"][0]
    crowded["spec"]["replicatedJobs"] = [leader | {"name": f"role-{n}"} for n in range(19)]
    elastic = {"elasticPolicy": {"minReplicas": 1, "maxReplicas": 8, "metrics": []}}
    for job, cause in (
        (crowded, "has 19 entries, but each is a pod set, and a Workload holds 18 at most"),
        (build_pytorch_job(namespace, "a", QUEUE, spec=elastic), "beyond its quota, from 2 to 8"),
        (build_jobset(namespace, "a", QUEUE, workers="two"), r"\[1\].replicas: must be a whole"),
    ):
        with pytest.raises(ApiError, match=cause):
            await training.submit(job)


async def test_the_sample_jobset_and_pytorch_job_run_unchanged(fleet, operators):
    cluster, setup = fleet.workers["on-prem"], "admin/single-clusterqueue-setup.yaml"
    async with applied(cluster, setup, JOBSET, PYTORCH_JOB) as succeed:
        for sample in ("jobset", "pytorchjob"):
            await submit_sample(cluster, f"jobs/sample-{sample}.yaml")

        owners = await succeed(2)

    assert sorted(owner["kind"] for owner in owners) == ["JobSet", "PyTorchJob"]


@each_kind
async def test_the_worker_places_each_role_by_topology_and_rank(
    fleet, training, queues, namespace, job_kind
):
    worker, quota = fleet.workers["on-prem"], {GPU: 100}
    await add_node_group(queues, worker, namespace, build_racks(namespace, hosts=3))
    spec = {"resourceGroups": resource_groups(quota, namespace)}
    await queues.dispatching({"on-prem": quota}, worker_spec=spec)
    job = BUILDERS[job_kind.framework](
        namespace, "a", QUEUE, workers=3, requests={GPU: 2}, seconds="forever"
    )
    for template in job_kind.pod_templates(job).values():
        template["metadata"]["annotations"][keys.REQUIRED_TOPOLOGY] = RACK

    await training.submit(job)

    await training.runs(4, "on-prem")
    # By name, the leader comes first and then the workers in the order of their ranks.
    hosts = [pod["spec"]["nodeName"] for pod in await worker.client.list(POD, namespace)]
    assert hosts == [f"{namespace}-b1-{host}" for host in ("r2-h1", "r1-h1", "r1-h2", "r1-h3")]


@each_kind
async def test_a_config_map_travels_for_every_pod_set(fleet, queues, namespace, training, job_kind):
    cloud = fleet.workers["cloud"]
    await queues.dispatching({"cloud": 3})
    settings = build(CONFIG_MAP, "settings", namespace, data={"lr": "0.1"})
    await fleet.manager.client.create(CONFIG_MAP, settings)
    job = BUILDERS[job_kind.framework](namespace, "a", QUEUE, seconds="forever")
    for template in job_kind.pod_templates(job).values():
        template["spec"]["containers"][0]["envFrom"] = [{"configMapRef": {"name": "settings"}}]

    await training.submit(job)

    await training.runs(3, "cloud")
    [sent] = await cloud.client.list(CONFIG_MAP, namespace)
    assert sent["data"] == settings["data"]
    for pod in await cloud.client.list(POD, namespace):
        [source] = pod["spec"]["containers"][0]["envFrom"]
        assert source["configMapRef"]["name"] == sent["metadata"]["name"]


@each_kind
@pytest.mark.parametrize("dispatched", [True, pytest.param(False, marks=pytest.mark.full)])
async def test_a_deleted_job_of_any_kind_holds_its_quota_until_its_pods_are_gone(
    fleet, queues, jobs, namespace, training, job_kind, dispatched
):
    if dispatched:
        await queues.dispatching({"on-prem": 3})
    else:
        training.cluster = jobs.cluster = fleet.workers["on-prem"]
        await queues.local(jobs.cluster, 3)
    job = BUILDERS[job_kind.framework](namespace, "a", QUEUE, seconds="forever", stop_seconds=0.7)
    await training.submit(job)
    first = await training.runs(3, "on-prem")
    await jobs.submit("b", seconds="forever")

    await training.cluster.client.delete(job_kind.kind, namespace, "a")

    [second] = await jobs.running("b")
    assert max(run.end for run in first) <= second.start


@each_kind
async def test_an_edit_that_cannot_reach_the_worker_is_refused(
    fleet, queues, namespace, training, job_kind
):
    await queues.dispatching({"on-prem": 3})
    await training.submit(BUILDERS[job_kind.framework](namespace, "a", QUEUE, seconds="forever"))
    await training.shows(lambda job: not job_kind.is_suspended(job), "the start")
    edit = partial(fleet.manager.client.patch, job_kind.kind, namespace, "a")
    spec = {"coordinator": {"replicatedJob": "leader"}, "nprocPerNode": "2"}

    with pytest.raises(ApiError, match="cannot change while the job runs on a worker"):
        await edit({"spec": spec})
    with pytest.raises(ApiError, match="bytes in etcd"):
        await edit({"metadata": {"annotations": {"note": "<" * 200_000}}})
    await edit({"metadata": {"annotations": {"note": "fine"}}})


@pytest.mark.parametrize("when_deleted", ["Delete", pytest.param("Retain", marks=pytest.mark.full)])
async def test_a_jobsets_claims_outlive_its_attempts_and_tie_it_to_its_worker(
    fleet, queues, jobs, namespace, training, when_deleted
):
    on_prem, cloud = fleet.workers["on-prem"], fleet.workers["cloud"]
    claim = partial(on_prem.client.get, PERSISTENT_VOLUME_CLAIM, namespace, "checkpoints-a")
    await queues.dispatching({"on-prem": 3, "cloud": 0}, worker_spec=PREEMPTING)
    jobset = build_jobset(namespace, "a", QUEUE, seconds="forever")
    await training.submit(with_claim_policy(jobset, whenDeleted=when_deleted))
    await training.runs(3, "on-prem")
    uid = uid_of(await claim())
    await queues.set_quota(cloud, 3)

    await preempt_on(on_prem, namespace, cpu=3)
    await says(jobs, "a", "runs only on on-prem, which holds its storage (checkpoints-a)")
    await make_room(on_prem, namespace)
    await training.runs(3, "on-prem")

    # The real operator's webhook would refuse a policy for a claim that exists.
    assert "volumeClaimPolicies" not in (await on_prem.client.get(JOBSET, namespace, "a"))["spec"]
    leader = await on_prem.client.get(JOB, namespace, "a-leader-0")
    [volume] = leader["spec"]["template"]["spec"]["volumes"]
    assert volume["persistentVolumeClaim"] == {"claimName": "checkpoints-a"}
    finish_pods(on_prem, namespace)
    await jobs.wait_workload("a", is_finished)
    await nothing_left(fleet, namespace)
    assert uid_of(await claim()) == uid and not is_deleting(await claim())

    await fleet.manager.client.delete(JOBSET, namespace, "a")

    pending = partial(fleet.manager.client.list, CLAIM_CLEANUP, labels=CLEANUP_LABEL)
    await eventually(pending, lambda left: not left, what="the cleanup to end")
    left = await claim()
    assert bool(left and not is_deleting(left)) == (when_deleted == "Retain")


@pytest.mark.full
async def test_a_jobset_that_owns_its_claims_as_under_an_earlier_release_keeps_them(
    fleet, queues, jobs, namespace, training
):
    on_prem = fleet.workers["on-prem"]
    claim = partial(on_prem.client.get, PERSISTENT_VOLUME_CLAIM, namespace, "checkpoints-a")
    await queues.dispatching({"on-prem": 3})
    policy = "/spec/volumeClaimPolicies/0/retentionPolicy/whenDeleted"
    owning = [{"op": "add", "path": policy, "value": "Delete"}]
    async with job_policy(on_prem, namespace, patch=owning, kind=JOBSET):
        jobset = build_jobset(namespace, "a", QUEUE, seconds="forever")
        await training.submit(with_claim_policy(jobset))
        await training.runs(3, "on-prem")
    first = await claim()
    assert controller_of(first)["kind"] == JOBSET.name

    await edit_workload(jobs, "a", {"spec": {"active": False}})
    await jobs.wait_workload("a", lambda workload: not has_quota(workload))
    await edit_workload(jobs, "a", {"spec": {"active": True}})

    await training.runs(3, "on-prem")
    assert uid_of(await claim()) == uid_of(first) and not is_deleting(await claim())


@pytest.mark.full
async def test_a_pytorch_job_that_ends_stops_its_other_pods_before_its_quota_is_free(
    fleet, queues, jobs, namespace, training
):
    training.cluster = jobs.cluster = fleet.workers["on-prem"]
    await queues.local(jobs.cluster, 3)
    await training.submit(
        build_pytorch_job(namespace, "a", QUEUE, seconds="forever", stop_seconds=0.7)
    )
    first = await training.runs(3)
    await jobs.submit("b", seconds="forever")

    next(run for run in first if "master" in run.pod).finish(0)

    [second] = await jobs.running("b")
    assert max(run.end for run in first) <= second.start
