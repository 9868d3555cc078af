"""Mirror pods and virtual Nodes. What needs the node controller or SPDY is in `tests/nodes`."""

import ssl

import aiohttp
import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import EVENT, LIMIT_RANGE, NAMESPACE, NODE, POD
from dispatcher.api.metadata.mirrors import node_name
from dispatcher.api.objects import name_of, status_of, uid_of
from dispatcher.kube.client import ApiError, path_of
from dispatcher.kube.connect import connect
from kfleet.sandbox.errors import SandboxError
from tests.e2e.support import build, consistently, eventually

MIRRORED = {keys.MIRROR_PODS: "true"}
CLOUD = node_name("cloud")


@pytest.fixture
def mirrors(fleet, namespace):
    async def mirrors(*phases, other_than=()):
        """Waits until the namespace's pods on the manager have just these phases."""
        return await eventually(
            lambda: fleet.manager.client.list(POD, namespace),
            lambda pods: (
                sorted(status_of(pod).get("phase") for pod in pods) == sorted(phases)
                and not set(other_than) & set(map(uid_of, pods))
            ),
            what=f"mirrors that are {phases}",
        )

    return mirrors


@pytest.fixture
def kubectl(fleet, namespace):
    return lambda *words, **options: fleet.manager.kubectl("-n", namespace, *words, **options)


async def test_kubectl_reads_enters_and_deletes_a_dispatched_pod(
    fleet, namespace, start, jobs, mirrors, kubectl
):
    client = fleet.manager.client
    defaults = {"limits": [{"type": "Container", "default": {"cpu": "2"}}]}
    await client.create(LIMIT_RANGE, build(LIMIT_RANGE, "defaults", namespace, spec=defaults))
    await start("plain")
    [run] = await start("a", "echo hello; exec sleep 600", annotations=MIRRORED)
    [mirror] = await mirrors("Running")

    assert (name_of(mirror), mirror["spec"]["nodeName"]) == (run.pod, CLOUD)
    assert mirror["metadata"]["ownerReferences"][0]["uid"] == uid_of(await jobs.get("a"))
    assert status_of(mirror)["qosClass"] == "BestEffort"
    await eventually(lambda: kubectl("logs", "job/a"), "hello\n".__eq__)
    assert await kubectl("exec", "-i", "job/a", "--", "tr", "a-z", "A-Z", stdin="up") == "UP"
    [unmarked] = jobs.runs("plain")
    assert keys.MIRROR_OF not in unmarked.labels

    await kubectl("delete", "pod", run.pod, "--dry-run=server")
    assert run.outcome == "running"
    await kubectl("delete", "pod", run.pod, "--timeout=30s")
    assert run.outcome == "stopped"
    await jobs.failed("a")


@pytest.mark.full
async def test_a_drain_or_the_loss_of_the_node_leaves_the_real_pod(
    fleet, namespace, start, jobs, mirrors, kubectl
):
    [run] = await start("a", annotations=MIRRORED)
    [first] = await mirrors("Running")
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": run.pod}}
    await fleet.manager.client.request(
        "POST", path_of(POD, namespace, run.pod, "eviction"), body=eviction
    )
    [second] = await mirrors("Running", other_than=[uid_of(first)])
    await kubectl("drain", CLOUD, "--disable-eviction", "--timeout=30s")
    [third] = await mirrors("Running", other_than=[uid_of(second)])
    node = await fleet.manager.client.get(NODE, "", CLOUD)
    await kubectl("delete", "node", CLOUD)
    await eventually(
        lambda: fleet.manager.client.get(NODE, "", CLOUD),
        lambda again: again and uid_of(again) != uid_of(node),
    )
    await kubectl(
        "delete", "pod", run.pod, "--as=system:kube-controller-manager", "--as-group=system:masters"
    )
    await mirrors("Running", other_than=[uid_of(third)])
    assert run.outcome == "running" and len(jobs.runs("a")) == 1


