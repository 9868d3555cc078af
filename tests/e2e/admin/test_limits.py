"""Budgets, limits for each user, and the verbs that list, describe and remove teams."""

import asyncio
import re

import orjson
import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.objects import annotations_of, labels_of, name_of, status_of
from dispatcher.api.workloads import is_released
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.jobs import Jobs
from tests.e2e.admin.conftest import TEAM, WORKER
from tests.e2e.admin.test_team_bounds import ADD, members  # noqa: F401
from tests.e2e.support import build, build_job, eventually, together

GPU = "nvidia.com/gpu"


def limited(seconds):
    return {"labels": {keys.MAX_EXECUTION_SECONDS: str(seconds)}}


@pytest.fixture(autouse=True)
async def no_limits_afterwards(team, manager):
    yield
    await manager.delete_all(kinds.BUDGET, "")
    limits = dict.fromkeys((keys.USER_MAX_RUNNING, keys.USER_MAX_WAITING))
    await manager.client.patch(kinds.NAMESPACE, "", TEAM, {"metadata": {"annotations": limits}})


@pytest.fixture
async def gpus(team, kfleet, clusters):
    before = [(each.client, await each.client.list(kinds.CLUSTER_QUEUE)) for each in clusters]
    await kfleet("cluster", "add", WORKER, "--context", WORKER, "--quota", f"{GPU}=30")
    yield
    for client, queues in reversed(before):
        for queue in queues:
            groups = {"resourceGroups": queue["spec"].get("resourceGroups")}
            await client.patch(kinds.CLUSTER_QUEUE, "", name_of(queue), {"spec": groups})


async def budget_status(manager, name, holds=bool):
    async def read():
        return status_of(await manager.client.get(kinds.BUDGET, "", name))

    return await eventually(read, holds, what=f"the status of budget {name}")


async def test_a_team_with_one_gpu_minute_is_stopped_told_why_and_resumes_when_it_is_raised(
    team, gpus, kfleet, manager
):
    await kfleet(*ADD, "--budget", f"{GPU}=1m")
    await budget_status(manager, "team-vision")
    await team.submit("first", "main", requests={GPU: 20}, seconds="forever", **limited(3))
    await team.running("first")
    await team.submit("second", "main", requests={GPU: 1}, **limited(30))
    why = await kfleet.until("why", "second", "-n", TEAM, shows="has too little left until")
    assert "budget team-vision" in why and "raise budget team-vision" in why
    await budget_status(manager, "team-vision", lambda status: is_true({"status": status}, "Spent"))
    labels = {"budget": "team-vision", "resource": GPU}
    assert await manager.process.metric("kfleet_budget_used", **labels) >= 1 / 60
    assert "BudgetNearlySpent" in await eventually(
        lambda: manager.kubectl("get", "events", "-A"), lambda text: "BudgetSpent" in text
    )
    assert "% used" in await kfleet.output("team", "list")
    assert not team.runs("second")
    await kfleet(*ADD, "--budget", f"{GPU}=10m")
    await team.complete("second")


@pytest.mark.full
async def test_a_budget_holds_without_the_archive_through_a_crash_after_its_jobs_are_deleted(
    team, kfleet, manager
):
    await manager.archive.kill()
    await kfleet(*ADD, "--budget", "cpu=30s")
    await budget_status(manager, "team-vision")
    await team.submit("first", "main", requests=3, seconds=2, **limited(10))
    await team.complete("first")
    await team.delete("first")
    for workload in await eventually(team.workloads, lambda left: all(map(is_released, left))):
        unrecorded = {"metadata": {"finalizers": None}}
        await manager.client.patch(kinds.WORKLOAD, TEAM, name_of(workload), unrecorded)
    await eventually(team.workloads, lambda left: not left)
    await budget_status(manager, "team-vision", lambda s: s["used"] and not s["committed"])
    await manager.process.kill()
    await manager.process.start()
    await team.submit("second", "main", requests=3, **limited(10))
    await kfleet.until("why", "second", "-n", TEAM, shows="has too little left until")
    await kfleet(*ADD, "--budget", "none")
    await manager.archive.start()
    await team.complete("second")


