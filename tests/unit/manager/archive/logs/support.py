"""A recorder on a real store, and a kubelet that rotates, restarts and fails on demand."""

import asyncio
import re
from contextlib import asynccontextmanager

from dispatcher.api.formats.times import format_time
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import cancel
from kfleet.sandbox.waiting import eventually
from manager.archive.logs.catalog import Catalog
from manager.archive.logs.pod_recorder import PodRecorder
from manager.archive.logs.pod_state import Owner, PodState, Source
from manager.archive.logs.reading import LogReading, find_start
from manager.archive.logs.storage import StoredPod
from manager.archive.logs.streams import Streams
from tests.unit.manager.archive.support import JOB, make_store

START = 1_700_000_000
DOWN = ApiError(0, "Unreachable", "the link is cut")


class Kubelet:
    """One container. As a real kubelet does, it serves the newest file, and goes by seconds."""

    def __init__(self):
        self.lines, self.first, self.previous = [], 0, []
        self.clock, self.restarts, self.exited = START, 0, False
        self.error, self.open, self.most_open, self.hangs = None, 0, 0, False

    def say(self, *texts, seconds=0.25):
        for text in texts:
            self.clock += seconds
            stamp = f"{format_time(self.clock)[:-1]}.{int(self.clock % 1 * 1e9):09}Z"
            self.lines.append(f"{stamp} {text}\n".encode())

    def rotate(self):
        self.first = len(self.lines)

    def restart(self):
        self.previous, self.lines, self.first = self.lines[self.first :], [], 0
        self.restarts += 1

    def pod(self, name="p", *, deleting=False):
        times = {"startedAt": format_time(START)}
        ended = {"terminated": times | {"exitCode": 0, "finishedAt": format_time(self.clock)}}
        status = {"name": "main", "restartCount": self.restarts}
        status["state"] = ended if self.exited else {"running": times}
        metadata = {"name": name, "namespace": JOB.namespace, "uid": f"uid-{name}"}
        return {
            "metadata": metadata | ({"deletionTimestamp": "now"} if deleting else {}),
            "spec": {"containers": [{"name": "main"}]},
            "status": {
                "phase": "Succeeded" if self.exited else "Running",
                "containerStatuses": [status],
            },
        }

    async def request(self, _method, _path, **_options):
        if self.error:
            raise self.error
        return b"".join(self.lines[self.first :][-1:])

    @asynccontextmanager
    async def stream(self, _path, *, params, resource):
        if self.error:
            raise self.error
        lines, first = (self.previous, 0) if params["previous"] else (self.lines, self.first)
        since = params["sinceTime"].encode()[:19]
        start = next((n for n in range(first, len(lines)) if lines[n] >= since), len(lines))
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        try:
            yield _Stream(self, lines, start, params["follow"])
        finally:
            self.open -= 1


class _Stream:
    def __init__(self, kubelet, lines, position, follows):
        self.kubelet, self.lines, self.position, self.follows = kubelet, lines, position, follows
        self.rest = b""

    async def __anext__(self):
        kubelet = self.kubelet
        await asyncio.sleep(0)
        while not self.rest:
            if kubelet.error:
                raise kubelet.error
            if not kubelet.hangs and self.position < len(self.lines):
                self.rest, self.position = b"".join(self.lines[self.position :]), len(self.lines)
            elif not self.follows or kubelet.exited or self.lines is not kubelet.lines:
                raise StopAsyncIteration
            else:
                await asyncio.sleep(0.002)
        chunk, self.rest = self.rest[:777], self.rest[777:]
        return chunk


class Site:
    def __init__(self, folder, streams=8, **settings):
        self.folder, self.settings, self.kubelet = folder, settings, Kubelet()
        self.streams, self.task = Streams("test", streams), None
        self.is_lost = False

    def _client(self):
        if self.is_lost:
            raise DOWN
        return self.kubelet

    def start(self):
        """Starts a new process, which knows only what is stored."""
        self.store = make_store(self.folder, **self.settings)
        source = Source("w", self._client, self.streams)
        self.state = PodState(source, Catalog(self.store), Owner(JOB, 1, ""), self.kubelet.pod())
        self.recorder = PodRecorder(self.state, 0.01)
        self.task = asyncio.create_task(self.recorder.run())

    async def kill(self):
        await cancel(self.task)
        # A killed process has no thread that goes on writing.
        await eventually(lambda: not any((self.folder / "incoming").iterdir()))

    def report(self, **options):
        self.state.update(self.kubelet.pod(**options))

    async def end(self):
        self.kubelet.exited = True
        self.report()
        await asyncio.wait_for(self.task, 10)
        return await self.stored()

    async def stored(self, lines=None, since=None):
        """The stored lines, without their times or those in remarks."""
        pod = await StoredPod.read(self.store, JOB, self.state.key)
        if pod is None or "main" not in pod.logs:
            return []
        reading = LogReading(pod, "main", await find_start(pod, "main", lines, since))
        text = b"".join([chunk async for chunk in reading.more()]).decode()
        return re.sub(r"\d{4}-[\d:.T-]+Z ", "", text).splitlines()

    async def has(self, line):
        await eventually(self.stored, lambda lines: line in lines, timeout=10, what=line)
