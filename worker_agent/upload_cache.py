"""Copies a sweep's upload from the first pod that gets it to the other pods of this worker.

So the archive sends an upload across the link once. The agent asks one pod to `seed` it: the
archive sees that and sends the upload there, and the agent reads it back. Every other pod is told
to `take` it. Nothing depends on this, as the archive itself serves any pod that the agent does not.
"""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import IO

import structlog

from dispatcher.api import keys
from dispatcher.api.kinds import POD
from dispatcher.api.metadata.files import IN_CONTAINER, WORK_FOLDER
from dispatcher.api.objects import is_deleting, key_of
from dispatcher.api.store import Stored
from dispatcher.api.types import Pod
from dispatcher.jobframework.files.plan import SHARED, read_plan
from dispatcher.jobframework.files.pods import awaits_files
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process
from dispatcher.sidecar.remote import Sidecar
from dispatcher.tasks import Tasks

_FOLDER = "/var/tmp"
_CHUNK = 1 << 20
_COPIES_AT_ONCE = 16
_LONGEST_SEEDING = 6 * 3600.0
_KEPT_UNUSED = 24 * 3600.0
_log = structlog.get_logger()


@dataclass(eq=False)
class _Upload:
    seeding: asyncio.Lock = field(default_factory=asyncio.Lock)
    file: IO[bytes] | None = None
    """A tar archive, once it is whole. It has no name, so nothing is left if the agent dies."""
    size: int = 0
    is_too_large: bool = False
    users: int = 0
    used_at: float = 0.0


class UploadCache:
    def __init__(self, process: Process) -> None:
        self._cluster = process.cluster
        self._clock = process.clock
        self._capacity = process.configuration.kfleet.transfer.cache_size
        self._uploads: dict[tuple[str, str], _Upload] = {}
        """By namespace and upload, so that no namespace is given what another's pod has seeded."""
        self._serving: dict[str, asyncio.Task[None]] = {}
        self._copies = asyncio.Semaphore(_COPIES_AT_ONCE)
        self._tasks = Tasks()

    async def run(self) -> None:
        waiting = self._cluster.watch_separately(
            POD, f"{keys.FILES}={SHARED}", "status.phase=Pending"
        )
        waiting.on_change(self._pod_changed)
        async with self._tasks:
            while True:
                await asyncio.sleep(_KEPT_UNUSED / 24)
                for key, upload in list(self._uploads.items()):
                    if not upload.users and self._clock.monotonic() > upload.used_at + _KEPT_UNUSED:
                        self._drop(key)

    def _pod_changed(self, old: Stored[Pod] | None, new: Stored[Pod] | None) -> None:
        pod = new.load() if new else None
        waits = pod is not None and awaits_files(pod) and not is_deleting(pod)
        is_over = old and not (new and waits and new.uid == old.uid)
        if old and is_over and (task := self._serving.pop(old.uid, None)):
            task.cancel()
        if new and pod and waits and new.uid not in self._serving:
            self._serving[new.uid] = self._tasks.spawn("upload cache", partial(self._serve, pod))

    async def _serve(self, pod: Pod) -> None:
        plan = read_plan(pod)
        if plan is None or not plan.upload:
            return None
        sidecar = Sidecar(self._cluster.client, pod, IN_CONTAINER)
        upload = self._uploads.setdefault((key_of(pod)[0], plan.upload), _Upload())
        upload.users += 1
        try:
            async with upload.seeding:
                if upload.file is None and not upload.is_too_large:
                    return await self._seed(sidecar, upload)
            if upload.file is None:
                await sidecar.call("decline")
                return None
            async with self._copies:
                await sidecar.send(_chunks(upload.file), "take", WORK_FOLDER)
                await sidecar.call("confirm")
        except (ApiError, OSError) as error:
            _log.info(
                "an upload is left to the archive", pod="/".join(key_of(pod)), error=str(error)
            )
            with suppress(ApiError):
                await sidecar.call("decline")
        finally:
            upload.users -= 1
            upload.used_at = self._clock.monotonic()
        return None

    async def _seed(self, sidecar: Sidecar, upload: _Upload) -> None:
        # The pod goes on as soon as it has printed the upload, which cancels this task.
        reading = asyncio.ensure_future(self._read(sidecar, upload))
        try:
            await asyncio.shield(reading)
        except asyncio.CancelledError:
            with suppress(ApiError, OSError, TimeoutError):
                await asyncio.wait_for(reading, 10)
            raise

    async def _read(self, sidecar: Sidecar, upload: _Upload) -> None:
        file = tempfile.TemporaryFile(dir=_FOLDER)  # noqa: SIM115
        try:
            async with sidecar.output("seed", WORK_FOLDER, timeout=_LONGEST_SEEDING) as chunks:
                async for chunk in chunks:
                    upload.size += len(chunk)
                    if not self._make_room():
                        upload.is_too_large = upload.size > self._capacity
                        return
                    await asyncio.to_thread(file.write, chunk)
            await asyncio.to_thread(file.flush)
            upload.file = file
            _log.info("an upload is cached", namespace=key_of(sidecar.pod)[0], size=upload.size)
        finally:
            if upload.file is None:
                upload.size = 0
                with suppress(OSError):
                    file.close()

    def _make_room(self) -> bool:
        """Drops the uploads that were used longest ago. Returns whether the rest now fit."""
        while sum(upload.size for upload in self._uploads.values()) > self._capacity:
            idle = [key for key, upload in self._uploads.items() if not upload.users]
            if not idle:
                return False
            self._drop(min(idle, key=lambda key: self._uploads[key].used_at))
        return True

    def _drop(self, key: tuple[str, str]) -> None:
        if file := self._uploads.pop(key).file:
            file.close()


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    offset = 0
    while chunk := await asyncio.to_thread(os.pread, file.fileno(), _CHUNK, offset):
        offset += len(chunk)
        yield chunk
