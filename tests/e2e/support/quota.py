"""What the tests of queues and quota share."""

from contextlib import asynccontextmanager

import yaml

from dispatcher.api import kinds
from dispatcher.api.conditions import find_condition
from dispatcher.api.objects import controller_of, key_of
from dispatcher.api.workloads import has_quota, is_admitted, is_evicted, is_finished
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build
from kfleet.sandbox.waiting import eventually, together
from tests.reference import REPOSITORY

EXAMPLES = REPOSITORY / "deploy" / "examples" / "quota"

_KINDS = {
    kind.name: kind
    for kind in (kinds.LOCAL_QUEUE, kinds.CLUSTER_QUEUE, kinds.COHORT, kinds.RESOURCE_FLAVOR)
}


@asynccontextmanager
async def applied(cluster, file):
    """Applies a manifest as it is. Afterwards its queues go, and all jobs in their namespaces."""
    objects = [each for each in yaml.safe_load_all(file.read_text()) if each]
    await cluster.apply_file(file)
    try:
        yield
    finally:
        await remove(cluster, objects)


async def remove(cluster, objects):
    for namespace in {key_of(each)[0] for each in objects} - {""}:
        for kind in (kinds.JOB, kinds.WORKLOAD):
            await cluster.delete_all(kind, namespace)
    doomed = [
        (_KINDS[each["kind"]], *key_of(each))
        for each in objects
        if each["kind"] in _KINDS and key_of(each)[1] != DEFAULT_FLAVOR
    ]
    await together(*(cluster.client.delete(*each) for each in doomed))
    for each in doomed:
        await gone(cluster, *each)


async def gone(cluster, kind, namespace, name):
    await eventually(
        lambda: cluster.client.get(kind, namespace, name),
        lambda found: found is None,
        what=f"{kind.name} {name} to go",
    )


async def admitted_flavors(jobs):
    """The flavors of each admitted Job."""
    return {
        controller_of(workload)["name"]: set(
            workload["status"]["admission"]["podSetAssignments"][0]["flavors"].values()
        )
        for workload in await jobs.workloads()
        if is_admitted(workload) and not is_evicted(workload) and not is_finished(workload)
    }


async def only_admitted(jobs, *names):
    return await eventually(
        lambda: admitted_flavors(jobs),
        lambda found: set(found) == set(names),
        what=f"just {names} to be admitted",
    )


async def start(jobs, name, *queue, **options):
    """Submits a Job that never ends, and waits until it is admitted."""
    await jobs.submit(name, *queue, seconds="forever", **options)
    return await jobs.wait_workload(name, is_admitted)


async def park(jobs, name, *queue, saying="", **options):
    """Submits a Job that never ends, and waits until it says why it cannot start."""
    await jobs.submit(name, *queue, seconds="forever", **options)
    return await waits(jobs, name, saying)


async def waits(jobs, name, saying=""):
    def explained(workload):
        message = find_condition(workload, "QuotaReserved")["message"]
        return not has_quota(workload) and saying.lower() in message.lower()

    return find_condition(await jobs.wait_workload(name, explained), "QuotaReserved")


async def status_when(cluster, kind, name, holds, namespace=""):
    found = await eventually(
        lambda: cluster.client.get(kind, namespace, name),
        lambda queue: holds(queue["status"]),
        what=f"the status of {kind.name} {name}",
    )
    return found["status"]


async def activity(cluster, kind, name, reason, namespace=""):
    """The `Active` condition, once it has this reason."""
    status = await status_when(
        cluster, kind, name, lambda status: status["conditions"][0]["reason"] == reason, namespace
    )
    return status["conditions"][0]


def counts(status):
    return status["pendingWorkloads"], status["reservingWorkloads"], status["admittedWorkloads"]


def amounts_in(status, flavor, figure="total", field="flavorsUsage"):
    (entry,) = (each for each in status[field] if each["name"] == flavor)
    return {resource["name"]: resource[figure] for resource in entry["resources"]}


async def priority(queues, cluster, value):
    """The labels that give a Job this priority."""
    name = queues.full_name(f"priority-{value}")
    kind = kinds.WORKLOAD_PRIORITY_CLASS
    await queues.apply(cluster, kind, build(kind, name, value=value))
    return {"kueue.x-k8s.io/priority-class": name}


async def messages(cluster, namespace, reason):
    events = await cluster.client.list(kinds.EVENT, namespace, fields=f"reason={reason}")
    return [event["message"] for event in events]
