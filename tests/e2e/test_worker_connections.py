"""Worker connections. They run in the tests' own process, so that leaks can be counted.

One real cluster holds the Secrets and is also every worker, each time behind a link of its own.
"""

import asyncio
import gc
import json
import time
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

import pytest
from prometheus_client import REGISTRY
from structlog.testing import capture_logs

from dispatcher.api.conditions import find_condition
from dispatcher.api.config import Configuration
from dispatcher.api.definitions import build_crds
from dispatcher.api.keys import DISPATCH_CONTROLLER
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    CRD,
    JOB,
    KUEUE_GROUP,
    MULTIKUEUE_CLUSTER,
    MULTIKUEUE_CONFIG,
    SECRET,
    WORKLOAD,
)
from dispatcher.api.objects import name_of
from dispatcher.controller.cluster import Cluster
from dispatcher.kube.connect import connect
from dispatcher.server.process import Process
from dispatcher.server.rbac.roles import REMOTE_ACCOUNT, Rule
from dispatcher.tasks import Tasks, forever
from kfleet.sandbox.servers.credentials import write_key_pair
from kfleet.sandbox.servers.link import Link
from manager.clusters.kubeconfig import KubeconfigConnector
from manager.clusters.registry import Workers
from manager.clusters.status import check_status_controller, worker_status_controller
from tests.e2e.support import REPOSITORY, build, consistently, eventually
from tests.unit.multicluster.clusters.kubeconfigs import SECRET as WRONG_TOKEN
from tests.unit.multicluster.clusters.kubeconfigs import edited, encoded, plugin, spoiled

QUICK = {"probeInterval": "300ms", "probeTimeout": "1500ms"}


class Rig:
    def __init__(self, host, namespace, stack):
        self.host, self.namespace, self.stack = host, namespace, stack
        self.client = host.client
        self.attached = []

    async def start(self, settings=QUICK):
        configuration = {"namespace": self.namespace, "kfleet": {"workers": settings}}
        cluster = Cluster(await self.stack.enter_async_context(await connect(self.host.kubeconfig)))
        process = Process(cluster, Configuration.model_validate(configuration), "manager", "test")
        self.workers = Workers(process, KubeconfigConnector(process))
        self.workers.on_attach(self.attach)
        view = cluster.view
        statuses = [
            worker_status_controller(view, self.workers.health),
            check_status_controller(view),
        ]
        process.run_controllers(statuses, self.workers)
        tasks = await self.stack.enter_async_context(Tasks())
        tasks.spawn("caches", cluster.run)
        await asyncio.wait_for(cluster.synced(), 30)
        for name, run in process.replica_tasks + process.leader_tasks:
            tasks.spawn(name, run)

    def attach(self, worker):
        self.attached.append(worker.name)
        for kind in (JOB, WORKLOAD):
            worker.cluster.watch(kind, namespace=self.namespace)
        worker.spawn("controller", forever)

    async def linked(self):
        """A new link, and a kubeconfig with the shipped role that goes through it."""
        link = Link(self.host.port.number)
        await link.start()
        self.stack.callback(link.stop)
        return link, await self.host.remote_kubeconfig(link)

    async def create(self, kind, name, spec):
        await self.client.apply(kind, build(kind, name, spec=spec))
        self.stack.push_async_callback(self.client.delete, kind, "", name)

    async def point(self, name, location, location_type="Secret"):
        source = {"kubeConfig": {"locationType": location_type, "location": location}}
        await self.create(MULTIKUEUE_CLUSTER, name, {"clusterSource": source})

    async def store(self, name, data, key="kubeconfig"):
        secret = build(SECRET, name, self.namespace, data={key: encoded(data)})
        await self.client.apply(SECRET, secret)

    async def register(self, name, data):
        await self.store(name, data)
        await self.point(name, name)

    async def shows(self, name, reason, kind=MULTIKUEUE_CLUSTER):
        """Waits for this reason in the Active condition."""

        async def condition():
            return find_condition(await self.client.get(kind, "", name), "Active")

        what = f"{name} to show {reason}"
        return await eventually(condition, lambda found: found["reason"] == reason, what=what)

    async def becomes(self, name, state):
        """Returns how long it took."""
        started = time.monotonic()
        await eventually(partial(self.workers.health, name), lambda now: now.state == state)
        return time.monotonic() - started


