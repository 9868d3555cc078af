"""Runs Kueue's published samples as they are, in the namespace that they name."""

from contextlib import asynccontextmanager
from functools import partial

from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import controller_of
from dispatcher.api.workloads import FINISHED, is_finished
from kfleet.sandbox.manifests import DEFAULT_FLAVOR
from kfleet.sandbox.waiting import eventually
from tests.reference import reference

NAMESPACE = "default"


@asynccontextmanager
async def applied(cluster, setup, *kinds):
    """Yields a function that lets so many jobs succeed, and returns their owner references."""
    made = await cluster.kubectl("apply", "-f", reference(f"examples/{setup}"), "-o", "name")
    try:
        yield partial(_succeed, cluster)
    finally:
        for kind in (*kinds, JOB, WORKLOAD):
            await cluster.delete_all(kind, NAMESPACE)
        # Every other test's queues use that flavor too.
        await cluster.kubectl("delete", *(n for n in made.split() if DEFAULT_FLAVOR not in n))


async def submit_sample(cluster, sample):
    await cluster.kubectl("create", "-f", reference(f"examples/{sample}"))


async def pods_running(cluster, namespace, pods, where=""):
    return await eventually(
        partial(cluster.history.running, namespace, cluster=where),
        lambda runs: len(runs) == pods,
        what=f"{pods} running pods",
    )


def finish_pods(cluster, namespace):
    for run in cluster.history.running(namespace, cluster=cluster.name):
        run.finish(0)


async def _succeed(cluster, jobs):
    async def workloads():
        finish_pods(cluster, NAMESPACE)
        return await cluster.client.list(WORKLOAD, NAMESPACE)

    found = await eventually(
        workloads,
        lambda found: len(found) >= jobs and all(map(is_finished, found)),
        what="the samples to finish",
    )
    assert {find_condition(each, FINISHED)["reason"] for each in found} == {"Succeeded"}
    return [controller_of(each) for each in found]
