"""The chart's own ports, in the node's network."""

import pytest

from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.objects import status_of
from kfleet.sandbox.waiting import eventually
from tests.nodes.harness.fleet import documented

pytestmark = pytest.mark.full


async def test_a_manager_in_the_hosts_network_queues_jobs_and_serves_logs(fleet, member):
    manager = fleet.manager
    upgrade, *_ = documented("install.md", "helm upgrade")
    ports = "ports.webhooks=10260,ports.userAPI=10261,ports.probes=10262"
    fleet.installed = False
    # The cluster has one node, and so room for one pod with these ports.
    await fleet.shell(f"{upgrade} --set hostNetwork=true,replicas=1,{ports}", on=manager)
    await manager.kubectl(
        "rollout", "status", "deployment/kfleet-manager", "-n", SYSTEM_NAMESPACE, "--timeout=180s"
    )
    [pod] = await eventually(manager.own_pods, lambda pods: len(pods) == 1, timeout=90)
    assert status_of(pod)["podIP"] == status_of(pod)["hostIP"]
    await fleet.serves_logs()
    assert (await member.submit("a", "echo works", "--follow")).stdout == "works\n"
