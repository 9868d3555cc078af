"""The chart's archive keeps its files in its claim, whatever happens to its pod."""

import os

import pytest

from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import POD
from dispatcher.api.objects import name_of
from kfleet.sandbox.waiting import eventually

pytestmark = pytest.mark.full


async def test_an_upload_outlasts_the_archives_pod(fleet, member, neighbour, tmp_path):
    (tmp_path / "model").write_bytes(os.urandom(20 << 20))
    uploaded = (await member.kfleet("upload", str(tmp_path))).stdout.strip()
    [pod] = await fleet.manager.archive_pods()
    await fleet.manager.client.delete(POD, SYSTEM_NAMESPACE, name_of(pod))
    await eventually(
        fleet.manager.archive_pods, lambda pods: name_of(pod) not in map(name_of, pods), timeout=60
    )
    again = await member.kfleet("upload", str(tmp_path))
    assert again.stdout.strip() == uploaded and "; 0 B had to be sent" in again.stderr
    assert uploaded in (await member.kfleet("files", "list")).stdout
    assert uploaded not in (await neighbour.kfleet("files", "list")).stdout
    assert "Archive" not in await fleet.shell("kfleet doctor || true")