@pytest.mark.full
async def test_a_workers_budget_limits_jobs_time_and_a_longer_run(team, kfleet, manager):
    add = ("cluster", "add", WORKER, "--context", WORKER)
    assert "Give --prices" in await kfleet.refusal(*add, "--budget", "cost=30", expect=2)
    await kfleet("cluster", "cordon", WORKER)
    await team.submit("early", "main", requests=1000)
    await kfleet(*add, "--budget", "cost=30", "--budget-period", "quarter", "--prices", "cpu=1")
    await team.wait("early", lambda job: labels_of(job).get(keys.MAX_EXECUTION_SECONDS) == "86400")
    await team.delete("early")
    await kfleet("cluster", "uncordon", WORKER)
    submitted = await kfleet("submit", "-n", TEAM, "--name=a", "--image=x", "--cpu=2", "--", "true")
    assert "time limit of 24h, because budget worker-east" in submitted.stderr
    await kfleet.until("why", "a", "-n", TEAM, shows="48 in cost")
    await team.submit("b", "main", seconds="forever", activeDeadlineSeconds=3600)
    await team.running("b")
    await manager.client.patch(kinds.JOB, TEAM, "b", {"spec": {"activeDeadlineSeconds": 7200}})
    await budget_status(manager, "worker-east", lambda s: s["committed"].get("cost", 0) > 1.9)
    with pytest.raises(ApiError, match="budget worker-east has only"):
        await manager.client.patch(kinds.JOB, TEAM, "b", {"spec": {"activeDeadlineSeconds": 10**6}})
    assert "of 30 in cost" in await kfleet.output("cluster", "describe", WORKER)
    prices = {"metadata": {"annotations": {keys.PRICES: None}}}
    await manager.client.patch(kinds.MULTIKUEUE_CLUSTER, "", WORKER, prices)


@pytest.mark.full
@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({"cost": 1}, "must name a team"),
        ({"team": "a"}, "must limit some resources"),
        ({"team": "a", "resources": {"gpu": "1h"}}, "such as nvidia.com/gpu"),
        ({"team": "a", "resources": {"cpu": "100"}}, "spec.resources.cpu"),
        ({"team": "a", "cost": -1}, "spec.cost"),
        ({"team": "a", "cost": 1, "defaultTimeLimit": "0s"}, "spec.defaultTimeLimit"),
    ],
)
async def test_the_api_server_refuses_a_budget_that_makes_no_sense(manager, spec, complaint):
    with pytest.raises(ApiError, match=complaint):
        await manager.client.create(kinds.BUDGET, build(kinds.BUDGET, "bad", spec=spec))


async def test_each_user_has_a_limit_on_what_runs_and_on_what_waits(team, kfleet, members):  # noqa: F811
    ada, bo = members
    await kfleet(*ADD, "--user-max-running", "cpu=1", "--user-max-waiting", "2")
    await ada.create(build_job(TEAM, "a1", seconds="forever"))
    await team.running("a1")
    await team.wait("a1", lambda job: not job["spec"]["suspend"])

    async def submit(name):
        try:
            return (await ada.create(build_job(TEAM, name)))["metadata"]["name"]
        except ApiError as error:
            assert "allows each user 2" in error.message
            return None

    waiting = list(filter(None, await asyncio.gather(*(submit(f"a{n}") for n in range(2, 8)))))
    assert len(waiting) == 2
    await ada.kfleet.until("why", waiting[0], shows="lets each user run 1 cpu at a time")
    await bo.create(build_job(TEAM, "b1"))
    await team.complete("b1")
    described = await kfleet.output("team", "describe", TEAM)
    assert re.search(rf"{ada.name}: 1 running \(.*cpu=1\b.*\), 2 waiting", described), described
    assert f"User {bo.name}" in described and "Each user may run: cpu=1" in described
    assert "Members: you may not read this" in await ada.kfleet.output("team", "describe", TEAM)
    team.finish("a1")
    await together(*map(team.complete, waiting))


@pytest.mark.full
async def test_a_team_is_removed_only_without_unfinished_jobs_and_frees_its_share(kfleet, manager):
    async def shared():
        queue = await manager.client.get(kinds.CLUSTER_QUEUE, "", "shared")
        return float(annotations_of(queue)[keys.QUOTA_SHARE])

    before, jobs = await shared(), Jobs(manager, "short")
    await kfleet("team", "add", "short", "--share=10", "--user=u", "--budget=cpu=100h")
    listed = orjson.loads(await kfleet.output("team", "list", "-o", "json"))["items"]
    [short] = [each for each in listed if each["name"] == "short"]
    assert (short["sharePercent"], short["budgets"][0]["limits"][0]["limit"]) == (10, 100)
    await jobs.submit("last", "main", seconds="forever")
    assert "unfinished jobs: last" in await kfleet.refusal("team", "remove", "short", expect=1)
    await jobs.running("last")
    jobs.finish("last")
    await jobs.complete("last")
    await kfleet("team", "remove", "short", "--dry-run")
    assert "--yes" in await kfleet.refusal(
        "team", "remove", "short", "--delete-namespace", expect=2
    )
    assert await shared() == before - 10
    await kfleet("team", "remove", "short")
    await eventually(lambda: kfleet.output("team", "list"), lambda text: "short" not in text)
    assert await shared() == before
    assert await manager.client.list(kinds.BUDGET) == []
    assert await manager.client.list(kinds.ROLE_BINDING, "short") == []
    assert await jobs.get("last")
    assert "short" in (await kfleet("team", "remove", "short", expect=None)).stderr
