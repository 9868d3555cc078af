"""The researchers' verbs, on real API servers."""

import asyncio
import json
import os

import yaml

from dispatcher.api import keys
from dispatcher.api.kinds import CONFIG_MAP, JOB, POD, WORKLOAD_PRIORITY_CLASS
from dispatcher.api.objects import annotations_of, name_of
from kfleet.client.errors import Exit
from kfleet.sandbox.servers.children import ReservedPort
from tests.e2e.dispatch.steps import fill
from tests.e2e.support import build, eventually
from tests.e2e.support.helpers import start_kfleet

MANIFEST = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {rate: "0.1"}
---
apiVersion: batch/v1
kind: Job
metadata:
  generateName: from-file-
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sh, -c, "echo local $JOB_COMPLETION_INDEX; exit 0"]
"""


def sleeper(name, *flags):
    return ("submit", "--name", name, "--image", "busybox", *flags, "--", "sleep", "1h")


def rows(table):
    return {line.split()[0]: line.split()[1:-1] for line in table.splitlines()[1:]}


async def test_a_researcher_submits_sees_who_is_ahead_passes_them_and_cancels(
    fleet, queues, jobs, researcher
):
    await queues.dispatching({"cloud": 1, "gpu": 1}, manager=2)
    # With a tenant in the way on one worker, the first job in line gets quota and races.
    await fill(fleet.workers["gpu"], jobs.namespace)
    urgent = build(WORKLOAD_PRIORITY_CLASS, queues.full_name("urgent"), value=100)
    await queues.apply(fleet.manager, WORKLOAD_PRIORITY_CLASS, urgent)
    watch = await start_kfleet(*researcher.flags, "list", "--watch")
    try:
        flags = ("--on-worker-loss", "wait", "--grace", "1m", "--worker", "cloud")
        assert (await researcher(*sleeper("a", *flags))).stdout == "job.batch/a created\n"
        await researcher("wait", "a", "--running")
        for name in "bcd":
            await researcher(*sleeper(name, "--label", "sweep=one"))
            await jobs.wait_workload(name, lambda workload: workload.get("status"))

        racing = await researcher.until("why", "b", shows="cloud: insufficient")
        queued = (await researcher("why", "d")).stdout
        table = rows((await researcher("list")).stdout)

        queue = table["a"][1]
        assert table == {
            "a": ["Running", queue, "-", "cloud", "1"],
            "b": ["Racing", queue, "-", "-", "1"],
            "c": ["Queued", queue, "1", "-", "-"],
            "d": ["Queued", queue, "2", "-", "-"],
        }
        assert "cloud: insufficient unused quota for cpu in flavor" in racing
        assert "\n  gpu: " in racing
        assert "It is number 2 of 2" in queued
        assert "Ahead of it: c." in queued
        [pod] = await fleet.workers["cloud"].client.list(POD, jobs.namespace)
        assert pod["spec"]["terminationGracePeriodSeconds"] == 60
        assert annotations_of(await jobs.get("a"))[keys.ON_WORKER_LOSS] == "wait"

        await researcher("priority", "d", name_of(urgent))
        await researcher.until("why", "c", shows="Ahead of it: d.")
        await researcher.refusal("wait", "c", "--timeout", "100ms", expect=Exit.TIMEOUT)
        await researcher("cancel", "-l", "sweep=one", "--dry-run")
        listed = json.loads((await researcher("list", "-l", "sweep=one", "-o", "json")).stdout)
        assert {job["name"]: job["position"] for job in listed["items"]} == {
            "b": None,
            "c": 2,
            "d": 1,
        }

        async with asyncio.timeout(20):
            while (await watch.stdout.readline()).split()[:4] != [
                b"d",
                b"Queued",
                queue.encode(),
                b"1",
            ]:
                assert not watch.stdout.at_eof(), await watch.stderr.read()
    finally:
        watch.kill()
        await watch.wait()

    await researcher("cancel", "-l", "sweep=one")
    assert (await researcher("list", "-o", "name")).stdout == "job.batch/a\n"
    await researcher("cancel", "job.batch/a")
    await jobs.stopped("a")


async def test_why_tells_of_a_pod_that_cannot_pull_its_image(fleet, queues, jobs, researcher):
    await queues.dispatching({"cloud": 1})
    worker = fleet.workers["cloud"]
    worker.kubelet.binds_pods = False
    await researcher(*sleeper("a"))
    [pod] = await eventually(lambda: worker.client.list(POD, jobs.namespace))
    waiting = {"reason": "ErrImagePull", "message": "\x1b[2Jnot\x9b found\x07"}
    status = {"name": "main", "image": "busybox", "imageID": "", "state": {"waiting": waiting}}
    patch = {"status": {"containerStatuses": [status]}}
    await worker.client.patch(POD, jobs.namespace, name_of(pod), patch, subresource="status")

    answer = await researcher.until("why", "a", shows="cannot pull")

    assert "Job a is starting on worker cloud" in answer
    assert "cannot pull the image busybox: [2Jnot found." in answer
    assert "has no log yet" in await researcher.refusal("logs", "a", expect=Exit.NOT_FOUND)


async def test_each_mistake_gets_one_line_with_the_next_step(
    fleet, queues, jobs, researcher, tmp_path
):
    await queues.dispatching({"cloud": 0})
    await researcher(*sleeper("training"))
    queue = (await jobs.get("training"))["metadata"]["labels"][keys.QUEUE_NAME]

    assert f'Did you mean "{queue}"?' in await researcher.refusal(
        *sleeper("b", "--queue", queue + "x"), expect=Exit.NOT_FOUND
    )
    assert 'Did you mean "training"?' in await researcher.refusal(
        "why", "trainign", expect=Exit.NOT_FOUND
    )
    assert "Choose another name" in await researcher.refusal(*sleeper("training"), expect=1)
    assert "cannot list resource" in await researcher.refusal("list", "-A", expect=Exit.FORBIDDEN)
    assert 'Did you mean "manager"?' in await researcher.refusal(
        "list", "--context", "manger", expect=Exit.NOT_FOUND
    )
    closed = ReservedPort()
    down = tmp_path / "down"
    down.write_text(yaml.safe_dump(fleet.manager.build_kubeconfig(port=closed.number)))
    assert "Check that the cluster is up" in await researcher.refusal(
        "why", "a", "--kubeconfig", down, expect=Exit.UNREACHABLE
    )
    closed.release()
    assert [name_of(job) for job in await fleet.manager.client.list(JOB, jobs.namespace)] == [
        "training"
    ]


async def test_a_manifest_runs_on_one_cluster_and_its_errors_give_their_line(
    single, queues, namespace, administrator, tmp_path
):
    await queues.local(single, 4)
    file = tmp_path / "job.yaml"
    for wrong, line in (
        (MANIFEST.replace("image:", "imag:"), 16),
        (MANIFEST.replace("Never", "Sometimes"), 13),
    ):
        file.write_text(wrong)
        refusal = await administrator.refusal("submit", "-f", file, expect=Exit.USAGE)
        assert refusal.startswith(f"kfleet: {file}, line {line}: ")
    file.write_bytes(b"\xef\xbb\xbf" + MANIFEST.replace("\n", "\r\n").encode())
    await administrator("submit", "-f", file, "--dry-run")
    assert not await single.client.list(CONFIG_MAP, namespace)

    assert (await administrator("submit", "-f", file, "--follow")).stdout == "local 0\n"

    # The same file again: its ConfigMap is there already, and is as the file says.
    await administrator("submit", "-f", file, "--wait")
    assert len(await single.client.list(JOB, namespace)) == 2


async def test_kubeconfig_lists_contexts_and_exec_plugins_work_as_in_kubectl(
    single, queues, jobs, tmp_path
):
    await queues.local(single, 0)
    await jobs.submit("a")
    config = single.build_kubeconfig()
    status = {"token": config["users"][0]["user"]["token"]}
    version = "client.authentication.k8s.io/v1"
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
    plugin = {
        "apiVersion": version,
        "command": "echo",
        "args": [answer],
        "interactiveMode": "Never",
    }
    context = {"cluster": single.name, "user": "plugin", "namespace": jobs.namespace}
    files = {
        tmp_path / "first": {"current-context": "absent", "clusters": config["clusters"]},
        tmp_path / "second": {
            "users": [{"name": "plugin", "user": {"exec": plugin}}],
            "contexts": [{"name": "mine", "context": context}],
        },
    }
    for path, content in files.items():
        path.write_text(yaml.safe_dump(content))
    env = {"KUBECONFIG": os.pathsep.join(map(str, files))}

    listing = await start_kfleet("--context", "mine", "list", env=env)
    output, complaint = await listing.communicate()

    assert rows(output.decode())["a"][0] == "Queued", complaint
    assert b"\x1b" not in output
