"""Two managers with origins of their own share the workers and their quota."""

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    CLUSTER_QUEUE,
    JOB,
    LOCAL_QUEUE,
    MULTIKUEUE_CONFIG,
    RESOURCE_FLAVOR,
    WORKLOAD,
)
from dispatcher.api.objects import name_of
from kfleet.sandbox.fleet import KEEPING_NOTHING
from kfleet.sandbox.manifests import DEFAULT_FLAVOR
from kfleet.sandbox.queues import DEFAULT_QUEUE
from tests.e2e.dispatch.steps import nothing_left, says
from tests.e2e.support import build, eventually, together

SHARED = ("cloud", "gpu")
SECOND = {**KEEPING_NOTHING, "multiKueue": {"origin": "second", "gcInterval": "500ms"}}


async def copy_queue(queues, source, target):
    await target.client.apply(RESOURCE_FLAVOR, build(RESOURCE_FLAVOR, DEFAULT_FLAVOR))
    for kind in (MULTIKUEUE_CONFIG, ADMISSION_CHECK, CLUSTER_QUEUE, LOCAL_QUEUE):
        key = (queues.namespace, DEFAULT_QUEUE) if kind.namespaced else ("", queues.full_name())
        found = await source.client.get(kind, *key)
        await queues.apply(target, kind, build(kind, key[1], key[0], spec=found["spec"]))


@pytest.mark.full
async def test_each_runs_its_jobs_once_within_the_quota_that_they_share(fleet, plane, queues, jobs):
    await queues.dispatching(dict.fromkeys(SHARED, 1))
    theirs = jobs.on(plane)
    async with plane.running("manager", SECOND):
        for name in SHARED:
            await fleet.register(name, await fleet.workers[name].remote_kubeconfig(), manager=plane)
        await fleet.wait_until_active(*SHARED, manager=plane)
        await copy_queue(queues, fleet.manager, plane)
        await jobs.submit("ours", seconds="forever")
        await theirs.submit("theirs", seconds="forever")
        [ours], [other] = await jobs.running("ours"), await theirs.running("theirs")
        assert {ours.cluster, other.cluster} == set(SHARED)
        remote = await fleet.workers[other.cluster].client.get(JOB, jobs.namespace, "theirs")
        assert remote["metadata"]["labels"][keys.ORIGIN] == "second"

        waiting = [
            (each, f"{side}-{n}") for side, each in (("a", jobs), ("b", theirs)) for n in range(3)
        ]
        await together(*(each.submit(name) for each, name in waiting))
        for each, name in waiting:
            await says(each, name, "insufficient unused quota")
        jobs.finish("ours")
        theirs.finish("theirs")
        for each, name in [(jobs, "ours"), (theirs, "theirs"), *waiting]:
            await each.complete(name)
            assert each.ran_once(name)
        await nothing_left(fleet, jobs.namespace)

        for kind in (JOB, WORKLOAD):
            await plane.delete_all(kind, jobs.namespace)
        await queues.delete()
        await eventually(
            lambda: plane.client.list(CLUSTER_QUEUE),
            lambda left: queues.full_name() not in map(name_of, left),
        )
        for name in SHARED:
            await fleet.unregister(name, manager=plane)
