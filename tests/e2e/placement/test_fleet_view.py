import time

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import CLUSTER_QUEUE, MULTIKUEUE_CLUSTER, RESOURCE_FLAVOR
from dispatcher.api.reports.fleet_view import PERMITTED, Share
from dispatcher.server.rbac.roles import REMOTE_RULES
from kfleet.sandbox.waiting import together
from tests.e2e.dispatch.steps import cluster_of, endings_of, says
from tests.e2e.placement.steps import view_shows
from tests.e2e.support import build, resource_groups


async def test_the_fleet_view_shows_in_kubectl_and_in_metrics(fleet, queues, jobs):
    flavor = queues.full_name()
    await queues.apply(fleet.workers["gpu"], RESOURCE_FLAVOR, build(RESOURCE_FLAVOR, flavor))
    groups = resource_groups({"cpu": 8, "example.com/fpga": 2}, flavor)
    asked = {"cpu": 3, "example.com/fpga": 1}
    await queues.dispatching({"gpu": asked}, worker_spec={"resourceGroups": groups})
    await jobs.submit("a", requests=asked, seconds="forever")
    shares = {"cpu": Share(3000, 8000), "example.com/fpga": Share(1, 2)}
    view = await view_shows(fleet, "gpu", lambda v: v.flavors.get(flavor) == shares and v.jobs == 1)
    assert view.kubernetes == "{}.{}".format(*await fleet.workers["gpu"].client.version())
    assert "batch/job" in view.job_kinds and view.honours_gates and not view.missing_permissions

    header, row = (await fleet.manager.kubectl("get", "multikueueclusters", "gpu")).splitlines()
    assert header.split()[3:8] == ["STATE", "VERSION", "RUNS", "JOBS", "USAGE"]
    assert row.split()[:7] == ["gpu", "True", "Active", "Open", view.kubernetes, "Agent", "1"]
    assert "example.com/fpga 1/2" in row
    metric, cell = fleet.manager.process.metric, {"flavor": flavor, "resource": "cpu"}
    assert await metric("kfleet_worker_quota", cluster="gpu", **cell) == 8
    assert await metric("kfleet_worker_usage", cluster="gpu", **cell) == 3
    assert await metric("kfleet_worker_jobs", cluster="gpu") == 1


async def test_a_missing_permission_is_named_and_the_worker_still_races(fleet, queues, jobs):
    cloud = fleet.workers["cloud"]
    rules = [rule for rule in REMOTE_RULES if rule.kind is not CLUSTER_QUEUE]
    token = await cloud.create_token("without-queues", rules)
    await queues.dispatching({"cloud": 1})
    try:
        await fleet.register("cloud", cloud.build_kubeconfig(token=token))
        await view_shows(fleet, "cloud", lambda view: view.missing_permissions)
        cluster = await fleet.manager.client.get(MULTIKUEUE_CLUSTER, "", "cloud")
        assert "watch clusterqueues.kueue.x-k8s.io" in find_condition(cluster, PERMITTED)["message"]
        await jobs.submit("a", requests=2)
        workload = await says(jobs, "a", "cloud: ", "cpu")
        assert workload["status"]["nominatedClusterNames"] == ["cloud"]
    finally:
        await fleet.register("cloud", await cloud.remote_kubeconfig())
    await view_shows(fleet, "cloud", lambda view: not view.missing_permissions)


@pytest.mark.full
async def test_a_cordon_keeps_new_work_away_and_a_drain_loses_no_job(
    fleet, queues, jobs, namespace, mark
):
    await queues.dispatching({"on-prem": 4, "cloud": 0})
    for name in "abc":
        await jobs.submit(name, seconds="forever")
    await together(*(jobs.running(name, cluster="on-prem") for name in "abc"))
    await mark("on-prem", {keys.CORDON: "new disks"})
    await view_shows(fleet, "on-prem", lambda view: (view.state, view.jobs) == ("Cordoned", 3))
    await jobs.submit("new")
    await says(jobs, "new", "on-prem: cordoned: new disks")
    await queues.set_quota(fleet.workers["cloud"], 4)
    assert cluster_of(await jobs.complete("new")) == "cloud"

    await mark("on-prem", {keys.DRAIN: format_time(time.time() + 3600)})
    await view_shows(fleet, "on-prem", lambda view: view.state == "Draining")
    jobs.finish("a")
    assert cluster_of(await jobs.complete("a")) == "on-prem"
    assert [run.outcome for name in "bc" for run in jobs.runs(name)] == ["running", "running"]

    asked = time.monotonic()
    await mark("on-prem", {keys.DRAIN: "now"})
    await together(*(jobs.running(name, cluster="cloud") for name in "bc"))
    # The tests' manager moves two jobs a second.
    assert max(jobs.runs(name)[0].end for name in "bc") >= asked + 0.5
    await view_shows(fleet, "on-prem", lambda view: view.state == "Drained")
    for name in "bc":
        jobs.finish(name)
        assert not (await jobs.complete(name))["status"].get("failed")
        assert endings_of(await jobs.workload(name))[0] == ("on-prem", "Drained")
    assert not fleet.history.overlaps(namespace)
