"""Restores of real etcd snapshots, on either side, with kfleet running or stopped."""

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import CLUSTER_QUEUE, JOB, LEASE
from dispatcher.api.objects import is_deleting, name_of, status_of
from dispatcher.api.placement import read_placement
from dispatcher.api.workloads import has_quota
from dispatcher.multicluster.recovery.restore_detection import MANAGER_LEASE, read_stamps
from tests.e2e.dispatch.steps import cluster_of, edit_workload, fill, nothing_left, phase_of
from tests.e2e.support import backups, eventually, run_kfleet, together

KEEP_RESULTS = {"kfleet": {"keepFinishedFor": "1h"}}
RESTARTS = "the cluster was restored from a backup, so kfleet restarts"
WAYS = [
    pytest.param(True, False, id="running"),
    pytest.param(False, False, id="stopped", marks=pytest.mark.full),
    pytest.param(True, True, id="running, revision bumped", marks=pytest.mark.full),
]


async def stamps_on(cluster):
    leases = await cluster.client.list(LEASE, keys.SYSTEM_NAMESPACE)
    found = [read_stamps(each) for each in leases if name_of(each).startswith(MANAGER_LEASE)]
    return max(found, key=lambda stamps: stamps.stamp, default=read_stamps(None))


async def save(fleet, cluster):
    """Returns a wait until both sides hold a stamp that the snapshot lacks."""
    await backups.save(cluster)
    saved = (await stamps_on(fleet.manager)).stamp
    return lambda: eventually(
        lambda: stamps_on(fleet.manager), lambda own: own.workers.get("on-prem", 0) > saved
    )


async def documented_kfleet(fleet, start, *more):
    words = backups.documented(start)[1:]
    return await run_kfleet(*words, *more, "--kubeconfig", fleet.manager.kubeconfig)


async def held(jobs, name):
    await jobs.wait_workload(
        name, lambda w: read_placement(w).is_held_after_restore and not has_quota(w), timeout=60
    )


async def quota_in_use(cluster, queues):
    queue = await cluster.client.get(CLUSTER_QUEUE, "", queues.full_name())
    return status_of(queue).get("reservingWorkloads", 0)


@pytest.mark.parametrize(("keeps_running", "bump_revision"), WAYS)
async def test_a_restored_manager_runs_nothing_twice_and_holds_what_it_cannot_account_for(
    fleet, queues, jobs, namespace, keeps_running, bump_revision
):
    manager, on_prem = fleet.manager, fleet.workers["on-prem"]
    # A leader that cannot renew its Lease exits before it can see the restore.
    settings = KEEP_RESULTS | ({"leaderElection": {"leaderElect": False}} if bump_revision else {})
    await manager.process.restart(settings)
    await queues.dispatching({"on-prem": 8, "cloud": 1}, manager=9)
    # A job races for a worker that its own tenants have filled.
    await fill(fleet.workers["cloud"], namespace)
    finishing = [f"finishes-{number}" for number in range(5)]
    running = [*finishing, "goes-on", "moves", "vanishes"]
    await together(*(jobs.submit(name, seconds="forever") for name in running))
    await together(*map(jobs.running, running))
    await jobs.submit("races")
    await jobs.wait_workload("races", lambda workload: phase_of(workload) == "Racing")
    await jobs.submit("queued")
    await jobs.wait_workload("queued")
    await jobs.submit("no-workload", annotations={keys.HOLD: "true"})
    stamped = await save(fleet, manager)

    unhold = {"metadata": {"annotations": {keys.HOLD: None}}}
    await manager.client.patch(JOB, namespace, "no-workload", unhold)
    await jobs.submit("newer", seconds="forever")
    for name in (*finishing, "vanishes"):
        jobs.finish(name)
    finished = [*finishing, "races", "queued", "no-workload"]
    await together(*map(jobs.complete, [*finished, "vanishes"]), jobs.running("newer"))
    await jobs.delete("vanishes")
    await together(queues.set_quota(on_prem, 0), queues.set_quota(fleet.workers["cloud"], 3))
    await edit_workload(jobs, "moves", {"spec": {"active": False}})
    await jobs.wait_workload("moves", lambda workload: not has_quota(workload))
    await edit_workload(jobs, "moves", {"spec": {"active": True}})
    await jobs.running("moves", cluster="cloud")
    await eventually(lambda: jobs.on(on_prem).get("vanishes"), lambda job: job is None)
    await stamped()

    before = jobs.runs()
    if not keeps_running:
        await manager.process.stop()
    await backups.restore(manager, bump_revision=bump_revision)
    await manager.restart_controller_manager()
    if not keeps_running:
        await manager.process.start(settings)

    await held(jobs, "vanishes")
    assert not bump_revision or RESTARTS in manager.process.log()
    await manager.client.patch(JOB, namespace, "no-workload", unhold)
    await together(*map(jobs.complete, finished))
    await jobs.wait("moves", lambda job: cluster_of(job) == "cloud")
    await eventually(lambda: quota_in_use(manager, queues), lambda count: count == 2)
    assert await manager.process.metric("kfleet_jobs_held_after_restore") == 1
    listed = await documented_kfleet(fleet, "kfleet cluster restored --dry-run")
    assert "job/vanishes" in listed.stdout and "1 job would be released" in listed.stdout
    assert jobs.runs() == before

    await jobs.submit("fresh")
    await jobs.complete("fresh")
    released = await documented_kfleet(fleet, "kfleet cluster restored #", "--yes")
    assert "Released 1 job." in released.stdout, released.stderr
    await jobs.running("vanishes", cluster="cloud")
    for name in ("vanishes", "goes-on", "moves", "newer"):
        await jobs.running(name)
        jobs.finish(name)
    await together(*map(jobs.complete, ("vanishes", "goes-on", "moves")))
    assert all(map(jobs.ran_once, [*finished, "goes-on", "newer"]))
    assert fleet.history.clusters(namespace, "moves") == ["on-prem", "cloud"]
    await manager.delete_all(JOB, namespace)
    await nothing_left(fleet, namespace)


