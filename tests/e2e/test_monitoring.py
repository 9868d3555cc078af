"""A real Prometheus scrapes the manager over HTTPS, with a token that the API server checks."""

import ssl
from base64 import b64decode

import aiohttp
import pytest

from dispatcher.api import keys, kinds
from dispatcher.server.rbac.shipped_roles import METRICS_READER, METRICS_READER_RULES
from dispatcher.webhooks.endpoint import WEBHOOK_NAME
from kfleet.sandbox.servers.children import ReservedPort
from tests.e2e.support import build, eventually
from tests.prometheus import Prometheus, dashboard_queries

KUEUE_USERS_QUERIES = [
    'kueue_pending_workloads{cluster_queue="cq-team-a", status="active"}'
    ' or kueue_admitted_active_workloads{cluster_queue="cq-team-a"}',
    "sum(rate(kueue_admitted_workloads_total[5m])) by (cluster_queue)",
    'sum(kueue_cluster_queue_resource_usage{resource="cpu"}) by (cluster_queue)'
    ' / sum(kueue_cluster_queue_nominal_quota{resource="cpu"}) by (cluster_queue)',
    'histogram_quantile(0.9, kueue_admission_wait_time_seconds_bucket{cluster_queue="cq-team-a"})',
]


@pytest.fixture
def port():
    reserved = ReservedPort()
    yield reserved
    reserved.release()


@pytest.fixture
async def authority(fleet, tmp_path):
    secret = await fleet.manager.client.get(kinds.SECRET, keys.SYSTEM_NAMESPACE, WEBHOOK_NAME)
    (file := tmp_path / "ca.crt").write_bytes(b64decode(secret["data"]["ca.crt"]))
    return file


@pytest.fixture
async def reader_token(fleet, queues):
    token = await fleet.manager.create_token("prometheus", [])
    role = build(kinds.CLUSTER_ROLE, METRICS_READER, rules=METRICS_READER_RULES)
    binding = build(
        kinds.CLUSTER_ROLE_BINDING,
        "prometheus",
        roleRef={
            "apiGroup": kinds.CLUSTER_ROLE.group,
            "kind": role["kind"],
            "name": METRICS_READER,
        },
        subjects=[
            {"kind": "ServiceAccount", "name": "prometheus", "namespace": keys.SYSTEM_NAMESPACE}
        ],
    )
    await queues.apply(fleet.manager, kinds.CLUSTER_ROLE, role)
    await queues.apply(fleet.manager, kinds.CLUSTER_ROLE_BINDING, binding)
    return token


@pytest.fixture
async def prometheus(fleet, port, authority, reader_token, tmp_path):
    server = Prometheus(tmp_path)
    scrape = {
        "job_name": "kfleet",
        "scheme": "https",
        "tls_config": {"ca_file": str(authority)},
        "authorization": {"credentials": reader_token},
        "static_configs": [{"targets": [port.address]}],
    }
    try:
        await server.start(scrape)
        metrics = {"bindAddress": port.address, "enableClusterQueueResources": True}
        # No figure may depend on the sweep.
        await fleet.manager.process.restart(
            {"metrics": metrics, "multiKueue": {"gcInterval": "0s"}}
        )
        yield server
    finally:
        await server.close()


async def only_a_reader_is_served(manager, port, authority, reader_token):
    tls = ssl.create_default_context(cafile=authority)

    async def get(url, token=""):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with aiohttp.ClientSession() as http, http.get(url, headers=headers, ssl=tls) as got:
            return got.status, await got.text()

    url = f"https://{port.address}/metrics"
    other_token = await manager.create_token("no-reader", [])
    assert (await get(url))[0] == 401
    assert (await get(url, "not-a-token"))[0] == 401
    status, text = await get(url, other_token)
    assert status == 403 and "no-reader" in text and METRICS_READER in text
    status, text = await get(url, reader_token)
    assert status == 200 and "kfleet_leader" in text
    assert (await get(f"{manager.process.url}/metrics"))[0] == 404
    assert not any(token in manager.process.log() for token in (reader_token, other_token))


@pytest.mark.full
async def test_prometheus_scrapes_with_a_token_and_every_shipped_query_returns_data(
    fleet, queues, jobs, namespace, prometheus, port, authority, reader_token
):
    async def returns_data(*queries):
        async def empty():
            return [query for query in queries if not await prometheus.query(query)]

        await eventually(empty, lambda left: not left, what="data for every query")

    await only_a_reader_is_served(fleet.manager, port, authority, reader_token)
    queues.full_name = lambda name="": "cq-team-a"
    urgent = build(kinds.WORKLOAD_PRIORITY_CLASS, namespace, value=100)
    await queues.apply(fleet.manager, kinds.WORKLOAD_PRIORITY_CLASS, urgent)
    preemption = {"withinClusterQueue": "LowerPriority"}
    await queues.dispatching({"on-prem": 4}, manager=1, preemption=preemption)
    await jobs.submit("low", seconds="forever")
    await jobs.running("low")
    # A rate needs a sample from before the next admission.
    await returns_data('kfleet_placements{phase="Placed"} == 1', "kueue_admitted_workloads_total")
    await jobs.submit("high", labels={keys.PRIORITY_CLASS: namespace})
    await jobs.complete("high")
    await jobs.running("low")
    await returns_data(*KUEUE_USERS_QUERIES, *dashboard_queries())
    await returns_data(
        "sum(kueue_admitted_workloads_total) == 3",
        'kfleet_race_wins_total{cluster="on-prem"} == 3',
        f"{KUEUE_USERS_QUERIES[2]} == 1",
    )

    fleet.link("gpu").cut()
    await returns_data('ALERTS{alertname="KfleetWorkerLost", cluster="gpu"}')
    pending = {labels["alertname"] for labels, _ in await prometheus.query("ALERTS")}
    assert not pending & {"KfleetNoLeader", "KfleetQueueStarved", "KfleetJobStuck"}
