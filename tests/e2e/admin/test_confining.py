"""`cluster add` confines the manager on a worker, and keeps teams out of others' namespaces."""

from pathlib import Path

import pytest
import yaml

from dispatcher.api import keys, kinds
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.objects import key_of, labels_of
from dispatcher.kube.connect import connect_document
from dispatcher.kube.tokens import request_token
from dispatcher.server.rbac.remote_account import AGENT_POLICY_OBJECTS, POLICY_OBJECTS
from kfleet.sandbox.jobs import Jobs
from tests.e2e.admin.conftest import TEAM, WORKER
from tests.e2e.admin.test_doctor import ADD, finds
from tests.e2e.admin.test_workers import SECRET, stored_kubeconfig
from tests.e2e.dispatch.steps import says
from tests.e2e.dispatch.test_travel import all_taken_back, mounted_on
from tests.e2e.support import build, build_job, eventually
from tests.e2e.test_confinement import answer

OLD_ROLE = yaml.safe_load((Path(__file__).parent / "role-0.1.0.yaml").read_text())


async def go_back_to_the_old_role(manager, worker):
    await worker.client.patch(kinds.CLUSTER_ROLE, *key_of(OLD_ROLE), {"rules": OLD_ROLE["rules"]})
    for kind, name in (*POLICY_OBJECTS, (kinds.CLUSTER_ROLE, keys.REMOTE_JOBS_ROLE)):
        await worker.client.delete(kind, "", name)
    for binding in await bindings(worker):
        await worker.client.delete(kinds.ROLE_BINDING, *key_of(binding))
    kubeconfig = await stored_kubeconfig(manager)
    token = await request_token(worker.client, keys.SYSTEM_NAMESPACE, keys.REMOTE_ACCOUNT, 864000)
    kubeconfig["users"][0]["user"]["token"] = token
    await manager.client.patch(*SECRET, {"stringData": {"kubeconfig": yaml.safe_dump(kubeconfig)}})


async def bindings(worker):
    named = f"metadata.name={keys.REMOTE_JOBS_ROLE}"
    return await worker.client.list(kinds.ROLE_BINDING, fields=named)


async def submit_with_settings(jobs, name):
    settings = build(kinds.CONFIG_MAP, "settings", jobs.namespace, data={"lr": "0.1"})
    await jobs.cluster.client.apply(kinds.CONFIG_MAP, settings)
    job = build_job(jobs.namespace, name, "main", seconds="forever")
    job["spec"]["template"]["spec"]["volumes"] = [{"name": "v", "configMap": {"name": "settings"}}]
    await jobs.cluster.client.create(kinds.JOB, job)


async def test_the_old_role_works_and_is_confined_under_running_jobs(kfleet, manager, worker, team):
    await go_back_to_the_old_role(manager, worker)
    for name in ("ends", "deleted"):
        await submit_with_settings(team, name)
        await team.running(name, timeout=15)
    assert not await bindings(worker)
    said = await finds(kfleet, worker=["AccountNotConfined", "MissingPermissions"])
    assert f"get secrets; create jobs in kube-system', 'fix': 'kfleet cluster add {WORKER}" in said
    await kfleet("doctor")

    await kfleet(*ADD)

    await finds(kfleet)
    async with await connect_document(await stored_kubeconfig(manager)) as remote:
        assert "may not" in await answer(remote.list(kinds.SECRET, "kube-system"))
    assert (await mounted_on(worker, TEAM, "ends"))["data"] == {"lr": "0.1"}
    assert all(manager.history.running(TEAM, name) for name in ("ends", "deleted"))
    team.finish("ends")
    await team.complete("ends", timeout=15)
    assert team.ran_once("ends")

    await worker.client.delete(kinds.ROLE_BINDING, TEAM, keys.REMOTE_JOBS_ROLE)
    await team.delete("deleted")
    await eventually(lambda: not manager.history.running(TEAM, "deleted"), timeout=15)
    await all_taken_back(worker, TEAM)


