"""One installation's life, in order: the manager by Helm, and a worker by kubectl."""

import asyncio
import base64
import json
import shutil
import ssl
import time
from contextlib import asynccontextmanager, suppress
from functools import partial

import aiohttp
import pytest
import yaml

from deploy.generate.files import CHART, MANIFESTS
from deploy.generate.manifests import run_helm
from dispatcher import __version__
from dispatcher.api import keys, kinds
from dispatcher.api.objects import annotations_of, finalizers_of, key_of
from dispatcher.api.reports.runs import RUN
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.fencing.fence import CLOSED
from dispatcher.server.installation import certificates
from dispatcher.webhooks.configurations import CONFIGURATION_KINDS
from dispatcher.webhooks.endpoint import WEBHOOK_NAME
from kfleet.sandbox.fleet import Fleet
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.queues import DEFAULT_QUEUE, Queues
from kfleet.sandbox.servers.children import LOOPBACK
from tests.e2e.deploy.deployments import Deployment
from tests.e2e.support import build, build_job, eventually, run_kfleet, together

pytestmark = pytest.mark.full

TEAM = "team-a"
SYSTEM = keys.SYSTEM_NAMESPACE
CONFIG = {
    "leaderElection": {"retryPeriod": "250ms"},
    "multiKueue": {"workerLostTimeout": "20s"},
    # The API server would call the user API at port 443, where no test can listen.
    "kfleet": {"userAPI": False, "webhookCheckInterval": "500ms"},
}


class Installation:
    def __init__(self, fleet, helm):
        self.fleet, self._helm = fleet, helm
        self.cluster, self.worker = fleet.manager, fleet.clusters["on-prem"]
        self.manager = Deployment(self.cluster, "manager")
        self.agent = Deployment(self.worker, "agent")
        self.jobs = Jobs(self.cluster, TEAM)

    async def helm(self, *arguments):
        where = f"--kubeconfig={self.cluster.kubeconfig}", f"--namespace={SYSTEM}"
        return await run_helm(self._helm, *arguments, *where)

    async def kfleet(self, *arguments, on=None):
        return await run_kfleet(*arguments, "--kubeconfig", (on or self.cluster).kubeconfig)

    async def start(self):
        config = f"--set-json=config={json.dumps(CONFIG)}"
        await together(
            self.helm("install", "kfleet", CHART, "--create-namespace", config),
            self.worker.kubectl("apply", "--kustomize", MANIFESTS / "agent"),
        )
        await together(self.manager.roll(), self.agent.roll())
        for cluster in (self.cluster, self.worker):
            await cluster.restart_controller_manager()
            await cluster.create_namespace(TEAM)
        await self.fleet.register("on-prem", await self.worker.remote_kubeconfig())
        await Queues(self.fleet, TEAM).dispatching({"on-prem": 4})


@pytest.fixture(scope="module")
async def installed(programs, worker_programs, helm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    async with Fleet(folder, programs, worker_programs=worker_programs) as fleet:
        await together(fleet.start_cluster("manager"), fleet.start_cluster("on-prem"))
        installation = Installation(fleet, helm)
        try:
            await installation.start()
            yield installation
        finally:
            await together(installation.manager.stop(), installation.agent.stop())


@pytest.fixture(autouse=True)
def _the_shipped_roles_suffice(installed):
    yield
    for deployment in (installed.manager, installed.agent):
        print(deployment.pods[-1].log_tail())
        assert not deployment.denials()


async def test_the_deployments_own_arguments_and_accounts_run_a_job(installed):
    await installed.jobs.submit("first")
    await installed.jobs.complete("first")
    assert [run.cluster for run in installed.jobs.runs("first")] == ["on-prem"]
    old = await installed.cluster.kubectl("get", "clusterqueues.v1beta1.kueue.x-k8s.io", "-o=name")
    assert TEAM in old


async def test_the_monitoring_examples_account_reads_the_metrics_over_verified_tls(installed):
    worker, example = installed.worker, CHART.parent / "examples/monitoring/pod-monitoring.yaml"
    *built_in, _ = yaml.safe_load_all(example.read_text())
    await worker.kubectl("apply", "-f-", stdin=yaml.safe_dump_all(built_in))
    await eventually(
        partial(scrape, worker, installed.agent.pods[-1], "kfleet-metrics-reader"),
        lambda text: "kueue_admitted_workloads_total{" in text,
    )


async def scrape(cluster, pod, account):
    secret = await cluster.client.get(kinds.SECRET, SYSTEM, WEBHOOK_NAME)
    options = {
        "headers": {"Authorization": f"Bearer {await cluster.token_of(account)}"},
        "ssl": ssl.create_default_context(
            cadata=base64.b64decode(secret["data"]["ca.crt"]).decode()
        ),
        "server_hostname": f"{WEBHOOK_NAME}.{SYSTEM}.svc",
    }
    url = f"https://{pod.ports['metrics'].address}/metrics"
    async with aiohttp.ClientSession() as http, http.get(url, **options) as response:
        return await response.text()


async def test_the_pods_meet_the_restricted_level(installed):
    namespace = await installed.worker.client.get(kinds.NAMESPACE, "", SYSTEM)
    assert namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] == "restricted"
    template = (await installed.agent.stored())["spec"]["template"]
    assert template["metadata"]["labels"]["control-plane"] == "controller-manager"
    pod = build(kinds.POD, "trial", SYSTEM, spec=template["spec"])
    assert await installed.worker.client.create(kinds.POD, pod, dry_run=True)


