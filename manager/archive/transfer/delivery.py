"""Puts a pod's upload, inputs and checkpoint in place, and then lets its command start."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing, suppress
from functools import partial
from itertools import zip_longest
from typing import TypeVar

import structlog

from dispatcher.api import keys
from dispatcher.api.formats.shapes import has_shape
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import LEASE
from dispatcher.api.metadata import files
from dispatcher.api.metadata.files import IN_CONTAINER, OUT_CONTAINER, WORK_FOLDER, is_within
from dispatcher.api.objects import key_of, labels_of, name_of, uid_of
from dispatcher.api.reports.archive import DAMAGED
from dispatcher.api.trees import FOLDER, Entry
from dispatcher.jobframework.files.plan import SHARED, Place, Source
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.agent_report import read_report
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from dispatcher.sidecar.remote import CommandError, Sidecar
from dispatcher.tasks import backoff
from manager.archive.store import CHECKPOINT, OUTPUTS, JobRef, TreeRef
from manager.archive.transfer import tar
from manager.archive.transfer.assignment import Assignment
from manager.archive.transfer.link import BYTES, FAILURES, Link, Waiter
from manager.archive.transfer.sources import find_source

_T = TypeVar("_T")
_BATCH_BYTES = 512 << 20
"""A transfer that breaks goes on from the last whole batch."""
_CHUNK = 256 << 10
_AGENT_SECONDS = 20.0
_KILL_SECONDS = 10.0
_LONGEST_SEEDING = 660.0
_MOST_COMMAND_FAILURES = 3
_log = structlog.get_logger()


class UndeliverableError(Exception):
    """Trying again would not help."""


class Delivery:
    def __init__(self, link: Link, waiter: Waiter, assignment: Assignment) -> None:
        self._link = link
        self._assignment = assignment
        self._plan = assignment.plan
        self._pod = waiter.pod
        self._store = link.archive.store
        self._sidecar = Sidecar(link.client, waiter.pod, IN_CONTAINER)
        self._namespace = key_of(waiter.pod)[0]
        # In the past by any clock, so that whatever the job writes gets another time.
        self._modified = int(parse_time(assignment.job["metadata"]["creationTimestamp"])) - 60

    async def run(self) -> None:
        try:
            if self._plan.upload:
                await self._send_upload()
            for source in self._plan.inputs:
                await self._send_input(source)
            if self._plan.changed_outputs:
                await self._retried(partial(self._sidecar.call, "remember", WORK_FOLDER))
            if self._plan.checkpoint:
                await self._restore_checkpoint()
            ending = ["0"]
        except UndeliverableError as error:
            ending = [str(files.NOT_DELIVERED), f"The job's files cannot be put in place: {error}"]
        for failures in range(1, 8):
            try:
                await self._sidecar.call("release", "in", *ending)
                return
            except ApiError:  # The container's end may cut off the answer.
                await asyncio.sleep(backoff(failures, 0.5, 10.0))

    async def _send_upload(self) -> None:
        is_shared = labels_of(self._pod).get(keys.FILES) == SHARED and await self._has_agent()
        answer = await self._ask_agent() if is_shared else ""
        if answer == "done":
            return
        is_seed = answer == "seed"
        key, sharing = (self._namespace, self._plan.upload), self._link.sharing
        if is_seed:
            sharing[key] = math.inf
        try:
            tree = await self._retried(partial(self._store.read_upload, *key), is_stored=True)
            await self._put(WORK_FOLDER, tree.entries)
            if is_seed:
                await self._retried(
                    partial(self._sidecar.call, "uploaded", timeout=_LONGEST_SEEDING)
                )
        finally:
            if is_seed:
                self._note_sharing()

    async def _has_agent(self) -> bool:
        namespace = self._link.archive.process.namespace
        try:
            heartbeat = await self._link.client.get(LEASE, namespace, AGENT_LEASE)
        except ApiError:
            return False
        return bool(heartbeat and (report := read_report(heartbeat)) and report.copies_uploads)

    async def _ask_agent(self) -> str:
        """Waits for as long as the agent is at work on this upload, in any pod."""
        began, key = time.monotonic(), (self._namespace, self._plan.upload)
        while True:
            async with self._link.questions:
                answer = await self._retried(partial(self._sidecar.call, "await-agent"))
            if answer in ("done", "busy"):
                self._note_sharing()
            is_overdue = (
                time.monotonic() > max(began, self._link.sharing.get(key, 0)) + _AGENT_SECONDS
            )
            if is_overdue or answer in ("done", "seed", "declined"):
                return answer
            await asyncio.sleep(0.1)

    def _note_sharing(self) -> None:
        now, sharing = time.monotonic(), self._link.sharing
        for key in [key for key, seen in sharing.items() if seen < now - _AGENT_SECONDS]:
            del sharing[key]
        sharing[self._namespace, self._plan.upload] = now

    async def _send_input(self, source: Source) -> None:
        """Lays the outputs out as `kfleet download` does, in a folder named for their job."""
        refs = await self._retried(partial(self._find_outputs, source), is_stored=True)
        has_any = False
        for ref in refs:
            read = partial(self._store.read_tree, self._namespace, ref.tree)
            tree = await self._retried(read, is_stored=True)
            entries = [e for e in tree.entries if not source.path or is_within(e.path, source.path)]
            has_any |= bool(entries)
            folder = f"{WORK_FOLDER}/{files.INPUTS_FOLDER}/{source.job}/{ref.task}".rstrip("/")
            await self._put(folder, entries)
        if not has_any:
            what = f"no {source.path} among its outputs" if source.path else "no outputs"
            raise UndeliverableError(f"job {source.job} has {what}")

    async def _find_outputs(self, source: Source) -> list[TreeRef]:
        job = await find_source(self._store, self._assignment.job, source)
        refs = await self._store.job(job).trees(OUTPUTS) if job else []
        if not (source.awaited and refs):
            return refs
        if self._has_succeeded(source):
            return [ref for ref in refs if not ref.details.get("exitCode")]
        succeeded = [ref for ref in refs if ref.details.get("exitCode") == 0]
        if len(succeeded) < refs[0].details.get("tasks", 1):
            raise UndeliverableError(f"job {source.job} was deleted before it had succeeded")
        return succeeded

    def _has_succeeded(self, source: Source) -> bool:
        process = self._link.archive.process
        for job_kind in process.job_kinds:
            job = process.cluster.view.get(job_kind.kind, self._namespace, source.name)
            if job and uid_of(job) == source.uid and (outcome := job_kind.outcome(job)):
                return outcome.succeeded
        return False

    async def _restore_checkpoint(self) -> None:
        await self._wait_for_predecessor()
        job = self._store.job(JobRef.of(self._assignment.job))
        find = partial(job.tree, CHECKPOINT, self._assignment.task)
        if (ref := await self._retried(find, is_stored=True)) is None:
            return
        read = partial(self._store.read_tree, self._namespace, ref.tree)
        tree = await self._retried(read, is_stored=True)
        stated = ref.details.get("times")
        times = stated if has_shape(stated, [int]) and stated else []
        for place in self._plan.checkpoint:
            entries, modified = _within(place, tree.entries, times)
            # What the upload or the image had there may since have been deleted by the job.
            present = {entry.path for entry in entries}
            if names := [f"./{name}" for name in place.names if name in present]:
                await self._retried(partial(self._sidecar.call, "remove", place.folder, *names))
            await self._put(place.folder, entries, modified)

    async def _wait_for_predecessor(self) -> None:
        """A pod that replaces another may start while that one is still saving its checkpoint."""
        task = uid_of(self._assignment.job), self._assignment.task
        for other in list(self._link.waiters.values()):
            theirs = other.assignment
            if (
                other.container == OUT_CONTAINER
                and theirs
                and (uid_of(theirs.job), theirs.task) == task
            ):
                # On a node that has died, it is never seen to end.
                grace = other.pod["spec"].get("terminationGracePeriodSeconds", 0)
                with suppress(TimeoutError):
                    await asyncio.wait_for(other.ended.wait(), grace + _KILL_SECONDS)

    async def _put(
        self, folder: str, entries: Sequence[Entry], times: Mapping[str, int] | None = None
    ) -> None:
        async def send(batch: Sequence[Entry]) -> None:
            async with self._link.deliveries, aclosing(self._as_tar(batch, times or {})) as chunks:
                await self._sidecar.send(chunks, "put", folder)

        # Filling a folder changes its time, so that is set once more at the end.
        folders = [entry for entry in entries if entry.type == FOLDER] if times else []
        for batch in _batches([*entries, *folders]):
            await self._retried(partial(send, batch))

    async def _as_tar(
        self, entries: Sequence[Entry], times: Mapping[str, int]
    ) -> AsyncGenerator[bytes, None]:
        sent, buffer, left = BYTES.labels(self._link.worker, "in"), bytearray(), 0
        async with aclosing(self._store.contents(self._namespace, entries)) as contents:
            async for entry, data in contents:
                if not left:
                    buffer += tar.header(entry, times.get(entry.path, self._modified))
                    left = entry.size
                buffer += data
                left -= len(data)
                if not left:
                    buffer += tar.padding(entry.size)
                if len(buffer) >= _CHUNK:
                    sent.inc(len(buffer))
                    yield bytes(buffer)
                    buffer.clear()
                    await asyncio.sleep(0)
        sent.inc(len(buffer))
        yield bytes(buffer) + tar.END

    async def _retried(self, step: Callable[[], Awaitable[_T]], *, is_stored: bool = False) -> _T:
        """Outlasts any outage. `is_stored` marks a read of the store, whose 404 is final."""
        failures = command_failures = 0
        while True:
            try:
                return await step()
            except ApiError as error:
                command_failures += isinstance(error, CommandError)
                is_lost = error.reason == DAMAGED or (is_stored and error.status in (404, 422))
                if is_lost or command_failures >= _MOST_COMMAND_FAILURES:
                    raise UndeliverableError(error.message) from None
                failures += 1
                self._report(error, failures)
            await asyncio.sleep(backoff(failures, 0.25, 30.0))

    def _report(self, error: ApiError, failures: int) -> None:
        pod, link = name_of(self._pod), self._link
        FAILURES.labels(link.worker, "in").inc()
        _log.info("files were not sent", cluster=link.worker, pod=pod, cause=error.message)
        if failures >= _MOST_COMMAND_FAILURES:
            message = f"Pod {pod} waits for its files: {error.message}"
            self._assignment.warn(link.archive.process.cluster, files.FILES_NOT_SENT, message)


def _within(
    place: Place, entries: Sequence[Entry], times: Sequence[int]
) -> tuple[list[Entry], dict[str, int]]:
    """Returns the entries that belong in a place, by their paths there, and the time of each."""
    roots = [place.stored_path(name) for name in place.names]
    start = len(place.prefix) + 1 if place.prefix else 0
    kept, modified = [], {}
    for entry, seconds in zip_longest(entries, times[: len(entries)]):
        if entry.path[start:] and any(not root or is_within(entry.path, root) for root in roots):
            kept.append(entry._replace(path=entry.path[start:]))
            if seconds is not None:
                modified[kept[-1].path] = seconds
    return kept, modified


def _batches(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    start = size = 0
    for end, entry in enumerate(entries, 1):
        size += entry.size
        if size >= _BATCH_BYTES or end == len(entries):
            yield entries[start:end]
            start, size = end, 0
