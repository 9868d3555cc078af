"""Finds the stored jobs whose outputs are another job's inputs."""

from dispatcher.api import keys
from dispatcher.api.objects import annotations_of, key_of, uid_of
from dispatcher.api.types import AnyJob
from dispatcher.jobframework.files.plan import Source, read_plan
from manager.archive.context import Archive
from manager.archive.store import JobRef, Store


async def find_source(store: Store, job: AnyJob, source: Source) -> JobRef | None:
    """Without a UID, the newest job of that name or number that is no newer than `job` is meant."""
    submitted = job["metadata"]["creationTimestamp"]
    found = await store.find_jobs(key_of(job)[0], source.uid or source.job)
    return next((one for one in found if one.created <= submitted and one.uid != uid_of(job)), None)


async def source_uids(archive: Archive, job: AnyJob) -> list[str]:
    """The jobs whose outputs this one has as inputs, including ones that were deleted."""
    if keys.INPUTS not in annotations_of(job):
        return []
    kinds = (kind for kind in archive.process.job_kinds if kind.kind.name == job["kind"])
    plans = (read_plan(template) for kind in kinds for template in kind.pod_templates(job).values())
    sources = {source for plan in plans if plan for source in plan.inputs}
    deleted = [await find_source(archive.store, job, one) for one in sources if not one.uid]
    return [one.uid for one in (*sources, *deleted) if one and one.uid]