async def test_the_managers_manifests_apply_with_the_image_in_every_place(installed, tmp_path):
    copy = shutil.copytree(MANIFESTS, tmp_path / "manifests") / "manager"
    file = copy / "kustomization.yaml"
    file.write_text(file.read_text().replace("newName: kfleet", "newName: example.test/kfleet"))
    applied = await installed.worker.kubectl("apply", "--dry-run=server", "-k", copy, "-o=json")
    assert applied.count(f'"image": "example.test/kfleet:{__version__}"') == 3


async def test_the_archive_is_left_out_until_there_is_storage_for_it(installed):
    cluster, archive = installed.cluster, Deployment(installed.cluster, "archive")
    assert await archive.stored() is None
    assert "no default StorageClass" in await installed.helm("get", "notes", "kfleet")
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    storage = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "a.test/b"}
    storage["metadata"] = {"name": "standard", "annotations": default}
    await cluster.kubectl("create", "-f-", stdin=json.dumps(storage))
    await installed.helm("upgrade", "kfleet", CHART, "--reset-then-reuse-values")
    await cluster.kubectl("delete", "storageclass", "standard")
    await installed.helm("upgrade", "kfleet", CHART, "--reset-then-reuse-values")

    spec = (await archive.stored())["spec"]["template"]["spec"]
    await cluster.create_namespace("strict", {"pod-security.kubernetes.io/enforce": "restricted"})
    await cluster.kubectl("create", "serviceaccount", archive.name, "--namespace=strict")
    await cluster.client.create(kinds.POD, build(kinds.POD, "a", "strict", spec=spec), dry_run=True)
    try:
        pod = await archive.start()
        await eventually(partial(cluster.client.get, kinds.SECRET, SYSTEM, archive.name))
        reader = "--clusterrole=kueue-metrics-reader", f"--serviceaccount={SYSTEM}:{archive.name}"
        await cluster.kubectl("create", "clusterrolebinding", "reader", *reader)
        text = await eventually(
            partial(scrape, cluster, pod, archive.name), lambda t: "# HELP" in t
        )
        assert "kfleet_archive_room_bytes" in text and "kfleet_leader" not in text
        assert not archive.denials()
    finally:
        await archive.stop()


async def test_version_shows_the_whole_fleet(installed):
    async def rows():
        answer = await installed.kfleet("version", "-o", "json")
        return [
            (e["role"], e["version"], e["kubernetes"]) for e in json.loads(answer.stdout)["items"]
        ]

    wanted = [("client", None)]
    for role, cluster in (("manager", installed.cluster), ("worker", installed.worker)):
        wanted.append((role, "{}.{}".format(*await cluster.client.version())))
    await eventually(rows, lambda seen: seen == [(role, __version__, k) for role, k in wanted])


@asynccontextmanager
async def undisturbed_jobs(installed, prefix):
    """Jobs that run through the block, and on until the fence has been renewed once more."""
    jobs, policies = installed.jobs, {f"{prefix}-{each}": each for each in ("fence", "requeue")}
    for name, policy in policies.items():
        await jobs.submit(name, seconds="forever", annotations={keys.ON_WORKER_LOSS: policy})
    await together(*map(jobs.running, policies))
    yield
    fences = partial(installed.worker.client.list, kinds.LEASE, SYSTEM, labels=keys.FENCE_EPOCH)
    [before] = await fences()
    [after] = await eventually(fences, lambda now: now[0]["spec"] != before["spec"])
    assert CLOSED not in annotations_of(after)
    for name in policies:
        await jobs.running(name)
        jobs.finish(name)
        await jobs.complete(name)
        assert jobs.ran_once(name)


async def upgrade(installed, folder):
    """To a chart whose Cohort CRD has gained a category."""
    later = shutil.copytree(CHART, folder / "chart")
    file = later / "generated" / "crds" / "cohorts.yaml"
    names = "  names:\n"
    file.write_text(file.read_text().replace(names, f"{names}    categories: [later]\n", 1))
    await installed.helm("upgrade", "kfleet", later, "--reset-then-reuse-values")


async def categories_of_cohorts(installed):
    crd = await installed.cluster.client.get(kinds.CRD, "", f"cohorts.{kinds.KUEUE_GROUP}")
    assert crd["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"]
    return crd["spec"]["names"].get("categories")