@pytest.mark.full
async def test_a_finished_mirror_stays_as_long_as_its_job_up_to_the_limit(
    fleet, namespace, dispatching, jobs, mirrors
):
    asking = {"metadata": {"annotations": MIRRORED}}
    await fleet.manager.client.patch(NAMESPACE, "", namespace, asking)
    await jobs.submit("declines", annotations={keys.MIRROR_PODS: "false"})
    await jobs.submit("a", pods=4)
    await jobs.complete("a")
    before = await mirrors(*["Succeeded"] * 3)
    assert {pod["metadata"]["labels"]["job-name"] for pod in before} == {"a"}
    await eventually(
        lambda: fleet.manager.client.list(EVENT, namespace, fields="reason=MirrorLimit")
    )

    await fleet.workers["cloud"].delete_all(POD, namespace)
    await consistently(lambda: fleet.manager.client.list(POD, namespace), before.__eq__)
    await jobs.delete("a")
    await mirrors()


@pytest.mark.full
async def test_each_pod_is_seen_to_end_even_if_the_worker_keeps_nothing(
    fleet, dispatching, jobs, mirrors
):
    await fleet.manager.process.restart({"kfleet": {"keepFinishedFor": "0s"}})
    for number in range(4):
        await jobs.submit(f"j{number}", exit_code=number % 2, annotations=MIRRORED)
    pods = await mirrors("Succeeded", "Failed", "Succeeded", "Failed")
    states = [status_of(pod)["containerStatuses"][0]["state"] for pod in pods]
    assert [state["terminated"]["exitCode"] for state in states] == [0, 1, 0, 1]


@pytest.mark.full
async def test_a_mirror_follows_a_job_off_its_lost_worker(
    fleet, namespace, queues, jobs, mirrors, kubectl
):
    await queues.dispatching({"cloud": 1, "gpu": 0})
    await jobs.submit(
        "a", seconds="forever", annotations=MIRRORED | {keys.ON_WORKER_LOSS: "requeue"}
    )
    [first] = await mirrors("Running")
    await queues.set_quota(fleet.workers["gpu"], 1)
    fleet.link("cloud").cut()
    with pytest.raises(SandboxError, match="the real pod cannot be deleted"):
        await kubectl("delete", "pod", name_of(first))
    [second] = await mirrors("Running", other_than=[uid_of(first)])
    assert second["spec"]["nodeName"] == node_name("gpu")


@pytest.mark.full
async def test_only_the_api_server_may_call_and_the_managers_rights_are_confined(
    fleet, namespace, start, mirrors, stranger
):
    [run] = await start("a", annotations=MIRRORED)
    [mirror] = await mirrors("Running")
    manager, node = fleet.manager, await fleet.manager.client.get(NODE, "", CLOUD)
    port = node["status"]["daemonEndpoints"]["kubeletEndpoint"]["Port"]
    url = f"https://127.0.0.1:{port}/containerLogs/{namespace}/{run.pod}/main"

    async def status(*key_pair):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        if key_pair:
            tls.load_cert_chain(*key_pair)
        async with aiohttp.ClientSession() as session, session.get(url, ssl=tls) as response:
            return response.status

    assert await status() == 401
    assert await status(manager.certificate_file, manager.key_file) == 200
    with pytest.raises(aiohttp.ClientError):
        await status(manager.proxy_certificate_file, manager.proxy_key_file)
    async with await connect(stranger) as client:
        for method, part in (
            ("GET", "log"),
            ("POST", "exec"),
            ("POST", "portforward"),
            ("DELETE", ""),
        ):
            with pytest.raises(ApiError, match="forbidden"):
                await client.request(method, path_of(POD, namespace, run.pod, part))

    def pod_on(name):
        return build(POD, "x", namespace, spec=mirror["spec"] | {"nodeName": name})

    async with await connect(manager.process.kubeconfig) as own:
        for client, kind, body, refusal in (
            (own, POD, pod_on("sandbox-node"), "bind only pods on virtual Nodes"),
            (own, NODE, build(NODE, "real"), "only virtual Nodes"),
            (manager.client, POD, pod_on(CLOUD), "only kfleet may put a pod on it"),
        ):
            with pytest.raises(ApiError, match=refusal):
                await client.create(kind, body, dry_run=True)
        with pytest.raises(ApiError, match="only virtual Nodes"):
            await own.patch(NODE, "", "sandbox-node", {"spec": {"unschedulable": True}})
    assert run.outcome == "running"
