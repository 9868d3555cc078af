"""That `doctor` sees real faults, and that its fixes work. The unit tests judge every fault."""

import orjson

from dispatcher.api import keys, kinds
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.multicluster.clusters.credentials.tokens import secret_data
from tests.e2e.admin.conftest import TEAM, WORKER
from tests.e2e.support import build, eventually, together

ADD = ("cluster", "add", WORKER, "--context", WORKER)


async def finds(kfleet, *flags, manager=(), worker=()):
    """Waits until it finds just these, and returns what it says of them."""

    async def examine():
        return orjson.loads(await kfleet.output("doctor", "-o", "json", *flags))["clusters"]

    def codes(clusters):
        return [{fault["code"] for fault in each["faults"]} for each in clusters]

    wanted = [set(manager), set(worker)]
    return str(await eventually(examine, lambda found: codes(found) == wanted, timeout=12))


async def test_it_finds_what_a_worker_lacks_and_adding_it_again_mends_that(
    kfleet, manager, worker, team
):
    role = await worker.client.get(kinds.CLUSTER_ROLE, "", keys.REMOTE_JOBS_ROLE)
    rules = [rule for rule in role["rules"] if "workloads/status" not in rule["resources"]]
    await worker.client.patch(kinds.CLUSTER_ROLE, "", keys.REMOTE_JOBS_ROLE, {"rules": rules})
    on_demand_off = {"metadata": {"annotations": {keys.SET_UP_QUEUE: None}}}
    await manager.client.patch(kinds.MULTIKUEUE_CLUSTER, "", WORKER, on_demand_off)
    await worker.client.delete(kinds.LOCAL_QUEUE, "default", "main")
    await worker.create_namespace(TEAM, {keys.ALLOW_JOBS: "true", ENFORCE: "baseline"})
    await worker.client.delete(kinds.LOCAL_QUEUE, TEAM, "main")
    await manager.create_namespace("only-here")
    await kfleet("create", "lq", "main", "-n", "only-here", "-c", TEAM)
    await kfleet("create", "lq", "odd", "-c", "shared")
    await kfleet("create", "cq", "odd", "--nominal-quota", "absent:cpu=1", "--context", WORKER)
    await kfleet("create", "lq", "odd", "-c", "odd", "--context", WORKER)

    faults = {
        "manager": ["NamespaceNotSelected"],
        "worker": ["MissingPermissions", "MissingNamespace", "MissingLocalQueue", "MissingFlavor"],
    }
    said = await finds(kfleet, **faults)
    assert "may not patch workloads/status" in said
    assert "kfleet create resourceflavor absent" in said
    assert await finds(kfleet, "--worker-context", f"{WORKER}={WORKER}", **faults) == said

    await kfleet(*ADD)
    await kfleet("create", "resourceflavor", "absent", "--context", WORKER)
    await kfleet("delete", "lq", "main", "-n", "only-here")
    await finds(kfleet)
    mistaken = ("--worker-context", f"{WORKER}=manager")
    assert "another cluster" in await finds(kfleet, *mistaken, worker=["NotChecked"])
    await kfleet("delete", "lq", "odd")


async def test_it_finds_a_token_that_the_worker_refuses(kfleet, manager, worker, team):
    patch = {"data": secret_data(worker.build_kubeconfig(token="unknown"))}
    await manager.client.patch(
        kinds.SECRET, keys.SYSTEM_NAMESPACE, f"kfleet-worker-{WORKER}", patch
    )

    assert "a new token" in await finds(kfleet, worker=["WorkerInactive"])
    await kfleet(*ADD)
    await finds(kfleet)


async def test_it_finds_processes_that_are_down(kfleet, manager, worker, team):
    await together(manager.process.kill(), worker.process.kill())
    long_ago = {"renewTime": "2020-01-01T00:00:00.000000Z", "leaseDurationSeconds": 15}
    leader = build(kinds.LEASE, "kfleet-manager", keys.SYSTEM_NAMESPACE, spec=long_ago)
    try:
        await manager.client.apply(kinds.LEASE, leader)
        heartbeat = (kinds.LEASE, keys.SYSTEM_NAMESPACE, "kfleet-heartbeat")
        await worker.client.patch(*heartbeat, {"spec": long_ago})

        said = (await kfleet("doctor", expect=1)).stdout
        on_manager, on_worker = said.split(f"worker {WORKER}")
        assert "FAULT WebhooksFailing" in on_manager
        assert "FAULT NoLeader" in on_manager
        assert "FAULT WebhooksFailing" in on_worker
        assert "FAULT AgentDown" in on_worker
    finally:
        await manager.client.delete(kinds.LEASE, keys.SYSTEM_NAMESPACE, "kfleet-manager")
        await together(manager.process.start(), worker.process.start())
