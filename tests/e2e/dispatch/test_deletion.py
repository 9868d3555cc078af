import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, NAMESPACE, WORKLOAD
from dispatcher.api.objects import key_of, status_of, uid_of
from dispatcher.multicluster.recovery.pending_cleanup import LABEL, PENDING_CLEANUP
from tests.e2e.dispatch.steps import (
    copy_on,
    endings_of,
    fill,
    nothing_left,
    run_on,
    says,
)
from tests.e2e.support import consistently, eventually


@pytest.mark.parametrize("cascade", ["background", "foreground", "orphan"])
async def test_no_leftovers_deleting_a_job_stops_its_pods(fleet, queues, jobs, namespace, cascade):
    await run_on(fleet, queues, jobs, pods=2)
    await fleet.manager.kubectl("delete", "job", "a", "-n", namespace, f"--cascade={cascade}")
    await nothing_left(fleet, namespace)
    await eventually(jobs.workloads, lambda left: not left)
    assert [run.outcome for run in jobs.runs("a")] == ["stopped", "stopped"]


async def test_deleting_a_waiting_job_withdraws_its_copies(fleet, queues, jobs, namespace):
    await queues.dispatching({"on-prem": 1, "cloud": 1})
    for worker in ("on-prem", "cloud"):
        await fill(fleet.workers[worker], namespace)
    await jobs.submit("a")
    await copy_on(fleet.workers["cloud"], namespace)
    await jobs.delete("a")
    await nothing_left(fleet, namespace)


async def test_a_job_submitted_again_waits_for_its_namesakes_pods(fleet, queues, jobs, namespace):
    await queues.dispatching({"cloud": 4})
    await jobs.submit("a", seconds="forever", stop_seconds=1)
    await jobs.running("a")
    await jobs.delete("a")
    await jobs.submit("a")
    await jobs.complete("a")
    assert [run.outcome for run in jobs.runs("a")] == ["stopped", "succeeded"]
    assert not fleet.history.overlaps(namespace)
    assert endings_of(await jobs.workload("a")) == [("cloud", None)]


@pytest.mark.full
async def test_no_leftovers_clean_up_is_owed_to_a_lost_worker_across_a_restart(
    fleet, queues, jobs, namespace
):
    def debts():
        return fleet.manager.client.list(PENDING_CLEANUP, keys.SYSTEM_NAMESPACE, labels=LABEL)

    await run_on(fleet, queues, jobs, annotations={keys.ON_WORKER_LOSS: "requeue"})
    fleet.link("on-prem").cut()
    await fleet.manager.client.delete(NAMESPACE, "", namespace)
    await says(jobs, "a", "Worker on-prem is lost", "kfleet cluster lost on-prem")
    await eventually(jobs.workloads, lambda left: not left)
    assert [debt["data"]["job"] for debt in await debts()] == ["a"]
    await fleet.manager.process.restart()
    await jobs.running("a")

    fleet.link("on-prem").restore()
    await nothing_left(fleet, namespace)
    await eventually(debts, lambda left: not left)


@pytest.mark.full
async def test_unknown_is_not_gone_a_manager_that_forgot_a_job_lets_it_finish(
    fleet, queues, jobs, namespace
):
    """As after a restore from a backup that is older than the Jobs."""
    await run_on(fleet, queues, jobs, spare=0)
    await jobs.submit("waiting")
    await says(jobs, "waiting", "on-prem: ", "cloud: ")
    await copy_on(fleet.workers["cloud"], namespace)
    await fleet.manager.process.stop()
    for workload in await jobs.workloads():
        release = {"metadata": {"finalizers": None}}
        await fleet.manager.client.patch(WORKLOAD, *key_of(workload), release)
    for kind in (JOB, WORKLOAD):
        await fleet.manager.delete_all(kind, namespace)
    await fleet.manager.process.start()

    await nothing_left(fleet, namespace, "cloud")
    await eventually(lambda: fleet.manager.process.metric("kfleet_unknown_jobs", cluster="on-prem"))
    [run] = await jobs.running("a")
    run.finish(0)
    await nothing_left(fleet, namespace)
    assert jobs.ran_once("a")


async def test_a_manager_whose_record_is_out_of_date_adopts_the_run(fleet, queues, jobs):
    await run_on(fleet, queues, jobs)
    workload = await jobs.workload("a")
    await fleet.manager.process.stop()
    status = workload["status"]
    reserved = [each for each in status["conditions"] if each["type"] == "QuotaReserved"]
    pending = [{**check, "state": "Pending"} for check in status["admissionChecks"]]
    earlier = {"status": {"conditions": reserved, "admissionChecks": pending, "clusterName": None}}
    await fleet.manager.client.patch(WORKLOAD, *key_of(workload), earlier, subresource="status")
    await fleet.manager.process.start()

    await jobs.wait_workload("a", lambda w: status_of(w).get("clusterName") == "on-prem")
    jobs.finish("a")
    await jobs.complete("a")
    assert jobs.ran_once("a")


@pytest.mark.full
async def test_ours_only_two_managers_with_one_origin_share_a_worker(
    fleet, plane, queues, jobs, namespace
):
    [run] = await run_on(fleet, queues, jobs, spare=0)
    await jobs.submit("waiting")
    copy = await copy_on(fleet.workers["cloud"], namespace)
    worker = fleet.workers["cloud"]
    async with plane.running("manager", {"multiKueue": {"gcInterval": "100ms"}}):
        await fleet.register("cloud", await worker.remote_kubeconfig(), manager=plane)
        await fleet.wait_until_active("cloud", manager=plane)
        await consistently(
            lambda: worker.client.get(WORKLOAD, *key_of(copy)),
            lambda found: found and uid_of(found) == uid_of(copy),
        )
        await fleet.unregister("cloud", manager=plane)
    assert run.outcome == "running"
