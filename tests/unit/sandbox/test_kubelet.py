import asyncio

import pytest
from aiohttp import web

from kfleet.sandbox.fake_kubelet import kubelet
from kfleet.sandbox.fake_kubelet.history import History
from tests.unit.kube.server import serving


@pytest.mark.parametrize("removed", [True, False], ids=["removed", "api-server-died"])
async def test_a_finished_pod_is_deleted_only_if_the_api_server_left_it(monkeypatch, removed):
    monkeypatch.setattr(kubelet, "_REMOVAL_SECONDS", 60 if removed else 0.01)
    deletion = {"deletionTimestamp": "2026-01-01T00:00:00Z", "deletionGracePeriodSeconds": 0}
    pod = {
        "metadata": {"namespace": "ns", "name": "a", "uid": "a", **deletion},
        "spec": {"containers": [{"name": "main"}]},
        "status": {"phase": "Succeeded"},
    }
    async with serving() as server, await server.connect() as client:
        server.script = [web.json_response(pod)]
        fake = kubelet._FakePod(kubelet.Kubelet("w1", client, History()), pod)
        if removed:
            asyncio.get_running_loop().call_soon(fake.vanish)
        await fake.run()
    assert [request.method for request in server.requests] == ([] if removed else ["DELETE"])
