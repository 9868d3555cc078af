"""Starting, installing, stopping and replacing `kfleet manager` and `kfleet agent`."""

import asyncio
import base64
import itertools
import json
import shutil
import signal
import ssl
import sys
import time
from pathlib import Path

import aiohttp
import pytest

from dispatcher.api import kinds
from dispatcher.api.keys import INSTALLED, SYSTEM_NAMESPACE
from dispatcher.api.objects import name_of
from dispatcher.kube.errors import ApiError
from dispatcher.server.installation import certificates
from dispatcher.webhooks.configurations import PROBE_ANSWER, probe_for
from dispatcher.webhooks.endpoint import WEBHOOK_NAME
from kfleet.sandbox.servers.children import Child, ReservedPort
from kfleet.sandbox.servers.control_plane import ControlPlane, wait_until_ready
from kfleet.sandbox.servers.link import Link
from kfleet.sandbox.servers.processes import import_variables, metric_total
from tests.e2e.support import REPOSITORY, build, build_job, eventually, together

HEADER = {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration"}
QUICK_CHECKS = {"kfleet": {"webhookCheckInterval": "200ms"}}
COHORTS = "cohorts.kueue.x-k8s.io"


class Replica(Child):
    """Unlike the sandbox's processes, it takes any flags and stays down when it ends."""

    def __init__(self, name, plane):
        super().__init__(name, plane.folder)
        self.kubeconfig = plane.kubeconfig
        self.listen, self.webhooks = ReservedPort(), ReservedPort()
        self.program, self.variables = [sys.executable, "-m", "kfleet"], import_variables()

    async def launch(self, role, configuration=None, *, install=True):
        file = self.log_file.with_suffix(".json")
        file.write_text(json.dumps(HEADER | (configuration or {})))
        flags = ["--kubeconfig", self.kubeconfig, "--config", file, "--listen", self.listen.address]
        flags += ["--webhook-url", f"https://{self.webhooks.address}", *["--install"] * install]
        await self.spawn([*self.program, role, *flags], self.variables)

    async def start(self, *arguments, **options):
        await self.launch(*arguments, **options)
        await wait_until_ready(self, f"http://{self.listen.address}/readyz")
        return self

    async def fetch(self, path):
        try:
            async with aiohttp.request("GET", f"http://{self.listen.address}{path}") as response:
                return response.status, await response.text()
        except aiohttp.ClientError as error:
            return 0, repr(error)

    async def leads(self):
        return metric_total((await self.fetch("/metrics"))[1], "kfleet_leader") == 1

    def entries(self):
        return [json.loads(line) for line in self.log().splitlines()]

    def listening_ports(self):
        sockets = {path.readlink().name for path in Path(f"/proc/{self.pid}/fd").iterdir()}
        tables = Path("/proc/net").glob("tcp*")
        rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
        ours = [row for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
        return {int(row[1].partition(":")[2], 16) for row in ours}


@pytest.fixture(scope="module")
async def own_plane(programs, tmp_path_factory):
    """These tests break CRDs and webhooks, so they share their cluster with no others."""
    plane = ControlPlane("processes", tmp_path_factory.mktemp("processes") / "plane", programs)
    try:
        await plane.start()
        yield plane
    finally:
        await plane.stop()


@pytest.fixture
def client(own_plane):
    return own_plane.client


_numbers = itertools.count()


@pytest.fixture
async def new_replica(own_plane):
    made = []

    def make():
        made.append(Replica(f"replica-{next(_numbers)}", own_plane))
        return made[-1]

    yield make
    for replica in made:
        await replica.stop()
        replica.listen.release()
        replica.webhooks.release()
        print(replica.name, replica.log_tail(), sep="\n")


async def registered(client):
    return await client.get(kinds.MUTATING_WEBHOOKS, "", WEBHOOK_NAME)


async def webhooks_answer(client):
    with pytest.raises(ApiError) as refusal:
        await client.create(
            kinds.RESOURCE_FLAVOR, probe_for(await registered(client)), dry_run=True
        )
    return PROBE_ANSWER in refusal.value.message


async def lease_holder(client, role):
    lease = await client.get(kinds.LEASE, SYSTEM_NAMESPACE, f"kfleet-{role}")
    return lease["spec"].get("holderIdentity")


async def ca_bundles(client):
    bundles = set()
    for kind in (kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS):
        for configuration in await client.list(kind):
            bundles |= {entry["clientConfig"]["caBundle"] for entry in configuration["webhooks"]}
    crd = await client.get(kinds.CRD, "", "clusterqueues.kueue.x-k8s.io")
    return bundles | {crd["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"]}


async def generations(client):
    installed = (kinds.CRD, kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS)
    return {
        (kind.name, name_of(each)): (each["metadata"]["uid"], each["metadata"]["generation"])
        for kind in installed
        for each in await client.list(kind)
    }


@pytest.mark.full
async def test_two_replicas_install_at_once_and_hand_over_in_under_three_seconds(
    client, new_replica
):
    replicas = [new_replica(), new_replica()]
    await together(*(replica.start("manager") for replica in replicas))

    async def leaders():
        return [replica for replica in replicas if await replica.leads()]

    [leader] = await eventually(leaders)
    [standby] = set(replicas) - {leader}
    stopped_at = time.monotonic()
    leader.send_signal(signal.SIGTERM)
    await eventually(standby.leads)

    assert time.monotonic() - stopped_at < 3
    assert await leader.wait() == 0
    await eventually(lambda: webhooks_answer(client), timeout=5)


async def test_a_process_serves_probes_logs_json_and_stops_cleanly(client, new_replica):
    configuration = {"clientConnection": {"qps": 50}, "kfleet": {"logLevel": "debug"}}
    manager = await new_replica().start("manager", configuration)
    await eventually(manager.leads)

    assert await manager.fetch("/healthz") == await manager.fetch("/readyz") == (200, "ok")
    [user_api] = [e["port"] for e in manager.entries() if e["event"] == "serving the user API"]
    assert manager.listening_ports() == {manager.listen.number, manager.webhooks.number, user_api}
    assert manager.memory_mib(peak=True) < 150
    assert await lease_holder(client, "manager")
    await client.create(kinds.NAMESPACE, build(kinds.NAMESPACE, "team"))
    job = await client.create(kinds.JOB, build_job("team", "held", "queue"), dry_run=True)
    assert job["spec"]["suspend"] is True
    old_version = "/apis/kueue.x-k8s.io/v1beta1/resourceflavors"
    flavor = {**build(kinds.RESOURCE_FLAVOR, "old"), "apiVersion": "kueue.x-k8s.io/v1beta1"}
    assert b'"old"' in await eventually(lambda: client.request("POST", old_version, body=flavor))

    assert await manager.stop() == 0
    assert not await lease_holder(client, "manager")
    events = [(entry["level"], entry["event"]) for entry in manager.entries()]
    assert ("warning", "clientConnection.qps has no effect in kfleet") in events
    assert events[-1] == ("info", "stopped")
    assert "error" not in dict(events)
    secret = await client.get(kinds.SECRET, SYSTEM_NAMESPACE, WEBHOOK_NAME)
    assert secret["data"]["ca.key"][40:80] not in manager.log()

    with pytest.raises(ApiError, match="failed calling webhook"):
        await client.create(kinds.JOB, build_job("team", "refused", "queue"), dry_run=True)
    for namespace, queue in (("team", ""), ("kube-system", "queue"), (SYSTEM_NAMESPACE, "queue")):
        job = await client.create(kinds.JOB, build_job(namespace, "free", queue), dry_run=True)
        assert job["spec"]["suspend"] is False


@pytest.mark.full
async def test_a_crashed_leader_leads_again_at_once_and_its_install_changes_nothing(
    client, new_replica
):
    patient = {"leaderElection": {"leaseDuration": "10m"}}
    agent = await new_replica().start("agent", patient)
    await eventually(agent.leads)
    before = await generations(client)
    secret = await client.get(kinds.SECRET, SYSTEM_NAMESPACE, WEBHOOK_NAME)

    await agent.kill()
    await agent.start("agent", patient)
    await eventually(agent.leads)

    assert await generations(client) == before
    assert await client.get(kinds.SECRET, SYSTEM_NAMESPACE, WEBHOOK_NAME) == secret
    agent.send_signal(signal.SIGINT)
    assert await agent.wait() == 0


@pytest.mark.full
async def test_install_at_a_new_url_drops_stale_webhooks_and_spares_foreign_crds(
    client, new_replica
):
    first = await new_replica().start("agent")
    await first.stop()
    entries = (await registered(client))["webhooks"]
    stale = {**entries[0], "name": "stale.kfleet.io"}
    await client.patch(kinds.MUTATING_WEBHOOKS, "", WEBHOOK_NAME, {"webhooks": [*entries, stale]})
    disown = {"metadata": {"labels": {INSTALLED: None}}, "spec": {"names": {"shortNames": ["c"]}}}
    foreign = await client.patch(kinds.CRD, "", COHORTS, disown)

    second = new_replica()
    await second.launch("agent", install=False)
    _, reason = await eventually(lambda: second.fetch("/readyz"), lambda got: "reached" in got[1])
    assert first.webhooks.address in reason
    assert await second.stop() == 0

    try:
        await second.start("agent", {"leaderElection": {"leaderElect": False}})
        await eventually(second.leads)
        assert (await client.get(kinds.CRD, "", COHORTS))["spec"] == foreign["spec"]
    finally:
        await client.patch(kinds.CRD, "", COHORTS, {"metadata": {"labels": {INSTALLED: "true"}}})

    assert [COHORTS] in [entry.get("crds") for entry in second.entries()]
    assert not await lease_holder(client, "agent")
    now = (await registered(client))["webhooks"]
    assert [entry["name"] for entry in now] == [entry["name"] for entry in entries]
    assert all(second.webhooks.address in entry["clientConfig"]["url"] for entry in now)


@pytest.mark.full
async def test_the_authority_is_renewed_with_no_restart_no_install_and_no_failed_call(
    client, new_replica
):
    ageing = certificates.make_authority(
        time.time() - certificates.LIFETIME + certificates.RENEW_BEFORE + 600
    )
    agent = await new_replica().start("agent")
    await agent.stop()
    secret = (kinds.SECRET, SYSTEM_NAMESPACE, WEBHOOK_NAME)
    await client.patch(*secret, {"data": ageing.to_secret_data()})
    await agent.start("agent", QUICK_CHECKS, install=False)
    assert await ca_bundles(client) == {ageing.bundle}

    async def served_under(authority):
        """With a new connection each time, where the API server would reuse its old one."""
        trust = ssl.create_default_context(cadata=base64.b64decode(authority.bundle).decode())
        trust.verify_flags |= ssl.VERIFY_X509_STRICT
        try:
            _, writer = await asyncio.open_connection("127.0.0.1", agent.webhooks.number, ssl=trust)
        except ssl.SSLCertVerificationError:
            return False
        writer.close()
        return True

    assert await served_under(ageing)
    due = certificates.make_authority(time.time() - certificates.LIFETIME + 600)
    await client.patch(*secret, {"data": due.to_secret_data()})
    deadline = time.monotonic() + 30
    while await served_under(ageing):
        assert await webhooks_answer(client)
        assert time.monotonic() < deadline

    renewed = certificates.read_authority((await client.get(*secret))["data"])
    assert renewed.certificate.not_valid_after_utc.timestamp() > time.time() + 360 * 86400
    assert await served_under(certificates.Authority(renewed.certificate, renewed.key))
    assert await webhooks_answer(client)
    assert await ca_bundles(client) == {renewed.bundle}

    await client.delete(*secret)
    replacement = certificates.read_authority(
        (await eventually(lambda: client.get(*secret)))["data"]
    )
    assert replacement.previous == (renewed.certificate,)
    await eventually(lambda: served_under(certificates.Authority(replacement.certificate, None)))
    assert await webhooks_answer(client)

    await client.delete(kinds.MUTATING_WEBHOOKS, "", WEBHOOK_NAME)
    _, reason = await eventually(lambda: agent.fetch("/readyz"), lambda got: got[0] == 503)
    assert f"no MutatingWebhookConfiguration named {WEBHOOK_NAME}" in reason
    assert (await agent.fetch("/healthz"))[0] == 200


@pytest.mark.full
async def test_a_leader_that_is_cut_off_exits_before_its_lease_lapses(own_plane, new_replica):
    link = Link(own_plane.port.number)
    await link.start()
    manager = new_replica()
    manager.kubeconfig = own_plane.folder / "through-link"
    manager.kubeconfig.write_text(json.dumps(own_plane.build_kubeconfig(port=link.port)))
    timers = {"leaseDuration": "5s", "renewDeadline": "2s", "retryPeriod": "200ms"}
    try:
        await manager.start("manager", {"leaderElection": timers})
        await eventually(manager.leads)
        link.silence()
        assert await asyncio.wait_for(manager.wait(), 5) == 1
    finally:
        link.stop()
        await own_plane.client.delete(kinds.LEASE, SYSTEM_NAMESPACE, "kfleet-manager")

    assert manager.entries()[-1]["event"] == f"lost the Lease {SYSTEM_NAMESPACE}/kfleet-manager"


@pytest.mark.full
async def test_what_keeps_a_process_from_starting_is_named(client, new_replica):
    await client.delete(kinds.CRD, "", COHORTS)
    await eventually(lambda: client.get(kinds.CRD, "", COHORTS), lambda crd: crd is None)
    if not await client.get(kinds.NAMESPACE, "", SYSTEM_NAMESPACE):
        await client.create(kinds.NAMESPACE, build(kinds.NAMESPACE, SYSTEM_NAMESPACE))
    no_crd, no_namespace, no_port = new_replica(), new_replica(), new_replica()
    taken = await asyncio.start_server(print, "127.0.0.1", no_port.webhooks.number)

    async with taken:
        await no_crd.launch("agent", install=False)
        await no_namespace.launch("agent", {"namespace": "absent"}, install=False)
        await no_port.launch("agent")
        assert [await each.wait() for each in (no_crd, no_namespace, no_port)] == [1, 1, 1]

    last = {each: each.entries()[-1]["event"] for each in (no_crd, no_namespace, no_port)}
    assert "cohorts" in last[no_crd]
    assert last[no_crd].endswith("apply kfleet's CRDs, or start with --install")
    assert last[no_namespace].endswith('"absent" not found; create it, or start with --install')
    assert last[no_port].endswith(f"{no_port.webhooks.address}: Address already in use")
    assert await client.get(kinds.CRD, "", COHORTS) is None


@pytest.mark.full
async def test_a_process_waits_for_an_api_server_that_is_away_but_not_for_ever(
    own_plane, new_replica
):
    early, abandoned, stopped = new_replica(), new_replica(), new_replica()
    await own_plane.api_server.kill()
    try:
        await together(abandoned.launch("agent"), stopped.launch("agent"))
        await eventually(lambda: stopped.fetch("/readyz"), lambda got: got == (503, "starting"))
        assert await stopped.stop() == 0
        assert await abandoned.wait() == 1
        await early.launch("agent")
        await eventually(lambda: early.fetch("/healthz"), lambda got: got[0] == 200)
    finally:
        await own_plane.start_api_server()

    assert abandoned.entries()[-1]["event"].endswith("Connection refused")
    await eventually(early.leads)
    await eventually(lambda: early.fetch("/readyz"), lambda got: got[0] == 200)


@pytest.mark.full
async def test_both_processes_run_after_a_plain_install(new_replica, tmp_path):
    source, environment = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    python = environment / "bin" / "python"
    for command in (
        [sys.executable, "-m", "venv", environment],
        [python, "-m", "pip", "install", "--quiet", source],
    ):
        step = Child("set-up", tmp_path)
        await step.spawn(command, {"PYTHONPATH": ""})
        assert await step.wait() == 0, step.log()
    assert not list(environment.glob("lib/*/site-packages/rattler"))

    for role in ("manager", "agent"):
        replica = new_replica()
        replica.program, replica.variables = [python.with_name("kfleet")], {"PYTHONPATH": ""}
        await replica.start(role)
        await eventually(replica.leads)
        assert await replica.stop() == 0
