"""Mirror pods, with the real kubectl, node controller, scheduler and signer."""

import asyncio
import base64
import json
import random
import sys

import pytest
import yaml

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.metadata.mirrors import node_name
from dispatcher.api.objects import name_of, status_of, uid_of
from dispatcher.kube.client import path_of
from dispatcher.kube.connect import connect
from kfleet.sandbox.waiting import eventually
from tests.e2e.support.pseudo_terminal import pseudo_terminal
from tests.nodes.harness.access import SERVING, environment, fetch_through
from tests.nodes.harness.commands import attempt, run
from tests.nodes.harness.layout import CLIENTS
from tests.nodes.harness.user import SECONDS

pytestmark = [pytest.mark.full, pytest.mark.usefixtures("virtual_nodes")]


def job(name, script, **container):
    resources = {"requests": {"cpu": "50m", "memory": "32Mi"}}
    main = {"name": "main", "image": "busybox", "command": ["sh", "-c", script], **container}
    pod = {"restartPolicy": "Never", "containers": [main | {"resources": resources}]}
    metadata = {"name": name, "annotations": {keys.MIRROR_PODS: "true"}}
    spec = {"backoffLimit": 0, "template": {"spec": pod}}
    return json.dumps({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})


async def ready_mirror(member, name, other_than=None):
    [mirror] = await member.until(
        name,
        lambda: member.fleet.manager.client.list(
            kinds.POD, member.namespace, labels=f"job-name={name}"
        ),
        lambda pods: (
            [is_true(pod, "Ready") and uid_of(pod) != other_than for pod in pods] == [True]
        ),
        what="a ready mirror",
    )
    return mirror


async def test_kubectl_works_on_a_dispatched_job_for_its_team_alone(member, neighbour, tmp_path):
    await member.kubectl("create", "-f", "-", stdin=job("a", SERVING))
    await member.kubectl(
        "create", "-f", "-", stdin=job("b", "read line; echo got $line", stdin=True, stdinOnce=True)
    )
    pod, env = name_of(await ready_mirror(member, "a")), environment(member)
    async with pseudo_terminal("kubectl", "logs", "-f", "job/a", env=env) as follower:
        await follower.shows("serving")
        async with pseudo_terminal("kubectl", "exec", "-it", "job/a", "--", "sh", env=env) as shell:
            await shell.shows_on_repeating("echo later >/proc/1/fd/1; echo sent$?\n", "sent0")
            await shell.behaves_like_a_local_shell()
        await follower.shows("later")

    (tmp_path / "there").write_bytes(content := random.Random(1).randbytes(8 << 20))
    await member.kubectl("cp", str(tmp_path / "there"), f"{pod}:/tmp/data")
    await member.kubectl("cp", f"{pod}:/tmp/data", str(tmp_path / "back"))
    assert (tmp_path / "back").read_bytes() == content
    assert await fetch_through(member, ("kubectl", "port-forward", pod), "data") == content
    await ready_mirror(member, "b")
    assert "got it" in (await member.kubectl("attach", "-i", "job/b", stdin="it\n")).stdout

    for words in (
        ("logs", pod),
        ("exec", pod, "--", "true"),
        ("attach", pod),
        ("port-forward", pod, ":8080"),
        ("delete", "pod", pod),
        ("get", "--raw", f"/api/v1/nodes/{node_name('gpu')}/proxy/healthz"),
    ):
        assert (
            "Forbidden"
            in (await neighbour.kubectl("-n", member.namespace, *words, expect=1)).stderr
        )
    await member.kubectl("delete", "pod", pod)
    assert not await member.running_pods("a")


async def test_stern_and_k9s_show_a_dispatched_pods_log(member, tmp_path):
    await member.kubectl("create", "-f", "-", stdin=job("a", SERVING))
    pod = name_of(await ready_mirror(member, "a"))
    env = environment(member) | {"HOME": str(tmp_path), "TERM": "xterm"}
    async with pseudo_terminal(CLIENTS / "bin/stern", "job/a", env=env) as stern:
        await stern.shows("serving", timeout=20)
    async with pseudo_terminal(CLIENTS / "bin/k9s", "--splashless", "-c", "pods", env=env) as k9s:
        k9s.resize(40, 200)
        await k9s.shows(pod, timeout=20)
        k9s.type("l")
        await k9s.shows("serving", timeout=20)


