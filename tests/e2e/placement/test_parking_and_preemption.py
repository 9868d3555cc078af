from dispatcher.api import keys
from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT
from dispatcher.api.workloads import is_admitted
from kfleet.sandbox.waiting import together
from tests.e2e.dispatch.steps import cluster_of, endings_of, events_of, nothing_left, waits
from tests.e2e.placement.steps import EVERYWHERE, PREEMPTING, parked, priority
from tests.e2e.support import build, consistently, resource_groups


async def test_a_job_that_fits_no_worker_is_parked_until_one_can_borrow_enough(
    fleet, queues, jobs, namespace
):
    await queues.dispatching({"on-prem": 2, "cloud": 3}, manager=4)
    await jobs.submit("large", requests=4)
    offers = ("on-prem: offers at most 2 cpu", "cloud: offers at most 3 cpu", "needs 4 cpu")
    await parked(jobs, "large", "fits no worker", *offers)
    await events_of(fleet.manager, namespace, "FitsNoWorker")
    await nothing_left(fleet, namespace)

    # It holds none of the manager's quota, and the workers' busy queues do not stir it.
    await jobs.submit("small", requests=3)
    await jobs.complete("small")
    at_rest = await jobs.workload("large")
    await jobs.submit("another")
    await jobs.complete("another")
    await consistently(lambda: jobs.workload("large"), at_rest.__eq__, seconds=0.5)

    cloud, pool = fleet.workers["cloud"], queues.full_name("pool")
    cohort = build(COHORT, pool, spec={"resourceGroups": resource_groups(1)})
    await queues.apply(cloud, COHORT, cohort)
    await cloud.client.patch(CLUSTER_QUEUE, "", queues.full_name(), {"spec": {"cohortName": pool}})
    assert cluster_of(await jobs.complete("large")) == "cloud"


async def test_nobody_is_preempted_on_the_manager_for_a_job_that_fits_no_worker(
    fleet, queues, jobs
):
    await queues.dispatching({"cloud": 3}, manager=4, **PREEMPTING)
    urgent = await priority(queues, 100)
    await jobs.submit("modest", requests=2, seconds="forever")
    [run] = await jobs.running("modest")
    await jobs.submit("large", requests=4, labels=urgent)
    await parked(jobs, "large", "cloud: offers at most 3 cpu")
    assert run.outcome == "running" and is_admitted(await jobs.workload("modest"))

    await queues.set_quota(fleet.workers["cloud"], 4)
    await jobs.complete("large")
    assert run.outcome == "stopped"


async def test_an_urgent_job_on_three_full_workers_preempts_exactly_one_job(fleet, queues, jobs):
    await queues.dispatching(dict.fromkeys(EVERYWHERE, 1), worker_spec=PREEMPTING)
    for worker, value in (("on-prem", 30), ("cloud", 10), ("gpu", 20)):
        only_there = {keys.REQUIRED_WORKERS: f"{keys.CLUSTER}={worker}"}
        labels = await priority(queues, value)
        await jobs.submit(worker, seconds="forever", labels=labels, annotations=only_there)
    await together(*(jobs.running(worker) for worker in EVERYWHERE))

    await jobs.submit("urgent", seconds="forever", labels=await priority(queues, 100))
    await jobs.running("urgent", cluster="cloud")
    victim = await waits(jobs, "cloud", "enough free room")
    assert endings_of(victim) == [("cloud", "EvictedOnWorker")]
    assert [run.job for run in jobs.runs() if run.outcome != "running"] == ["cloud"]
    for spared in ("on-prem", "gpu"):
        assert endings_of(await jobs.workload(spared)) == [(spared, None)]


async def test_nobody_is_preempted_while_a_slow_worker_has_room(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 1, "cloud": 1}, worker_spec=PREEMPTING)
    only_there = {keys.REQUIRED_WORKERS: f"{keys.CLUSTER}=on-prem"}
    await jobs.submit("modest", seconds="forever", annotations=only_there)
    [run] = await jobs.running("modest")
    fleet.link("cloud").slow(0.1)
    await jobs.submit("urgent", labels=await priority(queues, 100))
    assert cluster_of(await jobs.complete("urgent")) == "cloud"
    assert run.outcome == "running"
