"""Who gets quota on one cluster, and what the others are told."""

from dispatcher.api import kinds
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.objects import name_of
from dispatcher.api.workloads import has_quota, is_admitted
from tests.e2e.support import GPU, build, build_job, eventually, resource_groups, together
from tests.e2e.support.quota import (
    activity,
    amounts_in,
    counts,
    messages,
    only_admitted,
    park,
    priority,
    start,
    status_when,
    waits,
)


def build_workload(namespace, name, pod_spec, count=1, **spec):
    pod_set = {"name": "main", "count": count, "template": {"spec": pod_spec}}
    spec = {"queueName": "user-queue", "podSets": [pod_set], **spec}
    return build(kinds.WORKLOAD, name, namespace, spec=spec)


def container(name, **resources):
    return {"name": name, "image": "busybox", "resources": resources}


async def test_higher_priority_goes_first_and_equals_go_in_order(single, queues, jobs):
    await queues.local(single, 1)
    await start(jobs, "running")
    await park(jobs, "z-older")
    await park(jobs, "a-newer")
    await park(jobs, "urgent", labels=await priority(queues, single, 100))
    for ending, following in (("running", "urgent"), ("urgent", "z-older"), ("z-older", "a-newer")):
        await jobs.running(ending)
        jobs.finish(ending)
        await only_admitted(jobs, following)


async def test_only_best_effort_lets_a_small_job_pass_a_large_one(single, queues, jobs):
    await queues.local(single, 3, queueingStrategy="StrictFIFO")
    await start(jobs, "running", requests=2)
    await park(jobs, "large", requests=3)
    await park(jobs, "small", requests=1, saying="StrictFIFO")
    patch = {"spec": {"queueingStrategy": "BestEffortFIFO"}}
    await single.client.patch(kinds.CLUSTER_QUEUE, "", queues.full_name(), patch)
    await only_admitted(jobs, "running", "small")


async def test_a_job_starts_once_its_namespace_is_selected(single, queues, jobs):
    await queues.local(single, namespaceSelector={"matchLabels": {"team": "a"}})
    await park(jobs, "job", saying="namespace")
    await single.create_namespace(jobs.namespace, {"team": "a"})
    await jobs.running("job")


async def test_flavors_are_tried_in_order_and_give_their_labels(single, queues, jobs):
    first, second = queues.full_name("z"), queues.full_name("a")
    toleration = {"key": "cheap", "operator": "Exists", "effect": "NoSchedule"}
    for name, more in ((first, {}), (second, {"tolerations": [toleration]})):
        flavor = build(kinds.RESOURCE_FLAVOR, name, spec={"nodeLabels": {"pool": name}, **more})
        await queues.apply(single, kinds.RESOURCE_FLAVOR, flavor)
    groups = resource_groups(1, first)
    groups[0]["flavors"] += resource_groups(2, second)[0]["flavors"]
    await queues.local(single, resourceGroups=groups)
    await start(jobs, "one")
    await start(jobs, "two")
    assert await only_admitted(jobs, "one", "two") == {"one": {first}, "two": {second}}
    pod = (await jobs.wait("two", lambda job: not job["spec"]["suspend"]))["spec"]["template"]
    assert pod["spec"]["nodeSelector"] == {"pool": second}
    assert toleration in pod["spec"]["tolerations"]

    choosy = build_job(jobs.namespace, "choosy", "user-queue")
    choosy["spec"]["template"]["spec"]["nodeSelector"] = {"pool": first}
    await single.client.create(kinds.JOB, choosy)
    await waits(jobs, "choosy", first)


async def test_an_edit_of_quota_wakes_waiting_work_and_leaves_running_work(single, queues, jobs):
    await queues.local(single, 2)
    await start(jobs, "first", pods=2)
    await park(jobs, "second", pods=2, saying="cpu")
    await queues.set_quota(single, 4)
    await jobs.running("second", 2)

    await queues.set_quota(single, 1)
    await park(jobs, "third")
    for kind, name, namespace in (
        (kinds.CLUSTER_QUEUE, queues.full_name(), ""),
        (kinds.LOCAL_QUEUE, "user-queue", jobs.namespace),
    ):
        status = await status_when(single, kind, name, lambda s: counts(s) == (1, 2, 2), namespace)
        assert amounts_in(status, "default-flavor") == {"cpu": "4"}
    assert [run.outcome for run in jobs.runs()] == ["running"] * 4

    await together(jobs.delete("first"), jobs.delete("second"))
    await jobs.running("third")


async def test_whatever_is_missing_shows_on_the_workload_until_it_is_there(single, queues, jobs):
    name, flavor = queues.full_name(), queues.full_name("flavor")
    condition = await park(jobs, "job", saying="LocalQueue")
    assert condition["reason"] == "Inadmissible"
    assert "user-queue" in condition["message"]

    queue = build(kinds.LOCAL_QUEUE, "user-queue", jobs.namespace, spec={"clusterQueue": name})
    await queues.apply(single, kinds.LOCAL_QUEUE, queue)
    await waits(jobs, "job", f"ClusterQueue {name}")
    reason = "ClusterQueueDoesNotExist"
    await activity(single, kinds.LOCAL_QUEUE, "user-queue", reason, jobs.namespace)

    await queues.local(single, resourceGroups=resource_groups(1, flavor), wait=False)
    await waits(jobs, "job", flavor)
    await queues.apply(single, kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, flavor))
    await jobs.running("job")


