"""Equips the manager, `on-prem` and `cloud` with the CRD and a fake operator of each kind."""

from contextlib import AsyncExitStack
from functools import partial

import pytest

from dispatcher.api import kinds
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.integrations.registry import JOB_KINDS, declare_kinds, kind_of_owner
from dispatcher.server.rbac import shipped_roles
from dispatcher.server.rbac.roles import role_objects, subject_of
from kfleet.sandbox.waiting import eventually, together
from tests.e2e.support.generic_operator import SIMULATION_KIND, every_operator
from tests.e2e.support.operators import fake_operators, install_crds
from tests.e2e.support.samples import pods_running
from tests.e2e.users.conftest import administrator  # noqa: F401
from tests.training import BUILDERS, SIMULATION, runtime_for

QUEUE = "user-queue"
MADE_UP = "lab.example.com/simulation"
_PARTS = {
    kinds.TRAIN_JOB: [kinds.JOBSET, kinds.TRAINING_RUNTIME, kinds.CLUSTER_TRAINING_RUNTIME],
    kinds.RAY_JOB: [kinds.RAY_CLUSTER],
}


def equipped(fleet):
    return [fleet.manager, fleet.workers["on-prem"], fleet.workers["cloud"]]


def kind_named(framework):
    return SIMULATION_KIND if framework == MADE_UP else JOB_KINDS[framework].kind


@pytest.fixture(scope="package")
async def operators(request, fleet):
    """Installs only the CRDs that the selected tests name, as each takes a while."""
    named = {
        kind_named(item.callspec.params["framework"])
        for item in request.session.items
        if "operators" in item.fixturenames and hasattr(item, "callspec")
        if "framework" in item.callspec.params
    }
    needed = {part for kind in named for part in (kind, *_PARTS.get(kind, ()))}
    await together(*(install_crds(cluster, *needed) for cluster in equipped(fleet)))
    async with AsyncExitStack() as stack:
        for cluster in equipped(fleet):
            await stack.enter_async_context(fake_operators(cluster, every_operator))
        yield


async def _declare_simulation(cluster):
    """Does what the chart and `kfleet cluster add` do for an entry of `kfleet.jobKinds`."""
    is_worker = cluster.process.role == "agent"
    processes = [cluster.process] if is_worker else [cluster.process, cluster.archive]
    for role in (process.role for process in processes):
        rules = shipped_roles.rules_for_kind(shipped_roles.process_rules(role), SIMULATION_KIND)
        account = subject_of(f"kfleet-{role}", SYSTEM_NAMESPACE)
        for kind, body in role_objects(f"simulations-{role}", rules, [account], SYSTEM_NAMESPACE):
            await cluster.client.apply(kind, body)
    if is_worker:
        await cluster.remote_token()
    await together(*(each.restart({"kfleet": {"jobKinds": [SIMULATION]}}) for each in processes))


@pytest.fixture
async def job(fleet, operators, namespace, framework):
    if framework == MADE_UP:
        declare_kinds([SIMULATION])
        await together(*map(_declare_simulation, equipped(fleet)))
        await fleet.wait_until_active("on-prem", "cloud")
    yield OneJob(fleet.manager, namespace, JOB_KINDS[framework])
    for cluster in equipped(fleet):
        await cluster.delete_all(kind_named(framework), namespace)
    for cluster in equipped(fleet) if framework == MADE_UP else ():
        # Once the processes forget the kind, nothing would remove its Workloads' finalizers.
        left = partial(
            cluster.client.list, kinds.WORKLOAD, namespace, labels="kueue.x-k8s.io/job-uid"
        )
        await eventually(left, lambda found: not found)


class OneJob:
    """The one job of a test, which is called `a`, and by default has three pods of one CPU."""

    def __init__(self, cluster, namespace, job_kind):
        self.cluster, self.namespace, self.job_kind = cluster, namespace, job_kind

    def build(self, **options):
        options = {"seconds": "forever", **options}
        return BUILDERS[self.job_kind.framework](self.namespace, "a", QUEUE, **options)

    async def submit(self, built=None, **options):
        built = built or self.build(**options)
        if kind_of_owner(built).runtime_kinds:
            await self.cluster.client.apply(kinds.TRAINING_RUNTIME, runtime_for(built))
        return await self.cluster.client.create(self.job_kind.kind, built)

    async def shows(self, holds, what):
        read = partial(self.cluster.client.get, self.job_kind.kind, self.namespace, "a")
        return await eventually(read, holds, what=what, timeout=20)

    async def runs(self, pods=3, cluster=""):
        return await pods_running(self.cluster, self.namespace, pods, cluster)

    async def delete(self):
        await self.cluster.client.delete(self.job_kind.kind, self.namespace, "a")
