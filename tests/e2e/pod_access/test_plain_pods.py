"""Plain Pods and pod groups, in queues that dispatch and in one that does not."""

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import POD, POD_JOB, WORKLOAD
from dispatcher.api.metadata.mirrors import node_name
from dispatcher.api.objects import annotations_of, name_of, status_of
from dispatcher.api.workloads import is_finished
from dispatcher.kube.client import ApiError
from dispatcher.kube.connect import connect
from kfleet.sandbox.queues import DEFAULT_QUEUE
from tests.e2e.support import build, build_job, consistently, eventually


class Pods:
    def __init__(self, fleet, namespace):
        self.fleet, self.namespace, self.client = fleet, namespace, fleet.manager.client

    def build(self, name, group=0, annotations=None, queue=DEFAULT_QUEUE, **options):
        template = build_job(self.namespace, name, **options)["spec"]["template"]
        pod = build(POD, name, self.namespace, spec=template["spec"])
        metadata = pod["metadata"]
        metadata["labels"] = {keys.QUEUE_NAME: queue} if queue else {}
        metadata["annotations"] = {**annotations_of(template), **(annotations or {})}
        if group:
            metadata["labels"][keys.POD_GROUP] = "group"
            metadata["annotations"][keys.POD_GROUP_SIZE] = str(group)
        return pod

    async def submit(self, name, **options):
        return await self.client.create(POD, self.build(name, **options))

    async def get(self, name):
        return await self.client.get(POD, self.namespace, name)

    async def until(self, name, phase):
        return await eventually(
            lambda: self.get(name),
            lambda pod: (pod and status_of(pod).get("phase")) == phase,
            what=f"pod {name} to be {phase}",
        )

    async def ends(self, name, condition):
        job = await eventually(
            lambda: self.client.get(POD_JOB, self.namespace, name),
            lambda job: job and is_true(job, condition),
            what=f"PodJob {name} to be {condition}",
        )
        await eventually(self.workloads, lambda found: all(map(is_finished, found)))
        return find_condition(job, condition)["message"]

    async def workloads(self):
        return await self.client.list(WORKLOAD, self.namespace)

    def runs(self, name=""):
        return [run for run in self.fleet.history.runs(self.namespace) if name in ("", run.pod)]


@pytest.fixture
async def pods(fleet, namespace):
    made = Pods(fleet, namespace)
    yield made
    fleet.link("cloud").restore()
    await fleet.manager.delete_all(POD, namespace)


@pytest.fixture(params=["cloud", "manager"])
async def place(request, fleet, queues):
    """The cluster on which the queue's pods run."""
    if request.param == "manager":
        await queues.local(fleet.manager, 3)
    else:
        await queues.dispatching({"cloud": 3, "gpu": 0})
    return request.param


async def test_a_pod_is_queued_and_runs_once_on_a_worker_as_its_own_mirror(
    fleet, namespace, pods, user, member, dispatching
):
    pod = pods.build("a")
    pod["spec"]["containers"][0]["command"] = [
        "sh",
        "-c",
        "echo hi; until [ -e end ]; do sleep .1; done; exit 3",
    ]
    async with await connect(member) as client:
        await client.create(POD, pod)
    spec = (await pods.until("a", "Running"))["spec"]
    assert spec["nodeName"] == node_name("cloud")
    assert not any("tolerationSeconds" in toleration for toleration in spec["tolerations"])
    await eventually(lambda: fleet.manager.kubectl("-n", namespace, "logs", "a"), "hi\n".__eq__)
    await fleet.manager.kubectl(
        "-n", namespace, "exec", "a", "--", "sh", "-c", "(sleep .3; touch end) >/dev/null 2>&1 &"
    )
    [container] = status_of(await pods.until("a", "Failed"))["containerStatuses"]
    assert container["state"]["terminated"]["exitCode"] == 3
    assert await pods.ends("a", "Failed") == "Pod a failed with exit code 3"
    assert [run.cluster for run in pods.runs()] == ["cloud"]
    job = await pods.client.get(POD_JOB, namespace, "a")
    assert annotations_of(job)[keys.SUBMITTER].endswith(":member")

    await pods.client.delete(POD, namespace, "a")
    await eventually(pods.workloads, lambda found: not found)


