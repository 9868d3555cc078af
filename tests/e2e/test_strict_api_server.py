"""An API server as hardened clusters run it.

Its certificate comes from an intermediate authority, and it shows webhooks a client certificate.
"""

import json

import aiohttp
import pytest

from dispatcher.api.kinds import API_SERVICE, JOB, LOCAL_QUEUE
from dispatcher.api.reports.runs import RUN
from kfleet.sandbox.cluster import SandboxCluster
from kfleet.sandbox.fake_kubelet.history import History
from kfleet.sandbox.servers.children import ReservedPort
from manager.apiserver.registration import NAME
from tests.certificates import INTERMEDIATE, SERVER, sign
from tests.e2e.support import build, build_job, run_kfleet
from tests.e2e.users.conftest import user_api_is_served
from tests.unit.multicluster.clusters.kubeconfigs import encoded

ALONE = {"leaderElection": {"leaderElect": False}, "kfleet": {"webhookCheckInterval": "500ms"}}


class StrictCluster(SandboxCluster):
    def build_kubeconfig(self, **options):
        config = super().build_kubeconfig(**options)
        config["clusters"][0]["cluster"]["certificate-authority-data"] = encoded(INTERMEDIATE.pem)
        return config

    async def start_api_server(self):
        self.certificate_file.write_bytes(SERVER.pem + INTERMEDIATE.pem)
        self.key_file.write_bytes(SERVER.key_pem)
        pair = str(sign("webhook-client").write(self.folder / "webhook-client.pem"))
        users = [{"name": "*", "user": {"client-certificate": pair, "client-key": pair}}]
        (kubeconfig := self.folder / "webhooks.kubeconfig").write_text(
            json.dumps({"apiVersion": "v1", "kind": "Config", "users": users})
        )
        version = {"apiVersion": "apiserver.config.k8s.io/v1"}
        login = version | {
            "kind": "WebhookAdmissionConfiguration",
            "kubeConfigFile": str(kubeconfig),
        }
        plugins = [
            {"name": f"{kind}AdmissionWebhook", "configuration": login}
            for kind in ("Mutating", "Validating")
        ]
        (self.folder / "admission.json").write_text(
            json.dumps(version | {"kind": "AdmissionConfiguration", "plugins": plugins})
        )
        await super().start_api_server()

    async def _spawn(self, child, *flags):
        extra = ["--admission-control-config-file=admission.json"] * (child is self.api_server)
        await super()._spawn(child, *flags, *extra)


@pytest.fixture(scope="module")
async def strict(programs, tmp_path_factory):
    cluster = StrictCluster("strict", tmp_path_factory.mktemp("strict") / "c", programs, History())
    try:
        await cluster.start()
        await cluster.install("manager", ALONE)
        await user_api_is_served(cluster)
        yield cluster
    finally:
        await cluster.stop()


async def test_the_webhooks_and_the_user_api_both_work(strict):
    # On a new connection, as one from before the front proxy was known is asked for nothing.
    await strict.restart_api_server()
    job = await strict.client.create(JOB, build_job("default", "queued", "main"))
    assert job["spec"]["suspend"] is True
    await user_api_is_served(strict)
    assert json.loads(await strict.kubectl("get", "--raw", f"/apis/{RUN.api_version}/positions"))


async def test_a_call_that_an_older_leader_routes_to_the_webhooks_port_can_be_retried(strict):
    url = f"https://{strict.process.webhook_port.address}/apis/{RUN.api_version}/positions"
    async with aiohttp.ClientSession() as http, http.get(url, ssl=False) as response:
        assert (response.status, response.headers["Retry-After"]) == (503, "1")


async def test_a_webhooks_warning_reaches_the_user_once(strict, tmp_path):
    queue = build(LOCAL_QUEUE, "dangling", "default", spec={"clusterQueue": "absent"})
    await strict.client.create(LOCAL_QUEUE, queue)
    (file := tmp_path / "job.json").write_text(json.dumps(build_job("default", "a", "dangling")))
    result = await run_kfleet("submit", "-f", file, "--kubeconfig", strict.kubeconfig)
    assert result.stderr.count("Warning: ClusterQueue 'absent' does not exist") == 1, result.stderr


@pytest.mark.parametrize("verb", ["list", "squeue"])
async def test_an_impersonated_user_has_that_users_rights(strict, verb):
    flags = "--kubeconfig", strict.kubeconfig, "--as", "alice"
    refused = await run_kfleet(*flags, verb)
    assert (refused.returncode, 'User "alice" cannot list' in refused.stderr) == (4, True)
    allowed = await run_kfleet(verb, *flags, "--as-group=system:masters", "--as-group=other")
    assert allowed.returncode == 0, allowed.stderr


@pytest.mark.full
async def test_the_user_api_can_be_given_a_port(strict):
    await strict.process.stop()
    port = ReservedPort()
    try:
        async with strict.running("manager", ALONE, f"--user-api-port={port.number}"):
            await user_api_is_served(strict)
            registered = await strict.client.get(API_SERVICE, "", NAME)
            assert registered["spec"]["service"]["port"] == port.number
    finally:
        port.release()
        await strict.process.start()