async def test_a_rollback_of_the_agent_first_restarts_no_pod(installed, tmp_path):
    await upgrade(installed, tmp_path)
    async with undisturbed_jobs(installed, "rollback"):
        await installed.agent.roll()
        await installed.helm("rollback", "kfleet")
        assert await categories_of_cohorts(installed) is None
        await installed.manager.roll()


async def test_an_upgrade_of_the_manager_first_updates_crds_and_restarts_no_pod(
    installed, tmp_path
):
    async with undisturbed_jobs(installed, "upgrade"):
        await upgrade(installed, tmp_path)
        assert await categories_of_cohorts(installed) == ["later"]
        await installed.manager.roll()
        await installed.agent.roll()


async def test_a_certificate_that_is_issued_elsewhere_is_served_and_left_alone(installed):
    client, secret = installed.cluster.client, (kinds.SECRET, SYSTEM, WEBHOOK_NAME)
    authority = certificates.make_authority(time.time())
    pem = certificates.sign_for_server(authority, f"{WEBHOOK_NAME}.{SYSTEM}.svc")
    cut = pem.index(b"-----BEGIN CERTIFICATE")
    key, certificate = (base64.b64encode(part).decode() for part in (pem[:cut], pem[cut:]))
    data = {"ca.crt": authority.bundle, "tls.crt": certificate, "tls.key": key}
    written = await client.patch(*secret, {"data": data})

    await eventually(
        partial(client.get, kinds.MUTATING_WEBHOOKS, "", WEBHOOK_NAME),
        lambda found: found["webhooks"][0]["clientConfig"]["caBundle"] == authority.bundle,
    )

    async def reviewed():
        with suppress(ApiError):
            body = build_job(TEAM, "trial", DEFAULT_QUEUE)
            return await client.create(kinds.JOB, body, dry_run=True)

    job = await eventually(reviewed, what="the API server to trust the certificate")
    trusted = ssl.create_default_context(cadata=base64.b64decode(authority.bundle).decode())
    port = installed.manager.pods[-1].ports["webhooks"].number
    _, connection = await asyncio.open_connection(
        LOOPBACK, port, ssl=trusted, server_hostname=f"{WEBHOOK_NAME}.{SYSTEM}.svc"
    )
    connection.close()
    assert job["spec"]["managedBy"] == keys.DISPATCH_CONTROLLER
    assert await client.get(*secret) == written


async def test_removal_keeps_the_objects_and_leaves_nothing_that_blocks(installed):
    jobs, client = installed.jobs, installed.cluster.client
    await jobs.submit("abandoned", seconds="forever")
    await jobs.running("abandoned")
    workload = await jobs.workload("abandoned")
    finalizers = [*finalizers_of(workload), "example.test/theirs"]
    await client.patch(kinds.WORKLOAD, *key_of(workload), {"metadata": {"finalizers": finalizers}})
    assert "still runs here" in (await installed.kfleet("cleanup", "--leave-running")).stderr

    # As in a cluster, the manager loses its rights before it is told to stop.
    await installed.helm("uninstall", "kfleet")
    lease = partial(client.get, kinds.LEASE, SYSTEM, installed.manager.name)
    await eventually(lease, lambda found: found is None, timeout=5)
    await installed.manager.stop()
    installed.manager.pods[-1].log_file.write_text("")  # Being denied its rights is no fault now.
    # A killed agent releases nothing, so cleanup has to wait for its Lease to expire.
    await installed.agent.pods[-1].kill()
    shorter = {"spec": {"leaseDurationSeconds": 4}}
    await installed.worker.client.patch(kinds.LEASE, SYSTEM, installed.agent.name, shorter)
    # As a manager that has crashed leaves it.
    spec = {"group": RUN.group, "version": RUN.version}
    spec |= {"groupPriorityMinimum": 100, "versionPriority": 100}
    api = await client.create(
        kinds.API_SERVICE, build(kinds.API_SERVICE, f"{RUN.version}.{RUN.group}", spec=spec)
    )
    assert f"{TEAM}/job-abandoned" in (await installed.kfleet("cleanup")).stderr
    for done in await asyncio.gather(
        installed.kfleet("cleanup", "--leave-running"),
        installed.kfleet("cleanup", on=installed.worker),
    ):
        assert done.returncode == 0, done.stderr

    assert finalizers_of(await jobs.workload("abandoned")) == ["example.test/theirs"]
    assert await client.get(kinds.API_SERVICE, *key_of(api)) is None
    assert not await installed.worker.client.list(kinds.MUTATING_WEBHOOKS)
    manifests = MANIFESTS / "agent" / "kfleet.yaml"
    await installed.worker.kubectl("delete", "--ignore-not-found", "--wait=false", "-f", manifests)
    for cluster in (installed.cluster, installed.worker):
        for kind in CONFIGURATION_KINDS:
            assert not await cluster.client.list(kind)
        await jobs.on(cluster).submit("unhindered", suspend=True)
        for kind in (kinds.CLUSTER_QUEUE, kinds.RESOURCE_FLAVOR):
            assert await cluster.client.list(kind)
            await cluster.delete_all(kind, "")
            assert not await cluster.client.list(kind)
