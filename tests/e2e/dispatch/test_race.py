import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    JOB,
    LOCAL_QUEUE,
    NAMESPACE,
    RESOURCE_FLAVOR,
    WORKLOAD,
)
from dispatcher.api.objects import finalizers_of, key_of, labels_of, status_of, uid_of
from dispatcher.api.reports.history import read_history
from dispatcher.api.workloads import checks_of, has_quota, is_admitted, is_finished
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.queues import Queues
from tests.e2e.dispatch.steps import (
    cluster_of,
    copy_on,
    events_of,
    fill,
    make_room,
    nothing_left,
    ours_on,
    says,
)
from tests.e2e.support import (
    REPOSITORY,
    build,
    build_job,
    consistently,
    eventually,
    resource_groups,
)

EVERYWHERE = {"on-prem": 4, "cloud": 4, "gpu": 4}


async def add_check(queues, cluster, name):
    """An admission check that waits until the test answers for it."""
    await queues.apply(
        cluster, ADMISSION_CHECK, build(ADMISSION_CHECK, name, spec={"controllerName": "a.b/test"})
    )
    active = {"type": "Active", "status": "True", "reason": "Active", "message": ""}
    status = {"conditions": [{**active, "lastTransitionTime": "2026-01-01T00:00:00Z"}]}
    await cluster.client.patch(ADMISSION_CHECK, "", name, {"status": status}, subresource="status")


async def answer_check(cluster, workload, name, state):
    checks = [{**c, "state": state} if c["name"] == name else c for c in checks_of(workload)]
    patch = {"status": {"admissionChecks": checks}}
    await cluster.client.patch(WORKLOAD, *key_of(workload), patch, subresource="status")


async def test_one_runner_wins_the_race_and_the_other_copies_are_withdrawn(
    fleet, queues, jobs, namespace
):
    await queues.dispatching(EVERYWHERE)
    submitted = await jobs.submit("a", seconds="forever", pods=2)
    assert submitted["spec"]["suspend"] is True
    assert submitted["spec"]["managedBy"] == keys.DISPATCH_CONTROLLER

    first, second = await jobs.running("a", 2)
    winner = first.cluster
    job = await jobs.wait("a", lambda job: status_of(job).get("ready") == 2)
    assert second.cluster == winner == cluster_of(job)
    assert job["status"]["active"] == 2 and job["status"]["startTime"]
    assert first.annotations[keys.CLUSTER] == winner and first.annotations[keys.ATTEMPT] == "1"
    workload = await jobs.wait_workload("a", is_admitted)
    assert workload["status"]["clusterName"] == winner
    assert "nominatedClusterNames" not in workload["status"]
    await nothing_left(fleet, namespace, *(EVERYWHERE.keys() - {winner}))
    [dispatched] = await events_of(fleet.manager, namespace, "Dispatched")
    assert winner in dispatched["message"] and dispatched["involvedObject"]["kind"] == "Job"

    jobs.finish("a")
    await fleet.manager.kubectl("wait", "-n", namespace, "--for=condition=Complete", "job/a")
    await jobs.wait_workload("a", lambda w: is_finished(w) and not finalizers_of(w))
    await nothing_left(fleet, namespace)
    assert jobs.ran_once("a", 2)
    assert await fleet.manager.process.metric("kfleet_race_wins_total", cluster=winner) >= 1


async def test_no_silent_wait_each_workers_reason_shows_until_one_has_room(
    fleet, queues, jobs, namespace
):
    await queues.dispatching({"on-prem": 3, "cloud": None, "gpu": 3})
    await fill(fleet.workers["on-prem"], namespace, 2)
    await fill(fleet.workers["gpu"], namespace)
    await jobs.submit("a", requests=3)
    workload = await says(jobs, "a", "on-prem: ", "cloud: ", "gpu: ", "LocalQueue", "cpu")
    assert workload["status"]["nominatedClusterNames"] == ["on-prem", "cloud", "gpu"]
    assert "user-queue" in read_history(workload).reasons["cloud"]
    await jobs.wait("a", lambda job: is_true(job, "Suspended"))
    for worker in fleet.workers.values():
        assert await worker.client.list(JOB, namespace) == []

    await make_room(fleet.workers["gpu"], namespace)
    job = await jobs.complete("a")
    assert cluster_of(job) == "gpu" and not is_true(job, "Suspended")


async def test_a_worker_without_the_namespace_loses_and_says_why(fleet, namespace):
    lone = f"{namespace}-x"
    for cluster in (fleet.manager, fleet.workers["cloud"]):
        await cluster.create_namespace(lone)
    queues, jobs = Queues(fleet, lone), Jobs(fleet.manager, lone)
    try:
        await queues.dispatching({"on-prem": None, "cloud": 0})
        await jobs.submit("a")
        await says(jobs, "a", f'on-prem: namespaces "{lone}" not found')
        await queues.set_quota(fleet.workers["cloud"], 1)
        assert cluster_of(await jobs.complete("a")) == "cloud"
        assert await fleet.workers["on-prem"].client.get(NAMESPACE, "", lone) is None
    finally:
        await jobs.delete("a")
        await queues.delete()


