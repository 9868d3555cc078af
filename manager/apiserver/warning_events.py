"""Repeats the warnings about a job's pods on a worker as Events on the manager's job.

Only warnings are watched, and none is cached. A pod is read only if its name suggests a job of
ours. A job gets at most one Event of each reason in `QUIET_SECONDS`, however many pods it has.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from functools import partial

import orjson
import structlog

from dispatcher.api.actions import event
from dispatcher.api.kinds import EVENT, POD
from dispatcher.api.objects import key_of, uid_of
from dispatcher.api.types import AnyJob, Event, ObjectReference
from dispatcher.controller.informer import split_lines
from dispatcher.integrations.kind import JobKind
from dispatcher.kube.client import ApiError, path_of
from dispatcher.kube.errors import from_status
from dispatcher.multicluster.core.remote_objects import manager_job_of, run_of
from dispatcher.server.process import Process
from dispatcher.tasks import Tasks, backoff
from manager.clusters.registry import Worker, Workers

QUIET_SECONDS = 30.0

_WATCH_SECONDS = 120
_FORBIDDEN_PAUSE = 300.0
_MAX_REMEMBERED = 4096
_STEM = 40
"""Kubernetes shortens a long name to make its pods' names, but leaves at least this much."""
_log = structlog.get_logger()


class WarningEvents:
    """The leader's task that watches each healthy worker's warning Events."""

    def __init__(self, process: Process, workers: Workers, job_kinds: Sequence[JobKind]) -> None:
        self._cluster = process.cluster
        self._workers = workers
        self._job_kinds = job_kinds
        self._last_repeated: dict[tuple[str, str], float] = {}
        self._workers_changed = asyncio.Event()
        workers.on_change(lambda _: self._workers_changed.set())

    async def run(self) -> None:
        watches: dict[Worker, asyncio.Task[None]] = {}
        async with Tasks() as tasks:
            while True:
                self._workers_changed.clear()
                healthy = {worker for worker in self._workers if worker.health.state == "healthy"}
                for worker in watches.keys() - healthy:
                    watches.pop(worker).cancel()
                for worker in healthy - watches.keys():
                    watches[worker] = tasks.spawn("warnings", partial(self._follow, worker))
                await self._workers_changed.wait()

    async def _follow(self, worker: Worker) -> None:
        client, version, failures = worker.cluster.client, "", 0
        while True:
            try:
                if not version:
                    # Start from now, because the last leader has repeated the earlier ones.
                    page = await client.request("GET", path_of(EVENT), params={"limit": "1"})
                    version = orjson.loads(page)["metadata"]["resourceVersion"]
                async for warning in _watch(worker, version):
                    version, failures = warning["metadata"]["resourceVersion"], 0
                    await self._repeat(worker, warning)
            except ApiError as error:
                failures += 1
                version = "" if error.status == 410 else version
                if error.status == 403:
                    if failures == 1:
                        _log.info("may not watch Events, so none is repeated", cluster=worker.name)
                    await asyncio.sleep(_FORBIDDEN_PAUSE)
            await asyncio.sleep(backoff(failures + 1, 0.2, 30.0))

    async def _repeat(self, worker: Worker, warning: Event) -> None:
        subject, reason = warning.get("involvedObject") or {}, warning.get("reason") or "Warning"
        for job_kind, remote in self._candidates(worker, subject):
            job = manager_job_of(self._cluster.view, job_kind, remote)
            told = self._last_repeated.get((uid_of(remote), reason), -QUIET_SECONDS)
            if job is None or time.monotonic() < told + QUIET_SECONDS:
                continue
            if await _is_about(worker, subject, remote):
                self._last_repeated.pop((uid_of(remote), reason), None)
                self._last_repeated[uid_of(remote), reason] = time.monotonic()
                if len(self._last_repeated) > _MAX_REMEMBERED:
                    del self._last_repeated[next(iter(self._last_repeated))]
                what = f"{subject['kind'].lower()} {subject['name']}"
                message = f"On worker {worker.name}, {what}: {warning.get('message', '')}"
                self._cluster.record(event(job_kind.kind, job, reason, message, warning=True))
                return

    def _candidates(
        self, worker: Worker, subject: ObjectReference
    ) -> Iterator[tuple[JobKind, AnyJob]]:
        """Yields our jobs on the worker whose name is a prefix of the Event's object's name."""
        namespace, name = subject.get("namespace", ""), subject.get("name", "")
        ends = [place for place, letter in enumerate(name[:_STEM]) if letter == "-"]
        for job_kind in self._job_kinds:
            if subject.get("kind") in (POD.name, job_kind.kind.name):
                for end in (_STEM, *reversed(ends)):
                    stem = f"{namespace}/{name[:end]}"
                    for remote in worker.cluster.view.find(job_kind.kind, _by_stem, stem):
                        yield job_kind, remote


async def _watch(worker: Worker, version: str) -> AsyncIterator[Event]:
    """Yields new and recurring warnings, and bookmarks, which only advance the version."""
    params = {
        "watch": "true",
        "allowWatchBookmarks": "true",
        "fieldSelector": "type=Warning",
        "resourceVersion": version,
        "timeoutSeconds": str(_WATCH_SECONDS),
    }
    stream = worker.cluster.client.stream(
        path_of(EVENT), params=params, verb="watch", resource=EVENT.plural
    )
    async with stream as chunks:
        lines = split_lines(chunks)
        while line := await _next_line(lines):
            change = orjson.loads(line)
            if change["type"] == "ERROR":
                raise from_status(change["object"])
            if change["type"] != "DELETED":
                yield change["object"]


async def _next_line(lines: AsyncIterator[bytes]) -> bytes:
    try:
        return await asyncio.wait_for(anext(lines, b""), _WATCH_SECONDS + 10)
    except TimeoutError:
        raise ApiError(0, "Timeout", "the watch of events went silent") from None


async def _is_about(worker: Worker, subject: ObjectReference, remote: AnyJob) -> bool:
    if subject["kind"] != POD.name:
        return bool(subject.get("uid") == uid_of(remote))
    pod = await worker.cluster.client.get(POD, key_of(remote)[0], subject["name"])
    return bool(pod and subject.get("uid") == uid_of(pod) and run_of(pod) == run_of(remote))


def _by_stem(job: AnyJob) -> tuple[str]:
    namespace, name = key_of(job)
    return (f"{namespace}/{name[:_STEM]}",)