@pytest.fixture
async def rig(single, namespace):
    for crd in build_crds(conversion=None, serve_v1beta1_workloads=False):
        if await single.client.get(CRD, "", name_of(crd)) is None:
            await single.client.create(CRD, crd)
    async with AsyncExitStack() as stack:
        yield Rig(single, namespace, stack)


async def test_each_bad_kubeconfig_marks_only_its_own_cluster(rig, tmp_path):
    _, good = await rig.linked()
    write_key_pair(tmp_path / "crt", tmp_path / "key", "stranger")
    stranger = {"certificate-authority-data": encoded((tmp_path / "crt").read_bytes())}
    weak = await rig.host.create_token("no-jobs", [Rule(WORKLOAD, ("list", "watch"))])
    cases = spoiled(good) | {
        "wrong-token": (edited(good, user={"token": WRONG_TOKEN}), "Unauthorized", "wrong or"),
        "wrong-authority": (edited(good, stranger), "TLSFailed", "certificate was refused"),
        "weak-role": (edited(good, user={"token": weak}), "Forbidden", "may not list jobs"),
        "failing-plugin": (edited(good, user=plugin("false")), "ExecFailed", "code 1"),
    }
    expected = {name: case[1:] for name, case in cases.items()} | {
        "no-secret": ("MissingKubeconfig", "no-secret does not exist"),
        "wrong-key": ("MissingKubeconfig", "no key named kubeconfig"),
        "outside": ("UnsafeKubeconfig", "outside the allowed folder"),
        "profile": ("UnsupportedSource", "clusterProfileRef is not supported"),
    }
    with capture_logs() as logs:
        await rig.start({"allowedExecCommands": ["false"], "kubeconfigFolder": str(tmp_path)})
        await rig.register("good", b"\xef\xbb\xbf" + edited(good).replace(b"\n", b"\r\n"))
        active = await rig.shows("good", "Active")
        for name, (data, *_) in cases.items():
            await rig.register(name, data)
        await rig.point("no-secret", "no-secret")
        await rig.store("wrong-key", edited(good), key="config")
        await rig.point("wrong-key", "wrong-key")
        await rig.point("outside", str(rig.host.kubeconfig), "Path")
        profile = {"clusterSource": {"clusterProfileRef": {"name": "a"}}}
        await rig.create(MULTIKUEUE_CLUSTER, "profile", profile)

        for name, (reason, words) in expected.items():
            condition = await rig.shows(name, reason)
            assert condition["status"] == "False", name
            assert words in condition["message"], name

    assert await rig.shows("good", "Active") == active
    assert rig.workers.get("empty") is None
    assert rig.workers.health("never-made").reason == "NotFound"
    for token in (WRONG_TOKEN, weak, good["users"][0]["user"]["token"]):
        assert token not in str(logs)


async def test_the_cluster_and_its_check_follow_an_edited_secret(rig):
    _, good = await rig.linked()
    await rig.start()
    parameters = {"apiGroup": KUEUE_GROUP, "kind": "MultiKueueConfig", "name": "edited"}
    spec = {"controllerName": DISPATCH_CONTROLLER, "parameters": parameters}
    await rig.create(ADMISSION_CHECK, "edited", spec)
    await rig.shows("edited", "BadConfig", ADMISSION_CHECK)
    await rig.create(MULTIKUEUE_CONFIG, "edited", {"clusters": ["w"]})
    await rig.register("w", edited(good, user={"token": WRONG_TOKEN}))
    await rig.shows("w", "Unauthorized")
    await rig.shows("edited", "NoUsableClusters", ADMISSION_CHECK)

    await rig.store("w", edited(good))
    await rig.shows("edited", "Active", ADMISSION_CHECK)
    assert REGISTRY.get_sample_value("kfleet_worker_healthy", {"cluster": "w"}) == 1

    await rig.store("w", b"# only a comment\n" + edited(good))
    await consistently(lambda: rig.attached == ["w", "w"], seconds=0.3)

    await rig.client.delete(SECRET, rig.namespace, "w")
    await rig.shows("w", "MissingKubeconfig")
    assert list(rig.workers) == []


