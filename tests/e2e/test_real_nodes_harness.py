"""The harness of `tests/nodes` leaves nothing on the machine, even when its starter is killed."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import pytest

from kfleet.sandbox.servers.children import import_variables
from tests.e2e.support import eventually
from tests.nodes.harness import cgroups, downloads, supervisor
from tests.nodes.harness.commands import run
from tests.nodes.harness.layout import STATE

pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]

START_A_POD = (
    "until kubectl run left --image=busybox -- sleep 600; do sleep 1; done 2>/dev/null >&2; "
    "kubectl wait pod/left --for=condition=Ready --timeout=120s; sleep 600"
)
STARTER = f"""
import asyncio
from tests.nodes.harness import supervisor

async def main():
    async with supervisor.nodes():
        await supervisor.run_inside("sh", "-c", {START_A_POD!r})

asyncio.run(main())
"""


async def state_of_the_machine():
    settings = ("vm/overcommit_memory", "kernel/panic", "net/ipv4/ip_forward")
    return {
        "mounts": Path("/proc/self/mounts").read_text(),
        "links": Path("/proc/net/dev").read_text().count(":"),
        "settings": [Path("/proc/sys", name).read_text() for name in settings],
        "cgroups": [folder for folder in cgroups.children_named(cgroups.HUB) if folder.exists()],
        "namespaces": await run("lsns", "--noheadings", "--output=NS", "--type=pid"),
        "files": list(STATE.glob("*")),
    }


async def test_nothing_is_left_after_the_starter_is_killed():
    if obstacle := supervisor.obstacle():
        pytest.skip(f"Real nodes are left out, because {obstacle}.")
    assert supervisor.running() is None, "Stop the nodes that are up first: make nodes-down"
    await downloads.download()
    before = await state_of_the_machine()
    starter = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", STARTER),
        stdout=asyncio.subprocess.PIPE,
        env=os.environ | import_variables(),
        start_new_session=True,
    )
    try:
        assert b"condition met" in await starter.stdout.readline()
        during = await state_of_the_machine()
    finally:
        os.killpg(starter.pid, signal.SIGKILL)

    assert {key for key in before if during[key] != before[key]} == {"cgroups", "namespaces"}
    await eventually(state_of_the_machine, before.__eq__, timeout=120, what="the nodes to go")
    await eventually(lambda: supervisor.running() is None, what="the supervisor to end")