@pytest.mark.full
@pytest.mark.parametrize(("keeps_running", "bump_revision"), WAYS)
async def test_a_restored_worker_keeps_no_deleted_job_and_reruns_none_that_it_forgot(
    fleet, queues, jobs, namespace, keeps_running, bump_revision
):
    manager, worker = fleet.manager, fleet.workers["on-prem"]
    await queues.dispatching({"on-prem": 4})
    names = ("goes-on", "deleted", "finished")
    await together(*(jobs.submit(name, seconds="forever") for name in names))
    await together(*map(jobs.running, names))
    stamped = await save(fleet, worker)

    await jobs.delete("deleted")
    jobs.finish("finished")
    result = status_of(await jobs.complete("finished"))
    await jobs.submit("forgotten", seconds="forever")
    await jobs.running("forgotten")
    await eventually(lambda: jobs.workload("deleted"), lambda workload: workload is None)
    await stamped()

    if not keeps_running:
        await together(manager.process.stop(), worker.process.stop())
    await backups.restore(worker, bump_revision=bump_revision)
    if not keeps_running:
        await together(manager.process.start(), worker.process.start())
    for name in ("deleted", "finished"):
        await jobs.on(worker).wait(name, is_deleting, timeout=60)
    await worker.restart_controller_manager()

    await held(jobs, "forgotten")
    if keeps_running:
        await eventually(worker.process.log, lambda log: RESTARTS in log)
    await eventually(lambda: quota_in_use(worker, queues), lambda count: count == 1)
    await together(*map(jobs.stopped, ("deleted", "finished", "forgotten")))
    assert len(jobs.runs("forgotten")) == 1
    assert status_of(await jobs.get("finished")) == result
    why = await run_kfleet("why", "forgotten", "-n", namespace, "--kubeconfig", manager.kubeconfig)
    assert "worker on-prem was restored" in why.stdout and "kfleet cluster restored" in why.stdout

    released = await documented_kfleet(fleet, "kfleet cluster restored #", "--yes")
    assert "Released 1 job." in released.stdout, released.stderr
    for name in ("forgotten", "goes-on"):
        await jobs.running(name)
        jobs.finish(name)
        await jobs.complete(name)
    assert jobs.ran_once("goes-on")
    await nothing_left(fleet, namespace)