async def test_a_client_that_watches_only_pods_sees_each_one_end(member):
    codes, ended = {f"step-{number}": number % 2 * 3 for number in range(4)}, {}
    async with await connect(member.kubeconfig) as client:
        params = {"watch": "true", "labelSelector": "job-name"}
        async with client.stream(path_of(kinds.POD, member.namespace), params=params) as chunks:
            for name, code in codes.items():
                await member.kubectl(
                    "create", "-f", "-", stdin=job(name, f"echo {name}; exit {code}")
                )
            rest = b""
            async with asyncio.timeout(SECONDS):
                while len(ended) < len(codes):
                    *lines, rest = (rest + await anext(chunks)).split(b"\n")
                    for pod in (json.loads(line)["object"] for line in lines):
                        if status_of(pod)["phase"] in ("Succeeded", "Failed"):
                            ended[pod["metadata"]["labels"]["job-name"]] = pod
    for name, pod in ended.items():
        [container] = pod["status"]["containerStatuses"]
        assert container["state"]["terminated"]["exitCode"] == codes[name]
        assert (await member.kubectl("logs", name_of(pod))).stdout == f"{name}\n"

    for worker in member.fleet.workers.values():
        await worker.kubectl("delete", "pods", "--all", f"--namespace={member.namespace}")
    assert (await member.kubectl("logs", "job/step-0", "--since=1h")).stdout == "step-0\n"


async def test_the_port_has_a_signed_certificate_and_doctor_tests_the_path(fleet, member):
    manager = fleet.manager
    node = await manager.client.get(kinds.NODE, "", node_name("gpu"))
    url = f"https://{node['status']['addresses'][0]['address']}:10250/healthz"
    fetch = (
        "import ssl, sys, urllib.request as web\n"
        "tls = ssl.create_default_context(cafile=sys.argv[2])\n"
        "if sys.argv[3:]: tls.load_cert_chain(*sys.argv[3:])\n"
        "web.build_opener(web.ProxyHandler({}), web.HTTPSHandler(context=tls)).open(sys.argv[1])"
    )
    pki = manager.node.folder / "pki"

    async def failure(*key_pair):
        command = "nsenter", f"--net=/run/netns/{manager.name}", sys.executable, "-c", fetch
        return (await attempt(*command, url, pki / "ca.crt", *key_pair)).stderr

    await eventually(failure, lambda text: "HTTP Error 401" in text, timeout=SECONDS)
    assert not await failure(*(pki / f"apiserver-kubelet-client.{end}" for end in ("crt", "key")))
    assert "HTTP Error 403" in await failure(
        *(pki / f"member.{end}" for end in _key_pair(member, pki))
    )

    async def doctor():
        return (await attempt("kfleet", "doctor", "--output=json")).stdout

    assert "NoMirrorPods" not in await doctor()
    route = "prohibit", f"{node['status']['addresses'][0]['address']}/32"
    await run("ip", "-netns", manager.name, "route", "add", *route)
    try:
        assert "the API server cannot call virtual Nodes" in await doctor()
    finally:
        await run("ip", "-netns", manager.name, "route", "delete", *route)


def _key_pair(member, folder):
    """Writes the member's own certificate and key there, and returns their files' endings."""
    [user] = yaml.safe_load(member.kubeconfig.read_text())["users"]
    for end, field in (("crt", "client-certificate-data"), ("key", "client-key-data")):
        (folder / f"member.{end}").write_bytes(base64.b64decode(user["user"][field]))
    return "crt", "key"


async def test_nothing_that_befalls_a_virtual_node_disturbs_the_real_pod(fleet, member):
    manager = fleet.manager
    await member.kubectl("create", "-f", "-", stdin=job("a", SERVING))
    mirror, [(_, real)] = await ready_mirror(member, "a"), await member.running("a")
    node = mirror["spec"]["nodeName"]
    await manager.kubectl("drain", node, "--timeout=60s")
    await manager.kubectl("uncordon", node)
    mirror = await ready_mirror(member, "a", other_than=uid_of(mirror))

    scale = "scale", "deployment/kfleet-manager", f"--namespace={keys.SYSTEM_NAMESPACE}"
    await manager.kubectl(*scale, "--replicas=0")
    try:
        await eventually(
            lambda: manager.client.get(kinds.NODE, "", node),
            lambda found: any(taint["effect"] == "NoExecute" for taint in found["spec"]["taints"]),
            timeout=2 * SECONDS,
            what="the node controller to give the Node up",
        )
        # A cloud's controller would now delete the Node, and the pod collector then the mirror.
        await manager.kubectl("delete", "node", node)
        await eventually(
            lambda: manager.client.get(kinds.POD, member.namespace, name_of(mirror)),
            lambda found: found is None,
            timeout=2 * SECONDS,
            what="the mirror to be collected",
        )
    finally:
        await manager.kubectl(*scale, "--replicas=2")
        await manager.rolled_out()
    await ready_mirror(member, "a")
    [(_, same)] = await member.running("a")
    assert uid_of(same) == uid_of(real) and "deletionTimestamp" not in same["metadata"]
    assert (await member.kubectl("logs", "job/a")).stdout == "serving\n"

    await fleet.upgrade(manager, "--set virtualNodes.enabled=false")
    await eventually(
        lambda: manager.client.list(kinds.NODE, labels=keys.VIRTUAL_NODE),
        lambda nodes: not nodes,
        timeout=SECONDS,
        what="the Nodes to go with their role",
    )
    await member.finish("a")
    await member.succeeded("a")
    assert len(await member.starts("a")) == 1
    await manager.kubectl("delete", "pods", "--all", "--force", f"--namespace={member.namespace}")
