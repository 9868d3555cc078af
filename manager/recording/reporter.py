"""Reports jobs to the archive, just before kfleet lets their Workloads go."""

import asyncio
from contextlib import suppress
from functools import partial

import orjson
import structlog
from prometheus_client import Counter

from dispatcher.api import keys
from dispatcher.api.actions import Create, Patch, Write
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import controller_of, finalizers_of, is_deleting, labels_of, uid_of
from dispatcher.api.reports.records import REPORT_PATH
from dispatcher.api.store import Stored
from dispatcher.api.types import AnyJob, Workload
from dispatcher.api.workloads import by_owner, owner_value
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.policy.submission import submitter_of
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process
from manager.apiserver.archive_link import ArchiveLink
from manager.recording import finalizer
from manager.recording.reports import Sighting, job_uid_of, sight

RECORDS_LOST = Counter(
    "kfleet_records_lost", "Jobs that left the manager before the archive had recorded them."
)

_TIMEOUT = 1.0
_PAUSE = 2.0
"""For how long after a failure no write waits for the archive."""
_MAX_KEPT = 10_000

_log = structlog.get_logger()


class Reporter:
    def __init__(self, process: Process, link: ArchiveLink) -> None:
        self.link = link
        self._view = process.cluster.view
        self._clock = process.clock
        self._paused_until = 0.0
        self._leads = False
        self._deleted: dict[str, Stored[AnyJob]] = {}
        """By UID: the last version of each deleted job whose Workload is still there."""
        self._unsent: dict[tuple[str, str], Sighting] = {}
        """Reports that no Workload can be kept for."""
        self._has_unsent = asyncio.Event()
        process.cluster.watch(WORKLOAD).on_change(self._on_workload_change)
        for job_kind in process.job_kinds:
            informer = process.cluster.watch(job_kind.kind, optional=job_kind.has_crd)
            informer.on_change(partial(self._on_job_change, job_kind))

    async def amend(self, write: Write) -> Write:
        """Adds the history's part to any write that the manager sends to its own cluster."""
        if write.kind is not WORKLOAD:
            return write
        if isinstance(write, Create):
            return self._amend_creation(write)
        if not isinstance(write, Patch) or (remaining := finalizer.finalizers_in(write)) is None:
            return write
        stored = self._view.get(WORKLOAD, write.namespace, write.name)
        if stored is None:
            return write
        if finalizer.ends_workload(stored, remaining):
            return await self._amend_ending(write, stored)
        # The Workload was made by someone else, such as Kueue, and becomes kfleet's now.
        is_taken_over = finalizer.is_guarded(set(remaining) - set(finalizers_of(stored)))
        if is_taken_over and self.link.installed and not is_deleting(stored):
            return finalizer.with_finalizer(write, True)
        return write

    def sight(self, workload: Workload) -> Sighting | None:
        deleted = self._deleted.get(job_uid_of(workload))
        return sight(self._view, workload, deleted.load() if deleted else None)

    async def send(self, sighting: Sighting, timeout: float = 30.0) -> None:
        """Returns once the archive has stored the job. Raises ApiError."""
        try:
            async with (
                asyncio.timeout(timeout),
                self.link.open("POST", REPORT_PATH, body=orjson.dumps(sighting.to_json())),
            ):
                pass
        except TimeoutError:
            raise ApiError(504, "Timeout", "the archive has not confirmed a record") from None

    def send_later(self, sighting: Sighting) -> None:
        key = uid_of(sighting.job), "".join(map(uid_of, sighting.workloads))
        self._unsent[key] = sighting
        self._has_unsent.set()
        if len(self._unsent) > _MAX_KEPT:
            report_loss(self._unsent.pop(next(iter(self._unsent))))

    async def run(self) -> None:
        """Sends what `send_later` was given, for as long as this replica leads."""
        self._leads = True
        while True:
            await self._has_unsent.wait()
            self._has_unsent.clear()
            while self._unsent and self.link.installed:
                key, sighting = next(iter(self._unsent.items()))
                try:
                    await self.send(sighting)
                except ApiError as error:
                    if error.status != 422:
                        await self._clock.sleep(_PAUSE)
                        continue
                    report_loss(sighting)
                if self._unsent.get(key) is sighting:
                    del self._unsent[key]

    def _amend_creation(self, create: Create) -> Create:
        metadata = create.body["metadata"]
        if not (self.link.installed and finalizer.is_guarded(metadata.get("finalizers", ()))):
            return create
        owner = controller_of({"metadata": metadata})
        job_kind = kind_of_owner(owner)
        if owner is None or job_kind is None:
            return create
        job = self._view.get(job_kind.kind, metadata["namespace"], owner["name"])
        return finalizer.held_from_creation(create, submitter_of(job) if job else "")

    async def _amend_ending(self, write: Patch, stored: Workload) -> Patch:
        sighting = self.sight(stored) if self.link.installed else None
        if sighting is None or await self._send_quickly(sighting):
            return finalizer.with_finalizer(write, False)
        if finalizer.may_hold(stored, sighting):
            return finalizer.holding(write, stored, sighting, self._clock.time())
        self.send_later(sighting)
        return finalizer.with_finalizer(write, False)

    async def _send_quickly(self, sighting: Sighting) -> bool:
        if self.link.problem or self._clock.monotonic() < self._paused_until:
            return False
        with suppress(ApiError):
            await self.send(sighting, _TIMEOUT)
            return True
        self._paused_until = self._clock.monotonic() + _PAUSE
        return False

    def _on_workload_change(
        self, old: Stored[Workload] | None, new: Stored[Workload] | None
    ) -> None:
        if self._deleted and old and new is None:
            workload = old.load()
            siblings = (
                self._view.store(WORKLOAD).keys_in(by_owner, name) for name in by_owner(workload)
            )
            if not any(siblings):
                self._deleted.pop(job_uid_of(workload), None)

    def _on_job_change(
        self, job_kind: JobKind, old: Stored[AnyJob] | None, new: Stored[AnyJob] | None
    ) -> None:
        if old is None or (new and new.uid == old.uid) or not self.link.installed:
            return
        owned = self._view.find(WORKLOAD, by_owner, owner_value(job_kind.kind.name, *old.key))
        job = old.load()
        if any(finalizers_of(workload) and job_uid_of(workload) == old.uid for workload in owned):
            self._deleted[old.uid] = old
            if len(self._deleted) > _MAX_KEPT:
                del self._deleted[next(iter(self._deleted))]
        elif self._leads and is_queued(job) and not job_kind.outcome(job):
            # A job that is held has no Workload which could wait for its record.
            self.send_later(Sighting(job_kind, job, gone=True))


def is_queued(job: AnyJob) -> bool:
    """Whether the job names a queue itself, and is not a part of another."""
    return keys.QUEUE_NAME in labels_of(job) and kind_of_owner(controller_of(job)) is None


def report_loss(sighting: Sighting) -> None:
    RECORDS_LOST.inc()
    metadata = sighting.job["metadata"]
    _log.error(
        "a job may be missing from the history, as the archive has not recorded it in time",
        namespace=metadata["namespace"],
        job=metadata["name"],
        uid=metadata["uid"],
    )
