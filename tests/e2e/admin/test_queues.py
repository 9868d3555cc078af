"""Creating, listing, describing, stopping and deleting queues, flavors and Workloads."""

import asyncio

import orjson

from dispatcher.api import kinds
from dispatcher.tasks import cancel
from kfleet.cli.admin.listing import show
from kfleet.client.admin.objects.listing import Query
from kfleet.client.session import Session
from tests.e2e.admin.conftest import TEAM
from tests.e2e.support import build, eventually


async def test_queues_are_created_shown_and_deleted(kfleet, manager):
    async def run(words, expect=0):
        return await kfleet(*words.split(), expect=expect)

    await run("create rf spot --node-labels pool=spot --node-taints spot=true:NoSchedule")
    create = (
        "create clusterqueue lab --cohort labs --nominal-quota spot:cpu=4;memory=8Gi "
        "--borrowing-limit spot:cpu=2 --queuing-strategy StrictFIFO --namespace-selector a=b"
    )
    await run(f"{create} --dry-run")
    assert await manager.client.get(kinds.CLUSTER_QUEUE, "", "lab") is None
    await run(create)
    assert "exists already" in (await run(create, 1)).stderr
    assert 'Did you mean "lab"?' in (await run("create lq work -c labb", 3)).stderr
    await run("create localqueue work -c lab")

    await kfleet.until("list", "lq", "-c", "lab", "--status", "active", shows="work")
    assert "spot=true:NoSchedule" in (await run("list flavors -o wide")).stdout
    assert "clusterqueue.kueue.x-k8s.io/lab" in (await run("list cq -o name")).stdout.split()
    described = (await run("describe clusterqueue/lab")).stdout
    assert "borrowingLimit: 2" in described
    assert "Active=True" in described

    for words in ("localqueue work", "cq lab", "rf spot"):
        assert (await run(f"delete {words}")).stdout.endswith(" deleted\n")
    await eventually(
        lambda: manager.client.get(kinds.RESOURCE_FLAVOR, "", "spot"),
        lambda left: left is None,
        timeout=10,
    )


async def test_watching_prints_each_new_row(manager, capsys):
    printed = []

    def names():
        printed.extend(line.split()[0] for line in capsys.readouterr().out.splitlines())
        return printed

    session = Session(manager.client, "default")
    watch = asyncio.create_task(show(session, Query(kinds.RESOURCE_FLAVOR), None, watch=True))
    try:
        for name in ("early", "late"):
            await manager.client.create(kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, name))
            await eventually(names, lambda seen, name=name: name in seen, timeout=10)
    finally:
        await cancel(watch)
    assert len(printed) == len(set(printed))


async def test_stopping_holds_or_drains_and_quota_shows_who_lends(kfleet, manager, team):
    await team.submit("big", "main", requests=5, seconds="forever")
    await team.running("big", timeout=15)

    async def cpu():
        [tree] = orjson.loads(await kfleet.output("quota", "fleet", "-o", "json"))["trees"]
        figures = ("nominal", "used", "borrowed", "lent")
        return {m["name"]: [m["resources"][0][name] for name in figures] for m in tree["members"]}

    expected = {"shared": ["7", "0", "0", "2"], TEAM: ["3", "5", "2", "0"]}
    await eventually(cpu, expected.__eq__, timeout=10)
    rows = [line.split() for line in (await kfleet.output("quota")).splitlines()]
    assert [TEAM, "default-flavor", "cpu", "3", "5", "2", "0", "0"] in rows

    await kfleet("stop", "localqueue", "main", "-n", TEAM, "--keep-already-running")
    await kfleet.until("list", "lq", "-n", TEAM, "--status", "inactive", shows="main")
    await team.submit("held", "main")
    await kfleet.until("list", "workloads", "-A", "-c", TEAM, "--status", "pending", shows="held")
    await kfleet("resume", "localqueue", "main", "-n", TEAM)
    await team.complete("held", timeout=15)
    assert team.runs("big") == await team.running("big")

    workload = (await kfleet.output("list", "wl", "-n", TEAM, "--for", "big", "-o", "name")).strip()
    for target in (("clusterqueue", TEAM), (workload, "-n", TEAM)):
        await kfleet("stop", *target)
        await team.stopped("big", timeout=15)
        await kfleet("resume", *target)
        await team.running("big", timeout=15)

    assert "Pass --yes" in await kfleet.refusal("delete", workload, "-n", TEAM, expect=2)
    await kfleet("delete", workload, "-n", TEAM, "--yes")
    assert await team.get("big") is None
