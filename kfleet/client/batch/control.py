"""Cancels, holds and releases numbered jobs, by writing to their Jobs on the manager."""

import time
from collections.abc import Callable, Collection, Sequence

from dispatcher.api import keys
from dispatcher.api.formats.indexes import format_indexes
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import key_of
from dispatcher.api.types import Job
from dispatcher.integrations import tasks
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.jobframework.job.holds import BY_USER, is_cancelled
from dispatcher.kube.errors import ApiError
from kfleet.client.batch.queries import JobFilter, find_numbered, matching
from kfleet.client.batch.records import Record, records_of
from kfleet.client.batch.sources import in_order, list_summaries, live_jobs
from kfleet.client.batch.users import identify, is_administrator, permission_denied, require_owner
from kfleet.client.batch.values import ENDED
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.jobs.addresses import Address
from kfleet.client.jobs.summary import State, Summary
from kfleet.client.session import Session

_BATCH_JOB = BatchJob()


async def hold_job(session: Session, address: Address) -> None:
    """Keeps a job that has not started from taking quota, until it is released."""
    summary = await find_own_job(session, address)
    if has_started(summary):
        raise KfleetError(f"job {address.number} has started, so it cannot be held")
    await _annotate(session, summary.job, keys.HOLD, BY_USER)


async def release_job(session: Session, address: Address) -> None:
    """Lets a held job queue again."""
    summary = await find_own_job(session, address)
    await _annotate(session, summary.job, keys.HOLD, None)


async def find_own_job(session: Session, address: Address) -> Summary:
    summary = await find_numbered(session, address)
    await require_owner(session, summary.job)
    if (address := address.within(summary.job)).tasks is not None:
        raise usage_error(f"this applies to a whole array; name job {address.number}")
    return summary


def has_started(job: Summary) -> bool:
    has_run = job.history.attempts or (job.spread and job.spread.runs)
    return bool(has_run) or job.state not in (State.QUEUED, State.RACING, State.PARKED)


async def cancel_matching(
    session: Session,
    wanted: JobFilter,
    on_denied: Callable[[KfleetError], None],
    confirm: Callable[[Sequence[Record]], bool] = lambda records: True,
) -> list[Record]:
    """Cancels the jobs and tasks that match, if the user owns them or is an administrator.

    Other users' jobs are skipped. If the filter names such a job or its owner, `on_denied` receives
    an error for it. `confirm` may spare the records of one job. Returns all that matched.
    """
    caller, administrator = await identify(session), await is_administrator(session)
    matched: list[Record] = []
    # A job with no number is cancelled only by its name, and is deleted, as by `kfleet cancel`.
    named = await live_jobs(session, (), wanted.references) if wanted.references else []
    is_only_named = wanted.references and not wanted.addresses
    numbered = [] if is_only_named else await list_summaries(session, wanted.numbers)
    for summary in in_order([*numbered, *named]):
        live = [record for record in records_of(summary, 0.0) if record.state not in ENDED]
        chosen = list(matching(live, wanted, caller))
        matched += chosen
        if chosen and not (administrator or caller.owns(summary.job)):
            if wanted.addresses or wanted.users is not None:
                on_denied(permission_denied(summary.job))
        elif chosen and not confirm(chosen):
            continue
        elif chosen and not tasks.number_of(summary.job):
            await session.delete(summary.job_kind.kind, summary.job)
        elif chosen and chosen == live:
            await cancel_job(session, summary.job)
        elif chosen:
            indexes = [index for record in chosen for index in record.indexes]
            await cancel_tasks(session, summary.job, indexes)
    return matched


async def cancel_job(session: Session, job: Job) -> None:
    """Marks the job as cancelled, which stops its pods. The Job is kept so that sacct shows it."""
    if not (is_cancelled(job) or _BATCH_JOB.outcome(job)):
        await _annotate(session, job, keys.CANCELLED, format_time(time.time()))


async def cancel_tasks(session: Session, job: Job, indexes: Collection[int]) -> None:
    """Cancels the tasks with these completion indexes, or the whole job if none would be left."""
    while True:
        ended = tasks.completed_indexes(job) | tasks.failed_indexes(job)
        cancelled = tasks.cancelled_indexes(job) | (set(indexes) - ended)
        if len(cancelled | ended) >= job["spec"]["completions"]:
            return await cancel_job(session, job)
        version = job["metadata"]["resourceVersion"]
        try:
            listed = format_indexes(cancelled, steps=True) or None
            return await _annotate(
                session, job, keys.CANCELLED_INDEXES, listed, resourceVersion=version
            )
        except ApiError as error:
            current = await session.client.get(JOB, *key_of(job)) if error.status == 409 else None
            if current is None or current["metadata"]["resourceVersion"] == version:
                raise
            job = current


async def _annotate(
    session: Session, job: Job, key: str, value: str | None, **metadata: str
) -> None:
    await session.patch(JOB, job, {"metadata": {"annotations": {key: value}, **metadata}})
