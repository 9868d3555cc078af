"""Admission checks, inactive queues, and deleting what is in use."""

import time

from dispatcher.api import kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.keys import DISPATCH_CONTROLLER, IN_USE_FINALIZER
from dispatcher.api.objects import finalizers_of, is_deleting, key_of
from dispatcher.api.workloads import checks_of, has_quota, is_admitted
from kfleet.sandbox.servers.processes import metric_total
from tests.e2e.support import build, consistently, eventually, resource_groups, together
from tests.e2e.support.quota import (
    activity,
    amounts_in,
    counts,
    gone,
    park,
    start,
    status_when,
    waits,
)

STATUS_INTERVAL = 0.1


async def add_check(cluster, queues, word, controller="example.com/checker", *, active=True):
    name = queues.full_name(word)
    check = build(kinds.ADMISSION_CHECK, name, spec={"controllerName": controller})
    await queues.apply(cluster, kinds.ADMISSION_CHECK, check)
    set_condition(check, Condition("Active", active, "Tested", "says the test"), 0)
    patch = {"status": check["status"]}
    await cluster.client.patch(kinds.ADMISSION_CHECK, "", name, patch, subresource="status")
    return name


def requiring(*rules):
    rules = [{"name": rule} if isinstance(rule, str) else rule for rule in rules]
    return {"admissionChecksStrategy": {"admissionChecks": rules} if rules else None}


async def edit(cluster, queues, spec):
    await cluster.client.patch(kinds.CLUSTER_QUEUE, "", queues.full_name(), {"spec": spec})


async def two_flavors(cluster, queues):
    other = queues.full_name("flavor")
    await queues.apply(cluster, kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, other))
    groups = resource_groups(1)
    groups[0]["flavors"] += resource_groups(1, other)[0]["flavors"]
    return other, groups


async def with_checks(jobs, name, *checks):
    return await jobs.wait_workload(
        name,
        lambda found: has_quota(found) and {c["name"] for c in checks_of(found)} == set(checks),
    )


async def test_a_job_holds_quota_but_starts_only_when_its_checks_pass(single, queues, jobs):
    always, some = await add_check(single, queues, "all"), await add_check(single, queues, "some")
    other, groups = await two_flavors(single, queues)
    rules = requiring(always, {"name": some, "onFlavors": [other]})
    await queues.local(single, resourceGroups=groups, **rules)
    await jobs.submit("first", seconds="forever")
    first = await with_checks(jobs, "first", always)
    await jobs.submit("second", seconds="forever")
    await with_checks(jobs, "second", always, some)

    def reaches(*wanted):
        name = queues.full_name()
        return status_when(single, kinds.CLUSTER_QUEUE, name, lambda s: counts(s) == wanted)

    status = await reaches(0, 2, 0)
    assert amounts_in(status, other, field="flavorsReservation") == {"cpu": "1"}
    assert amounts_in(status, other) == {"cpu": "0"}
    assert not jobs.runs()

    patch = {"status": {"admissionChecks": [checks_of(first)[0] | {"state": "Ready"}]}}
    await single.client.patch(kinds.WORKLOAD, *key_of(first), patch, subresource="status")
    await jobs.running("first")
    assert amounts_in(await reaches(0, 2, 1), "default-flavor") == {"cpu": "1"}


async def test_a_workload_that_awaits_checks_follows_edits_of_its_queue(single, queues, jobs):
    old, new = await add_check(single, queues, "old"), await add_check(single, queues, "new")
    await queues.local(single, **requiring(old))
    await jobs.submit("job", seconds="forever")
    await with_checks(jobs, "job", old)
    await edit(single, queues, requiring(new))
    assert not is_admitted(await with_checks(jobs, "job", new))
    await edit(single, queues, requiring())
    await jobs.running("job")


async def test_a_job_must_be_resubmitted_when_its_queue_begins_to_dispatch(single, queues, jobs):
    manual = await add_check(single, queues, "manual")
    await queues.local(single, 1, **requiring(manual))
    await jobs.submit("reserved")
    await with_checks(jobs, "reserved", manual)
    await park(jobs, "waiting")
    dispatch = await add_check(single, queues, "dispatch", DISPATCH_CONTROLLER)
    await edit(single, queues, requiring(manual, dispatch))
    for name in ("reserved", "waiting"):
        await waits(jobs, name, "must be resubmitted")
    assert not jobs.runs()


