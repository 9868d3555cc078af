"""Finds the jobs that squeue and sacct show: all those on the manager, and deleted ones too."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import uid_of
from dispatcher.api.reports.records import JobRecord
from dispatcher.integrations.tasks import number_of
from kfleet.client.history.lookup import summarize_recorded
from kfleet.client.history.records import NoHistoryError, RecordFilter, list_records
from kfleet.client.jobs.addresses import jobs_numbered
from kfleet.client.jobs.lookup import list_jobs
from kfleet.client.jobs.summary import Summary, summarize_all
from kfleet.client.session import Session

_NUMBERS_AT_ONCE = 100


async def list_summaries(session: Session, numbers: Collection[int]) -> list[Summary]:
    """Lists the jobs with these numbers in order, or all numbered jobs if none is given."""
    jobs = await jobs_numbered(session, numbers)
    workloads = await session.list_if_allowed(WORKLOAD, session.namespace) if jobs else None
    summaries = summarize_all(jobs, workloads or (), {})
    return sorted(summaries, key=lambda summary: number_of(summary.job) or 0)


async def live_jobs(
    session: Session, numbers: Collection[int], names: Collection[str]
) -> list[Summary]:
    """Lists the jobs that have these numbers or names, or else every job, of every kind."""
    numbered = await list_summaries(session, numbers) if numbers else []
    if numbers and not names:
        return numbered
    found = await list_jobs(session, session.namespace)
    return in_order([*numbered, *(job for job in found if not names or job.name in names)])


async def recorded_jobs(
    session: Session,
    numbers: Collection[int],
    names: Collection[str],
    period: tuple[float, float],
    users: Sequence[str],
) -> tuple[list[Summary], dict[str, JobRecord]]:
    """Returns the deleted jobs that match, and by UID the records of those that are not deleted."""
    since, until = period
    base = RecordFilter(since or None, None if until == math.inf else until + 1, users=users)
    listed = sorted(numbers)
    filters = [replace(base, name=name) for name in names] + [
        replace(base, numbers=listed[first : first + _NUMBERS_AT_ONCE])
        for first in range(0, len(listed), _NUMBERS_AT_ONCE)
    ]
    deleted: list[Summary] = []
    present: dict[str, JobRecord] = {}
    try:
        for wanted in filters or [base]:
            gone = await list_records(
                session, session.namespace, replace(wanted, gone=True), manifests=True
            )
            deleted += map(summarize_recorded, gone)
            others = await list_records(session, session.namespace, replace(wanted, gone=False))
            present |= {recorded.job.uid: recorded.job for recorded in others}
    except NoHistoryError as error:
        if error.is_installed:
            session.notify(
                f"Warning: deleted jobs and tasks' times are left out, as {error.cause}."
            )
    return deleted, present


def in_order(jobs: Sequence[Summary]) -> list[Summary]:
    """Each job once, as it first occurs, in the order of submission."""
    unique = {uid_of(job.job): job for job in reversed(jobs)}
    return sorted(unique.values(), key=lambda job: (job.created, number_of(job.job) or 0, job.name))