async def test_a_file_is_read_again_when_it_changes(rig, tmp_path):
    _, good = await rig.linked()
    await rig.start(QUICK | {"kubeconfigFolder": str(tmp_path)})
    await rig.point("w", str(tmp_path / "w"), "Path")
    await rig.shows("w", "MissingKubeconfig")
    (tmp_path / "w").write_bytes(edited(good))
    await rig.shows("w", "Active")
    (tmp_path / "w").write_bytes(edited(good, user={"token": WRONG_TOKEN}))
    await rig.shows("w", "Unauthorized")


async def test_a_plugins_refused_token_is_replaced_on_the_same_connection(rig, tmp_path):
    _, good = await rig.linked()
    output = tmp_path / "credential"
    output.write_text(json.dumps({"status": {"token": WRONG_TOKEN}}))
    await rig.start(QUICK | {"allowedExecCommands": [f"cat {output}"]})
    await rig.register("w", edited(good, user=plugin("cat", str(output))))
    await rig.shows("w", "Unauthorized")

    output.write_text(json.dumps({"status": good["users"][0]["user"]}))

    await rig.shows("w", "Active")
    assert rig.attached == ["w"]


@pytest.mark.full
async def test_by_default_silence_and_return_are_each_noticed_within_ten_seconds(rig):
    """Meanwhile a second worker is cut off for one second, which is no loss."""
    (silent, first), (flaky, second) = await rig.linked(), await rig.linked()
    await rig.start({})
    await rig.register("silent", edited(first))
    await rig.register("flaky", edited(second))
    for name in ("silent", "flaky"):
        await rig.becomes(name, "healthy")
    steady = rig.workers.health("flaky")

    silent.silence()
    noticed = asyncio.ensure_future(rig.becomes("silent", "lost"))
    flaky.cut()
    await consistently(lambda: rig.workers.health("flaky") == steady, seconds=1)
    flaky.restore()
    await rig.client.create(JOB, build_job(rig.namespace))
    await eventually(lambda: rig.workers.get("flaky").cluster.view.all(JOB))
    assert await noticed < 10

    seen_on_return = []
    view = rig.workers.get("silent").cluster.view
    rig.workers.on_change(lambda _: seen_on_return.append(len(view.all(JOB))))
    silent.restore()
    assert await rig.becomes("silent", "healthy") < 10
    assert seen_on_return[-1] == 1
    assert rig.workers.health("flaky") == steady


def build_job(namespace):
    pod = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}
    return build(JOB, "a", namespace, spec={"suspend": True, "template": {"spec": pod}})


async def test_reconfiguring_leaks_no_watch_task_or_descriptor(rig):
    link, good = await rig.linked()
    await rig.start()

    def in_use():
        gc.collect()
        tasks = [task for task in asyncio.all_tasks() if task.get_name().startswith("w: ")]
        return link.open_connections, len(tasks)

    descriptors = len(list(Path("/dev/fd").iterdir()))
    for round_number in range(1, 21):
        token = await rig.host.create_token(REMOTE_ACCOUNT, [])
        await rig.register("w", edited(good, user={"token": token}))
        await eventually(lambda: len(rig.attached), round_number.__eq__)
        if round_number % 2:
            await rig.becomes("w", "healthy")
    await rig.client.delete(MULTIKUEUE_CLUSTER, "", "w")

    await eventually(in_use, (0, 0).__eq__)
    # The margin is for connections that the host's own pools keep alive.
    assert len(list(Path("/dev/fd").iterdir())) < descriptors + 10
    assert REGISTRY.get_sample_value("kfleet_worker_healthy", {"cluster": "w"}) is None


@pytest.mark.parametrize("worker", ["on-prem", "cloud", "gpu"])
async def test_the_examples_are_accepted_by_an_api_server(rig, worker):
    folder = REPOSITORY / "kubeconfigs.example" / worker
    files = ("-f", folder / "role.yaml", "-f", folder / "secret.yaml")
    output = await rig.host.kubectl("apply", "--dry-run=server", "--validate=strict", *files)
    assert f"multikueuecluster.kueue.x-k8s.io/{worker}" in output