@pytest.fixture
async def payroll(kfleet, manager, worker, team):
    """A team with the name of a namespace that the worker has of its own."""
    await worker.create_namespace("payroll", {ENFORCE: "baseline"})
    await worker.client.create(kinds.SECRET, build(kinds.SECRET, "salaries", "payroll"))
    await kfleet("team", "add", "payroll", "--share", "10", "--user", "member")
    yield Jobs(manager, "payroll")
    await manager.delete_all(kinds.JOB, "payroll")
    await kfleet("team", "add", "payroll", "--share", "0")
    await manager.client.delete(kinds.LOCAL_QUEUE, "payroll", "main")
    await manager.kubectl("delete", "clusterqueue", "payroll", "--timeout=15s")


@pytest.mark.full
async def test_a_team_stays_out_of_its_namesake_until_the_worker_s_administrator_agrees(
    kfleet, manager, worker, payroll
):
    job = build_job("payroll", "a", "main")
    volume = {"name": "v", "secret": {"secretName": "salaries"}}
    job["spec"]["template"]["spec"]["volumes"] = [volume]
    await manager.kubectl("create", "--as=member", "-f-", stdin=yaml.safe_dump(job))

    advice = f"kubectl label --overwrite namespace payroll {keys.ALLOW_JOBS}=true"
    await says(payroll, "a", "a namespace payroll that kfleet did not create", advice)
    assert advice in await finds(kfleet, worker=["NamespaceNotAllowed"])
    assert advice in (await kfleet(*ADD)).stderr
    for kind in (kinds.LOCAL_QUEUE, kinds.ROLE_BINDING, kinds.WORKLOAD, kinds.JOB):
        assert not await worker.client.list(kind, "payroll")

    await worker.kubectl(*advice.split()[1:])
    await kfleet(*ADD)
    await payroll.complete("a", timeout=35)
    await finds(kfleet)

    # As release 0.1.0 left a namespace that it had entered unasked.
    await worker.kubectl("label", "namespace", "payroll", f"{keys.ALLOW_JOBS}-")
    await finds(kfleet, worker=["NamespaceEntered"])
    await worker.kubectl(*advice.split()[1:])


@pytest.mark.full
async def test_default_is_opened_only_while_it_holds_nothing_of_anyone_s(kfleet, worker, team):
    async def labels():
        return labels_of(await worker.client.get(kinds.NAMESPACE, "", "default"))

    assert (await labels()).items() >= {keys.ALLOW_JOBS: "true", ENFORCE: "baseline"}.items()
    await worker.kubectl("label", "namespace", "default", f"{keys.ALLOW_JOBS}-")
    await worker.client.delete(kinds.LOCAL_QUEUE, "default", "main")
    for theirs in (
        ("secret", "generic", "theirs"),
        ("clusterrolebinding", "theirs", "--clusterrole=view", "--serviceaccount=default:default"),
    ):
        await worker.kubectl("create", *theirs)
        assert "Jobs in namespace default will not run" in (await kfleet(*ADD)).stderr
        assert keys.ALLOW_JOBS not in await labels()
        await worker.kubectl("delete", theirs[0], "theirs")

    await kfleet(*ADD)
    assert (await labels())[keys.ALLOW_JOBS] == "true"


@pytest.mark.full
async def test_doctor_finds_each_policy_that_is_missing(kfleet, manager, worker, team):
    kind = kinds.ADMISSION_POLICY_BINDING
    removed = []
    for cluster, name in (
        (manager, "kfleet-manager"),
        (worker, AGENT_POLICY_OBJECTS[1][1]),
        (worker, keys.REMOTE_ACCOUNT),
    ):
        removed.append((cluster, name, (await cluster.client.get(kind, "", name))["spec"]))
        await cluster.client.delete(kind, "", name)

    open_ = ["ProcessNotConfined"]
    said = await finds(kfleet, manager=open_, worker=[*open_, "AccountNotConfined"])
    assert "may bind its role anywhere" in said

    await kfleet(*ADD)
    await finds(kfleet, manager=open_, worker=open_)
    for cluster, name, spec in removed[:2]:
        await cluster.client.create(kind, build(kind, name, spec=spec))
    await finds(kfleet)
