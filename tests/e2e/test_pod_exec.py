"""The exec client against a real API server, with the sandbox's kubelet behind it."""

import asyncio
import hashlib
import random

import pytest

from dispatcher.api.kinds import POD
from dispatcher.kube.errors import ApiError
from dispatcher.kube.pod_exec import STDERR, STDOUT, open_exec
from tests.e2e.support import eventually


@pytest.fixture
async def run(plane, namespace, tmp_path):
    plane.kubelet.command_folder = tmp_path
    container = {"name": "main", "image": "busybox", "command": ["sleep", "600"]}
    spec = {"containers": [container], "restartPolicy": "Never", "terminationGracePeriodSeconds": 1}
    await plane.client.create(
        POD, {"metadata": {"name": "p", "namespace": namespace}, "spec": spec}
    )

    def run(*command, **options):
        return open_exec(plane.client, namespace, "p", "main", command, **options)

    async def answers():
        try:
            async with run("true") as process:
                return await process.wait() == 0
        except ApiError:
            return False

    try:
        await eventually(answers)
        yield run
    finally:
        plane.kubelet.command_folder = None
        await plane.client.delete(POD, namespace, "p")


async def test_binary_data_streams_both_ways_until_the_input_is_closed(run):
    block = random.Random(1).randbytes(1 << 20)

    async def blocks():
        for _ in range(16):
            yield block

    received = hashlib.sha256()
    async with run("cat", stdin=True) as process:
        feeding = asyncio.create_task(process.feed(blocks()))
        async for chunk in process.stdout():
            received.update(chunk)
        await feeding
        assert await process.wait() == 0
    assert received.digest() == hashlib.sha256(block * 16).digest()


async def test_the_two_outputs_and_the_exit_code_arrive_apart(run):
    async with run("sh", "-c", 'printf "[$1]"; printf no >&2; exit 7', "sh", "") as process:
        assert sorted([part async for part in process]) == [(STDOUT, b"[]"), (STDERR, b"no")]
        assert (await process.wait(), process.stderr) == (7, b"no")


async def test_a_terminal_has_the_size_that_it_is_given(run):
    async with run("sh", "-c", "read line; stty size", stdin=True, tty=True) as process:
        await process.resize(120, 33)
        await process.write(b"\n")
        assert b"33 120" in b"".join([chunk async for chunk in process.stdout()])


async def test_a_failure_to_start_and_a_broken_connection_are_errors(run, plane, namespace):
    with pytest.raises(ApiError, match="no-such-program"):
        async with run("no-such-program") as process:
            await process.wait()
    with pytest.raises(ApiError, match='pods "absent" not found'):
        async with open_exec(plane.client, namespace, "absent", "main", ["true"]):
            pass
    async with run("sleep", "600") as process:
        await plane.client.reset_connections()
        with pytest.raises(ApiError, match="broke before the command ended"):
            await process.wait()
