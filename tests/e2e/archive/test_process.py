"""The archive's process, and the way to it through the manager."""

import pytest

from dispatcher.api.reports.archive import ARCHIVE_UNAVAILABLE, ROOT
from dispatcher.kube.errors import ApiError
from tests.e2e.support import eventually


async def test_the_manager_finds_a_restarted_archive_and_says_while_it_is_down(fleet, namespace):
    async def reason():
        with pytest.raises(ApiError) as refusal:
            await fleet.manager.client.request(
                "PUT", f"{ROOT}/namespaces/{namespace}/blocks/x", body=b"x" * 100000
            )
        return refusal.value.reason

    await eventually(reason, lambda found: found == "MethodNotAllowed")
    await fleet.archive.kill()
    assert await reason() == ARCHIVE_UNAVAILABLE
    await fleet.archive.start()
    await eventually(reason, lambda found: found == "MethodNotAllowed")
    await eventually(lambda: fleet.manager.process.metric("kfleet_archive_up"))
