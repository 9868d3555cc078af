"""An array fills the fleet, and shares it."""

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.arrays.chunks import chunk_runs
from dispatcher.api.arrays.ledger import is_spread, running_indexes, why_not_spread
from dispatcher.api.objects import status_of
from dispatcher.api.workloads import is_finished
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.manifests import build_job
from tests.e2e.arrays.steps import SANDBOX, Sweep, ending_of
from tests.e2e.dispatch.steps import nothing_left
from tests.e2e.placement.steps import annotate
from tests.e2e.placement.test_room import charged, two_teams
from tests.e2e.support import build, consistently, eventually


@pytest.mark.full
async def test_a_sweep_fills_three_workers_and_runs_each_index_once(fleet, queues, jobs):
    await queues.dispatching(SANDBOX, manager=16)
    sweep = await Sweep.submit(jobs, 20, seconds="forever", backoffLimitPerIndex=0)

    await sweep.running(16)
    assert sweep.workers() == SANDBOX
    job = await sweep.shows(active=16, ready=16)
    assert not job["spec"]["suspend"]
    where = {index: chunk.worker for index, chunk in running_indexes(job).items()}
    assert where == {run.index: run.cluster for run in sweep.runs()}
    await charged(fleet, queues, 16)

    job = await sweep.finish_all()
    assert ending_of(job) == ("Complete", "CompletionsReached")
    assert (status_of(job)["succeeded"], status_of(job)["completedIndexes"]) == (20, "0-19")
    assert sweep.indexes() == sweep.indexes("succeeded") == list(range(20))
    workloads = await eventually(jobs.workloads, lambda found: all(map(is_finished, found)))
    where = {index: run.worker for run in chunk_runs(job, workloads) for index in run.indexes}
    assert where == {run.index: run.cluster for run in sweep.runs()}
    await nothing_left(fleet, jobs.namespace)


async def test_what_cannot_be_honoured_is_refused(fleet, queues, jobs):
    await queues.dispatching({"cloud": 0})
    with pytest.raises(ApiError, match=r"spec\.completionMode: must be Indexed"):
        await Sweep.submit(jobs, 2, completionMode="NonIndexed")
    with pytest.raises(ApiError, match="at most 20000 tasks"):
        await Sweep.submit(jobs, 20_001)
    with pytest.raises(ApiError, match="never runs a finished task again"):
        await Sweep.submit(jobs, 2, annotations={keys.ON_MOVE: "restart"})
    sweep = await Sweep.submit(jobs, 2)
    with pytest.raises(ApiError, match=r"spread\]: cannot change"):
        await sweep.edit({keys.SPREAD: None})
    with pytest.raises(ApiError, match=r"spec\.completions: cannot change"):
        await sweep.edit(completions=3, parallelism=3)


@pytest.mark.full
async def test_many_short_tasks_take_few_chunks(fleet, queues, jobs):
    await queues.dispatching(SANDBOX)
    sweep = await Sweep.submit(jobs, 400, requests="250m")
    await jobs.complete("sweep", timeout=120)
    assert sweep.indexes() == list(range(400))
    assert len(await jobs.workloads()) < 100


@pytest.mark.full
async def test_it_widens_when_a_worker_gets_room_and_leaves_one_that_is_drained(
    fleet, queues, jobs
):
    await queues.dispatching({"on-prem": 2, "cloud": 0})
    sweep = await Sweep.submit(jobs, 6, seconds="forever")
    await sweep.running(2)
    await queues.set_quota(fleet.workers["cloud"], 3)
    await sweep.running(5)

    marks = {keys.CORDON: "repairs", keys.DRAIN: "now"}
    await annotate(fleet.manager, kinds.MULTIKUEUE_CLUSTER, "on-prem", marks)
    try:
        await eventually(sweep.workers, lambda found: found == {"cloud": 3})
        await sweep.finish_all()
    finally:
        await annotate(fleet.manager, kinds.MULTIKUEUE_CLUSTER, "on-prem", dict.fromkeys(marks))
    assert sweep.indexes("succeeded") == list(range(6))
    assert {run.cluster for run in sweep.runs("succeeded")} == {"cloud"}


@pytest.mark.full
async def test_another_team_preempts_only_what_it_needs(fleet, queues, jobs):
    await two_teams(fleet, queues, {"on-prem": 4, "cloud": 4}, share=4)
    sweep = await Sweep.submit(jobs, 12, "a", seconds="forever")
    await sweep.running(8)

    await jobs.submit("other", "b", requests=3, seconds="forever")
    await jobs.running("other")
    assert (len(sweep.runs("stopped")), len(sweep.runs("running"))) == (3, 5)
    await charged(fleet, queues, 5, "a")

    jobs.finish("other")
    await sweep.running(8)
    await sweep.finish_all()
    assert sweep.indexes("succeeded") == list(range(12))


