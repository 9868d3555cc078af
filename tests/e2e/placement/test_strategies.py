import time

import orjson
import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import MULTIKUEUE_CLUSTER, WORKLOAD
from dispatcher.api.objects import name_of
from dispatcher.api.workloads import has_quota
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.queues import Queues
from kfleet.sandbox.waiting import together
from tests.e2e.dispatch.steps import (
    cluster_of,
    fill,
    make_room,
    message_of,
    preempt_on,
    waits,
)
from tests.e2e.placement.steps import EVERYWHERE, PREEMPTING, configure, nominees_of
from tests.e2e.support import build, eventually


@pytest.mark.full
async def test_jobs_fill_on_premises_before_the_cloud_and_spill_after_the_wait(
    fleet, queues, jobs, mark
):
    await mark("cloud", {keys.PRICES: "cpu=0.04,memory=0.005"})
    await queues.dispatching({"cloud": 9, "on-prem": 2})
    await configure(queues, {keys.STRATEGY: "cheapest-first", keys.STRATEGY_WAIT: "2s"})
    for name in ("a", "b"):
        await jobs.submit(name, seconds="forever")
    for name in ("a", "b"):
        await jobs.running(name, cluster="on-prem")

    submitted = time.monotonic()
    await jobs.submit("thrifty", annotations={keys.SPILL_AFTER: "never"})
    await jobs.submit("patient", requests=2)
    await jobs.submit("hasty", annotations={keys.SPILL_AFTER: "0s"})
    await waits(jobs, "patient", "cloud: costs more (0.08 an hour), and is used once the job")
    for name in ("hasty", "patient"):
        assert cluster_of(await jobs.complete(name)) == "cloud"
    assert jobs.runs("patient")[0].start >= submitted + 2
    assert jobs.runs("hasty")[0].start < jobs.runs("patient")[0].start

    await waits(jobs, "thrifty", f"the job has {keys.SPILL_AFTER}: never")
    jobs.finish("a")
    assert cluster_of(await jobs.complete("thrifty")) == "on-prem"


async def test_incremental_adds_workers_in_the_order_of_the_list(fleet, queues, jobs, namespace):
    await queues.dispatching({"gpu": 1, "cloud": 1, "on-prem": 1})
    steps = {keys.STRATEGY_STEP: "1", keys.STRATEGY_WAIT: "1s"}
    await configure(queues, {keys.STRATEGY: "incremental", **steps})
    await together(*(fill(fleet.workers[name], namespace) for name in ("gpu", "cloud")))
    submitted = time.monotonic()
    await jobs.submit("a")
    for nominees in (["gpu"], ["gpu", "cloud"]):
        await jobs.wait_workload("a", lambda found, wanted=nominees: nominees_of(found) == wanted)
    assert cluster_of(await jobs.complete("a")) == "on-prem"
    assert jobs.runs("a")[0].start >= submitted + 2


async def test_an_external_dispatcher_nominates_again_after_an_eviction(
    fleet, queues, jobs, namespace
):
    async def nominate(*workers):
        workload = await jobs.wait_workload(
            "a", lambda found: has_quota(found) and "external dispatcher" in message_of(found)
        )
        assert nominees_of(workload) == []
        status = {"nominatedClusterNames": workers}
        text = orjson.dumps(build(WORKLOAD, name_of(workload), namespace, status=status)).decode()
        flags = ("--server-side", "--subresource=status", "--field-manager=my-dispatcher")
        await fleet.manager.kubectl("apply", *flags, "-f", "-", stdin=text)

    await queues.dispatching(dict.fromkeys(EVERYWHERE, 1), worker_spec=PREEMPTING)
    await configure(queues, {keys.STRATEGY: "external"})
    barred = {keys.REQUIRED_WORKERS: f"{keys.CLUSTER}!=on-prem"}
    await jobs.submit("a", seconds="forever", annotations=barred)
    await nominate("on-prem", "gpu")
    await jobs.running("a", cluster="gpu")
    await jobs.wait_workload("a", lambda found: found["status"].get("clusterName") == "gpu")

    await preempt_on(fleet.workers["gpu"], namespace)
    await nominate("cloud")
    await jobs.running("a", cluster="cloud")
    assert fleet.history.clusters(namespace, "a") == ["gpu", "cloud"]


@pytest.mark.full
async def test_more_than_twenty_workers_take_turns_until_one_has_room(fleet, namespace):
    """The crowd are all one cluster, which lacks the namespace and so refuses every copy."""
    lone, gpu = f"{namespace}-x", fleet.workers["gpu"]
    await together(fleet.manager.create_namespace(lone), gpu.create_namespace(lone))
    queues, jobs = Queues(fleet, lone), Jobs(fleet.manager, lone)
    crowd = [f"crowd-{number}" for number in range(21)]
    source = {"kubeConfig": {"locationType": "Secret", "location": "on-prem"}}
    seen = set()

    def has_gone_round(workload):
        assert len(nominees_of(workload)) <= 20
        seen.update(nominees_of(workload))
        return seen == {*crowd, "gpu"}

    try:
        for name in crowd:
            worker = build(MULTIKUEUE_CLUSTER, name, spec={"clusterSource": source})
            worker["metadata"]["labels"] = {"pool": "crowd"}
            await queues.apply(fleet.manager, MULTIKUEUE_CLUSTER, worker)
        await queues.dispatching({"gpu": 1})
        await configure(queues, {keys.WORKER_SELECTOR: "pool=crowd"})
        await together(fill(gpu, lone), fleet.wait_until_active(*crowd))
        await jobs.submit("a")
        await jobs.wait_workload("a", has_gone_round)
        await make_room(gpu, lone)
        assert cluster_of(await jobs.complete("a")) == "gpu"
    finally:
        await jobs.delete("a")
        await eventually(jobs.workloads, lambda left: not left)
        await queues.delete()