async def test_an_inactive_queue_says_why_while_running_work_stays(single, queues, jobs):
    other, groups = await two_flavors(single, queues)
    await queues.local(single, resourceGroups=groups)
    await queues.local(single, name="neighbour")
    await start(jobs, "running")
    asleep = await add_check(single, queues, "asleep", active=False)
    one, two = [await add_check(single, queues, word, DISPATCH_CONTROLLER) for word in "ab"]
    sound = {"resourceGroups": groups, "stopPolicy": "None", **requiring()}
    for fault, reason, naming in (
        (requiring(one, two), "MultipleMultiKueueAdmissionChecks", two),
        (
            requiring({"name": one, "onFlavors": [other]}),
            "MultiKueueAdmissionCheckAppliedPerFlavor",
            one,
        ),
        (requiring("absent"), "AdmissionCheckNotFound", "absent"),
        (requiring(asleep), "AdmissionCheckInactive", "says the test"),
        ({"resourceGroups": resource_groups(9, "nowhere")}, "FlavorNotFound", "nowhere"),
        ({"stopPolicy": "Hold"}, "Stopped", "Hold"),
    ):
        await edit(single, queues, sound | fault)
        active = await activity(single, kinds.CLUSTER_QUEUE, queues.full_name(), reason)
        assert active["status"] == "False"
        assert naming in active["message"]
        if reason == "AdmissionCheckNotFound":
            await jobs.submit("waiting", seconds="forever")
        if "MultiKueue" not in reason:
            await waits(jobs, "waiting", naming)

    reason = "ClusterQueueIsInactive"
    await activity(single, kinds.LOCAL_QUEUE, "user-queue", reason, jobs.namespace)
    await start(jobs, "elsewhere", "neighbour")
    await edit(single, queues, sound)
    await jobs.running("waiting")
    assert [run.outcome for run in jobs.runs("running")] == ["running"]


async def test_nothing_in_use_is_deleted_from_under_its_workloads(single, queues, jobs):
    check = await add_check(single, queues, "check")
    flavor, groups = await two_flavors(single, queues)
    rules = requiring({"name": check, "onFlavors": [flavor]})
    await queues.local(single, resourceGroups=groups, **rules)
    await start(jobs, "running")
    used = [
        (kinds.ADMISSION_CHECK, "", check),
        (kinds.RESOURCE_FLAVOR, "", flavor),
        (kinds.CLUSTER_QUEUE, "", queues.full_name()),
    ]

    async def read():
        return [await single.client.get(*each) for each in used]

    await eventually(read, lambda found: all(IN_USE_FINALIZER in finalizers_of(o) for o in found))
    for each in used:
        await single.client.delete(*each)
    await activity(single, kinds.CLUSTER_QUEUE, queues.full_name(), "Terminating")
    await park(jobs, "late", saying="being deleted")
    await consistently(read, lambda found: all(o and is_deleting(o) for o in found), seconds=0.3)

    await jobs.running("running")
    jobs.finish("running")
    for each in used:
        await gone(single, *each)
    assert not jobs.runs("late")


async def test_the_quota_of_a_deleted_lender_cannot_be_borrowed(single, queues, jobs):
    root, child = queues.full_name("root"), queues.full_name("child")
    spec = {"parentName": root, "resourceGroups": resource_groups(2)}
    await queues.apply(single, kinds.COHORT, build(kinds.COHORT, child, spec=spec))
    await queues.local(single, 2, name="lender", cohortName=root)
    await queues.local(single, 0, cohortName=root)
    await jobs.submit("before", requests=4)
    await jobs.complete("before")
    for name, lender, cpus in (
        ("after-cohort", (kinds.COHORT, "", child), 3),
        ("after-queue", (kinds.CLUSTER_QUEUE, "", queues.full_name("lender")), 1),
    ):
        await single.client.delete(*lender)
        await gone(single, *lender)
        await park(jobs, name, requests=cpus, saying="cpu")


async def test_a_burst_of_changes_shares_its_status_writes(single, queues, jobs):
    await queues.local(single, 0)

    async def writes():
        text = (await single.client.request("GET", "/metrics", accept="text/plain")).decode()
        labels = {"resource": "clusterqueues", "subresource": "status"}
        return metric_total(text, "apiserver_request_total", **labels)

    before, began = await writes(), time.monotonic()
    await together(*(jobs.submit(f"job-{number}") for number in range(30)))
    await status_when(
        single, kinds.CLUSTER_QUEUE, queues.full_name(), lambda s: counts(s) == (30, 0, 0)
    )
    assert 0 < await writes() - before <= 3 + (time.monotonic() - began) / STATUS_INTERVAL
