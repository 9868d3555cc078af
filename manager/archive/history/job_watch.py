"""Records the jobs and Workloads in the archive's caches of the manager's cluster."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import structlog

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import CONFIG_MAP, MULTIKUEUE_CLUSTER, WORKLOAD
from dispatcher.api.metadata.exports import without_exports
from dispatcher.api.objects import annotations_of, editable_part, is_deleting, key_of, uid_of
from dispatcher.api.reports.records import Amounts
from dispatcher.api.store import Stored
from dispatcher.api.types import AnyJob, MutableWorkload, Workload
from dispatcher.api.workloads import is_finished
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.job.holds import SUBMITTING
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.members import member
from dispatcher.server.process import Process
from manager.archive.history.database.job_queries import present_jobs
from manager.archive.history.database.ledger import Ledger
from manager.archive.history.making.jobs import Observation, observe
from manager.archive.history.reader import Reader
from manager.archive.history.writer import Writer
from manager.recording.reporter import is_queued
from manager.recording.reports import Sighting, job_uid_of, sight

_GATHERING = 0.25
_AT_ONCE = 100
_SWEEP_INTERVAL = 600.0

_log = structlog.get_logger()


@dataclass(slots=True)
class _Changed:
    """A job that is to be recorded again."""

    job: tuple[JobKind, Stored[AnyJob]] | None = None
    """Its last version, which may have been deleted."""
    removed: list[Stored[Workload]] = field(default_factory=list)


def _by_job_uid(workload: Workload) -> tuple[str, ...]:
    return (uid,) if (uid := job_uid_of(workload)) else ()


class JobWatch:
    def __init__(
        self,
        process: Process,
        reader: Reader,
        writer: Writer,
        on_recorded: Callable[[Observation], None],
    ) -> None:
        self._cluster = process.cluster
        self._view = process.cluster.view
        self._job_kinds = process.job_kinds
        self._reader = reader
        self._writer = writer
        self.on_recorded = on_recorded
        self._changed: dict[str, _Changed] = {}
        self._has_changes = asyncio.Event()
        self._has_files: set[str] = set()
        self._runs = False
        self._cluster.watch(MULTIKUEUE_CLUSTER)
        self._workloads = self._cluster.watch(WORKLOAD)
        self._workloads.on_change(self._on_workload)
        for job_kind in self._job_kinds:
            informer = self._cluster.watch(job_kind.kind, optional=job_kind.has_crd)
            informer.on_change(partial(self._on_job, job_kind))
        self.has_taken_in = asyncio.Event()
        """Set once every job that was there at the start has been recorded."""

    def observe(self, sighting: Sighting) -> Observation:
        return observe(sighting, self._prices, time.time())

    async def run(self) -> None:
        self._runs = True
        await self._take_in()
        while True:
            while self._changed:
                await self._record_some()
            self.has_taken_in.set()
            self._has_changes.clear()
            await self._has_changes.wait()
            await asyncio.sleep(_GATHERING)

    async def sweep(self) -> None:
        """Closes the records of jobs that went unseen, as in a restore of etcd."""
        await self.has_taken_in.wait()
        job_kinds = {job_kind.kind.name: job_kind.kind for job_kind in self._job_kinds}
        while True:
            for uid, kind_name, namespace, name, _ in await self._reader.read_patiently(
                present_jobs
            ):
                if (kind := job_kinds.get(kind_name)) is None:
                    continue
                cached = self._view.store(kind).get((namespace, name))
                if (cached and cached.uid == uid) or self._workloads_of(uid):
                    continue
                with suppress(ApiError):
                    live = await self._cluster.client.get(kind, namespace, name)
                    if live is None or uid_of(live) != uid:
                        self._writer.submit(partial(Ledger.mark_gone, uid=uid))
            await asyncio.sleep(_SWEEP_INTERVAL)

    async def _take_in(self) -> None:
        """Finds the jobs that are new, or have changed, since an archive last ran."""
        versions = {
            uid: version for uid, *_, version in await self._reader.read_patiently(present_jobs)
        }
        for stored in self._view.store(WORKLOAD):
            self._on_workload(None, stored)
        for job_kind in self._job_kinds:
            for job in self._view.store(job_kind.kind):
                self._on_job(job_kind, None, job)
        for count, (uid, changed) in enumerate(list(self._changed.items())):
            sighting = self._sight(uid, changed) if uid in versions else None
            if sighting and sighting.version == versions[uid] and _is_settled(sighting):
                del self._changed[uid]
            if count % _AT_ONCE == 0:
                await asyncio.sleep(0)

    async def _record_some(self) -> None:
        commits = []
        for _ in range(min(len(self._changed), _AT_ONCE)):
            uid = next(iter(self._changed))
            try:
                sighting = self._sight(uid, self._changed.pop(uid))
                seen = sighting and self.observe(sighting)
            except Exception:
                _log.exception("reading a job for the history crashed, so it is left out", uid=uid)
                continue
            if sighting and seen:
                commits.append(self._writer.submit(partial(Ledger.record, seen=seen)))
                self.on_recorded(seen)
                await self._keep_files(sighting)
        await asyncio.gather(*commits)

    def _sight(self, uid: str, changed: _Changed) -> Sighting | None:
        workloads = self._workloads_of(uid)
        workloads += [_as_deleted(stored.load()) for stored in changed.removed]
        if changed.job:
            job_kind, last = changed.job
            cached = self._view.store(job_kind.kind).get(last.key)
            gone = cached is None or cached.uid != uid
            job = cached.load() if cached and not gone else last.load()
            is_ours = workloads or is_queued(job)
            return Sighting(job_kind, job, workloads, gone, True) if is_ours else None
        sighting = sight(self._view, workloads[0], None) if workloads else None
        if sighting is None:
            return None
        # The cache of jobs may be behind. A Workload whose job has really gone is soon deleted.
        if sighting.gone and not any(is_deleting(one) or is_finished(one) for one in workloads):
            return None
        return replace(sighting, workloads=workloads, has_all_workloads=True)

    async def _keep_files(self, sighting: Sighting) -> None:
        """Keeps the script and options of sbatch or of a sweep, for `kfleet resubmit`."""
        job, uid = sighting.job, uid_of(sighting.job)
        annotations = annotations_of(job)
        if sighting.gone:
            self._has_files.discard(uid)
        is_due = keys.SUBMISSION in annotations and annotations.get(keys.HOLD) != SUBMITTING
        if sighting.gone or not is_due or uid in self._has_files:
            return
        namespace, name = key_of(job)
        try:
            files = await self._cluster.client.get(CONFIG_MAP, namespace, f"{name}-files")
        except ApiError:
            return
        self._has_files.add(uid)
        owners = files["metadata"].get("ownerReferences", ()) if files else ()
        if files and any(owner["uid"] == uid for owner in owners):
            content = without_exports(files)
            self._writer.submit(partial(Ledger.put_files, uid=uid, config_map=content))

    def _workloads_of(self, uid: str) -> list[Workload]:
        return sorted(self._view.find(WORKLOAD, _by_job_uid, uid), key=key_of)

    def _prices(self, worker: str) -> Amounts:
        return dict(member(self._view, worker).prices) if worker else {}

    def _on_job(
        self, job_kind: JobKind, old: Stored[AnyJob] | None, new: Stored[AnyJob] | None
    ) -> None:
        for stored in (old, new) if self._runs else ():
            if stored:
                self._note(stored.uid).job = job_kind, stored

    def _on_workload(self, old: Stored[Workload] | None, new: Stored[Workload] | None) -> None:
        if not self._runs:
            return
        if new and (uid := job_uid_of(new.load())):
            self._note(uid)
        if old and (new is None or new.uid != old.uid) and (uid := job_uid_of(old.load())):
            self._note(uid).removed.append(old)

    def _note(self, uid: str) -> _Changed:
        self._has_changes.set()
        return self._changed.setdefault(uid, _Changed())


def _is_settled(sighting: Sighting) -> bool:
    """A job that may still run is recorded again in any case, so that its pods are followed."""
    return not sighting.gone and sighting.job_kind.outcome(sighting.job) is not None


def _as_deleted(workload: Workload) -> Workload:
    deleted: MutableWorkload = editable_part(workload, "metadata")
    deleted["metadata"].setdefault("deletionTimestamp", format_time(time.time()))
    return deleted