@pytest.mark.full
async def test_a_group_waits_for_all_its_pods_and_takes_a_replacement(pods, place):
    await pods.submit("a", group=3)
    await pods.submit("b", group=3, exit_code=1)
    await consistently(pods.workloads, lambda found: not found, seconds=0.5)
    await pods.submit("c", group=3, requests={"cpu": "500m"})
    await pods.until("b", "Failed")
    [workload] = await pods.workloads()
    assert sorted(pod_set["count"] for pod_set in workload["spec"]["podSets"]) == [1, 2]
    assert not is_finished(workload)

    await pods.submit("b-again", group=3)
    await pods.ends("group", "Complete")
    await pods.until("b-again", "Succeeded")
    assert sorted((run.pod, run.cluster) for run in pods.runs()) == [
        (name, place) for name in ("a", "b", "b-again", "c")
    ]


@pytest.mark.full
async def test_an_eviction_ends_a_pod_and_lets_the_next_one_in(pods, place):
    await pods.submit("a", seconds="forever", requests=3)
    await pods.until("a", "Running")
    [workload] = await pods.workloads()
    await pods.submit("b", requests=3)
    await consistently(lambda: pods.runs("b"), lambda runs: not runs, seconds=0.5)
    await pods.client.patch(
        WORKLOAD, pods.namespace, name_of(workload), {"spec": {"active": False}}
    )
    await pods.until("a", None)
    await pods.until("b", "Succeeded")
    [first], [second] = pods.runs("a"), pods.runs("b")
    assert (first.outcome, first.end <= second.start) == ("stopped", True)
    await eventually(pods.workloads, lambda found: len(found) == 1)


@pytest.mark.full
async def test_any_deletion_stops_the_real_pod(pods, place):
    for name in ("gently", "by-force", "cancelled"):
        await pods.submit(name, seconds="forever")
    for name in ("gently", "by-force", "cancelled"):
        await pods.until(name, "Running")
    await pods.client.delete(POD, pods.namespace, "gently")
    await pods.client.delete(POD, pods.namespace, "by-force", grace_seconds=0)
    await pods.client.delete(POD_JOB, pods.namespace, "cancelled")
    await eventually(pods.runs, lambda runs: [run.outcome for run in runs] == ["stopped"] * 3)
    await eventually(lambda: pods.client.list(POD, pods.namespace), lambda found: not found)
    await eventually(pods.workloads, lambda found: not found)


@pytest.mark.full
async def test_a_pod_whose_worker_is_lost_does_not_run_again(fleet, queues, pods):
    await queues.dispatching({"cloud": 1, "gpu": 0})
    await pods.submit("a", seconds="forever", annotations={keys.ON_WORKER_LOSS: "requeue"})
    await pods.until("a", "Running")
    await queues.set_quota(fleet.workers["gpu"], 1)
    fleet.link("cloud").cut()
    await pods.until("a", None)
    fleet.link("cloud").restore()
    await eventually(pods.runs, lambda runs: [run.outcome for run in runs] == ["stopped"])
    await eventually(pods.workloads, lambda found: not found)


@pytest.mark.full
async def test_a_user_cannot_get_a_pod_past_its_queue_and_an_outage_stops_no_other_pod(
    fleet, namespace, queues, pods, member
):
    await queues.local(fleet.manager, 0)
    async with await connect(member) as client:
        bound = pods.build("x")
        bound["spec"]["nodeName"] = "sandbox-node"
        for pod, refusal in (
            (pods.build("x", queue=""), "must be queued"),
            (bound, "use a nodeSelector"),
            (pods.build("x", group="many"), "whole number from 1"),
            (pods.build("x", annotations={keys.ON_WORKER_LOSS: "panic"}), "on-worker-loss"),
        ):
            with pytest.raises(ApiError, match=refusal):
                await client.create(POD, pod)
        await client.create(POD, pods.build("a"))
        for patch in (
            {"spec": {"schedulingGates": None}},
            {"metadata": {"labels": {keys.MANAGED: None}}},
        ):
            with pytest.raises(ApiError, match="ties a pod to its queue"):
                await client.patch(POD, namespace, "a", patch)
        await client.patch(POD, namespace, "a", {"metadata": {"labels": {"seen": "yes"}}})

    await fleet.manager.process.kill()
    await pods.submit("unqueued", queue="")
    await pods.until("unqueued", "Succeeded")
    assert not pods.runs("a")
