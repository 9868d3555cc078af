"""From two clusters with nothing on them to a job's output. It must be the first to use them."""

import pytest
import yaml

from dispatcher.api import kinds
from dispatcher.multicluster.clusters.credentials.tokens import kubeconfig_in
from kfleet.sandbox.manifests import build_node
from tests.e2e.admin.conftest import TEAM, WORKER, install_agent
from tests.e2e.support import GPU, eventually, run_kfleet
from tests.e2e.users.conftest import Command, user_api_is_served

ADD = ("cluster", "add", WORKER, "--context", WORKER)


@pytest.mark.full
async def test_three_commands_lead_from_bare_clusters_to_a_jobs_output(
    kfleet, manager, worker, tmp_path, capsys
):
    assert "run kfleet init first" in await kfleet.refusal(*ADD, expect=3)
    assert "NoDispatch" in (await kfleet("doctor", expect=1)).stdout
    assert "MissingCRDs" in (await kfleet("doctor", "--context", WORKER, expect=1)).stdout
    assert "role=manager" in await kfleet.refusal("init", "--context", WORKER, expect=3)
    await kfleet("init", "--dry-run", "-n", "absent")
    assert await manager.client.list(kinds.CLUSTER_QUEUE) == []

    await kfleet("init")
    assert "NoWorkers" in (await kfleet("doctor", expect=1)).stdout
    advice = await kfleet.refusal(*ADD, expect=1)
    assert "neither the kfleet agent nor Kueue" in advice
    assert f"deploy/chart --kube-context {WORKER}" in advice
    await install_agent(worker)
    await worker.client.create(kinds.NODE, build_node("with-gpus", {}, {"cpu": 8, GPU: 2}))
    await kfleet(*ADD, "--dry-run")
    assert await worker.client.list(kinds.CLUSTER_QUEUE) == []
    assert await manager.client.list(kinds.MULTIKUEUE_CLUSTER) == []

    added = await kfleet(*ADD, "--label", "region=eu", "--prices", "cpu=0.04", "-o", "yaml")
    secret = await manager.client.get(kinds.SECRET, "kueue-system", f"kfleet-worker-{WORKER}")
    token = yaml.safe_load(kubeconfig_in(secret))["users"][0]["user"]["token"]
    for credential in (token, secret["data"]["kubeconfig"][:60]):
        assert credential not in (added.stdout + added.stderr).replace("\n", "")
    assert "is Active" in added.stderr

    await user_api_is_served(manager)
    hello = ("submit", "--image", "busybox", "--follow", "--", "echo", "hello")
    first = await run_kfleet(*hello, env={"KUBECONFIG": str(kfleet.kubeconfig)})
    assert (first.returncode, first.stdout) == (0, "hello\n"), first.stderr

    account = "system:serviceaccount:default:member"
    await kfleet("team", "add", TEAM, "--share", "50", "--user", account)
    assert await worker.client.get(kinds.NAMESPACE, "", TEAM) is None
    await manager.kubectl("create", "serviceaccount", "member", "-n", "default")
    manager.write_kubeconfig(tmp_path / "member", await manager.token_of("member", "default"))
    member = Command(capsys, tmp_path / "member", TEAM)
    assert (await member(hello[0], "--gpu", "1", *hello[1:])).stdout == "hello\n"
    assert [run.cluster for run in manager.history.runs(TEAM)] == [WORKER]
    assert TEAM in (await member("quota")).stdout
    assert "cannot patch" in await member.refusal("stop", "cq", TEAM, expect=4)

    async def quota():
        queue = await manager.client.get(kinds.CLUSTER_QUEUE, "", TEAM)
        [flavor] = queue["spec"]["resourceGroups"][0]["flavors"]
        return {each["name"]: each["nominalQuota"] for each in flavor["resources"]}

    half_of_the_nodes = {"cpu": "504", "memory": "2Ti", GPU: "1"}
    await eventually(quota, half_of_the_nodes.__eq__, timeout=10)
    await kfleet.until("doctor", shows="0 faults, 0 warnings.")
