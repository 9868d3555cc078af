"""Tells the store what unfinished jobs need and what each namespace may keep, and collects."""

import asyncio
import time
from contextlib import suppress
from functools import partial

import structlog

from dispatcher.api import keys
from dispatcher.api.formats.sizes import parse_size
from dispatcher.api.kinds import NAMESPACE, WORKLOAD
from dispatcher.api.objects import annotations_of, key_of, uid_of
from dispatcher.api.trees.entries import is_id
from dispatcher.api.types import AnyJob
from dispatcher.api.workloads import by_owner, is_placed, owner_value
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.job.holds import is_cancelled
from dispatcher.kube.errors import ApiError
from manager.archive.context import Archive
from manager.archive.store import Needed

_log = structlog.get_logger()
_JOBS_PER_STEP = 200


def setup(archive: Archive) -> None:
    archive.store.needed = partial(_needed, archive)
    archive.store.quota = partial(_quota, archive)
    archive.process.when_leading("garbage collection", partial(_collect, archive))


async def _needed(archive: Archive, namespace: str) -> Needed:
    needed = Needed()
    for job_kind in archive.process.job_kinds:
        jobs = archive.process.cluster.view.store(job_kind.kind)
        for number, stored in enumerate([job for job in jobs if job.key[0] == namespace]):
            if number % _JOBS_PER_STEP == 0:
                await asyncio.sleep(0)
            job = stored.load()
            if not _is_over(archive, job_kind, job):
                needed.jobs.add(uid_of(job))
                for needs in archive.needs:
                    needed.jobs.update(await needs(job))
                needed.uploads.update(filter(is_id, [annotations_of(job).get(keys.UPLOAD, "")]))
    return needed


def _is_over(archive: Archive, job_kind: JobKind, job: AnyJob) -> bool:
    """A cancelled job never gets an outcome. It may store files until its pods have stopped."""
    if job_kind.outcome(job) is not None:
        return True
    if not is_cancelled(job):
        return False
    owner = owner_value(job_kind.kind.name, *key_of(job))
    return not any(map(is_placed, archive.process.cluster.view.find(WORKLOAD, by_owner, owner)))


def _quota(archive: Archive, name: str) -> int:
    namespace = archive.process.cluster.view.get(NAMESPACE, "", name)
    if namespace and (stated := annotations_of(namespace).get(keys.ARCHIVE_QUOTA)):
        with suppress(ValueError):
            return parse_size(stated)
    return archive.store.settings.quota


async def _collect(archive: Archive) -> None:
    while True:
        try:
            await archive.store.collect_garbage(time.time())
        except ApiError as error:
            _log.warning("cannot collect garbage", cause=error.message)
        await asyncio.sleep(archive.store.settings.collection_interval)
