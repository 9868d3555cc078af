"""What the other end-to-end tests assume of the fleet."""

import pytest
import yaml

from dispatcher.api.kinds import JOB, SECRET, SERVICE_ACCOUNT
from dispatcher.kube.connect import connect
from dispatcher.kube.errors import ApiError
from tests.bench.support.contestants import Arena
from tests.bench.support.load import burst
from tests.e2e.support import eventually


async def test_the_manager_s_way_to_a_worker_is_the_link_and_the_least_privilege(
    single, jobs, namespace, tmp_path
):
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text(yaml.safe_dump(await single.remote_kubeconfig()))
    await jobs.submit("theirs", "")
    async with await connect(kubeconfig) as client:
        await eventually(lambda: client.list(JOB, namespace))
        for kind in (SECRET, SERVICE_ACCOUNT):
            with pytest.raises(ApiError, match="may not"):
                await client.list(kind)
        for kind in (JOB, SECRET):
            with pytest.raises(ApiError, match="may not"):
                await client.patch(kind, namespace, "theirs", {})

        single.link.cut()
        with pytest.raises(ApiError) as refusal:
            await client.version(retry=False)
        assert refusal.value.status == 0


@pytest.mark.full
async def test_a_process_that_ends_unasked_is_started_again(single):
    process = single.process
    before = len(process.unasked_exits)
    process.send_signal(9)

    await eventually(lambda: process.running and process.unasked_exits[before:] == [-9])
    await process.ready()


@pytest.mark.full
async def test_an_instant_pod_costs_its_kubelet_one_write(fleet, namespace):
    floor = await burst(Arena(fleet), namespace, 12)

    assert floor.counted == 12
    by_kubelets = [n for key, n in floor.writes.items() if key[2].startswith("pods/")]
    assert sum(by_kubelets) == 12, floor.writes
