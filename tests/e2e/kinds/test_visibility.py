"""Kueue's visibility API, through the manager's API server."""

import orjson

from dispatcher.kube.errors import ApiError
from tests.e2e.support import eventually

API = "/apis/visibility.kueue.x-k8s.io/v1beta2"


async def test_pending_workloads_are_listed_with_their_positions(fleet, queues, jobs, namespace):
    await queues.local(fleet.manager, 0)
    for name in "abc":
        await jobs.submit(name)
        await jobs.wait_workload(name)

    async def pending(path):
        try:
            answer = await fleet.manager.client.request("GET", f"{API}/{path}", retry=False)
        except ApiError as error:
            return error.status
        return [
            (item["metadata"]["ownerReferences"][0]["name"], item["positionInClusterQueue"])
            for item in orjson.loads(answer)["items"]
        ]

    whole = f"clusterqueues/{queues.full_name()}/pendingworkloads"
    in_order = [("a", 0), ("b", 1), ("c", 2)]
    await eventually(lambda: pending(whole), lambda found: found == in_order, timeout=20)
    local = f"namespaces/{namespace}/localqueues/user-queue/pendingworkloads"
    assert await pending(f"{local}?offset=1&limit=1") == [("b", 1)]
    assert await pending(f"{local}?limit=many") == 400
    assert await pending("clusterqueues/absent/pendingworkloads") == 404
