"""`kfleet cluster`, and the token that it leaves with the manager."""

import pytest
import yaml

from dispatcher.api import keys, kinds
from dispatcher.kube.connect import connect_document
from dispatcher.kube.errors import ApiError
from dispatcher.kube.tokens import request_token
from dispatcher.multicluster.clusters.credentials.tokens import kubeconfig_in
from kfleet.sandbox.servers.children import ReservedPort
from tests.e2e.admin.conftest import TEAM, WORKER
from tests.e2e.support import build, eventually

ADD = ("cluster", "add", WORKER, "--context", WORKER)
SECRET = (kinds.SECRET, keys.SYSTEM_NAMESPACE, f"kfleet-worker-{WORKER}")


async def stored_kubeconfig(manager):
    return yaml.safe_load(kubeconfig_in(await manager.client.get(*SECRET)))


async def test_repeating_changes_only_the_token_and_mistakes_change_nothing(kfleet, team):
    told = "".join([(await kfleet(*words)).stdout for words in (["init"], ADD)])
    changed = [line for line in told.splitlines() if "/" in line.split()[0]]
    assert [line for line in changed if "unchanged" not in line] in (
        [f"secret/{SECRET[2]} configured"],
        [],
    )
    for words, code, complaint in [
        (f"cluster add west --context {WORKER}", 1, f"already the worker {WORKER}"),
        ("cluster add west --context manager", 2, "cannot be its own worker"),
        ("cluster add west --context eats", 3, f'Did you mean "{WORKER}"?'),
        (f"{' '.join(ADD)} --address http://127.0.0.1:1", 2, "must be https"),
        ("cluster cordon eats", 3, f'Did you mean "{WORKER}"?'),
        ("team add audio --share 80", 2, "only 70% of the fleet is free (vision 30%)"),
        ("team add default --share 1", 1, "leads to shared"),
    ]:
        assert complaint in await kfleet.refusal(*words.split(), expect=code)


async def test_the_token_is_renewed_under_a_running_job(kfleet, manager, worker, team):
    await team.submit("long", "main", seconds="forever")
    await team.running("long", timeout=15)
    before = await stored_kubeconfig(manager)
    log = manager.process.log_file

    await manager.client.patch(
        *SECRET, {"metadata": {"annotations": {keys.RENEW_TOKEN_EVERY: "1s"}}}
    )
    await eventually(lambda: stored_kubeconfig(manager), before.__ne__, timeout=10)
    await manager.client.patch(
        *SECRET, {"metadata": {"annotations": {keys.RENEW_TOKEN_EVERY: "24h"}}}
    )

    after = await stored_kubeconfig(manager)
    assert after | {"users": before["users"]} == before
    assert after["users"][0]["user"]["token"] not in log.read_text()
    described = (await kfleet("cluster", "describe", WORKER)).stdout
    assert "renewed at least every 24h" in described
    assert f"{TEAM}/job-long" in described
    assert "eyJ" not in described
    team.finish("long")
    await team.complete("long", timeout=15)
    assert team.ran_once("long")

    other = build(kinds.SERVICE_ACCOUNT, "other", keys.SYSTEM_NAMESPACE)
    await worker.client.apply(kinds.SERVICE_ACCOUNT, other)
    async with await connect_document(after) as renewed:
        assert await renewed.list(kinds.CLUSTER_QUEUE)
        with pytest.raises(ApiError, match="cannot create"):
            await request_token(renewed, keys.SYSTEM_NAMESPACE, "other", 600)


async def test_an_address_that_does_not_answer_is_told_and_can_be_corrected(kfleet, worker, team):
    closed = ReservedPort()
    failed = await kfleet(*ADD, "--address", closed.address, "--timeout", "1500ms", expect=124)
    closed.release()
    assert "registered, but not Active" in failed.stderr

    through_the_link = f"https://127.0.0.1:{worker.link.port}"
    await kfleet(*ADD, "--address", through_the_link)
    assert f"Active at {through_the_link}" in (await kfleet(*ADD)).stdout


async def test_a_worker_is_removed_only_once_it_is_drained(kfleet, manager, team):
    await team.submit("moved", "main", seconds="forever")
    await team.running("moved", timeout=15)
    assert "1 job runs on east" in await kfleet.refusal("cluster", "remove", WORKER, expect=1)

    await kfleet("cluster", "cordon", WORKER, "--reason", "new kernel")
    assert "Cordoned" in await kfleet.output("cluster", "list")
    assert "it is cordoned: new kernel" in await kfleet.output("doctor")
    await kfleet("cluster", "uncordon", WORKER)
    assert "Open" in await kfleet.output("cluster", "list")
    assert [run.cluster for run in team.runs("moved")] == [WORKER]

    await kfleet("cluster", "drain", WORKER, "--wait", "--timeout", "15s")
    assert not manager.history.running(TEAM, "moved")
    await kfleet("cluster", "remove", WORKER)
    assert await manager.client.get(*SECRET) is None
    assert "No workers found" in (await kfleet("cluster", "list")).stderr

    await kfleet(*ADD)
    await team.running("moved", timeout=20)