@pytest.mark.full
async def test_a_team_that_may_not_preempt_gets_its_share_as_tasks_end(fleet, queues, jobs):
    await two_teams(fleet, queues, {"on-prem": 2}, share=1)
    for name in "ab":
        never = {"spec": {"preemption": {"reclaimWithinCohort": "Never"}}}
        await fleet.manager.client.patch(kinds.CLUSTER_QUEUE, "", queues.full_name(name), never)
    # Its first tasks are instant, so its chunks are given many of the endless ones.
    sweep = await Sweep.submit(jobs, 60, "a", seconds="forever,0=0,1=0,2=0,3=0")
    await eventually(lambda: len(sweep.runs()), lambda started: started == 6)

    await jobs.submit("other", "b", seconds="forever")
    on_worker = jobs.on(fleet.workers["on-prem"]).cluster.client

    async def are_closed():
        found = await on_worker.list(kinds.JOB, jobs.namespace)
        return all(keys.CHUNK_WIDTH in job["metadata"]["annotations"] for job in found)

    await eventually(are_closed, what="the chunks to be closed")
    sweep.runs("running")[0].finish(0)
    await jobs.running("other")
    assert len(sweep.runs()) == 6

    jobs.finish("other")
    await sweep.finish_all(timeout=150)
    assert sweep.indexes() == sweep.indexes("succeeded") == list(range(60))


@pytest.mark.full
@pytest.mark.parametrize("from_slurm", [False, True])
async def test_parallelism_bounds_the_fleet_and_can_change(fleet, queues, jobs, from_slurm):
    await queues.dispatching({"on-prem": 2, "cloud": 2, "gpu": 2})
    annotations = {keys.TASK_IDS: "1-8"} if from_slurm else {}
    sweep = await Sweep.submit(jobs, 8, parallelism=3, seconds="forever", annotations=annotations)
    await sweep.running(3)
    await consistently(sweep.most_at_once, lambda most: most == 3)

    await sweep.edit(parallelism=5)
    await sweep.running(5)

    await sweep.edit(parallelism=2)
    for run in sweep.runs("running")[:3] if from_slurm else ():
        run.finish(0)
    await sweep.shows(active=2)
    await consistently(lambda: len(sweep.runs()), lambda started: started == 5)
    assert len(sweep.runs("stopped")) == (0 if from_slurm else 3)
    await sweep.finish_all()
    assert sweep.indexes("succeeded") == list(range(8))


@pytest.mark.full
async def test_every_chunk_sees_the_config_map_that_the_first_one_saw(fleet, queues, jobs):
    await queues.dispatching({"cloud": 1})
    settings = build(kinds.CONFIG_MAP, "settings", jobs.namespace, data={"rate": "first"})
    await fleet.manager.client.create(kinds.CONFIG_MAP, settings)
    template = build_job("", "", seconds="forever")["spec"]["template"]
    template["spec"]["containers"][0]["envFrom"] = [{"configMapRef": {"name": "settings"}}]
    sweep = await Sweep.submit(jobs, 3, parallelism=1, template=template)
    [first] = await sweep.running(1)
    edit = {"data": {"rate": "second"}}
    await fleet.manager.client.patch(kinds.CONFIG_MAP, jobs.namespace, "settings", edit)

    first.finish(0)
    await eventually(lambda: sweep.indexes("running"), lambda found: found == [1])

    cloud = fleet.workers["cloud"].client
    sent = await cloud.list(kinds.CONFIG_MAP, jobs.namespace, labels=keys.WORKLOAD_UID)
    assert {config_map["data"]["rate"] for config_map in sent} == {"first"}


@pytest.mark.full
async def test_an_array_is_spread_only_if_its_storage_is_shared_or_scratch(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 2, "cloud": 2})
    template = build_job("", "", seconds=0)["spec"]["template"]
    template["spec"]["volumes"] = [{"name": "data", "hostPath": {"path": "/data"}}]
    template["spec"]["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]

    await Sweep.submit(jobs, 4, name="whole", template=template)
    assert "it mounts /data, which is declared neither" in why_not_spread(
        await jobs.complete("whole")
    )
    assert jobs.ran_once("whole", 4)

    shared = {keys.SHARED_STORAGE: "/data"}
    sweep = await Sweep.submit(jobs, 4, template=template, annotations=shared)
    assert is_spread(await jobs.complete("sweep"))
    assert sweep.indexes() == list(range(4))
