"""Snapshots and restores of a cluster's real etcd, as in docs/operators/backup.md."""

import asyncio
import os
import re
import shlex
import shutil

import orjson

from kfleet.sandbox.servers.control_plane import ETCD_DATA, ETCD_SOCKET
from kfleet.sandbox.waiting import together
from tests.reference import REPOSITORY

SNAPSHOT = "snapshot.db"


def documented(start):
    """The words of the guide's one command that begins so."""
    page = (REPOSITORY / "docs/operators/backup.md").read_text()
    lines = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines()
    [line] = {line.strip() for line in lines if line.strip().startswith(start)}
    return shlex.split(line, comments=True)


async def save(cluster):
    await _etcdctl(cluster, *documented("etcdctl snapshot save")[1:])


async def restore(cluster, *, bump_revision=False):
    """Leaves the controller manager stopped."""
    await together(cluster.controller_manager.kill(), cluster.api_server.kill())
    last_revision = await _revision(cluster)
    await cluster.etcd.kill()
    shutil.rmtree(cluster.folder / ETCD_DATA)
    await _etcdctl(cluster, "snapshot", "restore", SNAPSHOT, f"--data-dir={ETCD_DATA}")
    await cluster.start_etcd()
    if bump_revision:
        await _bump_revision(cluster, last_revision)
    await cluster.start_api_server()


async def _bump_revision(cluster, past):
    """What `--bump-revision --mark-compacted` does. This etcd is too old to have those flags."""
    while (revision := await _revision(cluster)) <= past:
        count = min(past + 1 - revision, 8)
        await together(*(_etcdctl(cluster, "put", "filler", "") for _ in range(count)))
    await _etcdctl(cluster, "compact", str(revision))


async def _revision(cluster):
    answer = await _etcdctl(cluster, "get", "filler", "--write-out=json")
    return orjson.loads(answer)["header"]["revision"]


async def _etcdctl(cluster, *arguments):
    process = await asyncio.create_subprocess_exec(
        cluster.programs / "etcdctl",
        *arguments,
        cwd=cluster.folder,
        env=os.environ | {"ETCDCTL_ENDPOINTS": f"unix://{ETCD_SOCKET}"},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    output, complaint = await process.communicate()
    assert process.returncode == 0, complaint.decode()
    return output