async def test_jobs_that_cannot_run_say_why_and_hold_nobody_up(single, queues, jobs):
    await queues.local(single, 2)
    missing = {"kueue.x-k8s.io/priority-class": queues.full_name("priority-5")}
    await together(
        park(jobs, "large", requests=3, saying="cpu"),
        park(jobs, "gpu", requests={GPU: 1}, saying=GPU),
        park(jobs, "huge", requests="9E", pods=4, saying="larger than any quota"),
        park(jobs, "classless", labels=missing, saying=queues.full_name("priority-5")),
    )
    await start(jobs, "zero-gpus", requests={"cpu": 1, GPU: 0})
    await status_when(
        single, kinds.CLUSTER_QUEUE, queues.full_name(), lambda s: counts(s) == (4, 1, 1)
    )
    await priority(queues, single, 5)
    await only_admitted(jobs, "zero-gpus", "classless")


async def test_a_pod_is_charged_as_the_scheduler_would(single, queues, jobs):
    runtime = queues.full_name("runtime")
    overhead = {"podFixed": {"cpu": "250m"}}
    runtime_class = build(kinds.RUNTIME_CLASS, runtime, handler="kata", overhead=overhead)
    await queues.apply(single, kinds.RUNTIME_CLASS, runtime_class)
    limits = [{"type": "Container", "defaultRequest": {"cpu": "1"}, "max": {"cpu": "4"}}]
    limit_range = build(kinds.LIMIT_RANGE, "bounds", jobs.namespace, spec={"limits": limits})
    await queues.apply(single, kinds.LIMIT_RANGE, limit_range)
    await queues.local(single, 20)

    job = build_job(jobs.namespace, "job", "user-queue", pods=2)
    job["spec"]["template"]["spec"] |= {
        "runtimeClassName": runtime,
        "containers": [container("main", limits={"cpu": "4"})],
        "initContainers": [container("sidecar") | {"restartPolicy": "Always"}],
    }
    await single.client.create(kinds.JOB, job)
    workload = await jobs.wait_workload("job", has_quota)
    (assignment,) = workload["status"]["admission"]["podSetAssignments"]
    assert assignment["resourceUsage"] == {"cpu": "10500m"}

    await park(jobs, "over", requests=5, saying="limit of 4")
    await single.client.delete(kinds.LIMIT_RANGE, jobs.namespace, "bounds")
    await jobs.running("over")


async def test_a_victims_pods_stop_before_its_quota_is_given_away(single, queues, jobs):
    await queues.local(single, 2, preemption={"withinClusterQueue": "LowerPriority"})
    await start(jobs, "low", pods=2, stop_seconds=1)
    victims = await jobs.running("low", 2)
    newcomer = await start(jobs, "high", pods=2, labels=await priority(queues, single, 10))
    started = await jobs.running("high", 2)
    assert max(run.end for run in victims) < started[0].start

    victim = await jobs.workload("low")
    preempted = find_condition(victim, "Preempted")
    assert (preempted["status"], preempted["reason"]) == ("True", "InClusterQueue")
    assert name_of(newcomer) in preempted["message"]
    assert find_condition(victim, "Evicted")["reason"] == "Preempted"
    await eventually(
        lambda: messages(single, jobs.namespace, "Preempted"),
        lambda found: preempted["message"] in found,
    )

    jobs.finish("high")
    victim = await jobs.wait_workload("low", is_admitted)
    assert not is_true(victim, "Evicted")
    assert not is_true(victim, "Preempted")


async def test_a_closed_gate_holds_preemption_back_until_it_opens(single, queues, jobs):
    await queues.local(single, 1, preemption={"withinClusterQueue": "LowerPriority"})
    await start(jobs, "low")
    pod = {"containers": [container("main", requests={"cpu": "1"})]}
    gates = [{"name": "example.com/gate"}]
    gated = build_workload(jobs.namespace, "gated", pod, priority=10, preemptionGates=gates)
    await single.client.create(kinds.WORKLOAD, gated)

    def read():
        return single.client.get(kinds.WORKLOAD, jobs.namespace, "gated")

    await eventually(read, lambda workload: is_true(workload, "BlockedOnPreemptionGates"))
    await only_admitted(jobs, "low")
    opened = {**gates[0], "position": "Open", "lastTransitionTime": "2026-01-01T00:00:00Z"}
    patch = {"status": {"preemptionGates": [opened]}}
    await single.client.patch(kinds.WORKLOAD, jobs.namespace, "gated", patch, subresource="status")
    assert not is_true(await eventually(read, is_admitted), "BlockedOnPreemptionGates")


async def test_a_restart_forgets_no_usage_and_rewrites_no_workload(single, queues, jobs):
    await queues.local(single, 3)
    await start(jobs, "running", requests=2)
    await park(jobs, "waiting", requests=2)
    await jobs.running("running")
    before = await jobs.workload("waiting")
    await single.process.kill()
    await single.process.start()
    await start(jobs, "fits")
    assert await jobs.workload("waiting") == before