async def test_nothing_reaches_a_worker_while_another_check_is_pending(
    fleet, queues, jobs, namespace
):
    other = f"{namespace}-budget"
    await add_check(queues, fleet.manager, other)
    checks = [{"name": queues.full_name()}, {"name": other}]
    await queues.dispatching({"cloud": 4}, admissionChecksStrategy={"admissionChecks": checks})
    await jobs.submit("a", seconds="forever")
    workload = await says(jobs, "a", f"Waiting for admission check {other}")
    assert await ours_on(fleet.workers["cloud"], namespace) == []

    await answer_check(fleet.manager, workload, other, "Ready")
    await jobs.running("a")
    workload = await jobs.wait_workload("a", is_admitted)
    await answer_check(fleet.manager, workload, other, "Rejected")
    await nothing_left(fleet, namespace)


async def test_a_worker_that_has_quota_but_has_not_admitted_has_not_won(
    fleet, queues, jobs, namespace
):
    slow, nodes = fleet.workers["on-prem"], f"{namespace}-nodes"
    await queues.dispatching({"on-prem": None, "cloud": 0})
    await add_check(queues, slow, nodes)
    await queues.local(slow, 4, admissionChecksStrategy={"admissionChecks": [{"name": nodes}]})
    await jobs.submit("a")
    await says(jobs, "a", f"on-prem: has quota, and waits for admission check {nodes}")
    assert has_quota(await copy_on(slow, namespace))
    await queues.set_quota(fleet.workers["cloud"], 1)
    assert cluster_of(await jobs.complete("a")) == "cloud"
    await nothing_left(fleet, namespace)


async def test_the_worker_gets_the_job_as_submitted_and_nothing_of_the_managers(
    fleet, queues, jobs, namespace
):
    flavor = build(RESOURCE_FLAVOR, namespace, spec={"nodeLabels": {"pool": "manager-only"}})
    await queues.apply(fleet.manager, RESOURCE_FLAVOR, flavor)
    await queues.dispatching({"cloud": 4}, resourceGroups=resource_groups(9, namespace))
    forged = {keys.ATTEMPT: "7", keys.WORKLOAD_UID: "forged", "team": "blue"}
    body = build_job(namespace, "a", "user-queue", seconds="forever", labels=forged)
    body["spec"]["ttlSecondsAfterFinished"] = 600
    owner = await fleet.manager.client.get(NAMESPACE, "", namespace)
    reference = {"apiVersion": "v1", "kind": "Namespace", "name": namespace, "uid": uid_of(owner)}
    body["metadata"] |= {"finalizers": ["example.com/keep"], "ownerReferences": [reference]}
    await fleet.manager.client.create(JOB, body)

    await jobs.running("a")
    local = await jobs.wait("a", lambda job: not job["spec"]["suspend"])
    assert local["spec"]["template"]["spec"]["nodeSelector"] == {"pool": "manager-only"}
    remote = await jobs.on(fleet.workers["cloud"]).get("a")
    assert "nodeSelector" not in remote["spec"]["template"]["spec"]
    assert not {"managedBy", "ttlSecondsAfterFinished"} & remote["spec"].keys()
    assert not {"finalizers", "ownerReferences"} & remote["metadata"].keys()
    labels = labels_of(remote)
    assert labels["team"] == "blue" and labels[keys.ATTEMPT] == "1"
    assert labels[keys.WORKLOAD_UID] == uid_of(await jobs.workload("a"))
    jobs.finish("a")
    await jobs.complete("a")
    assert jobs.ran_once("a")
    await fleet.manager.client.patch(JOB, namespace, "a", {"metadata": {"finalizers": None}})


async def test_a_workload_that_is_not_the_jobs_own_is_never_dispatched(
    fleet, queues, jobs, namespace
):
    await queues.dispatching({"cloud": 4})
    template = build_job(namespace, "a")["spec"]["template"]
    spec = {"queueName": "user-queue", "podSets": [{"name": "main", "template": template}]}
    await fleet.manager.client.create(WORKLOAD, build(WORKLOAD, "by-hand", namespace, spec=spec))
    await eventually(
        lambda: fleet.manager.client.get(WORKLOAD, namespace, "by-hand"),
        lambda w: any("no job of a known kind" in check["message"] for check in checks_of(w)),
    )
    await consistently(
        lambda: ours_on(fleet.workers["cloud"], namespace), lambda x: not x, seconds=0.3
    )


@pytest.mark.full
async def test_one_manager_runs_a_local_queue_a_queue_for_each_worker_and_a_race(fleet):
    examples = REPOSITORY / "deploy" / "examples" / "three-workers"
    files = dict.fromkeys(fleet.workers.values(), examples / "worker.yaml")
    files[fleet.manager] = examples / "manager.yaml"
    for cluster, file in files.items():
        await cluster.apply_file(file)
    jobs = Jobs(fleet.manager, "research")
    queues = {"local": {"manager"}, "anywhere": set(fleet.workers)}
    queues |= {name: {name} for name in fleet.workers}
    for queue in queues:
        await eventually(
            lambda queue=queue: fleet.manager.client.get(LOCAL_QUEUE, "research", queue),
            lambda stored: is_true(stored, "Active"),
        )
        await jobs.submit(queue, queue)
    for queue, expected in queues.items():
        await jobs.complete(queue)
        assert jobs.ran_once(queue) and jobs.runs(queue)[0].cluster in expected
        await jobs.delete(queue)
