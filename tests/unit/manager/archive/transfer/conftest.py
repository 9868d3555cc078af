"""The sidecar's script as local processes, with busybox and with the sandbox's stand-in for it."""

import asyncio
import os
import shutil
import signal
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from dispatcher.sidecar import remote
from dispatcher.sidecar.__main__ import install
from kfleet.sandbox.fake_kubelet.local_pod import write_busybox
from tests.nodes.harness.layout import TOOLS

POD = {"metadata": {"namespace": "team", "name": "fit-abc", "uid": "pod-1"}}


class _Process:
    """The part of `RemoteProcess` that a `Sidecar` uses."""

    def __init__(self, process):
        self._process = process
        self.stderr = b""

    async def write(self, data):
        with suppress(ConnectionError):
            self._process.stdin.write(data)
            await self._process.stdin.drain()
            return True
        return False

    async def close_stdin(self):
        self._process.stdin.close()

    async def stdout(self):
        while chunk := await self._process.stdout.read(1 << 15):
            yield chunk

    async def wait(self):
        self.stderr += await self._process.stderr.read()
        return await self._process.wait()

    async def communicate(self, chunks):
        async for chunk in chunks:
            await self.write(chunk)
        await self.close_stdin()
        return await self.wait()


class LocalPod:
    def __init__(self, folder, busybox):
        self.tools, self.work = folder / "tools", folder / "work"
        self.tools.mkdir()
        install(self.tools, busybox)
        self.sidecar = remote.Sidecar(SimpleNamespace(name="worker"), POD, "any")
        self.calls = []
        self._started = []

    async def start(self, *arguments, cwd=None):
        process = await asyncio.create_subprocess_exec(
            *(self.tools / "busybox", "sh", self.tools / "files.sh", *arguments),
            **dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE),
            env={"KFLEET_POD_UID": POD["metadata"]["uid"]},
            cwd=cwd,
            start_new_session=True,
        )
        self._started.append(process)
        return process

    @asynccontextmanager
    async def open_exec(self, _client, _namespace, _pod, _container, command, *, stdin):
        self.calls.append(command[3])
        yield _Process(await self.start(*command[3:]))

    async def stop(self):
        for process in self._started:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()


@pytest.fixture(params=["busybox", "stand-in"])
def busybox(request, tmp_path):
    if request.param == "stand-in":
        return write_busybox(tmp_path)
    if found := shutil.which("busybox", path=f"{TOOLS}/usr/bin"):
        return Path(found)
    return pytest.skip("the tests on real nodes have not fetched busybox")


@pytest.fixture
async def bare_pod(tmp_path, busybox, monkeypatch):
    made = LocalPod(tmp_path, busybox)
    monkeypatch.setattr(remote, "open_exec", made.open_exec)
    yield made
    await made.stop()


@pytest.fixture
async def pod(bare_pod):
    """Its first container has started, and waits to be released."""
    bare_pod.first = await bare_pod.start("in", bare_pod.work)
    await bare_pod.sidecar.call("recall", "initial")
    return bare_pod
