"""The manual's steps remove kfleet at the first try, and leave nothing that blocks a cluster."""

from dispatcher.api import kinds
from dispatcher.api.objects import finalizers_of, name_of
from dispatcher.api.reports.runs import RUN
from dispatcher.webhooks.configurations import CONFIGURATION_KINDS
from kfleet.sandbox.waiting import eventually, together
from tests.nodes.harness.layout import KUBECONFIG
from tests.nodes.harness.user import User


async def test_uninstalling_and_cleaning_up_work_the_first_time(fleet):
    admin = User(fleet, "default", KUBECONFIG)
    await admin.submit("finished", "true", "--wait")
    await admin.submit("waiting", "true", cpu="1000")

    await fleet.uninstall(fleet.manager)
    await together(*map(fleet.uninstall, fleet.workers.values()))

    for cluster in fleet.members:
        client = cluster.client
        await eventually(cluster.own_pods, lambda pods: not pods, what="kfleet's pods to end")
        for kind in CONFIGURATION_KINDS:
            assert not await client.list(kind)
        assert RUN.group not in " ".join(map(name_of, await client.list(kinds.API_SERVICE)))
        for kind in (kinds.WORKLOAD, kinds.CLUSTER_QUEUE, kinds.JOB):
            assert not any(map(finalizers_of, await client.list(kind)))
        assert await client.list(kinds.CLUSTER_QUEUE)
    waiting = await fleet.manager.client.get(kinds.JOB, "default", "waiting")
    assert waiting["spec"]["suspend"]
    for cluster in fleet.members:
        await cluster.kubectl("delete", "jobs", "--all", "--namespace=default")
