"""Watches jobs, and reports those whose summary has changed."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from dataclasses import dataclass

from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Json, Key, controller_of, key_of, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Workload
from dispatcher.api.workloads import by_owner, owner_value
from dispatcher.integrations.registry import JOB_KINDS, kind_of_owner
from kfleet.client.jobs.estimates import Estimates, list_estimates
from kfleet.client.jobs.kinds import served_kinds
from kfleet.client.jobs.lookup import listable
from kfleet.client.jobs.runs import Runs
from kfleet.client.jobs.summary import Position, Summary, summarize_all
from kfleet.client.session import Session
from kfleet.client.watch import Change, watching

_POSITIONS_INTERVAL = 2.0
_BATCH_SECONDS = 0.1
"""Changes that come within this time are reported together."""

JobId = tuple[str, str, str]
"""Identifies a job by the name of its kind, its namespace and its name."""


@dataclass(frozen=True, slots=True)
class JobChanges:
    """What has happened to the watched jobs since the last report."""

    changed: list[Summary]
    gone: list[Summary]
    """The last summaries of the jobs that were deleted, or that no longer match."""


async def watch_jobs(
    session: Session,
    namespace: str,
    selector: str = "",
    queue: str = "",
    *,
    in_detail: bool = False,
) -> AsyncGenerator[JobChanges, None]:
    """Yields every job first, and then each change. Close it to stop the watches.

    With `in_detail`, waiting jobs have estimates, and a change to one or to a reason is reported.
    """
    kinds = await listable(session, namespace, [*await served_kinds(session.client), WORKLOAD])
    selectors = {kind: "" if kind is WORKLOAD else selector for kind in kinds}
    runs = Runs(session.client)
    shown: dict[JobId, Summary] = {}
    positions: dict[Key, Position] = {}
    estimates = Estimates()
    positions_due = 0.0
    async with watching(session, namespace, selectors) as watcher:
        touched = touched_jobs(await watcher.changes())
        while True:
            if time.monotonic() >= positions_due:
                before, positions = positions, await runs.positions(namespace)
                positions_due = time.monotonic() + _POSITIONS_INTERVAL
                moved = {key for key, position in positions.items() if before.get(key) != position}
                if in_detail:
                    moved |= estimates.by_workload.keys()
                    estimates = await list_estimates(session.client, namespace)
                    moved |= estimates.by_workload.keys()
                touched |= {
                    job for key in moved for job in _owner(watcher.view.get(WORKLOAD, *key))
                }
            jobs = estimates.add_to(summarize_all(*load_jobs(watcher.view, touched), positions))
            current = {id_of(job): job for job in jobs if queue in ("", job.queue)}
            changed = list(_changed_rows(current, shown, in_detail))
            gone = list(map(shown.pop, sorted((touched & shown.keys()) - current.keys())))
            if changed or gone:
                yield JobChanges(changed, gone)
            await asyncio.sleep(_BATCH_SECONDS)
            touched = set()
            with suppress(TimeoutError):
                async with asyncio.timeout(_POSITIONS_INTERVAL):
                    touched = touched_jobs(await watcher.changes())


def id_of(job: Summary) -> JobId:
    return job.job_kind.kind.name, job.namespace, job.name


def _changed_rows(
    current: dict[JobId, Summary], shown: dict[JobId, Summary], in_detail: bool = False
) -> Iterator[Summary]:
    for job_id, latest in current.items():
        earlier = shown.get(job_id)
        job = shown[job_id] = latest.after(earlier)
        if earlier is None or _row_of(earlier, in_detail) != _row_of(job, in_detail):
            yield job


def _row_of(job: Summary, in_detail: bool) -> Json:
    """An estimate counts by its minute, as that of a job which is about to start keeps moving."""
    row = job.to_json() | {"uid": uid_of(job.job)}
    row["estimatedStart"] = job.estimated_start and job.estimated_start // 60
    return row if in_detail else row | {"waitsFor": None}


def touched_jobs(changes: list[Change]) -> set[JobId]:
    """Returns the jobs that have changed, or whose Workloads have."""
    touched: set[JobId] = set()
    for kind, old, new in changes:
        if stored := new or old:
            touched.update(
                _owner(stored.load()) if kind is WORKLOAD else [(kind.name, *stored.key)]
            )
    return touched


def _owner(workload: Workload | None) -> list[JobId]:
    owner = controller_of(workload) if workload else None
    if workload and owner and kind_of_owner(owner):
        return [(owner["kind"], key_of(workload)[0], owner["name"])]
    return []


def load_jobs(view: ClusterView, job_ids: set[JobId]) -> tuple[list[AnyJob], list[Workload]]:
    """Reads these jobs and their Workloads from the caches, leaving out those that are gone."""
    jobs: list[AnyJob] = []
    workloads: list[Workload] = []
    kinds = {job_kind.kind.name: job_kind.kind for job_kind in JOB_KINDS.values()}
    for job_id in job_ids:
        if job := view.get(kinds[job_id[0]], *job_id[1:]):
            jobs.append(job)
            workloads += view.find(WORKLOAD, by_owner, owner_value(*job_id))
    return jobs, workloads
